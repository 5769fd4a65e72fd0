// Package local is the Backend that runs real shells on this machine.
package local

import (
	"context"
	"errors"
	"io"
	"runtime"

	"github.com/bettershell-go/bettershell/platform"
	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/provider"
)

var errNoSession = errors.New("a shell of this kind cannot hold a session on this system")

// A Backend starts each shell below a guardian.
type Backend struct {
	pool platform.Pool
}

// New returns a backend whose first guardian is already on its way.
func New() *Backend {
	b := new(Backend)
	b.pool.Warm()
	return b
}

// Capabilities implements provider.Backend.
func (*Backend) Capabilities() []terminalv1.Capability {
	all := []terminalv1.Capability{
		terminalv1.Capability_CAPABILITY_PTY,
		terminalv1.Capability_CAPABILITY_SHELL_RESTART,
		terminalv1.Capability_CAPABILITY_PROFILES,
	}
	if !onWindows { // A wrapper there would have to pass on handles, and cmd's command line unchanged.
		all = append(all, terminalv1.Capability_CAPABILITY_SANDBOX)
	}
	if runtime.GOOS != "darwin" { // A quick double fork into a new session escapes there.
		all = append(all, terminalv1.Capability_CAPABILITY_PROCESS_TREE)
	}
	if platform.KnowsReading {
		all = append(all, terminalv1.Capability_CAPABILITY_INPUT_WAIT)
	}
	if platform.CanFence() {
		all = append(all, terminalv1.Capability_CAPABILITY_FENCE)
	}
	return all
}

// Open implements provider.Backend.
func (b *Backend) Open(ctx context.Context, launch provider.Launch) (provider.Shell, error) {
	switch p := profileOf(launch); p.dialect {
	case terminalv1.Dialect_DIALECT_BASH:
		return openBash(ctx, &b.pool, launch, p)
	case terminalv1.Dialect_DIALECT_POWERSHELL:
		return openDriven(ctx, &b.pool, launch, p, startPowerShellSession)
	case terminalv1.Dialect_DIALECT_CMD:
		return openCmd(ctx, &b.pool, launch, p)
	case terminalv1.Dialect_DIALECT_RAW:
		return &rawShell{pool: &b.pool, launch: launch, profile: p}, nil
	default:
		return nil, errNoSession
	}
}

// Start implements provider.Backend.
func (b *Backend) Start(launch provider.Launch, command string, output io.Writer) (provider.Process, error) {
	switch p := profileOf(launch); p.dialect {
	case terminalv1.Dialect_DIALECT_POWERSHELL:
		return startPowerShell(&b.pool, launch, p, command, output)
	case terminalv1.Dialect_DIALECT_CMD:
		return startCmd(&b.pool, launch, p, command, output)
	default:
		return startPOSIX(&b.pool, launch, p, command, output)
	}
}

// Close dismisses the idle guardians.
func (b *Backend) Close() error {
	b.pool.Close()
	return nil
}
