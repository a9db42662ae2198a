package admission

import (
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// pipes is a listener whose clients are in memory, so that time can be simulated.
type pipes struct {
	net.Listener
	// sends is what the next client writes.
	sends string
}

func (p *pipes) Accept() (net.Conn, error) {
	client, server := net.Pipe()
	if text := p.sends; text != "" {
		go func() { _, _ = client.Write([]byte(text)) }()
	}
	return server, nil
}

func accept(t *testing.T, l *Listener) *Conn {
	conn, err := l.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn.(*Conn)
}

func TestNothingIsClosedWhileThereIsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := NewListener(new(pipes), Options{Connections: 2})
		idle := accept(t, l)
		time.Sleep(time.Hour)
		accept(t, l)
		require.NoError(t, idle.Err())
		require.NoError(t, idle.Close())
		require.Equal(t, 1, l.Open())
	})
}

func TestANewcomerWaitsForTheGraceThatEndsFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, began := NewListener(new(pipes), Options{Connections: 2}), time.Now()
		sending, silent := accept(t, l), accept(t, l)
		require.NoError(t, sending.Begin())
		accept(t, l)
		require.Equal(t, headerGrace, time.Since(began))
		require.Equal(t, []error{nil, ErrDisplaced}, []error{sending.Err(), silent.Hold()})
	})
}

func TestConnectionsAtWorkOrTrustedAreSpared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := NewListener(new(pipes), Options{Connections: 3})
		working, trusted := accept(t, l), accept(t, l)
		require.NoError(t, working.Hold())
		trusted.End(true)
		time.Sleep(time.Hour)
		for range 10 {
			accept(t, l)
		}
		require.Equal(t, []error{nil, nil}, []error{working.Err(), trusted.Err()})
	})
}

func TestMemoryIsTakenFromASlowBodyButNotFromWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, began := NewListener(new(pipes), Options{Connections: 3, Memory: 100, Wait: 5 * time.Second}), time.Now()
		slow, second, third := accept(t, l), accept(t, l), accept(t, l)
		require.NoError(t, slow.Reserve(60))
		require.NoError(t, second.Reserve(60))
		require.Equal(t, []any{bodyGrace, ErrDisplaced}, []any{time.Since(began), slow.Err()})

		require.NoError(t, second.Hold())
		require.ErrorIs(t, third.Reserve(60), ErrNoMemory)
		second.idle()
		require.NoError(t, third.Reserve(100))
	})
}

func TestHeadersOfManyShortLinesCountAsMemory(t *testing.T) {
	for text, want := range map[string]error{strings.Repeat("a", 4000): nil, strings.Repeat("a:b\n", 1000): ErrNoMemory} {
		synctest.Test(t, func(t *testing.T) {
			l := NewListener(&pipes{sends: text}, Options{Connections: 1, Memory: 1000, Wait: time.Second})
			_, err := accept(t, l).Read(make([]byte, 4096))
			require.Equal(t, want, err)
		})
	}
}
