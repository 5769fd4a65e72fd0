package gate

import (
	"cmp"
	"context"

	"github.com/bettershell-go/bettershell/plugins/tools/internal/policy"
	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	toolsv1 "github.com/bettershell-go/bettershell/shared/proto/tools/v1"
)

// maxCommandBytes is the protocol's limit. A longer command is not worth parsing: Prepare refuses it.
const maxCommandBytes = 1 << 20

// Exec runs a command, if the settings and the user let it. It sets req.Origin and req.Expect.
func (g *Gate) Exec(ctx context.Context, call *toolsv1.CallRequest, req *terminalv1.ExecRequest) (*terminalv1.Report, error) {
	e := execution{passage: g.passage(call), req: req}
	if err := e.checkLocalExecution(); err != nil {
		return nil, err
	}
	req.Origin = e.origin
	if len(req.GetCommand()) <= maxCommandBytes {
		e.parse(g.likelyDialect(req))
	}
	if e.simplyRuns() {
		req.Expect = &terminalv1.Expect{Dialect: e.dialect, Label: e.origin.GetSandbox().GetLabel()}
		if report, err := g.terminal.Exec(ctx, req); !isStale(err) {
			return report, e.logIfRefused(err)
		}
	}
	return untilFresh(func() (*terminalv1.Report, error) {
		facts, err := e.check(ctx)
		if err != nil {
			return nil, err
		}
		req.Expect = &terminalv1.Expect{Token: facts.GetToken()}
		return g.terminal.Exec(ctx, req)
	})
}

// likelyDialect is a guess, which the provider checks: a session may have any profile.
func (g *Gate) likelyDialect(req *terminalv1.ExecRequest) terminalv1.Dialect {
	name := cmp.Or(req.GetProfile(), g.description.GetDefaultProfile())
	for _, profile := range g.description.GetProfiles() {
		if profile.GetName() == name {
			return profile.GetDialect()
		}
	}
	return terminalv1.Dialect_DIALECT_BASH
}

// An execution is a command on its way through the gate.
type execution struct {
	*passage
	req     *terminalv1.ExecRequest
	dialect terminalv1.Dialect
}

func (e *execution) parse(dialect terminalv1.Dialect) {
	if e.script == nil || dialect != e.dialect {
		e.script, e.dialect = policy.Parse(string(e.req.GetCommand()), dialect), dialect
	}
}

// simplyRuns reports whether the command needs no facts but those that an Expect without a token can state.
func (e *execution) simplyRuns() bool {
	return e.script != nil && e.settings.AllowedDirectory == "" && e.call.GetApproval() == "" && !e.call.GetRejected() &&
		e.policy.Forbid(e.script) == nil && e.decide(e.origin.GetSandbox().GetLabel()).verdict == policy.Run
}

// check returns the facts under which the command may run.
func (e *execution) check(ctx context.Context) (*terminalv1.Facts, error) {
	prepare := &terminalv1.PrepareRequest{Request: &terminalv1.PrepareRequest_Exec{Exec: e.req}, Token: e.approvedToken()}
	if e.script != nil && e.settings.AllowedDirectory != "" {
		prepare.Paths = e.policy.Paths(e.script).List
	}
	facts, err := e.prepare(ctx, prepare)
	if err != nil {
		return nil, err
	}
	e.parse(facts.GetDialect())
	if err := e.policy.Forbid(e.script); err != nil {
		return nil, e.refuse(err)
	}
	if err := e.checkFence(ctx, prepare, facts); err != nil {
		return nil, err
	}
	d := e.decide(facts.GetLabel())
	return facts, e.settle(d, facts, func() string { return policy.CommandPrompt(e.req, facts) })
}

// decide reads the saved rules only if they can make a difference.
func (e *execution) decide(label string) decision {
	agreed := e.agreed(label)
	uncovered := e.policy.Verdict(agreed, false)
	if uncovered == e.policy.Verdict(agreed, true) {
		return decision{verdict: uncovered, reason: "approvalMode is " + e.settings.ApprovalMode}
	}
	rules, err := e.saved.load(e.policy)
	miss := rules.Miss(e.script, e.req.GetEnv())
	d := decision{verdict: e.policy.Verdict(agreed, miss == ""), reason: miss, trouble: err}
	d.coverable = d.verdict == policy.Deny && e.script.Coverable(e.req.GetEnv())
	if d.verdict == policy.Ask && err == nil {
		d.rules = e.script.ExactRules(e.req.GetEnv())
	}
	return d
}
