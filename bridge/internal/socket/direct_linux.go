//go:build !386

package socket

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"unsafe"
)

// Direct returns a connection that behaves as conn does, for less CPU.
//
// Go's sockets never block, yet it announces each read and write to its scheduler as
// a call that might. Where cores are busy, the scheduler then moves work to another
// thread, and looks every 20 µs for the next such call. These calls go unannounced.
func Direct(conn net.Conn) net.Conn {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return conn
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return conn
	}
	c := &direct{TCPConn: tcp}
	c.in = transfer{op: "read", call: syscall.SYS_RECVFROM, whenReady: raw.Read, try: c.in.attempt}
	c.out = transfer{op: "write", call: syscall.SYS_SENDTO, flags: syscall.MSG_NOSIGNAL, whole: true, whenReady: raw.Write, try: c.out.attempt}
	return c
}

type direct struct {
	*net.TCPConn
	in, out transfer
}

func (c *direct) Read(p []byte) (int, error) {
	n, err := c.in.run(c, p)
	if n == 0 && err == nil && len(p) > 0 {
		return 0, io.EOF
	}
	return n, err
}

func (c *direct) Write(p []byte) (int, error) { return c.out.run(c, p) }

// transfer is one direction of a connection.
type transfer struct {
	op          string
	call, flags uintptr
	// whole is set where all the bytes must be moved.
	whole bool
	// whenReady calls try until it returns true, and waits for the socket in between.
	whenReady func(try func(fd uintptr) bool) error
	try       func(fd uintptr) bool // attempt, bound once

	mu   sync.Mutex
	rest []byte
	err  error
}

func (t *transfer) run(conn net.Conn, p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.rest, t.err = p, nil
	if failed, ok := errors.AsType[*net.OpError](t.whenReady(t.try)); ok {
		t.err = failed.Err
	}
	n := len(p) - len(t.rest)
	if t.rest = nil; t.err != nil {
		return n, &net.OpError{Op: t.op, Net: "tcp", Source: conn.LocalAddr(), Addr: conn.RemoteAddr(), Err: t.err}
	}
	return n, nil
}

func (t *transfer) attempt(fd uintptr) (done bool) {
	for len(t.rest) > 0 {
		n, _, errno := syscall.RawSyscall6(t.call, fd, uintptr(unsafe.Pointer(&t.rest[0])), uintptr(len(t.rest)), t.flags, 0, 0)
		switch errno {
		case 0:
			if t.rest = t.rest[n:]; !t.whole {
				return true
			}
		case syscall.EINTR:
		case syscall.EAGAIN:
			return false
		default:
			t.err = os.NewSyscallError(t.op, errno)
			return true
		}
	}
	return true
}
