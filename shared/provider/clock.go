package provider

import (
	"time"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

// timeoutGrace is how long a command that is out of time has to yield to an interrupt.
const timeoutGrace = time.Second

// A clock holds a command's time limits. Both are 0 for the program of a raw session.
type clock struct {
	runtime, inactivity time.Duration
	// limit fires at the earliest that a limit could be reached, so output need not reset it.
	limit *time.Timer
	// expiry erases a finished task's output.
	expiry *time.Timer
}

func (c *command) startClock() {
	if c.clock.runtime > 0 {
		c.clock.limit = time.AfterFunc(c.timeLeft(), c.checkClock)
	}
}

func (c *command) timeLeft() time.Duration {
	left := c.clock.runtime - time.Since(c.started)
	if c.running() { // What a command left running may be quiet for as long as it likes.
		left = min(left, c.clock.inactivity-time.Since(c.active))
	}
	return left
}

func (c *command) checkClock() {
	c.owner.mu.Lock()
	left, alive := c.timeLeft(), c.alive()
	if alive && left > 0 {
		c.clock.limit.Reset(left)
	}
	c.owner.mu.Unlock()
	if alive && left <= 0 {
		c.stop(terminalv1.Termination_TERMINATION_COMMAND_TIMEOUT, timeoutGrace, true)
	}
}

func (c *command) stopClock() {
	if c.clock.limit != nil {
		c.clock.limit.Stop()
	}
}

func (c *command) stopExpiry() {
	if c.clock.expiry != nil {
		c.clock.expiry.Stop()
	}
}
