package local

import "time"

// What sessions of every dialect have in common.
const (
	ctrlC = 0x03
	// startPatience bounds a shell's start, with its start-up command.
	startPatience = 30 * time.Second
	// shellPatience is how long a shell has to come back from a kill before it is replaced.
	shellPatience = 600 * time.Millisecond
)

// nudge leaves a value in a channel of capacity 1, unless one is there.
func nudge(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
