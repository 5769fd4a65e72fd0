//go:build linux

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"time"
)

// patience is the longest that any call may take.
const patience = 5 * time.Minute

type object = map[string]any

// client speaks line JSON-RPC to a program, with no more work than that takes.
type client struct {
	cmd    *exec.Cmd
	in     io.WriteCloser
	stderr bytes.Buffer // to be read only once gone is closed
	gone   chan struct{}

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan response
}

type response struct {
	ID     int
	Result json.RawMessage
	Error  *struct{ Message string }
}

// connect starts a program, which lasts until its group ends.
func (b *bench) connect(cmd *exec.Cmd) (*client, error) {
	c := &client{cmd: cmd, gone: make(chan struct{}), waiting: map[int]chan response{}}
	cmd.Env, cmd.Stderr, cmd.WaitDelay = b.env, &c.stderr, time.Second
	out, err := cmd.StdoutPipe()
	if err == nil {
		c.in, err = cmd.StdinPipe()
	}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	b.started = append(b.started, c)
	go c.read(out)
	return c, nil
}

func (c *client) read(out io.Reader) {
	lines := bufio.NewScanner(out)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		var r response
		if json.Unmarshal(lines.Bytes(), &r) != nil {
			continue
		}
		c.mu.Lock()
		answer := c.waiting[r.ID]
		delete(c.waiting, r.ID)
		c.mu.Unlock()
		if answer != nil {
			answer <- r
		}
	}
	_ = c.cmd.Wait() // a request that is left unanswered reports it
	close(c.gone)
}

func (c *client) request(method string, params object, result any) error {
	answer := make(chan response, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.waiting[id] = answer
	c.mu.Unlock()
	c.send(object{"jsonrpc": "2.0", "id": id, "method": method, "params": params})
	select {
	case r := <-answer:
		if r.Error != nil {
			return errors.New(r.Error.Message)
		}
		return json.Unmarshal(r.Result, result)
	case <-c.gone:
		return fmt.Errorf("%s ended with %v: %.400s", c.cmd.Args[0], c.cmd.ProcessState, &c.stderr)
	case <-time.After(patience):
		return fmt.Errorf("%s had no answer in %v", method, patience)
	}
}

// send ignores a failed write: that means the program's end, which request reports with its cause.
func (c *client) send(message object) { _ = json.NewEncoder(c.in).Encode(message) }

func (c *client) pid() int { return c.cmd.Process.Pid }

func (c *client) stop() {
	_ = c.in.Close()
	select {
	case <-c.gone:
	case <-time.After(10 * time.Second):
		_ = c.cmd.Process.Kill()
		<-c.gone
	}
}

func (b *bench) stopAll() {
	for _, c := range b.started {
		c.stop()
	}
	b.started = nil
}
