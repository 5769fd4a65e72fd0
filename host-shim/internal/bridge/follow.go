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

func (f *follower) run(ctx context.Context, skip bool) error {
	for ; ; skip = false {
		report, err := f.peek(ctx, &terminalv1.ReadRequest{Offset: f.settled})
		if err != nil {
			return err
		}
		if next, changed := f.advance(report.GetOutput()); changed && !skip {
			f.push("output", next)
			if f.running() {
				time.Sleep(pushInterval)
			}
		}
		if !f.running() {
			return nil
		}
		if err := f.awaitChange(ctx); err != nil {
			return err
		}
	}
}

func (f *follower) running() bool { return f.last.Status == terminalv1.Status_STATUS_RUNNING }

func (f *follower) awaitChange(ctx context.Context) error {
	wait := f.plugins.current.Load().settings.ReadWaitMs
	_, err := f.peek(ctx, &terminalv1.ReadRequest{Offset: f.end, WaitMs: &wait, MaxOutputBytes: new(int64(0))})
	// A redraw can shorten the text, and a change of settings the longest wait.
	if code := protocol.CodeOf(err); code == protocol.InvalidCursor || code == protocol.TimeoutLimitExceeded {
		return nil
	}
	return err
}

func (f *follower) peek(ctx context.Context, read *terminalv1.ReadRequest) (*terminalv1.Report, error) {
	read.Owner, read.Target, read.Uid, read.Peek = f.owner, f.last.Target, f.last.Uid, true
	report, err := f.terminal.Read(ctx, read)
	if report.GetCommand() != nil {
		f.last = report.Command
	}
	return report, err
}

// advance splits what was read into the part that is final and the part that must be read again.
func (f *follower) advance(read *terminalv1.Output) (next output, changed bool) {
	text, piece := "", read.GetText()
	if read.GetOmitted() > 0 {
		text, piece = fmt.Sprintf("%s\n[%d bytes left out]\n", piece, read.Omitted), read.Tail
	}
	open := int64(0)
	if f.running() {
		open = min(max(read.GetEnd()-read.GetSettled(), 0), int64(len(piece)))
	}
	cut := int64(len(piece)) - open
	next = output{f.id, text + string(piece[:cut]), string(piece[cut:])}
	changed = next.Text != "" || next.Unsettled != f.unsettled
	f.settled, f.end, f.unsettled = read.GetEnd()-open, read.GetEnd(), next.Unsettled
	return next, changed
}
