package platform

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/bettershell-go/bettershell/platform/internal/prompt"
)

const (
	getTermios = unix.TIOCGETA
	// maxLine is a little under the 1024 bytes that the kernel keeps of one line.
	maxLine = 1000
)

// KnowsReading reports whether Terminal.Reading gives the kernel's facts rather than a guess.
const KnowsReading = false

type terminalQuirks struct {
	prompt     prompt.Watcher
	rows, cols atomic.Int32
}

func (q *terminalQuirks) watch(to io.Writer) io.Writer { return io.MultiWriter(&q.prompt, to) }

func (q *terminalQuirks) resized(rows, cols int) {
	q.rows.Store(int32(rows))
	q.cols.Store(int32(cols))
}

// reopen mends the terminal after its session's leader has exited. macOS then revokes every opening
// of the programs' side, ends the output, and forgets the modes and the size.
func (t *Terminal) reopen() {
	_ = control(t.slave, func(fd int) error {
		if _, err := unix.IoctlGetTermios(fd, getTermios); err == nil {
			return nil
		}
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
		fresh, err := unix.Open(t.Name(), unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
		if err != nil {
			return err // ChildEnd fails the same way, and says so.
		}
		err = errors.Join(unix.Dup2(fresh, fd), unix.Close(fresh))
		unix.CloseOnExec(fd)
		go t.follow()
		return errors.Join(err, resetTerminal(fd, &t.modes), t.Resize(int(t.quirks.rows.Load()), int(t.quirks.cols.Load())))
	})
}

func resetTerminal(fd int, modes *unix.Termios) error {
	const inputQueue = 1
	return errors.Join(unix.IoctlSetTermios(fd, unix.TIOCSETA, modes), unix.IoctlSetPointerInt(fd, unix.TIOCFLUSH, inputQueue))
}

// Reading guesses whether the foreground programs wait for input: they show a prompt, or have turned echo off for a line.
func (t *Terminal) Reading(*Tree) Reading {
	modes := t.currentModes().Lflag
	switch {
	case t.pending():
		return NotReading
	case modes&(unix.ICANON|unix.ECHO) == unix.ICANON:
		return ReadingSecret
	case t.quirks.prompt.Showing():
		return Polling
	default:
		return NotReading
	}
}

// ScratchFile returns an empty, private file that has no name.
// A child that is given it can reach it through /dev/fd, and shares its offset even then.
func ScratchFile() (*os.File, error) {
	file, err := os.CreateTemp("", "bettershell-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}
