package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/bettershell-go/bettershell/shared/provider"
)

// A shell is an interpreter, which keeps its directory, variables and functions from one command to the next.
type shell struct {
	runner            *interp.Runner
	single, openStdin bool
	life              context.Context
	end               context.CancelFunc
	programs          sync.RWMutex // read-locked by each running program
}

func newShell(launch provider.Launch, single bool) (s *shell, err error) {
	s = &shell{single: single, openStdin: launch.OpenStdin}
	s.life, s.end = context.WithCancel(context.Background())
	s.runner, err = interp.New(interp.Dir(launch.Dir), interp.Env(expand.ListEnviron(launch.Env...)), interp.Interactive(!single),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return s.runProgram }))
	return s, err
}

func (s *shell) Close() {
	s.end()
	s.programs.Lock()
	defer s.programs.Unlock()
}

func (s *shell) Run(command string, output io.Writer) (provider.Process, error) {
	// A pipe for each command, so that none reads input meant for an earlier one. Background jobs may
	// go on using the reading end, which is left to the garbage collector.
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	if !s.openStdin {
		input.Close()
	}
	killed, kill := context.WithCancel(s.life)
	interrupted, interrupt := context.WithCancel(context.WithValue(killed, killedKey{}, killed))
	p := &process{input: input, interrupt: interrupt, kill: kill, exit: make(chan provider.Exit, 1)}
	go func() {
		spare := context.AfterFunc(killed, func() { input.Close() }) // This ends a blocked read.
		exit := s.interpret(interrupted, command, stdin, output)
		spare()
		input.Close()
		if s.single {
			s.Close()
		}
		p.exit <- exit
	}()
	return p, nil
}

func (s *shell) interpret(ctx context.Context, command string, stdin *os.File, output io.Writer) provider.Exit {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		fmt.Fprintln(output, err)
		return provider.Exit{Code: 2}
	}
	var node syntax.Node = file // The end of a file is an exit, and runs the EXIT trap.
	if !s.single {
		node = &syntax.Block{Stmts: file.Stmts}
	}
	if err = interp.StdIO(stdin, output, output)(s.runner); err == nil {
		err = s.runner.Run(ctx, node)
	}
	exit := provider.Exit{Dir: s.runner.Dir, ShellGone: s.runner.Exited() && ctx.Err() == nil}
	if status, ok := errors.AsType[interp.ExitStatus](err); ok {
		exit.Code = int(status)
	} else if ctx.Err() != nil {
		exit.Code = 130
	} else if err != nil {
		fmt.Fprintln(output, err)
		exit.Code = 1
	}
	return exit
}
