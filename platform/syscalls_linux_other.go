//go:build linux && !amd64

package platform

// Newer architectures have only the forms that take a signal mask. These numbers match no call.
const (
	sysSelect = -2 - iota
	sysPoll
	sysEpollWait
)
