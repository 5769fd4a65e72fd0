//go:build unix

package local

import (
	"bytes"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
)

// A bashState is the file to which __bs_save appends, after a command and at exit.
// Appending means that a shell killed while it saves leaves the state before.
type bashState struct {
	file *os.File
	// last stands in for the file when that has no whole state.
	last []byte
}

// take moves the last whole state from the file to memory. The shell must not be saving.
func (s *bashState) take() {
	size, err := s.file.Seek(0, io.SeekEnd)
	if err != nil || size == 0 {
		return
	}
	all := make([]byte, size)
	n, _ := s.file.ReadAt(all, 0)
	if end := bytes.LastIndex(all[:n], []byte("\x00>\x00")); end >= 0 {
		if start := bytes.LastIndex(all[:end], []byte("\x00<\x00")); start >= 0 {
			s.last = all[start+3 : end]
		}
	}
	_ = s.file.Truncate(0)
	_, _ = s.file.Seek(0, io.SeekStart) // The shell shares this offset.
}

var (
	// Variables that describe one bash process, and must not pass to the next.
	processVariable = regexp.MustCompile(`(?m)^declare -\S+ (_|__bs_\w+|BASH|BASHOPTS|BASHPID|BASH_(ALIASES|ARG[CV]0?|CMDS|COMMAND|LINENO|MONOSECONDS|SOURCE|SUBSHELL|VERSINFO|VERSION)|COLUMNS|DIRSTACK|EPOCH(REALTIME|SECONDS)|E?UID|FUNCNAME|GROUPS|HISTCMD|LINENO|LINES|PIPESTATUS|PPID|PWD|S?RANDOM|SECONDS|SHELLOPTS)(=.*)?\n`)
	optionList      = regexp.MustCompile(`(?m)^declare -\S+ (BASHOPTS|SHELLOPTS)="([a-z0-9_:-]*)"$`)
	// Options that would end the new shell or upset its input.
	unsafeOptions = []string{"errexit", "onecmd", "noexec", "emacs", "vi", "history", "histexpand", "functrace"}
)

// replay gives the commands that bring a new shell, started with env, to the last saved state.
// They are separate so that a syntax error in one spares the others.
func (s *bashState) replay(env []string) []string {
	s.take()
	parts := strings.Split(string(s.last), "\x00")
	if len(parts) != 4 {
		return nil
	}
	dir, variables, functions, aliases := parts[0], parts[1], parts[2], parts[3]
	var unset, shopts, options strings.Builder
	for _, entry := range env {
		unset.WriteString(`\builtin unset -v ` + bashQuoted(variableName(entry)) + "\n")
	}
	for _, list := range optionList.FindAllStringSubmatch(variables, -1) {
		for option := range strings.SplitSeq(list[2], ":") {
			if list[1] == "BASHOPTS" {
				shopts.WriteString(`\builtin shopt -s ` + option + "\n")
			} else if !slices.Contains(unsafeOptions, option) {
				options.WriteString(`\builtin set -o ` + option + "\n")
			}
		}
	}
	return []string{
		unset.String() + `\builtin cd -- ` + bashQuoted(dir) + " || \\builtin cd .\n\\builtin export PWD\n" + shopts.String() + processVariable.ReplaceAllString(variables, ""),
		"\\builtin shopt -s extglob\n" + functions, // One may have been defined while that was on.
		aliases,
		"\\builtin shopt -u extglob\n" + shopts.String() + options.String(),
	}
}
