// Package platform is what differs between operating systems: terminals, pipes, process trees that
// cannot outlive their owner, the kernel's facts on who awaits input, and the directory fence.
package platform
