//go:build unix

package local

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

// Each of these breaks some usual way of driving a shell. None may hang the session, end it, or show in the next command.
func TestSessionSurvives(t *testing.T) {
	mischief := []string{
		"exec >file 2>&1", "exec </dev/null", "exec 3>&- 200>f", "exec 27>f 28>g 29>h 30>i", "exec 27>&- 28>&- 29>&-",
		"unset PROMPT_COMMAND PS1 PS2; PS0=x", "PROMPT_COMMAND=(false 'echo hook')", "PATH=", "IFS=1",
		"printf() { :; }; eval() { :; }; exec() { :; }; set() { :; }; declare() { :; }", "alias .=false printf=false builtin=false",
		"set -u", "set -a", "set -C", "set -f", "set -o posix", "set -o vi", `eval "$(set +o)"`, "set -H", "set -T", "shopt -s extglob nullglob",
		"stty raw -echo", "stty -opost", "ulimit -n 64", "TMOUT=1", "unset PWD", "trap - ERR EXIT URG", "trap 'echo trapped' EXIT",
		`printf '\033]7770;AAAAAAAAAAAA;1;E;9;/\000'`, `printf '\033]0;never closed'`, `printf '\033[?1049h'`,
		"echo 'open", "echo $(", "if true; then", "fi", "f() {", "echo \\", "cat <<END", "return 3", "break", "kill -INT $$", "kill -TERM $$",
		"exec no-such-program", "mkdir gone; cd gone; rmdir ../gone",
	}
	eachBash(t, func(t *testing.T, settings string) {
		for _, command := range mischief {
			t.Run(command, func(t *testing.T) {
				r := newRig(t, settings)
				r.want("kept=1", 0, "")
				if got := r.run(command).Command; got.Status == terminalv1.Status_STATUS_RUNNING || got.ShellRestarted {
					t.Fatalf("got %v", got)
				}
				r.want(`echo "kept $kept"; (exit 7)`, 7, "kept 1\n")
				r.want(`echo $?`, 0, "7\n")
			})
		}
	})
}

func TestCommandArrivesByteForByte(t *testing.T) {
	var every []byte
	for b := 1; b < 256; b++ {
		every = append(every, byte(b))
	}
	eachBash(t, func(t *testing.T, settings string) {
		r := newRig(t, settings)
		for _, copies := range []int{1, 4000} {
			text := strings.Repeat(string(every), copies) + "\n"
			for _, req := range []*terminalv1.ExecRequest{{SessionName: "s"}, {Cwd: r.dir}} {
				r.exec(req, "cat >sent <<'END'\n"+text+"END")
				if got, _ := os.ReadFile(filepath.Join(r.dir, "sent")); string(got) != text {
					t.Errorf("session %q: %d bytes were sent and %d arrived, or they differ", req.SessionName, len(text), len(got))
				}
				r.want("rm sent", 0, "")
			}
		}
	})
}

const (
	someState = `mkdir 'a b'; cd 'a b'; export E=$'two\nlines'; v=1; declare -A m=([k]=w); f() { case $1 in +(x)) echo fn;; esac; }; alias al='echo alias'; unset HOME; umask 027; set -o pipefail`
	showState = `echo "${PWD##*/} ${E@Q} $v ${m[k]} ${HOME-none}"; f xx; al; umask; false | true`
	shown     = "a b $'two\\nlines' 1 w none\nfn\nalias\n0027\n"
)

func TestNewShellTakesOverTheState(t *testing.T) {
	ends := []struct {
		command string
		code    int64
		// atExit is set if the shell can save what the ending command itself changed.
		atExit bool
	}{
		{"exit 3", 3, true},
		{"g() { exit 4; }; g >/dev/null", 4, true},
		{"set -eu; : $nothing 2>/dev/null", -1, true},
		{"trap 'code=$?; [ $code = 8 ] || echo $code' EXIT; exit 8", 8, true},
		{"trap : EXIT; set -eu; : $nothing 2>/dev/null", -1, true},
		{"trap - EXIT; exit 8", 8, true},
		{"set -e; trap 'exit 5' ERR; false", 5, true},
		{"exec sh -c 'exit 6'", 6, true},
		{"if :; then exec sh -c 'exit 6'; fi", 6, true},
		{"kill -KILL $$", 137, false},
		{"kill -SEGV $$", 139, false},
	}
	eachBash(t, func(t *testing.T, settings string) {
		for _, end := range ends {
			t.Run(end.command, func(t *testing.T) {
				r := newRig(t, settings)
				r.want("shopt -s extglob; ulimit -c 0", 0, "")
				command := someState + "\n" + end.command
				if !end.atExit {
					r.want(someState, 0, "")
					command = end.command
				}
				report := r.run(command)
				if got := report.Command; !got.ShellRestarted || got.GetExitCode() == 0 || end.code >= 0 && (got.GetExitCode() != end.code || len(report.Output.Text) > 0) {
					t.Fatalf("got %v; want a restart, with code %d and no output", report, end.code)
				}
				r.want(showState, 1, shown)
			})
		}
	})
}

func TestFunctionsOutliveTheExtglobThatTheyNeeded(t *testing.T) {
	eachBash(t, func(t *testing.T, settings string) {
		r := newRig(t, settings)
		r.want("shopt -s extglob\nf() { case a in @(a|b)) echo f;; esac; }\nshopt -u extglob\nz() { echo z; }; exit 0", 0, "")
		r.want("shopt -q extglob || shopt -s extglob; f; z; shopt -u extglob; exit 0", 0, "f\nz\n")
		r.want("shopt -q extglob", 1, "")
	})
}

func TestNewShellTellsOfALostDirectory(t *testing.T) {
	eachBash(t, func(t *testing.T, settings string) {
		r := newRig(t, settings)
		r.want("mkdir gone; cd gone", 0, "")
		moved := r.run("rmdir ../gone; exit 1").Command.NewCwd
		r.want(`test -d "$PWD" && echo "$PWD"`, 0, moved+"\n")
	})
}

func TestLatestOfManyStatesIsTakenOver(t *testing.T) {
	r := newRig(t, "{}")
	r.want("printf -v big %030000d 0; n=0", 0, "")
	for range 10 {
		r.want("n=$((n+1))", 0, "")
	}
	r.want("kill -KILL $$", 137, "")
	r.want("echo $n ${#big}", 0, "10 30000\n")
}

func TestExecOfBashGoesOnInThatShell(t *testing.T) {
	eachBash(t, func(t *testing.T, settings string) {
		r := newRig(t, settings)
		pid := string(r.run("echo $$").Output.Text)
		r.want("echo 'from_rc=yes; PS1=\"rc> \"' >.bashrc", 0, "")
		for _, command := range []string{`export A=1; exec "$BASH"`, `exec "$BASH"`, `exec env B=2 "$BASH" -i`} {
			if r.want(command, 0, "").Command.ShellRestarted {
				t.Errorf("%s: the shell was replaced", command)
			}
			r.want("echo $A $from_rc; echo $$", 0, "1 yes\n"+pid)
		}
		r.want("echo $B; set -e; false; echo no", 1, "2\n")
	})
}

func TestHistoryFileIsLeftAlone(t *testing.T) {
	r := newRig(t, "{}")
	r.want("seq 2000 >.bash_history", 0, "")
	r.want("exit", 0, "")
	r.want("wc -l <.bash_history | tr -d ' '", 0, "2000\n")
}

func TestForcedCancelSparesEarlierJobs(t *testing.T) {
	eachBash(t, func(t *testing.T, settings string) {
		r := newRig(t, settings)
		r.want("sleep 600 & earlier=$!; mkfifo alive", 0, "")
		r.exec(&terminalv1.ExecRequest{SessionName: "s", WaitFor: "armed"},
			`trap '' INT; (sleep 600 & echo $! >orphan); echo armed; sleep 600; touch late; while :; do :; done`)
		if got := r.cancel(true); !got.ForceUsed || got.Command.Status != terminalv1.Status_STATUS_CANCELLED {
			t.Fatalf("got %v", got)
		}
		r.want(`kill -0 $earlier && echo spared; test -e late || echo dropped; case $(ps -o stat= -p $(<orphan)) in ''|Z*) echo killed; esac`, 0, "spared\ndropped\nkilled\n")
	})
}

// An interrupt that lands while bash is between two lines can make it lose one.
func TestCancelRacingTheEnd(t *testing.T) {
	r := newRig(t, "{}")
	random := rand.New(rand.NewPCG(1, 2))
	commands := []string{":", "/bin/echo a", "x=$(echo a)", "for i in {1..200}; do :; done", "echo a | cat"}
	for i := range 400 {
		r.exec(&terminalv1.ExecRequest{SessionName: "s", Background: true}, commands[i%len(commands)])
		dawdle(random)
		if got := r.cancel(true); got.SessionStatus != terminalv1.SessionStatus_SESSION_STATUS_IDLE {
			t.Fatalf("round %d: got %v", i, got)
		}
		r.want("echo next; (exit 3)", 3, "next\n")
	}
}

// An interrupt that lands while bash starts a program can reach neither that program nor its wait for it.
func TestCancelRacingTheStart(t *testing.T) {
	r := newRig(t, "{}")
	random := rand.New(rand.NewPCG(3, 4))
	commands := []string{"sleep 600", "sleep 600 | sleep 600", "x=$(sleep 600)", "(sleep 600; :)"}
	for i := range 400 {
		command := commands[i%len(commands)]
		r.exec(&terminalv1.ExecRequest{SessionName: "s", Background: true}, command)
		dawdle(random)
		if got := r.cancel(false); got.Command.Status != terminalv1.Status_STATUS_CANCELLED {
			t.Fatalf("round %d, %s: it is %v", i, command, got.Command.Status)
		}
		if jobs := r.run("jobs -r").Output.Text; strings.Contains(string(jobs), "Running") {
			t.Fatalf("round %d, %s: it left %s", i, command, jobs)
		}
	}
}

// dawdle spreads an interrupt over a short command's life. It waits for nothing.
func dawdle(random *rand.Rand) {
	for until := time.Now().Add(time.Duration(random.IntN(1500)) * time.Microsecond); time.Now().Before(until); {
		continue
	}
}
