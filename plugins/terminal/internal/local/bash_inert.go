//go:build unix

package local

import (
	"bytes"
	"slices"
	"strings"
)

// maxInert is the longest command worth examining.
const maxInert = 1 << 10

// Bash's keywords and builtins, less those that only print, test or signal.
var statefulWords = strings.Fields(`. alias bind builtin case cd command compgen complete coproc declare dirs do done elif else enable
	esac eval exec export fc fi for function getopts history if let local mapfile popd printf pushd read readarray readonly select set
	shift shopt source then time trap typeset umask unalias unset until wait while`)

// inert reports whether a command, such as `git status | head`, cannot have changed what __bs_save records.
// Saving takes longer than running such a command. In doubt the answer is no.
func (s *bashState) inert(command string) bool {
	if len(command) > maxInert || strings.ContainsAny(command, "$`({") {
		return false
	}
	// A separator inside quotes only yields more names to doubt.
	for part := range strings.FieldsFuncSeq(strings.ReplaceAll(command, ">&", ">"), isSeparator) {
		name, _, _ := strings.Cut(strings.TrimLeft(part, " \t"), " ")
		if name != "" && (strings.ContainsFunc(name, isSpecial) || slices.Contains(statefulWords, name) || s.defines(name)) {
			return false
		}
	}
	return true
}

func isSeparator(r rune) bool { return r == ';' || r == '&' || r == '|' || r == '\n' }

func isSpecial(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '-' || r > '9') && r != '_'
}

// defines reports whether the last saved state has a function or an alias of this name.
func (s *bashState) defines(name string) bool {
	return s.last == nil || bytes.Contains(s.last, []byte(name+" () \n")) || bytes.Contains(s.last, []byte("alias "+name+"="))
}
