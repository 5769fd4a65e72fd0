package output

import (
	"fmt"

	"github.com/bettershell-go/bettershell/shared/provider/internal/escape"
)

// answer returns what a plain xterm would say to s, or "" if s is no query that it knows.
// Programs probe for newer features with a query followed by DA1, so silence is a valid "no".
func (t *terminal) answer(s *escape.Sequence) string {
	if s.Kind == escape.Colour {
		return colour(s)
	}
	if s.Kind != escape.CSI {
		return ""
	}
	type query struct {
		prefix, intermediate, final byte
		param                       int
	}
	n := s.Param(0, 0)
	switch (query{s.Prefix, s.Intermediate, s.Final, n}) {
	case query{final: 'n', param: 5}: // status
		return "\x1b[0n"
	case query{final: 'n', param: 6}:
		return "\x1b[" + t.cursor() + "R"
	case query{prefix: '?', final: 'n', param: 6}:
		return "\x1b[?" + t.cursor() + "R"
	case query{final: 'c'}: // DA1: a VT220 with colour
		return "\x1b[?62;22c"
	case query{prefix: '>', final: 'c'}: // DA2
		return "\x1b[>1;10;0c"
	case query{prefix: '>', final: 'q'}: // XTVERSION
		return "\x1bP>|BetterShell\x1b\\"
	case query{final: 't', param: 18}:
		return fmt.Sprintf("\x1b[8;%d;%dt", t.log.size.rows, t.log.size.cols)
	case query{prefix: '?', intermediate: '$', final: 'p', param: n}: // DECRQM
		return fmt.Sprintf("\x1b[?%d;%d$y", n, t.modeState(n))
	case query{intermediate: '$', final: 'p', param: n}:
		return fmt.Sprintf("\x1b[%d;0$y", n)
	}
	return ""
}

// cursor needs no emulator on the main screen, where PowerShell asks for it with every command.
func (t *terminal) cursor() string {
	locate := t.log.live.ReportCursor
	if t.log.modes.AltScreen {
		locate = t.log.screen.Cursor
	}
	row, col := locate()
	return fmt.Sprintf("%d;%d", row, col)
}

func (t *terminal) modeState(mode int) int {
	const unknown, set, reset = 0, 1, 2
	var on bool
	switch mode {
	case modeApplicationCursor:
		on = t.log.modes.ApplicationCursor
	case modeBracketedPaste:
		on = t.log.modes.BracketedPaste
	case modeAltScreenOld, modeAltScreen, modeAltScreenCursor:
		on = t.log.modes.AltScreen
	default:
		return unknown
	}
	if on {
		return set
	}
	return reset
}

// colour claims white on black.
func colour(s *escape.Sequence) string {
	answer := "\x1b]10;rgb:ffff/ffff/ffff"
	if s.Param(0, 0) == 11 {
		answer = "\x1b]11;rgb:0000/0000/0000"
	}
	if s.Final == '\a' {
		return answer + "\a"
	}
	return answer + "\x1b\\"
}
