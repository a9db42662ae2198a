package produce

import (
	"bytes"
	"io"
	"net"
	"sync"
)

// borrowedValue is a protocol.Bytes over slices that belong to the caller of Publish. It
// spares each record a copy, except where the caller leaves first.
type borrowedValue struct {
	mu    sync.Mutex
	parts [3][]byte // what is still unread
}

// end copies what is unread, so that the caller may reuse its bytes while a
// request is still being written.
func (l *borrowedValue) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, part := range l.parts {
		l.parts[i] = bytes.Clone(part)
	}
}

func (l *borrowedValue) Len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.parts[0]) + len(l.parts[1]) + len(l.parts[2])
}

func (l *borrowedValue) Close() error { return nil }

func (l *borrowedValue) Read(into []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	unread := net.Buffers(l.parts[:]) // It uses up the slices as it goes.
	return unread.Read(into)
}

// WriteTo spares io.Copy a buffer. kafka-go encodes a request in memory before it
// sends it, so the lock is never held across the network.
func (l *borrowedValue) WriteTo(w io.Writer) (total int64, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := 0; i < len(l.parts) && err == nil; i++ {
		var n int
		n, err = w.Write(l.parts[i])
		l.parts[i], total = l.parts[i][n:], total+int64(n)
	}
	return total, err
}
