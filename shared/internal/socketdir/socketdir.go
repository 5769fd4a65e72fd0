// Package socketdir finds a place for go-plugin's Unix sockets, and clears it.
package socketdir

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

const (
	// prefix starts the name of the directory that go-plugin makes for one plugin's sockets.
	prefix = "plugin-dir"
	// longestParent leaves room for go-plugin's names in the 104 bytes that macOS allows a socket's path.
	longestParent = 103 - len("/"+prefix+"4294967295/plugin4294967295")
)

// Parent returns the temporary directory, or a substitute if that is missing, full or too long for a socket's path.
// If none will do it returns the temporary directory all the same, so that the error of using it names it.
func Parent() string {
	home, _ := os.UserHomeDir()
	for _, dir := range []string{os.TempDir(), "/tmp", "/var/tmp", "/dev/shm", home} {
		// On Windows go-plugin makes the directory but listens on a port.
		if !filepath.IsAbs(dir) || len(dir) > longestParent && runtime.GOOS != "windows" {
			continue
		}
		if probe, err := os.MkdirTemp(dir, prefix); err == nil {
			_ = os.Remove(probe)
			return dir
		}
	}
	return os.TempDir()
}

// Remove deletes dir with its sockets if go-plugin made it for one plugin. Open connections go on working.
func Remove(dir string) {
	if !strings.HasPrefix(filepath.Base(dir), prefix) {
		return
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type() == os.ModeSocket {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	_ = os.Remove(dir)
}
