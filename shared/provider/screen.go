package provider

import (
	"context"
	"sync"
	"time"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

const (
	// maxUnsentAnswers is more than a program that reads its answers ever has outstanding.
	maxUnsentAnswers = 1 << 10
	answerPatience   = time.Second
)

func errNoTerminals(what string) error {
	return protocol.NotSupported.Errorf("this terminal provider has no terminals, so it does not support %s", what)
}

func (c *command) errNoTerminal() error {
	return protocol.ArgumentsNotAllowed.Errorf("%s has no terminal; start it with pty: true, or in a session", c.name())
}

func (s *service) Screen(_ context.Context, req *terminalv1.ScreenRequest) (*terminalv1.Display, error) {
	if !s.config.Load().can(terminalv1.Capability_CAPABILITY_PTY) {
		return nil, errNoTerminals("screens")
	}
	c, err := s.locate(req.Owner, req.Target)
	if err != nil {
		return nil, err
	}
	if display := c.display(); display != nil {
		return display, nil
	}
	return nil, c.errNoTerminal()
}

func (s *service) Resize(_ context.Context, req *terminalv1.ResizeRequest) (*terminalv1.ResizeResponse, error) {
	var k checker
	if !s.config.Load().can(terminalv1.Capability_CAPABILITY_PTY) {
		k.add(errNoTerminals("resizing"))
	}
	rows, cols := k.size("rows", &req.Rows, 0), k.size("cols", &req.Cols, 0)
	k.add(checkTarget(req.Target))
	o, err := s.findOwner(req.Owner)
	if k.add(err); k.err != nil {
		return nil, k.err
	}
	terminal, running, err := o.prepareResize(req.Target, rows, cols)
	if err != nil {
		return nil, err
	}
	resizer, ok := terminal.(Resizer)
	if !ok {
		return nil, protocol.NotSupported.Errorf("this shell cannot be resized")
	}
	if running != nil {
		running.log.Resize(rows, cols) // First, because the program redraws at once.
	}
	if err := resizer.Resize(rows, cols); err != nil {
		return nil, protocol.NotSupported.Errorf("the terminal could not be resized: %v", err)
	}
	return &terminalv1.ResizeResponse{}, nil
}

// prepareResize gives the Shell or Process that has the target's terminal, and the command that runs on it, if any.
func (o *owner) prepareResize(target *terminalv1.Target, rows, cols int) (terminal any, running *command, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if target.TaskId != "" {
		c, err := o.task(target.TaskId)
		switch {
		case err != nil:
			return nil, nil, err
		case c.Rows == 0:
			return nil, nil, c.errNoTerminal()
		case !c.running():
			return nil, nil, protocol.ArgumentsNotAllowed.Errorf("%s has finished, so there is nothing to resize", c.name())
		}
		return c.process, c, nil
	}
	s, err := o.session(target.SessionName)
	if err == nil && target.CommandId != "" {
		_, err = s.find(target.CommandId)
	}
	if err == nil && s.exited {
		err = s.checkIdle()
	}
	if err != nil {
		return nil, nil, err
	}
	s.Rows, s.Cols = rows, cols
	if last := s.latest(); last != nil && last.running() {
		running = last
	}
	return s.shell, running, nil
}

// An answerQueue takes the terminal's answers to a program's queries from the output's goroutine, which must not wait.
type answerQueue struct {
	command *command
	mu      sync.Mutex
	unsent  []byte
	sending bool
}

func (q *answerQueue) add(answer []byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.unsent) < maxUnsentAnswers {
		q.unsent = append(q.unsent, answer...)
	}
	if !q.sending {
		q.sending = true
		go q.send()
	}
}

func (q *answerQueue) take() (answers []byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	answers, q.unsent = q.unsent, nil
	q.sending = len(answers) > 0
	return answers
}

func (q *answerQueue) send() {
	select {
	case <-q.command.begun:
	case <-q.command.dead:
		return
	}
	for answers := q.take(); len(answers) > 0; answers = q.take() {
		ctx, cancel := context.WithTimeout(context.Background(), answerPatience)
		switch process := q.command.process.(type) {
		case Answerer:
			process.Answer(ctx, answers)
		case Inputter:
			_, _ = process.Input(ctx, answers) // A program that does not read them does not need them.
		}
		cancel()
	}
}
