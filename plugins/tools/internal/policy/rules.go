package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Past these limits "always" is not offered: nobody reads such rules, and no later command would match them.
const (
	maxOfferedRules = 32
	maxRuleBytes    = 1024
)

// Rules are prefixes of words. The zero value has none.
type Rules struct {
	prefixes [][]string
}

// newRules leaves out any entry that [CleanRule] refuses.
func newRules(entries []string) Rules {
	var rules Rules
	for _, entry := range entries {
		if words, err := ruleWords(entry); err == nil {
			rules.prefixes = append(rules.prefixes, words)
		}
	}
	return rules
}

// CleanRule returns the one spelling of a rule that is saved, or says why it is not a rule.
func CleanRule(entry string) (string, error) {
	words, err := ruleWords(entry)
	return quoteAll(words), err
}

func ruleWords(entry string) ([]string, error) {
	if entry = strings.TrimSpace(entry); entry == "*" || strings.HasSuffix(entry, " *") || strings.HasSuffix(entry, ":*") {
		return nil, fmt.Errorf("%q ends with a wildcard, but a rule is a prefix of words already; leave the * out", entry)
	}
	return plainWords(entry)
}

var windowsWord = lazyRegexp(`(^|\s)([A-Za-z]:|\.{1,2})\\`)

// plainWords splits an entry of the settings as a shell would.
func plainWords(entry string) ([]string, error) {
	text := entry
	if windowsWord().MatchString(text) && !strings.ContainsAny(text, `'"`) {
		text = strings.ReplaceAll(text, `\`, `\\`)
	}
	r := reader{Script: &Script{}}
	var words []string
	for w, err := range syntax.NewParser().WordsSeq(&source{reader: &r, rest: text}) {
		if err != nil {
			return nil, fmt.Errorf("%q is not the words of one command, such as \"git status\" (%w)", entry, err)
		}
		field := r.word(w)
		if field.computed || strings.Contains(strings.TrimSpace(entry), "\n") {
			return nil, fmt.Errorf("%q has a variable, a substitution or a line break; give the literal words of one command", entry)
		}
		words = append(words, field.text)
	}
	if len(words) == 0 || words[0] == "" {
		return nil, errors.New("an entry is empty; give the words of a command, such as \"git status\"")
	}
	if name, _, assigns := strings.Cut(words[0], "="); assigns && syntax.ValidName(name) {
		return nil, fmt.Errorf("%q starts with a variable; start with the program's name", entry)
	}
	return words, nil
}

// Miss says why the rules do not cover a script that is run with env. It is empty if they do.
func (rules Rules) Miss(s *Script, env map[string]string) string {
	if reason := s.neverCovered(env); reason != "" {
		return reason
	}
	for _, c := range s.commands {
		if !c.transparent && !rules.cover(c) {
			return "no rule covers this `" + brief(c.words[0].text) + "` command"
		}
	}
	return ""
}

// Coverable reports whether any rules could cover a script that is run with env.
func (s *Script) Coverable(env map[string]string) bool { return s.neverCovered(env) == "" }

func (s *Script) neverCovered(env map[string]string) string {
	if s.opaque != "" {
		return "no rule can cover it, because " + s.opaque
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if !harmless(name) {
			return "no rule can cover it, because env sets " + brief(name)
		}
	}
	return ""
}

// cover also takes a rule that starts at a wrapper and reaches c: `sudo apt update` covers
// both of its commands, while `sudo` covers only sudo.
func (rules Rules) cover(c *command) bool {
	for from := c; from != nil; from = from.wrapper {
		words := c.line[len(c.line)-len(from.words):]
		for _, prefix := range rules.prefixes {
			if len(prefix) > len(from.words)-len(c.words) && c.startsWith(words, prefix) {
				return true
			}
		}
	}
	return false
}

func (c *command) startsWith(words []word, prefix []string) bool {
	if len(prefix) > len(words) || !c.same(words[0].text, prefix[0]) {
		return false
	}
	// Only the program's name is free of case: its options may not be.
	return slices.EqualFunc(words[1:len(prefix)], prefix[1:], func(w word, text string) bool { return !w.computed && w.text == text })
}

// ExactRules returns the rules that "always" saves: each simple command's words.
// It returns none if they would not spare this very command its next prompt.
func (s *Script) ExactRules(env map[string]string) []string {
	if !s.Coverable(env) {
		return nil
	}
	var rules []string
	for _, c := range s.commands {
		if c.transparent {
			continue
		}
		words := make([]string, len(c.line))
		for i, w := range c.line {
			if words[i] = w.text; w.computed {
				return nil
			}
		}
		rule := quoteAll(words)
		if slices.Contains(rules, rule) {
			continue
		}
		if len(rules) == maxOfferedRules || len(rule) > maxRuleBytes {
			return nil
		}
		if read, err := ruleWords(rule); err != nil || !slices.Equal(read, words) {
			return nil
		}
		rules = append(rules, rule)
	}
	return rules
}

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, text := range words {
		if rest, ok := strings.CutPrefix(text, homeMark); ok && (rest == "" || rest[0] == '/') {
			quoted[i], text = "~"+rest[:min(1, len(rest))], strings.TrimPrefix(rest, "/")
			if text == "" {
				continue
			}
		}
		if strings.Contains(text, "=") && !strings.ContainsFunc(text, needsQuotes) {
			quoted[i] += text // Quote would take it for an assignment
		} else if safe, err := syntax.Quote(text, syntax.LangBash); err == nil {
			quoted[i] += safe
		}
	}
	return strings.Join(quoted, " ")
}

func needsQuotes(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && !strings.ContainsRune("0123456789=-_./:,+@", r)
}
