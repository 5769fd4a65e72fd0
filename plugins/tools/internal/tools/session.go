package tools

import (
	"context"
	"fmt"

	"github.com/bettershell-go/bettershell/plugins/tools/internal/args"
	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

func (c *config) sessionTool() tool {
	s := c.settings
	return tool{
		name: "shell_session",
		description: fmt.Sprintf("Manage persistent shell sessions (at most %d) and tasks (single commands that go on). ", s.MaxSessions) +
			"create: start a session. list: your sessions and tasks. " +
			"cancel: interrupt a target (session_name or task_id); after 2 s, kill a task, or with force a session's command. The session survives. " +
			"delete: kill all that a session or task started, and erase its output. clear: forget a finished task. resize: a target's terminal.",
		params: []args.Param{
			{Name: "operation", Required: true, Enum: []string{"create", "list", "cancel", "delete", "clear", "resize"}},
			{Name: "session_name", Help: "1-64 of A-Z a-z 0-9 _ -"},
			{Name: "shell_profile", Default: c.provider.DefaultProfile, Help: "create. " + c.profiles()},
			{Name: "cwd", Help: "create: an absolute directory. Default: the workspace"},
			{Name: "env", Type: args.Environment, Help: "create: variables to add, as strings"},
			{Name: "rows", Type: args.Count, Default: s.DefaultRows, Help: "create, resize: 1-1000"},
			{Name: "cols", Type: args.Count, Default: s.DefaultCols, Help: "create, resize: 1-1000"},
			commandIDParam,
			taskIDParam,
			{Name: "force", Type: args.Bool, Help: "cancel: kill what outlasts the interrupt"},
			limitParam,
			listCursorParam,
		},
		run: (*call).session,
	}
}

var sessionOperations = map[string]struct {
	run  func(*call, context.Context) (reply, error)
	args []string
}{
	"create": {(*call).create, []string{"session_name", "shell_profile", "cwd", "env", "rows", "cols"}},
	"list":   {(*call).listSessions, []string{"limit", "list_cursor"}},
	"cancel": {(*call).cancel, []string{"session_name", "command_id", "task_id", "force"}},
	"delete": {(*call).delete, []string{"session_name", "task_id"}},
	"clear":  {(*call).clear, []string{"task_id"}},
	"resize": {(*call).resize, []string{"session_name", "command_id", "task_id", "rows", "cols"}},
}

// A sessionResult is that of create, delete, clear or resize.
type sessionResult struct {
	Operation string `json:"operation"`
	ids
	ShellProfile string `json:"shell_profile,omitempty"`
	Status       string `json:"status"`
	Cwd          string `json:"cwd,omitempty"`
	Rows         int64  `json:"rows,omitempty"`
	Cols         int64  `json:"cols,omitempty"`
}

type cancelResult struct {
	Operation string `json:"operation"`
	Target    ids    `json:"target"`
	// TaskID repeats the target's, because prompts written for the TypeScript BetterShell look for it here.
	TaskID         string `json:"task_id,omitempty"`
	Status         string `json:"status"`
	ForceUsed      bool   `json:"force_used"`
	SessionStatus  string `json:"session_status,omitempty"`
	CommandStatus  string `json:"command_status,omitempty"`
	ExitCode       *int64 `json:"exit_code,omitempty"`
	ShellRestarted bool   `json:"shell_restarted,omitempty"`
	Message        string `json:"message,omitempty"`
}

func (c *call) session(ctx context.Context) (reply, error) {
	name := c.args.Text("operation")
	if name == "clear" && c.args.Has("session_name") {
		return reply{}, args.Refuse(`operation "clear" takes only the task_id of a finished task; to be rid of a session, use operation "delete"`)
	}
	operation := sessionOperations[name]
	if err := c.args.Only(fmt.Sprintf("operation %q", name), operation.args...); err != nil {
		return reply{}, err
	}
	return operation.run(c, ctx)
}

func (c *call) create(ctx context.Context) (reply, error) {
	if !c.args.Has("session_name") {
		return reply{}, protocol.SessionNameRequired.Errorf(`a new session needs a session_name, such as "main"`)
	}
	session, err := c.gate.OpenSession(ctx, c.request, &terminalv1.OpenSessionRequest{
		Owner:       c.owner,
		SessionName: c.args.Text("session_name"),
		Profile:     c.args.Text("shell_profile"),
		Cwd:         c.args.Text("cwd"),
		Env:         c.args.Environment("env"),
		Rows:        c.optional("rows"),
		Cols:        c.optional("cols"),
	})
	return reply{render: func(room int) any {
		return sessionResult{
			Operation:    "create",
			ids:          ids{SessionName: session.Name},
			ShellProfile: session.Profile,
			Status:       sessionStatus(session.Status),
			Cwd:          abridge(session.Cwd, room),
		}
	}}, err
}

func (c *call) cancel(ctx context.Context) (reply, error) {
	target, err := c.target()
	if err != nil {
		return reply{}, err
	}
	outcome, err := c.terminal.Cancel(ctx, &terminalv1.CancelRequest{Owner: c.owner, Target: target, Force: c.args.Bool("force")})
	if err != nil {
		return reply{}, err
	}
	command := outcome.Command
	if command != nil {
		target = command.Target
	}
	r := cancelResult{
		Operation:     "cancel",
		Target:        idsOf(target),
		TaskID:        target.GetTaskId(),
		Status:        "terminated",
		ForceUsed:     outcome.ForceUsed,
		SessionStatus: sessionStatus(outcome.SessionStatus),
		// This result takes the place of the command's notice, so it tells how the command ended.
		CommandStatus:  statusOf(command),
		ExitCode:       exitCode(command),
		ShellRestarted: command.GetShellRestarted(),
	}
	if outcome.AlreadyFinished {
		r.Status = "already-finished"
	} else if running(command) {
		r.Status, r.Message = "cancelling", "The command outlasted the interrupt. Cancel with force: true to kill it."
	}
	return fixed(r, command), nil
}

func (c *call) delete(ctx context.Context) (reply, error) {
	target, err := c.target()
	if err != nil {
		return reply{}, err
	}
	result := sessionResult{Operation: "delete", ids: idsOf(target), Status: "deleted"}
	if target.TaskId == "" {
		_, err := c.terminal.CloseSession(ctx, &terminalv1.CloseSessionRequest{Owner: c.owner, SessionName: target.SessionName})
		return fixed(result, nil), err
	}
	forgotten, err := c.terminal.Forget(ctx, &terminalv1.ForgetRequest{Owner: c.owner, TaskId: target.TaskId, Kill: true})
	return fixed(result, forgotten.GetCommand()), err
}

func (c *call) clear(ctx context.Context) (reply, error) {
	task := c.args.Text("task_id")
	if task == "" {
		return reply{}, args.Refuse(`operation "clear" needs the task_id of a finished task; operation "list" shows the tasks`)
	}
	forgotten, err := c.terminal.Forget(ctx, &terminalv1.ForgetRequest{Owner: c.owner, TaskId: task})
	return fixed(sessionResult{Operation: "clear", ids: ids{TaskID: task}, Status: "cleared"}, forgotten.GetCommand()), err
}

func (c *call) resize(ctx context.Context) (reply, error) {
	target, err := c.target()
	if err != nil {
		return reply{}, err
	}
	if !c.args.Has("rows") || !c.args.Has("cols") {
		return reply{}, args.Refuse(`operation "resize" needs both rows and cols, each from 1 to 1000`)
	}
	rows, cols := c.args.Count("rows"), c.args.Count("cols")
	_, err = c.terminal.Resize(ctx, &terminalv1.ResizeRequest{Owner: c.owner, Target: target, Rows: rows, Cols: cols})
	return fixed(sessionResult{Operation: "resize", ids: idsOf(target), Status: "resized", Rows: rows, Cols: cols}, nil), err
}
