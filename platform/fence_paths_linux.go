package platform

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var systemPaths = pathSet{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/nix", "/gnu", "/snap", "/proc", "/sys",
	// resolv.conf is often a link into one of these.
	"/etc/resolv.conf", "/run/systemd/resolve", "/run/resolvconf", "/run/NetworkManager",
}

// /dev/pts is for /dev/stdout and for programs that make terminals; /dev/shm is for POSIX semaphores.
var usualDevices = []string{
	"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm",
}

// paths returns what the fence lets through, apart from devices.
func (f Fence) paths() (readable, writable pathSet, err error) {
	own := pathSet{f.Dir}
	if f.Temp != "" {
		own = append(own, f.Temp)
	}
	for _, path := range slices.Concat(own, f.Readable, f.Writable) {
		if !filepath.IsAbs(path) {
			return nil, nil, fmt.Errorf("cannot fence with %q: the path must be absolute", path)
		}
	}
	for _, dir := range own {
		if _, err := os.Stat(dir + "/."); err != nil {
			return nil, nil, fmt.Errorf("cannot fence a directory: %w", err)
		}
	}

	home := f.pathVariable("HOME", "")
	writable = slices.Concat(own, f.Writable)
	if cache := f.pathVariable("XDG_CACHE_HOME", below(home, ".cache")); cache != "" && !holdsHome(realPath(cache), home) {
		_ = os.Mkdir(cache, 0o700) // a rule needs it to exist, and a command could not make it
		writable = append(writable, cache)
	}

	tools := toolchains{home: home, own: own.withRealPaths(), writable: writable.withRealPaths()}
	for _, dir := range filepath.SplitList(f.variable("PATH")) {
		tools.addDirectory(dir)
	}
	// The parts of Go's and Rust's toolchains that lie outside their prefixes.
	tools.add(below(home, "go/pkg/mod"))
	tools.add(below(home, ".rustup"))
	return slices.Concat(systemPaths, tools.found, f.gitConfiguration(home), f.Readable), writable, nil
}

// gitConfiguration includes files such as .gitconfig.local, since git stops at
// an included file that it cannot read. Stored passwords are left out.
func (f Fence) gitConfiguration(home string) (files []string) {
	collect := func(dir string, patterns ...string) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if slices.ContainsFunc(patterns, func(p string) bool { return strings.HasPrefix(entry.Name(), p) }) {
				files = append(files, filepath.Join(dir, entry.Name()))
			}
		}
	}
	collect(home, ".gitconfig", ".gitignore", ".gitattributes")
	collect(below(f.pathVariable("XDG_CONFIG_HOME", below(home, ".config")), "git"), "config", "ignore", "attributes")
	if file := f.pathVariable("GIT_CONFIG_GLOBAL", ""); file != "" {
		files = append(files, file)
	}
	return files
}

func (f Fence) variable(name string) string {
	for _, entry := range slices.Backward(f.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func (f Fence) pathVariable(name, fallback string) string {
	if path := f.variable(name); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return fallback
}

// toolchains finds what must be readable for the programs on PATH to run.
type toolchains struct {
	home          string
	own, writable pathSet
	found         pathSet
}

func (t *toolchains) addDirectory(dir string) {
	if !t.trusts(dir) {
		return
	}
	dir = realPath(dir)
	if !t.addPrefixOf(dir) && !t.add(dir) || dir == "/usr/bin" || dir == "/usr/sbin" {
		return // the system's thousands of links stay within the system
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			t.addLinkedProgram(dir, entry.Name())
		}
	}
}

// addLinkedProgram serves a link such as /usr/local/bin/node, whose toolchain is elsewhere.
func (t *toolchains) addLinkedProgram(dir, name string) {
	target, _ := os.Readlink(filepath.Join(dir, name))
	if !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	if info, err := os.Stat(target); err != nil || info.IsDir() || info.Mode()&0o111 == 0 || !t.trusts(target) {
		return
	}
	if program := realPath(target); !t.addPrefixOf(filepath.Dir(program)) {
		t.add(program)
	}
}

// trusts is false where a fenced command could have planted a link to widen the next fence.
func (t *toolchains) trusts(path string) bool {
	return filepath.IsAbs(path) && !t.writable.covers(filepath.Clean(path))
}

func (t *toolchains) addPrefixOf(dir string) bool {
	return slices.Contains([]string{"bin", "sbin", "shims"}, filepath.Base(dir)) && t.add(filepath.Dir(dir))
}

// add refuses a path that would open a home directory or the fence's own surroundings.
func (t *toolchains) add(path string) bool {
	switch {
	case systemPaths.covers(path), t.found.covers(path):
		return true
	case path == "", holdsHome(path, t.home), slices.ContainsFunc(t.own, pathSet{path}.covers):
		return false
	}
	t.found = append(t.found, path)
	return true
}

// holdsHome also knows other users' homes, which PATH still names after su or sudo.
func holdsHome(path, home string) bool {
	return path == "/home" || filepath.Dir(path) == "/home" ||
		slices.ContainsFunc([]string{"/root", realPath(home)}, pathSet{path}.covers)
}

// A pathSet stands for its paths and all that lies below them.
type pathSet []string

func (s pathSet) covers(path string) bool {
	return slices.ContainsFunc(s, func(root string) bool {
		return strings.HasPrefix(path+"/", strings.TrimSuffix(root, "/")+"/")
	})
}

func (s pathSet) withRealPaths() (both pathSet) {
	for _, path := range s {
		both = append(both, filepath.Clean(path), realPath(path))
	}
	return both
}

// realPath resolves links, and leaves a path that does not exist as it is.
func realPath(path string) string {
	resolved, _ := filepath.EvalSymlinks(path)
	return cmp.Or(resolved, path)
}

// below is filepath.Join, but nothing lies below an unknown directory.
func below(dir, name string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, name)
}
