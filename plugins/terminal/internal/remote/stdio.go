package remote

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

// ServeStdio serves gRPC on this process's stdin and stdout, and returns when the link ends or a signal asks it to.
// The caller then closes the server, which ends what it started.
func ServeStdio(server terminalv1.TerminalServer) error {
	if term.IsTerminal(int(os.Stdin.Fd())) || term.IsTerminal(int(os.Stdout.Fd())) {
		return errors.New("--stdio speaks a binary protocol, which a terminal would garble: " +
			"start it from the remote setting, with ssh -T or with docker exec -i and no -t")
	}
	// Otherwise a write to a broken stdout ends the process before it has cleaned up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	// Catching these also keeps shells from inheriting them as ignored.
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	served := make(chan error, 1)
	go func() { served <- serve(server, os.Stdin, os.Stdout) }()
	select {
	case err := <-served:
		return err
	case <-asked:
		return nil
	}
}

func serve(server terminalv1.TerminalServer, in io.Reader, out io.Writer) error {
	if _, err := io.WriteString(out, greeting+linkVersion+"\n"); err != nil {
		return fmt.Errorf("cannot write to stdout: %w", err)
	}
	rpc := protocol.NewServer([]grpc.ServerOption{
		grpc.ConnectionTimeout(pingAfter + pingTimeout),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: pingAfter, Timeout: pingTimeout}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: pingAfter / 2, PermitWithoutStream: true}),
	})
	defer rpc.Stop()
	terminalv1.RegisterTerminalServer(rpc, server)
	conn, ended := join(in, out)
	if err := rpc.Serve(&listener{Conn: conn, ended: ended}); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// A listener gives one connection, and closes with it.
type listener struct {
	net.Conn
	ended    <-chan struct{}
	accepted bool
}

func (l *listener) Accept() (net.Conn, error) {
	if l.accepted {
		<-l.ended
		return nil, net.ErrClosed
	}
	l.accepted = true
	return l.Conn, nil
}

func (l *listener) Addr() net.Addr { return l.LocalAddr() }
