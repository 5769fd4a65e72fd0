package tools

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	toolsv1 "github.com/bettershell-go/bettershell/shared/proto/tools/v1"
)

// outputPreviewBytes is the most output in a notice.
const outputPreviewBytes = 4096

type finishedNotice struct {
	Type string `json:"notification_type"`
	ids
	CommandPreview    string  `json:"command_preview"`
	Status            string  `json:"status"`
	ExitCode          *int64  `json:"exit_code"`
	TerminationReason *string `json:"termination_reason"`
	outputPreview
	Signal         string `json:"signal,omitempty"`
	ShellRestarted bool   `json:"shell_restarted,omitempty"`
	LeftRunning    bool   `json:"left_running,omitempty"`
}

type awaitingNotice struct {
	Type string `json:"notification_type"`
	ids
	CommandPreview string `json:"command_preview"`
	Status         string `json:"status"`
	AwaitingInput  string `json:"awaiting_input"`
	outputPreview
	Message string `json:"message"`
}

type lostNotice struct {
	Type         string   `json:"notification_type"`
	SessionNames []string `json:"session_names"`
	// Truncated means that more sessions were lost than are named.
	Truncated bool   `json:"truncated,omitempty"`
	Message   string `json:"message"`
}

type outputPreview struct {
	OutputPreview   string `json:"output_preview"`
	OutputAvailable bool   `json:"output_available"`
	More            bool   `json:"more"`
}

func (s *server) Notices(req *toolsv1.NoticesRequest, stream grpc.ServerStreamingServer[toolsv1.Notice]) error {
	c, err := s.config()
	if err != nil {
		return err
	}
	ctx := stream.Context()
	events, err := c.terminal.Watch(ctx, &terminalv1.WatchRequest{After: req.After})
	for err == nil {
		var event *terminalv1.Event
		if event, err = events.Recv(); err != nil {
			break
		}
		// The settings may have changed since the stream began.
		if notice := s.current.Load().notice(event); notice != nil {
			err = stream.Send(notice)
		}
	}
	switch {
	case ctx.Err() != nil:
		return status.FromContextError(ctx.Err()).Err()
	case errors.Is(err, io.EOF):
		return nil
	default:
		return coded(err)
	}
}

// notice returns nil for a kind of event that a newer provider has and this plugin does not know.
func (c *config) notice(event *terminalv1.Event) *toolsv1.Notice {
	n := &toolsv1.Notice{Number: event.Number, Owner: event.Owner, Wake: c.settings.CompletionDelivery == "wakeup"}
	var render renderer
	switch kind := event.Kind.(type) {
	case *terminalv1.Event_Finished:
		n.Command, n.Summary, render = kind.Finished, summary(kind.Finished), finished(kind.Finished)
	case *terminalv1.Event_AwaitingInput:
		n.Command, n.Summary, render = kind.AwaitingInput, summary(kind.AwaitingInput), awaiting(kind.AwaitingInput)
	case *terminalv1.Event_Lost:
		n.Summary, render = "The terminal provider was lost, with its sessions and tasks", lost(kind.Lost.GetSessionNames())
	default:
		return nil
	}
	if n.Command != nil && n.Command.WakeOnCompletion != nil {
		n.Wake = *n.Command.WakeOnCompletion
	}
	n.NoticeJson = fit(smallestLimit, render)
	return n
}

func summary(command *terminalv1.Command) string {
	const textBytes = 60
	return fmt.Sprintf("%s (%s): %s", oneLine(string(command.GetText()), textBytes), idsOf(command.GetTarget()).label(), outcome(command))
}

func finished(command *terminalv1.Command) renderer {
	return func(room int) any {
		return finishedNotice{
			Type:              "shell_background_result",
			ids:               idsOf(command.GetTarget()),
			CommandPreview:    commandPreview(command),
			Status:            statusOf(command),
			ExitCode:          exitCode(command),
			TerminationReason: orNull(strings.ToUpper(word(command.GetTermination(), "TERMINATION_"))),
			outputPreview:     previewOutput(command, room),
			Signal:            command.GetSignal(),
			ShellRestarted:    command.GetShellRestarted(),
			LeftRunning:       command.GetLeftRunning(),
		}
	}
}

func awaiting(command *terminalv1.Command) renderer {
	return func(room int) any {
		return awaitingNotice{
			Type:           "shell_awaiting_input",
			ids:            idsOf(command.GetTarget()),
			CommandPreview: commandPreview(command),
			Status:         statusOf(command),
			AwaitingInput:  word(command.GetInput(), "INPUT_"),
			outputPreview:  previewOutput(command, room),
			Message:        "It is waiting for input. Answer with shell_write.",
		}
	}
}

func lost(sessions []string) renderer {
	return func(room int) any {
		named := []string{}
		for _, name := range sessions {
			if room -= len(name); room < 0 {
				break
			}
			named = append(named, name)
		}
		return lostNotice{
			Type:         "shell_provider_lost",
			SessionNames: named,
			Truncated:    len(named) < len(sessions),
			Message:      "The terminal provider ended. Your sessions, tasks and their output are gone. Create the sessions that you need again.",
		}
	}
}

func previewOutput(command *terminalv1.Command, room int) outputPreview {
	tail := lastLines(string(command.GetExcerpt()), min(room, outputPreviewBytes))
	return outputPreview{tail, command.GetOutputAvailable(), int64(len(tail)) < command.GetOutputLength()}
}
