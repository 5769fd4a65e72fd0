package provider

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc/status"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

// An execPlan is an ExecRequest that passed its checks.
type execPlan struct {
	*terminalv1.ExecRequest
	config *config
	// setup is set for a single command.
	setup  setup
	wait   wait
	clock  clock
	budget int64
}

func (s *service) Exec(ctx context.Context, req *terminalv1.ExecRequest) (report *terminalv1.Report, err error) {
	o, err := s.admitOwner(req.Owner)
	if err != nil {
		return nil, err
	}
	plan, err := checkExec(s.config.Load(), req)
	if err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, status.FromContextError(ctx.Err()).Err()
	}
	c, report, err := o.start(plan)
	if err != nil {
		return nil, err
	}
	defer func() { c.leave(report, plan.budget > 0) }()

	if report == nil {
		if report, err = c.await(ctx, plan.wait); err != nil {
			go c.stop(terminalv1.Termination_TERMINATION_COMMAND_CANCELLED, cancelGrace, c.session == nil)
			return nil, err
		}
		o.mu.Lock()
		c.background = c.running()
		c.tell(report)
		o.mu.Unlock()
	}
	c.show(report, c.log.Read(0, plan.budget))

	if state, out := report.Command, report.Output; c.session == nil && !state.Background && !state.LeftRunning && !out.Truncated && out.Omitted == 0 {
		state.WhollyReturned = true
		o.mu.Lock()
		c.whollyReturned = true
		o.mu.Unlock()
	}
	return report, nil
}

func checkExec(c *config, req *terminalv1.ExecRequest) (*execPlan, error) {
	var k checker
	plan := &execPlan{ExecRequest: req, config: c, wait: wait{always: true}}
	k.execution(c)
	k.command(req.Command)
	plan.wait.pattern = k.pattern("wait_for", req.WaitFor)

	switch {
	case req.SessionName == "":
		single := start{profile: req.Profile, cwd: req.Cwd, env: req.Env, origin: req.Origin, openStdin: req.OpenStdin}
		if req.Pty {
			single.rows, single.cols = int(c.DefaultRows), int(c.DefaultCols)
			if !c.can(terminalv1.Capability_CAPABILITY_PTY) {
				k.add(errNoTerminals("pty"))
			}
		}
		plan.setup = k.setup(c, single)
	case req.Profile != "":
		k.fail(protocol.SessionProfileNotAllowed, "shell_profile is for single commands; a session keeps the one that it was created with")
	case req.Cwd != "" || len(req.Env) > 0 || req.Pty || req.OpenStdin:
		k.fail(protocol.ArgumentsNotAllowed, "cwd, env, pty and open_stdin are for single commands; in a session, use cd and export")
	}

	runtime, inactivity := c.MaxRuntimeMs, c.DefaultInactivityMs
	if req.Background || req.WaitFor != "" {
		inactivity = c.BackgroundTimeoutMs // A quiet server must live.
	}
	if !c.AllowBackground {
		runtime, plan.wait.endless = c.ForegroundTimeoutMs, true
		if req.Background {
			k.fail(protocol.PermissionDenied, "background commands are turned off (the setting allowBackground); use run_mode wait")
		}
	}
	k.atLeast("background_timeout_ms", req.BackgroundTimeoutMs, 1)
	k.atLeast("max_runtime_ms", req.MaxRuntimeMs, 1)
	plan.wait.limit = k.duration("wait_timeout_ms", req.WaitTimeoutMs, c.DefaultWaitMs, ceiling{"waitTimeoutMs", c.WaitTimeoutMs})
	plan.clock.inactivity = k.duration("background_timeout_ms", req.BackgroundTimeoutMs, inactivity, ceiling{"backgroundTimeoutMs", c.BackgroundTimeoutMs})
	plan.clock.runtime = k.duration("max_runtime_ms", req.MaxRuntimeMs, runtime, ceiling{"maxRuntimeMs", c.MaxRuntimeMs})
	plan.budget = k.budget(c, req.MaxOutputBytes)
	return plan, k.err
}

// admitExec is called under the lock. It gives the command's session, if any; its shell; and the state that a token stands for.
func (o *owner) admitExec(plan *execPlan) (s *session, shell setup, state string, err error) {
	if plan.SessionName == "" {
		shell, state = plan.setup, startState(plan.config, "single", plan.setup)
	} else {
		if s, err = o.session(plan.SessionName); err != nil {
			return nil, shell, "", err
		}
		if err = s.checkIdle(); err != nil {
			return nil, shell, "", err
		}
		shell, state = s.setup, fmt.Sprint("session ", plan.config.fingerprint, s.serial, s.count)
	}
	if limit := plan.config.MaxConcurrentJobs; o.jobs >= limit {
		err = protocol.ResourceLimitExceeded.Errorf("%d commands are running and the limit is %d (the setting maxConcurrentJobs); wait for one, or cancel it", o.jobs, limit)
	}
	return s, shell, state, err
}

func (s *session) checkIdle() error {
	switch {
	case s.exited:
		return protocol.SessionClosed.Errorf("the shell of session %s has ended; delete the session and create it again", quote(s.name))
	case s.raw():
		return protocol.ShellNotAllowed.Errorf("session %s runs the raw program %s, which takes no commands; use shell_write", quote(s.name), s.Profile.Name)
	case s.status() == terminalv1.SessionStatus_SESSION_STATUS_BUSY:
		what := "another command"
		if last := s.latest(); last != nil && last.running() {
			what = fmt.Sprintf("command %s (%s)", last.target.CommandId, quote(string(last.text)))
		}
		return protocol.SessionBusy.Errorf("session %s is still running %s; wait for it with shell_read, answer it with shell_write, cancel it, or use another session", quote(s.name), what)
	}
	return nil
}

// start starts a command, with the caller as its first waiter. A background command's report comes from before it can have ended.
func (o *owner) start(plan *execPlan) (*command, *terminalv1.Report, error) {
	c, err := o.reserveCommand(plan)
	if err != nil {
		return nil, nil, err
	}
	defer o.starting.Done()
	var process Process
	if c.session != nil {
		process, err = c.session.shell.Run(string(plan.Command), c)
	} else {
		process, err = o.server.backend.Start(plan.setup.Launch, string(plan.Command), c)
	}
	if err == nil && process == nil {
		err = errors.New("the provider's backend gave neither a Process nor an error")
	}

	o.mu.Lock()
	defer o.mu.Unlock()
	if s := c.session; s != nil {
		close(s.starting)
		s.starting = nil
		s.exited = s.exited || protocol.CodeOf(err) == protocol.SessionClosed
	}
	if err != nil {
		o.jobs--
		c.log.Erase()
		close(c.dead)
		o.server.log.Warn("a command failed to start", "profile", c.Profile.Name, "error", err)
		if coded := protocol.AsError(err); coded != nil {
			return nil, nil, coded
		}
		return nil, nil, protocol.CommandStartFailed.Errorf("the command did not start: %v", err)
	}
	if c.session != nil {
		c.session.add(c, plan.config.MaxCommandHistory)
	} else {
		o.addTask(c, plan.config.MaxCommandHistory)
	}
	c.begin(process)
	if !plan.Background {
		return c, nil, nil
	}
	report := &terminalv1.Report{}
	c.background = true
	c.tell(report)
	return c, report, nil
}

func (o *owner) reserveCommand(plan *execPlan) (c *command, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	s, shell, state, err := o.admitExec(plan)
	if err != nil {
		return nil, err
	}
	if err := o.tokens.redeem(plan.Expect, shell, state); err != nil {
		return nil, err
	}
	if err := o.beginStart(); err != nil {
		return nil, err
	}
	if s != nil {
		c, s.starting = s.newCommand(plan.config, plan.Command), make(chan struct{})
	} else {
		c = newCommand(o, plan.config, shell, plan.Command)
		c.target = &terminalv1.Target{TaskId: o.server.newTaskID()}
	}
	o.jobs++
	c.holdsSlot, c.waiters, c.clock, c.wake = true, 1, plan.clock, plan.WakeOnCompletion
	return c, nil
}
