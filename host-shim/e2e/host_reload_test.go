//go:build unix

package e2e

import (
	"os"
	"testing"

	"github.com/bettershell-go/bettershell/host-shim/internal/live"
	"github.com/bettershell-go/bettershell/host-shim/internal/shimtest"
	"github.com/bettershell-go/bettershell/shared/host"
	"github.com/bettershell-go/bettershell/shared/settings"
)

func TestReloadIgnoresASaveUnderWay(t *testing.T) {
	t.Parallel()
	place := shimtest.NewPlace(t, shimtest.Options{Settings: with{"approvalMode": "always"}})
	saving := false
	h, err := live.Start(t.Context(), live.Options{
		ConfigFile: place.ConfigFile,
		Host: host.Config{
			Terminal: []string{shimtest.Binary(t, "bettershell-terminal")}, Tools: shimtest.Binary(t, "bettershell-tools"),
			Env: place.Env, StartTimeout: shimtest.Patience,
		},
		// As if an editor had emptied the file after the change was noticed, and before it was loaded.
		Adjust: func(loaded *settings.Settings) {
			if saving {
				must(t, os.Truncate(place.ConfigFile, 0))
				*loaded = settings.Default()
			}
		},
	})
	must(t, err)
	defer h.Close()
	reload := func(want string) {
		t.Helper()
		place.WriteSettings(with{"approvalMode": "allowlist-only"})
		if _, err := h.Reload(t.Context()); err != nil || h.Settings().ApprovalMode != want {
			t.Fatalf("approvalMode is %q, want %q; error: %v", h.Settings().ApprovalMode, want, err)
		}
	}
	saving = true
	reload("always")
	saving = false
	reload("allowlist-only")
}
