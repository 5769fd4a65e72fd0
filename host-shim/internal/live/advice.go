package live

import (
	"errors"
	"slices"

	toolsv1 "github.com/bettershell-go/bettershell/shared/proto/tools/v1"
	"github.com/bettershell-go/bettershell/shared/settings"
)

// WaysOut says what a user who could not be asked can do. It offers a rule only if one would help.
func WaysOut(approval *toolsv1.Approval) string {
	const mode = "change approvalMode in BetterShell's settings"
	if len(approval.GetRules()) == 0 {
		return mode
	}
	return "allow the command with `bettershell approvals add`, or " + mode
}

// KeepProvider gives next the settings that were read at the launch. The error tells the user if that undoes an edit.
func KeepProvider(next *settings.Settings, launched settings.Settings) error {
	if slices.Equal(next.Remote, launched.Remote) && slices.Equal(next.TerminalCommand, launched.TerminalCommand) {
		return nil
	}
	next.Remote, next.TerminalCommand = launched.Remote, launched.TerminalCommand
	return errors.New("the change of remote or terminalCommand needs a restart of the host; until then, commands run where they did")
}
