package forward

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
)

const record = `{"specversion":"1.0","id":"e1","addedlater":1,"data":{ "n": 10.10, "s": "<&>" }}`

var (
	event   = consumer.Event{Event: schema.Event{ID: "e1"}, Value: []byte(record)}
	patient = Options{Timeout: time.Minute}
)

func forwarderTo(t *testing.T, options Options, service http.HandlerFunc) *Forwarder {
	server := httptest.NewServer(service)
	t.Cleanup(server.Close)
	f, err := New(server.URL+"/events?token=hunter", options, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	return f
}

func TestTheRecordIsPostedWholeWithItsMarksTraceAndSignatures(t *testing.T) {
	secrets := []secret.Value{secret.Value("whsec_" + strings.Repeat("A", 32)), secret.Value(strings.Repeat("B", 44))}
	var header http.Header
	var body []byte
	f := forwarderTo(t, Options{Timeout: time.Minute, Secrets: secrets}, func(_ http.ResponseWriter, r *http.Request) {
		header = r.Header
		body, _ = io.ReadAll(r.Body)
	})
	require.NoError(t, f.Handle(t.Context(), event))
	require.Equal(t, record, string(body))

	late := event
	late.Stale, late.Redelivered, late.TraceParent = true, true, "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	require.NoError(t, f.Handle(t.Context(), late))
	require.Equal(t, `{"stale":true,"redelivered":true,`+record[1:], string(body))
	require.Equal(t, []string{"application/cloudevents+json; charset=utf-8", late.TraceParent, "e1"},
		[]string{header.Get("Content-Type"), header.Get("Traceparent"), header.Get("Webhook-Id")})
	for _, value := range secrets {
		webhook, err := standardwebhooks.NewWebhook(string(value))
		require.NoError(t, err)
		require.NoError(t, webhook.Verify(body, header))
	}

	late.ID, late.TraceParent = "a\nb", "c\nd"
	require.NoError(t, f.Handle(t.Context(), late), "another producer's text must not make the request impossible")
}

func TestOnlyA2xxFinishesAnEvent(t *testing.T) {
	for status, want := range map[int]string{200: "", 299: "", 302: "redirects are not followed", 307: "307", 400: "400", 410: "410", 503: "503"} {
		var calls atomic.Int64
		err := forwarderTo(t, patient, func(w http.ResponseWriter, _ *http.Request) {
			calls.Add(1)
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
		}).Handle(t.Context(), event)
		if want == "" {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, want)
		}
		require.EqualValues(t, 1, calls.Load())
	}
}

func TestRetryAfterIsPassedToTheLibrary(t *testing.T) {
	response := &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{}}
	plain := refusal(response)
	for text, want := range map[string]error{
		"7": consumer.RetryAfter(plain, 7*time.Second), "99999999999999": consumer.RetryAfter(plain, (1<<32-1)*time.Second),
		"-1": plain, "soon": plain, "Wed, 21 Oct 2015 07:28:00 GMT": plain,
	} {
		response.Header.Set("Retry-After", text)
		require.Equal(t, want, refusal(response), text)
	}
}

func TestAnEndlessReplyIsCutOff(t *testing.T) {
	f := forwarderTo(t, Options{Timeout: time.Hour}, func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 32<<10))
		}
	})
	require.NoError(t, f.Handle(t.Context(), event))
}

func TestATimeoutIsAFailedAttemptThatDoesNotQuoteTheURL(t *testing.T) {
	err := forwarderTo(t, Options{Timeout: 200 * time.Millisecond}, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}).Handle(t.Context(), event)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.NotContains(t, err.Error(), "hunter")
}

func TestARequestInFlightOutlastsAShutdown(t *testing.T) {
	ctx, shutDown := context.WithCancel(t.Context())
	require.NoError(t, forwarderTo(t, patient, func(http.ResponseWriter, *http.Request) { shutDown() }).Handle(ctx, event))
}

func TestOnlyWhatAProxyCouldAnswerMeansThatTheServiceIsDown(t *testing.T) {
	unavailable := reflect.TypeOf(consumer.Unavailable(nil))
	for status, down := range map[int]bool{400: false, 500: false, 429: true, 502: true, 503: true, 504: true} {
		f := forwarderTo(t, patient, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
		err := f.Handle(t.Context(), event)
		require.Equal(t, []bool{down, down}, []bool{reflect.TypeOf(err) == unavailable, f.down.Load()}, status)
	}

	address := servers.FreeAddress()
	f, err := New("http://"+address, patient, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	err = f.Handle(t.Context(), event)
	require.ErrorContains(t, err, "connection refused")
	require.Equal(t, []any{unavailable, true}, []any{reflect.TypeOf(err), f.down.Load()})

	listener, err := net.Listen("tcp", address)
	require.NoError(t, err)
	defer listener.Close()
	go func() { _ = http.Serve(listener, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})) }()
	require.NoError(t, f.Handle(t.Context(), event))
	require.False(t, f.down.Load())
}

// answers is a service that needs no connection, so that time can be simulated.
type answers func() *http.Response

func (a answers) RoundTrip(*http.Request) (*http.Response, error) { return a(), nil }

func TestRetryAfterPausesEveryRequest(t *testing.T) {
	for status, want := range map[int]time.Duration{429: 7 * time.Second, 503: 7 * time.Second, 500: 0} {
		synctest.Test(t, func(t *testing.T) {
			f, err := New("http://service.example", patient, slog.New(slog.DiscardHandler))
			require.NoError(t, err)
			began, asked := time.Now(), time.Now()
			f.client = &http.Client{Transport: answers(func() *http.Response {
				asked = time.Now()
				return &http.Response{StatusCode: status, Header: http.Header{"Retry-After": {"7"}}, Body: http.NoBody}
			})}
			require.Error(t, f.Handle(t.Context(), event))
			require.Error(t, f.Handle(t.Context(), consumer.Event{Value: []byte("{}")}))
			require.Equal(t, want, asked.Sub(began), status)
		})
	}
}

func TestOnlyAConfiguredProxyIsUsed(t *testing.T) {
	direct, _, err := patient.open()
	require.NoError(t, err)
	require.Nil(t, direct.Transport.(*http.Transport).Proxy)

	var asked string
	proxy := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { asked = r.RequestURI }))
	defer proxy.Close()
	f, err := New("http://service.example/events", Options{Timeout: time.Minute, Proxy: secret.Value(proxy.URL)}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	require.NoError(t, f.Handle(t.Context(), event))
	require.Equal(t, "http://service.example/events", asked)
}

func TestBadSettingsAreRefused(t *testing.T) {
	for _, target := range []string{"", "localhost:3000", "/events", "ftp://localhost/", "http://:3000"} {
		_, err := New(target, patient, nil)
		require.ErrorContains(t, err, "whole URL", target)
	}
	for _, value := range []secret.Value{"whsec_c2hvcnQ=", "a passphrase that is long but is not base64"} {
		require.ErrorContains(t, Options{Timeout: time.Second, Secrets: []secret.Value{value}}.Validate(), "secrets[0]: give whsec_")
	}
}
