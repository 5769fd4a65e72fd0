package local

import (
	"bytes"
	"io"
	"regexp"
	"strings"
	"sync"
)

const (
	cursorQuery  = "\x1b[6n"
	cursorAnswer = "\x1b[1;1R"
	// maxSaid bounds what is kept of a shell's own words, for the message when it fails to start.
	maxSaid = 2 << 10
)

var escapeSequence = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a]*\a|.)`)

// A sluice passes a terminal's output to the running command. Between commands it answers PowerShell's
// questions about the cursor, each of which would hold that shell up for seconds.
type sluice struct {
	answer func(text string)

	mu sync.Mutex
	to io.Writer
	// idle is the end of the output since to became nil.
	idle []byte
}

// lead sends the output to w from now on, or nowhere if w is nil.
func (s *sluice) lead(w io.Writer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.to, s.idle = w, nil
}

func (s *sluice) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.to != nil {
		return s.to.Write(p)
	}
	unseen := max(0, len(s.idle)-len(cursorQuery)+1)
	s.idle = append(s.idle, p...)
	if queries := bytes.Count(s.idle[unseen:], []byte(cursorQuery)); queries > 0 {
		go s.answer(strings.Repeat(cursorAnswer, queries))
	}
	s.idle = s.idle[max(0, len(s.idle)-maxSaid):]
	return len(p), nil
}

// said gives the last words that went nowhere.
func (s *sluice) said() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(strings.Fields(string(escapeSequence.ReplaceAll(s.idle, nil))), " ")
}

// A lineWriter calls a function with each whole line, without its end.
type lineWriter struct {
	each func(line string)
	held []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		if w.held = append(w.held, part...); bytes.HasSuffix(part, []byte("\n")) {
			w.each(strings.TrimSpace(string(w.held)))
			w.held = nil
		}
	}
	return len(p), nil
}
