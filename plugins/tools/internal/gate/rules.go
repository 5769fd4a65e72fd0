package gate

import (
	"bytes"
	"slices"
	"sync"

	"github.com/bettershell-go/bettershell/plugins/tools/internal/approvals"
	"github.com/bettershell-go/bettershell/plugins/tools/internal/policy"
	toolsv1 "github.com/bettershell-go/bettershell/shared/proto/tools/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

// savedRules spares each call the parsing of rules that have not changed.
type savedRules struct {
	mu sync.Mutex
	// content is that of the file when it was last good, and rules are what it gave.
	content []byte
	rules   policy.Rules
}

// load reads the file each time, so that another host's change counts at once.
// With an error it still returns the rules of the settings.
func (s *savedRules) load(p *policy.Policy) (policy.Rules, error) {
	file, err := approvals.Default()
	if err != nil {
		return p.Rules(nil), err
	}
	content, err := file.Read()
	if err != nil {
		return p.Rules(nil), err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.content == nil || !bytes.Equal(content, s.content) {
		entries, err := file.Decode(content)
		if err != nil {
			return p.Rules(nil), err
		}
		s.content, s.rules = content, p.Rules(entries)
	}
	return s.rules, nil
}

// Rules changes and lists the saved rules. If any part of the request is wrong, it changes nothing.
func (g *Gate) Rules(req *toolsv1.RulesRequest) (*toolsv1.RulesResponse, error) {
	file, err := approvals.Default()
	var rules []string
	switch {
	case err != nil:
	case len(req.GetAdd())+len(req.GetRemove()) == 0:
		rules, err = file.Load()
	default:
		rules, err = file.Update(func(rules []string) ([]string, error) { return changeRules(rules, req) })
		if err == nil {
			g.log.Info("saved rules changed", "added", len(req.GetAdd()), "removed", len(req.GetRemove()))
		}
	}
	if protocol.CodeOf(err) != "" {
		return nil, err
	}
	if err != nil {
		return nil, protocol.ConfigInvalid.Errorf("%v", err)
	}
	return &toolsv1.RulesResponse{Rules: rules, Path: string(file)}, nil
}

func changeRules(rules []string, req *toolsv1.RulesRequest) ([]string, error) {
	for _, entry := range req.GetRemove() {
		unwanted, before := spelling(entry), len(rules)
		rules = slices.DeleteFunc(rules, func(rule string) bool { return spelling(rule) == unwanted })
		if len(rules) == before {
			return nil, protocol.ArgumentsNotAllowed.Errorf("%q is not a saved rule; `bettershell approvals list` shows them", entry)
		}
	}
	for _, entry := range req.GetAdd() {
		rule, err := policy.CleanRule(entry)
		if err != nil {
			return nil, protocol.ArgumentsNotAllowed.Errorf("%v", err)
		}
		if !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	return rules, nil
}

// spelling lets a rule be removed however it is quoted, and even if it was edited into something that is no rule.
func spelling(entry string) string {
	if rule, err := policy.CleanRule(entry); err == nil {
		return rule
	}
	return entry
}
