package tools

import (
	"context"
	"encoding/json"

	"github.com/bettershell-go/bettershell/plugins/tools/internal/args"
	"github.com/bettershell-go/bettershell/plugins/tools/internal/cursor"
	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

const (
	// pageItems is the most entries in one page.
	pageItems = 100
	// listedPathBytes keeps any one entry within smallestLimit, however it is escaped.
	listedPathBytes = 900
)

// A list's cursor is the serial of its last entry, and has that entry's kind as its subject.
const (
	commandEntry = "c"
	sessionEntry = "s"
)

type commandItem struct {
	ids
	CommandPreview  string  `json:"command_preview"`
	Status          string  `json:"status"`
	ExitCode        *int64  `json:"exit_code"`
	StartedAt       string  `json:"started_at"`
	FinishedAt      *string `json:"finished_at"`
	OutputLength    int64   `json:"output_length"`
	OutputAvailable bool    `json:"output_available"`
	Cwd             string  `json:"cwd,omitempty"`
	AwaitingInput   string  `json:"awaiting_input,omitempty"`
	LeftRunning     bool    `json:"left_running,omitempty"`
}

type sessionItem struct {
	SessionName    string  `json:"session_name"`
	ShellProfile   string  `json:"shell_profile"`
	Status         string  `json:"status"`
	Cwd            string  `json:"cwd"`
	Pid            *int64  `json:"pid"`
	CommandID      *string `json:"command_id"`
	CreatedAt      string  `json:"created_at"`
	LastActivityAt string  `json:"last_activity_at"`
}

type commandList struct {
	Operation   string            `json:"operation"`
	SessionName string            `json:"session_name,omitempty"`
	Items       []json.RawMessage `json:"items"`
	paging
}

type sessionList struct {
	Operation string            `json:"operation"`
	Sessions  []json.RawMessage `json:"sessions"`
	Tasks     []json.RawMessage `json:"tasks,omitempty"`
	paging
}

type paging struct {
	NextCursor *string `json:"next_cursor"`
	Truncated  bool    `json:"truncated"`
}

// A listing collects the entries of one page.
type listing struct {
	owner, scope string
	limit        int64
	after        cursor.Cursor
	entries      []entry
	// more means that the terminal has entries beyond these.
	more bool
}

type entry struct {
	at   cursor.Cursor
	json json.RawMessage
}

// listing reads limit and list_cursor. The scope names the list, so that no other takes its cursors.
func (c *call) listing(scope string) (*listing, error) {
	l := &listing{owner: c.owner, scope: scope, limit: pageItems}
	if c.args.Has("limit") {
		l.limit = c.args.Count("limit")
	}
	if l.limit == 0 {
		return nil, args.Refuse("limit is 0; give 1 to %d, or leave it out", pageItems)
	}
	if l.limit > pageItems {
		return nil, protocol.OutputLimitExceeded.Errorf("limit is %d, above the %d that a page holds; go on with list_cursor", l.limit, pageItems)
	}
	if token := c.args.Text("list_cursor"); token != "" {
		var ok bool
		if l.after, ok = cursor.Decode(token, c.owner, scope); !ok {
			return nil, protocol.InvalidCursor.Errorf("%s is not a cursor of this list; use its last page's next_cursor, or start without one",
				args.Quote(token))
		}
	}
	return l, nil
}

func (l *listing) addCommands(ctx context.Context, terminal terminalv1.TerminalClient, req *terminalv1.ListCommandsRequest) error {
	req.Owner, req.Limit = l.owner, l.limit
	if l.after.Subject == commandEntry {
		req.After = l.after.Position
	}
	listed, err := terminal.ListCommands(ctx, req)
	for _, command := range listed.GetCommands() {
		l.entries = append(l.entries, entry{cursor.Cursor{Subject: commandEntry, Position: command.Serial}, encode(commandItem{
			ids:             idsOf(command.Target),
			CommandPreview:  commandPreview(command),
			Status:          statusOf(command),
			ExitCode:        command.ExitCode,
			StartedAt:       timestamp(command.StartedAt),
			FinishedAt:      orNull(timestamp(command.FinishedAt)),
			OutputLength:    command.OutputLength,
			OutputAvailable: command.OutputAvailable,
			Cwd:             abridge(command.Cwd, listedPathBytes),
			AwaitingInput:   word(command.Input, "INPUT_"),
			LeftRunning:     command.LeftRunning,
		})})
	}
	l.more = listed.GetMore()
	return err
}

func (l *listing) addSessions(ctx context.Context, terminal terminalv1.TerminalClient) error {
	listed, err := terminal.ListSessions(ctx, &terminalv1.ListSessionsRequest{Owner: l.owner})
	for _, session := range listed.GetSessions() {
		if session.Serial <= l.after.Position {
			continue
		}
		item := sessionItem{
			SessionName:    session.Name,
			ShellProfile:   session.Profile,
			Status:         sessionStatus(session.Status),
			Cwd:            abridge(session.Cwd, listedPathBytes),
			CommandID:      orNull(session.CommandId),
			CreatedAt:      timestamp(session.CreatedAt),
			LastActivityAt: timestamp(session.LastActivityAt),
		}
		if session.Pid != 0 {
			item.Pid = &session.Pid
		}
		l.entries = append(l.entries, entry{cursor.Cursor{Subject: sessionEntry, Position: session.Serial}, encode(item)})
	}
	return err
}

// page returns, by kind, the entries that fit in room. It takes at least one, so that paging always ends.
func (l *listing) page(room int) (map[string][]json.RawMessage, paging) {
	byKind := map[string][]json.RawMessage{commandEntry: {}, sessionEntry: {}}
	taken := 0
	for _, e := range l.entries {
		if room -= len(e.json); int64(taken) == l.limit || room < 0 && taken > 0 {
			break
		}
		byKind[e.at.Subject] = append(byKind[e.at.Subject], e.json)
		taken++
	}
	if taken == 0 || taken == len(l.entries) && !l.more {
		return byKind, paging{}
	}
	return byKind, paging{NextCursor: new(l.entries[taken-1].at.Encode(l.owner, l.scope)), Truncated: true}
}

func (c *call) listCommands(ctx context.Context) (reply, error) {
	if err := c.args.Only(`operation "list"`, "session_name", "limit", "list_cursor", "max_output_bytes"); err != nil {
		return reply{}, err
	}
	if err := c.checkBudget(); err != nil {
		return reply{}, err
	}
	session := c.args.Text("session_name")
	l, err := c.listing("commands of " + session)
	if err != nil {
		return reply{}, err
	}
	err = l.addCommands(ctx, c.terminal, &terminalv1.ListCommandsRequest{SessionName: session, NewestFirst: session == ""})
	return reply{render: func(room int) any {
		entries, next := l.page(min(room, c.chosenBudget()))
		return commandList{"list", session, entries[commandEntry], next}
	}}, err
}

// listSessions gives the sessions, oldest first, and then the tasks, newest first.
func (c *call) listSessions(ctx context.Context) (reply, error) {
	l, err := c.listing("sessions")
	if err != nil {
		return reply{}, err
	}
	if l.after.Subject != commandEntry {
		if err := l.addSessions(ctx, c.terminal); err != nil {
			return reply{}, err
		}
	}
	err = l.addCommands(ctx, c.terminal, &terminalv1.ListCommandsRequest{TasksOnly: true, NewestFirst: true})
	return reply{render: func(room int) any {
		entries, next := l.page(room)
		return sessionList{"list", entries[sessionEntry], entries[commandEntry], next}
	}}, err
}
