package policy

import (
	"path"
	"strings"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

const (
	// maxPaths is how many Prepare resolves.
	maxPaths = 4096
	// maxPathBytes is the longest path that a system call takes on Linux.
	maxPathBytes = 4096
)

// Paths are the literal paths of a script. The provider resolves them, since the files are on its machine.
type Paths struct {
	// List goes into PrepareRequest.paths.
	List []string

	uses       []pathUse
	index      map[string]int
	windows    bool
	tooComplex bool
	tooMany    bool
}

type pathUse struct {
	// path is an index of List. If orDir is not negative and that path is a directory, orPath takes its place.
	path, orDir, orPath int
	reach               reach
	// shown is the word as the command has it.
	shown string
	// certain is set unless the word may only look like a path.
	certain bool
	written bool
}

// Paths lists the words of a script that may name a file. Even a bare name may be a link.
func (p *Policy) Paths(s *Script) *Paths {
	paths := &Paths{index: map[string]int{}, windows: p.windows, tooComplex: s.tooComplex}
	for use := range s.fileUses() {
		paths.add(use, true)
	}
	for _, c := range s.commands {
		for _, part := range byDirectory(c) {
			for _, use := range fileArguments(part) {
				if !inSystemDir(use.path.text) { // a program, as in CC=/usr/bin/gcc
					paths.add(use, false)
				}
			}
		}
	}
	return paths
}

func (p *Paths) add(use fileUse, certain bool) {
	file := slashed(use.path.text, use.dialect)
	if p.tooMany || use.path.computed || file == "" || len(file) > maxPathBytes || isDevice(file) {
		return
	}
	if p.windows {
		file, use.dir, use.orDir = windowsPath(file, use.dialect), windowsPath(use.dir, use.dialect), windowsPath(use.orDir, use.dialect)
		certain = certain || hasDrive(file) && strings.HasPrefix(file[2:], "/") || isUNC(file)
	}
	if wildcard := strings.IndexAny(file, "*?["); use.path.glob && wildcard >= 0 && !strings.Contains(file[wildcard:], "..") {
		file, _ = path.Split(file[:wildcard])
	}
	judged := pathUse{
		path: p.place(below(use.dir, file)), orDir: -1,
		reach: use.reach, shown: use.path.text, certain: certain, written: use.verb != "",
	}
	if use.orDir != "" {
		if judged.orPath = p.place(below(use.orDir, file)); judged.orPath >= 0 {
			judged.orDir = p.place(use.orDir)
		}
	}
	if judged.path >= 0 {
		p.uses = append(p.uses, judged)
	}
}

// place returns the index of a path in List, where it adds it if it is new, or -1 if it cannot be resolved.
func (p *Paths) place(file string) int {
	if p.tooMany || file == "" || strings.Contains(file, unknownMark) {
		return -1
	}
	if strings.HasPrefix(file, "~") {
		file = "./" + file // it was quoted
	}
	file = unmark.Replace(file)
	key := file
	if p.windows {
		key = strings.ToLower(file)
	}
	i, seen := p.index[key]
	if !seen {
		if p.tooMany = len(p.List) == maxPaths; p.tooMany {
			return -1
		}
		i, p.index[key] = len(p.List), len(p.List)
		p.List = append(p.List, file)
	}
	return i
}

// reached picks the facts of the file that the use acts on.
func (use pathUse) reached(facts []*terminalv1.Path) *terminalv1.Path {
	fact := facts[use.path]
	if use.orDir >= 0 && facts[use.orDir].GetDirectory() {
		fact = facts[use.orPath]
	}
	stops := use.reach == linkItself || use.reach == intoDirectory && !fact.GetDirectory()
	// A link that leads inside may be looked at wherever it is: the allowed directory may be known by one.
	if stops && fact.GetLink() != nil && (use.written || !fact.GetReadable()) {
		return fact.GetLink()
	}
	return fact
}

// windowsPath gives the path that a Windows program would open.
func windowsPath(file string, dialect terminalv1.Dialect) string {
	file = strings.ReplaceAll(file, `\`, "/")
	if rest, ok := strings.CutPrefix(file, "//?/"); ok {
		if len(rest) > 4 && strings.EqualFold(rest[:4], "UNC/") {
			return "/" + rest[3:]
		}
		return rest
	}
	// Git Bash writes C:\ as /c/.
	if !isWindows(dialect) && len(file) > 2 && file[0] == '/' && file[2] == '/' && hasDrive(file[1:2]+":") {
		return file[1:2] + ":" + file[2:]
	}
	return file
}

func isUNC(file string) bool {
	return strings.HasPrefix(file, "//") && strings.Contains(strings.Trim(file, "/"), "/")
}

// Check returns PATH_NOT_ALLOWED if a path leaves the fence. The facts must be those for List.
func (p *Paths) Check(facts *terminalv1.Facts) error {
	switch {
	case facts.GetFence() == "":
		return nil
	case p.tooComplex:
		return errTooComplex
	case p.tooMany:
		return protocol.ResourceLimitExceeded.Errorf("the command has more than %d different words to check against "+
			"allowedDirectory, so nothing ran. Split it, or put long data in a here-document", maxPaths)
	case len(facts.GetPaths()) != len(p.List):
		return protocol.NotSupported.Errorf("the terminal provider resolved %d of %d paths, so allowedDirectory "+
			"cannot be checked and nothing ran", len(facts.GetPaths()), len(p.List))
	}
	for _, use := range p.uses {
		fact := use.reached(facts.GetPaths())
		allowed, setting := fact.GetReadable(), "readablePaths"
		if use.written {
			allowed, setting = fact.GetWritable(), "writablePaths"
		}
		if allowed || !use.certain && !fact.GetPlausible() {
			continue
		}
		shown, resolved := brief(use.shown), brief(fact.GetResolved())
		if shown != resolved {
			shown += " (" + resolved + ")"
		}
		return protocol.PathNotAllowed.Errorf("%s is outside the allowed directory %s, so nothing ran. "+
			"Use a path inside it, or ask the user to add this one to %s", shown, facts.GetFence(), setting)
	}
	return nil
}
