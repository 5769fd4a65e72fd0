package host

import (
	"context"
	"sync"

	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

const (
	// keptEvents is what Watch promises a reader that comes late.
	keptEvents = 1024
	// maxEvents bounds what is kept for a reader that has stopped reading.
	maxEvents = 32 * keptEvents
)

// An eventLog numbers and keeps the events of all runs of the terminal provider.
type eventLog struct {
	open context.Context // ends when the host closes

	mu      sync.Mutex
	events  []*terminalv1.Event // nil where one was erased
	dropped uint64              // how many came before events[0]
	grown   chan struct{}       // closed and replaced by each event
	// readers maps each reader to the last number that it has seen.
	readers map[*reader]uint64
}

// A reader keeps the events that it has yet to see from being dropped.
type reader struct{ log *eventLog }

func newEventLog(open context.Context) *eventLog {
	return &eventLog{open: open, grown: make(chan struct{}), readers: map[*reader]uint64{}}
}

func (l *eventLog) add(event *terminalv1.Event) {
	if l.open.Err() != nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	event.Number = l.dropped + uint64(len(l.events)) + 1
	l.events = append(l.events, event)
	seenByAll := event.Number
	for _, seen := range l.readers {
		seenByAll = min(seenByAll, seen)
	}
	for len(l.events) > maxEvents || len(l.events) > keptEvents && l.dropped < seenByAll {
		l.events[0] = nil
		l.events = l.events[1:]
		l.dropped++
	}
	close(l.grown)
	l.grown = make(chan struct{})
}

// erase removes an owner's events. Their numbers are passed over from now on.
func (l *eventLog) erase(owner string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, event := range l.events {
		if event.GetOwner() == owner {
			l.events[i] = nil
		}
	}
}

// newReader returns a reader that lasts as long as ctx.
func (l *eventLog) newReader(ctx context.Context, seen uint64) *reader {
	r := &reader{log: l}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.readers[r] = seen
	context.AfterFunc(ctx, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.readers, r)
	})
	return r
}

// advance returns the first kept event after the one numbered seen, or else a channel that closes at the next.
func (r *reader) advance(seen uint64) (*terminalv1.Event, <-chan struct{}) {
	l := r.log
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, ok := l.readers[r]; ok {
		l.readers[r] = seen
	}
	for index := max(seen, l.dropped) - l.dropped; index < uint64(len(l.events)); index++ {
		if event := l.events[index]; event != nil {
			return event, nil
		}
	}
	return nil, l.grown
}

// await waits for the event after the one numbered seen.
func (r *reader) await(ctx context.Context, seen uint64) (*terminalv1.Event, error) {
	for ctx.Err() == nil {
		event, grown := r.advance(seen)
		if event != nil {
			return event, nil
		}
		select {
		case <-grown:
		case <-ctx.Done():
		case <-r.log.open.Done():
			return nil, errClosed
		}
	}
	return nil, status.FromContextError(ctx.Err()).Err()
}

// A watchStream is a call of Watch that the log answers.
type watchStream struct {
	ctx    context.Context
	log    *eventLog
	reader *reader
	seen   uint64
}

func (s *watchStream) SendMsg(request any) error {
	s.seen = request.(*terminalv1.WatchRequest).GetAfter()
	s.reader = s.log.newReader(s.ctx, s.seen)
	return nil
}

func (s *watchStream) RecvMsg(into any) error {
	event, err := s.reader.await(s.ctx, s.seen)
	if err != nil {
		return err
	}
	s.seen = event.GetNumber()
	proto.Merge(into.(*terminalv1.Event), event)
	return nil
}

func (s *watchStream) Context() context.Context   { return s.ctx }
func (*watchStream) Header() (metadata.MD, error) { return metadata.MD{}, nil }
func (*watchStream) Trailer() metadata.MD         { return nil }
func (*watchStream) CloseSend() error             { return nil }
