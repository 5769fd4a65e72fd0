package local

import (
	"bytes"
	"context"
	"io"
	"sync/atomic"
	"time"

	"github.com/bettershell-go/bettershell/platform"
	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/provider"
)

const (
	// An interrupt is repeated while the command has no process of its own. PowerShell misses one that comes
	// as it starts a command, and cmd takes the second for a yes to "Terminate batch job?", in any language.
	repeatGap  = 100 * time.Millisecond
	maxRepeats = 15
)

// A drivenCommand is one command in a drivenShell. Only Wait signals the shell; the other methods ask it to.
type drivenCommand struct {
	*progress
	shell       *drivenShell
	interpreter *interpreter
	since       platform.Moment
	flush       func()
	restarted   bool

	// asked has a value when one of the flags below has been set.
	asked                           chan struct{}
	interrupt, kill, typedInterrupt atomic.Bool

	// running ends when the command does, and with it all input.
	running context.Context
	stop    context.CancelFunc
	over    atomic.Bool
}

func newDrivenCommand(s *drivenShell) *drivenCommand {
	c := &drivenCommand{progress: newProgress(), shell: s, asked: make(chan struct{}, 1)}
	c.running, c.stop = context.WithCancel(context.Background())
	return c
}

func (c *drivenCommand) Wait() provider.Exit {
	defer c.over.Store(true)
	s, i := c.shell, c.interpreter
	signalled := c.supervise()
	c.stop()
	s.terminal.Drain()
	c.mute()
	if isClosed(c.ended) {
		// Shells act on an interrupt in a thread of its own, which must not find the next command running.
		time.Sleep(time.Until(signalled.Add(repeatGap)))
		return provider.Exit{Code: c.code, Dir: i.dir(), Restarted: c.restarted}
	}
	if !signalled.IsZero() { // The interrupt ended the shell, so nothing else waits for the rest to stop.
		c.killProcesses()
	}
	exit := provider.Exit{Code: i.child.Code, Signal: i.child.Signal}
	if s.revive(i) == nil { // Else the next Run tries again, and says why if it fails too.
		exit.Restarted, exit.Dir = true, s.current().dir()
	}
	return exit
}

// supervise returns when the command or its shell has ended, with the time of the last interrupt.
func (c *drivenCommand) supervise() (signalled time.Time) {
	var repeat, giveUp <-chan time.Time
	started, repeats := c.started, 0
	for {
		select {
		case <-c.ended:
			if c.typedInterrupt.Load() {
				return time.Now()
			}
			return signalled
		case <-c.interpreter.child.Done:
			return signalled
		case <-started:
			started = nil
		case <-c.asked:
		case <-repeat:
			repeat = nil
			if repeats--; c.kill.Load() || len(c.ownProcesses()) == 0 {
				c.signal()
				signalled = time.Now()
			}
		case <-giveUp:
			c.shell.retire(c.interpreter)
		}
		if c.kill.Load() && giveUp == nil {
			giveUp = time.After(shellPatience)
			c.interrupt.Store(true)
		}
		if started == nil && c.interrupt.Swap(false) {
			c.signal()
			signalled, repeats = time.Now(), maxRepeats
		}
		if c.typedInterrupt.Swap(false) {
			signalled, repeats = time.Now(), maxRepeats
		}
		if c.kill.Load() {
			c.killProcesses()
		}
		if repeat == nil && repeats > 0 {
			repeat = time.After(repeatGap)
		}
	}
}

// mute returns once nothing more can be typed for this command, or shown as its output.
func (c *drivenCommand) mute() {
	c.stop()
	c.shell.typing.Lock()
	defer c.shell.typing.Unlock()
	c.shell.sluice.lead(nil)
	c.flush()
}

func (c *drivenCommand) ask(flag *atomic.Bool) {
	flag.Store(true)
	nudge(c.asked)
}

func (c *drivenCommand) Interrupt() { c.ask(&c.interrupt) }

func (c *drivenCommand) Kill() {
	if !c.over.Load() {
		c.ask(&c.kill)
		return
	}
	// Killed processes take a moment to go, and a dying one may still start another.
	for pause := 100 * time.Microsecond; c.killProcesses() && pause < time.Second; pause *= 2 {
		time.Sleep(pause)
	}
}

// ownProcesses lists what the command has started, until the next command begins.
func (c *drivenCommand) ownProcesses() []platform.Process {
	s := c.shell
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest != c {
		return nil
	}
	return startedSince(s.processes(), s.interpreter.self.Pid, c.since)
}

// killProcesses reports whether there was any to kill.
func (c *drivenCommand) killProcesses() bool {
	doomed := c.ownProcesses()
	for _, p := range doomed {
		killProcess(p)
	}
	return len(doomed) > 0
}

func (c *drivenCommand) Input(ctx context.Context, text []byte) (int, error) {
	if bytes.IndexByte(text, ctrlC) >= 0 {
		c.ask(&c.typedInterrupt)
	}
	return c.press(ctx, text)
}

func (c *drivenCommand) press(ctx context.Context, text []byte) (int, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.running, cancel)()
	select {
	case <-c.started: // The shell has discarded what earlier commands left unread.
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	c.shell.typing.Lock()
	defer c.shell.typing.Unlock()
	if c.running.Err() != nil {
		return 0, io.ErrClosedPipe
	}
	return c.shell.terminal.Type(ctx, text)
}

func (c *drivenCommand) EndInput() error { return nil }

func (c *drivenCommand) Answer(ctx context.Context, text []byte) {
	awaitEchoOff(ctx, c.shell.terminal)
	_, _ = c.press(ctx, text)
}

func (c *drivenCommand) Awaiting() terminalv1.Input {
	if !isClosed(c.started) || isClosed(c.ended) || c.running.Err() != nil {
		return terminalv1.Input_INPUT_UNSPECIFIED
	}
	return c.shell.awaiting(c.shell.terminal)
}

// Programs counts all that the command started as the foreground, since these shells have no job control.
func (c *drivenCommand) Programs() ([]*terminalv1.Program, bool) {
	return listPrograms(c.ownProcesses(), func(platform.Process) bool { return true }, func(platform.Process, []string) bool { return false }), true
}
