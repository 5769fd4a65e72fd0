// Package pattern finds where a regular expression matches in text that arrives in pieces.
//
// Package regexp cannot pause at the end of a piece, so it would have to read old text again. This
// package runs regexp's own compiled program as an automaton whose states are built on first use.
package pattern

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// maxCache bounds the bytes that states take. Past it they are built anew.
const maxCache = 4 << 20

// edge stands for the character before the start of the text, or after its end.
const edge = -1

// Pattern is a compiled expression. It is not safe for concurrent use.
type Pattern struct {
	program *syntax.Prog
	prefix  []byte // every match starts with it
	byLine  bool

	states map[string]*state
	cached int
	idle   [4]*state // by kind of previous character
}

type state struct {
	ascii   [utf8.RuneSelf]*state
	notable bool // matched, or worth skipping ahead from
	matched bool // a match ended before the last character
	other   map[rune]*state
	threads []uint32 // the instructions that matches under way have reached
	last    rune     // stands for the last character
}

// Compile returns the Pattern of re. With byLine, each line is a text of its own.
func Compile(re *regexp.Regexp, byLine bool) *Pattern {
	// Neither step can fail, since package regexp has taken both already.
	tree, _ := syntax.Parse(re.String(), syntax.Perl)
	program, _ := syntax.Compile(tree.Simplify())
	prefix, _ := program.Prefix()
	return &Pattern{program: program, prefix: []byte(prefix), byLine: byLine, states: map[string]*state{}}
}

// Scanner is a place in a text. A copy goes on independently.
type Scanner struct {
	// Offset is how far the text has been read.
	Offset int64
	// Earliest is the least offset at which a match under way, or just found, can start.
	Earliest int64

	pattern *Pattern
	state   *state
}

// Start returns a Scanner at an offset. The character before that is previous, or -1 if there is none.
func (p *Pattern) Start(offset int64, previous rune) Scanner {
	return Scanner{Offset: offset, Earliest: offset, pattern: p, state: p.idleAfter(previous)}
}

// Scan reads on through text, which is whole characters, until a match ends after the offset after.
// It then returns true, with Offset at that end. A match at the very end of text is left to AtEnd.
func (s *Scanner) Scan(text []byte, after int64) bool {
	p, current, base := s.pattern, s.state, s.Offset
	earliest := int(s.Earliest - base)
	for i := 0; i < len(text); {
		if len(current.threads) == 0 {
			earliest = i
		}
		size := 1
		var next *state
		if c := text[i]; c < utf8.RuneSelf {
			next = current.ascii[c]
		}
		if next == nil {
			var r rune
			r, size = utf8.DecodeRune(text[i:])
			next = p.next(current, r)
		}
		if next.notable {
			if next.matched && base+int64(i) > after {
				s.state, s.Offset, s.Earliest = current, base+int64(i), base+int64(earliest)
				return true
			}
			if len(next.threads) == 0 && len(p.prefix) > 0 {
				size += p.skip(text[i+size:])
				next = p.idleAfter(rune(text[i+size-1]))
			}
		}
		current, i = next, i+size
	}
	if len(current.threads) == 0 {
		earliest = len(text)
	}
	s.state, s.Offset, s.Earliest = current, base+int64(len(text)), base+int64(earliest)
	return false
}

// AtEnd reports whether a match would end at Offset if the text did.
func (s *Scanner) AtEnd() bool { return s.pattern.next(s.state, edge).matched }

// skip returns how many bytes of text cannot start a match.
func (p *Pattern) skip(text []byte) int {
	if n := bytes.Index(text, p.prefix); n >= 0 {
		return n
	}
	n := max(0, len(text)-len(p.prefix)+1)
	for n < len(text) && !utf8.RuneStart(text[n]) {
		n++
	}
	return n
}

// kinds holds one character of each kind that ^, \A and \b tell apart.
var kinds = [4]rune{edge, '\n', 'a', ' '}

func (p *Pattern) kind(r rune) int {
	switch {
	case r == edge, r == '\n' && p.byLine:
		return 0
	case r == '\n':
		return 1
	case syntax.IsWordChar(r):
		return 2
	}
	return 3
}

func (p *Pattern) idleAfter(r rune) *state {
	kind := p.kind(r)
	if p.idle[kind] == nil {
		p.idle[kind] = p.intern(nil, kind, false)
	}
	return p.idle[kind]
}

func (p *Pattern) next(from *state, r rune) *state {
	if r >= 0 && r < utf8.RuneSelf {
		from.ascii[r] = p.step(from, r)
		return from.ascii[r]
	}
	to := from.other[r]
	if to == nil {
		to = p.step(from, r)
		if from.other == nil {
			from.other = map[rune]*state{}
		}
		from.other[r] = to
		p.cached += 32
	}
	return to
}

// step works out the state after one more character, at which a new match may also start.
func (p *Pattern) step(from *state, r rune) *state {
	if r == '\n' && p.byLine {
		r = edge
	}
	context := syntax.EmptyOpContext(from.last, r)
	visited := make([]bool, len(p.program.Inst))
	pending := append(slices.Clone(from.threads), uint32(p.program.Start))
	var threads []uint32
	matched := false
	for len(pending) > 0 {
		pc := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; visited[pc] {
			continue
		}
		visited[pc] = true
		switch inst := &p.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			matched = true
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			pending = append(pending, inst.Out)
		case syntax.InstEmptyWidth:
			if inst.Arg&^uint32(context) == 0 {
				pending = append(pending, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if r != edge && inst.MatchRune(r) {
				threads = append(threads, inst.Out)
			}
		case syntax.InstFail:
		}
	}
	slices.Sort(threads)
	return p.intern(slices.Compact(threads), p.kind(r), matched)
}

func (p *Pattern) intern(threads []uint32, kind int, matched bool) *state {
	if p.cached > maxCache {
		// A Scanner may still hold an old state, which must not keep the others alive.
		for _, old := range p.states {
			old.ascii, old.other = [utf8.RuneSelf]*state{}, nil
		}
		p.states, p.cached, p.idle = map[string]*state{}, 0, [4]*state{}
	}
	key := []byte{"enws"[kind], 0}
	if matched {
		key[1] = 1
	}
	for _, pc := range threads {
		key = binary.LittleEndian.AppendUint32(key, pc)
	}
	s := p.states[string(key)]
	if s == nil {
		s = &state{threads: threads, last: kinds[kind], matched: matched}
		s.notable = matched || len(threads) == 0 && len(p.prefix) > 0
		p.states[string(key)] = s
		p.cached += 8*len(s.ascii) + 2*len(key)
	}
	return s
}
