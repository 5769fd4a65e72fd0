package host

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// pipeGrace is how long a dead plugin's pipes are read, if something that it started holds them open.
	pipeGrace = 200 * time.Millisecond
	// Of a plugin's stderr, this much is kept, and an error quotes that much.
	stderrTailBytes, quotedBytes = 16 << 10, 2048
)

// A child is a go-plugin runner. Unlike the built-in one it keeps the host's stdin and terminal from the plugin,
// tells of an exit at once, and does not wait for ever on pipes that a grandchild has inherited.
type child struct {
	cmd *exec.Cmd
	// launch kills the child if it ends before settle, which in turn ends each of go-plugin's waits.
	launch   context.Context
	disarm   func() bool
	isPlugin atomic.Bool

	stdout, stderr *os.File
	exited         chan struct{}
	exitErr        error // set before exited closes
}

func (c *child) Start(context.Context) error {
	stdout, stdoutWriter, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdoutWriter.Close()
	stderr, stderrWriter, err := os.Pipe()
	if err != nil {
		_ = stdout.Close()
		return err
	}
	defer stderrWriter.Close()
	closePipes := func() { _, _ = stdout.Close(), stderr.Close() }

	c.stdout, c.stderr = stdout, stderr
	c.cmd.Stdout, c.cmd.Stderr, c.cmd.SysProcAttr = stdoutWriter, stderrWriter, detached()
	if err := c.cmd.Start(); err != nil {
		closePipes()
		return err
	}
	go func() {
		c.exitErr = c.cmd.Wait()
		close(c.exited)
		time.AfterFunc(pipeGrace, closePipes)
	}()
	c.disarm = context.AfterFunc(c.launch, func() { _ = c.Kill(c.launch) })
	return nil
}

// settle ends the launch, and reports whether that came before its context's end.
func (c *child) settle(isPlugin bool) bool {
	c.isPlugin.Store(isPlugin)
	return c.disarm == nil || c.disarm()
}

func (c *child) Wait(context.Context) error {
	<-c.exited
	return c.exitErr
}

// Kill spares a plugin's children, which may be what cleans up after it. A script that is no plugin takes its own along.
func (c *child) Kill(context.Context) error {
	select {
	case <-c.exited: // Its id may be another's by now.
		return nil
	default:
	}
	if !c.isPlugin.Load() {
		killGroup(c.cmd.Process.Pid)
	}
	return c.cmd.Process.Kill()
}

func (c *child) ID() string {
	if c.cmd.Process == nil {
		return ""
	}
	return strconv.Itoa(c.cmd.Process.Pid)
}

func (c *child) Name() string                  { return c.cmd.Path }
func (c *child) Stdout() io.ReadCloser         { return c.stdout }
func (c *child) Stderr() io.ReadCloser         { return c.stderr }
func (*child) Diagnose(context.Context) string { return "" }

func (*child) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (*child) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

// A tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-stderrTailBytes):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}
