package protocol

import (
	"os"
	"os/signal"
	"syscall"
)

// catchSignals calls end when the console closes, the user logs off or the system shuts down.
func catchSignals(end func()) {
	fatal := make(chan os.Signal, 1)
	signal.Notify(fatal, syscall.SIGTERM)
	go func() {
		<-fatal
		end()
	}()
}

// awaitHangUp does nothing: Windows cannot wait on the writing end of a pipe, so the connection alone tells of the host.
func awaitHangUp(func()) {}
