package policy

import terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"

// A FileChange is what a command's text says that it does to a file.
type FileChange struct{ Verb, Path string }

// Files lists the changes that a command's text names.
func Files(string, terminalv1.Dialect) []FileChange { return nil }
