package local

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bettershell-go/bettershell/shared/settings"
)

func TestProfilesOfAnotherSystemAreNotOffered(t *testing.T) {
	installed, _ := os.Executable()
	offered, err := new(Backend).Profiles(settings.Settings{Profiles: map[string]settings.Profile{
		"cmd": {Executable: installed}, "windowsPowerShell": {Kind: "powershell", Executable: installed},
		"dos": {Kind: "cmd", Executable: installed}, "pwsh7": {Executable: "no-such-pwsh.exe"}, "sh": {},
	}})
	var got []string
	for _, p := range offered {
		got = append(got, p.Name)
	}
	want := []string{"sh"}
	if onWindows {
		want = []string{"windowsPowerShell", "cmd", "dos"}
	}
	if !slices.Equal(got, want) || err != nil {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

// Windows PowerShell splits its command line by rules of its own, and takes at most 32,767 characters.
func TestPowerShellScriptsFitACommandLine(t *testing.T) {
	for _, script := range []string{powerShellSession, powerShellSingle} {
		args := powerShellArgs("pwsh", []string{"-command", "-NoLogo"}, script)
		if text := args[len(args)-1]; len(args) != 4 || len(text) > 16000 || strings.ContainsAny(text, "\"#\r") {
			t.Errorf("got %q", args)
		}
	}
}
