package host

import (
	"testing"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
)

func TestEventLogKeeps(t *testing.T) {
	for name, c := range map[string]struct {
		readerFirst bool
		added       int
		oldest      uint64
	}{
		"the latest for a reader that comes late": {false, 3 * keptEvents, 2*keptEvents + 1},
		"a whole burst for one that is there":     {true, 3 * keptEvents, 1},
		"no more than its limit for a stuck one":  {true, maxEvents + 5, 6},
	} {
		t.Run(name, func(t *testing.T) {
			log := newEventLog(t.Context())
			if c.readerFirst {
				log.newReader(t.Context(), 0)
			}
			for range c.added {
				log.add(&terminalv1.Event{Number: 1})
			}
			reader := log.newReader(t.Context(), 0)
			for seen, want := uint64(0), c.oldest; want <= uint64(c.added); seen, want = want, want+1 {
				if event, err := reader.await(t.Context(), seen); err != nil || event.GetNumber() != want {
					t.Fatalf("after %d: got %v and %v, want number %d", seen, event, err, want)
				}
			}
		})
	}
}
