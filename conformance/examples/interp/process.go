package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"mvdan.cc/sh/v3/interp"

	"github.com/bettershell-go/bettershell/shared/provider"
)

// A process is one command. An interrupt ends the context that the interpreter runs in;
// a kill also ends the context under killedKey.
type process struct {
	input           *os.File
	interrupt, kill context.CancelFunc
	exit            chan provider.Exit
}

type killedKey struct{}

func (p *process) Wait() provider.Exit { return <-p.exit }
func (p *process) Interrupt()          { p.interrupt() }
func (p *process) Kill()               { p.kill() }
func (p *process) EndInput() error     { return p.input.Close() }

func (p *process) Input(ctx context.Context, data []byte) (int, error) {
	_ = p.input.SetWriteDeadline(time.Time{})
	defer context.AfterFunc(ctx, func() { _ = p.input.SetWriteDeadline(time.Now()) })()
	return p.input.Write(data)
}

// runProgram replaces the interpreter's own way, which cannot interrupt a program without later killing it.
func (s *shell) runProgram(interrupted context.Context, args []string) error {
	s.programs.RLock()
	defer s.programs.RUnlock()
	call := interp.HandlerCtx(interrupted)
	path, err := interp.LookPathDir(call.Dir, call.Env, args[0])
	if err != nil {
		fmt.Fprintln(call.Stderr, err)
		return interp.ExitStatus(127)
	}
	cmd := exec.CommandContext(interrupted.Value(killedKey{}).(context.Context), path)
	cmd.Args, cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = args, call.Dir, call.Stdin, call.Stdout, call.Stderr
	cmd.WaitDelay = time.Second // A daemon may hold the output open.
	cmd.Env = []string{}
	for name := range call.Env.Each {
		if variable := call.Env.Get(name); variable.Exported && variable.IsSet() {
			cmd.Env = append(cmd.Env, name+"="+variable.String())
		}
	}
	if err := cmd.Start(); err != nil {
		fmt.Fprintln(call.Stderr, err)
		return interp.ExitStatus(126)
	}
	defer context.AfterFunc(interrupted, func() { _ = cmd.Process.Signal(os.Interrupt) })()
	failure, failed := errors.AsType[*exec.ExitError](cmd.Wait())
	if !failed {
		return nil
	}
	if status := failure.Sys().(syscall.WaitStatus); status.Signaled() {
		return interp.ExitStatus(128 + status.Signal())
	}
	return interp.ExitStatus(failure.ExitCode())
}
