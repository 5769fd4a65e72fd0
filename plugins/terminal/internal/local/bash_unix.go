//go:build unix

package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"syscall"

	"github.com/bettershell-go/bettershell/platform"
	"github.com/bettershell-go/bettershell/shared/provider"
)

// A bashShell is a session's terminal and tree, and whichever bash process now serves them.
type bashShell struct {
	*enclosure
	launch   provider.Launch
	profile  profile
	terminal *platform.Terminal
	markers  *markerFilter

	// These belong to whoever is opening the shell, or running its command. Replacing the state's file also takes mu.
	state    bashState
	lastCode int
	hasJobs  bool
	// trapsReturn is set once a command has had a RETURN trap in it, perhaps in a function that later ones call.
	trapsReturn bool

	mu     sync.Mutex
	bash   *bashProcess
	latest *bashCommand
}

// A bashProcess is one bash, ready for commands.
type bashProcess struct {
	child *platform.Child
	// Under a sandbox, child is the wrapper and self is bash.
	self    platform.Process
	args    []string
	control platform.Input
}

func openBash(ctx context.Context, pool *platform.Pool, launch provider.Launch, p profile) (provider.Shell, error) {
	// An interactive bash would cut the user's history file to 500 lines as it starts.
	launch.Env = withVariables(launch.Env, "HISTFILE=")
	e, err := enclose(pool, launch)
	if err != nil {
		return nil, err
	}
	s := &bashShell{enclosure: e, launch: launch, profile: p, markers: newMarkerFilter()}
	s.markers.trailing = true
	if s.terminal, err = platform.OpenTerminal(launch.Rows, launch.Cols, s.markers); err != nil {
		e.close()
		return nil, err
	}
	if s.state.file, err = platform.ScratchFile(); err == nil {
		err = s.boot(ctx, launch.Dir, p.Startup)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// boot starts a bash and runs these commands in it, silently.
func (s *bashShell) boot(ctx context.Context, dir string, commands ...string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, startPatience, fmt.Errorf("the shell was not ready after %v", startPatience))
	defer cancel()
	bash, err := s.spawn(dir)
	if err != nil {
		return err
	}
	err = s.converse(ctx, bash, func(tag string) []byte { return []byte(bashStartup + bashEndLine(tag)) })
	if err == nil {
		err = s.identify(bash)
	}
	for _, command := range commands {
		if err == nil && command != "" {
			err = s.converse(ctx, bash, func(tag string) []byte { return bashCommandLines(tag, 0, command) })
		}
	}
	if err != nil {
		s.kill(bash)
		return err
	}
	s.install(bash)
	return nil
}

func (s *bashShell) spawn(dir string) (*bashProcess, error) {
	s.terminal.Reset()
	screen, err := s.terminal.ChildEnd()
	if err != nil {
		return nil, err
	}
	defer closeFile(screen)
	control, stdin, err := platform.InputPipe()
	if err != nil {
		return nil, err
	}
	defer closeFile(stdin)
	bash := &bashProcess{control: control}
	bash.child, err = s.start(platform.Command{
		Args: slices.Concat([]string{s.profile.Executable, "--noediting"}, s.profile.Args, []string{"-i"}),
		Dir:  dir, Terminal: s.terminal,
		Files: map[int]*os.File{0: stdin, 1: screen, 2: screen, bashStateFD: s.state.file},
	})
	if err != nil {
		_ = control.Close()
		return nil, err
	}
	return bash, nil
}

// converse sends lines that close with an end marker, and waits for that marker.
func (s *bashShell) converse(ctx context.Context, bash *bashProcess, lines func(tag string) []byte) error {
	_, _ = bash.control.Write(ctx, lines(s.markers.begin(nil))) // A shell that is gone or stuck shows below.
	return s.awaitEnd(ctx, bash)
}

func (s *bashShell) awaitEnd(ctx context.Context, bash *bashProcess) error {
	for s.markers.current().answered == 0 {
		select {
		case <-s.markers.changed:
		case <-bash.child.Done:
			s.terminal.Drain()
			return fmt.Errorf("%s exited with code %d before it was ready: %q", s.profile.Executable, bash.child.Code, s.markers.saidBeforeStart())
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// identify finds bash itself: the deepest process, while it runs nothing, that leads the terminal's foreground.
// What it reports as its pid would be wrong in a sandbox with a pid namespace.
func (s *bashShell) identify(bash *bashProcess) error {
	foreground := s.terminal.Foreground()
	for _, p := range s.processes() {
		if p.Pid == foreground {
			bash.self, bash.args = p, p.Args()
			return nil
		}
	}
	return errors.New("the shell did not take its terminal")
}

func (s *bashShell) install(bash *bashProcess) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bash != nil {
		_ = s.bash.control.Close()
	}
	s.bash = bash
	bash.control.Offer([]byte(bashSaveLine))
	if s.isClosed() { // Close ran meanwhile, and could not know of this one.
		_ = bash.control.Close()
	}
}

// kill ends a bash, and the sandbox around it, but not its jobs.
func (s *bashShell) kill(bash *bashProcess) {
	for _, p := range s.processes() {
		if p.Pid == bash.child.Pid || p.Pid == bash.self.Pid {
			p.Signal(syscall.SIGKILL)
		}
	}
	<-bash.child.Done
	_ = bash.control.Close()
}

// revive replaces a bash that has ended with one in its last saved state.
func (s *bashShell) revive() error {
	dir := s.launch.Dir
	if _, err := os.Stat(dir); err != nil {
		dir = "/"
	}
	return s.boot(context.Background(), dir, s.state.replay(s.env)...)
}

func (s *bashShell) current() *bashProcess {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bash
}

func (s *bashShell) Run(command string, output io.Writer) (provider.Process, error) {
	c := newBashCommand(s)
	if bash := s.current(); isClosed(bash.child.Done) || bash.control.Broken() { // It died while idle.
		s.kill(bash)
		if err := s.revive(); err != nil {
			return nil, fmt.Errorf("the session's shell ended, and a new one failed: %w", err)
		}
		c.restarted = true
	}
	s.mu.Lock()
	s.latest, c.bash = c, s.bash
	s.mu.Unlock()
	c.send(command, output)
	return c, nil
}

func (s *bashShell) Pid() int {
	if bash := s.current(); !isClosed(bash.child.Done) {
		return bash.self.Pid
	}
	return 0
}

func (s *bashShell) Dir() string { return s.markers.current().dir }

func (s *bashShell) TempDir() string { return s.temp }

func (s *bashShell) Resize(rows, cols int) error { return s.terminal.Resize(rows, cols) }

func (s *bashShell) Close() {
	s.close()
	s.terminal.Drain()
	s.terminal.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	closeFile(s.state.file)
	if s.bash != nil {
		_ = s.bash.control.Close()
	}
}
