// Package prompt guesses whether a program awaits input, where the kernel will not say: a prompt leaves its line unfinished.
package prompt

import "sync/atomic"

type state int

const (
	inText state = iota
	afterEscape
	inSequence
	inString
)

// A Watcher follows a terminal's output. The zero value is ready to use.
type Watcher struct {
	state      state
	unfinished atomic.Bool
}

// Write never fails. Only one may run at a time.
func (w *Watcher) Write(p []byte) (int, error) {
	unfinished := w.unfinished.Load()
	for _, b := range p {
		switch {
		case b == 0x1b:
			w.state = afterEscape
		case b == '\n':
			w.state, unfinished = inText, false
		case w.state == inText:
			unfinished = unfinished || b > ' '
		case w.state == afterEscape && b == '[':
			w.state = inSequence
		case w.state == afterEscape && b == ']':
			w.state = inString
		case w.state == afterEscape && b >= '0', w.state == inSequence && b >= '@', w.state == inString && (b == '\a' || b == 0):
			w.state = inText
		}
	}
	w.unfinished.Store(unfinished)
	return len(p), nil
}

// Showing reports whether the last line has text and no end.
func (w *Watcher) Showing() bool { return w.unfinished.Load() }

// Forget disregards what is on the line so far.
func (w *Watcher) Forget() { w.unfinished.Store(false) }
