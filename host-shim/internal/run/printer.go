package run

import (
	"bytes"
	"fmt"
	"os"

	"github.com/charmbracelet/x/term"
)

// A printer puts commands' output on stdout, and all else on stderr.
type printer struct {
	// midLine means that the output so far ends with an unfinished line.
	midLine bool
	// echo is what the person has typed and seen, and the session's terminal is about to repeat.
	echo   []byte
	screen []byte
}

func (p *printer) output(text []byte) error {
	if n := min(len(text), len(p.echo)); bytes.Equal(text[:n], p.echo[:n]) {
		text, p.echo = text[n:], p.echo[n:]
	} else {
		p.echo = nil
	}
	if len(text) == 0 {
		return nil
	}
	p.midLine = text[len(text)-1] != '\n'
	_, err := os.Stdout.Write(text)
	return err
}

// display prints a full-screen program's screen, if that has changed.
func (p *printer) display(screen []byte) error {
	if len(screen) == 0 || bytes.Equal(screen, p.screen) {
		return nil
	}
	p.screen, p.echo = screen, nil
	return p.output(append(bytes.TrimRight(bytes.Clone(screen), "\n"), '\n'))
}

// typed notes a line that a person has typed, and the terminal has shown.
func (p *printer) typed(text string) {
	if term.IsTerminal(os.Stdout.Fd()) {
		p.echo, p.midLine = []byte(text+"\n"), false
	}
}

// ask prints text at the start of a line.
func (p *printer) ask(text string) {
	if p.midLine && term.IsTerminal(os.Stderr.Fd()) {
		text = "\n" + text
	}
	p.midLine, p.echo = false, nil
	fmt.Fprint(os.Stderr, text)
}

func (p *printer) remark(format string, args ...any) {
	p.ask("bettershell: " + fmt.Sprintf(format, args...) + "\n")
}
