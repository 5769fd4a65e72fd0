package policy

import (
	"slices"
	"strings"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

const (
	bash       = terminalv1.Dialect_DIALECT_BASH
	sh         = terminalv1.Dialect_DIALECT_SH
	powershell = terminalv1.Dialect_DIALECT_POWERSHELL
	cmd        = terminalv1.Dialect_DIALECT_CMD
)

const (
	// maxWork bounds the bytes that are read for one command, since eval and the like have text read again.
	// It is enough for the longest command to be passed whole to another shell.
	maxWork = 3 << 20
	// commandCost is the work of one command, beyond that of its bytes. 1 MiB may then hold about 300,000.
	commandCost = 7
	// maxDepth bounds the nesting of the syntax tree, and so the stack.
	maxDepth = 2000
	// maxWrappers bounds the wrappers around one command.
	maxWrappers = 32
)

var errTooComplex = protocol.ResourceLimitExceeded.Errorf(
	"the command is too deeply nested or too malformed to be checked, so nothing ran. Split it into simpler commands")

// A Script is what a command's text says will happen, flattened.
type Script struct {
	commands  []*command
	redirects []fileUse
	forkBomb  bool
	// opaque says why no rule can cover the script, or is empty.
	opaque string
	// tooComplex means that the rest is incomplete, because a limit was reached.
	tooComplex bool
}

// A command is one program and its arguments. `sudo make` is two: sudo, and make inside it.
type command struct {
	// name is the program without its directory. In a Windows dialect it is in lower case, without .exe.
	name string
	// words start at the program, and run to the end of the simple command.
	words []word
	// args are the words that are the program's own: not a command or script that it runs.
	args []word
	// line is the whole simple command as written. It ends with words.
	line    []word
	wrapper *command
	dir     string
	dialect terminalv1.Dialect
	// elevated is set behind sudo and the like.
	elevated bool
	// transparent is set if it needs no rule of its own.
	transparent bool
}

// Parse reads a command. It never fails: text that cannot be parsed is judged as far as it can be.
func Parse(text string, dialect terminalv1.Dialect) *Script {
	r := reader{Script: &Script{}}
	r.read(strings.ToValidUTF8(text, unknownMark), dialect)
	return r.Script
}

// Programs names the first few programs, for a log that should not hold their arguments.
func (s *Script) Programs() []string {
	var names []string
	for _, c := range s.commands[:min(len(s.commands), 16)] {
		if name := brief(c.name); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// A reader fills a Script.
type reader struct {
	*Script
	scope
	depth, work int
	function    *function
}

// A scope is what a subshell inherits, and cannot change for its parent.
type scope struct {
	dialect terminalv1.Dialect
	// dir is where literal cds have led: "" at the start, and unknownMark after any other.
	dir string
	// pushed is the directory that popd returns to, if one is known.
	pushed *string
	// input is standard input, as far as the text gives it.
	input string
	// output, if not nil, collects what commands are known to print.
	output *strings.Builder

	elevated, forked, homeChanged bool
}

// read adds the commands of text.
func (r *reader) read(text string, dialect terminalv1.Dialect) {
	if !r.enter() {
		return
	}
	defer r.leave()
	if strings.Contains(text, unknownMark) {
		r.obscure("part of it is computed, or is not text")
	}
	outer := r.dialect
	r.dialect = dialect
	if isWindows(dialect) {
		r.readWindows(text)
	} else {
		r.readPOSIX(text)
	}
	r.dialect = outer
}

func (r *reader) subshell(read func()) {
	outer := r.scope
	read()
	r.scope = outer
}

// capture runs read as a subshell, and returns what that is known to print.
func (r *reader) capture(read func()) string {
	outer := r.scope
	output := new(strings.Builder)
	r.output = output
	read()
	r.scope = outer
	return output.String()
}

// obscure notes a reason why no rule can cover the script.
func (r *reader) obscure(reason string) {
	if r.opaque == "" {
		r.opaque = reason
	}
}

func (r *reader) giveUp() {
	r.tooComplex = true
	r.obscure("it is too complex to be checked")
}

// enter goes one level deeper, unless a limit has been reached.
func (r *reader) enter() bool {
	if r.depth >= maxDepth {
		r.giveUp()
	}
	if r.tooComplex {
		return false
	}
	r.depth++
	return true
}

func (r *reader) leave() { r.depth-- }

// spend accounts for reading n bytes, and reports whether that is within maxWork.
func (r *reader) spend(n int) bool {
	if r.work += n; r.work > maxWork {
		r.giveUp()
	}
	return !r.tooComplex
}

func isWindows(d terminalv1.Dialect) bool { return d == powershell || d == cmd }

// among reports whether name is one of the space-separated names.
func among(name, names string) bool {
	for name != "" && !strings.Contains(name, " ") {
		at := strings.Index(names, name)
		if at < 0 {
			break
		}
		rest := names[at+len(name):]
		if (at == 0 || names[at-1] == ' ') && (rest == "" || rest[0] == ' ') {
			return true
		}
		_, names, _ = strings.Cut(rest, " ")
	}
	return false
}
