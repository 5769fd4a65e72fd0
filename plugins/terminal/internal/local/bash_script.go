//go:build unix

package local

import (
	_ "embed"
	"regexp"
	"strconv"
	"strings"
)

//go:embed session.bash
var bashStartup string

// bashStateFD is where session.bash expects the file of saved states.
// Its descriptors are high enough to stay clear of scripts, and low enough for ulimit -n 64.
const bashStateFD = 30

const (
	// A RETURN trap that a function left would run at the end of every later command.
	bashSaveLine    = "\\builtin trap - RETURN; __bs_save\n"
	bashWatchLine   = "__bs_watch\n"
	bashUnwatchLine = "__bs_unwatch\n"
)

var (
	// Not `docker exec`, and not `exec 3>file`.
	watchedCommand = regexp.MustCompile(`(^|[\n;&|{)]|\b(then|else|do)\b)[ \t]*` +
		`(exec[ \t]+[^0-9<>{& \t]|trap[ \t](?s:.*)\b(?i:EXIT|ERR|0)\b|set[ \t]+-([a-zA-Z]*E|o[ \t]+errtrace))`)
	tracingTrap = regexp.MustCompile(`\btrap[ \t](?s:.*)[ \t](DEBUG|RETURN)([\s;&)}]|$)`)
	// A here-document, or an operator at the end, might take in the text that follows.
	openEnded = regexp.MustCompile(`<<|(&&|\||\\)\s*$`)
)

// droppingReturnTrap is for a command that may leave a RETURN trap, which would run once more as the sourcing ends.
func droppingReturnTrap(command string) string {
	if openEnded.MatchString(command) {
		return command
	}
	return command + "\n" + `{ __bs_status=$?; \builtin trap - RETURN; \builtin return $__bs_status; } 2>/dev/null`
}

// needsWatch guesses whether a command replaces the shell or its traps, or asks for set -E. A wrong yes makes the command slower;
// a wrong no loses what it changed if the shell ends. Watching would alter how DEBUG and RETURN traps work.
func needsWatch(command string) bool {
	has := func(word string) bool { return strings.Contains(command, word) }
	return (has("exec") || has("trap") || has("set")) && watchedCommand.MatchString(command) && !tracingTrap.MatchString(command)
}

// These make the terminal a command's stdin, stdout and stderr.
// Naming descriptors 28 and 29 makes bash put them back afterwards, whatever the command does to them.
// It keeps the originals above the descriptor that is copied. Any other redirection of an open one would take 10 from the command.
const bashInAndOut, bashErrors = ` 0<&29 1>&29`, ` 2>&29 29>&28 28>&29`

// bashCommandLines runs a command as a sourced here-string.
// Unlike eval, sourcing keeps a command such as `set -o vi` from corrupting the shell's own input.
func bashCommandLines(tag string, lastCode int, command string) []byte {
	const source = `\builtin . /dev/fd/27`
	traced, plain := source+bashErrors, source
	if strings.Contains(command, "ulimit") {
		// It must come before bash tries to put 28 and 29 back. With hardly a descriptor left, even its redirection fails.
		const check = `; { __bs_check_limit $?; } 2>/dev/null || \builtin exit`
		traced, plain = source+` 2>&29`+check, source+check
	}
	// Bash undoes a builtin's redirections before it runs the EXIT trap of a set -e failure, in subshells too, but not a group's.
	// Only under set -x does the builtin have stderr's, since its trace would show. The && keeps its status from running an ERR trap again.
	run := `{ case $- in *x*) ` + traced + `;; *) { ` + plain + `; }` + bashErrors + `;; esac && \:; }` + bashInAndOut + ` 27<<<`
	lines := make([]byte, 0, 384+len(command))
	lines = append(lines, "__bs_start '"+tag+"' "+strconv.Itoa(lastCode)+` && \:; `+run...)
	return append(appendBashQuoted(lines, command), bashEndLine(tag)...)
}

// bashEndLine starts with a line end, which finishes whatever an interrupt left half read.
func bashEndLine(tag string) string { return "\n__bs_end '" + tag + "'\n" }

// appendBashQuoted makes text one word of plain ASCII. Even a part of that word, should a stray signal make
// bash drop its start, has no blank or operator, and so cannot be a command.
func appendBashQuoted(to []byte, text string) []byte {
	to = append(to, "$'"...)
	for _, b := range []byte(text) {
		if 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '+' <= b && b <= ':' || b == '_' {
			to = append(to, b)
		} else {
			to = append(to, '\\', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
		}
	}
	return append(to, '\'')
}

func bashQuoted(text string) string { return string(appendBashQuoted(nil, text)) }
