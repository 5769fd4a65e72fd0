//go:build unix

package protocol

import (
	"errors"
	"os"
	"os/signal"

	"golang.org/x/sys/unix"
)

// catchSignals calls end on a request to terminate. It catches the signals that a plugin must survive, and
// those that it may have inherited as ignored: exec resets a caught signal, but an ignored one would reach every shell.
func catchSignals(end func()) {
	fatal := make(chan os.Signal, 1)
	if !signal.Ignored(unix.SIGHUP) {
		signal.Notify(fatal, unix.SIGHUP)
	}
	signal.Notify(fatal, unix.SIGTERM)
	// Without SIGPIPE here, the cleanup after a host's death would die at its first log line.
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE, unix.SIGHUP, unix.SIGINT, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU)
	go func() {
		<-fatal
		end()
	}()
}

// awaitHangUp calls end when nobody reads stderr any more, which tells of a host's death even before it has connected.
func awaitHangUp(end func()) {
	stderr := []unix.PollFd{{Fd: int32(unix.Stderr), Events: unix.POLLHUP}}
	for {
		if _, err := unix.Poll(stderr, -1); !errors.Is(err, unix.EINTR) {
			break
		}
	}
	if stderr[0].Revents&(unix.POLLHUP|unix.POLLERR) != 0 {
		end()
	}
}
