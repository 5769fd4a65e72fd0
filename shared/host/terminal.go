package host

import (
	"context"
	"errors"
	"io"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/bettershell-go/bettershell/shared/internal/socketdir"
	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

var errTerminalLost = protocol.ProviderLost.Errorf("the terminal provider ended, and its sessions and commands with it; " +
	"a command or input sent just now may or may not have taken effect. The next call starts a new provider: create the sessions again")

// A terminalRole follows one run of the terminal provider.
type terminalRole struct {
	run    *run[*terminalRole]
	client terminalv1.TerminalClient
	ledger *ledger
}

func (h *Host) adoptTerminal(r *run[*terminalRole]) {
	socketdir.Remove(r.socketDir)
	if h.terminal.current.Load() != nil {
		// The tools' definitions come from the provider's description, which may differ now.
		h.reapply()
	}
	t := &terminalRole{run: r, client: terminalv1.NewTerminalClient(r.conn), ledger: newLedger(h.events.add)}
	r.role = t
	h.runs.Go(func() {
		if err := t.watch(h.open, h.config.Logger); !t.died(err) && h.open.Err() == nil {
			h.config.Logger.Error("the terminal provider sends no more events", "error", err)
		}
	})
}

func (t *terminalRole) configure(ctx context.Context, settings []byte) error {
	_, err := t.client.Configure(ctx, &terminalv1.ConfigureRequest{SettingsJson: settings})
	t.died(err)
	return err
}

func (t *terminalRole) retire() { t.ledger.close() }

// died also believes a provider that reports itself lost, as a relay does without its link.
func (t *terminalRole) died(err error) bool {
	if protocol.CodeOf(err) == protocol.ProviderLost || errors.Is(err, io.EOF) {
		t.run.lose()
		return true
	}
	return t.run.died(err)
}

// watch passes the provider's events on. Having fallen too far behind, it goes on with those that are still kept.
func (t *terminalRole) watch(ctx context.Context, log hclog.Logger) error {
	for seen := uint64(0); ; {
		after := seen
		stream, err := t.client.Watch(ctx, &terminalv1.WatchRequest{After: after})
		for err == nil {
			var event *terminalv1.Event
			if event, err = stream.Recv(); err == nil {
				seen = event.GetNumber() // The host's log numbers it anew.
				t.ledger.announce(event)
			}
		}
		if status.Code(err) != codes.DataLoss || seen <= after {
			return err
		}
		log.Warn("some of the terminal provider's events were lost", "error", err)
	}
}

// A terminalConn leads to whichever run of the terminal provider is current.
type terminalConn struct {
	host *Host
	// beforeCall, if set, may refuse a call.
	beforeCall func() error
}

func (c terminalConn) Invoke(ctx context.Context, method string, request, response any, options ...grpc.CallOption) error {
	if method == terminalv1.Terminal_Configure_FullMethodName {
		return protocol.NotSupported.Errorf("the host keeps both plugins' settings in step; change them with Host.Configure")
	}
	if c.beforeCall != nil {
		if err := c.beforeCall(); err != nil {
			return err
		}
	}
	r, err := c.host.terminal.ready(ctx)
	if err != nil {
		return err
	}
	entry := r.role.ledger.begin(request)
	err = r.conn.Invoke(ctx, method, request, response, options...)
	if err != nil {
		response = nil
	}
	inTime := r.role.ledger.end(entry, response)
	if died := r.role.died(err); died && protocol.AsError(err) == nil || err == nil && !inTime {
		if c.host.open.Err() != nil {
			return errClosed
		}
		return errTerminalLost
	}
	return err
}

// NewStream serves Watch from the host's own log, whose numbers go on across relaunches.
func (c terminalConn) NewStream(ctx context.Context, _ *grpc.StreamDesc, method string, _ ...grpc.CallOption) (grpc.ClientStream, error) {
	if method != terminalv1.Terminal_Watch_FullMethodName {
		return nil, status.Errorf(codes.Unimplemented, "unknown stream %s", method)
	}
	return &watchStream{ctx: ctx, log: c.host.events}, nil
}
