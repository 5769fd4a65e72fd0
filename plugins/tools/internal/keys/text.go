package keys

import (
	"regexp"
	"strings"
)

var (
	lineEnds = strings.NewReplacer("\r\n", "\r", "\n", "\r")
	// Taking every ESC before the bracket keeps the replacement from forming a new one.
	pasteEnd = regexp.MustCompile(`(?:\x1b+\[|\x{9b}+)(0*201~)`)
)

// Type returns text as it is typed on a terminal, where each line end is Enter.
func Type(text string) string { return lineEnds.Replace(text) }

// Bracket marks text as one paste, which nothing in the text can end early.
func Bracket(text string) string {
	return esc + "[200~" + pasteEnd.ReplaceAllString(text, "?[$1") + esc + "[201~"
}
