package gate

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/bettershell-go/bettershell/plugins/tools/internal/policy"
	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	toolsv1 "github.com/bettershell-go/bettershell/shared/proto/tools/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

// A passage is one call on its way through the gate.
type passage struct {
	*Gate
	call *toolsv1.CallRequest
	// origin has a sandbox only if the call is confined and the provider can apply it.
	origin *terminalv1.Origin
	// script is what the call would run, once that is known.
	script *policy.Script
}

func (g *Gate) passage(call *toolsv1.CallRequest) *passage {
	origin := &terminalv1.Origin{Workspace: call.GetOrigin().GetWorkspace(), Env: call.GetOrigin().GetEnv()}
	if sandbox := call.GetOrigin().GetSandbox(); call.GetPermission() == toolsv1.Permission_PERMISSION_CONFINED &&
		len(sandbox.GetPrefix()) > 0 && sandbox.GetLabel() != "" &&
		slices.Contains(g.description.GetCapabilities(), terminalv1.Capability_CAPABILITY_SANDBOX) {
		origin.Sandbox = sandbox
	}
	return &passage{Gate: g, call: call, origin: origin}
}

// agreed reports whether the host's permission holds for a shell that runs under label.
func (p *passage) agreed(label string) bool {
	return p.call.GetPermission() == toolsv1.Permission_PERMISSION_UNCONFINED ||
		p.origin.GetSandbox() != nil && p.origin.GetSandbox().GetLabel() == label
}

func (p *passage) checkLocalExecution() error {
	if p.settings.LocalExecution {
		return nil
	}
	return p.refuse(protocol.PermissionDenied.Errorf("commands are turned off here: localExecution is false, " +
		"as it always is when ELIZA_RUNTIME_MODE is cloud. Only the user can change that"))
}

func (p *passage) prepare(ctx context.Context, req *terminalv1.PrepareRequest) (*terminalv1.Facts, error) {
	facts, err := p.terminal.Prepare(ctx, req)
	if err == nil && facts.GetToken() == "" {
		// An empty token would make the call that follows unconditional.
		err = protocol.NotSupported.Errorf("the terminal provider's Prepare gave no token, so nothing ran")
	}
	return facts, p.logIfRefused(err)
}

// checkFence judges the script's paths, and first has them resolved if prepare did not ask for just those.
// Only the facts tell whether there is a fence: a session keeps the one that it started with.
func (p *passage) checkFence(ctx context.Context, prepare *terminalv1.PrepareRequest, facts *terminalv1.Facts) error {
	if facts.GetFence() == "" {
		return nil
	}
	paths := p.policy.Paths(p.script)
	if !slices.Equal(paths.List, prepare.GetPaths()) {
		prepare.Paths, prepare.Token = paths.List, facts.GetToken()
		var err error
		if facts, err = p.prepare(ctx, prepare); err != nil {
			return err
		}
		if facts.GetToken() != prepare.GetToken() {
			return protocol.StaleToken.Errorf("the session changed while its paths were resolved")
		}
	}
	err := paths.Check(facts)
	started := prepare.GetWrite() != nil || prepare.GetExec().GetSessionName() != ""
	if refusal := protocol.AsError(err); started && protocol.CodeOf(err) == protocol.PathNotAllowed {
		err = refusal.Code.Errorf("%s. A new session is needed after that: a running shell keeps the fence that it started with", refusal.Message)
	}
	return p.refuse(err)
}

// refuse logs err, unless it is nil, and returns it.
func (p *passage) refuse(err error) error {
	if err != nil {
		p.record(hclog.Warn, "refused", err.Error(), "code", protocol.CodeOf(err))
	}
	return err
}

// logIfRefused logs an error of the provider that comes from a guard rail, and returns any error.
func (p *passage) logIfRefused(err error) error {
	if refusal := protocol.AsError(err); refusal != nil && !refusal.Code.Retryable() && refusal.Code != protocol.NotSupported {
		_ = p.refuse(refusal)
	}
	return err
}

// record logs a decision. It names programs but never their arguments, nor typed text: those may hold secrets.
func (p *passage) record(level hclog.Level, event, reason string, more ...any) {
	fields := append([]any{"owner", p.call.GetOwner(), "tool", p.call.GetTool(), "reason", p.mask(reason)}, more...)
	if p.script != nil {
		fields = append(fields, "programs", p.mask(strings.Join(p.script.Programs(), " ")))
	}
	p.log.Log(level, event, fields...)
}

// mask hides the values of passEnv, which a reason could quote as a path or a program's name.
func (p *passage) mask(text string) string {
	for _, name := range p.settings.PassEnv {
		for _, value := range []string{os.Getenv(name), p.origin.GetEnv()[name]} {
			if value != "" {
				text = strings.ReplaceAll(text, value, "[redacted:"+name+"]")
			}
		}
	}
	return text
}
