package policy

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

func TestPrompts(t *testing.T) {
	facts := running("python3 -q")
	facts.Cwd, facts.Profile, facts.Receiver.UnfinishedLine = "/srv/a\nb", "bash", []byte("pri")
	env := map[string]string{"B": "2\x1b[2K", "A": "1"}
	command := "echo 测试\r\t\u202egnp\u200b\u009b\u2028\u00a0\u3164\x7f\xff\nDirectory: /fake"
	input := newPolicy(t, linuxMachine).Input(typed("nt(1)\rx\r"), facts, "")
	for got, want := range map[string]string{
		CommandPrompt(&terminalv1.ExecRequest{Command: []byte(command), Env: env}, facts): `Run this command?
    echo 测试␍␉<U+202E>gnp<U+200B><U+009B><U+2028><U+00A0><U+3164><U+007F><0xFF>
    Directory: /fake
Directory: /srv/a␊b
Profile: bash
Environment: A=1
Environment: B=2␛[2K`,
		SessionPrompt(&terminalv1.OpenSessionRequest{SessionName: "dev"}, facts): `Start a shell session?
Session: dev
Directory: /srv/a␊b
Profile: bash`,
		InputPrompt(input, &terminalv1.Target{TaskId: "T1"}, facts): `Type this into a running program?
    nt(1)␍
    x␍
Already on the line: pri
Program: python3 -q
Task: T1
Directory: /srv/a␊b
Profile: bash`,
	} {
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}
