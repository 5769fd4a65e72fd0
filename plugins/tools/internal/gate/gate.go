// Package gate is the one way from a tool to a call that starts or types anything.
package gate

import (
	"context"

	"github.com/hashicorp/go-hclog"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	toolsv1 "github.com/bettershell-go/bettershell/shared/proto/tools/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
	"github.com/bettershell-go/bettershell/shared/settings"
)

// A Gate applies one set of settings to the calls for one terminal.
type Gate struct{}

// NeedsApproval is the error of a call that waits for the user's yes. It is returned as a pointer.
type NeedsApproval struct{ Approval *toolsv1.Approval }

func (NeedsApproval) Error() string { return "the call needs the user's approval" }

var errClosed = protocol.NotSupported.Errorf("the gate's checks are not built yet, so it lets nothing through")

// New returns a gate for these settings.
func New(terminalv1.TerminalClient, settings.Settings, *terminalv1.Description, hclog.Logger) (*Gate, error) {
	return &Gate{}, nil
}

// Exec runs a command.
func (*Gate) Exec(context.Context, *toolsv1.CallRequest, *terminalv1.ExecRequest) (*terminalv1.Report, error) {
	return nil, errClosed
}

// OpenSession starts a shell.
func (*Gate) OpenSession(context.Context, *toolsv1.CallRequest, *terminalv1.OpenSessionRequest) (*terminalv1.Session, error) {
	return nil, errClosed
}

// Write sends input.
func (*Gate) Write(context.Context, *toolsv1.CallRequest, *terminalv1.WriteRequest, func(*terminalv1.Receiver) ([]byte, error)) (*terminalv1.WriteResponse, error) {
	return nil, errClosed
}

// Rules changes and lists the saved rules.
func (*Gate) Rules(*toolsv1.RulesRequest) (*toolsv1.RulesResponse, error) { return nil, errClosed }
