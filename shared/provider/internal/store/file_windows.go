package store

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// createNameless returns a private file that goes when it is closed, even if the process is killed.
func createNameless() (*os.File, error) {
	name := filepath.Join(os.TempDir(), "bettershell-output-"+rand.Text())
	return os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
