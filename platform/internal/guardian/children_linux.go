package guardian

import (
	"slices"
	"strconv"
	"sync"
	"syscall"
)

var kernelListsChildren = sync.OnceValue(func() bool {
	return syscall.Access("/proc/thread-self/children", syscall.F_OK) == nil
})

// Children lists the children of one thread of a process.
func Children(pid, thread int) []int {
	if kernelListsChildren() {
		return numbers(ReadFile("/proc/" + strconv.Itoa(pid) + "/task/" + strconv.Itoa(thread) + "/children"))
	}
	if thread != pid {
		return nil
	}
	return scanForChildren(pid)
}

// scanForChildren serves kernels built without CONFIG_PROC_CHILDREN, at the cost of reading every process.
func scanForChildren(parent int) (children []int) {
	for _, pid := range NumberedEntries("/proc") {
		if fields := numbers(AfterName(ReadFile("/proc/" + strconv.Itoa(pid) + "/stat"))); len(fields) > 0 && fields[0] == parent {
			children = append(children, pid)
		}
	}
	return children
}

// AfterName cuts the pid and the name, which may hold anything, from the text of /proc/PID/stat.
func AfterName(stat []byte) []byte {
	for i, b := range slices.Backward(stat) {
		if b == ')' {
			return stat[i+1:]
		}
	}
	return nil
}

// NumberedEntries lists the processes, threads or descriptors in a directory of /proc.
func NumberedEntries(dir string) (entries []int) {
	fd, err := syscall.Open(dir, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = syscall.Close(fd) }()
	var buffer [4096]byte
	for {
		n, _ := syscall.ReadDirent(fd, buffer[:])
		if n <= 0 {
			return entries
		}
		_, _, names := syscall.ParseDirent(buffer[:n], -1, nil)
		for _, name := range names {
			if number, err := strconv.Atoi(name); err == nil {
				entries = append(entries, number)
			}
		}
	}
}

// ReadFile reads a file of /proc. It gives nothing if the process is gone or may not be examined.
func ReadFile(path string) (text []byte) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = syscall.Close(fd) }()
	var buffer [4096]byte
	for {
		n, _ := syscall.Read(fd, buffer[:])
		if n <= 0 {
			return text
		}
		text = append(text, buffer[:n]...)
	}
}

func numbers(text []byte) (found []int) {
	inNumber := false
	for _, b := range text {
		isDigit := '0' <= b && b <= '9'
		if isDigit && !inNumber {
			found = append(found, 0)
		}
		if inNumber = isDigit; isDigit {
			found[len(found)-1] = found[len(found)-1]*10 + int(b-'0')
		}
	}
	return found
}
