package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

// CommandPrompt shows all that running a command agrees to.
func CommandPrompt(req *terminalv1.ExecRequest, facts *terminalv1.Facts) string {
	var p prompt
	p.WriteString("Run this command?\n")
	p.block(string(req.GetCommand()))
	p.field("Session", req.GetSessionName())
	p.shell(facts, req.GetEnv())
	return p.text()
}

// SessionPrompt shows all that creating a session agrees to.
func SessionPrompt(req *terminalv1.OpenSessionRequest, facts *terminalv1.Facts) string {
	var p prompt
	p.WriteString("Start a shell session?\n")
	p.field("Session", req.GetSessionName())
	p.shell(facts, req.GetEnv())
	return p.text()
}

// InputPrompt shows all that a write agrees to, except the answer to a secret prompt.
func InputPrompt(in Input, target *terminalv1.Target, facts *terminalv1.Facts) string {
	var p prompt
	p.WriteString("Type this into a running program?\n")
	// Each Enter is shown, and then breaks the line.
	p.block(strings.TrimSuffix(strings.ReplaceAll(in.text, "\r", "\r\n"), "\n"))
	if in.afterSecret {
		p.field("After", "the answer to a secret prompt")
	}
	p.field("Already on the line", in.pending)
	p.field("Program", cmp.Or(in.program, "not known"))
	p.field("Session", target.GetSessionName())
	p.field("Task", target.GetTaskId())
	p.shell(facts, nil)
	return p.text()
}

type prompt struct{ strings.Builder }

// block indents every line, so that none can pass for a line of the prompt's own.
func (p *prompt) block(text string) {
	for line := range strings.SplitSeq(text, "\n") {
		p.WriteString("    " + visible(line) + "\n")
	}
}

func (p *prompt) field(name, value string) {
	if value != "" {
		p.WriteString(name + ": " + visible(value) + "\n")
	}
}

func (p *prompt) shell(facts *terminalv1.Facts, env map[string]string) {
	p.field("Directory", facts.GetCwd())
	p.field("Profile", facts.GetProfile())
	p.field("Sandbox", facts.GetLabel())
	for _, name := range slices.Sorted(maps.Keys(env)) {
		p.field("Environment", name+"="+env[name])
	}
}

func (p *prompt) text() string { return strings.TrimSuffix(p.String(), "\n") }

// visible spells out, as ␛ or <U+202E>, each character that could hide, move or reorder what is shown.
func visible(text string) string {
	var shown strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&shown, "<0x%02X>", text[0])
		case r < ' ':
			shown.WriteRune(0x2400 + r) // its picture, such as ␍ or ␛
		case !unicode.IsPrint(r), r > unicode.MaxASCII && unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector):
			fmt.Fprintf(&shown, "<%U>", r)
		default:
			shown.WriteRune(r)
		}
		text = text[size:]
	}
	return shown.String()
}

// brief makes a word of a command fit to quote in a message.
func brief(text string) string {
	const most = 200
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return visible(unmark.Replace(text))
}
