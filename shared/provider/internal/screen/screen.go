// Package screen renders a terminal's display on demand.
//
// An emulator takes megabytes and is far slower than a PTY. So the stream goes into a short journal,
// which is played to an emulator only when somebody asks for the display.
package screen

import (
	"bytes"
	"time"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/provider/internal/escape"
)

const (
	// maxJournal is the size at which the journal is shortened.
	maxJournal = 128 << 10
	// maxFinished is the longest journal that a finished command keeps.
	maxFinished = 16 << 10
	// After a first burst, a flood spends about a tenth of its time in the emulator.
	burst      = 200 * time.Millisecond
	restFactor = 10

	clearScreen = "\x1b[H\x1b[2J"
)

// Screen is an escape.Sink that can show what it was sent. It is not safe for concurrent use.
type Screen struct {
	rows, cols int
	outline    Outline

	journal   []byte
	flowFrom  int  // from here on, the journal never moves the cursor up or changes a mode
	region    bool // a scrolling region is set
	alternate bool

	emulator  *emulator
	paidUntil time.Time
	finished  bool
	shown     *view // nil if out of date
}

// Outline gives the main screen's latest lines and the cursor: its column, from 0, and how many rows
// above the last it is. That stands in for a long journal which nobody has asked to see.
type Outline func() (text []byte, up, col int)

// New returns a blank Screen.
func New(rows, cols int, outline Outline) *Screen {
	return &Screen{rows: rows, cols: cols, outline: outline}
}

// Text implements escape.Sink.
func (s *Screen) Text(p []byte) {
	s.journal, s.shown = append(s.journal, p...), nil
}

// Sync must follow each batch of Text and Sequence calls. It keeps the journal short.
func (s *Screen) Sync() {
	if len(s.journal) < maxJournal {
		return
	}
	s.dropScrolled()
	switch {
	case len(s.journal) < maxJournal/2:
	case s.emulator == nil && !s.alternate:
		s.restartFromOutline()
	case !s.playUnasked():
		// A program that draws this fast soon paints over whatever is skipped.
		s.journal, s.flowFrom = s.ending(s.journal), 0
	}
}

// playUnasked plays the journal for the program's own sake, unless that has had its share of time.
func (s *Screen) playUnasked() bool {
	start := time.Now()
	if s.paidUntil.Before(start) {
		s.paidUntil = start
	}
	if s.paidUntil.Sub(start) > restFactor*burst {
		return false
	}
	s.play()
	s.paidUntil = s.paidUntil.Add(restFactor * time.Since(start))
	return true
}

// dropScrolled removes from the journal the lines that later ones have pushed off the screen.
func (s *Screen) dropScrolled() {
	flow := s.journal[s.flowFrom:]
	if len(flow) < 2*s.rows {
		return
	}
	// One screenful of lines takes the cursor to the bottom, and a second scrolls all else away.
	visible := lastLines(flow, s.rows)
	enough := lastLines(flow[:max(0, visible-1)], s.rows+1)
	if enough < len(clearScreen) {
		return
	}
	s.journal = s.journal[:s.flowFrom]
	if s.region || visible < 2 || flow[visible-2] != '\r' {
		s.journal = append(s.journal, flow[enough:]...)
	} else {
		s.journal = append(append(s.journal, clearScreen...), flow[visible:]...)
	}
}

// lastLines returns the index where the last n lines of p start, the unfinished one included, or else 0.
func lastLines(p []byte, n int) int {
	i := len(p)
	for ; n > 0 && i >= 0; n-- {
		i = bytes.LastIndexByte(p[:i], '\n')
	}
	return i + 1
}

func (s *Screen) restartFromOutline() {
	text, up, col := s.outline()
	s.journal = append(s.journal[:0], bytes.ReplaceAll(text[lastLines(text, s.rows):], []byte("\n"), []byte("\r\n"))...)
	if up > 0 {
		s.journal = appendCSI(s.journal, 'A', up)
	}
	if col < s.cols {
		s.journal = appendCSI(s.journal, 'G', col+1)
	}
	s.flowFrom, s.region = len(s.journal), false
}

// ending returns a short journal that ends as p does, on the right one of the two screens.
func (s *Screen) ending(p []byte) []byte {
	p = p[escape.NextStart(p, max(0, len(p)-maxFinished/2)):]
	p = p[max(0, bytes.IndexAny(p, "\x1b\r")):]
	return append(s.appendSwitch(nil), p...)
}

// Resize changes the size from here on.
func (s *Screen) Resize(rows, cols int) {
	if len(s.journal) > 0 || s.emulator != nil {
		s.play()
		s.emulator.resize(rows, cols)
	}
	s.rows, s.cols, s.region, s.shown = rows, cols, false, nil
}

// Finish ends the stream. It leaves either a short journal or the rendered text.
func (s *Screen) Finish() {
	s.finished = true
	s.dropScrolled()
	switch {
	case s.emulator != nil, s.alternate && len(s.journal) > maxFinished:
		s.render()
	case len(s.journal) > maxFinished:
		s.restartFromOutline()
	}
	s.outline = nil
	if cap(s.journal) > 2*len(s.journal)+64 {
		s.journal = bytes.Clone(s.journal)
	}
}

// Display renders the screen.
func (s *Screen) Display() *terminalv1.Display {
	s.render()
	return &terminalv1.Display{
		Text: []byte(s.shown.text), Rows: int64(s.rows), Cols: int64(s.cols),
		CursorRow: int64(s.shown.row), CursorCol: int64(s.shown.col),
	}
}

// Cursor returns the cursor's row and column, from 1. In a flood of queries it may be out of date.
func (s *Screen) Cursor() (row, col int) {
	s.playUnasked()
	return s.emulator.cursor()
}

func (s *Screen) render() {
	if s.shown == nil {
		s.play()
		s.shown = s.emulator.view()
	}
	if s.finished {
		s.emulator, s.journal, s.flowFrom = nil, nil, 0
	}
}

func (s *Screen) play() {
	if s.emulator == nil {
		s.emulator = newEmulator(s.rows, s.cols)
	}
	s.dropScrolled()
	if rest := s.emulator.write(s.journal); len(rest) > 0 {
		s.emulator.write(s.ending(rest))
	}
	s.journal, s.flowFrom = s.journal[:0], 0
}
