package harness

import (
	"cmp"
	"fmt"
	"time"

	pb "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

// Events is a Watch stream, as far as it concerns one owner.
type Events struct {
	// Last is the number of the latest event received, whichever owner it was for.
	Last uint64

	t      *T
	stream pb.Terminal_WatchClient
	abort  func()
}

// Watch opens a stream that lasts as long as the check.
func (t *T) Watch(after uint64) *Events {
	t.record(fmt.Sprintf("Watch {after:%d}", after))
	watcher, abort := t.Abortable()
	stream, err := t.provider.Watch(watcher.ctx, &pb.WatchRequest{After: after})
	if err != nil {
		t.Fail("a stream of events", describeError(err))
	}
	return &Events{t: t, stream: stream, abort: abort}
}

// Next waits for the owner's next event.
func (e *Events) Next() *pb.Event {
	for {
		if event := e.receive(); event.Owner == e.t.Owner {
			return event
		}
	}
}

// SoFar returns the owner's events that have happened and were not yet received, which is how a check shows that
// there are none. It causes an event for another owner, and reads up to that.
func (e *Events) SoFar() *pb.ListCommandsResponse {
	marker, gate := e.t.Stranger(), e.t.Gate()
	marker.Exec(&pb.ExecRequest{Command: []byte(gate.String()), Background: true})
	gate.Open()
	commands := &pb.ListCommandsResponse{}
	for event := e.receive(); event.Owner != marker.Owner; event = e.receive() {
		if event.Owner == e.t.Owner {
			commands.Commands = append(commands.Commands, cmp.Or(event.GetFinished(), event.GetAwaitingInput()))
		}
	}
	return commands
}

// receive holds every stream to the rule that numbers have no gaps.
func (e *Events) receive() *pb.Event {
	patience := e.t.run.suite.Patience
	timer := time.AfterFunc(patience, e.abort)
	event, err := e.stream.Recv()
	if !timer.Stop() {
		e.t.Fail("an event", fmt.Sprintf("none in %v", patience))
	}
	if err != nil {
		e.t.Fail("an event", describeError(err))
	}
	if e.Last != 0 {
		e.t.Want(event, Fields{"number": e.Last + 1})
	}
	e.Last = event.Number
	return event
}
