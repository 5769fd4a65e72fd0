package tools

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bettershell-go/bettershell/plugins/tools/internal/policy"
	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	toolsv1 "github.com/bettershell-go/bettershell/shared/proto/tools/v1"
)

// The history text may be shown to a model at every step, so each of its parts is bounded, and so is the whole.
const (
	historyBytes    = 8192
	historyCommands = 10
	historySessions = 16
	historyFiles    = 5
	// historyTextBytes bounds one command, path or excerpt. It is halved until the whole fits.
	historyTextBytes = 160
)

// A history is what an owner has and has done.
type history struct {
	sessions []*terminalv1.Session
	running  *terminalv1.ListCommandsResponse
	// recent is oldest first.
	recent []*terminalv1.Command
}

func (s *server) Context(ctx context.Context, req *toolsv1.ContextRequest) (*toolsv1.ContextResponse, error) {
	c, err := s.config()
	if err != nil {
		return nil, err
	}
	h, err := c.history(ctx, req.Owner)
	if err != nil {
		return nil, coded(err)
	}
	text := h.text(historyTextBytes)
	for room := historyTextBytes / 2; len(text) > historyBytes && room > 0; room /= 2 {
		text = h.text(room)
	}
	return &toolsv1.ContextResponse{Text: strings.ToValidUTF8(text, "\uFFFD")}, nil
}

func (c *config) history(ctx context.Context, owner string) (history, error) {
	sessions, err := c.terminal.ListSessions(ctx, &terminalv1.ListSessionsRequest{Owner: owner})
	if err != nil {
		return history{}, err
	}
	live, err := c.terminal.ListCommands(ctx, &terminalv1.ListCommandsRequest{
		Owner: owner, RunningOnly: true, NewestFirst: true, Limit: historyCommands,
	})
	if err != nil {
		return history{}, err
	}
	// The longer excerpt shows where its last lines start.
	recent, err := c.terminal.ListCommands(ctx, &terminalv1.ListCommandsRequest{
		Owner: owner, NewestFirst: true, Limit: historyCommands, ExcerptBytes: 2 * historyTextBytes,
	})
	slices.Reverse(recent.GetCommands())
	return history{sessions.Sessions, live, recent.GetCommands()}, err
}

// text holds no time that depends on when it is asked for, so that a host can tell whether anything changed.
func (h history) text(room int) string {
	var b strings.Builder
	if len(h.sessions) > 0 {
		b.WriteString("Shell sessions:\n")
	}
	for _, s := range h.sessions[:min(len(h.sessions), historySessions)] {
		fmt.Fprintf(&b, "- %s (%s, %s) in %s\n", s.Name, preview(s.Profile, room), sessionStatus(s.Status), quotedPath(s.Cwd, room))
	}
	if rest := len(h.sessions) - historySessions; rest > 0 {
		fmt.Fprintf(&b, "- and %d more, which shell_session lists\n", rest)
	}
	if len(h.running.Commands) > 0 {
		b.WriteString("Running:\n")
	}
	for _, command := range h.running.Commands {
		fmt.Fprintf(&b, "- %s: %s since %s, %s\n",
			idsOf(command.Target).label(), oneLine(string(command.Text), room), startTime(command), outcome(command))
	}
	if h.running.More {
		b.WriteString("- and more, which shell_read lists\n")
	}
	if len(h.recent) > 0 {
		b.WriteString("Last commands, oldest first:\n")
	}
	for _, command := range h.recent {
		writeCommand(&b, command, room)
	}
	return b.String()
}

func writeCommand(b *strings.Builder, command *terminalv1.Command, room int) {
	fmt.Fprintf(b, "- %s %s, in %s: %s, %s\n", startTime(command), idsOf(command.Target).label(),
		quotedPath(command.Cwd, room), oneLine(string(command.Text), room), outcome(command))
	if tail := lastLines(string(command.Excerpt), room); strings.TrimSpace(tail) != "" {
		label := "output"
		if int64(len(tail)) < command.OutputLength {
			label = "output ends"
		}
		fmt.Fprintf(b, "  %s: %q\n", label, strings.TrimSpace(tail))
	}
	files := policy.Files(string(command.Text), command.Dialect)
	var changes []string
	for _, file := range files[:min(len(files), historyFiles)] {
		changes = append(changes, file.Verb+" "+quotedPath(file.Path, room))
	}
	if rest := len(files) - historyFiles; rest > 0 {
		changes = append(changes, fmt.Sprintf("and %d more", rest))
	}
	if changes != nil {
		fmt.Fprintf(b, "  files: %s\n", strings.Join(changes, ", "))
	}
}

// outcome says in a few words how a command stands.
func outcome(command *terminalv1.Command) string {
	text := statusOf(command)
	if command.ExitCode != nil {
		text += fmt.Sprintf(" with exit code %d", *command.ExitCode)
	}
	if command.Input != terminalv1.Input_INPUT_UNSPECIFIED {
		text += ", awaiting input"
	}
	if command.LeftRunning {
		text += ", left processes running"
	}
	return text
}

func startTime(command *terminalv1.Command) string {
	return command.StartedAt.AsTime().Format(time.RFC3339)
}

// oneLine quotes the start of a user's text, so that it cannot pass for a line of ours.
func oneLine(text string, room int) string { return strconv.Quote(preview(text, room)) }

func quotedPath(path string, room int) string { return strconv.Quote(abridge(path, room)) }
