package policy

import (
	"bytes"
	"strings"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

// An Input is what a write would mean to the programs that get it.
type Input struct {
	// Script holds the lines that it would make a shell run. It is nil if there are none.
	Script *Script
	// Fenced is set if that shell's files are those that the fence is about.
	Fenced bool
	// NeedsApproval is set if it counts as a command that no rule covers.
	NeedsApproval bool

	// program is the command line of the program that matters; pending and text are what the prompt shows.
	program, pending, text string
	afterSecret            bool
}

// Input judges a write to a running command, of whose text the provider keeps the start.
func (p *Policy) Input(req *terminalv1.WriteRequest, facts *terminalv1.Facts, running string) Input {
	receiver, data := facts.GetReceiver(), req.GetData()
	in := Input{pending: string(receiver.GetUnfinishedLine())}
	// answered is set if a program that is reading now gets the first line, before any other can.
	answered := receiver.GetInput() != terminalv1.Input_INPUT_UNSPECIFIED
	if receiver.GetInput() == terminalv1.Input_INPUT_SECRET {
		data, in.pending, in.afterSecret, answered = afterFirstLine(data), "", true, false
	}
	in.text = string(data)

	var to audience
	for _, program := range receiver.GetPrograms() {
		to.add(literals(program.GetArgv()), program.GetForeground())
	}
	raw := facts.GetDialect() == terminalv1.Dialect_DIALECT_RAW
	switch {
	case receiver.GetProgramsUnknown(), raw && len(receiver.GetPrograms()) == 0:
		to = audience{runsInput: true, shell: role{dialect: facts.GetDialect()}, shellInFront: true}
	case to.shell.dialect == 0 && (!answered || len(afterFirstLine(data)) > 0):
		// What nobody reads now waits for a program that is yet to start, as in `sleep 1; bash`.
		for _, c := range Parse(running, facts.GetDialect()).commands {
			if roleOf(c.words).runsInput {
				to.add(c.words, false)
			}
		}
		to.runsInput = to.runsInput || len(running) >= keptCommandBytes
	}
	in.program = to.program
	in.NeedsApproval = hasText(in.text) && (p.approveInput == "all" || p.approveInput == "shells" && to.runsInput)

	if to.shell.dialect != 0 {
		typed := []byte(in.pending + in.text)
		if answered && !to.shellInFront {
			typed = afterFirstLine(typed)
		}
		in.Script = typedScript(string(typed), req.GetEndOfInput(), receiver.GetTerminal(), to.shell.dialect)
		in.Fenced = !to.shell.elsewhere
	}
	return in
}

// An audience is the programs that could read some input.
type audience struct {
	// program is the command line of the first that runs its input, or else of the first.
	program   string
	runsInput bool
	// shell is the first shell among them, if its dialect is set.
	shell        role
	shellInFront bool
}

func (a *audience) add(argv []word, foreground bool) {
	role := roleOf(argv)
	if a.program == "" || role.runsInput && !a.runsInput {
		a.program = unmark.Replace(join(argv).text)
	}
	a.runsInput = a.runsInput || role.runsInput
	if a.shell.dialect == 0 && role.dialect != 0 {
		a.shell, a.shellInFront = role, foreground
	}
}

// Program names the program that the input is for, without its arguments.
func (in Input) Program() string {
	if name, _, _ := strings.Cut(in.program, " "); name != "" {
		return brief(programName(name, false))
	}
	return "a running program"
}

func afterFirstLine(data []byte) []byte {
	if end := bytes.IndexAny(data, "\r\n"); end >= 0 {
		return data[end+1:]
	}
	return nil
}

// typedScript reads the lines that typed bytes complete. Shells edit a line in different ways, so each way counts.
func typedScript(typed string, endOfInput, terminal bool, dialect terminalv1.Dialect) *Script {
	if endOfInput {
		typed += "\n"
	}
	r := reader{Script: &Script{}}
	readings := []string{typed[:strings.LastIndexByte(typed, '\n')+1]}
	if terminal {
		readings = []string{r.edit(typed, true), r.edit(typed, false)}
	}
	for i, lines := range readings {
		if lines != "" && (i == 0 || lines != readings[0]) {
			r.subshell(func() { r.read(strings.ToValidUTF8(lines, unknownMark), dialect) })
		}
	}
	if r.work == 0 {
		return nil
	}
	return r.Script
}
