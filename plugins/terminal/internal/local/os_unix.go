//go:build unix

package local

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/bettershell-go/bettershell/platform"
	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/provider"
)

// In order of preference. The full paths serve a host that has no PATH.
var builtIns = []builtIn{
	{name: "bash", kind: "bash", executables: []string{"bash", "/bin/bash"}},
	{name: "sh", kind: "sh", executables: []string{"sh", "/bin/sh"}},
	{name: "pwsh7", kind: "powershell", executables: []string{"pwsh"}},
	{name: "windowsPowerShell", kind: "powershell", foreign: true},
	{name: "cmd", kind: "cmd", foreign: true},
}

// headStart is what PowerShell needs to act on a signal. If its program died first, it would go on to the next statement.
const headStart = 50 * time.Millisecond

// No profile of kind cmd is offered here.
func openCmd(context.Context, *platform.Pool, provider.Launch, profile) (provider.Shell, error) {
	return nil, errNoSession
}

func startCmd(*platform.Pool, provider.Launch, profile, string, io.Writer) (provider.Process, error) {
	return nil, exec.ErrNotFound
}

func scriptFile() (*os.File, error) { return platform.ScratchFile() }

func bequeathRemoval(tree *platform.Tree, dir string) error {
	rm, _ := exec.LookPath("rm")
	return tree.Bequeath(cmp.Or(rm, "/bin/rm"), "-rf", "--", dir)
}

func groupOf(p platform.Process) int { return p.Group }

func killProcess(p platform.Process) { p.Signal(syscall.SIGKILL) }

func foregroundOf(terminal *platform.Terminal) func(platform.Process) bool {
	group := terminal.Foreground()
	return func(p platform.Process) bool { return p.Group == group }
}

// prepareTerminal leaves the modes alone: .NET keeps its own record of them.
func (*drivenShell) prepareTerminal() {}

// signal does not use the terminal, which would reach earlier commands' processes too: PowerShell has no job control.
func (c *drivenCommand) signal() {
	c.interpreter.self.Signal(syscall.SIGINT)
	if own := c.ownProcesses(); len(own) > 0 {
		time.Sleep(headStart)
		for _, p := range own {
			p.Signal(syscall.SIGINT)
		}
	} else if c.Awaiting() != terminalv1.Input_INPUT_UNSPECIFIED { // Read-Host heeds only the key.
		go func() { _, _ = c.press(c.running, []byte{ctrlC}) }()
	}
}

func (p *program) Interrupt() {
	p.awaitRest(p.argv, func() bool { return isClosed(p.child.Done) })
	over := isClosed(p.child.Done)
	if p.terminal != nil && !over {
		p.terminal.Interrupt()
		return
	}
	for _, process := range p.processes() {
		switch {
		case over: // A shell's background jobs ignore SIGINT.
			process.Signal(syscall.SIGTERM)
		case process.Session == p.child.Pid && !p.isWrapper(process.Args()):
			process.Signal(syscall.SIGINT)
		}
	}
}
