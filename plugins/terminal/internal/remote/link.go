// Package remote carries the Terminal service over the stdin and stdout of a transport that the user
// already trusts, such as ssh. It has no listener and no authentication of its own.
package remote

import (
	"io"
	"net"
	"sync"
	"time"
)

// The far end prints the greeting, its version and a line end before gRPC begins.
// That parts the stream from whatever a login script printed.
const (
	greeting    = "bettershell-terminal stdio "
	linkVersion = "1"
)

// Each end pings after pingAfter of silence, and gives the link up if no answer comes in pingTimeout.
const (
	pingAfter   = 15 * time.Second
	pingTimeout = 15 * time.Second
)

// join makes one connection of two byte streams, and closes ended once that is over for any reason.
// It goes through net.Pipe because gRPC needs deadlines, and a Close that interrupts a Read; stdio has neither.
func join(in io.Reader, out io.Writer) (conn net.Conn, ended <-chan struct{}) {
	conn, streams := net.Pipe()
	link := &link{Conn: conn, ended: make(chan struct{})}
	go func() {
		_, _ = io.Copy(streams, in)
		_ = streams.Close()
	}()
	go func() {
		_, _ = io.Copy(out, streams)
		_ = streams.Close()
	}()
	return link, link.ended
}

// A link reports its Close, which gRPC calls after an end of stream, a failed write and an unanswered ping alike.
type link struct {
	net.Conn
	once  sync.Once
	ended chan struct{}
}

func (l *link) Close() error {
	l.once.Do(func() { close(l.ended) })
	return l.Conn.Close()
}
