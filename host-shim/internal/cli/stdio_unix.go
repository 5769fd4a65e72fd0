//go:build unix

package cli

import (
	"io/fs"
	"os"
	"syscall"
)

// polledStdio gives stdin and stdout as files that the runtime polls, if stdin is a client's pipe or socket.
// A read that blocked in the kernel would keep the one processor from the request that it had just delivered.
func polledStdio() (in, out *os.File, restore func()) {
	info, err := os.Stdin.Stat()
	if err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 || syscall.SetNonblock(syscall.Stdin, true) != nil {
		return os.Stdin, os.Stdout, func() {}
	}
	// Stdout may be the same socket, and NewFile then finds it non-blocking too.
	in, out = os.NewFile(uintptr(syscall.Stdin), "stdin"), os.NewFile(uintptr(syscall.Stdout), "stdout")
	return in, out, func() { _ = syscall.SetNonblock(syscall.Stdin, false) }
}
