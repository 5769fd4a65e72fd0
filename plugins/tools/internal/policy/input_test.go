package policy

import (
	"strings"
	"testing"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/settings"
)

// running describes a terminal whose first program is in the foreground and is reading.
func running(programs ...string) *terminalv1.Facts {
	receiver := &terminalv1.Receiver{Delivery: terminalv1.Delivery_DELIVERY_WRITTEN, Terminal: true, Input: terminalv1.Input_INPUT_TEXT}
	for i, program := range programs {
		receiver.Programs = append(receiver.Programs, &terminalv1.Program{Argv: strings.Fields(program), Foreground: i == 0})
	}
	return &terminalv1.Facts{Dialect: bash, Receiver: receiver}
}

func typed(data string) *terminalv1.WriteRequest {
	return &terminalv1.WriteRequest{Input: &terminalv1.WriteRequest_Data{Data: []byte(data)}}
}

func refusesInput(p *Policy, data string, endOfInput bool, facts *terminalv1.Facts) bool {
	req := typed(data)
	if endOfInput {
		req.Input = &terminalv1.WriteRequest_EndOfInput{EndOfInput: true}
	}
	script := p.Input(req, facts, "").Script
	return script != nil && p.Forbid(script) != nil
}

func TestWhichProgramsRunTheirInput(t *testing.T) {
	p := newPolicy(t, linuxMachine)
	for _, c := range []struct {
		asks, judged bool
		programs     []string
	}{
		{true, true, []string{
			"bash", "-bash", "/bin/sh -i", "bash --norc --rcfile x", "bash -o vi", "bash -s a", "zsh -l", "busybox sh", "env A=1 bash", "pwsh -NoLogo", "pwsh -NoExit -File x.ps1", `C:\Windows\CMD.EXE /k dir`,
			"sudo -i", "sudo -u a -s", "sudo bash", "sudo su -", "su", "chroot /mnt", "ssh -p 22 host", "docker exec -it c sh", "docker run -it python:3 bash", "kubectl exec -it p -- bash", "tmux",
		}},
		{true, false, []string{
			"python3", "/usr/bin/python3.12 -q", "python -i x.py", "python3 -", "python3 -m pdb x.py", "python3 /usr/bin/ipython", "python manage.py shell", "sudo python3",
			"node", "node -r x", "deno repl", "irb", "php -a", "perl -de0", "sqlite3 a.db", "psql db", "gdb a.out", "ssh host python3", "docker exec -it c psql",
		}},
		{false, false, []string{
			"bash ask.sh", "/bin/sh -e ./configure", "bash -c read", "python3 ask.py", "python3 -u ask.py -i", "python3 -c input()", "python3 -m pip uninstall x", "node ask.js", "pwsh -File ask.ps1",
			"cmd /c ask.bat", "sudo apt install x", "sudo -i apt install x", "docker system prune", "rm -i x", "git add -p", "vi x", "less x", "cat", "ssh-keygen",
		}},
	} {
		for _, program := range c.programs {
			asks, judged := p.Input(typed("y\r"), running(program), "").NeedsApproval, refusesInput(p, "shutdown\r", false, running(program))
			if asks != c.asks || judged != c.judged {
				t.Errorf("%s: asks %v, judged %v; want %v, %v", program, asks, judged, c.asks, c.judged)
			}
		}
	}
}

func TestWhichInputNeedsApproval(t *testing.T) {
	unknown, secret, raw := running(), running("sudo -i"), running()
	unknown.Receiver.ProgramsUnknown = true
	secret.Receiver.Input = terminalv1.Input_INPUT_SECRET
	raw.Dialect = terminalv1.Dialect_DIALECT_RAW
	for _, c := range []struct {
		mode, data string
		facts      *terminalv1.Facts
		want       bool
	}{
		{"shells", "x", running("bash"), true},
		{"shells", " ", running("bash"), true},
		{"shells", "\x1b[200~ls\x1b[201~", running("bash"), true},
		{"shells", "\x1b[ls", running("bash"), true},
		{"shells", "\r\t\x03\x04\x7f\x1b\x1b[A\x1bOB\x1b[1;5C\x1b[15~", running("bash"), false},
		{"shells", "y\r", running("sleep 9", "bash"), true},
		{"shells", "y\r", running(), false},
		{"shells", "y\r", unknown, true},
		{"shells", "y\r", raw, true},
		{"all", "y\r", running("rm -i x"), true},
		{"all", "\r", running("rm -i x"), false},
		{"all", "hunter2\r", secret, false},
		{"shells", "hunter2\rls\r", secret, true},
		{"none", "ls\r", running("bash"), false},
	} {
		p := newPolicy(t, linuxMachine, func(s *settings.Settings) { s.ApproveInput = c.mode })
		in := p.Input(typed(c.data), c.facts, "")
		if in.NeedsApproval != c.want {
			t.Errorf("%s: %q to %v: got %v", c.mode, c.data, c.facts.GetReceiver(), in.NeedsApproval)
		}
		if prompt := InputPrompt(in, nil, c.facts); strings.Contains(prompt, "hunter2") {
			t.Errorf("the prompt shows a secret:\n%s", prompt)
		}
	}
}

func TestTypedLines(t *testing.T) {
	p := newPolicy(t, linuxMachine, func(s *settings.Settings) { s.ApproveInput = "none" })
	for _, c := range []struct {
		pending, data string
		refused       bool
	}{
		{"", "ls\rreboot\r", true},
		{"", "fi\rreboot\r", true},
		{"", "if true\rthen reboot\r", true},
		{"", "rm -rf \\\r/\r", true},
		{"reb", "oot\r", true},
		{"reboot", "\r", true},
		{"reboot", "\x0f", true},
		{"reboot", "\x04\x04", true},
		{"rebé\x7f", "oox\bt\r", true},
		{"echo ", "\x15reboot\r", true},
		{"echo a ", "\x17\x17reboot\r", true},
		{"echo ", "\x03reboot\r", true},
		{"boot", "\x01re\r", true},
		{"rebot", "\x1b[Do\x1b[F now\r", true},
		{"#reboot", "\x1bOH\x1b[3~\r", true},
		{"boot", "\x15re\x19\r", true},
		{"rebootx", "\x02\x0b\r", true},
		{"x", "\x01; reboot\r", true},
		{"", "\x1b[200~ls\nreboot\nls\x1b[201~", true},
		{"\x1b[200~reboot\x1b[201~", "\r", true},
		{"", "reboot", false},
		{"", "\x1b[200~reboot\x1b[201~", false},
		{"echo ", "reboot\r", false},
		{"reboot", "\x15ls\r", false},
		{"reboot", "\x03\r", false},
		{"rm -rf /", "tmp/x\r", false},
		{"", "cat <<EOF\rreboot\rEOF\r", false},
		{"", "\x1b[200~echo '\nreboot\n'\x1b[201~\r", false},
	} {
		facts := running("bash")
		facts.Receiver.UnfinishedLine = []byte(c.pending)
		if got := refusesInput(p, c.data, false, facts); got != c.refused {
			t.Errorf("%q then %q: refused is %v", c.pending, c.data, got)
		}
	}
}

func TestLinesOnAPipe(t *testing.T) {
	p, facts := newPolicy(t, linuxMachine), running("sh")
	facts.Receiver.Terminal, facts.Receiver.UnfinishedLine = false, []byte("reboot")
	if !refusesInput(p, " \x15\n", false, facts) || !refusesInput(p, "", true, facts) || refusesInput(p, " now", false, facts) {
		t.Error("a pipe has no line editing, and its line runs at a line end or at the end of input")
	}
}

func TestLinesThatAShellGetsLater(t *testing.T) {
	p, busy := newPolicy(t, linuxMachine), running("sleep 9", "bash")
	busy.Receiver.Input = terminalv1.Input_INPUT_UNSPECIFIED
	if !refusesInput(p, "reboot\r", false, busy) {
		t.Error("a line typed ahead is not judged")
	}
	if asking := running("python3 ask.py", "bash"); refusesInput(p, "halt\r", false, asking) || !refusesInput(p, "y\rhalt\r", false, asking) {
		t.Error("only the first line answers the program")
	}
	if p.Input(typed("ls\r"), running("ssh host"), "").Fenced || !p.Input(typed("ls\r"), running("bash"), "").Fenced {
		t.Error("the fence is about this machine's files alone")
	}
}

func TestLinesForAProgramThatIsYetToStart(t *testing.T) {
	p, busy := newPolicy(t, linuxMachine), running("sleep 1")
	busy.Receiver.Input = terminalv1.Input_INPUT_UNSPECIFIED
	for _, c := range []struct {
		command, data string
		facts         *terminalv1.Facts
		asks, refused bool
	}{
		{"sleep 1; sudo -i", "halt\r", busy, true, true},
		{"sleep 1; python3", "halt\r", busy, true, false},
		{"sleep 1; bash ask.sh", "halt\r", busy, false, false},
		{"sleep 1; " + strings.Repeat("x", 4096), "halt\r", busy, true, false},
		{"rm -i x; bash", "halt\r", running("rm -i x"), false, false},
		{"rm -i x; bash", "y\rhalt\r", running("rm -i x"), true, true},
	} {
		in := p.Input(typed(c.data), c.facts, c.command)
		if refused := in.Script != nil && p.Forbid(in.Script) != nil; in.NeedsApproval != c.asks || refused != c.refused {
			t.Errorf("%q to %.30q: asks %v, refused %v", c.data, c.command, in.NeedsApproval, refused)
		}
	}
}
