// Package procfs lets the benchmark and the soak test look at the processes that they started. It needs Linux.
package procfs
