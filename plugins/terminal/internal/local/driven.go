package local

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/bettershell-go/bettershell/platform"
	"github.com/bettershell-go/bettershell/shared/provider"
)

// A drivenShell is a PowerShell or cmd session. The shell takes commands from a private pipe, so nothing typed on the
// terminal can run as one. It reports their ends apart from the terminal too, since ConPTY reorders markers.
type drivenShell struct {
	*enclosure
	launch   provider.Launch
	profile  profile
	begin    beginner
	terminal *platform.Terminal
	sluice   *sluice
	typing   sync.Mutex

	mu          sync.Mutex
	interpreter *interpreter
	latest      *drivenCommand
}

// A beginner starts one dialect's shell, in the state of the one before it, if there was one.
// It gives the commands that must run there first.
type beginner func(s *drivenShell, before driver) (i *interpreter, first []string, err error)

// A driver speaks to one shell process.
type driver interface {
	// submit hands a command over without waiting, and reports on it to p. The context ends with the command.
	submit(ctx context.Context, command string, p *progress) error
	// dir is the shell's directory after the last command that ended.
	dir() string
	// close follows the shell's exit, and takes in what it reported last.
	close()
}

// An interpreter is one shell process.
type interpreter struct {
	driver
	child *platform.Child
	// Under a sandbox or a launcher, child is the wrapper and self is the shell. Both have the same lastArg.
	self    platform.Process
	lastArg string
}

// A progress is what a shell has reported on one command.
type progress struct {
	started, ended chan struct{}
	// code is valid once ended is closed.
	code       int
	start, end func()
}

func newProgress() *progress {
	p := &progress{started: make(chan struct{}), ended: make(chan struct{})}
	p.start, p.end = sync.OnceFunc(func() { close(p.started) }), sync.OnceFunc(func() { close(p.ended) })
	return p
}

func openDriven(ctx context.Context, pool *platform.Pool, launch provider.Launch, p profile, begin beginner) (provider.Shell, error) {
	e, err := enclose(pool, launch)
	if err != nil {
		return nil, err
	}
	s := &drivenShell{enclosure: e, launch: launch, profile: p, begin: begin}
	s.sluice = &sluice{answer: s.answer}
	if s.terminal, err = platform.OpenTerminal(launch.Rows, launch.Cols, s.sluice); err != nil {
		e.close()
		return nil, err
	}
	if err := s.boot(ctx, nil); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// boot starts a shell and brings it, silently, to where it can take the session's commands.
func (s *drivenShell) boot(ctx context.Context, before driver) error {
	ctx, cancel := context.WithTimeoutCause(ctx, startPatience, fmt.Errorf("the shell was not ready after %v", startPatience))
	defer cancel()
	s.terminal.Reset()
	s.sluice.lead(nil)
	since := platform.Now()
	i, first, err := s.begin(s, before)
	if err != nil {
		return err
	}
	if err = s.converse(ctx, i, ""); err == nil {
		s.identify(i, since)
	}
	for _, command := range first {
		if err == nil && command != "" {
			err = s.converse(ctx, i, command)
		}
	}
	if err != nil {
		s.retire(i)
		return err
	}
	s.terminal.Drain()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isClosed() { // Close ran meanwhile, and could not know of this one.
		i.close()
		return errClosed
	}
	s.interpreter = i
	return nil
}

func (s *drivenShell) converse(ctx context.Context, i *interpreter, command string) error {
	p := newProgress()
	if err := i.submit(ctx, command, p); err != nil {
		return err
	}
	select {
	case <-p.ended:
		return nil
	case <-i.child.Done:
		s.terminal.Drain()
		return fmt.Errorf("%s exited with code %d before it was ready: %q", s.profile.Executable, i.child.Code, s.sluice.said())
	case <-ctx.Done():
		return fmt.Errorf("%w; it showed %q", context.Cause(ctx), s.sluice.said())
	}
}

// identify finds the shell below its wrappers. What it takes for its pid would be wrong in a pid namespace.
func (s *drivenShell) identify(i *interpreter, since platform.Moment) {
	for _, p := range s.processes() {
		if p.Pid == i.child.Pid || p.StartedAfter(since) && slices.Contains(p.Args(), i.lastArg) {
			i.self = p
		}
	}
}

// retire ends a shell and its wrappers, but not what its commands started.
func (s *drivenShell) retire(i *interpreter) {
	for _, p := range s.processes() {
		if !isClosed(i.child.Done) && (p.Pid == i.child.Pid || p.Pid == i.self.Pid) {
			killProcess(p)
		}
	}
	<-i.child.Done
	i.close()
}

func (s *drivenShell) revive(old *interpreter) error {
	s.retire(old)
	return s.boot(context.Background(), old.driver)
}

func (s *drivenShell) current() *interpreter {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.interpreter
}

// answer replies to a query that the shell makes between commands.
func (s *drivenShell) answer(text string) {
	ctx, cancel := context.WithTimeout(context.Background(), shellPatience)
	defer cancel()
	awaitEchoOff(ctx, s.terminal)
	s.typing.Lock()
	defer s.typing.Unlock()
	_, _ = s.terminal.Type(ctx, []byte(text)) // A shell that gets no answer goes on without.
}

func (s *drivenShell) Run(command string, output io.Writer) (provider.Process, error) {
	c := newDrivenCommand(s)
	if old := s.current(); isClosed(old.child.Done) { // It died while idle.
		if err := s.revive(old); err != nil {
			return nil, fmt.Errorf("the session's shell ended, and a new one failed: %w", err)
		}
		c.restarted = true
	}
	s.prepareTerminal()
	s.mu.Lock()
	s.latest, c.interpreter, c.since = c, s.interpreter, platform.Now()
	s.mu.Unlock()
	output, c.flush = s.profile.decoded(output)
	s.sluice.lead(output)
	if err := c.interpreter.submit(c.running, command, c.progress); err != nil {
		c.mute()
		return nil, err
	}
	return c, nil
}

func (s *drivenShell) Pid() int {
	if i := s.current(); !isClosed(i.child.Done) {
		return i.self.Pid
	}
	return 0
}

func (s *drivenShell) Dir() string { return s.current().dir() }

func (s *drivenShell) TempDir() string { return s.temp }

func (s *drivenShell) Resize(rows, cols int) error { return s.terminal.Resize(rows, cols) }

func (s *drivenShell) Close() {
	s.close()
	s.terminal.Drain()
	s.terminal.Close()
	if i := s.current(); i != nil {
		i.close()
	}
}
