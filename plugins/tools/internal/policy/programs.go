package policy

import (
	"slices"
	"strings"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

// A role is what a running program does with its input.
type role struct {
	// runsInput is set for a shell or an interpreter that takes its input as code.
	runsInput bool
	// dialect is set for a shell.
	dialect terminalv1.Dialect
	// elsewhere is set if it runs on another machine or in a container, where the fence means nothing.
	elsewhere bool
}

// consoles take code, or have an escape to a shell, whatever their arguments.
const consoles = "irb pry ipython ipython3 bpython ptpython pdb ghci jshell erl iex clj clojure sbcl guile racket utop ocaml " +
	"scala kotlin groovysh psysh nu xonsh elvish osascript gdb lldb dlv sqlite3 sqlite duckdb psql mysql mariadb mongo mongosh " +
	"redis-cli sftp ftp lftp"

// An interpreter takes code from its input unless it is given a program.
type interpreter struct {
	optionSyntax
	// code lists the options that give the program; stays, those that make it read its input even so.
	code, stays string
}

var interpreters = map[string]interpreter{
	"python": {optionSyntax{valued: "-c -m -W -X"}, "-c -m", "-i"},
	"pypy":   {optionSyntax{valued: "-c -m -W -X"}, "-c -m", "-i"},
	"py":     {optionSyntax{valued: "-c -m -W -X"}, "-c -m", "-i"},
	"node":   {optionSyntax{valued: "-e -p -r --eval --print --require --import --loader"}, "-e -p --eval --print --test", "-i --interactive"},
	"perl":   {optionSyntax{valued: "-e -E -I", glued: "-M -m -i"}, "-e -E", "-d"},
	"ruby":   {optionSyntax{valued: "-e -I -r -C"}, "-e", ""},
	"php":    {optionSyntax{valued: "-r -f -d -c -S"}, "-r -f -S", "-a --interactive"},
	"lua":    {optionSyntax{valued: "-e -l"}, "-e", "-i"},
	"luajit": {optionSyntax{valued: "-e -l"}, "-e", "-i"},
	"julia":  {optionSyntax{valued: "-e -E -t -p"}, "-e -E", "-i"},
	"R":      {optionSyntax{valued: "-e -f"}, "-e -f --file", ""},
	"tclsh":  {}, "deno": {}, "bun": {}, "ts-node": {}, "tsx": {},
}

// roleOf tells a program's role from its arguments.
func roleOf(argv []word) role {
	if len(argv) == 0 {
		return role{}
	}
	// A login shell has a dash before its name.
	name, args := programName(strings.TrimPrefix(argv[0].text, "-"), false), argv[1:]
	if name == "Python" || name == "nodejs" {
		name = strings.TrimSuffix(strings.ToLower(name), "js")
	}
	if dialect, ok := shells[name]; ok {
		if invoke(dialect, args).readsInput {
			return role{runsInput: true, dialect: dialect}
		}
		return role{}
	}
	if w, ok := wrappers[name]; ok {
		opts, _, inner := w.unwrap(args)
		if len(inner) == 0 && (opts.has(w.shell) || name == "chroot" || name == "pkexec") {
			return role{runsInput: true, dialect: bash}
		}
		return roleOf(inner)
	}
	if i, ok := interpreters[withoutVersion(name)]; ok {
		return role{runsInput: i.runsInput(args)}
	}
	hasArg := func(names string) bool {
		return slices.ContainsFunc(args, func(w word) bool { return among(w.text, names) })
	}
	switch {
	case among(name, "su runuser login newgrp script tmux screen zellij"), strings.HasPrefix(name, "tmux:"):
		return carried(args, false)
	case among(name, "ssh mosh mosh-client telnet rsh plink nc ncat socat wsl nsenter"),
		among(name, "docker docker-compose podman nerdctl kubectl oc lxc incus vagrant multipass adb gcloud fly") &&
			hasArg("exec run attach start debug rsh shell ssh"):
		return carried(args, true)
	}
	return role{runsInput: among(name, consoles)}
}

func (i interpreter) runsInput(args []word) bool {
	opts, operands := i.leading(args)
	module, _ := opts.find("-m")
	switch {
	case opts.has(i.stays), among(module.text, "code pdb asyncio IPython sqlite3"):
		return true
	case opts.has(i.code):
		return false
	case len(operands) == 0:
		return true
	}
	// A console is often a script itself, or a framework's subcommand.
	script := programName(operands[0].text, false)
	return among(script, "- stdin repl inspect") || among(script, consoles) ||
		len(operands) > 1 && among(operands[1].text, "shell dbshell console tinker repl")
}

// carried is the role of a program that passes input on to another, which is a shell unless its arguments name one.
func carried(args []word, elsewhere bool) role {
	carried := role{runsInput: true, dialect: bash, elsewhere: elsewhere}
	// From the end, since an image or a host may be called python too.
	for _, text := range slices.Backward(strings.Fields(join(args).text)) {
		name := programName(text, false)
		if dialect, ok := shells[name]; ok {
			carried.dialect = dialect
			break
		}
		if _, ok := interpreters[withoutVersion(name)]; ok || among(name, consoles) {
			carried.dialect = terminalv1.Dialect_DIALECT_UNSPECIFIED
			break
		}
	}
	return carried
}
