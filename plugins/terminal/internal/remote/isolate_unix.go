//go:build unix

package remote

import (
	"os/exec"
	"syscall"
)

// isolate gives the transport a session of its own: a Ctrl-C at the host's terminal cannot cut the link,
// ssh fails where it would have hung at a prompt, and a kill reaches the children of a wrapper script.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	dieWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
