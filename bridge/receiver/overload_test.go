package receiver_test

import (
	"crypto/tls"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

// flood keeps clients connected until the test ends. Each comes back as soon as its connection is closed.
func (f *fixture) flood(clients int, behave func(*client)) {
	for range clients {
		go func() {
			for f.t.Context().Err() == nil {
				c := f.dial()
				behave(c)
				_ = c.Close()
				time.Sleep(time.Millisecond)
			}
		}()
	}
}

func holds(text string) func(*client) { return func(c *client) { c.send(text).status() } }

// paused delivers a body that stops for 400 ms on its way.
func (f *fixture) paused(c *client, size int) int {
	request := f.signed(event(size))
	<-c.send(request[:len(request)-50]).sent
	time.Sleep(400 * time.Millisecond)
	return c.send(request[len(request)-50:]).status()
}

func shortLines(count int) string {
	var lines strings.Builder
	for i := range count {
		fmt.Fprintf(&lines, "%x:\r\n", i)
	}
	return lines.String()
}

func TestUnauthenticatedClientsGiveWayToDeliveries(t *testing.T) {
	for name, behave := range map[string]func(*client){
		"silent":                holds(""),
		"long headers":          holds(forged + "X-Pad: " + strings.Repeat("x", 15<<10)),
		"many headers":          holds(forged + shortLines(2500)),
		"small bodies":          holds(unfinished(16 << 10)),
		"large bodies":          holds(unfinished(100 << 10)),
		"rejected, with a body": holds("POST /x HTTP/1.1\r\nHost: x\r\nContent-Length: 10\r\n\r\n"),
		"never reading":         func(c *client) { <-c.send(unfinished(10) + " ").send("more").send("more").sent },
		"never idle for long": func(c *client) {
			for c.send(unfinished(10)+" ").status() == 401 {
				time.Sleep(200 * time.Millisecond)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := start(t, "limits: {connections: 16, in_flight: 2MiB}")
				kept := f.dial()
				require.Equal(t, 200, f.paused(kept, 1000))
				f.flood(40, behave)
				for _, size := range []int{1000, 100_000, 1000, 100_000} {
					time.Sleep(333 * time.Millisecond)
					began := time.Now()
					require.Equal(t, 200, f.paused(f.dial(), size))
					require.Less(t, time.Since(began), 4*time.Second)
					require.Equal(t, 200, f.post("GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n"))
					require.LessOrEqual(t, f.open(), 16)
				}
				began := time.Now()
				require.Equal(t, 200, f.paused(kept, 1000), "a connection that has authenticated is kept")
				require.Equal(t, 400*time.Millisecond, time.Since(began))
				require.Positive(t, f.metric("connections_displaced_total"))
			})
		})
	}
}

func TestHeadersAndBodiesShareOneBoundOnMemory(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		most int // that fit in 256 KiB
	}{
		"long headers":            {forged + "X-Pad: " + strings.Repeat("x", 15<<10), 18},
		"many headers":            {forged + shortLines(500), 7},
		"many headers, then end":  {forged + shortLines(500) + "Content-Length: 10\r\n\r\n", 7},
		"many headers, pipelined": {unfinished(10) + " " + forged + shortLines(500), 7},
		"bodies":                  {unfinished(64 << 10), 4},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := start(t, "limits: {body: 64KiB, in_flight: 256KiB, header_timeout: 1m, body_timeout: 1m}")
				for range 24 {
					go func(c *client) { c.status(); c.status() }(f.dial().send(c.text))
				}
				synctest.Wait()
				began := time.Now()
				require.Equal(t, 200, f.post(f.signed(event(16<<10))))
				require.Zero(t, time.Since(began), "the usual webhook never waits for memory")
				time.Sleep(30 * time.Second)
				require.LessOrEqual(t, f.open(), c.most)
				require.Equal(t, 200, f.paused(f.dial(), 64<<10))
			})
		})
	}
}

func TestConnectionsThatAuthenticatedOnceCannotHoldEverything(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, "limits: {connections: 8}")
		for range 8 { // As a proxy's would be.
			c := f.dial()
			require.Equal(t, 200, c.send(f.signed(event(100))).status())
			c.send(unfinished(10))
		}
		began := time.Now()
		require.Equal(t, 200, f.post(f.signed(event(100))))
		require.Equal(t, time.Second, time.Since(began))
	})
}

func TestBusySendersTakeTurnsWithNewcomersAndLoseNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, "limits: {connections: 4}")
		f.kafka.delay.Store(int64(3 * time.Second))
		request := f.signed(event(100))
		var busy []*client
		for range 4 {
			busy = append(busy, f.dial().send(request))
		}
		for _, c := range busy {
			require.False(t, c.closes())
			c.send(request)
		}
		newcomer := f.dial().send(request)
		for _, c := range busy {
			require.Equal(t, 200, c.status())
		}
		require.Equal(t, 200, newcomer.status())
		require.Zero(t, f.metric("connections_displaced_total"))
	})
}

func TestUnderOverloadAnAuthenticDeliveryIsRefusedByName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, "limits: {body: 64KiB, in_flight: 256KiB}")
		f.kafka.delay.Store(int64(time.Second))
		first, second := f.dial().send(f.signed(event(60<<10))), f.dial().send(f.signed(event(60<<10)))
		synctest.Wait()
		require.Equal(t, 503, f.post(f.signed(event(60<<10))))
		require.Regexp(t, `"delivery refused".*"subject":"subject".*too many bytes are in flight`, f.log.String())
		require.Equal(t, []int{200, 200}, []int{first.status(), second.status()})
	})
}

func TestUnfinishedHandshakesGiveWayToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		authority := servers.NewAuthority()
		pair := authority.Issue("bridge", time.Hour)
		f := start(t, fmt.Sprintf("tls: {cert: %q, key: %q}\nlimits: {connections: 4}", string(pair.Cert), string(pair.Key)))
		require.Equal(t, 400, f.post(f.signed(event(100))), "plain HTTP is told of its mistake")
		synctest.Wait()
		require.Contains(t, f.log.String(), "TLS handshake with 192.0.2.1:4000")

		trust, err := tlsconfig.Client{CA: authority.PEM, ServerName: "localhost"}.Config()
		require.NoError(t, err)
		f.flood(8, holds("\x16\x03\x01\x10\x00"))
		synctest.Wait()
		began := time.Now()
		require.Equal(t, 200, f.paused(newClient(tls.Client(f.dial().Conn, trust)), 100_000))
		require.Less(t, time.Since(began), 3*time.Second)
	})
}

func TestACompressedBodyCountsAtTheSizeThatItMayInflateTo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, "limits: {body: 64KiB, in_flight: 256KiB}")
		f.kafka.delay.Store(int64(time.Second))
		request, began := f.signed(servers.Gzip(event(1000))), time.Now()
		for range 4 {
			go f.dial().send(request).status()
		}
		synctest.Wait()
		require.Equal(t, 200, f.post(request))
		require.Equal(t, 2*time.Second, time.Since(began))
		require.EqualValues(t, 5, f.metric(`deliveries_total{endpoint="yuno",family="other",outcome="published"}`))
	})
}
