package tools

import (
	"context"
	"fmt"

	"github.com/bettershell-go/bettershell/plugins/tools/internal/args"
	"github.com/bettershell-go/bettershell/plugins/tools/internal/keys"
	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

// answerWaitMs is how long the terminal waits for an answer when a write gives no wait of its own.
const answerWaitMs = 1000

func (c *config) writeTool() tool {
	s := c.settings
	return tool{
		name: "shell_write",
		description: "Send input to a running command and get its answer. Give session_name or task_id, and exactly one of " +
			fmt.Sprintf("text, control, keys or paste (at most %d bytes). ", s.MaxWriteBytes) +
			"Returns the output that you have not seen, once the command ends, awaits input again or matches wait_for, else after wait_ms. " +
			"If the command has ended since you last saw it, nothing is written.",
		params: []args.Param{
			sessionNameParam,
			taskIDParam,
			{Name: "text", Help: "Typed as given; each line end is Enter. At an idle session, a whole line runs as a command"},
			{Name: "submit", Type: args.Bool, Help: "Add Enter after text or paste"},
			{Name: "control", Enum: controls, Help: "On a pipe, CTRL_C interrupts and CTRL_D closes stdin"},
			{Name: "keys", Type: args.StringList, Help: "Each is one character, a byte (0x1b) or " + keys.Names + "; modifiers as in C-c, M-x, S-Up"},
			{Name: "paste", Help: "Text sent as one paste, which an editor or REPL that knows pastes does not reindent"},
			{Name: "wait_for", Help: "RE2, multi-line. Wait for output after the write to match"},
			{
				Name: "wait_ms", Type: args.Count,
				Help: fmt.Sprintf("At most %d. Default: %d, or %d with wait_for",
					s.ReadWaitMs, min(answerWaitMs, s.ReadWaitMs), min(s.DefaultWaitMs, s.ReadWaitMs)),
			},
			{
				Name: "write_timeout_ms", Type: args.Count, Default: s.WriteTimeoutMs,
				Help: fmt.Sprintf("How long delivery may take. At most %d", s.WriteTimeoutMs),
			},
			{Name: "include_output", Type: args.Bool, Default: true},
			c.budgetParam(),
		},
		run: (*call).write,
	}
}

type writeResult struct {
	ids
	Status        string `json:"status"`
	BytesWritten  int64  `json:"bytes_written"`
	TimerReset    bool   `json:"timer_reset"`
	SessionStatus string `json:"session_status,omitempty"`
	CommandStatus string `json:"command_status,omitempty"`
	ExitCode      *int64 `json:"exit_code,omitempty"`
	// Output is absent without include_output.
	Output       *string `json:"output,omitempty"`
	Truncated    bool    `json:"truncated"`
	More         bool    `json:"more"`
	OutputLength int64   `json:"output_length,omitempty"`
	NextCursor   string  `json:"next_cursor,omitempty"`
	extras
	// WaitExpired is told only of a wait_for: any other wait is expected to run out.
	WaitExpired bool   `json:"wait_expired,omitempty"`
	Message     string `json:"message,omitempty"`
}

func (c *call) write(ctx context.Context) (reply, error) {
	target, err := c.target()
	if err != nil {
		return reply{}, err
	}
	in, err := inputOf(c.args)
	if err != nil {
		return reply{}, err
	}
	req := &terminalv1.WriteRequest{
		Owner:          c.owner,
		Target:         target,
		WriteTimeoutMs: c.optional("write_timeout_ms"),
		WaitMs:         c.optional("wait_ms"),
		WaitFor:        c.args.Text("wait_for"),
		MaxOutputBytes: c.askedBudget(),
	}
	if !c.includesOutput() && c.budget() <= c.settings.OutputBytes {
		req.MaxOutputBytes = new(int64(0))
	}
	encode, err := in.fill(req)
	if err != nil {
		return reply{}, err
	}
	answer, err := c.gate.Write(ctx, c.request, req, encode)
	if err != nil {
		return reply{}, err
	}
	switch answer.Delivery {
	case terminalv1.Delivery_DELIVERY_IDLE:
		return c.writeToIdle(ctx, req, in)
	case terminalv1.Delivery_DELIVERY_LATE:
		return c.writeReply(req, answer.Report, writeResult{
			Status:  "not-written",
			Message: "The command ended before this input came, so nothing was written. Run a new command with shell_execute.",
		}), nil
	default:
		return c.writeReply(req, answer.Report, writeResult{Status: "written", BytesWritten: answer.BytesWritten, TimerReset: true}), nil
	}
}

func (c *call) includesOutput() bool { return !c.args.Says("include_output") }

// writeToIdle runs a whole line as a command, under the same checks as shell_execute.
func (c *call) writeToIdle(ctx context.Context, req *terminalv1.WriteRequest, in input) (reply, error) {
	command, err := in.command(req.Target.SessionName)
	if err != nil {
		return reply{}, err
	}
	if command == "" {
		return c.writeReply(req, &terminalv1.Report{SessionStatus: terminalv1.SessionStatus_SESSION_STATUS_IDLE}, writeResult{
			Status:  "not-written",
			Message: "The session is idle, so this input had nothing to act on.",
		}), nil
	}
	exec := &terminalv1.ExecRequest{
		Owner:          c.owner,
		SessionName:    req.Target.SessionName,
		Command:        []byte(command),
		WaitFor:        req.WaitFor,
		MaxOutputBytes: req.MaxOutputBytes,
	}
	// wait_ms has passed its own ceiling, and must not fail on that of another argument.
	if req.WaitMs != nil {
		exec.WaitTimeoutMs = new(min(*req.WaitMs, c.settings.WaitTimeoutMs))
	} else if req.WaitFor == "" {
		exec.WaitTimeoutMs = new(min(answerWaitMs, c.settings.WaitTimeoutMs))
	}
	report, err := c.gate.Exec(ctx, c.request, exec)
	if err != nil {
		return reply{}, err
	}
	line, err := in.encode(&terminalv1.Receiver{Terminal: true})
	return c.writeReply(req, report, writeResult{Status: "written", BytesWritten: int64(len(line)), TimerReset: running(report.Command)}), err
}

// writeReply completes a result that says what became of the input.
func (c *call) writeReply(req *terminalv1.WriteRequest, report *terminalv1.Report, delivery writeResult) reply {
	command := report.GetCommand()
	return reply{func(room int) any {
		r := delivery
		r.ids = idsOf(req.Target)
		if command != nil {
			r.ids = idsOf(command.Target)
		}
		r.SessionStatus = sessionStatus(report.GetSessionStatus())
		r.CommandStatus, r.ExitCode = statusOf(command), exitCode(command)
		r.extras = c.extras(report, room)
		r.WaitExpired = report.GetWaitExpired() && req.WaitFor != ""
		shown := headAndTail(report, c.budget(), room)
		r.More = shown.more
		if !c.includesOutput() {
			r.Screen = ""
			return r
		}
		r.Output, r.Truncated = &shown.text, shown.truncated
		if shown.truncated {
			r.OutputLength, r.NextCursor = command.GetOutputLength(), c.cursorAt(command, shown.end)
		}
		return r
	}, command}
}
