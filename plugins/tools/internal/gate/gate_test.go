package gate

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	toolsv1 "github.com/bettershell-go/bettershell/shared/proto/tools/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
	"github.com/bettershell-go/bettershell/shared/settings"
)

// A recorder is a terminal that runs nothing. It shows what a real one cannot be made to: the number
// of round trips, and a provider that misbehaves. The end-to-end tests cover the rest.
type recorder struct {
	terminalv1.TerminalClient
	facts *terminalv1.Facts
	// stale is how many more Execs with a token it refuses.
	stale int
	calls []string
	last  *terminalv1.ExecRequest
}

func (r *recorder) Prepare(context.Context, *terminalv1.PrepareRequest, ...grpc.CallOption) (*terminalv1.Facts, error) {
	r.calls = append(r.calls, "Prepare")
	return r.facts, nil
}

func (r *recorder) Exec(_ context.Context, req *terminalv1.ExecRequest, _ ...grpc.CallOption) (*terminalv1.Report, error) {
	r.calls, r.last = append(r.calls, "Exec"), req
	if expect := req.GetExpect(); expect.GetToken() == "" && expect.GetDialect() != r.facts.GetDialect() || r.stale > 0 {
		r.stale--
		return nil, protocol.StaleToken.Errorf("stale")
	}
	return &terminalv1.Report{}, nil
}

type fixture struct {
	*Gate
	terminal *recorder
	logged   bytes.Buffer
}

func newFixture(tb testing.TB, change func(*settings.Settings)) *fixture {
	tb.Helper()
	for _, name := range []string{"XDG_CONFIG_HOME", "HOME", "APPDATA"} {
		tb.Setenv(name, tb.TempDir())
	}
	s := settings.Default()
	if change != nil {
		change(&s)
	}
	f := &fixture{terminal: &recorder{facts: &terminalv1.Facts{Token: "token", Dialect: terminalv1.Dialect_DIALECT_BASH}}}
	var err error
	if f.Gate, err = New(f.terminal, s, &terminalv1.Description{}, hclog.New(&hclog.LoggerOptions{Output: &f.logged})); err != nil {
		tb.Fatal(err)
	}
	return f
}

func (f *fixture) exec(call *toolsv1.CallRequest, command string) error {
	_, err := f.Exec(context.Background(), call, &terminalv1.ExecRequest{Command: []byte(command)})
	return err
}

func unconfined() *toolsv1.CallRequest {
	return &toolsv1.CallRequest{Permission: toolsv1.Permission_PERMISSION_UNCONFINED}
}

func TestRoundTrips(t *testing.T) {
	for _, c := range []struct {
		name, command string
		call          *toolsv1.CallRequest
		prepare       func(*recorder)
		calls         string
		code          protocol.Code
	}{
		{"agreed", "make", unconfined(), func(*recorder) {}, "Exec", ""},
		{"covered", "ls -l", &toolsv1.CallRequest{}, func(*recorder) {}, "Exec", ""},
		{"forbidden", "reboot", unconfined(), func(*recorder) {}, "Prepare", protocol.PermissionDenied},
		{"another dialect", "ls", unconfined(), func(r *recorder) { r.facts.Dialect = terminalv1.Dialect_DIALECT_CMD }, "Exec Prepare Exec", ""},
		{
			"forbidden only in the session's dialect", `rd /s C:\`, unconfined(),
			func(r *recorder) { r.facts.Dialect = terminalv1.Dialect_DIALECT_CMD }, "Exec Prepare", protocol.PermissionDenied,
		},
		{"stale twice", "ls", unconfined(), func(r *recorder) { r.stale = 2 }, "Exec Prepare Exec Prepare Exec", ""},
		{"always stale", "ls", unconfined(), func(r *recorder) { r.stale = 99 }, "Exec" + strings.Repeat(" Prepare Exec", maxAttempts), protocol.SessionBusy},
		{"no token", "make", &toolsv1.CallRequest{}, func(r *recorder) { r.facts.Token = "" }, "Prepare", protocol.NotSupported},
		{"a no, though none was needed", "ls", &toolsv1.CallRequest{Rejected: true}, func(*recorder) {}, "Prepare", protocol.ApprovalRejected},
	} {
		f := newFixture(t, func(s *settings.Settings) { s.AllowedCommands = []string{"ls"} })
		c.prepare(f.terminal)
		err := f.exec(c.call, c.command)
		if calls := strings.Join(f.terminal.calls, " "); calls != c.calls || protocol.CodeOf(err) != c.code || (err == nil) != (c.code == "") {
			t.Errorf("%s: got %q and %v; want %q and %q", c.name, calls, err, c.calls, c.code)
		}
	}
}

func TestConfinedAsksIfTheProviderHasNoSandbox(t *testing.T) {
	f := newFixture(t, func(s *settings.Settings) { s.AllowedCommands = []string{"ls"} })
	f.terminal.facts.Label = "box"
	call := &toolsv1.CallRequest{
		Permission: toolsv1.Permission_PERMISSION_CONFINED,
		Origin:     &terminalv1.Origin{Sandbox: &terminalv1.Sandbox{Prefix: []string{"box"}, Label: "box"}},
	}
	if _, asks := errors.AsType[*NeedsApproval](f.exec(call, "make")); !asks {
		t.Error("it did not ask")
	}
	if err := f.exec(call, "ls"); err != nil || f.terminal.last.GetOrigin().GetSandbox() != nil {
		t.Errorf("got %v, with origin %v", err, f.terminal.last.GetOrigin())
	}
}

func TestLogHasReasonsButNoSecrets(t *testing.T) {
	t.Setenv("API_TOKEN", "s3cr3t-value")
	f := newFixture(t, func(s *settings.Settings) { s.PassEnv, s.ApprovalMode = []string{"API_TOKEN"}, "allowlist-only" })
	for _, command := range []string{"s3cr3t-value", "curl -u me:hunter2 x"} {
		if err := f.exec(unconfined(), command); protocol.CodeOf(err) != protocol.PermissionDenied {
			t.Fatal(err)
		}
	}
	log := f.logged.String()
	if strings.Contains(log, "s3cr3t") || strings.Contains(log, "hunter2") || !strings.Contains(log, "[redacted:API_TOKEN]") || !strings.Contains(log, "no rule covers this `curl` command") {
		t.Error(log)
	}
}

func TestRulesAreAdvisedOnlyIfOneCouldHelp(t *testing.T) {
	f := newFixture(t, func(s *settings.Settings) { s.ApprovalMode = "allowlist-only" })
	env := map[string]string{"A": "1"}
	_, withEnv := f.Exec(t.Context(), unconfined(), &terminalv1.ExecRequest{Command: []byte("make"), Env: env})
	_, session := f.OpenSession(t.Context(), unconfined(), &terminalv1.OpenSessionRequest{Env: env})
	for err, want := range map[error]bool{
		f.exec(unconfined(), "make"): true, f.exec(unconfined(), "echo a > f"): false, withEnv: false, session: false,
	} {
		if protocol.CodeOf(err) != protocol.PermissionDenied || strings.Contains(err.Error(), "add rules") != want {
			t.Errorf("got %v; want advice to add rules: %v", err, want)
		}
	}
}

func TestNewSessionIsAdvisedOnlyInASession(t *testing.T) {
	f := newFixture(t, func(s *settings.Settings) { s.AllowedDirectory = "/srv/app" })
	f.terminal.facts.Fence, f.terminal.facts.Paths = "/srv/app", []*terminalv1.Path{{Plausible: true}}
	for name, want := range map[string]bool{"": false, "s": true} {
		_, err := f.Exec(t.Context(), unconfined(), &terminalv1.ExecRequest{Command: []byte("cat ../x"), SessionName: name})
		if protocol.CodeOf(err) != protocol.PathNotAllowed || strings.Contains(err.Error(), "new session") != want {
			t.Errorf("session %q: got %v", name, err)
		}
	}
}

func TestRules(t *testing.T) {
	f := newFixture(t, nil)
	for _, step := range []struct {
		add, remove, want []string
		code              protocol.Code
	}{
		{add: []string{"git  'status'", "git status", `echo "a b"`}, want: []string{"git status", "echo 'a b'"}},
		{add: []string{"ls", "ls | sh"}, code: protocol.ArgumentsNotAllowed},
		{remove: []string{"git status", "git"}, code: protocol.ArgumentsNotAllowed},
		{want: []string{"git status", "echo 'a b'"}},
		{remove: []string{`echo a\ b`}, want: []string{"git status"}},
	} {
		got, err := f.Rules(&toolsv1.RulesRequest{Add: step.add, Remove: step.remove})
		if protocol.CodeOf(err) != step.code || !slices.Equal(got.GetRules(), step.want) {
			t.Fatalf("%+v: got %q, %v", step, got.GetRules(), err)
		}
	}
}

// BenchmarkGate is all that the gate adds to a command, the reading of the rules file included.
func BenchmarkGate(b *testing.B) {
	for name, call := range map[string]*toolsv1.CallRequest{"agreed": unconfined(), "by saved rules": {}} {
		b.Run(name, func(b *testing.B) {
			f := newFixture(b, nil)
			rules := []string{"go test", "tail"}
			for verb := range strings.FieldsSeq("add branch checkout commit diff fetch log pull rebase show stash status") {
				rules = append(rules, "git "+verb)
			}
			if _, err := f.Rules(&toolsv1.RulesRequest{Add: rules}); err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			for b.Loop() {
				f.terminal.calls = f.terminal.calls[:0]
				if err := f.exec(call, "cd src && go test -race ./... 2>&1 | tail -n 20"); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
