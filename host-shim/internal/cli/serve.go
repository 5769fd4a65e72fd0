package cli

import (
	"context"
	"io"
	"os"
	"runtime"
)

// serveStdio runs a server for the client on stdin and stdout.
func serveStdio(serve func(ctx context.Context, in io.Reader, out io.Writer) error) error {
	// A call passes through a dozen goroutines, one after the other. With a second processor,
	// each hand-over wakes a thread, which takes longer than the work.
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOOS != "windows" {
		runtime.GOMAXPROCS(1)
	}
	in, out, restore := polledStdio()
	defer restore()
	ctx, stop := untilStopped(os.Interrupt)
	defer stop()
	return serve(ctx, in, out)
}
