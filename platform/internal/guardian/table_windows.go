package guardian

import (
	"slices"
	"syscall"
	"unsafe"

	"github.com/bettershell-go/bettershell/platform/internal/kin"
)

const queryLimitedInformation = 0x1000

// Living gives the live members of a guardian's family. Its children count as ancestors even after they exit.
func Living(family *kin.Family, children []kin.Process) []kin.Process {
	table := table()
	exited := slices.DeleteFunc(slices.Clone(children), func(p kin.Process) bool { return slices.Contains(table, p) })
	return slices.DeleteFunc(family.Update(append(table, exited...)), func(p kin.Process) bool {
		// The guardian's only other child is its console's host.
		isConsoleHost := len(children) == 0 || p.Parent == children[0].Parent && !slices.Contains(children, p)
		return isConsoleHost || slices.Contains(exited, p)
	})
}

func table() (all []kin.Process) {
	snapshot, err := syscall.CreateToolhelp32Snapshot(syscall.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = syscall.CloseHandle(snapshot) }()
	entry := syscall.ProcessEntry32{Size: uint32(unsafe.Sizeof(syscall.ProcessEntry32{}))}
	for err = syscall.Process32First(snapshot, &entry); err == nil; err = syscall.Process32Next(snapshot, &entry) {
		if handle, err := syscall.OpenProcess(queryLimitedInformation, false, entry.ProcessID); err == nil {
			all = append(all, kin.Process{Pid: int(entry.ProcessID), Parent: int(entry.ParentProcessID), Born: Birth(handle)})
			_ = syscall.CloseHandle(handle)
		}
	}
	return all
}

// Birth gives a process's start, in nanoseconds since 1970.
func Birth(process syscall.Handle) int64 {
	var created, exited, kernel, user syscall.Filetime
	_ = syscall.GetProcessTimes(process, &created, &exited, &kernel, &user)
	return created.Nanoseconds()
}

// KilledCode is the exit code of a killed process: that of SIGKILL elsewhere.
const KilledCode = 137

// Kill ends a process, unless its pid has passed to another.
func Kill(p kin.Process) {
	handle, err := syscall.OpenProcess(queryLimitedInformation|syscall.PROCESS_TERMINATE, false, uint32(p.Pid))
	if err != nil {
		return
	}
	if Birth(handle) == p.Born {
		_ = syscall.TerminateProcess(handle, KilledCode) // It may be exiting already.
	}
	_ = syscall.CloseHandle(handle)
}
