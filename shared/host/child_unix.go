//go:build unix

package host

import "syscall"

// detached puts a plugin in a session of its own. Ctrl-C at the host's terminal then misses it,
// and so does a kill of the host's process group, which leaves it alive to clean up.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func killGroup(pid int) { _ = syscall.Kill(-pid, syscall.SIGKILL) }
