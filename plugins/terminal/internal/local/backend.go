// Package local is the Backend that runs real shells on this machine.
package local

import (
	"context"
	"fmt"
	"io"

	"github.com/bettershell-go/bettershell/platform"
	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/provider"
)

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
		terminalv1.Capability_CAPABILITY_SANDBOX,
		terminalv1.Capability_CAPABILITY_PROCESS_TREE,
		terminalv1.Capability_CAPABILITY_SHELL_RESTART,
		terminalv1.Capability_CAPABILITY_PROFILES,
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
	case terminalv1.Dialect_DIALECT_RAW:
		return &rawShell{pool: &b.pool, launch: launch, profile: p}, nil
	default:
		return nil, fmt.Errorf("a shell of kind %s cannot hold a session", p.Kind)
	}
}

// Start implements provider.Backend.
func (b *Backend) Start(launch provider.Launch, command string, output io.Writer) (provider.Process, error) {
	return startPOSIX(&b.pool, launch, profileOf(launch), command, output)
}

// Close dismisses the idle guardians.
func (b *Backend) Close() error {
	b.pool.Close()
	return nil
}
