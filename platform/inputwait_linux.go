package platform

import (
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/bettershell-go/bettershell/platform/internal/guardian"
)

// KnowsReading reports whether Terminal.Reading gives the kernel's facts rather than a guess.
const KnowsReading = true

// maxWatched bounds what is read of one thread's set of descriptors. A terminal is never far down in it.
const maxWatched = 1024

// Reading says whether the foreground programs of a tree wait for input, with all their output delivered.
func (t *Terminal) Reading(tree *Tree) Reading {
	if t.unreadInput() {
		return NotReading
	}
	modes := t.currentModes().Lflag
	lineMode := modes&unix.ICANON != 0
	interest := reads
	if !probeWorks() || !t.readerBlocked() {
		interest = t.foregroundInterest(tree)
	}
	switch {
	case interest == ignores || interest == pollsWithOthers && lineMode || t.pending():
		return NotReading
	case interest != reads && !lineMode:
		return Polling
	case lineMode && modes&unix.ECHO == 0:
		return ReadingSecret
	default:
		return ReadingText
	}
}

// readerBlocked reads zero bytes, which fails only while another reader holds the terminal's read lock.
// It takes no input, and needs no permission over that reader, so it sees sudo too.
func (t *Terminal) readerBlocked() bool {
	return errors.Is(control(t.slave, func(fd int) error {
		_, err := unix.Read(fd, nil)
		return err
	}), unix.EAGAIN)
}

// The probe is the kernel's behaviour, not an API. Where it cries wolf, /proc alone decides.
var probeWorks = sync.OnceValue(func() bool {
	idle, err := OpenTerminal(1, 1, io.Discard)
	if err != nil {
		return false
	}
	defer idle.Close()
	return !idle.readerBlocked()
})

// An interest is what a blocked thread wants of the terminal, from the least to the most.
type interest int

const (
	ignores interest = iota
	pollsWithOthers
	pollsAlone
	reads
)

func (t *Terminal) foregroundInterest(tree *Tree) (most interest) {
	var terminal unix.Stat_t
	if control(t.slave, func(fd int) error { return unix.Fstat(fd, &terminal) }) != nil {
		return ignores
	}
	foreground := t.Foreground()
	for _, p := range tree.Processes() {
		if p.Group != foreground {
			continue
		}
		for _, thread := range guardian.NumberedEntries(procPath(p.Pid, "task")) {
			fds, kind := awaited(thread)
			for _, fd := range fds {
				// By device, not by number: less and ssh-keygen open /dev/tty, and a pipeline's stdin is a pipe.
				var s unix.Stat_t
				if unix.Stat(procPath(thread, "fd/"+strconv.Itoa(fd)), &s) == nil && s.Mode&unix.S_IFMT == unix.S_IFCHR &&
					(s.Rdev == terminal.Rdev || uint64(s.Rdev) == unix.Mkdev(5, 0)) { //nolint:unconvert // Narrower on some architectures.
					most = max(most, kind)
				}
			}
		}
	}
	return most
}

// awaited gives the descriptors whose input a thread is blocked on.
func awaited(thread int) (fds []int, kind interest) {
	fields := strings.Fields(string(guardian.ReadFile(procPath(thread, "syscall"))))
	if len(fields) < 3 {
		return nil, ignores
	}
	call, _ := strconv.Atoi(fields[0])
	first, _ := strconv.ParseUint(fields[1], 0, 64)
	second, _ := strconv.ParseUint(fields[2], 0, 64)
	switch call {
	case unix.SYS_READ, unix.SYS_READV:
		return []int{int(first)}, reads
	case unix.SYS_PSELECT6, sysSelect:
		for i, b := range readMemory(thread, second, (min(first, maxWatched)+7)/8) {
			for ; b != 0; b &= b - 1 {
				fds = append(fds, 8*i+bits.TrailingZeros8(b))
			}
		}
	case unix.SYS_PPOLL, sysPoll:
		const pollfdSize = 8
		for set := readMemory(thread, first, min(second, maxWatched)*pollfdSize); len(set) >= pollfdSize; set = set[pollfdSize:] {
			if binary.NativeEndian.Uint16(set[4:])&unix.POLLIN != 0 {
				fds = append(fds, int(int32(binary.NativeEndian.Uint32(set))))
			}
		}
	case unix.SYS_EPOLL_PWAIT, unix.SYS_EPOLL_PWAIT2, sysEpollWait:
		return epollReads(thread, first), pollsWithOthers
	}
	if len(fds) == 1 {
		return fds, pollsAlone // A read with a timeout, as in bash's read -t.
	}
	return fds, pollsWithOthers
}

func epollReads(thread int, epoll uint64) (fds []int) {
	for line := range strings.Lines(string(guardian.ReadFile(procPath(thread, "fdinfo/"+strconv.FormatUint(epoll, 10))))) {
		// Such as "tfd: 17 events: 19 data: ...".
		if fields := strings.Fields(line); len(fields) > 3 && fields[0] == "tfd:" && len(fds) < maxWatched {
			fd, _ := strconv.Atoi(fields[1])
			if events, _ := strconv.ParseUint(fields[3], 16, 32); events&unix.EPOLLIN != 0 {
				fds = append(fds, fd)
			}
		}
	}
	return fds
}

func readMemory(thread int, address, size uint64) []byte {
	memory, err := os.Open(procPath(thread, "mem"))
	if err != nil {
		return nil
	}
	defer closeFiles(memory)
	buffer := make([]byte, size)
	n, _ := memory.ReadAt(buffer, int64(address))
	return buffer[:n]
}
