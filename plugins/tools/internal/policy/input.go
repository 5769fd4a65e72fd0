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

// Input judges a write. With endOfInput, a shell would run its unfinished line.
func (p *Policy) Input(data []byte, endOfInput bool, facts *terminalv1.Facts) Input {
	receiver := facts.GetReceiver()
	in := Input{pending: string(receiver.GetUnfinishedLine())}
	if receiver.GetInput() == terminalv1.Input_INPUT_SECRET {
		// Only the first line answers the prompt. The rest is left for whatever reads next.
		data, in.pending, in.afterSecret = afterFirstLine(data), "", true
	}
	in.text = string(data)

	var shell role
	runsInput, shellReadsNow := false, false
	for _, program := range receiver.GetPrograms() {
		role := roleOf(literals(program.GetArgv()))
		if in.program == "" || role.runsInput && !runsInput {
			in.program = strings.Join(program.GetArgv(), " ")
		}
		runsInput = runsInput || role.runsInput
		if shell.dialect == 0 && role.dialect != 0 {
			shell, shellReadsNow = role, program.GetForeground()
		}
	}
	raw := facts.GetDialect() == terminalv1.Dialect_DIALECT_RAW
	if receiver.GetProgramsUnknown() || raw && len(receiver.GetPrograms()) == 0 {
		runsInput, shellReadsNow, shell = true, true, role{dialect: facts.GetDialect()}
	}
	in.NeedsApproval = hasText(in.text) && (p.approveInput == "all" || p.approveInput == "shells" && runsInput)

	if shell.dialect != 0 {
		typed := []byte(in.pending + in.text)
		// A program that the shell started, and that is reading now, gets a line before the shell gets any.
		if !shellReadsNow && !in.afterSecret && receiver.GetInput() != terminalv1.Input_INPUT_UNSPECIFIED {
			typed = afterFirstLine(typed)
		}
		in.Script, in.Fenced = typedScript(string(typed), endOfInput, receiver.GetTerminal(), shell.dialect), !shell.elsewhere
	}
	return in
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
