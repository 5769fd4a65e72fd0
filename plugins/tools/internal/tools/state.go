package tools

import (
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

// previewBytes is how much of a command's text stands for it in a list or a notice.
const previewBytes = 200

// ids name a command in a result.
type ids struct {
	SessionName string `json:"session_name,omitempty"`
	CommandID   string `json:"command_id,omitempty"`
	TaskID      string `json:"task_id,omitempty"`
}

func idsOf(t *terminalv1.Target) ids {
	return ids{t.GetSessionName(), t.GetCommandId(), t.GetTaskId()}
}

// label names the command in a line of prose.
func (i ids) label() string {
	if i.TaskID != "" {
		return "task " + i.TaskID
	}
	return "session " + i.SessionName + ", command " + i.CommandID
}

// extras are what a result about a command tells only when there is something to tell.
type extras struct {
	Signal         string  `json:"signal,omitempty"`
	AwaitingInput  string  `json:"awaiting_input,omitempty"`
	Matched        *string `json:"matched,omitempty"`
	Screen         string  `json:"screen,omitempty"`
	Cwd            string  `json:"cwd,omitempty"`
	ShellRestarted bool    `json:"shell_restarted,omitempty"`
	LeftRunning    bool    `json:"left_running,omitempty"`
	DroppedBytes   int64   `json:"dropped_bytes,omitempty"`
}

func (c *call) extras(report *terminalv1.Report, room int) extras {
	command := report.GetCommand()
	x := extras{
		Signal:         command.GetSignal(),
		AwaitingInput:  word(command.GetInput(), "INPUT_"),
		Cwd:            abridge(command.GetNewCwd(), room),
		ShellRestarted: command.GetShellRestarted(),
		LeftRunning:    command.GetLeftRunning(),
		DroppedBytes:   report.GetOutput().GetDropped(),
	}
	if report.Matched != nil {
		x.Matched = new(preview(string(report.Matched), room))
	}
	x.Screen, _ = screenText(report.Display, min(room, c.chosenBudget()))
	return x
}

// word spells a value of the protocol as results do: STATUS_RUNNING is "running", and an unspecified one is "".
func word[E interface {
	~int32
	String() string
}](value E, prefix string) string {
	if value == 0 {
		return ""
	}
	return strings.ToLower(strings.TrimPrefix(value.String(), prefix))
}

func statusOf(command *terminalv1.Command) string { return word(command.GetStatus(), "STATUS_") }

func sessionStatus(status terminalv1.SessionStatus) string { return word(status, "SESSION_STATUS_") }

func running(command *terminalv1.Command) bool {
	return command.GetStatus() == terminalv1.Status_STATUS_RUNNING
}

// exitCode is nil if there is none.
func exitCode(command *terminalv1.Command) *int64 {
	if command == nil {
		return nil
	}
	return command.ExitCode
}

func commandPreview(command *terminalv1.Command) string {
	return preview(string(command.GetText()), previewBytes)
}

func timestamp(t *timestamppb.Timestamp) string {
	if t == nil {
		return ""
	}
	return t.AsTime().Format("2006-01-02T15:04:05.000Z07:00")
}

// orNull is for a field that is always there, and null when it has no value.
func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
