//go:build unix

package local

import (
	"slices"
	"time"

	"github.com/bettershell-go/bettershell/platform"
)

// restPatience is when a shell that never rests is taken to be in a loop of its own, where an interrupt is safe.
const restPatience = 250 * time.Millisecond

// awaitRest comes before an interrupt. It returns once the shell with these arguments, and each fork of it, is waiting.
// An interrupt that lands while a shell starts a program misses the program, and the shell then waits for it all the same.
func (e *enclosure) awaitRest(shellArgs []string, over func() bool) {
	busy := func(p platform.Process) bool { return p.Busy && slices.Equal(p.Args(), shellArgs) }
	deadline := time.Now().Add(restPatience)
	for pause := 250 * time.Microsecond; !over() && time.Now().Before(deadline); pause = min(2*pause, 10*time.Millisecond) {
		if !slices.ContainsFunc(e.processes(), busy) {
			return
		}
		time.Sleep(pause)
	}
}
