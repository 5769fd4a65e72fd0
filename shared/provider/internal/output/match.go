package output

import (
	"bytes"
	"regexp"
	"sync"
	"unicode/utf8"

	"github.com/bettershell-go/bettershell/shared/provider/internal/clean"
	"github.com/bettershell-go/bettershell/shared/provider/internal/escape"
	"github.com/bettershell-go/bettershell/shared/provider/internal/pattern"
)

const (
	// maxMatched is the most that is returned of a match.
	maxMatched = 1024
	// settleEvery spares tiny writes the search for the top of the screen.
	settleEvery = 1024
)

// Matcher waits for a regular expression in a Log. It reads each byte once, and after a redraw
// reads again only what is on the screen.
type Matcher struct {
	log *Log
	re  *regexp.Regexp

	mu      sync.Mutex // guards the rest, and is taken before the Log's
	pattern *pattern.Pattern
	from    int64
	old     []byte // the text just before from that a redraw could still replace
	version uint64 // of the live text that scanner has read
	scanner pattern.Scanner
	settled pattern.Scanner // where to go back to after a redraw
	askedAt int64           // the Log's length when it was last asked what is settled
	buf     []byte
}

// Match returns a Matcher for a match of re that ends after the offset from, or in text redrawn since.
// The match may start earlier on that line.
func (l *Log) Match(re *regexp.Regexp, from int64) *Matcher {
	m := &Matcher{log: l, re: re, pattern: pattern.Compile(re, false)}
	l.mu.Lock()
	defer l.mu.Unlock()
	m.from, m.version = max(0, min(from, l.Len())), l.version()
	m.old = l.back(l.keptBefore(l.settle(), m.from), m.from)
	m.restart()
	return m
}

// version is 0 after End, so that what End settles counts as a redraw.
func (l *Log) version() uint64 {
	if l.live == nil {
		return 0
	}
	return l.live.Version() + 1
}

// restart puts the scanners at the start of from's line, or a chunk back in a huge one.
func (m *Matcher) restart() {
	text := escape.Whole(m.log.back(m.log.keptBefore(0, m.from), chunk))
	start, previous := m.log.keptBefore(0, m.from).to-int64(len(text)), rune(-1)
	if i := bytes.LastIndexByte(text, '\n'); i >= 0 {
		start, previous = start+int64(i)+1, '\n'
	} else if start > 0 {
		previous = ' '
	}
	m.scanner = m.pattern.Start(start, previous)
	m.settled = m.scanner
}

// Next looks at what is new, and returns the start of the first match. On the alternate screen it
// also looks at the whole display.
func (m *Matcher) Next() (text []byte, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// The end is fixed first, or a flood could keep this call from returning.
	for end := m.log.Len(); ; {
		text, ok, more := m.step(end)
		if ok {
			return text, true
		}
		if !more {
			break
		}
	}
	if !m.log.Modes().AltScreen {
		return nil, false
	}
	display := m.log.Display().GetText()
	at := m.re.FindIndex(display)
	if at == nil {
		return nil, false
	}
	return clip(display[at[0]:at[1]]), true
}

// step scans one chunk.
func (m *Matcher) step(end int64) (text []byte, ok, more bool) {
	l := m.log
	l.mu.Lock()
	if version := l.version(); version != m.version {
		m.version = version
		m.rewind()
	}
	kept, _ := l.keptIn(m.scanner.Offset, l.Len())
	if kept.from > m.scanner.Offset {
		m.scanner = m.pattern.Start(kept.from, ' ')
	}
	settled, length := l.settled, l.Len()
	if length-m.askedAt > settleEvery || m.scanner.Offset < m.askedAt {
		settled, m.askedAt = l.settle(), length
	}
	if kept.from < settled {
		kept.to = min(kept.to, settled)
	}
	m.buf = l.front(m.buf, kept, chunk)
	l.mu.Unlock()

	ok = m.scanner.Scan(m.buf, m.from)
	if m.scanner.Offset <= settled {
		m.settled = m.scanner
	}
	if ok || m.scanner.Offset == length && length > m.from && m.scanner.AtEnd() {
		return m.matched(), true, false
	}
	return nil, false, len(m.buf) > 0 && m.scanner.Offset < end
}

// rewind goes back after a redraw. Text that has replaced some from before the offset from is new.
func (m *Matcher) rewind() {
	m.scanner = m.settled
	if len(m.old) == 0 {
		return
	}
	start := m.from - int64(len(m.old))
	kept, _ := m.log.keptIn(start, m.from)
	if kept.from != start {
		m.old = nil
	} else if same := clean.CommonPrefix(m.old, m.log.front(nil, kept, kept.size())); same < len(m.old) {
		m.from, m.old = start+int64(same), m.old[:same]
		m.restart()
	}
}

// matched has package regexp say what the match is, of which the scanner knows only the first possible end.
func (m *Matcher) matched() []byte {
	earliest, end := m.scanner.Earliest, m.scanner.Offset
	from := max(earliest, end-chunk)
	// The character before is context for ^ and \b.
	before := m.text(from-utf8.UTFMax, from)
	_, context := utf8.DecodeLastRune(before)
	text := append(before[len(before)-context:], m.text(from, end)...)
	stop := len(text)
	text = append(text, m.text(end, end+maxMatched)...)
	for _, at := range m.re.FindAllIndex(text, -1) {
		if at[0] >= context && at[1] >= stop {
			return clip(text[at[0]:at[1]])
		}
	}
	// The match overlaps one that ended too early to count, or else it is huge.
	if ending, err := regexp.Compile(`(?:` + m.re.String() + `)\z`); err == nil {
		if found := ending.Find(text[context:stop]); found != nil {
			return clip(found)
		}
	}
	return m.text(earliest, min(end, earliest+maxMatched))
}

func (m *Matcher) text(from, to int64) []byte {
	m.log.mu.Lock()
	defer m.log.mu.Unlock()
	kept, _ := m.log.keptIn(from, to)
	return m.log.front([]byte{}, kept, kept.size())
}

func clip(text []byte) []byte {
	return append([]byte{}, escape.Whole(text[:min(len(text), maxMatched)])...)
}
