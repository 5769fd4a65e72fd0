package policy

import (
	"path"
	"slices"
	"strings"
)

// A wrapper is a program that runs the command in its arguments.
type wrapper struct {
	optionSyntax
	// operands is how many come before the command.
	operands int
	// inert lists the options with which it runs no command; chdir, those that give its directory;
	// script, those whose value is the command; shell, those with which it starts a shell if given none.
	inert, chdir, script, shell string
	// assigns is set if NAME=value may come before the command.
	assigns bool
	// transparent is set if it does nothing that needs a rule of its own, except with a notable option.
	transparent bool
	notable     string
	elevates    bool
}

var wrappers = map[string]wrapper{
	"sudo": {
		optionSyntax: optionSyntax{valued: "-u -g -h -p -C -D -R -r -t -T -U --user --group --host --prompt " +
			"--close-from --chdir --chroot --role --type --command-timeout --other-user"},
		inert: "-l -e --list --edit", chdir: "-D --chdir", shell: "-i -s --login --shell", assigns: true, elevates: true,
	},
	"doas":   {optionSyntax: optionSyntax{valued: "-u -C"}, shell: "-s", elevates: true},
	"pkexec": {optionSyntax: optionSyntax{valued: "--user"}, elevates: true},
	"env": {
		optionSyntax: optionSyntax{valued: "-u -C -S -a -P --unset --chdir --split-string --argv0"},
		chdir:        "-C --chdir", script: "-S --split-string", assigns: true, transparent: true, notable: "-P -a --argv0",
	},
	"xargs": {
		optionSyntax: optionSyntax{
			valued: "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars --process-slot-var",
			glued:  "-e -i -l",
		},
		transparent: true, notable: "--process-slot-var",
	},
	"command": {inert: "-v -V", transparent: true},
	"builtin": {transparent: true},
	"exec":    {optionSyntax: optionSyntax{valued: "-a"}, transparent: true, notable: "-a"},
	"nohup":   {transparent: true},
	"setsid":  {transparent: true},
	"nice":    {optionSyntax: optionSyntax{valued: "-n --adjustment"}, transparent: true},
	"timeout": {optionSyntax: optionSyntax{valued: "-k -s --kill-after --signal"}, operands: 1, transparent: true},
	"time":    {optionSyntax: optionSyntax{valued: "-f -o --format --output"}, transparent: true, notable: "-o --output"},
	"stdbuf":  {optionSyntax: optionSyntax{valued: "-i -o -e --input --output --error"}, transparent: true},
	"ionice":  {optionSyntax: optionSyntax{valued: "-c -n --class --classdata"}, inert: "-p -P -u"},
	"taskset": {operands: 1, inert: "-p"},
	"chrt":    {operands: 1, inert: "-p"},
	"chroot":  {operands: 1},
	"flock":   {optionSyntax: optionSyntax{valued: "-w -E --timeout --wait --conflict-exit-code"}, operands: 1},
	"strace":  {optionSyntax: optionSyntax{valued: "-a -b -e -E -I -o -O -p -P -s -S -u -X"}},
	"busybox": {},
}

// unwrap divides a wrapper's arguments. The command is empty if there is none.
func (w wrapper) unwrap(args []word) (opts options, variables, command []word) {
	opts, command = w.leading(args)
	if opts.has(w.inert) || len(command) < w.operands {
		return opts, nil, nil
	}
	command = command[w.operands:]
	for w.assigns && len(command) > 0 && (command[0].text == "-" || strings.Contains(command[0].text, "=")) {
		variables, command = append(variables, command[0]), command[1:]
	}
	return opts, variables, command
}

// call adds a simple command, and all that it runs.
func (r *reader) call(words []word) { r.add(words, words, nil) }

func (r *reader) add(words, line []word, outer *command) {
	if len(words) == 0 || r.tooComplex {
		return
	}
	c := &command{
		name: programName(words[0].text, isWindows(r.dialect)), words: words, args: words[1:],
		line: line, wrapper: outer, dir: r.dir, dialect: r.dialect, elevated: r.elevated,
	}
	r.commands = append(r.commands, c)
	r.spend(commandCost)
	if words[0].computed || words[0].glob {
		r.obscure("a command's name is computed")
	}
	if w, ok := wrappers[c.name]; ok {
		r.wrapped(c, w)
	} else {
		r.interpret(c)
	}
}

func (r *reader) wrapped(c *command, w wrapper) {
	if c.depth() >= maxWrappers {
		r.giveUp()
		return
	}
	opts, variables, inner := w.unwrap(c.args)
	outer := r.scope
	if c.name != "command" && c.name != "builtin" { // these run cd in this very shell
		defer func() { r.scope = outer }()
	}
	r.elevated = r.elevated || w.elevates
	for _, v := range variables {
		name, _, _ := strings.Cut(v.text, "=")
		r.setVariable(name, v)
	}
	if dir, ok := opts.find(w.chdir); ok {
		r.dir = changeDir(r.dir, dir, r.dialect)
	}
	if script, ok := opts.find(w.script); ok {
		r.obscure(c.name + " splits a string into a command")
		r.nested(c, join(append([]word{script}, inner...)), sh)
		return
	}
	if len(inner) == 0 {
		if opts.has(w.shell) {
			r.readInput(bash)
		} else if opts.has("-v") && c.name == "command" {
			r.print(c.args[len(c.args)-1].text)
		}
		return
	}
	if join(c.args[:len(c.args)-len(inner)]).computed {
		r.obscure("the arguments of " + c.name + " are computed")
	}
	c.transparent = w.transparent && c.isSystemProgram() && !opts.has(w.notable)
	c.args = nil
	for _, o := range opts {
		if o.name != "-d" { // the delimiter of xargs
			c.args = append(c.args, o.value)
		}
	}
	switch {
	case c.name == "xargs":
		r.xargs(c, opts, inner)
	case c.name == "flock" && len(inner) > 1 && among(inner[0].text, "-c --command"):
		r.nested(c, inner[1], sh)
	default:
		r.add(inner, c.line, c)
	}
}

// xargs adds its command with the arguments that come from its input, as far as those are known.
func (r *reader) xargs(c *command, opts options, inner []word) {
	fed := word{text: strings.TrimSpace(r.input), computed: true}
	if r.input = ""; fed.text == "" {
		fed.text = unknownMark
	}
	if placeholder, ok := opts.find("-I -J -i --replace"); ok {
		if placeholder.text == "" {
			placeholder.text = "{}"
		}
		r.add(r.replace(inner, placeholder.text, fed.text), c.line, c)
		return
	}
	first := len(r.commands)
	r.add(inner, c.line, c)
	if first < len(r.commands) && fed.known() && r.spend(len(fed.text)) {
		run := r.commands[first]
		run.args = append(slices.Clip(run.args), literals(strings.Fields(fed.text))...)
	}
}

// find adds the command of each -exec and its like.
func (r *reader) find(c *command) {
	rest := c.args
	c.args = nil
	for len(rest) > 0 {
		action := rest[0]
		c.args, rest = append(c.args, action), rest[1:]
		if !among(action.text, "-exec -execdir -ok -okdir") {
			continue
		}
		end := 0
		for end < len(rest) && rest[end].text != ";" && (rest[end].text != "+" || end == 0 || rest[end-1].text != "{}") {
			end++
		}
		if r.enter() {
			r.subshell(func() { r.add(r.replace(rest[:end], "{}", unknownMark), rest[:end], nil) })
			r.leave()
		}
		rest = rest[min(end+1, len(rest)):]
	}
}

func (r *reader) replace(words []word, placeholder, value string) []word {
	words = slices.Clone(words)
	for i, w := range words {
		n := strings.Count(w.text, placeholder)
		if r.spend(len(w.text)+1+n*len(value)) && n > 0 {
			words[i] = word{text: strings.ReplaceAll(w.text, placeholder, value), computed: true}
		}
	}
	return words
}

func (c *command) depth() int {
	n := 0
	for ; c.wrapper != nil; c = c.wrapper {
		n++
	}
	return n
}

// isSystemProgram reports whether c is the program that its name suggests: ./env is not env.
func (c *command) isSystemProgram() bool {
	return !isWindows(c.dialect) && (c.words[0].text == c.name || inSystemDir(c.words[0].text))
}

func inSystemDir(file string) bool {
	dir, name := path.Split(file)
	return among(dir, "/bin/ /usr/bin/ /usr/local/bin/ /sbin/ /usr/sbin/") && strings.Trim(name, ".") != ""
}

// programName drops a program's directory, and what Windows ignores in its name.
func programName(program string, windows bool) string {
	name := program[strings.LastIndexAny(program, `/\`)+1:]
	if extension := path.Ext(name); among(strings.ToLower(extension), ".exe .com .cmd .bat") {
		name, windows = strings.TrimSuffix(name, extension), true
	}
	if windows {
		return strings.ToLower(name)
	}
	return name
}
