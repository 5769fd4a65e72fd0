package policy

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

var namedKey = lazyRegexp(`^\x1b(\[(\d{1,3}(;\d{1,2})?)?[A-DFHP-SZ~]|O[A-DFHP-S])`)

// sameKey gives the control key that edits as a named key does.
var sameKey = map[string]string{
	"\x1b[D": "\x02", "\x1bOD": "\x02", "\x1b[C": "\x06", "\x1bOC": "\x06",
	"\x1b[H": "\x01", "\x1bOH": "\x01", "\x1b[1~": "\x01", "\x1b[F": "\x05", "\x1bOF": "\x05", "\x1b[4~": "\x05",
	"\x1b[3~": "\x04", "\b": "\x7f",
}

// nextKey returns the bytes of the first key in typed.
func nextKey(typed string) string {
	if typed[0] == '\x1b' {
		if key := namedKey().FindString(typed); key != "" {
			return key
		}
	}
	_, size := utf8.DecodeRuneInString(typed)
	return typed[:size]
}

func isControl(key string) bool { return key[0] < ' ' || key[0] == '\x7f' }

// hasText reports whether anything in typed is not a control key.
func hasText(typed string) bool {
	for typed != "" {
		key := nextKey(typed)
		if !isControl(key) {
			return true
		}
		typed = typed[len(key):]
	}
	return false
}

// A lineEditor follows the keys that edit a line. It cannot follow history or completion.
type lineEditor struct {
	line, killed []rune
	cursor       int
	entered      strings.Builder
}

// edit returns the lines that typed enters: into readline, or else into the terminal's own simpler editor.
func (r *reader) edit(typed string, readline bool) string {
	var e lineEditor
	for pasting := false; typed != ""; {
		key := nextKey(typed)
		typed = typed[len(key):]
		// An edit in the middle moves the rest of the line, and a yank can double it.
		if cost := (len(e.line) - e.cursor) / 64; cost > 0 && !r.spend(cost) || key == "\x19" && !r.spend(len(e.killed)) {
			break
		}
		switch {
		case key == pasteStart || key == pasteEnd:
			pasting = key == pasteStart
		case key == "\r" || key == "\n" || key == "\x0f" && readline && !pasting:
			// A pasted line runs at the next Enter, by when the provider no longer knows it.
			e.enter()
			e.line, e.cursor = nil, 0
		case !isControl(key) || pasting:
			e.insert([]rune(key))
		case key == "\x16" && typed != "":
			quoted := nextKey(typed)
			typed = typed[len(quoted):]
			e.insert([]rune(quoted))
		case key == "\x04" && !readline && r.spend(len(e.line)):
			e.enter() // two of them make a shell run the line as it stands
		case readline:
			e.control(key)
		case among(key, "\x7f \x15 \x17 \x03"):
			e.control(key)
		default:
			e.insert([]rune(key))
		}
	}
	return e.entered.String()
}

func (e *lineEditor) enter() { e.entered.WriteString(string(e.line) + "\n") }

func (e *lineEditor) insert(text []rune) {
	e.line = slices.Insert(e.line, e.cursor, text...)
	e.cursor += len(text)
}

func (e *lineEditor) remove(from, to int) []rune {
	removed := slices.Clone(e.line[from:to])
	e.line, e.cursor = slices.Delete(e.line, from, to), from
	return removed
}

func (e *lineEditor) control(key string) {
	if same, ok := sameKey[key]; ok {
		key = same
	}
	switch key {
	case "\x01": // C-a
		e.cursor = 0
	case "\x05": // C-e
		e.cursor = len(e.line)
	case "\x02": // C-b
		e.cursor = max(e.cursor-1, 0)
	case "\x06": // C-f
		e.cursor = min(e.cursor+1, len(e.line))
	case "\x7f":
		e.remove(max(e.cursor-1, 0), e.cursor)
	case "\x04": // C-d
		e.remove(e.cursor, min(e.cursor+1, len(e.line)))
	case "\x03": // C-c
		e.remove(0, len(e.line))
	case "\x15": // C-u
		e.killed = e.remove(0, e.cursor)
	case "\x0b": // C-k
		e.killed = e.remove(e.cursor, len(e.line))
	case "\x17": // C-w
		start := e.cursor
		for start > 0 && unicode.IsSpace(e.line[start-1]) {
			start--
		}
		for start > 0 && !unicode.IsSpace(e.line[start-1]) {
			start--
		}
		e.killed = e.remove(start, e.cursor)
	case "\x19": // C-y
		e.insert(e.killed)
	case "\t":
		e.insert([]rune{' '}) // a completed word is followed by one
	}
}
