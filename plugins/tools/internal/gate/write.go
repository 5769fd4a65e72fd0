package gate

import (
	"context"

	"github.com/bettershell-go/bettershell/plugins/tools/internal/policy"
	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	toolsv1 "github.com/bettershell-go/bettershell/shared/proto/tools/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

// Write sends input, if the settings and the user let it. It sets req.Expect.
//
// If encode is not nil, it gives the bytes to send once the receiver's terminal modes are known.
// A write that would deliver nothing is never asked about, and leaves the call's approval for an Exec to use.
func (g *Gate) Write(ctx context.Context, call *toolsv1.CallRequest, req *terminalv1.WriteRequest,
	encode func(*terminalv1.Receiver) ([]byte, error),
) (*terminalv1.WriteResponse, error) {
	if req.GetInterrupt() && encode == nil {
		return g.terminal.Write(ctx, req) // stopping a command is allowed in any state
	}
	p := g.passage(call)
	if err := p.checkLocalExecution(); err != nil {
		return nil, err
	}
	return untilFresh(func() (*terminalv1.WriteResponse, error) {
		prepare := &terminalv1.PrepareRequest{Request: &terminalv1.PrepareRequest_Write{Write: req}}
		facts, err := p.prepare(ctx, prepare)
		if err == nil && delivers(facts) && p.approvedToken() != "" {
			prepare.Token = p.approvedToken()
			facts, err = p.prepare(ctx, prepare)
		}
		if err != nil {
			return nil, err
		}
		if delivers(facts) {
			if encode != nil {
				data, err := encode(facts.GetReceiver())
				if err != nil {
					return nil, err
				}
				req.Input = &terminalv1.WriteRequest_Data{Data: data}
			}
			if err := p.checkInput(ctx, prepare, facts); err != nil {
				return nil, err
			}
		}
		req.Expect = &terminalv1.Expect{Token: facts.GetToken()}
		return g.terminal.Write(ctx, req)
	})
}

// delivers is true unless the provider has promised to write nothing.
func delivers(facts *terminalv1.Facts) bool {
	delivery := facts.GetReceiver().GetDelivery()
	return delivery != terminalv1.Delivery_DELIVERY_LATE && delivery != terminalv1.Delivery_DELIVERY_IDLE
}

func (p *passage) checkInput(ctx context.Context, prepare *terminalv1.PrepareRequest, facts *terminalv1.Facts) error {
	req := prepare.GetWrite()
	running, err := p.terminal.Read(ctx, &terminalv1.ReadRequest{
		Owner: req.GetOwner(), Target: req.GetTarget(), Peek: true, MaxOutputBytes: new(int64(0)),
	})
	if err != nil {
		return err
	}
	in := p.policy.Input(req, facts, string(running.GetCommand().GetText()))
	if p.script = in.Script; in.Script != nil {
		err := p.refuse(p.policy.Forbid(in.Script))
		if err == nil && in.Fenced {
			err = p.checkFence(ctx, prepare, facts)
		}
		if refusal := protocol.AsError(err); refusal != nil && len(facts.GetReceiver().GetUnfinishedLine()) > 0 {
			return refusal.Code.Errorf("%s. What was typed earlier is still on the line: CTRL_C clears it", refusal.Message)
		}
		if err != nil {
			return err
		}
	}
	d := decision{verdict: policy.Run}
	if in.NeedsApproval {
		d = decision{
			verdict: p.policy.Verdict(p.agreed(facts.GetLabel()), false),
			reason:  "no rule can cover text typed into " + in.Program(),
		}
	}
	return p.settle(d, facts, func() string { return policy.InputPrompt(in, req.GetTarget(), facts) })
}
