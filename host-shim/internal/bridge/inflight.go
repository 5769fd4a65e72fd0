package bridge

import (
	"context"
	"sync"
)

// maxInFlight bounds what a client that never reads can make the bridge hold.
const maxInFlight = 4096

// A flight is a request from its arrival until its answer is sent.
type flight struct {
	id, owner string
	cancel    context.CancelFunc
	// handled is closed when the request can start nothing more. Its answer may still be waiting for the client.
	handled chan struct{}
}

type inFlight struct {
	mu      sync.Mutex
	flights map[*flight]struct{}
}

// add reports whether there was room.
func (t *inFlight) add(f *flight) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.flights) >= maxInFlight {
		return false
	}
	if t.flights == nil {
		t.flights = map[*flight]struct{}{}
	}
	t.flights[f] = struct{}{}
	return true
}

func (t *inFlight) remove(f *flight) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.flights, f)
}

// cancel cancels the flights that match, and returns them.
func (t *inFlight) cancel(matches func(*flight) bool) (cancelled []*flight) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for f := range t.flights {
		if matches(f) {
			f.cancel()
			cancelled = append(cancelled, f)
		}
	}
	return cancelled
}
