package bridge

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/bettershell-go/bettershell/shared/host"
	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

// pushInterval is the least time between two pushes of one command's output. With outputBytes, it bounds their rate.
const pushInterval = 50 * time.Millisecond

type output struct {
	ID json.RawMessage `json:"id"`
	// Text follows that of the last push.
	Text string `json:"text"`
	// Unsettled follows Text, may yet be redrawn, and replaces that of the last push.
	Unsettled string `json:"unsettled"`
}

// A follower pushes one command's output until it ends. It only peeks, so the owner's notices and reads are unaffected.
type follower struct {
	*server
	terminal terminalv1.TerminalClient
	id       json.RawMessage
	owner    string
	// last is the command as last seen. Before the first read, it holds only the target.
	last *terminalv1.Command

	settled, end int64
	unsettled    string
}

func (s *server) follow(r request) (task, error) {
	var params struct {
		owned
		Target  target `json:"target"`
		NewOnly bool   `json:"new_only"`
	}
	err := params.decode(r, &params)
	t := &terminalv1.Target{SessionName: params.Target.SessionName, CommandId: params.Target.CommandID, TaskId: params.Target.TaskID}
	return s.onHost(params.Owner, func(ctx context.Context, h *host.Host) (any, error) {
		f := follower{server: s, terminal: h.Terminal(), id: r.ID, owner: params.Owner, last: &terminalv1.Command{Target: t}}
		err := f.run(ctx, params.NewOnly)
		if f.last.Uid != "" && erased(err) {
			f.last.Status, f.last.Termination = terminalv1.Status_STATUS_CANCELLED, terminalv1.Termination_TERMINATION_SESSION_CLOSED
			if t.TaskId != "" {
				f.last.Termination = terminalv1.Termination_TERMINATION_COMMAND_CANCELLED
			}
			err = nil
		}
		return outcome{Command: commandOf(f.last)}, err
	}), err
}

// erased reports whether err means that a command which was there has been deleted.
func erased(err error) bool {
	switch protocol.CodeOf(err) {
	case protocol.SessionNotFound, protocol.CommandNotFound, protocol.TaskNotFound, protocol.InvalidCursor:
		return true
	default:
		return false
	}
}

func (f *follower) run(ctx context.Context, newOnly bool) error {
	for {
		read, err := f.latest(ctx)
		if err != nil {
			return err
		}
		next, changed := f.advance(read)
		if changed && !newOnly {
			f.push("output", next)
		}
		newOnly = false
		switch {
		case !f.running():
			if f.end >= f.last.OutputLength || !changed {
				return nil
			}
		case changed:
			// No wait follows, because it would not notice a redraw made during the pause.
			time.Sleep(pushInterval)
		default:
			if err := f.awaitChange(ctx); err != nil {
				return err
			}
		}
	}
}

func (f *follower) running() bool { return f.last.Status == terminalv1.Status_STATUS_RUNNING }

// latest reads what has not settled yet, or as much of its end as one read can hold.
func (f *follower) latest(ctx context.Context) (*terminalv1.Output, error) {
	for {
		if _, err := f.peek(ctx, &terminalv1.ReadRequest{MaxOutputBytes: new(int64(0))}); err != nil {
			return nil, err
		}
		length, budget := f.last.OutputLength, f.plugins.current.Load().settings.OutputBytes
		read, err := f.peek(ctx, &terminalv1.ReadRequest{Offset: min(max(f.settled, length-budget), length)})
		// A redraw may have shortened the text between the two.
		if protocol.CodeOf(err) != protocol.InvalidCursor {
			return read, err
		}
	}
}

func (f *follower) awaitChange(ctx context.Context) error {
	wait := f.plugins.current.Load().settings.ReadWaitMs
	_, err := f.peek(ctx, &terminalv1.ReadRequest{Offset: f.end, WaitMs: &wait, MaxOutputBytes: new(int64(0))})
	// A redraw can shorten the text, and a change of settings the longest wait.
	if code := protocol.CodeOf(err); code == protocol.InvalidCursor || code == protocol.TimeoutLimitExceeded {
		return nil
	}
	return err
}

func (f *follower) peek(ctx context.Context, read *terminalv1.ReadRequest) (*terminalv1.Output, error) {
	read.Owner, read.Target, read.Uid = f.owner, f.last.Target, f.last.Uid
	read.View, read.Peek = terminalv1.View_VIEW_INCREMENTAL, true
	report, err := f.terminal.Read(ctx, read)
	if report.GetCommand() != nil {
		f.last = report.Command
	}
	return report.GetOutput(), err
}

// advance splits what was read into the part that is final and the part that must be read again.
func (f *follower) advance(read *terminalv1.Output) (next output, changed bool) {
	text := read.GetText()
	final := int64(len(text))
	if f.running() {
		final = min(max(read.GetSettled()-read.GetOffset(), 0), final)
	}
	next = output{f.id, string(text[:final]), string(text[final:])}
	if skipped := read.GetOffset() - f.settled; skipped > 0 {
		next.Text = fmt.Sprintf("\n[%d bytes left out]\n%s", skipped, next.Text)
	}
	changed = next.Text != "" || next.Unsettled != f.unsettled
	f.settled, f.end, f.unsettled = read.GetOffset()+final, read.GetEnd(), next.Unsettled
	return next, changed
}
