// Package buffers recycles the byte slices that hold bodies and records, which
// would otherwise be most of the garbage that a delivery makes.
package buffers

import (
	"math/bits"
	"sync"
)

const smallest = 1 << 10

// Buffer is a recyclable slice. Its holder may append to B.
type Buffer struct{ B []byte }

// pools[n] holds buffers with room for at least 1<<n bytes.
var pools [bits.UintSize]sync.Pool

// Size returns the room that a buffer for n bytes is given.
func Size(n int) int { return 1 << bits.Len(uint(max(n, smallest)-1)) }

// Get returns an empty buffer with room for n bytes.
func Get(n int) *Buffer {
	size := Size(n)
	if b, ok := pool(size).Get().(*Buffer); ok {
		return b
	}
	return &Buffer{B: make([]byte, 0, size)}
}

// Release recycles the buffer. Nothing may refer to its bytes afterwards.
func (b *Buffer) Release() {
	b.B = b.B[:0]
	pool(cap(b.B)).Put(b)
}

func pool(room int) *sync.Pool { return &pools[bits.Len(uint(room))-1] }
