package policy

import (
	"iter"
	"slices"
	"strings"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

const (
	creates = "creates"
	writes  = "writes"
	moves   = "moves"
	removes = "removes"
)

const (
	// keptCommandBytes is how much of a command's text the provider keeps, less a character that it would not split.
	keptCommandBytes = 4096 - 3
	maxFileChanges   = 100
)

// A FileChange is what a command's text says that it does to a file.
type FileChange struct {
	// Verb is "creates", "writes", "moves" or "removes". The place that a file is moved to is written.
	Verb string
	// Path is as written, behind the directory of an earlier cd.
	Path string
}

// Files lists the first 100 changes that a command's text names, in order and each once.
// It leaves out computed paths, and the last word of a text that may have been cut off.
func Files(command string, dialect terminalv1.Dialect) []FileChange {
	if len(command) >= keptCommandBytes {
		command += unknownMark
	}
	var changes []FileChange
	for use := range Parse(command, dialect).fileUses() {
		if use.verb == "" || use.path.computed || use.path.text == "" || isDevice(use.path.text) {
			continue
		}
		file := use.path.text
		if use.dir != "" && !isAbsolute(slashed(file, use.dialect)) {
			file = use.dir + "/" + file
		}
		if change := (FileChange{use.verb, unmark.Replace(file)}); !slices.Contains(changes, change) {
			if changes = append(changes, change); len(changes) == maxFileChanges {
				break
			}
		}
	}
	return changes
}

// A fileUse is a word that names a file, or may.
type fileUse struct {
	// verb is empty if the file is only read.
	verb    string
	path    word
	dir     string
	dialect terminalv1.Dialect
	reach   reach
	// orDir, if set, takes the place of dir if it is a directory.
	orDir string
	// after is the number of commands before a redirection.
	after int
}

// fileUses yields the redirections, and the files that well-known programs change.
func (s *Script) fileUses() iter.Seq[fileUse] {
	return func(yield func(fileUse) bool) {
		redirects, more := s.redirects, true
		for i := 0; more && i <= len(s.commands); i++ {
			for ; more && len(redirects) > 0 && redirects[0].after <= i; redirects = redirects[1:] {
				more = yield(redirects[0])
			}
			if i == len(s.commands) {
				return
			}
			for _, c := range byDirectory(s.commands[i]) {
				changesOf(c, func(verb string, files ...word) {
					reach := changeReach(c, verb)
					for _, file := range files {
						more = more && yield(fileUse{verb: verb, path: file, dir: c.dir, dialect: c.dialect, reach: reach})
					}
				})
			}
		}
	}
}

// changers lists the programs that do the same to each of their operands.
var changers = map[string]struct {
	verb   string
	valued string
}{
	"touch":      {creates, "-d -r -t --date --reference"},
	"mkdir":      {creates, "-m --mode"},
	"mkfifo":     {creates, "-m --mode"},
	"tee":        {writes, ""},
	"truncate":   {writes, "-s -r --size --reference"},
	"shred":      {writes, "-n -s --iterations --size"},
	"blkdiscard": {writes, "-o -l -p"},
	"rm":         {removes, ""},
	"rmdir":      {removes, ""},
	"unlink":     {removes, ""},
}

func changesOf(c *command, change func(verb string, files ...word)) {
	name, args := c.name, c.args
	if isWindows(c.dialect) && windowsChanges(c, change) {
		return
	}
	if sub := gitSubcommand(c); len(sub) > 0 && among(sub[0].text, "mv rm") {
		if name, args = sub[0].text, sub[1:]; slices.Contains(args, word{text: "--cached"}) {
			return
		}
	}
	if changer, ok := changers[name]; ok {
		_, operands := optionSyntax{valued: changer.valued}.split(args)
		change(changer.verb, operands...)
		return
	}
	switch name {
	case "cp", "mv", "ln", "install":
		copies(name, args, change)
	case "sed":
		const scripts = "-e -f --expression --file"
		opts, operands := optionSyntax{valued: scripts, glued: "-i"}.split(args)
		operands = slices.DeleteFunc(operands, func(w word) bool { return w.text == "" }) // BSD's -i ''
		if !opts.has(scripts) && len(operands) > 0 {
			operands = operands[1:]
		}
		if opts.has("-i --in-place") {
			change(writes, operands...)
		}
	case "dd":
		for _, arg := range args {
			if file, ok := strings.CutPrefix(arg.text, "of="); ok {
				change(writes, arg.withText(file))
			}
		}
	case "wipefs":
		if opts, operands := (optionSyntax{valued: "-o -t"}).split(args); opts.has("-a -o --all --offset") {
			change(writes, operands...)
		}
	case "curl", "wget", "sort", "cc", "gcc", "g++", "clang", "go":
		output := "-o --output"
		if name == "wget" {
			output = "-O --output-document"
		}
		if i := slices.IndexFunc(args, func(w word) bool { return among(w.text, output) }); i >= 0 && i+1 < len(args) && args[i+1].text != "-" {
			change(writes, args[i+1])
		}
	}
}

const targetOptions = "-t --target-directory"

var copySyntax = optionSyntax{valued: targetOptions + " -S -m -o -g --suffix --mode --owner --group"}

func copies(name string, args []word, change func(verb string, files ...word)) {
	opts, sources := copySyntax.split(args)
	target, ok := opts.find(targetOptions)
	switch {
	case name == "install" && opts.has("-d --directory"):
		change(creates, sources...)
		return
	case !ok && len(sources) < 2:
		return
	case !ok:
		target, sources = sources[len(sources)-1], sources[:len(sources)-1]
	}
	switch name {
	case "mv":
		change(moves, sources...)
		change(writes, target)
	case "ln":
		change(creates, target)
	default:
		change(writes, target)
	}
}

// windowsChanges reports whether c is one of the commands of PowerShell or cmd that it knows.
func windowsChanges(c *command, change func(verb string, files ...word)) bool {
	files := func() []word {
		named := *c
		named.args = withoutText(c, "-itemtype -type -value -encoding -inputobject -filter -include -exclude -erroraction")
		_, operands := windowsOperands(&named)
		return operands
	}
	switch c.name {
	case "new-item", "ni", "md", "mkdir":
		change(creates, files()...)
	case "remove-item", "ri", "rm", "rmdir", "rd", "del", "erase":
		change(removes, files()...)
	case "set-content", "add-content", "clear-content", "out-file", "tee-object":
		if operands := files(); len(operands) > 0 {
			change(writes, operands[0])
		}
	case "copy-item", "cpi", "cp", "copy", "xcopy":
		if operands := files(); len(operands) > 1 {
			change(writes, operands[len(operands)-1])
		}
	case "move-item", "mi", "mv", "move", "rename-item", "rni", "ren", "rename":
		if operands := files(); len(operands) > 1 {
			change(moves, operands[:len(operands)-1]...)
			change(writes, operands[len(operands)-1])
		}
	default:
		return false
	}
	return true
}
