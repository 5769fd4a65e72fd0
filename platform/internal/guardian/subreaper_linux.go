package guardian

import (
	"syscall"
	"unsafe"
)

// What package syscall lacks. These are the same on every architecture.
const (
	prSetChildSubreaper = 36
	sysCloseRange       = 436
	closeRangeCloexec   = 4
	sigSetmask          = 2
	sigsetSize          = 8
)

// become makes orphans this process's children, and drops what the host leaked and a shell would inherit.
func become() error {
	// Its own name keeps a guardian clear of a pkill that is aimed at the provider.
	name := []byte("bs-guardian\x00")
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_NAME, uintptr(unsafe.Pointer(&name[0])), 0)

	syscall.CloseOnExec(SocketFD)
	_, _, _ = syscall.RawSyscall(sysCloseRange, SocketFD, ^uintptr(0)>>32, closeRangeCloexec) // Linux 5.11 and later.

	// Under nohup or a script's &, these arrive ignored, and Go leaves them so. Ctrl-C would then do nothing.
	var zero [32]byte
	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU} {
		_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(&zero)), 0, sigsetSize, 0, 0)
	}
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGPROCMASK, sigSetmask, uintptr(unsafe.Pointer(&zero)), 0, sigsetSize, 0, 0)

	return Subreap()
}

// Subreap makes this process the parent of every orphan below it.
func Subreap() error {
	if _, _, err := syscall.RawSyscall(syscall.SYS_PRCTL, prSetChildSubreaper, 1, 0); err != 0 {
		return err
	}
	return nil
}

// awaitDeath blocks until there is a child to reap, or none at all. It reaps nothing.
func awaitDeath() {
	var info [128]byte
	const anyChild = 0
	_, _, _ = syscall.Syscall6(syscall.SYS_WAITID, anyChild, 0, uintptr(unsafe.Pointer(&info)), syscall.WEXITED|syscall.WNOWAIT, 0, 0)
}
