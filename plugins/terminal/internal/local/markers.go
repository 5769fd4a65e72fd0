//go:build unix

package local

import (
	"bytes"
	"crypto/rand"
	"io"
	"strconv"
	"strings"
	"sync"
)

const (
	// maxMarker is far more than the longest directory.
	maxMarker = 64 << 10
	// maxChatter bounds what is kept of a shell's own words, for the message when it fails to start.
	maxChatter = 2 << 10
)

// A markerFilter takes a session's terminal output, and passes on only what lies between a command's markers:
//
//	ESC ] 7770 ; SECRET ; NUMBER ; S NUL
//	ESC ] 7770 ; SECRET ; NUMBER ; E ; CODE ; DIRECTORY NUL
//
// NUL ends them because it is the one byte that a directory's name cannot hold.
type markerFilter struct {
	secret string
	prefix []byte
	// trailing keeps passing output on after the end marker, until mute or the next turn.
	trailing bool
	// changed has a value after a marker of the current turn.
	changed chan struct{}

	mu sync.Mutex
	// held is the start of what may be a marker.
	held    []byte
	issued  int
	turn    turn
	output  io.Writer
	chatter []byte
}

// A turn is what the markers have said about one command.
type turn struct {
	number  int
	started bool
	// answered is the number of the latest end marker, or 0. It exceeds number after a barrier.
	answered int
	// ownEnd is set if the command's own end marker came, and so code is its.
	ownEnd bool
	code   int
	dir    string
}

func newMarkerFilter() *markerFilter {
	secret := rand.Text()[:12]
	return &markerFilter{secret: secret, prefix: []byte("\x1b]7770;" + secret + ";"), changed: make(chan struct{}, 1)}
}

// begin starts a turn, whose output goes to w, and returns the tag for its markers.
func (f *markerFilter) begin(w io.Writer) (tag string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.issued++
	f.turn, f.output, f.chatter = turn{number: f.issued}, w, nil
	return f.tag(f.issued)
}

// barrier returns a new number whose end marker also ends the current turn.
func (f *markerFilter) barrier() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.issued++
	return f.issued
}

func (f *markerFilter) tag(number int) string { return f.secret + ";" + strconv.Itoa(number) }

// mute ends the turn's output without a marker.
func (f *markerFilter) mute() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.output = nil
}

func (f *markerFilter) current() turn {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.turn
}

// saidBeforeStart gives what the terminal showed while the turn had not started.
func (f *markerFilter) saidBeforeStart() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return strings.Join(strings.Fields(string(f.chatter)), " ")
}

func (f *markerFilter) Write(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	rest := p
	if len(f.held) > 0 {
		rest, f.held = append(f.held, p...), nil
	}
	for len(rest) > 0 {
		start := bytes.Index(rest, f.prefix)
		if start < 0 {
			start = f.partialPrefix(rest)
		}
		f.pass(rest[:start])
		marker, after, whole := bytes.Cut(rest[start:], []byte{0})
		if !whole {
			if len(marker) > 0 && len(marker) < maxMarker {
				f.held = bytes.Clone(marker)
			}
			break
		}
		f.read(string(marker[len(f.prefix):]))
		rest = after
	}
	return len(p), nil
}

// partialPrefix gives where the end of p could become a marker, or len(p).
func (f *markerFilter) partialPrefix(p []byte) int {
	from := max(0, len(p)-len(f.prefix))
	if i := bytes.LastIndexByte(p[from:], f.prefix[0]); i >= 0 && bytes.HasPrefix(f.prefix, p[from+i:]) {
		return from + i
	}
	return len(p)
}

func (f *markerFilter) pass(text []byte) {
	switch {
	case !f.turn.started:
		f.chatter = append(f.chatter, text[:min(len(text), maxChatter-len(f.chatter))]...)
	case f.output != nil && len(text) > 0:
		_, _ = f.output.Write(text)
	}
}

func (f *markerFilter) read(marker string) {
	fields := strings.SplitN(marker, ";", 4)
	number, _ := strconv.Atoi(fields[0])
	switch {
	case number < f.turn.number:
		return
	case len(fields) == 2:
		f.turn.started = true
	case len(fields) == 4:
		if number == f.turn.number && !f.turn.ownEnd {
			f.turn.ownEnd = true
			f.turn.code, _ = strconv.Atoi(fields[2])
		}
		f.turn.answered = max(f.turn.answered, number)
		f.turn.dir = strings.ReplaceAll(fields[3], "\r\n", "\n") // The terminal added the \r.
		if !f.trailing {
			f.output = nil
		}
	}
	nudge(f.changed)
}
