package receiver_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestUnauthenticatedRequestsGet401AndCannotFloodTheLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, "")
		good := f.signed(event(100))
		targets := []string{
			"/", "/webhooks", "/webhooks/", "/webhooks/yunos", "/webhooks/paylead", "/webhooks/yuno/../x", "/healthz", "/made%0Aup",
			"http://x", "http://x?a", "*", "mailto:x", "//x",
		}
		for range 3 {
			require.Equal(t, 401, f.post(unfinished(10)+" "))
			require.Equal(t, 401, f.post(strings.Replace(good, "X-Hmac", "X-Other", 1)))
			for _, target := range targets {
				require.Equal(t, 401, f.post(strings.Replace(good, "/webhooks/yuno", target, 1)), target)
			}
		}
		require.Zero(t, f.kafka.records.Load())
		require.Less(t, strings.Count(f.log.String(), "\n"), 2*len(targets), "the log must be limited")
		require.EqualValues(t, 3*len(targets), f.metric(`auth_failures_total{endpoint="",reason="unknown_endpoint"}`))
	})
}

func TestAnEndpointIsFoundHoweverItsURLWasTyped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, "")
		for _, target := range []string{"/webhooks/yuno/", "/Webhooks/YUNO", "//webhooks//yuno", "/webhooks/yuno/more?a=b", "http://x/webhooks/yuno"} {
			require.Equal(t, 200, f.post(strings.Replace(f.signed(event(100)), "/webhooks/yuno", target, 1)), target)
		}
	})
}

func TestTheTrafficPortAnswersProbesAndNothingElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, "")
		ask := func(line string) int { return f.post(line + " HTTP/1.1\r\nHost: x\r\n\r\n") }
		require.Equal(t, []int{200, 503}, []int{ask("GET /healthz"), ask("GET /readyz")})
		f.ready.Store(true)
		require.Equal(t, 200, ask("GET /readyz"))
		for _, line := range []string{"GET /metrics", "GET /webhooks/yuno", "PUT /webhooks/yuno", "GET http://x", "BREW /", "CONNECT x:443"} {
			require.Equal(t, 405, ask(line), line)
		}
	})
}

func TestOversizedRequestsAreRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, "limits: {body: 100KiB}")
		chunked := func(size int) string {
			return fmt.Sprintf("%sTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", forged, size, strings.Repeat("x", size))
		}
		require.Equal(t, 413, f.post(forged+"Content-Length: 100000000\r\n\r\n"), "it needs no byte of the body")
		require.Equal(t, []int{401, 413}, []int{f.post(chunked(100 << 10)), f.post(chunked(100<<10 + 1))})
		require.Equal(t, []int{200, 413}, []int{f.post(f.signed(event(100 << 10))), f.post(f.signed(event(100<<10 + 1)))})
		require.Equal(t, 431, f.post(forged+"X-Pad: "+strings.Repeat("x", 24<<10)+"\r\n\r\n"))
		require.Equal(t, 200, f.post(f.signed(event(100), "X-Pad: "+strings.Repeat("x", 15<<10))))
	})
}

func TestWhileThereIsRoomASlowRequestHasItsWholeTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, began := start(t, ""), time.Now()
		header, body := f.dial().send(forged), f.dial().send(unfinished(10))
		require.Equal(t, closed, header.status())
		require.Equal(t, 5*time.Second, time.Since(began))
		require.Equal(t, 503, body.status())
		require.Equal(t, 10*time.Second, time.Since(began))
	})
}

func TestWhileDrainingEachAnswerEndsItsConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, "")
		c := f.dial()
		require.False(t, c.send(f.signed(event(100))).closes())
		f.Drain()
		require.True(t, c.send(f.signed(event(100))).closes())
	})
}

func TestForwardedAddressesCountOnlyFromTrustedProxies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const endpoints = yuno + ", allow: [203.0.113.7, '2001:db8::7']}]\n"
		direct := start(t, endpoints)
		require.Equal(t, 401, direct.post(direct.signed(event(100), "X-Forwarded-For: 203.0.113.7")))

		f := start(t, endpoints+"trusted_proxies: [192.0.2.1, 10.1.0.0/16]")
		for want, chains := range map[int][]string{
			200: {
				"203.0.113.7", "203.0.113.7:50123", "::ffff:203.0.113.7", "2001:db8::7", "[2001:db8::7]", "[2001:db8::7]:50123", "203.0.113.7,",
				"198.51.100.1, 203.0.113.7, 10.1.2.3:80", "nonsense,203.0.113.7", "198.51.100.1\n203.0.113.7", "203.0.113.7\n10.1.2.3",
			},
			401: {
				"", "nonsense", "203.0.113.7, 198.51.100.1", "203.0.113.7, 10.2.0.1", "203.0.113.7\n198.51.100.1",
				"203.0.113.7, unknown", "203.0.113.7, 198.51.100.1:80", "10.1.2.3",
			},
		} {
			for _, chain := range chains {
				lines := strings.Split("X-Forwarded-For: "+strings.ReplaceAll(chain, "\n", "\nX-Forwarded-For: "), "\n")
				require.Equal(t, want, f.post(f.signed(event(100), lines...)), chain)
			}
		}
	})
}

func TestAnAnswerAfterTheDeadlineIsCountedAndExplained(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, "")
		deliver := func(kafkaTakes time.Duration) {
			f.kafka.delay.Store(int64(kafkaTakes))
			request := f.signed(event(100))
			c := f.dial().send(request[:len(request)-1])
			time.Sleep(2 * time.Second)
			require.Equal(t, 200, c.send("}").status())
			synctest.Wait()
		}
		deliver(5 * time.Second)
		require.Zero(t, f.metric("late_answers_total"))
		deliver(6 * time.Second)
		require.EqualValues(t, 1, f.metric("late_answers_total"))
		require.EqualValues(t, 11, f.metric("delivery_duration_seconds_sum"))
		require.Regexp(t, `"answer was late".*"duration_ms":6000,"deadline_ms":5000,"stalled_ms":0,"read_ms":2000,.*"publish_ms":6000,"buffer_ms":0`, f.log.String())
	})
}
