package provider

import (
	"context"
	"time"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

const (
	// cancelGrace is how long a command has to yield to an interrupt.
	cancelGrace = 2 * time.Second
	// killPatience bounds the wait for a kill, which a process stuck in the kernel can outlast.
	killPatience = 10 * time.Second
)

func (s *service) Cancel(ctx context.Context, req *terminalv1.CancelRequest) (*terminalv1.CancelResponse, error) {
	c, err := s.locate(req.Owner, req.Target)
	if err != nil {
		return nil, err
	}
	o := c.owner
	o.mu.Lock()
	response := &terminalv1.CancelResponse{AlreadyFinished: !c.alive()}
	c.waiters++
	o.mu.Unlock()
	defer c.leave(nil, false)

	response.ForceUsed = c.stop(terminalv1.Termination_TERMINATION_COMMAND_CANCELLED, cancelGrace, req.Force || c.session == nil)
	report := &terminalv1.Report{}
	o.mu.Lock()
	defer o.mu.Unlock()
	if ctx.Err() == nil {
		c.tell(report)
	}
	response.Command, response.SessionStatus = report.Command, report.SessionStatus
	return response, nil
}

// stop interrupts the command. With kill, it then ends its whole tree, and reports whether the interrupt had not been enough.
func (c *command) stop(reason terminalv1.Termination, grace time.Duration, kill bool) (forced bool) {
	c.owner.mu.Lock()
	alive := c.alive()
	if c.running() {
		// A time limit, or a kill, overrides a cancel that the command outlasted.
		if c.termination == terminalv1.Termination_TERMINATION_UNSPECIFIED ||
			c.termination == terminalv1.Termination_TERMINATION_COMMAND_CANCELLED && !c.killAtEnd {
			c.termination = reason
		}
		c.killAtEnd = c.killAtEnd || kill
	}
	c.owner.mu.Unlock()
	if !alive {
		return false
	}
	if grace > 0 {
		if c.process.Interrupt(); c.diesWithin(grace) {
			return false
		}
	}
	if kill {
		c.process.Kill()
		c.diesWithin(killPatience)
	}
	return kill
}

func (c *command) diesWithin(limit time.Duration) bool {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	return c.endsWithin(ctx)
}

// destroy kills a task and erases it. Whoever asked for that needs no event.
func (c *command) destroy() {
	o := c.owner
	o.mu.Lock()
	c.waiters++
	o.mu.Unlock()
	defer c.leave(nil, false)
	c.stop(terminalv1.Termination_TERMINATION_COMMAND_CANCELLED, 0, true)
	o.mu.Lock()
	defer o.mu.Unlock()
	c.told = true
	o.removeTask(c)
}

func (s *service) Forget(_ context.Context, req *terminalv1.ForgetRequest) (*terminalv1.ForgetResponse, error) {
	if req.TaskId == "" {
		return nil, protocol.ArgumentsNotAllowed.Errorf("give task_id")
	}
	c, err := s.locate(req.Owner, &terminalv1.Target{TaskId: req.TaskId})
	if err != nil {
		return nil, err
	}
	c.owner.mu.Lock()
	alive := c.alive()
	c.owner.mu.Unlock()
	if alive && !req.Kill {
		return nil, protocol.ArgumentsNotAllowed.Errorf("%s still has running processes; cancel it first, or delete it", c.name())
	}
	c.destroy()
	c.owner.mu.Lock()
	defer c.owner.mu.Unlock()
	return &terminalv1.ForgetResponse{Command: c.describe()}, nil
}
