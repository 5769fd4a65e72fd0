package remote

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/bettershell-go/bettershell/shared/protocol"
)

const (
	// stopGrace lets the far end clean up, within the two seconds that a host allows the relay.
	stopGrace = time.Second
	// quotedBytes bounds what an error quotes of each of the transport's streams.
	quotedBytes = 2048
)

// A transport is the process, such as ssh, whose stdio reaches the far end.
type transport struct {
	cmd    *exec.Cmd
	stdin  *os.File
	stdout *os.File
	stderr tail // complete, and safe to read, once exited is closed
	kill   context.CancelFunc
	exited chan struct{}
}

func startTransport(argv []string, log hclog.Logger) (*transport, error) {
	// The pipes are our own because Wait would close those of exec.Cmd with text still unread.
	theirIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirIn.Close()
	stdout, theirOut, err := os.Pipe()
	if err != nil {
		stdin.Close()
		return nil, err
	}
	defer theirOut.Close()

	ctx, kill := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	t := &transport{cmd: cmd, stdin: stdin, stdout: stdout, kill: kill, exited: make(chan struct{})}
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "PLUGIN_") || strings.HasPrefix(entry, protocol.Handshake.MagicCookieKey+"=")
	})
	cmd.Stdin, cmd.Stdout = theirIn, theirOut
	cmd.Stderr = io.MultiWriter(&t.stderr, log.Named("transport").StandardWriter(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug}))
	// A shared ssh connection keeps stderr open long after its first user.
	cmd.WaitDelay = 200 * time.Millisecond
	isolate(cmd)

	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the starting thread ends, so keep that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(t.exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // ProcessState has the outcome.
		}
	}()
	if err := <-started; err != nil {
		t.stop()
		return nil, err
	}
	return t, nil
}

// stop ends the transport's input, kills it if that is not enough, and returns when it is gone.
func (t *transport) stop() {
	t.stdin.Close()
	defer time.AfterFunc(stopGrace, t.kill).Stop()
	<-t.exited
	t.kill()
	t.stdout.Close()
}

// account tells how a stopped transport ended.
func (t *transport) account() string {
	return fmt.Sprintf("%s ended with %v%s", t.cmd.Args[0], t.cmd.ProcessState, t.stderr.quote("stderr"))
}

// awaitGreeting reads up to the start of the gRPC stream, and puts what came before the greeting in skipped.
func awaitGreeting(in *bufio.Reader, skipped io.Writer) (version string, err error) {
	var recent []byte
	for !strings.HasSuffix(string(recent), greeting) {
		b, err := in.ReadByte()
		if err != nil {
			return "", err
		}
		_, _ = skipped.Write([]byte{b})
		recent = append(recent[max(0, len(recent)-len(greeting)):], b)
	}
	line, err := in.ReadSlice('\n')
	return strings.TrimSuffix(string(line), "\n"), err
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	text := append(*t, p...)
	*t = text[max(0, len(text)-quotedBytes):]
	return len(p), nil
}

// quote gives a clause for an error message, or "" if nothing was written.
func (t *tail) quote(stream string) string {
	text := strings.TrimSpace(string(*t))
	if text == "" {
		return ""
	}
	return fmt.Sprintf("; its %s: %q", stream, text)
}
