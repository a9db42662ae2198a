package reconcile

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/internal/apiclient"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/provider/api"
	"github.com/hookbus/hookbus/bridge/redis"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

func TestMain(m *testing.M) { servers.Main(m) }

func answering(t *testing.T, name string, handler http.HandlerFunc) *Asker {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return connect(t, name, api.Options{URL: server.URL, Key: "key", Rate: 20})
}

func TestAnAnswerThatIsNoListIsAnErrorAndNeverAnEmptyOne(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	text := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
	}
	for want, handler := range map[string]http.HandlerFunc{
		"is not JSON":       text("<html>maintenance</html>"),
		"lacks data[]":      text(`{"error": {"message": "no"}}`),
		"round in a circle": text(`{"has_more": true, "data": [{"id": "evt_1"}]}`),
		"but not where":     text(`{"has_more": true, "data": []}`),
		"over 16 MiB":       text(strings.Repeat(" ", 17<<20)),
		"answered 302":      func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere.URL, http.StatusFound) },
		"answered 500":      func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
	} {
		a := answering(t, "stripe", handler)
		require.ErrorContains(t, a.api().List(t.Context(), *a.Endpoint.API, api.Window{}, func([]byte) error { return nil }), want)
	}
	slow := answering(t, "stripe", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := slow.Check(ctx)
	require.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestAnIDCannotChangeThePath(t *testing.T) {
	var got []string
	a := answering(t, "mollie", func(w http.ResponseWriter, r *http.Request) {
		got = append(got, r.RequestURI)
		w.WriteHeader(http.StatusNotFound)
	})
	for _, id := range []string{"..", "../customers", "a/b?c=d#e", "{id} %2e"} {
		_, err := a.api().Fetch(t.Context(), a.client(), api.Target{ID: id})
		require.True(t, api.Unknown(err), err)
	}
	require.Equal(t, []string{"/v2/payments/a%2Fb%3Fc%3Dd%23e", "/v2/payments/%7Bid%7D%20%252e"}, got)
}

func TestAFetchedStateIsOlderThanAnyChangeAfterItByTheProvidersClock(t *testing.T) {
	behind := time.Now().Add(-time.Hour).Truncate(time.Second)
	a := answering(t, "stripe", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Date", behind.UTC().Format(http.TimeFormat))
		fmt.Fprint(w, `{"id": "re_1", "status": "succeeded", "payment_intent": "pi_1"}`)
	})
	events, _ := fetchAll(t, a, "re_1")
	require.WithinRange(t, events[0].Time, behind.Add(-time.Minute), behind.Add(-time.Nanosecond))
}

func TestProcessesShareTheRateAndAllObeyA429(t *testing.T) {
	connection, err := redis.Options{URL: secret.Value(servers.Get(t).RedisURL), Timeout: 5 * time.Second}.Open()
	require.NoError(t, err)
	defer connection.Close()
	var requests atomic.Int64
	a := answering(t, "stripe", func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	deployment := servers.Unique()
	first, second := NewGate(connection, deployment, a.Endpoint), NewGate(connection, deployment, a.Endpoint)
	key := first.(*gate).key
	wait := func(g apiclient.Gate) error {
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		return g.Wait(ctx)
	}

	first.(*gate).gap = time.Minute
	require.NoError(t, wait(first))
	require.Error(t, wait(second))
	require.NoError(t, connection.Client().Del(t.Context(), key).Err())

	a.Gate = second
	ctx, cancel := context.WithCancel(t.Context())
	var asking sync.WaitGroup
	asking.Go(func() { _, _ = a.Check(ctx) })
	require.Eventually(t, func() bool { return connection.Client().TTL(t.Context(), key).Val() > 9*time.Minute }, time.Minute, 10*time.Millisecond)
	require.Error(t, wait(first))
	require.NoError(t, wait(NewGate(connection, servers.Unique(), a.Endpoint)))
	cancel()
	asking.Wait()
	require.EqualValues(t, 1, requests.Load())
}
