package bench

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
)

// load is the senders. They speak just enough HTTP themselves, as they share
// the cores with the server and an http.Client would cost as much as it does.
type load struct {
	stage    *stage
	workload workload
	pieces   [][][]byte // each body, split at its marks
	bodies   []body
	rate     int
	conns    []*connection

	numbered, taken, refused atomic.Int64
}

type connection struct {
	net.Conn
	address string
	reader  *bufio.Reader
	body    []byte
	wire    bytes.Buffer
	signed  http.Request
}

func newLoad(s *stage, w workload, connections, rate int) *load {
	l := &load{stage: s, workload: w, bodies: w.bodies(), rate: rate}
	for _, b := range l.bodies {
		l.pieces = append(l.pieces, bytes.Split(b.text, []byte(mark)))
	}
	addresses := [2]string{s.listen, cmp.Or(s.secondListen, s.listen)}
	for i := range connections {
		l.conns = append(l.conns, &connection{address: addresses[i%2], reader: bufio.NewReader(nil), signed: http.Request{Header: http.Header{}}})
	}
	return l
}

func (l *load) close() {
	for _, c := range l.conns {
		c.hangUp()
	}
}

func (c *connection) hangUp() {
	if c.Conn != nil {
		_ = c.Close()
		c.Conn = nil
	}
}

// distinct returns how many distinct events were answered 200.
func (l *load) distinct() int64 {
	if l.workload.wrongSecret {
		return 0
	}
	return min(l.taken.Load(), cmp.Or(l.workload.repeats, math.MaxInt64)) * l.workload.events()
}

// run sends for a time, or until upTo events have been sent in all, and returns
// the latency of each delivery that got the expected answer.
func (l *load) run(ctx context.Context, duration time.Duration, upTo int64) ([]time.Duration, error) {
	began, arrivals := time.Now(), new(atomic.Int64)
	latencies := make([][]time.Duration, len(l.conns))
	senders, ctx := errgroup.WithContext(ctx)
	for i, c := range l.conns {
		senders.Go(func() error {
			for ctx.Err() == nil {
				start := time.Now()
				if l.rate > 0 {
					// An arrival that finds no free connection has been waiting since it was due.
					due := began.Add(time.Duration(arrivals.Add(1)) * time.Second / time.Duration(l.rate))
					if start = due; time.Until(due) > 0 && due.Sub(began) < duration {
						time.Sleep(time.Until(due))
						start = time.Now()
					}
				}
				if start.Sub(began) >= duration || time.Since(began) > 2*duration || upTo > 0 && l.numbered.Load() >= upTo {
					return nil
				}
				taken, err := l.deliver(c, l.numbered.Add(1))
				if err != nil {
					return err
				}
				if taken {
					latencies[i] = append(latencies[i], time.Since(start))
				}
			}
			return ctx.Err()
		})
	}
	err := senders.Wait()
	return slices.Concat(latencies...), err
}

func (l *load) deliver(c *connection, n int64) (taken bool, err error) {
	if l.workload.repeats > 0 {
		n %= l.workload.repeats
	}
	kind, id := int(n)%len(l.bodies), resourceID(n)
	c.body = append(c.body[:0], l.pieces[kind][0]...)
	for _, piece := range l.pieces[kind][1:] {
		c.body = append(append(c.body, id...), piece...)
	}
	status, err := l.exchange(c, l.bodies[kind].provider.Name)

	expected := http.StatusOK
	if l.workload.wrongSecret {
		expected = http.StatusUnauthorized
	}
	switch {
	case err != nil:
		return false, err
	case status == http.StatusServiceUnavailable:
		l.refused.Add(1)
		return false, nil
	case status != expected:
		return false, fmt.Errorf("the server answered %d, not %d\n%s", status, expected, l.stage.server.Tail())
	}
	l.taken.Add(1)
	return true, nil
}

func (l *load) exchange(c *connection, endpoint string) (status int, err error) {
	if c.Conn == nil {
		if c.Conn, err = tlsconfig.Dial(context.Background(), c.address, l.stage.tls); err != nil {
			return 0, err
		}
		c.reader.Reset(c.Conn)
	}
	clear(c.signed.Header)
	if l.workload.reconnect {
		defer c.hangUp()
		c.signed.Header.Set("Connection", "close")
	}
	c.wire.Reset()
	fmt.Fprintf(&c.wire, "POST /webhooks/%s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n", endpoint, l.stage.listen, len(c.body))
	err = errors.Join(l.stage.signers[endpoint].Sign(&c.signed, c.body), c.signed.Header.Write(&c.wire), c.SetDeadline(time.Now().Add(time.Minute)))
	if err != nil {
		return 0, err
	}
	c.wire.WriteString("\r\n")
	c.wire.Write(c.body)
	_, errWrite := c.wire.WriteTo(c.Conn) // A refusal may come before the body is through.

	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return 0, errors.Join(errWrite, err)
	}
	_, err = io.Copy(io.Discard, response.Body)
	if err = errors.Join(err, response.Body.Close()); response.Close {
		c.hangUp()
	}
	return response.StatusCode, err
}
