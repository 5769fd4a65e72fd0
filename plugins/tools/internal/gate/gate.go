// Package gate is the one way from a tool to a call that starts or types anything.
//
// It takes each call through the checks in their order: localExecution, the provider's own checks,
// forbidden commands, the fence, approval. Every call that it lets through carries an Expect, so the
// provider refuses it if the state that was judged has changed.
package gate

import (
	"context"

	"github.com/hashicorp/go-hclog"

	"github.com/bettershell-go/bettershell/plugins/tools/internal/policy"
	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	toolsv1 "github.com/bettershell-go/bettershell/shared/proto/tools/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
	"github.com/bettershell-go/bettershell/shared/settings"
)

// maxAttempts bounds how often a call is judged anew because its session changed meanwhile.
const maxAttempts = 5

// A Gate applies one set of settings to the calls for one terminal. It is safe for concurrent use.
type Gate struct {
	terminal    terminalv1.TerminalClient
	settings    settings.Settings
	description *terminalv1.Description
	policy      *policy.Policy
	saved       savedRules
	declined    declinedTokens
	log         hclog.Logger
}

// NeedsApproval is the error of a call that waits for the user's yes. It is returned as a pointer.
type NeedsApproval struct{ Approval *toolsv1.Approval }

func (NeedsApproval) Error() string { return "the call needs the user's approval" }

// New returns a gate for these settings, or CONFIG_INVALID.
func New(terminal terminalv1.TerminalClient, s settings.Settings, d *terminalv1.Description, log hclog.Logger) (*Gate, error) {
	p, err := policy.New(s, d)
	if err != nil {
		return nil, err
	}
	return &Gate{terminal: terminal, settings: s, description: d, policy: p, log: log}, nil
}

// OpenSession starts a shell, if the settings and the user let it. It sets req.Origin and req.Expect.
func (g *Gate) OpenSession(ctx context.Context, call *toolsv1.CallRequest, req *terminalv1.OpenSessionRequest) (*terminalv1.Session, error) {
	p := g.passage(call)
	if err := p.checkLocalExecution(); err != nil {
		return nil, err
	}
	req.Origin = p.origin
	return untilFresh(func() (*terminalv1.Session, error) {
		facts, err := p.prepare(ctx, &terminalv1.PrepareRequest{
			Request: &terminalv1.PrepareRequest_OpenSession{OpenSession: req}, Token: p.approvedToken(),
		})
		if err != nil {
			return nil, err
		}
		d := decision{verdict: g.policy.SessionVerdict(p.agreed(facts.GetLabel()), req.GetEnv()), reason: "it starts a shell"}
		if d.verdict == policy.Deny {
			d.reason = "a session may not have env"
		}
		if err := p.settle(d, facts, func() string { return policy.SessionPrompt(req, facts) }); err != nil {
			return nil, err
		}
		req.Expect = &terminalv1.Expect{Token: facts.GetToken()}
		return g.terminal.OpenSession(ctx, req)
	})
}

// untilFresh repeats an attempt that the provider refused as stale, and so did nothing for.
func untilFresh[T any](attempt func() (*T, error)) (*T, error) {
	for range maxAttempts {
		if result, err := attempt(); !isStale(err) {
			return result, err
		}
	}
	return nil, protocol.SessionBusy.Errorf("the session changed each of the %d times that this call was checked, "+
		"so nothing was done. Try again once other calls on it have returned", maxAttempts)
}

func isStale(err error) bool { return err != nil && protocol.CodeOf(err) == protocol.StaleToken }
