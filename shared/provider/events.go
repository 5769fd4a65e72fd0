package provider

import (
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

const (
	// keptEvents are there for a watcher that comes back.
	keptEvents = 1024
	// maxBacklog is how far a watcher that is connected may fall behind.
	maxBacklog = 16 * keptEvents
)

// A journal numbers events and holds them for watchers. Publishing never waits for one.
type journal struct {
	mu sync.Mutex
	// events are the latest, the last of which has the number last.
	events   []*terminalv1.Event
	last     uint64
	watchers map[*watcher]bool
}

type watcher struct {
	// sent is the number of the last event that it took.
	sent uint64
	wake chan struct{}
}

func (j *journal) publish(event *terminalv1.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.last++
	event.Number = j.last
	j.events = append(j.events, event)
	keep := uint64(keptEvents)
	for w := range j.watchers {
		keep = max(keep, min(j.last-w.sent, maxBacklog))
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
	for uint64(len(j.events)) > keep {
		j.events[0] = nil
		j.events = j.events[1:]
	}
}

func (j *journal) watch(after uint64) (w *watcher, stop func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	w = &watcher{sent: min(max(after, j.last-uint64(len(j.events))), j.last), wake: make(chan struct{}, 1)}
	if j.watchers == nil {
		j.watchers = map[*watcher]bool{}
	}
	j.watchers[w] = true
	return w, func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		delete(j.watchers, w)
	}
}

// next gives a watcher's next event, or nil if there is none yet.
func (j *journal) next(w *watcher) (*terminalv1.Event, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch behind := j.last - w.sent; {
	case behind == 0:
		return nil, nil
	case behind > uint64(len(j.events)):
		return nil, status.Errorf(codes.DataLoss, "the watcher fell %d events behind; watch again", behind)
	default:
		w.sent++
		return j.events[uint64(len(j.events))-behind], nil
	}
}

func (s *service) Watch(req *terminalv1.WatchRequest, stream grpc.ServerStreamingServer[terminalv1.Event]) error {
	w, stop := s.events.watch(req.After)
	defer stop()
	for {
		event, err := s.events.next(w)
		if event != nil {
			err = stream.Send(event)
		} else if err == nil {
			select {
			case <-w.wake:
			case <-stream.Context().Done():
				err = status.FromContextError(stream.Context().Err()).Err()
			}
		}
		if err != nil {
			return err
		}
	}
}
