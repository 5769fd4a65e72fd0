// Interp is a whole terminal provider whose shell runs inside its own process, on mvdan.cc/sh's interpreter.
// It has no terminal, tracks no daemon and declares no capability. Package provider supplies owners, limits, output and events.
//
//	go build ./conformance/examples/interp && bettershell run --terminal ./interp
package main

import (
	"context"
	"io"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/provider"
	"github.com/bettershell-go/bettershell/shared/settings"
)

func main() { provider.Serve("interp", backend{}) }

type backend struct{}

func (backend) Capabilities() []terminalv1.Capability { return nil }

func (backend) Profiles(settings.Settings) ([]*terminalv1.Profile, error) {
	return []*terminalv1.Profile{
		{Name: "interp", Dialect: terminalv1.Dialect_DIALECT_BASH, AllowsSingle: true, AllowsSession: true},
	}, nil
}

func (backend) Open(_ context.Context, launch provider.Launch) (provider.Shell, error) {
	return newShell(launch, false)
}

func (backend) Start(launch provider.Launch, command string, output io.Writer) (provider.Process, error) {
	s, err := newShell(launch, true)
	if err != nil {
		return nil, err
	}
	return s.Run(command, output)
}
