package provider_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
	"github.com/bettershell-go/bettershell/shared/provider"
	"github.com/bettershell-go/bettershell/shared/settings"
)

// A faultyBackend starts nothing. Its shells are dead when they are asked to run a command.
type faultyBackend struct {
	open func(context.Context) (provider.Shell, error)
}

func (faultyBackend) Capabilities() []terminalv1.Capability { return nil }

func (faultyBackend) Profiles(settings.Settings) ([]*terminalv1.Profile, error) {
	return []*terminalv1.Profile{{Name: "sh", Dialect: terminalv1.Dialect_DIALECT_SH, AllowsSingle: true, AllowsSession: true}}, nil
}

func (b faultyBackend) Open(ctx context.Context, _ provider.Launch) (provider.Shell, error) {
	return b.open(ctx)
}

func (faultyBackend) Start(provider.Launch, string, io.Writer) (provider.Process, error) {
	return nil, nil
}

type deadShell struct{}

func (deadShell) Run(string, io.Writer) (provider.Process, error) {
	return nil, protocol.SessionClosed.Errorf("its machine is gone")
}

func (deadShell) Close() {}

func serveFaulty(t *testing.T, open func(context.Context) (provider.Shell, error)) (provider.Server, *terminalv1.OpenSessionRequest) {
	server, err := provider.New("faulty", faultyBackend{open}, hclog.NewNullLogger())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return server, &terminalv1.OpenSessionRequest{Owner: "a", SessionName: "s", Cwd: t.TempDir()}
}

func wantFault(t *testing.T, err error, code protocol.Code, part string) {
	t.Helper()
	if protocol.CodeOf(err) != code || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want %s with %q", err, code, part)
	}
}

func TestABackendThatGivesNothingIsNamed(t *testing.T) {
	server, open := serveFaulty(t, func(context.Context) (provider.Shell, error) { return nil, nil })
	_, err := server.OpenSession(t.Context(), open)
	wantFault(t, err, protocol.SessionStartFailed, "neither a Shell")
	_, err = server.Exec(t.Context(), &terminalv1.ExecRequest{Owner: "a", Command: []byte("true"), Cwd: open.Cwd})
	wantFault(t, err, protocol.CommandStartFailed, "neither a Process")
}

func TestAShellThatDiedIdleEndsItsSession(t *testing.T) {
	server, open := serveFaulty(t, func(context.Context) (provider.Shell, error) { return deadShell{}, nil })
	if _, err := server.OpenSession(t.Context(), open); err != nil {
		t.Fatal(err)
	}
	for _, part := range []string{"its machine is gone", "create it again"} {
		_, err := server.Exec(t.Context(), &terminalv1.ExecRequest{Owner: "a", SessionName: "s", Command: []byte("true")})
		wantFault(t, err, protocol.SessionClosed, part)
	}
}

func TestAReleaseEndsAnOpening(t *testing.T) {
	began, failed := make(chan struct{}), make(chan error)
	server, open := serveFaulty(t, func(ctx context.Context) (provider.Shell, error) {
		close(began)
		<-ctx.Done()
		return nil, ctx.Err()
	})
	go func() {
		_, err := server.OpenSession(t.Context(), open)
		failed <- err
	}()
	<-began
	if _, err := server.ReleaseOwner(t.Context(), &terminalv1.ReleaseOwnerRequest{Owner: "a"}); err != nil {
		t.Error(err)
	}
	wantFault(t, <-failed, protocol.SessionClosed, "released")
}
