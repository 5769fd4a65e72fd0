package gate

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/bettershell-go/bettershell/plugins/tools/internal/policy"
	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	toolsv1 "github.com/bettershell-go/bettershell/shared/proto/tools/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

// A decision is what the approval mode and the rules make of a call.
type decision struct {
	verdict policy.Verdict
	// reason says why the call does not simply run.
	reason string
	// coverable is set if the call is denied, and a rule could let it run.
	coverable bool
	// rules are what "always" would save.
	rules []string
	// trouble is why the saved rules could not be read.
	trouble error
}

// settle returns nil if the call may go on: because it needs no approval, or brings the right one.
func (p *passage) settle(d decision, facts *terminalv1.Facts, prompt func() string) error {
	note := ""
	if d.trouble != nil {
		p.log.Error("saved rules are not in use", "error", d.trouble)
		note = "\nSaved rules are not in use: " + d.trouble.Error()
	}
	switch {
	case p.call.GetRejected():
		p.declined.add(p.approvedToken())
		return p.refuse(protocol.ApprovalRejected.Errorf("the user said no, so nothing ran. Do not try it another way; ask what they want instead"))
	case d.verdict == policy.Run:
		return nil
	case d.verdict == policy.Deny:
		advice := "It needs another approvalMode, which only the user can set"
		if d.coverable {
			advice = "The user can add rules to allowedCommands, or with `bettershell approvals add`"
		}
		return p.refuse(protocol.PermissionDenied.Errorf("approvalMode is allowlist-only and %s, so nothing ran. %s%s", d.reason, advice, note))
	}
	shown := prompt()
	digest := p.digest(facts.GetToken(), shown)
	if p.call.GetApproval() != digest {
		p.record(hclog.Info, "asked for approval", d.reason, "again", p.call.GetApproval() != "")
		return &NeedsApproval{&toolsv1.Approval{Digest: digest, Prompt: shown + note, Rules: d.rules}}
	}
	always := p.call.GetAlways() && len(d.rules) > 0
	p.record(hclog.Info, "approved", d.reason, "always", always)
	if always {
		// The yes stands even if the rules cannot be kept. The next call then asks again.
		if _, err := p.Rules(&toolsv1.RulesRequest{Add: d.rules}); err != nil {
			p.log.Error("rules were not saved", "error", err)
		}
	}
	return nil
}

// digest binds an approval to the call and to what its prompt showed. The provider's token,
// which is good once, makes it an approval of one call.
func (p *passage) digest(token, prompt string) string {
	hash := sha256.New()
	sandbox := p.origin.GetSandbox()
	// %q keeps the fields apart, and prints a map in the order of its keys.
	fmt.Fprintf(hash, "%q %q %q %d %q %q %q %q %q %q", p.call.GetOwner(), p.call.GetTool(), p.call.GetArgumentsJson(),
		p.call.GetPermission(), p.origin.GetWorkspace(), p.origin.GetEnv(), sandbox.GetPrefix(), sandbox.GetLabel(), token, prompt)
	return hex.EncodeToString(hash.Sum(nil)) + ":" + token
}

// approvedToken returns the token in the call's approval, if it has one that the user has not declined.
func (p *passage) approvedToken() string {
	_, token, _ := strings.Cut(p.call.GetApproval(), ":")
	if token == "" || p.declined.has(token) {
		return ""
	}
	return token
}

// declinedTokens are those of the latest answers of no. The provider would still take them, since no call used them up.
type declinedTokens struct {
	mu     sync.Mutex
	latest []string
}

func (d *declinedTokens) add(token string) {
	const kept = 256
	d.mu.Lock()
	defer d.mu.Unlock()
	d.latest = append(d.latest[max(0, len(d.latest)-kept+1):], token)
}

func (d *declinedTokens) has(token string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Contains(d.latest, token)
}
