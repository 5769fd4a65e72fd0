package policy

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Marks stand in a word for what its text cannot hold. They are noncharacters, which the parser
// takes as letters, so they survive when the word is read again as a script.
const (
	unknownMark = "\uFDD0" // a part that only running the command would tell
	homeMark    = "\uFDD1" // the home directory
	returnMark  = "\uFDD2" // \r: a letter to bash, but a space to the parser
)

// Past these limits a brace expansion counts as computed.
const (
	maxBraceBytes = 512
	maxBraceWords = 64
)

var unmark = strings.NewReplacer(unknownMark, "…", homeMark, "~", returnMark, "\r")

// A word is an argument, with its quotes removed.
type word struct {
	text string
	// computed is set if the text has an unknownMark, or holds the likely output of a substitution.
	computed bool
	// glob is set if it has an unquoted wildcard.
	glob bool
}

func (w word) known() bool { return !strings.Contains(w.text, unknownMark) }

func (w word) withText(text string) word {
	w.text = text
	return w
}

func literals(texts []string) []word {
	words := make([]word, len(texts))
	for i, text := range texts {
		words[i].text = text
	}
	return words
}

// join puts words together as eval does.
func join(words []word) word {
	var joined word
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.text
		joined.computed = joined.computed || w.computed || w.glob
	}
	return joined.withText(strings.Join(texts, " "))
}

// fields appends the arguments that w expands to.
func (r *reader) fields(words []word, w *syntax.Word) []word {
	if alternatives := r.braces(w); alternatives != nil {
		for _, alternative := range alternatives {
			if field := r.word(alternative); field.text != "" {
				words = append(words, field)
			}
		}
		return words
	}
	field := r.word(w)
	if _, split := w.Parts[0].(*syntax.CmdSubst); split && len(w.Parts) == 1 {
		for text := range strings.FieldsSeq(field.text) {
			words = append(words, field.withText(text))
		}
		return words
	}
	return append(words, field)
}

// braces returns the words of a brace expansion, or nil if w is not one.
func (r *reader) braces(w *syntax.Word) []*syntax.Word {
	if !slices.ContainsFunc(w.Parts, opensBrace) {
		return nil
	}
	size := int(w.End().Offset() - w.Pos().Offset())
	split := &syntax.Word{Parts: w.Parts}
	unknown := []*syntax.Word{{Parts: append([]syntax.WordPart{&syntax.Lit{Value: unknownMark}}, w.Parts...)}}
	if size > maxBraceBytes {
		return unknown
	}
	if !syntax.SplitBraces(split) {
		return nil
	}
	var words []*syntax.Word
	for alternative, err := range expand.BracesSeq(nil, split) {
		if err != nil || len(words) == maxBraceWords || !r.spend(16*size) {
			return unknown
		}
		words = append(words, alternative)
	}
	return words
}

func opensBrace(part syntax.WordPart) bool {
	lit, ok := part.(*syntax.Lit)
	return ok && strings.Contains(lit.Value, "{") && lit.Value != "{}"
}

// word evaluates w, and adds the commands of its substitutions.
func (r *reader) word(w *syntax.Word) word {
	result := r.parts(w.Parts, "")
	if len(w.Parts) > 0 {
		if lit, ok := w.Parts[0].(*syntax.Lit); ok && strings.HasPrefix(lit.Value, "~") {
			result.text = r.tilde(result.text[1:])
		}
	}
	// A command saved with CRLF line ends means the same to its author.
	result.text = strings.TrimSuffix(result.text, returnMark)
	result.computed = result.computed || !result.known()
	return result
}

// tilde expands a word that began with ~. Another user's home is taken to lie beside ours.
func (r *reader) tilde(rest string) string {
	switch {
	case rest == "" || rest[0] == '/' || rest == returnMark:
		return r.home() + rest
	case rest[0] == '+' || rest[0] == '-':
		return unknownMark + rest
	}
	return homeMark + "/../" + rest
}

func (r *reader) home() string {
	if r.homeChanged {
		return unknownMark
	}
	return homeMark
}

// parts evaluates the parts of a word. Escapable lists what a backslash escapes; if empty, anything.
func (r *reader) parts(parts []syntax.WordPart, escapable string) word {
	if len(parts) == 1 {
		return r.part(parts[0], escapable)
	}
	var whole word
	var text strings.Builder
	for _, part := range parts {
		w := r.part(part, escapable)
		text.WriteString(w.text)
		whole.computed = whole.computed || w.computed
		whole.glob = whole.glob || w.glob
	}
	return whole.withText(text.String())
}

func (r *reader) part(part syntax.WordPart, escapable string) word {
	switch part := part.(type) {
	case *syntax.Lit:
		glob := escapable == "" && part.Value != "[" && strings.ContainsAny(part.Value, "*?[")
		return word{text: unescape(part.Value, escapable), glob: glob}
	case *syntax.SglQuoted:
		if part.Dollar {
			text, _, _ := strings.Cut(format(part.Value), "\x00")
			return word{text: text}
		}
		return word{text: part.Value}
	case *syntax.DblQuoted:
		return r.parts(part.Parts, "$`\\\"")
	case *syntax.CmdSubst:
		if printed := strings.TrimRight(r.capture(func() { r.statements(part.Stmts) }), "\n"); printed != "" {
			return word{text: printed, computed: true}
		}
	case *syntax.ProcSubst:
		r.input += r.capture(func() { r.statements(part.Stmts) })
		r.spend(len(r.input))
		return word{text: "/dev/fd/63", computed: true}
	case *syntax.ParamExp:
		r.walk(part)
		if isHome(part) {
			return word{text: r.home()}
		}
	default:
		r.walk(part)
	}
	return word{text: unknownMark, computed: true}
}

// isHome reports whether p is $HOME, or a form such as ${HOME:?} that has the same value.
func isHome(p *syntax.ParamExp) bool {
	if p.Param == nil || p.Param.Value != "HOME" || p.Excl || p.Length || p.Slice != nil || p.Repl != nil {
		return false
	}
	return p.Exp == nil || among(p.Exp.Op.String(), ":? ? :- -")
}

func unescape(text, escapable string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	plain := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (escapable == "" || strings.IndexByte(escapable, text[i+1]) >= 0) {
			i++
		}
		plain = append(plain, text[i])
	}
	return string(plain)
}

// format expands the backslash escapes of $'...' and printf.
func format(text string) string {
	formatted, _, err := expand.Format(&expand.Config{}, text, nil)
	if err != nil {
		return unknownMark
	}
	return strings.ToValidUTF8(formatted, unknownMark)
}
