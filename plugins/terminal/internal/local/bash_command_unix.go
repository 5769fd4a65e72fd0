//go:build unix

package local

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/bettershell-go/bettershell/platform"
	"github.com/bettershell-go/bettershell/shared/provider"
)

const (
	// firstRetry is when an unanswered barrier is sent again. Each later wait is twice as long.
	firstRetry = 10 * time.Millisecond
)

// A bashCommand is one command in a session.
//
// Only Wait signals the shell and writes to its control pipe; the other methods ask it to. So no signal can come after
// the barrier: a fresh end marker, sent until it is answered, which proves that bash has dealt with every signal
// and will read the next command whole.
type bashCommand struct {
	shell     *bashShell
	bash      *bashProcess
	text      string
	since     platform.Moment
	output    io.Writer
	flush     func()
	restarted bool
	watched   bool

	// asked has a value when one of the flags below has been set.
	asked                                    chan struct{}
	interrupt, kill, typedInterrupt, adopted atomic.Bool

	// started is closed at the start marker. Until then a signal could make bash drop a part of the command.
	started chan struct{}
	// running ends when the command does, and with it all input.
	running context.Context
	end     context.CancelFunc
	typing  sync.Mutex
	over    atomic.Bool
}

func newBashCommand(s *bashShell) *bashCommand {
	c := &bashCommand{shell: s, asked: make(chan struct{}, 1), started: make(chan struct{})}
	c.running, c.end = context.WithCancel(context.Background())
	return c
}

func (c *bashCommand) send(command string, output io.Writer) {
	s := c.shell
	c.output, c.flush = s.profile.decoded(output)
	c.text, c.since = command, platform.Now()
	s.terminal.Reset()
	c.watched = needsWatch(command)
	s.trapsReturn = s.trapsReturn || strings.Contains(command, "RETURN") && tracingTrap.MatchString(command)
	if s.trapsReturn {
		command = droppingReturnTrap(command)
	}
	lines := bashCommandLines(s.markers.begin(c.output), s.lastCode, command)
	if c.watched {
		lines = append([]byte(bashWatchLine), lines...)
	}
	if n := c.bash.control.Offer(lines); n < len(lines) {
		go func() { _, _ = c.bash.control.Write(c.running, lines[n:]) }() // If bash dies, Wait sees that.
	}
}

func (c *bashCommand) Wait() provider.Exit {
	exit := c.supervise()
	exit.Restarted = exit.Restarted || c.restarted
	c.shell.lastCode = exit.Code
	if !exit.MoreOutput {
		c.flush()
	}
	c.over.Store(true)
	return exit
}

func (c *bashCommand) supervise() provider.Exit {
	s := c.shell
	var (
		barrier          int
		backoff          time.Duration
		retry, giveUp    <-chan time.Time
		started, killing bool
	)
	for {
		turn := s.markers.current()
		if turn.started && !started {
			started = true
			close(c.started)
		}
		if turn.answered > 0 && c.running.Err() == nil {
			c.endInput()
			backoff, retry = firstRetry, nil
		}
		if c.adopted.Load() {
			return c.adopt()
		}
		if c.kill.Load() && !killing {
			killing, giveUp = true, time.After(shellPatience)
			c.interrupt.Store(true)
		}
		signalled := c.typedInterrupt.Swap(false)
		if started && turn.answered == 0 && c.interrupt.Swap(false) {
			c.signal(killing)
			signalled = true
		}
		if signalled {
			barrier, backoff, retry = s.markers.barrier(), firstRetry, nil
		}
		if turn.answered > 0 && turn.answered >= barrier {
			return c.finish(turn)
		}
		if barrier > 0 && retry == nil {
			c.bash.control.Offer([]byte(bashEndLine(s.markers.tag(barrier))))
			retry, backoff = time.After(backoff), 2*backoff
		}

		select {
		case <-s.markers.changed:
		case <-c.asked:
		case <-retry:
			if retry = nil; killing {
				c.killProcesses()
			}
		case <-giveUp:
			s.kill(c.bash)
		case <-c.bash.child.Done:
			return c.outliveShell()
		}
	}
}

// signal interrupts the shell as well as its foreground job. Bash then drops the rest of the command's list,
// even if that job catches the signal and exits normally.
func (c *bashCommand) signal(hard bool) {
	if hard {
		c.bash.self.Signal(syscall.SIGURG)
	} else {
		c.awaitRest()
	}
	if c.shell.terminal.Foreground() != c.bash.self.Group {
		c.bash.self.Signal(syscall.SIGINT)
	}
	c.shell.terminal.Interrupt()
	if hard {
		c.killProcesses()
	}
}

func (c *bashCommand) awaitRest() {
	c.shell.awaitRest(c.bash.args, func() bool { return c.running.Err() != nil || c.shell.markers.current().answered > 0 })
}

func (c *bashCommand) finish(turn turn) provider.Exit {
	c.shell.state.take()
	if c.watched {
		c.bash.control.Offer([]byte(bashUnwatchLine))
	}
	inert := c.shell.state.inert(c.text)
	if !inert {
		c.bash.control.Offer([]byte(bashSaveLine)) // While the result travels.
	}
	if !inert || c.shell.hasJobs || strings.Contains(c.text, "&") {
		c.shell.hasJobs = c.awaitStragglers()
	}
	if !c.shell.hasJobs {
		c.shell.markers.mute()
	}
	c.text = "" // The command's record outlasts it by far.
	if !turn.ownEnd {
		turn.code = 128 + int(syscall.SIGINT) // Only an interrupt loses the marker.
	}
	return provider.Exit{Code: turn.code, Dir: turn.dir, MoreOutput: c.shell.hasJobs}
}

// awaitStragglers gives a process substitution, such as the tee in `exec > >(tee log)`, a moment to finish as a part
// of its command. Unlike a job, it is in the shell's own group. It reports whether anything but the shell is left.
func (c *bashCommand) awaitStragglers() bool {
	deadline := time.Now().Add(leftoverGrace)
	for pause := 200 * time.Microsecond; ; pause *= 2 {
		all := c.shell.processes()
		frame := lineage(all, c.bash.self.Pid)
		others := slices.DeleteFunc(all, func(p platform.Process) bool { return frame[p.Pid] })
		straggles := func(p platform.Process) bool { return p.Group == c.bash.self.Group && p.StartedAfter(c.since) }
		if !slices.ContainsFunc(others, straggles) || time.Now().After(deadline) {
			c.shell.terminal.Drain()
			return len(others) > 0
		}
		time.Sleep(pause)
	}
}

// outliveShell ends the command with the code of its shell, and lets a new shell take over.
func (c *bashCommand) outliveShell() provider.Exit {
	s := c.shell
	s.terminal.Drain()
	s.markers.mute()
	c.endInput()
	exit := provider.Exit{Code: c.bash.child.Code, Signal: c.bash.child.Signal, Restarted: true}
	if turn := s.markers.current(); turn.ownEnd {
		exit.Code, exit.Signal = turn.code, ""
	}
	if s.revive() != nil { // The next Run tries again, and says why if it fails too.
		exit.Restarted = false
		return exit
	}
	exit.Dir = s.markers.current().dir
	return exit
}

func (c *bashCommand) ask(flag *atomic.Bool) {
	flag.Store(true)
	nudge(c.asked)
}

func (c *bashCommand) Interrupt() { c.ask(&c.interrupt) }

func (c *bashCommand) Kill() {
	if !c.over.Load() {
		c.ask(&c.kill)
		return
	}
	// Killed processes take a moment to go, and a dying one may still fork.
	for pause := 100 * time.Microsecond; c.killProcesses() && pause < time.Second; pause *= 2 {
		time.Sleep(pause)
	}
}

// killProcesses kills what the command has started, and reports whether there was any.
func (c *bashCommand) killProcesses() bool {
	s := c.shell
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest != c {
		return false
	}
	doomed := startedSince(s.processes(), s.bash.self.Pid, c.since)
	for _, p := range doomed {
		p.Signal(syscall.SIGKILL)
	}
	return len(doomed) > 0
}
