package remote

import "syscall"

// dieWithParent covers a killed relay whose transport is too stuck to notice the end of its stdin.
func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
