package platform

import "github.com/bettershell-go/bettershell/platform/internal/fence"

// CanFence reports whether the kernel can enforce a [Fence]. That takes Linux
// 5.19 with Landlock enabled; before 6.2, a file outside can still be truncated.
func CanFence() bool {
	_, err := fence.Config()
	return err == nil
}

// Prefix returns the arguments to put before a program's path and arguments, so
// that it runs inside the fence with the same pid, environment and descriptors.
// They run this program again, and hold only while this process lives. If the
// fence cannot be raised, nothing runs and the exit code is 126.
func (f Fence) Prefix() ([]string, error) {
	if _, err := fence.Config(); err != nil {
		return nil, err
	}
	readable, writable, err := f.paths()
	if err != nil {
		return nil, err
	}
	return fence.Prefix(readable, writable, usualDevices), nil
}
