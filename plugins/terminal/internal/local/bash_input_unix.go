//go:build unix

package local

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/bettershell-go/bettershell/platform"
	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

func (c *bashCommand) Input(ctx context.Context, text []byte) (int, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.running, cancel)()
	select {
	case <-c.started:
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	if bytes.HasPrefix(text, []byte{ctrlC}) {
		c.awaitRest()
	}
	c.typing.Lock()
	defer c.typing.Unlock()
	if c.running.Err() != nil {
		return 0, io.ErrClosedPipe
	}
	n, err := c.shell.terminal.Type(ctx, text)
	if bytes.IndexByte(text[:n], ctrlC) >= 0 {
		c.ask(&c.typedInterrupt)
	}
	return n, err
}

func (c *bashCommand) EndInput() error { return nil }

func (c *bashCommand) Answer(ctx context.Context, text []byte) {
	awaitEchoOff(ctx, c.shell.terminal)
	_, _ = c.Input(ctx, text)
}

func (c *bashCommand) Awaiting() terminalv1.Input {
	if !isClosed(c.started) || c.running.Err() != nil {
		return terminalv1.Input_INPUT_UNSPECIFIED
	}
	input := c.shell.awaiting(c.shell.terminal)
	if input != terminalv1.Input_INPUT_UNSPECIFIED && c.becameAnotherBash() {
		c.ask(&c.adopted)
		return terminalv1.Input_INPUT_UNSPECIFIED
	}
	return input
}

func (c *bashCommand) Programs() ([]*terminalv1.Program, bool) {
	all := c.shell.processes()
	frame, group := lineage(all, c.bash.self.Pid), c.shell.terminal.Foreground()
	frame[c.bash.self.Pid] = !c.bash.replaced()
	return listPrograms(all,
		func(p platform.Process) bool { return p.Group == group },
		func(p platform.Process, args []string) bool {
			return frame[p.Pid] || p.Forked && slices.Equal(args, c.bash.args)
		}), true
}

// endInput returns once nothing more can be typed for this command.
func (c *bashCommand) endInput() {
	c.end()
	c.typing.Lock()
	defer c.typing.Unlock()
}
