package bridge

import (
	"encoding/json"
	"io"
	"time"
)

// drainTime is how long the last answers may wait for the client to read them.
const drainTime = time.Second

// An outbox writes whole lines, in the order sent. A client that does not read holds up senders, but not the exit.
type outbox struct {
	messages  chan any
	written   chan struct{} // closed when the last message is out
	abandoned chan struct{}
}

func newOutbox(out io.Writer, failed func()) *outbox {
	o := &outbox{make(chan any), make(chan struct{}), make(chan struct{})}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	go func() {
		defer close(o.written)
		for message := range o.messages {
			if encoder.Encode(message) != nil {
				failed()
			}
		}
	}()
	return o
}

func (o *outbox) send(message any) {
	select {
	case o.messages <- message:
	case <-o.abandoned:
	}
}

// hurry bounds every wait from now on.
func (o *outbox) hurry() {
	time.AfterFunc(drainTime, func() { close(o.abandoned) })
}

// close must come after hurry and after the last send.
func (o *outbox) close() {
	close(o.messages)
	select {
	case <-o.written:
	case <-o.abandoned:
	}
}
