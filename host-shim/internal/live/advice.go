package live

import toolsv1 "github.com/bettershell-go/bettershell/shared/proto/tools/v1"

// WaysOut says what a user who could not be asked can do. It offers a rule only if one would help.
func WaysOut(approval *toolsv1.Approval) string {
	const mode = "change approvalMode in BetterShell's settings"
	if len(approval.GetRules()) == 0 {
		return mode
	}
	return "allow the command with `bettershell approvals add`, or " + mode
}
