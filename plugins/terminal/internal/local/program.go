package local

import (
	"context"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/bettershell-go/bettershell/platform"
	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/provider"
)

// leftoverGrace lets a straggler, such as the cat in `echo hi > >(cat)`, finish as a part of its command.
const leftoverGrace = 50 * time.Millisecond

// A program is a process with a tree of its own: a single command's shell, or what a raw session runs.
type program struct {
	*enclosure
	argv   []string
	child  *platform.Child
	output interface {
		Drain()
		Close()
	}
	flush func()
	// At most one of these two is set.
	terminal *platform.Terminal
	stdin    *platform.Input

	typing sync.Mutex
	// gone is closed once the tree is empty and its output is written.
	gone chan struct{}
}

// startProgram completes a command that gives only its arguments and any extra files, and starts it.
func startProgram(pool *platform.Pool, launch provider.Launch, profile profile, c platform.Command, output io.Writer) (*program, error) {
	e, err := enclose(pool, launch)
	if err != nil {
		return nil, err
	}
	p := &program{enclosure: e, argv: c.Args, gone: make(chan struct{})}
	output, p.flush = profile.decoded(output)
	standard := map[int]*os.File{}
	err = p.connect(launch, standard, output)
	defer closeFile(standard[0])
	defer closeFile(standard[1])
	if err == nil {
		maps.Copy(standard, c.Files)
		c.Dir, c.Files, c.Terminal = launch.Dir, standard, p.terminal
		p.child, err = e.start(c)
	}
	if err != nil {
		p.release()
		return nil, err
	}
	return p, nil
}

// connect opens a terminal, or else adds stdin, stdout and stderr to files.
func (p *program) connect(launch provider.Launch, files map[int]*os.File, output io.Writer) (err error) {
	if launch.Rows > 0 {
		if p.terminal, err = platform.OpenTerminal(launch.Rows, launch.Cols, output); err == nil {
			p.output = p.terminal
		}
		return err
	}
	pipe, stdout, err := platform.OutputPipe(output)
	if err != nil {
		return err
	}
	p.output, files[1], files[2] = pipe, stdout, stdout
	if !launch.OpenStdin {
		files[0], err = os.Open(os.DevNull)
		return err
	}
	stdin, theirs, err := platform.InputPipe()
	if err == nil {
		p.stdin, files[0] = &stdin, theirs
	}
	return err
}

func (p *program) Wait() provider.Exit {
	<-p.child.Done
	exit := provider.Exit{Code: p.child.Code, Signal: p.child.Signal}
	if !isClosed(p.child.Emptied) {
		select {
		case <-p.child.Emptied:
		case <-time.After(leftoverGrace):
			p.output.Drain()
			exit.Leftovers = p.gone
			go func() {
				<-p.child.Emptied
				p.release()
			}()
			return exit
		}
	}
	p.release()
	return exit
}

func (p *program) release() {
	if p.output != nil {
		p.output.Drain()
		p.output.Close()
	}
	if p.stdin != nil {
		_ = p.stdin.Close()
	}
	p.flush()
	p.close()
	close(p.gone)
}

func (p *program) Kill() { p.withTree((*platform.Tree).Kill) }

func (p *program) Input(ctx context.Context, text []byte) (int, error) {
	p.typing.Lock()
	defer p.typing.Unlock()
	if p.terminal != nil {
		return p.terminal.Type(ctx, text)
	}
	return p.stdin.Write(ctx, text)
}

func (p *program) EndInput() error { return p.stdin.Close() }

func (p *program) Answer(ctx context.Context, text []byte) {
	awaitEchoOff(ctx, p.terminal)
	_, _ = p.Input(ctx, text)
}

func (p *program) Resize(rows, cols int) error { return p.terminal.Resize(rows, cols) }

func (p *program) Awaiting() terminalv1.Input { return p.awaiting(p.terminal) }

func (p *program) Programs() ([]*terminalv1.Program, bool) {
	return p.readers(func(args []string) bool { return slices.Equal(args, p.argv) }), true
}

// readers lists the programs that could get input, other than the sandbox and those that hidden picks.
func (p *program) readers(hidden func(args []string) bool) []*terminalv1.Program {
	inForeground := func(platform.Process) bool { return true }
	if p.terminal != nil {
		inForeground = foregroundOf(p.terminal)
	}
	return listPrograms(p.processes(), inForeground, func(_ platform.Process, args []string) bool {
		return p.isWrapper(args) || hidden(args)
	})
}

// isWrapper reports whether these are the arguments of the host's sandbox, which stays as the parent of what it runs.
func (p *program) isWrapper(args []string) bool {
	return len(p.prefix) > 0 && len(args) > len(p.prefix) && slices.Equal(args[:len(p.prefix)], p.prefix)
}

func closeFile(file *os.File) { _ = file.Close() }
