//go:build unix

package local

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bettershell-go/bettershell/platform"
	"github.com/bettershell-go/bettershell/shared/provider"
)

// adoptPatience bounds the wait for a bash that is already at its prompt.
const adoptPatience = 3 * time.Second

// replaced reports whether the process has called exec. That closes the control pipe, unless a sandbox holds it too.
func (b *bashProcess) replaced() bool {
	return b.control.Broken() || !slices.Equal(b.self.Args(), b.args)
}

// becameAnotherBash reports whether the command was such as `exec bash -l`, given that something reads the terminal.
func (c *bashCommand) becameAnotherBash() bool {
	return c.shell.terminal.Foreground() == c.bash.self.Group && c.bash.replaced() && isInteractiveBash(c.bash.self.Args())
}

func isInteractiveBash(args []string) bool {
	if len(args) == 0 || strings.TrimPrefix(filepath.Base(args[0]), "-") != "bash" {
		return false
	}
	for i := 1; i < len(args); i++ {
		if slices.Contains([]string{"--rcfile", "--init-file", "-o", "+o", "-O", "+O"}, args[i]) {
			i++
		} else if !strings.HasPrefix(args[i], "-") && !strings.HasPrefix(args[i], "+") {
			return false // A script, or the text for -c.
		}
	}
	return true
}

// adopt ends the command with 0, and makes the bash that it became the session's shell.
func (c *bashCommand) adopt() provider.Exit {
	s := c.shell
	s.markers.mute()
	c.endInput()
	_, _ = c.output.Write([]byte("\r\x1b[K")) // Erases its prompt.
	if s.takeOver(c.bash) {
		return provider.Exit{Dir: s.markers.current().dir}
	}
	s.kill(c.bash)
	exit := c.outliveShell()
	exit.Code, exit.Signal = 0, ""
	return exit
}

// takeOver types the one line that gives a bash a new control pipe and state file. That fails in a sandbox with its own /tmp.
func (s *bashShell) takeOver(old *bashProcess) bool {
	ctx, cancel := context.WithTimeout(context.Background(), adoptPatience)
	defer cancel()
	dir, err := os.MkdirTemp(s.temp, "bettershell-")
	if err != nil {
		return false
	}
	defer func() { _ = os.RemoveAll(dir) }()
	state, err := os.CreateTemp(dir, "state")
	if err != nil {
		return false
	}
	s.moveState(state)
	path := filepath.Join(dir, "control")
	control, opened, err := platform.InputFIFO(path, bashStartup+bashEndLine(s.markers.begin(nil)))
	if err != nil {
		return false
	}
	defer opened()
	bash := &bashProcess{child: old.child, self: old.self, args: old.self.Args(), control: control}
	line := fmt.Sprintf(` \builtin set +o emacs +o vi; exec 1>&0 0<%s %d>>%s || exit`, bashQuoted(path), bashStateFD, bashQuoted(state.Name()))
	_, err = s.terminal.Type(ctx, []byte(line+"\r"))
	if err != nil || s.awaitEnd(ctx, bash) != nil {
		_ = control.Close()
		return false
	}
	s.install(bash)
	return true
}

// moveState has states saved in another file from now on.
func (s *bashShell) moveState(file *os.File) {
	s.state.take()
	s.mu.Lock()
	defer s.mu.Unlock()
	closeFile(s.state.file)
	s.state.file = file
	if s.isClosed() { // Close ran meanwhile, and could not know of this one.
		closeFile(file)
	}
}
