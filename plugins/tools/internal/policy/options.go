package policy

import "strings"

// An optionSyntax says which of a program's options take a value, as getopt needs to know.
type optionSyntax struct {
	// valued lists them, such as "-u --user".
	valued string
	// glued lists those whose value is optional, and so must be in the same word.
	glued string
}

type option struct {
	name  string
	value word
}

type options []option

// find returns the value of the first option among the space-separated names.
func (opts options) find(names string) (word, bool) {
	for _, o := range opts {
		if abbreviates(o.name, names) {
			return o.value, true
		}
	}
	return word{}, false
}

func (opts options) has(names string) bool {
	_, found := opts.find(names)
	return found
}

// abbreviates reports whether name is among the names, or is the start of a long one.
func abbreviates(name, names string) bool {
	if strings.HasPrefix(name, "--") {
		return len(name) > 2 && strings.Contains(names, name)
	}
	return among(name, names)
}

func isOption(text string) bool { return len(text) > 1 && text[0] == '-' }

// leading reads options up to the first operand.
func (s optionSyntax) leading(args []word) (opts options, rest []word) {
	for len(args) > 0 && isOption(args[0].text) {
		if args[0].text == "--" {
			return opts, args[1:]
		}
		opts, args = s.next(opts, args)
	}
	return opts, args
}

// split reads options wherever they stand, as GNU programs do.
func (s optionSyntax) split(args []word) (opts options, operands []word) {
	for len(args) > 0 {
		switch {
		case args[0].text == "--":
			return opts, append(operands, args[1:]...)
		case isOption(args[0].text):
			opts, args = s.next(opts, args)
		default:
			operands, args = append(operands, args[0]), args[1:]
		}
	}
	return opts, operands
}

// next reads the options in args[0], and a value after it.
func (s optionSyntax) next(opts options, args []word) (options, []word) {
	arg, rest := args[0], args[1:]
	valued := func(name string) (options, []word) {
		if len(rest) == 0 {
			return append(opts, option{name: name}), nil
		}
		return append(opts, option{name, rest[0]}), rest[1:]
	}
	if strings.HasPrefix(arg.text, "--") {
		name, value, attached := strings.Cut(arg.text, "=")
		if !attached && abbreviates(name, s.valued) {
			return valued(name)
		}
		return append(opts, option{name, arg.withText(value)}), rest
	}
	for i := 1; i < len(arg.text); i++ {
		name, value := "-"+arg.text[i:i+1], arg.text[i+1:]
		takesValue := among(name, s.valued)
		switch {
		case takesValue && value == "":
			return valued(name)
		case takesValue || among(name, s.glued):
			return append(opts, option{name, arg.withText(value)}), rest
		}
		opts = append(opts, option{name: name})
	}
	return opts, rest
}
