//go:build !linux

package reaper

// Supervise does nothing: only on Linux can a program be process 1.
func Supervise() (code int, supervised bool) { return 0, false }
