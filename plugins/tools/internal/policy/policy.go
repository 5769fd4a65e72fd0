// Package policy decides whether a command may run: from its text, the settings
// and facts that the terminal provider gave. It runs nothing and reads no file.
//
// These are guard rails against mistakes, not a sandbox. Refusals go by what is
// certain in the text; rules cover only what holds no surprise.
package policy

import (
	"slices"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
	"github.com/bettershell-go/bettershell/shared/settings"
)

// A Policy is one set of settings, applied to one provider's machine. It is safe for concurrent use.
type Policy struct {
	hazards      bool // whether the default preset applies
	banned       []ban
	allowed      Rules
	approvalMode string
	approveInput string
	home         string
	windows      bool
}

// New fails with CONFIG_INVALID if an entry of forbiddenCommands or allowedCommands could never match.
func New(s settings.Settings, d *terminalv1.Description) (*Policy, error) {
	p := &Policy{
		hazards:      s.ForbiddenPreset != "none",
		approvalMode: s.ApprovalMode,
		approveInput: s.ApproveInput,
		home:         d.GetHome(),
		windows:      d.GetOs() == "windows",
	}
	if s.ForbiddenPreset == "strict" {
		p.banned = strictBans()
	}
	for _, entry := range s.ForbiddenCommands {
		if isClassicForkBomb(entry) {
			p.banned = append(p.banned, ban{source: "forbiddenCommands", forkBomb: true})
			continue
		}
		words, err := plainWords(entry)
		if err != nil {
			return nil, protocol.ConfigInvalid.Errorf("forbiddenCommands: %v", err)
		}
		p.banned = append(p.banned, newBan(words, "forbiddenCommands"))
	}
	for _, entry := range s.AllowedCommands {
		if _, err := CleanRule(entry); err != nil {
			return nil, protocol.ConfigInvalid.Errorf("allowedCommands: %v", err)
		}
	}
	p.allowed = newRules(s.AllowedCommands)
	return p, nil
}

// Rules returns the rules of the settings together with the saved ones.
func (p *Policy) Rules(saved []string) Rules {
	return Rules{slices.Concat(p.allowed.prefixes, newRules(saved).prefixes)}
}

// A Verdict is what the approval mode makes of a call.
type Verdict int

// The zero Verdict asks.
const (
	Ask Verdict = iota
	Run
	Deny
)

// Verdict decides a command. Agreed says that the host's permission holds for the shell in question.
func (p *Policy) Verdict(agreed, covered bool) Verdict {
	switch {
	case p.approvalMode == "always":
		return Ask
	case covered, agreed && p.approvalMode == "host":
		return Run
	case p.approvalMode == "allowlist-only":
		return Deny
	}
	return Ask
}

// SessionVerdict decides the creation of a session.
func (p *Policy) SessionVerdict(agreed bool, env map[string]string) Verdict {
	return p.Verdict(agreed, p.approvalMode == "allowlist-only" && len(env) == 0)
}
