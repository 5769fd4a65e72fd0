package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/charmbracelet/x/term"

	"github.com/bettershell-go/bettershell/host-shim/internal/lines"
)

// maxLineBytes is over the tools' own limits, whose messages say more.
const maxLineBytes = 4 << 20

type line struct {
	text string
	err  error
}

// An input reads a line only when one is wanted, so that a run which needs none leaves stdin to its caller.
type input struct {
	file     *os.File
	terminal bool
	reader   *lines.Reader
	// pending delivers the line that is being read. If nobody waits for it any more, it goes to whoever asks next.
	pending chan line
	begun   bool
	// shown is the terminal's state to go back to, while its echo is off.
	shown *term.State
}

func newInput(file *os.File) *input {
	return &input{file: file, terminal: term.IsTerminal(file.Fd()), reader: lines.NewReader(file, maxLineBytes)}
}

// next returns where the next line will arrive. Whoever receives it must pass it to take.
func (in *input) next() <-chan line {
	if in.pending == nil {
		pending := make(chan line, 1)
		in.pending = pending
		go func() {
			text, err := in.reader.Next()
			if errors.Is(err, lines.ErrTooLong) {
				text, err = nil, fmt.Errorf("a line of input is over the limit of %d bytes; put long text in a file", maxLineBytes)
			}
			pending <- line{strings.TrimSuffix(string(text), "\r"), err}
		}()
	}
	return in.pending
}

func (in *input) take(l line) (string, error) {
	in.pending = nil
	if !in.begun {
		in.begun, l.text = true, strings.TrimPrefix(l.text, "\uFEFF")
	}
	return l.text, l.err
}

func (in *input) await(ctx context.Context, interrupts <-chan os.Signal) (string, error) {
	select {
	case l := <-in.next():
		return in.take(l)
	case <-interrupts:
		return "", errInterrupted
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// hide turns a terminal's echo off, or back on.
func (in *input) hide(hidden bool) {
	if !in.terminal || hidden == (in.shown != nil) {
		return
	}
	// These fail only if the terminal is gone.
	if !hidden {
		_ = term.SetState(in.file.Fd(), in.shown)
		in.shown = nil
	} else if in.shown, _ = term.GetState(in.file.Fd()); in.shown != nil {
		silent := *in.shown
		withoutEcho(&silent)
		_ = term.SetState(in.file.Fd(), &silent)
	}
}
