package host

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"time"
)

const (
	// pipeGrace is how long a dead plugin's pipes are read, if something that it started holds them open.
	pipeGrace = 200 * time.Millisecond
	// stderrTailBytes is how much of a plugin's last words an error quotes.
	stderrTailBytes = 2048
)

// A child is a go-plugin runner. Unlike the built-in one it keeps the host's stdin and terminal from the plugin,
// tells of an exit at once, and does not wait for ever on pipes that a grandchild has inherited.
type child struct {
	cmd            *exec.Cmd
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
	return nil
}

func (c *child) Wait(context.Context) error {
	<-c.exited
	return c.exitErr
}

func (c *child) Kill(context.Context) error { return c.cmd.Process.Kill() }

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
