package reconcile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/api"
	"github.com/hookbus/hookbus/bridge/provider/registry"
	"github.com/hookbus/hookbus/bridge/test/contract"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
	"github.com/hookbus/hookbus/schema/payment"
)

// script is a stand-in for a provider's API, and what must be made of it.
type script struct {
	Options api.Options
	Headers map[string]string
	// Answers is by the method, the path and the body.
	Answers map[string]string
	Fetches map[string]string
	Listed  []string
}

func connect(t *testing.T, name string, options api.Options) *Asker {
	p, err := registry.BuiltIn.Named(name)
	require.NoError(t, err)
	client, err := p.API.Connect(options, "")
	require.NoError(t, err)
	dropOnly := new(jsonpass.Filter)
	dropOnly.Drop(jsonpass.Path{"unrelated"})
	routes := []bridge.Route{{Topic: "whole"}, {Topic: "redacted", Redact: dropOnly}}
	return &Asker{Endpoint: &bridge.Endpoint{Name: name, Provider: p, API: &client, MaxBody: 1 << 20, Families: map[string][]bridge.Route{"other": routes}}}
}

func eachProvider(t *testing.T, test func(*testing.T, script, *Asker)) {
	files, _ := filepath.Glob("testdata/*.yaml")
	require.Len(t, files, 7)
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".yaml")
		t.Run(name, func(t *testing.T) {
			var s script
			text, err := os.ReadFile(file)
			require.NoError(t, errors.Join(err, yaml.Unmarshal(text, &s)))
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				for name, value := range s.Headers {
					assert.Equal(t, value, r.Header.Get(name))
				}
				body, _ := io.ReadAll(r.Body)
				request := strings.TrimSpace(fmt.Sprint(r.Method, " ", r.RequestURI, " ", string(body)))
				assert.Contains(t, slices.Collect(maps.Keys(s.Answers)), request)
				fmt.Fprint(w, s.Answers[request])
			}))
			t.Cleanup(server.Close)
			s.Options.URL = server.URL
			test(t, s, connect(t, name, s.Options))
		})
	}
}

func fetchAll(t *testing.T, a *Asker, id string) (events []bridge.Event, reports []payment.Report) {
	target := api.Target{ID: id, Environment: schema.EnvironmentSandbox}
	states, err := a.api().Fetch(t.Context(), a.client(), target)
	require.NoError(t, err)
	for i, state := range states {
		f, err := a.read(target, state, strconv.Itoa(i))
		require.NoError(t, err)
		events, reports = append(events, f.event), append(reports, f.report)
	}
	return events, reports
}

func describe(t *testing.T, events ...schema.Event) string {
	folded := payment.Fold(events...)
	require.Len(t, folded, 1)
	p, rows := folded[0], []string{}
	for _, row := range p.Transactions {
		rows = append(rows, fmt.Sprint(row.Action, " ", row.ID, " ", row.Result, " ", row.Amount))
	}
	slices.Sort(rows)
	return fmt.Sprintf("%s %s %s %s%s: %s", p.State, p.Amount, p.Captured, p.Refunded, map[bool]string{true: " incomplete"}[p.Incomplete], strings.Join(rows, ", "))
}

func TestALedgerEndsRightFromFetchedEventsAloneAndASecondFetchIsNoNews(t *testing.T) {
	eachProvider(t, func(t *testing.T, s script, a *Asker) {
		for id, want := range s.Fetches {
			events, reports := fetchAll(t, a, id)
			var whole, redacted, reparsed []schema.Event
			var known []payment.Report
			for _, item := range news(nil, reports) {
				e := &events[item.index]
				require.Equal(t, a.Endpoint.Name+"."+e.Family+".fetched", e.Type)
				require.Equal(t, schema.OriginAPI, e.Origin)
				require.NoError(t, contract.Validate(e.AppendJSON(nil)))
				require.NotContains(t, string(e.Copy(1).AppendJSON(nil)), "payer@example.com")
				again, err := bridge.Endpoints{a.Endpoint.Name: a.Endpoint}.Reparse(&e.Event)
				require.NoError(t, err)
				whole, redacted, reparsed = append(whole, e.Event), append(redacted, *e.Copy(1)), append(reparsed, again)
				known = append(known, reports[item.index])
			}
			require.Equal(t, want, describe(t, whole...))
			require.Equal(t, want, describe(t, redacted...))
			require.Equal(t, whole, reparsed)

			_, later := fetchAll(t, a, id)
			for i := range later {
				later[i].Time = later[i].Time.Add(time.Hour)
			}
			require.Empty(t, news(known, later), id)
		}
	})
}

func TestAListedEventIsWhatItsWebhookWouldHaveBeen(t *testing.T) {
	eachProvider(t, func(t *testing.T, s script, a *Asker) {
		tried, err := a.Check(t.Context())
		require.True(t, tried)
		require.NoError(t, err)
		if require.Equal(t, s.Listed == nil, a.api().List == nil); s.Listed == nil {
			return
		}
		since := time.Date(2026, 3, 1, 10, 0, 0, 300, time.UTC)
		var subjects []string
		require.NoError(t, a.api().List(t.Context(), a.client(), api.Window{Since: since, Until: since.Add(time.Hour)}, func(body []byte) error {
			listed, err := parse(bridge.Payload{Endpoint: a.Endpoint, Body: body, Arrival: bridge.Listed})
			if a.Endpoint.Provider.Batch != nil {
				body = fmt.Appendf(nil, `{"events":[%s]}`, body)
			}
			webhook := a.Endpoint.Events(provider.Request{Body: body})[0]
			require.True(t, listed.Ordered())
			webhook.Origin, webhook.RecordedTime = schema.OriginAPI, listed.RecordedTime
			require.Equal(t, webhook.Event, listed.Event)
			subjects = append(subjects, listed.Subject)
			return err
		}))
		require.Equal(t, s.Listed, subjects)
	})
}

func TestStripeMockTakesEveryRequestAndItsAnswersAreRead(t *testing.T) {
	_, err := exec.LookPath("stripe-mock")
	servers.Need(t, err == nil, "stripe-mock")
	address := servers.FreeAddress()
	mock := servers.StartProcess(t, nil, "stripe-mock", "-http-addr", address)
	require.NoError(t, mock.Await(servers.Listening(address)))
	a := connect(t, "stripe", api.Options{URL: "http://" + address, Key: "sk_test_123"})
	_, err = a.Check(t.Context())
	require.NoError(t, err)
	for id, want := range map[string][]string{
		"pi_123": {"payment_intent.payment_failed pi_123", "refund.updated re_", "charge.dispute.updated d"},
		"ch_123": {"charge.succeeded ch_123", "refund.updated re_", "charge.dispute.updated d"},
		"re_123": {"refund.updated re_123"},
		"cs_123": nil, // Its session is still open.
	} {
		events, _ := fetchAll(t, a, id)
		require.Len(t, events, len(want), id)
		for i, e := range events {
			var body struct{ Type string }
			require.NoError(t, json.Unmarshal(e.Data, &body))
			require.True(t, strings.HasPrefix(body.Type+" "+e.Subject, want[i]), "%s %s", body.Type, e.Subject)
			require.NotEmpty(t, e.Amount)
		}
	}
	listed := 0
	require.NoError(t, a.api().List(t.Context(), a.client(), api.Window{Since: time.Now().Add(-time.Hour), Until: time.Now()}, func(body []byte) error {
		listed++
		_, err := parse(bridge.Payload{Endpoint: a.Endpoint, Body: body, Arrival: bridge.Listed})
		return err
	}))
	require.Equal(t, 1, listed)
	_, err = connect(t, "stripe", api.Options{URL: "http://" + address, Key: "wrong"}).Check(t.Context())
	require.True(t, api.Refused(err), err)
}
