package remote

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// isolate keeps the transport off the host's console, where a Ctrl-C would cut the link.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}
