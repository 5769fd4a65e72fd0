package policy

import (
	"strings"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

// interpret follows a command that runs text, prints text that a shell may be fed, or changes directory.
func (r *reader) interpret(c *command) {
	if dialect, ok := shells[c.name]; ok {
		r.shell(c, dialect)
		return
	}
	if isWindows(c.dialect) {
		r.interpretWindows(c)
		return
	}
	if namesVariable(c) {
		r.obscure("it uses a variable through " + c.name)
	}
	switch c.name {
	case "cd", "pushd", "popd":
		r.cd(c)
	case "find":
		r.find(c)
	case "eval":
		_, args := optionSyntax{}.leading(c.args)
		c.transparent = c.words[0].text == c.name
		r.nested(c, join(args), r.dialect)
	case "watch":
		_, args := optionSyntax{valued: "-n --interval"}.leading(c.args)
		r.subshell(func() { r.nested(c, join(args), sh) })
	case "trap":
		if _, args := (optionSyntax{}).leading(c.args); len(args) > 1 && args[0].text != "-" {
			r.later(c, args[0])
		}
	case "alias":
		for _, arg := range c.args {
			if _, value, ok := strings.Cut(arg.text, "="); ok {
				r.obscure("it defines an alias")
				r.later(c, arg.withText(value))
			}
		}
	case "su", "runuser":
		r.subshell(func() { r.su(c) })
	case "source", ".":
		if len(c.args) > 0 && isStdin(c.args[0].text) {
			r.readInput(r.dialect)
		}
	case "echo", "printf", "cat", "tee", "which":
		if r.output != nil {
			r.print(r.printedBy(c))
		}
	}
}

// nested adds a script that c runs. Its words are then no longer c's own.
func (r *reader) nested(c *command, script word, dialect terminalv1.Dialect) {
	if script.computed || script.glob {
		r.obscure("the script of " + c.name + " is computed")
	}
	c.args = nil
	r.read(script.text, dialect)
}

// later adds a script that runs at another time, in a directory that is not known.
func (r *reader) later(c *command, script word) {
	r.subshell(func() {
		r.dir = unknownMark
		r.nested(c, script, r.dialect)
	})
}

func (r *reader) readInput(dialect terminalv1.Dialect) {
	if script := r.input; script != "" {
		r.input = ""
		r.read(script, dialect)
	}
}

func (r *reader) su(c *command) {
	r.elevated = true
	const scripts = "-c --command --session-command"
	opts, operands := optionSyntax{valued: scripts + " -s -g -G -u -w --shell --group --user"}.split(c.args)
	if script, ok := opts.find(scripts); ok {
		r.nested(c, script, bash)
	} else if opts.has("-u --user") && r.enter() {
		r.spend(len(operands))
		r.call(operands)
		r.leave()
	} else {
		r.readInput(bash)
	}
}

func (r *reader) shell(c *command, dialect terminalv1.Dialect) {
	call := invoke(dialect, c.args)
	r.subshell(func() {
		if call.script != nil {
			// The others have syntax of their own that would hide a command.
			c.transparent = call.plain && c.isSystemProgram() && among(c.name, "bash sh dash")
			r.nested(c, *call.script, dialect)
			c.args = call.operands
		}
		if call.readsInput {
			r.readInput(dialect)
		}
	})
}

func (r *reader) print(text string) {
	if r.output != nil && text != "" && r.spend(len(text)) {
		r.output.WriteString(text)
	}
}

func (r *reader) printedBy(c *command) string {
	opts, operands := optionSyntax{}.leading(c.args)
	switch {
	case c.name == "echo" && (opts.has("-e") || r.dialect == sh):
		return format(join(operands).text) + "\n"
	case c.name == "echo", c.name == "which":
		return join(operands).text + "\n"
	case c.name == "printf" && len(operands) > 0:
		return r.printf(operands[0].text, operands[1:])
	case c.name == "tee", len(operands) == 0, operands[0].text == "-":
		return r.input
	}
	return unknownMark
}

// printf follows only %s and %b: a width could make the output any size.
func (r *reader) printf(layout string, args []word) string {
	pieces := strings.Split(strings.ReplaceAll(format(layout), "%b", "%s"), "%s")
	var printed strings.Builder
	for r.spend(len(layout)) {
		printed.WriteString(pieces[0])
		for _, piece := range pieces[1:] {
			if len(args) > 0 {
				printed.WriteString(args[0].text)
				args = args[1:]
			}
			printed.WriteString(piece)
		}
		if len(args) == 0 || len(pieces) == 1 {
			break
		}
	}
	return printed.String()
}
