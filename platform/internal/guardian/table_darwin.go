package guardian

import (
	"golang.org/x/sys/unix"

	"github.com/bettershell-go/bettershell/platform/internal/kin"
)

const zombie = 5

// Table lists the system's live processes.
func Table() ([]kin.Process, error) {
	all, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	table := make([]kin.Process, 0, len(all))
	for i := range all {
		if p, alive := row(&all[i]); alive {
			table = append(table, p)
		}
	}
	return table, err
}

// Signal signals a process, unless its pid has passed to another.
func Signal(p kin.Process, signal unix.Signal) {
	if info, err := unix.SysctlKinfoProc("kern.proc.pid", p.Pid); err == nil {
		if now, alive := row(info); alive && now.Born == p.Born {
			_ = unix.Kill(p.Pid, signal) // It may belong to another user by now, as under sudo.
		}
	}
}

func row(info *unix.KinfoProc) (p kin.Process, alive bool) {
	p = kin.Process{Pid: int(info.Proc.P_pid), Parent: int(info.Eproc.Ppid), Born: info.Proc.P_starttime.Nano()}
	if p.Pid <= 1 || info.Proc.P_stat == zombie {
		return p, false
	}
	if session, err := unix.Getsid(p.Pid); err == nil {
		p.Session = session
	}
	return p, true
}
