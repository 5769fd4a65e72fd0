package provider

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	separator = string(filepath.Separator)
	// maxLinks is where Linux, too, gives up on a path.
	maxLinks = 40
)

func (c *config) expandHome(path string) string {
	if c.home != "" && strings.HasPrefix(path, "~") && (len(path) == 1 || os.IsPathSeparator(path[1])) {
		return c.home + path[1:]
	}
	return path
}

// resolve follows an absolute path as the kernel would, and takes what does not exist at its word. Cleaning it first would
// be wrong for link/.., and filepath.EvalSymlinks fails on a file that is yet to be made, or a link to one.
// It also reports whether any part below the root exists.
func resolve(path string) (resolved string, plausible bool) {
	resolved, rest := splitRoot(path, "")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil || links == maxLinks {
			resolved = next
			continue
		}
		links++
		var first []string
		resolved, first = splitRoot(target, resolved)
		rest = append(first, rest...)
	}
	root, elements := splitRoot(resolved, "")
	if len(elements) == 0 {
		return resolved, true
	}
	_, err := os.Lstat(filepath.Join(root, elements[0]))
	return resolved, err == nil
}

// splitRoot gives the directory that a path starts from, and its elements.
func splitRoot(path, base string) (root string, elements []string) {
	volume := filepath.VolumeName(path)
	path = filepath.FromSlash(path[len(volume):])
	switch {
	case volume != "":
		base = volume + separator
	case strings.HasPrefix(path, separator):
		base = filepath.VolumeName(base) + separator
	}
	return base, slices.DeleteFunc(strings.Split(path, separator), func(element string) bool { return element == "" })
}

// below reports whether a resolved path is one of these directories or inside one. On Windows it ignores case.
func below(path string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		relative, err := filepath.Rel(dir, path)
		return dir != "" && err == nil && relative != ".." && !strings.HasPrefix(relative, ".."+separator)
	})
}

// directoryProblem says why a shell could not start in dir, or returns "".
func directoryProblem(dir string) string {
	if strings.ContainsRune(dir, 0) {
		return "contains a NUL byte"
	}
	if !filepath.IsAbs(dir) {
		return "is not an absolute path"
	}
	info, err := os.Stat(dir)
	if err == nil && !info.IsDir() {
		return "is not a directory"
	}
	if err == nil {
		_, err = os.Stat(dir + separator + ".") // Needs the right to enter it.
	}
	switch {
	case err == nil:
		return ""
	case errors.Is(err, fs.ErrNotExist):
		return "does not exist"
	default:
		return "cannot be entered: " + errors.Unwrap(err).Error()
	}
}
