package socket

import (
	"io"
	"net"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/nettest"
)

var wrappers = map[string]func(net.Conn) net.Conn{
	"lazy deadlines": LazyDeadlines,
}

func pair(t *testing.T) (near, far net.Conn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = listener.Close() }()
	near, err = net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	far, err = listener.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = near.Close(), far.Close() })
	return near, far
}

func TestWrappersKeepTheContractOfAConn(t *testing.T) {
	for name, wrap := range wrappers {
		t.Run(name, func(t *testing.T) {
			nettest.TestConn(t, func() (net.Conn, net.Conn, func(), error) {
				near, far := pair(t)
				return wrap(near), wrap(far), func() { _, _ = near.Close(), far.Close() }, nil
			})
		})
	}
}

// net/http and the Kafka and Redis clients all tell failures apart by these.
func TestErrorsAreThoseOfAPlainConn(t *testing.T) {
	for name, wrap := range wrappers {
		t.Run(name, func(t *testing.T) {
			expect := func(op string, cause error, err error) {
				t.Helper()
				var failed *net.OpError
				require.ErrorAs(t, err, &failed)
				require.Equal(t, op, failed.Op)
				require.ErrorIs(t, err, cause)
			}
			near, far := pair(t)
			conn, one := wrap(near), make([]byte, 1)

			require.NoError(t, conn.SetDeadline(time.Now()))
			_, err := conn.Read(one)
			expect("read", os.ErrDeadlineExceeded, err)

			require.NoError(t, conn.SetDeadline(time.Time{}))
			require.NoError(t, far.(*net.TCPConn).SetLinger(0))
			require.NoError(t, far.Close())
			_, err = conn.Read(one)
			expect("read", syscall.ECONNRESET, err)
			_, err = conn.Write(one)
			expect("write", syscall.EPIPE, err)

			require.NoError(t, conn.Close())
			_, err = conn.Read(one)
			expect("read", net.ErrClosed, err)
		})
	}
}

func TestAWriteThatOutlastsAnExtendedDeadlineArrivesWhole(t *testing.T) {
	near, far := pair(t)
	conn, sent := LazyDeadlines(near), make([]byte, 32<<20) // More than the system buffers.
	for i := range sent {
		sent[i] = byte(i % 251)
	}
	first := time.Now().Add(20 * time.Millisecond)
	require.NoError(t, conn.SetWriteDeadline(first))
	require.NoError(t, conn.SetWriteDeadline(first.Add(time.Minute)))
	go func() {
		_, _ = conn.Write(sent)
		_ = CloseWrite(conn)
	}()

	time.Sleep(2 * time.Until(first))
	received, err := io.ReadAll(far)
	require.NoError(t, err)
	require.True(t, string(sent) == string(received), "%d of %d bytes", len(received), len(sent))
}

func TestAReadEndsAtTheLatestDeadlineThatWasSet(t *testing.T) {
	near, _ := pair(t)
	conn, last := LazyDeadlines(near), time.Now().Add(60*time.Millisecond)
	require.NoError(t, conn.SetReadDeadline(last.Add(-50*time.Millisecond)))
	require.NoError(t, conn.SetReadDeadline(last))

	_, err := conn.Read(make([]byte, 1))
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)
	require.False(t, time.Now().Before(last))
}
