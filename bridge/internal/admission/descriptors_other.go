//go:build !unix

package admission

import "math"

// Descriptors returns how many files and connections the process may have open.
func Descriptors() int { return math.MaxInt32 }
