package receiver_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/receiver"
	"github.com/hookbus/hookbus/bridge/telemetry"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

// yuno begins an endpoint's settings. The test closes it.
const yuno = `endpoints: [{name: yuno, provider: yuno, hmac: {secrets: "the secret of the test endpoint"}`

// fixture is a receiver on an in-memory network, so that a test can run on synctest's clock.
type fixture struct {
	*receiver.Receiver
	t         *testing.T
	setup     *config.Setup
	pipeline  *bridge.Pipeline
	telemetry *telemetry.Telemetry
	kafka     kafka
	log       servers.Log
	network   network
	open      func() int
	ready     atomic.Bool
}

func start(t *testing.T, yaml string) *fixture {
	if !strings.Contains(yaml, "endpoints:") {
		yaml += "\n" + yuno + "}]"
	}
	file := filepath.Join(t.TempDir(), "hookbus.yaml")
	require.NoError(t, os.WriteFile(file, []byte(yaml), 0o600))
	setup, err := config.Load(&config.Loader{File: file})
	require.NoError(t, err)

	f := &fixture{t: t, setup: setup, network: network{backlog: make(chan net.Conn, 4096), closed: make(chan struct{})}}
	f.telemetry, err = telemetry.New(t.Context(), slog.New(slog.NewJSONHandler(&f.log, nil)), "test")
	require.NoError(t, err)
	limits := setup.Config.Limits
	f.pipeline = &bridge.Pipeline{Dedupe: noRedis{}, Publisher: &f.kafka, Observer: f.telemetry, Timeout: 5 * time.Second, MaxWaiting: limits.MaxWaiting()}
	f.Receiver = receiver.New(f.pipeline, limits, setup.Receiver, f.telemetry)
	server, listener := f.Server(f.ready.Load), f.Listener(f.network)
	f.open = listener.Open
	go func() { assert.ErrorIs(t, listener.Serve(server), http.ErrServerClosed) }()
	t.Cleanup(func() {
		require.NoError(t, server.Close())
		time.Sleep(time.Minute) // Whatever is under way ends.
		require.Zero(t, f.open())
	})
	return f
}

// kafka takes every record, after a delay that ignores the deadline.
type kafka struct {
	delay, records atomic.Int64
}

func (*kafka) Locate(context.Context, []bridge.Route) (bridge.Destination, error) {
	return bridge.Destination{}, nil
}

func (k *kafka) Relocate(ctx context.Context, routes []bridge.Route) (bridge.Destination, error) {
	return k.Locate(ctx, routes)
}

func (k *kafka) Publish(context.Context, bridge.Record) error {
	time.Sleep(time.Duration(k.delay.Load()))
	k.records.Add(1)
	return nil
}

type noRedis struct{}

func (noRedis) Claim(context.Context, bridge.Key) (bridge.Claim, error) {
	return nil, errors.New("no Redis")
}

// network is a listener whose connections are pipes.
type network struct {
	backlog chan net.Conn
	closed  chan struct{}
}

func (n network) Accept() (net.Conn, error) {
	select {
	case conn := <-n.backlog:
		return fromPeer{conn}, nil
	case <-n.closed:
		return nil, net.ErrClosed
	}
}

func (n network) Close() error { close(n.closed); return nil }
func (network) Addr() net.Addr { return &net.TCPAddr{} }

type fromPeer struct{ net.Conn }

func (fromPeer) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 4000} }

// client is one connection. Its writes do not block, as on a socket.
type client struct {
	net.Conn
	reader *bufio.Reader
	sent   chan struct{}
}

func (f *fixture) dial() *client {
	ours, theirs := net.Pipe()
	context.AfterFunc(f.t.Context(), func() { _ = ours.Close() })
	f.network.backlog <- theirs
	return newClient(ours)
}

func newClient(conn net.Conn) *client {
	c := &client{Conn: conn, reader: bufio.NewReader(conn), sent: make(chan struct{})}
	close(c.sent)
	return c
}

func (c *client) send(text string) *client {
	previous, sent := c.sent, make(chan struct{})
	c.sent = sent
	go func() {
		defer close(sent)
		<-previous
		_, _ = io.WriteString(c.Conn, text) // The answer shows what came of it.
	}()
	return c
}

// closed is the status of a connection that ended without an answer.
const closed = 0

func (c *client) answer() *http.Response {
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return &http.Response{StatusCode: closed, Body: http.NoBody}
	}
	_, _ = io.Copy(io.Discard, response.Body)
	return response
}

func (c *client) status() int {
	response := c.answer()
	defer response.Body.Close()
	return response.StatusCode
}

// closes reports whether the answer says that the connection ends.
func (c *client) closes() bool {
	response := c.answer()
	defer response.Body.Close()
	return response.Close
}

// event returns a body of the given size.
func event(size int) string {
	const head, tail = `{"type_event":"test.event","data":{"id":"subject","pad":"`, `"}}`
	return head + strings.Repeat("x", size-len(head)-len(tail)) + tail
}

// signed returns a whole, authentic request, with more header lines.
func (f *fixture) signed(body string, headers ...string) string {
	request := httptest.NewRequest(http.MethodPost, "/", nil)
	for _, line := range headers {
		name, value, _ := strings.Cut(line, ": ")
		request.Header.Add(name, value)
	}
	assert.NoError(f.t, f.setup.Auth["yuno"].Sign(request, []byte(body)))
	var lines strings.Builder
	assert.NoError(f.t, request.Header.Write(&lines))
	return fmt.Sprintf("POST /webhooks/yuno HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n%s\r\n%s", len(body), &lines, body)
}

// forged begins a request whose signature looks right.
var forged = "POST /webhooks/yuno HTTP/1.1\r\nHost: x\r\nX-Hmac-Signature: " + strings.Repeat("0", 64) + "\r\n"

// unfinished is a forged request that lacks the last byte of its body.
func unfinished(size int) string {
	return fmt.Sprintf("%sContent-Length: %d\r\n\r\n%s", forged, size, strings.Repeat(" ", size-1))
}

func (f *fixture) post(request string) int {
	c := f.dial()
	defer c.Close()
	return c.send(request).status()
}

func (f *fixture) metric(series string) float64 {
	recorder := httptest.NewRecorder()
	f.telemetry.Handler().ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	value, err := servers.Metric(recorder.Body.String(), "hookbus_"+series)
	require.NoError(f.t, err)
	return value
}
