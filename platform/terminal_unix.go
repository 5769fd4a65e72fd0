//go:build unix

package platform

import (
	"context"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// A Terminal is a pseudo-terminal. It lasts until Close, whatever becomes of the programs on it.
type Terminal struct {
	*Output
	keyboard Input
	// slave is our own non-blocking opening of the programs' side.
	slave *os.File
	modes unix.Termios
	// lineLength counts what was typed since the kernel last handed a line over.
	lineLength int
	quirks     terminalQuirks
}

// OpenTerminal returns a terminal whose output goes to a writer.
func OpenTerminal(rows, cols int, to io.Writer) (*Terminal, error) {
	master, slave, err := openPair()
	if err != nil {
		return nil, fmt.Errorf("opening a pseudo-terminal: %w", err)
	}
	t := &Terminal{keyboard: Input{master}, slave: slave}
	t.Output = newOutput(master, t.quirks.watch(to))
	t.modes = t.currentModes()
	// Ctrl-S would stop the output with nobody to see why.
	t.modes.Iflag = t.modes.Iflag&^unix.IXON | unix.IUTF8
	t.Reset()
	if err := t.Resize(rows, cols); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func openPair() (master, slave *os.File, err error) {
	blockingMaster, blockingSlave, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer closeFiles(blockingMaster, blockingSlave)
	// creack/pty leaves both sides blocking, so that Close would not interrupt a Read.
	if master, err = nonBlockingCopy(blockingMaster); err != nil {
		return nil, nil, err
	}
	if slave, err = nonBlockingCopy(blockingSlave); err != nil {
		closeFiles(master)
	}
	return master, slave, err
}

func nonBlockingCopy(file *os.File) (*os.File, error) {
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("dup", err)
	}
	_ = unix.SetNonblock(fd, true) // It fails only for a bad descriptor.
	return os.NewFile(uintptr(fd), file.Name()), nil
}

// Name is the path of the programs' side.
func (t *Terminal) Name() string { return t.slave.Name() }

// ChildEnd opens the programs' side. The caller closes it once a child has it.
func (t *Terminal) ChildEnd() (*os.File, error) {
	t.reopen()
	fd, err := unix.Open(t.Name(), unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: t.Name(), Err: err}
	}
	return os.NewFile(uintptr(fd), t.Name()), nil
}

// Resize sets the size. The foreground programs get SIGWINCH.
func (t *Terminal) Resize(rows, cols int) error {
	t.quirks.resized(rows, cols)
	return control(t.file, func(fd int) error {
		return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: uint16(rows), Col: uint16(cols)})
	})
}

// Reset undoes what programs did to the terminal's modes, and discards input that nobody read.
// It must not run at the same time as Type.
func (t *Terminal) Reset() {
	t.lineLength = 0
	_ = control(t.slave, func(fd int) error { return resetTerminal(fd, &t.modes) })
}

// Type delivers p whole, or until the context ends. Only one may run at a time.
func (t *Terminal) Type(ctx context.Context, p []byte) (typed int, err error) {
	// A signal that the input makes is then sent by the time that Type returns.
	defer t.unreadInput()
	modes := t.currentModes()
	if modes.Lflag&unix.ICANON == 0 {
		t.lineLength = 0
		return t.keyboard.Write(ctx, p)
	}
	// In line mode the kernel silently drops what does not fit in a line. The end-of-file character
	// hands over the part that it has, and is itself not delivered.
	handOver := modes.Cc[unix.VEOF : unix.VEOF+1]
	for typed < len(p) {
		end := typed
		for ; end < len(p); end++ {
			if b := p[end]; b == '\r' || b == '\n' || b == handOver[0] || b == modes.Cc[unix.VINTR] {
				t.lineLength = 0
			} else if t.lineLength < maxLine {
				t.lineLength++
			} else {
				break
			}
		}
		n, err := t.keyboard.Write(ctx, p[typed:end])
		if typed += n; err == nil && typed < len(p) {
			_, err = t.keyboard.Write(ctx, handOver)
			t.lineLength = 0
		}
		if err != nil {
			return typed, err
		}
	}
	return typed, nil
}

// Echoes reports whether what is typed shows in the output.
func (t *Terminal) Echoes() bool { return t.currentModes().Lflag&unix.ECHO != 0 }

// Foreground gives the process group that has the terminal, or 0.
func (t *Terminal) Foreground() (group int) {
	_ = control(t.file, func(fd int) (err error) {
		group, err = unix.IoctlGetInt(fd, unix.TIOCGPGRP)
		return err
	})
	return group
}

// Interrupt sends SIGINT to the foreground programs, even if they turned Ctrl-C off.
func (t *Terminal) Interrupt() {
	_ = control(t.file, func(fd int) error { return unix.IoctlSetInt(fd, unix.TIOCSIG, int(syscall.SIGINT)) })
}

// Close hangs the terminal up.
func (t *Terminal) Close() { closeFiles(t.file, t.slave) }

// unreadInput reports whether a read would return at once. Asking also makes the kernel process what was typed.
func (t *Terminal) unreadInput() bool { return poll(t.slave, unix.POLLIN)&unix.POLLIN != 0 }

func (t *Terminal) currentModes() (modes unix.Termios) {
	_ = control(t.slave, func(fd int) error {
		current, err := unix.IoctlGetTermios(fd, getTermios)
		if err == nil {
			modes = *current
		}
		return err
	})
	return modes
}
