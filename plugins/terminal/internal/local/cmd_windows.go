package local

import (
	"errors"
	"io"
	"os"
	"slices"

	"github.com/bettershell-go/bettershell/platform"
	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/provider"
)

// maxCmdArgument leaves room on a command line for cmd's own path and options.
const maxCmdArgument = maxCmdLine - 512

// startCmd runs a single command: one line as cmd's argument, and anything else as a batch file.
// That includes a line that the system's code page cannot spell, which then runs under UTF-8.
func startCmd(pool *platform.Pool, launch provider.Launch, p profile, command string, output io.Writer) (provider.Process, error) {
	lines, err := cmdLines(command)
	if err != nil {
		return nil, err
	}
	page, line, script := oemPage(), lines[0], ""
	text := batchText(lines, launch.Env, 0)
	if p.Startup != "" {
		text = afterStartup(p.Startup, lines)
	}
	if encoded, used := encodeFor(page, text); len(lines) > 1 || len(line) > maxCmdArgument || p.Startup != "" || used != page {
		if used != page {
			encoded, page = append([]byte(switchPage(used)+"\r\n"), encoded...), used
		}
		if script, err = writeBatch(append([]byte("@echo off\r\n"), encoded...)); err != nil {
			return nil, err
		}
		line = `"` + script + `"`
	}
	if p.encoding == nil && launch.Rows == 0 {
		p.encoding = pageEncoding(page)
	}
	// With /S, cmd drops the outer quotes and leaves the rest as written.
	args := slices.Concat([]string{p.Executable}, p.SingleArgs, []string{`"` + line + `"`})
	program, err := startProgram(pool, launch, p, platform.Command{Args: args, Verbatim: true}, output)
	if err != nil {
		removeBatch(script)
		return nil, err
	}
	return batchProgram{program, script}, nil
}

// A batchProgram is a single command whose file, if it has one, goes when it ends.
type batchProgram struct {
	*program
	script string
}

func (p batchProgram) Wait() provider.Exit {
	defer removeBatch(p.script)
	return p.program.Wait()
}

func (p batchProgram) Programs() ([]*terminalv1.Program, bool) {
	self := slices.DeleteFunc(p.processes(), func(process platform.Process) bool { return process.Pid != p.child.Pid })
	return p.readers(func(args []string) bool { return len(self) > 0 && slices.Equal(args, self[0].Args()) }), true
}

func writeBatch(text []byte) (path string, err error) {
	file, err := os.CreateTemp("", "bettershell-*.cmd")
	if err != nil {
		return "", err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		removeBatch(file.Name())
	}
	return file.Name(), err
}

func removeBatch(path string) {
	if path != "" {
		_ = os.Remove(path)
	}
}
