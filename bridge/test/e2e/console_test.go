package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/dev/sender"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/headers"
	"github.com/hookbus/hookbus/bridge/provider/paylead"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
	"github.com/hookbus/hookbus/schema/payment"
)

const (
	consoleToken = "open-sesame-4f7c19d2"
	consoleOn    = "admin: {token: " + consoleToken + "}\n"
)

func askConsole[T any](t require.TestingT, r *harness.Replica, path string) (answer T) {
	status, body := r.Get("/api/"+path, "Authorization", "Bearer "+consoleToken)
	require.Equal(t, http.StatusOK, status, body)
	require.NoError(t, json.Unmarshal([]byte(body), &answer))
	return answer
}

func eventually(t *testing.T, check func(c *assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, harness.Patience, 100*time.Millisecond)
}

func postUnsigned(r *harness.Replica, endpoint string, times int) {
	for range times {
		request, err := http.NewRequest(http.MethodPost, "http://"+r.Address+"/webhooks/"+endpoint, strings.NewReader("{}"))
		require.NoError(r.T, err)
		require.NoError(r.T, r.Sender("yuno").Auth.Sign(request, []byte("another body")))
		response, err := r.Client.Do(request)
		require.NoError(r.T, err)
		require.NoError(r.T, response.Body.Close())
	}
}

// writeEvents puts events straight into a topic, a millisecond apart, after change has seen each.
func writeEvents(d *harness.Deployment, topic string, n int, change func(i int, e *schema.Event)) {
	first, _ := firstWritten.LoadOrStore(d, time.Now().Add(-time.Minute).Truncate(time.Second))
	began := first.(time.Time)
	records := make([]kafkago.Message, n)
	for i := range records {
		at := began.Add(time.Duration(i) * time.Millisecond)
		e := schema.Event{
			ID: fmt.Sprintf("%032x", i), Source: "/yuno/yuno", Type: "yuno.payment.purchase", Provider: "yuno", Family: "payment", Subject: fmt.Sprint("p", i),
			Status: "SUCCEEDED", Time: at, RecordedTime: at, TimeSource: schema.TimeFromPayload, Data: []byte("{}"),
		}
		change(i, &e)
		records[i] = kafkago.Message{Key: []byte(e.Key()), Value: e.AppendJSON(nil), Time: at}
	}
	servers.Write(d.T, d.Kafka, d.Prefix+topic, records...)
}

// firstWritten has the time at which each deployment's events begin, so that their copies in two topics agree.
var firstWritten sync.Map

func TestTheConsoleIsOffUntilATokenIsSetAndThenNeedsIt(t *testing.T) {
	d := deploy(t, "")
	r := d.Start()
	paths := []string{"/", "/assets/console.js", "/assets/views/list.js", "/api/status", "/api/events", "/api/search?id=x", "/debug/pprof/heap"}
	expect := func(want int, headers ...string) {
		for _, path := range paths {
			status, body := r.Get(path, headers...)
			require.Equal(t, want, status, "%s: %s", path, body)
		}
	}
	expect(404, "Authorization", "Bearer ")
	d.Configure(consoleOn)
	r.AwaitLog("configuration reloaded")
	expect(401)
	expect(401, "Authorization", "Bearer open")
	expect(200, "Authorization", "Bearer "+consoleToken)

	servers.CreateTopic(t, d.Kafka, d.Prefix+"not-ours", 1)
	for path, want := range map[string]int{
		"record?partition=0&offset=0&topic=" + d.Prefix + "not-ours": 400, "events?topic=" + d.Prefix + "not-ours": 400,
		"record?partition=0&offset=9&topic=" + d.Prefix + "payment": 404, "record?partition=-1&offset=-1&topic=" + d.Prefix + "payment": 404,
		"events?before=x.y": 409, "events?until=soon": 400, "events?limit=-1": 200, "search?id=+": 400,
	} {
		status, body := r.Get("/api/"+path, "Authorization", "Bearer "+consoleToken)
		require.Equal(t, want, status, "%s: %s", path, body)
	}
}

type consoleStatus struct {
	Alone     string
	Concerns  []struct{ Tone, Text string }
	Replicas  []struct{ ID string }
	Endpoints []struct {
		Name, State string
		LastEvent   time.Time
		Events      []int
		Problems    []struct {
			Outcome, Detail string
			Count           int
		}
	}
}

// summary is each endpoint's state, count of events and problems.
func (s consoleStatus) summary() (lines []string) {
	for _, e := range s.Endpoints {
		var events int
		for _, n := range e.Events {
			events += n
		}
		lines = append(lines, fmt.Sprint(e.Name, " ", e.State, " ", events, " ", e.LastEvent.IsZero(), " ", e.Problems))
	}
	return lines
}

func TestTheConsoleAddsUpAllReplicasEvenOnesThatHaveStopped(t *testing.T) {
	d := deploy(t, consoleOn)
	first, second := d.Start(), d.Start()
	first.Expect(bridge.Quarantined, "paylead", "junk")
	for i, r := range []*harness.Replica{first, second} {
		r.Expect(bridge.Published, "yuno", harness.Payment(fmt.Sprint(i)))
	}
	postUnsigned(first, "yuno", 10)
	postUnsigned(second, "yuno", 15)
	want := []string{"paylead troubled 0 true [{quarantined  1}]", "yuno rejecting 2 false [{rejected the signature matches none of the endpoint's secrets 25}]"}
	shows := func(replicas int) {
		t.Helper()
		eventually(t, func(c *assert.CollectT) {
			status := askConsole[consoleStatus](c, second, "status")
			assert.Equal(c, []any{"", replicas, want}, []any{status.Alone, len(status.Replicas), status.summary()})
		})
	}
	shows(2)
	first.Expect(bridge.Published, "paylead", harness.Sample(paylead.Provider, "reward_created", "r"))
	require.NoError(t, first.Stop())
	want[0] = "paylead troubled 1 false [{quarantined  1}]"
	shows(1)
}

func TestWithoutRedisTheConsoleSaysThatItsFiguresAreOneReplicas(t *testing.T) {
	r := deploy(t, consoleOn+"redis: {url: 'redis://"+servers.FreeAddress()+"'}").Start()
	r.Expect(bridge.Published, "yuno", harness.Payment("p"))
	status := askConsole[consoleStatus](t, r, "status")
	require.NotEmpty(t, status.Alone)
	require.Equal(t, "yuno receiving 1 false []", status.summary()[1])
}

type consolePage struct {
	Rows []struct {
		Topic string
		Event schema.Event
	}
	Older, Newer string
}

// listAll pages to the end of a list, and returns the resources in it.
func listAll(t require.TestingT, r *harness.Replica, filter string) (subjects []string) {
	for before := ""; ; {
		page := askConsole[consolePage](t, r, "events?"+filter+"&before="+before)
		for _, row := range page.Rows {
			subjects = append(subjects, row.Event.Subject)
		}
		if before = page.Older; before == "" {
			return subjects
		}
	}
}

func TestPagesOfAFilterHaveEveryMatchOnceNewestFirst(t *testing.T) {
	d := deploy(t, consoleOn)
	d.Write("topics.yaml", harness.FewTopics+redactedTopic)
	r := d.Start()
	var all, declined, refunds []string
	var middle time.Time
	vary := func(i int, e *schema.Event) {
		if i%23 == 0 {
			e.Status = "DECLINED"
		}
		if i < 3 {
			e.Type, e.Action, e.Result = "yuno.payment.refund", schema.ActionRefund, schema.ResultFailed
		}
	}
	writeEvents(d, "payment", 340, func(i int, e *schema.Event) {
		vary(i, e)
		if all = slices.Insert(all, 0, e.Subject); e.Status == "DECLINED" {
			declined = slices.Insert(declined, 0, e.Subject)
		}
		if i < 3 {
			refunds = slices.Insert(refunds, 0, e.Subject)
		} else if i == 100 {
			middle = e.Time
		}
	})
	writeEvents(d, "analytics", 340, func(i int, e *schema.Event) { vary(i, e); e.Redacted = true })
	appendCopy(d, "payment", servers.Records(t, d.Kafka, d.Prefix+"payment")[0], headers.Redelivery{Group: "g"}.AddTo(nil))
	r.Expect(bridge.Quarantined, "yuno", "junk")

	require.Len(t, declined, 15)
	for filter, want := range map[string][]string{
		"": all, "status=declined": declined, "type=Refund": refunds, "type=yuno.*.ref*&endpoint=yuno": refunds, "endpoint=paylead": nil,
		"status=declined&topic=" + d.Prefix + "analytics": declined, "topic=" + d.Prefix + "quarantine": {""},
		"since=" + middle.UTC().Format("2006-01-02+15:04:05.000"): all[:240], "action=refund&result=failed": refunds, "action=refund&result=succeeded": nil,
		"until=" + middle.UTC().Format("2006-01-02+15:04:05.000"): all[240:],
	} {
		require.Equal(t, want, listAll(t, r, filter), filter)
	}

	newer := askConsole[consolePage](t, r, "events").Newer
	r.Expect(bridge.Published, "yuno", harness.Payment("new"))
	eventually(t, func(c *assert.CollectT) { assert.Equal(c, []string{"new"}, listAll(c, r, "after="+newer)) })
}

type consoleSearch struct {
	Payments []struct {
		payment.Payment
		Steps    []struct{ Event schema.Event }
		Stored   int
		Complete bool
	}
	Resources []struct {
		Steps             []struct{ Event schema.Event }
		Current           int
		Certain, Complete bool
	}
	Truncated bool
	Progress  struct{ Done bool }
}

func searchFully(t require.TestingT, r *harness.Replica, query string) (found consoleSearch) {
	for !found.Progress.Done {
		found = askConsole[consoleSearch](t, r, "search?"+query)
	}
	return found
}

func TestASearchForAnOrderGivesItsPaymentsTrueStatus(t *testing.T) {
	d := deploy(t, consoleOn)
	r := d.Start()
	writeEvents(d, "payment", 1500, func(i int, e *schema.Event) {
		switch {
		case i == 10:
			e.Subject, e.OrderID = "paid", "order-1"
		case i == 500: // It does not mention the order.
			e.Subject, e.Status = "paid", "REFUNDED"
		case i == 900: // It arrives late.
			e.Subject, e.Status, e.Time = "paid", "PENDING", e.Time.Add(-time.Hour)
		case i > 1000:
			e.CustomerID = "regular"
		}
	})
	for _, query := range []string{"id=order-1&related", "id=paid"} {
		found := searchFully(t, r, query)
		require.Len(t, found.Resources, 1)
		p := found.Resources[0]
		require.Equal(t, []any{3, "REFUNDED", true, true}, []any{len(p.Steps), p.Steps[p.Current].Event.Status, p.Certain, p.Complete})
	}
	many := searchFully(t, r, "id=regular&related")
	require.Equal(t, []any{true, 400, "p1499", false}, []any{many.Truncated, len(many.Resources), many.Resources[0].Steps[0].Event.Subject, many.Resources[0].Complete})
}

func TestTheConsoleShowsEachEventOfEveryDeclaredProviderOnce(t *testing.T) {
	d := declare(t, consoleOn, everyDeclared()...)
	r := d.Start()
	types := playSamples(t, r, time.Now(), sender.Answer{Status: http.StatusOK, Outcome: bridge.Published})
	require.Len(t, listAll(t, r, ""), len(types))
	for _, e := range askConsole[consoleStatus](t, r, "status").Endpoints {
		require.Equal(t, "receiving", e.State, e.Name)
		require.Len(t, listAll(t, r, "endpoint="+e.Name), len(r.Setup().Endpoints[e.Name].Provider.Catalog), e.Name)
	}
	for _, query := range []string{"id=r1", "id=r1&related"} {
		var want, found []string
		for _, e := range d.Events("all") {
			if e.Key() == "r1" || e.Subject == "r1" && query != "id=r1" {
				want = append(want, e.ID)
			}
		}
		var steps []struct{ Event schema.Event }
		answer := searchFully(t, r, query)
		for _, p := range answer.Payments {
			steps = append(steps, p.Steps...)
		}
		for _, resource := range answer.Resources {
			steps = append(steps, resource.Steps...)
		}
		for _, step := range steps {
			found = append(found, step.Event.ID)
		}
		require.NotEmpty(t, want)
		require.Subset(t, found, want, query)
		require.Len(t, slices.Compact(slices.Sorted(slices.Values(found))), len(found), query)
	}
}

func TestOpenSearchesAreLimited(t *testing.T) {
	r := deploy(t, consoleOn).Start()
	for i := 0; ; i++ {
		if status, _ := r.Get(fmt.Sprint("/api/search?id=", i), "Authorization", "Bearer "+consoleToken); status != http.StatusOK {
			require.Equal(t, http.StatusTooManyRequests, status)
			break
		}
		require.Less(t, i, 2000)
	}
}

func TestManyWatchersCostKafkaAHandfulOfRequests(t *testing.T) {
	t.Parallel()
	bed := servers.Get(t)
	relay, err := servers.NewKafkaRelay(bed.Brokers, 0)
	require.NoError(t, err)
	t.Cleanup(relay.Close)
	var requests atomic.Int64
	relay.LoseReplies(func(request []byte) bool {
		if bytes.Contains(request, []byte(kafka.ConsoleID)) {
			requests.Add(1)
		}
		return false
	})
	r := harness.On(t, kafka.Connection{Brokers: relay.Addresses}, bed.RedisURL, consoleOn).Start()
	require.Zero(t, requests.Load(), "nobody is watching")
	newer := askConsole[consolePage](t, r, "events").Newer
	searchFully(t, r, "id=p")
	askConsole[consoleStatus](t, r, "status")

	before, began := requests.Load(), time.Now()
	r.Expect(bridge.Published, "yuno", harness.Payment("p"))
	var watchers sync.WaitGroup
	for range 30 {
		watchers.Go(func() {
			assert.EventuallyWithT(t, func(c *assert.CollectT) {
				askConsole[consoleStatus](c, r, "status")
				assert.Len(c, askConsole[consolePage](c, r, "events?after="+newer).Rows, 1)
				assert.Len(c, searchFully(c, r, "id=p").Payments, 1)
			}, harness.Patience, 200*time.Millisecond)
		})
	}
	watchers.Wait()
	made, refreshes := requests.Load()-before, 1+int64(time.Since(began)/(1500*time.Millisecond))
	t.Logf("%d requests in %s", made, time.Since(began))
	require.Positive(t, made)
	require.LessOrEqual(t, made, 15*refreshes)
}
