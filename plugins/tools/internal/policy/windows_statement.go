package policy

import (
	"slices"
	"strings"
)

// statementOf adds the command in the words of a PowerShell or cmd statement, without what leads up to it.
func (r *reader) statementOf(words []word) {
	for len(words) > 0 {
		command := words
		if r.dialect == cmd {
			command = afterCmdKeyword(words)
		} else if strings.EqualFold(words[0].text, "return") {
			command = words[1:]
		}
		if len(command) == len(words) {
			break
		}
		r.obscure(onlyPlain)
		words = command
	}
	if r.dialect == cmd && len(words) > 0 {
		written := words[0]
		if words = splitSwitches(words); words[0] != written {
			r.obscure(onlyPlain)
		}
		r.forkBomb = r.forkBomb || len(words) == 1 && words[0].text == "%0" &&
			len(r.commands) > 0 && r.commands[len(r.commands)-1].name == "%0"
	}
	r.call(words)
}

func afterCmdKeyword(words []word) []word {
	is := func(i int, names string) bool { return i < len(words) && among(strings.ToLower(words[i].text), names) }
	next := 0
	switch {
	case is(0, "call else"):
		next = 1
	case is(0, "for"):
		for next < len(words) && !is(next, "do") {
			next++
		}
		next++
	case is(0, "if"):
		for next = 1; is(next, "/i not"); {
			next++
		}
		switch {
		case is(next, "exist defined errorlevel"):
			next += 2
		case is(next+1, "== equ neq lss leq gtr geq"):
			next += 3
		default:
			next++
		}
	}
	return words[min(next, len(words)):]
}

// splitSwitches divides rd/s/q, /s/q and cd.. as cmd does for its own commands.
func splitSwitches(words []word) []word {
	first := words[0].text
	end := strings.IndexAny(first, `/\.`)
	if end < 0 || first[end] != '/' && !strings.EqualFold(first[:end], "cd") {
		end = len(first)
	}
	if !among(strings.ToLower(first[:end]), "rd rmdir del erase cd shutdown format") {
		return words
	}
	split := []word{{text: first[:end]}}
	for _, w := range slices.Concat([]word{words[0].withText(first[end:])}, words[1:]) {
		if !strings.HasPrefix(w.text, "/") || w.text == "/" {
			if w.text != "" {
				split = append(split, w)
			}
			continue
		}
		for name := range strings.SplitSeq(w.text[1:], "/") {
			split = append(split, word{text: "/" + name})
		}
	}
	return split
}

func (r *reader) interpretWindows(c *command) {
	switch c.name {
	case "cd", "chdir", "sl", "set-location", "pushd", "push-location", "popd", "pop-location":
		r.cd(c)
	case "iex", "invoke-expression":
		_, operands := windowsOperands(c)
		r.obscure("it runs a string")
		r.nested(c, join(operands), powershell)
	case "start", "saps", "start-process", "wsl":
		_, operands := windowsOperands(c)
		if len(operands) == 0 {
			return
		}
		// What follows the program is its own, switches too. cmd's start may have a title before it.
		program := operands[0]
		if c.dialect == cmd && len(operands) > 1 && (program.text == "" || strings.Contains(program.text, " ")) {
			program = operands[1]
		}
		dialect, rest := c.dialect, c.args[slices.Index(c.args, program):]
		if c.name == "wsl" {
			dialect = bash
		}
		r.subshell(func() { r.nested(c, join(rest), dialect) })
	}
}

// windowsOperands divides a command's arguments into parameters or switches, in lower case, and the rest.
func windowsOperands(c *command) (parameters []string, operands []word) {
	for _, arg := range c.args {
		isSwitch := c.dialect == cmd && strings.HasPrefix(arg.text, "/") && len(arg.text) > 1
		if !isSwitch && !isOption(arg.text) {
			operands = append(operands, arg)
			continue
		}
		name, value, _ := strings.Cut(arg.text, ":")
		if !strings.EqualFold(value, "$false") {
			parameters = append(parameters, strings.ToLower(name))
		}
		if !isSwitch && value != "" && value[0] != '$' {
			operands = append(operands, arg.withText(value))
		}
	}
	return parameters, operands
}
