package local

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/bettershell-go/bettershell/platform"
	"github.com/bettershell-go/bettershell/shared/provider"
)

// In order of preference. The full paths serve a host that has no PATH.
// The bash on PATH is usually WSL's, which is another machine, so a profile must name its own.
var builtIns = []builtIn{
	{name: "pwsh7", kind: "powershell", executables: []string{"pwsh.exe", os.Getenv("ProgramFiles") + `\PowerShell\7\pwsh.exe`}},
	{name: "windowsPowerShell", kind: "powershell", executables: []string{system32(`WindowsPowerShell\v1.0\powershell.exe`), "powershell.exe"}},
	{name: "cmd", kind: "cmd", executables: []string{system32("cmd.exe"), "cmd.exe"}},
	{name: "bash", kind: "bash"},
	{name: "sh", kind: "sh"},
}

func system32(name string) string { return os.Getenv("SystemRoot") + `\System32\` + name }

func openBash(context.Context, *platform.Pool, provider.Launch, profile) (provider.Shell, error) {
	return nil, errNoSession
}

func scriptFile() (*os.File, error) {
	return nil, fmt.Errorf("a command this long cannot be given to bash or sh on Windows; put it in a file: %w", errors.ErrUnsupported)
}

// Only a fence has a directory to remove, and Windows has no fence.
func bequeathRemoval(*platform.Tree, string) error { return nil }

// Windows has no process groups worth the name, and so no foreground either.
func groupOf(p platform.Process) int { return p.Pid }

func foregroundOf(*platform.Terminal) func(platform.Process) bool {
	return func(platform.Process) bool { return true }
}

func killProcess(p platform.Process) { p.Kill() }

func (s *drivenShell) prepareTerminal() { s.terminal.Reset() }

func (c *drivenCommand) signal() {
	if cmd, ok := c.interpreter.driver.(*cmdShell); ok {
		cmd.dropRest()
	}
	c.shell.terminal.Interrupt()
}

func (p *program) Interrupt() {
	switch {
	case isClosed(p.child.Done): // Leftovers seldom share the console, and Windows has no gentler way to reach them.
		p.Kill()
	case p.terminal != nil:
		p.terminal.Interrupt()
	default:
		p.withTree((*platform.Tree).Interrupt)
	}
}
