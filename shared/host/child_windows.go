package host

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached gives a plugin a hidden console of its own, so that Ctrl-C at the host's misses it.
// CREATE_NEW_PROCESS_GROUP would do that too, but would turn Ctrl-C off in every shell.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}

// killGroup does nothing: Windows cannot signal a group of processes.
func killGroup(int) {}
