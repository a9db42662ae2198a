//go:build unix

package admission

import (
	"math"
	"syscall"
)

// Descriptors returns how many files and connections the process may have open.
func Descriptors() int {
	limit := syscall.Rlimit{Cur: math.MaxInt32}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // It fails only on a bad argument.
	return int(min(limit.Cur, math.MaxInt32))
}
