package host

import (
	"context"
	"fmt"
	"strings"

	"github.com/bettershell-go/bettershell/shared/internal/socketdir"
	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

// A Provider is one run of a terminal provider, with nothing between it and its caller:
// no tools, no settings, no relaunch. It suits a provider's own tests.
type Provider struct {
	terminalv1.TerminalClient
	process *process
}

// LaunchProvider launches the terminal provider that config names, as [Start] would, but does not configure it.
func LaunchProvider(ctx context.Context, config Config) (*Provider, error) {
	config = config.withDefaults()
	program := terminalProgram(config)
	if err := program.locate(); err != nil {
		return nil, err
	}
	proc, err := program.launch(ctx, config)
	if err != nil {
		return nil, err
	}
	socketdir.Remove(proc.socketDir)
	return &Provider{TerminalClient: terminalv1.NewTerminalClient(proc.conn), process: proc}, nil
}

// Pid returns the provider's process id.
func (p *Provider) Pid() int { return p.process.cmd.Process.Pid }

// Exited is closed when the provider's process has ended.
func (p *Provider) Exited() <-chan struct{} { return p.process.exited }

// LastWords returns how a provider that has exited ended, and the end of its stderr. It returns "" while the provider runs.
func (p *Provider) LastWords() string {
	select {
	case <-p.Exited():
		p.process.stop() // It returns when stderr has been read.
		return strings.TrimSpace(fmt.Sprintf("%v\n%s", p.process.cmd.ProcessState, p.process.stderrText()))
	default:
		return ""
	}
}

// Close asks the provider to end, kills it if that takes over two seconds, and returns when it is gone.
func (p *Provider) Close() { p.process.stop() }
