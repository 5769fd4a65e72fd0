package policy

import (
	"math"
	"strings"
)

// A mover is a program that changes directory before it opens the files in its arguments.
type mover struct {
	optionSyntax
	// chdir lists the options that give the directory, which are among the valued. They count after at most this many operands.
	chdir    string
	operands int
	// inOrder is set if they move only the operands after them, and no option's value.
	inOrder bool
	// oneDash is set if a word such as -race is one option.
	oneDash bool
}

var movers = map[string]mover{
	"git":   {optionSyntax: optionSyntax{valued: "-C -c --git-dir --work-tree"}, chdir: "-C"},
	"go":    {optionSyntax: optionSyntax{valued: "-C"}, chdir: "-C", operands: 1, oneDash: true},
	"make":  {optionSyntax: optionSyntax{valued: "-C -f -I -o -W -E --directory"}, chdir: "-C --directory", operands: math.MaxInt},
	"ninja": {optionSyntax: optionSyntax{valued: "-C -f -t"}, chdir: "-C", operands: math.MaxInt},
	"patch": {optionSyntax: optionSyntax{valued: "-d -i -o -r -z -B -D -V -Y --directory"}, chdir: "-d --directory", operands: math.MaxInt},
	"pnpm":  {optionSyntax: optionSyntax{valued: "-C -F --dir"}, chdir: "-C --dir"},
	"yarn":  {optionSyntax: optionSyntax{valued: "--cwd"}, chdir: "--cwd"},
	"uv":    {optionSyntax: optionSyntax{valued: "--directory"}, chdir: "--directory", operands: 1},
	"tar": {
		optionSyntax: optionSyntax{valued: "-C -f -T -X -g -I -N --directory --file --files-from --exclude-from --listed-incremental --index-file"},
		chdir:        "-C --directory", operands: math.MaxInt, inOrder: true,
	},
}

// byDirectory divides c into commands whose arguments each start from one directory.
// The directories that c is told to enter are the arguments of commands with no name.
func byDirectory(c *command) []*command {
	m, ok := movers[c.name]
	if !ok {
		return []*command{c}
	}
	part := func(name, dir string, args ...word) *command {
		return &command{name: name, dir: dir, dialect: c.dialect, args: args}
	}
	first := part(c.name, c.dir)
	parts, last, args := []*command{first}, first, c.args
	for operands := 0; len(args) > 0 && args[0].text != "--" && operands <= m.operands; {
		opts, rest, to := options(nil), args[1:], last
		if name, _, _ := strings.Cut(args[0].text, "="); !isOption(name) {
			operands++
		} else if !m.oneDash || among(name, m.chdir) {
			opts, rest = m.next(nil, args)
		}
		if len(opts) > 0 && opts[len(opts)-1].value.text != "" {
			to = first
		}
		if dir, ok := opts.find(m.chdir); ok {
			if m.oneDash {
				dir.text = strings.TrimPrefix(dir.text, "=")
			}
			if len(rest) == len(args)-1 {
				dir.text = withHome(dir.text)
			}
			parts = append(parts, part("", last.dir, dir))
			if m.inOrder {
				last = part(c.name, last.dir)
				parts = append(parts, last)
			}
			last.dir = enterDir(last.dir, dir, c.dialect)
		} else {
			to.args = append(to.args, args[:len(args)-len(rest)]...)
		}
		args = rest
	}
	last.args = append(last.args, args...)
	return parts
}

// gitSubcommand returns the arguments from the subcommand on, if c is git.
func gitSubcommand(c *command) []word {
	if c.name != "git" {
		return nil
	}
	_, args := movers["git"].leading(c.args)
	return args
}
