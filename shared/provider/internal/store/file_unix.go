//go:build !windows

package store

import "os"

// createNameless returns a private file that goes when it is closed, even by SIGKILL.
func createNameless() (*os.File, error) {
	file, err := os.CreateTemp("", "bettershell-output-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}
