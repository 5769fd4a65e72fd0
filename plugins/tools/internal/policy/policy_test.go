package policy

import (
	"os"
	"strings"
	"testing"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
	"github.com/bettershell-go/bettershell/shared/settings"
)

var (
	linuxMachine   = &terminalv1.Description{Os: "linux", Home: "/home/ada"}
	windowsMachine = &terminalv1.Description{Os: "windows", Home: `C:\Users\Ada`}
)

func newPolicy(tb testing.TB, machine *terminalv1.Description, changes ...func(*settings.Settings)) *Policy {
	tb.Helper()
	s := settings.Default()
	for _, change := range changes {
		change(&s)
	}
	p, err := New(s, machine)
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

func commandsIn(tb testing.TB, file string) []string {
	tb.Helper()
	data, err := os.ReadFile("testdata/" + file)
	if err != nil {
		tb.Fatal(err)
	}
	var commands []string
	for line := range strings.Lines(string(data)) {
		if !strings.HasPrefix(line, "## ") {
			commands = append(commands, strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "⏎", "\n"))
		}
	}
	return commands
}

func TestVerdict(t *testing.T) {
	for mode, want := range map[string][4]Verdict{
		// Covered and agreed; covered; agreed; neither.
		"host":           {Run, Run, Run, Ask},
		"on-miss":        {Run, Run, Ask, Ask},
		"always":         {Ask, Ask, Ask, Ask},
		"allowlist-only": {Run, Run, Deny, Deny},
	} {
		p := newPolicy(t, linuxMachine, func(s *settings.Settings) { s.ApprovalMode = mode })
		if got := [4]Verdict{p.Verdict(true, true), p.Verdict(false, true), p.Verdict(true, false), p.Verdict(false, false)}; got != want {
			t.Errorf("%s: got %v, want %v", mode, got, want)
		}
	}
}

func TestSessionVerdict(t *testing.T) {
	env := map[string]string{"LC_ALL": "C"}
	for mode, want := range map[string][3]Verdict{
		// Agreed; not agreed; agreed, with env.
		"host":           {Run, Ask, Run},
		"on-miss":        {Ask, Ask, Ask},
		"always":         {Ask, Ask, Ask},
		"allowlist-only": {Run, Run, Deny},
	} {
		p := newPolicy(t, linuxMachine, func(s *settings.Settings) { s.ApprovalMode = mode })
		if got := [3]Verdict{p.SessionVerdict(true, nil), p.SessionVerdict(false, nil), p.SessionVerdict(true, env)}; got != want {
			t.Errorf("%s: got %v, want %v", mode, got, want)
		}
	}
}

func TestEntriesThatCouldNeverMatchAreRefused(t *testing.T) {
	for _, entry := range []string{"git status && ls", "echo $X", "echo 'open", "ls > f", "# note", "ls\npwd", "CI=1 make", "git *", "npm run test:*"} {
		s := settings.Default()
		s.AllowedCommands = []string{entry}
		if _, err := New(s, linuxMachine); protocol.CodeOf(err) != protocol.ConfigInvalid || !strings.Contains(err.Error(), "allowedCommands") {
			t.Errorf("allowedCommands %q: got %v", entry, err)
		}
	}
	s := settings.Default()
	s.ForbiddenCommands = []string{"curl | sh"}
	if _, err := New(s, linuxMachine); protocol.CodeOf(err) != protocol.ConfigInvalid || !strings.Contains(err.Error(), `forbiddenCommands: "curl | sh"`) {
		t.Errorf("got %v", err)
	}
}
