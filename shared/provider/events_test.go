package provider

import (
	"testing"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

func TestJournalHoldsEventsForASlowWatcher(t *testing.T) {
	var j journal
	publish := func(n int) {
		for range n {
			j.publish(&terminalv1.Event{})
		}
	}
	slow, stop := j.watch(0)
	defer stop()
	publish(maxBacklog)
	for want := uint64(1); want <= maxBacklog; want++ {
		if event, err := j.next(slow); event.GetNumber() != want {
			t.Fatalf("got %v, %v; want number %d", event, err, want)
		}
	}

	publish(1)
	late, stopLate := j.watch(0)
	defer stopLate()
	if event, _ := j.next(late); event.GetNumber() != maxBacklog+2-keptEvents {
		t.Errorf("a new watcher starts at %v; want the oldest of the %d kept", event, keptEvents)
	}

	publish(maxBacklog)
	if event, err := j.next(slow); err == nil {
		t.Errorf("a watcher that missed an event got %v and no error", event)
	}
}
