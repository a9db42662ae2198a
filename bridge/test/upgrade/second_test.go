package upgrade

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/registry"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

func TestEventsBufferedByTheSecondFormatsArePublished(t *testing.T) {
	old := checkOut(t, secondFormats)
	relay, err := servers.NewKafkaRelay(servers.Get(t).Brokers, 0)
	require.NoError(t, err)
	defer relay.Close()
	d := harness.New(t, fmt.Sprintf("kafka: {brokers: %q, timeout: 3s}", relay.Addresses[0]))
	before := d.LaunchWith(old.hookbus)
	require.Eventually(t, func() bool { return before.Post("yuno", "{}").Status == 200 }, harness.Patience, harness.Tick)

	// Once it has stopped trying Kafka, no request for the payment is left waiting in the relay.
	resume, body := relay.Stall(), harness.Payment("p")
	defer resume()
	require.Eventually(t, func() bool { return before.Post("yuno", "{}").Buffered && strings.Contains(before.Log(), "not tried") }, harness.Patience, harness.Tick)
	require.True(t, before.Post("yuno", body).Buffered)
	before.Process.Stop(os.Kill)
	resume()
	require.Empty(t, d.Events("payment"))

	after := d.Serve()
	require.Eventually(t, func() bool { return len(d.Events("payment")) > 0 }, harness.Patience, 10*harness.Tick)
	published := d.Events("payment")[0]
	require.Equal(t, []string{body, after.Expect(bridge.Duplicate, "yuno", body)}, []string{string(published.Data), published.ID})
}

func TestDeclaredProvidersKeepTheIdsOfTheSecondFormats(t *testing.T) {
	old, dir := checkOut(t, secondFormats), t.TempDir()
	ids := func(binary, declaration string) (ids []string) {
		var findings []struct{ Event struct{ ID, Type string } }
		require.NoError(t, json.Unmarshal([]byte(run(t, dir, binary, "providers", "test", declaration, "--json")), &findings))
		for _, f := range findings {
			// The changelog says that these, and Wise's, have changed.
			if changed := strings.Contains(f.Event.Type, "recurring.token") || f.Event.Type == "adyen.authorisation"; !changed {
				ids = append(ids, f.Event.Type+" "+f.Event.ID)
			}
		}
		return ids
	}
	for _, p := range registry.BuiltIn {
		if p.Declaration == "" || p.Name == "wise" {
			continue
		}
		// The old declaration has the old samples, and the new one's rules must give them the same ids.
		stored := run(t, dir, old.hookbus, "providers", "show", p.Name)
		_, samples, _ := strings.Cut(stored, "\nsamples:")
		rules, _, _ := strings.Cut(p.Declaration, "\nsamples:")
		require.NoError(t, os.WriteFile(dir+"/old.yaml", []byte(stored), 0o600))
		require.NoError(t, os.WriteFile(dir+"/new.yaml", []byte(rules+"\nsamples:"+samples), 0o600))
		want := ids(old.hookbus, "old.yaml")
		require.NotEmpty(t, want)
		require.Equal(t, want, ids(servers.Hookbus(t), "old.yaml"))
		require.Equal(t, want, ids(servers.Hookbus(t), "new.yaml"))
	}
}

func TestAGroupGoesOnFromTheCommitsNotesAndCopiesOfTheSecondFormats(t *testing.T) {
	old, d, group := checkOut(t, secondFormats), harness.New(t, ""), servers.Unique()
	handled := make(chan string, 16)
	service := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var e struct {
			Status                           string
			Stale, UnknownOrder, Redelivered bool
		}
		body, _ := io.ReadAll(r.Body)
		_ = json.Unmarshal(body, &e)
		handled <- fmt.Sprintf("%+v", e)
	}))
	defer service.Close()
	forward := func(binary string, want ...string) {
		p := servers.StartProcess(t, nil, binary, "forward", "--config", d.File, "--admin-listen", servers.FreeAddress(),
			"--group", group, "--topic", "payment", "--url", service.URL, "--window", "0")
		for _, line := range want {
			select {
			case got := <-handled:
				require.Equal(t, line, got)
			case <-time.After(harness.Patience):
				t.Fatalf("%s did not come", line)
			}
		}
		require.Zero(t, p.Stop(syscall.SIGTERM))
		require.Empty(t, handled)
	}
	body := func(status string, at time.Time) string {
		return string(yuno.Provider.Sample(provider.Sample{Name: "payment.purchase", Resource: "p", Status: status, Time: at}).Body)
	}

	before, second := d.LaunchWith(old.hookbus), body("SECOND", time.Now().Add(-time.Minute))
	require.Eventually(t, func() bool { return before.Post("yuno", second).Status == 200 }, harness.Patience, harness.Tick)
	forward(old.hookbus, "{Status:SECOND Stale:false UnknownOrder:false Redelivered:false}")
	run(t, d.Dir, old.hookbus, "redeliver", "--config", d.File, "--group", group, "--subject", "p", "--execute")

	forward(servers.Hookbus(t), "{Status:SECOND Stale:false UnknownOrder:false Redelivered:true}")

	after := d.Serve()
	after.Expect(bridge.Duplicate, "yuno", second)
	after.Expect(bridge.Published, "yuno", body("FIRST", time.Now().Add(-time.Hour)))
	forward(servers.Hookbus(t), "{Status:FIRST Stale:true UnknownOrder:false Redelivered:false}")
	after.Expect(bridge.Published, "yuno", body("THIRD", time.Now()))
	forward(servers.Hookbus(t), "{Status:THIRD Stale:false UnknownOrder:false Redelivered:false}")
}
