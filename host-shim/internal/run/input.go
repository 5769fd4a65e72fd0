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

// hide turns a terminal's echo off, until the function that it returns is called.
func (in *input) hide() (restore func()) {
	shown, err := term.GetState(in.file.Fd())
	if err != nil {
		return func() {}
	}
	hidden := *shown
	withoutEcho(&hidden)
	_ = term.SetState(in.file.Fd(), &hidden) // GetState has just worked.
	return func() { _ = term.SetState(in.file.Fd(), shown) }
}
