//go:build unix

package main

import (
	"os"
	"testing"

	"github.com/bettershell-go/bettershell/conformance"
)

// The test's own program doubles as the provider, so nothing has to be built, and -race covers both sides.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == "serve" {
		main()
		return
	}
	m.Run()
}

func TestConformance(t *testing.T) {
	t.Setenv("GORACE", "halt_on_error=1 atexit_sleep_ms=0")
	conformance.Test(t, os.Args[0], "serve")
}
