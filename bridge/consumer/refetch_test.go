package consumer_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/schema"
)

// api answers with the statuses in turn, and then with what it was asked.
func api(t *testing.T, location string, statuses ...int) (url string, calls *atomic.Int64) {
	calls = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if n := int(calls.Add(1)); n <= len(statuses) {
			w.Header().Set("Location", location)
			w.WriteHeader(statuses[n-1])
			return
		}
		fmt.Fprint(w, r.RequestURI, " ", r.Header.Get("public-api-key"), r.Header.Get("private-secret-key"), r.Header.Get("Authorization"))
	}))
	t.Cleanup(server.Close)
	return server.URL, calls
}

func yunoRefetcher(t *testing.T, url string) *consumer.Refetcher {
	r, err := consumer.NewYunoRefetcher(url, "public", "private")
	require.NoError(t, err)
	r.Backoff = time.Millisecond
	return r
}

var payment = schema.Event{Provider: "yuno", Refetch: "/v1/payments/a%2Fb"}

func TestRefetchOutlastsRateLimitsAndServerErrors(t *testing.T) {
	url, _ := api(t, "", 429, 503)
	body, err := yunoRefetcher(t, url).Fetch(t.Context(), payment)
	require.NoError(t, err)
	require.Equal(t, "/v1/payments/a%2Fb publicprivate", string(body))
}

func TestRefetchGivesUp(t *testing.T) {
	for status, attempts := range map[int]int64{404: 1, 401: 1, 500: 5} {
		url, calls := api(t, "", status, status, status, status, status)
		_, err := yunoRefetcher(t, url).Fetch(t.Context(), payment)
		require.Equal(t, &consumer.StatusError{Status: status}, err)
		require.Equal(t, attempts, calls.Load())
	}
}

func TestCredentialsGoToTheConfiguredHostOnly(t *testing.T) {
	elsewhere, strayCalls := api(t, "")
	url, calls := api(t, elsewhere, 307)
	r := yunoRefetcher(t, url)
	_, err := r.Fetch(t.Context(), payment)
	require.Equal(t, &consumer.StatusError{Status: 307}, err)
	for _, path := range []string{"", elsewhere + "/v1/x", elsewhere[len("http:"):], "@" + elsewhere[len("http://"):], "/v1/../admin", "/v1/%2e%2e/admin"} {
		_, err := r.Fetch(t.Context(), schema.Event{Provider: "yuno", Refetch: path})
		require.ErrorIs(t, err, consumer.ErrNoRefetch, path)
	}
	require.Equal(t, []int64{1, 0}, []int64{calls.Load(), strayCalls.Load()})

	for _, template := range []string{"http://api.example/{id}", "https://{id}.example/", "/rewards/{id}"} {
		_, err := consumer.NewPayleadRefetcher(template, nil)
		require.Error(t, err, template)
	}
}

func TestPayleadIsRefetchedFromATemplate(t *testing.T) {
	url, _ := api(t, "")
	r, err := consumer.NewPayleadRefetcher(url+"/c/{consumer}/r?id={id}", http.Header{"Authorization": {"Bearer t"}})
	require.NoError(t, err)
	body, err := r.Fetch(t.Context(), schema.Event{Provider: "paylead", Subject: "a&b=c", ConsumerID: "x/y z"})
	require.NoError(t, err)
	require.Equal(t, "/c/x%2Fy%20z/r?id=a%26b%3Dc Bearer t", string(body))

	for _, event := range []schema.Event{{Provider: "paylead", ConsumerID: "x"}, {Provider: "yuno", Subject: "a", ConsumerID: "x"}} {
		_, err = r.Fetch(t.Context(), event)
		require.ErrorIs(t, err, consumer.ErrNoRefetch)
	}
}

func TestAReportIsRefetchedWithItsOrganization(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.URL.Path, " ", r.Header.Get("X-Organization-Code"))
	}))
	t.Cleanup(server.Close)
	report := schema.Event{Provider: "yuno", Refetch: "/v1/reports/r", Data: []byte(`{"data":{"report_id":"r","organization_code":"org"}}`)}
	body, err := yunoRefetcher(t, server.URL).Fetch(t.Context(), report)
	require.NoError(t, err)
	require.Equal(t, "/v1/reports/r org", string(body))

	report.Data = []byte(`{"data":{"report_id":"r"}}`)
	_, err = yunoRefetcher(t, server.URL).Fetch(t.Context(), report)
	require.ErrorIs(t, err, consumer.ErrNoRefetch)
	require.ErrorContains(t, err, "organization_code")
}
