//go:build unix && !linux

package remote

import "syscall"

// dieWithParent has no means here: after a kill of the relay, the transport ends because its stdin does.
func dieWithParent(*syscall.SysProcAttr) {}
