package e2e

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus"
	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/dev/embedded"
	"github.com/hookbus/hookbus/bridge/dev/sender"
	"github.com/hookbus/hookbus/bridge/provider/paylead"
	"github.com/hookbus/hookbus/bridge/provider/registry"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
)

func TestMain(m *testing.M) { servers.Main(m) }

func deploy(t *testing.T, changes string) *harness.Deployment {
	t.Parallel()
	return harness.New(t, changes)
}

func need(t *testing.T, program string) {
	_, err := exec.LookPath(program)
	servers.Need(t, err == nil, program)
}

func output(t *testing.T, stdin string, argv ...string) string {
	cmd, stderr := exec.Command(argv[0], argv[1:]...), new(bytes.Buffer)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), stderr
	stdout, err := cmd.Output()
	require.NoError(t, err, stderr)
	return string(stdout)
}

// sentAgain raises a body's retry counter and puts its members in another order.
func sentAgain(t *testing.T, body string) string {
	decoder := json.NewDecoder(bytes.NewReader(sender.Retry(yuno.Provider, []byte(body), 3)))
	decoder.UseNumber()
	var value any
	require.NoError(t, decoder.Decode(&value))
	sorted, err := json.MarshalIndent(value, "", "\t")
	require.NoError(t, err)
	return string(sorted)
}

func TestEveryCataloguedEventReachesItsDefaultTopicOnce(t *testing.T) {
	d := deploy(t, "")
	d.Write("topics.yaml", string(hookbus.TopicsYAML))
	r := d.Start()
	want := map[string][]string{}
	for _, provider := range registry.Native {
		for _, kind := range provider.Catalog {
			body := harness.Sample(provider, kind.Name, "id-"+kind.Name)
			id := r.Expect(bridge.Published, provider.Name, body)
			if provider == yuno.Provider || kind.Once {
				require.Equal(t, id, r.Expect(bridge.Duplicate, provider.Name, sentAgain(t, body)))
			}
			topic := "webhooks." + provider.Name + "." + strings.ReplaceAll(provider.FamilyOf(kind.Name), "_", "-")
			want[topic] = append(want[topic], fmt.Sprint(id, " ", provider.Name, ".", kind.Name, " ", body))
		}
	}
	require.Len(t, want, 15)
	for topic, events := range want {
		var got []string
		for _, e := range d.Events(topic) {
			got = append(got, fmt.Sprint(e.ID, " ", e.Type, " ", string(e.Data)))
		}
		require.ElementsMatch(t, events, got, topic)
	}
}

func TestYunosPublishedExamplesAsKcatReadsThem(t *testing.T) {
	dir := servers.YunoDocs()
	table, err := os.ReadFile(filepath.Join(dir, "examples", "expected.tsv"))
	servers.Need(t, err == nil, "a copy of Yuno's examples in HOOKBUS_TEST_YUNO_DOCS")
	need(t, "kcat")
	reader := csv.NewReader(bytes.NewReader(table))
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	require.NoError(t, err)
	require.Greater(t, len(rows), 30)

	d := deploy(t, "")
	d.Write("topics.yaml", string(hookbus.TopicsYAML))
	r := d.Start()
	ids, bodies, perTopic := map[string]string{}, map[string]string{}, map[string]int{}
	for _, row := range rows[1:] {
		file, topic, again := row[0], row[1], bridge.Outcome(row[5])
		body, err := os.ReadFile(filepath.Join(dir, "examples", file))
		require.NoError(t, err)
		ids[file], bodies[file] = r.Post("yuno", string(body)).ID, strings.TrimSpace(string(body))
		r.Expect(again, "yuno", sentAgain(t, string(body)))
		if perTopic[topic]++; again != bridge.Duplicate {
			perTopic[topic]++
		}
	}
	type envelope struct {
		Topic, ID, Type, Subject, Time, TimeSource string
		Data                                       json.RawMessage
	}
	read := map[string]envelope{}
	for topic, count := range perTopic {
		values := strings.Split(output(t, "", "kcat", "-C", "-e", "-q", "-X", "fetch.wait.max.ms=10", "-b", d.Kafka.Brokers[0], "-t", d.Prefix+topic, "-f", "%s\x1e"), "\x1e")
		require.Len(t, values, count+1, topic)
		for _, value := range values[:count] {
			e := envelope{Topic: topic, Subject: "-"}
			require.NoError(t, json.Unmarshal([]byte(value), &e))
			if e.TimeSource == "received" {
				e.Time = "received"
			}
			read[e.ID] = e
		}
		require.Len(t, d.Events(topic), count)
	}
	for _, row := range rows[1:] {
		e := read[ids[row[0]]]
		require.Equal(t, row[1:5], []string{e.Topic, e.Type, e.Subject, e.Time}, row[0])
		if e.Type != schema.TypeQuarantined {
			require.Equal(t, bodies[row[0]], string(e.Data))
		}
	}
}

func TestKeysArePartitionedAsJavaClientsDo(t *testing.T) {
	need(t, "kcat")
	d := deploy(t, "")
	r := d.Start()
	servers.CreateTopic(t, d.Kafka, d.Prefix+"reference", 3)
	var lines string
	for i := range 40 {
		key := fmt.Sprint("é", strings.Repeat("k", i%5), i)
		r.Expect(bridge.Published, "yuno", harness.Payment(key))
		lines += key + ":x\n"
	}
	output(t, lines, "kcat", "-P", "-K:", "-X", "partitioner=murmur2", "-b", d.Kafka.Brokers[0], "-t", d.Prefix+"reference")
	places := func(topic string) (places []string) {
		for _, record := range servers.Records(t, d.Kafka, d.Prefix+topic) {
			places = append(places, fmt.Sprint(record.Partition, " ", string(record.Key)))
		}
		return places
	}
	require.Equal(t, places("reference"), places("payment"))
}

func TestEventsThatShareAnIdempotencyKeyAreAllPublished(t *testing.T) {
	d := deploy(t, "")
	r := d.Start()
	body := func(name, data string) string {
		return `{"type_event":"` + name + `","retry":0,"data":` + strings.NewReplacer("KEY", `"id":"1","code":"1","idempotency_key":"k"`, "AT", `"updated_at":"2026-03-01T10:00:0`).Replace(data) + `}`
	}
	bodies := []string{
		body("payment.purchase", `{"payment":{KEY,"status":"PENDING",AT1Z"}}`),
		body("payment.purchase", `{"payment":{KEY,"status":"SUCCEEDED",AT1Z"}}`),
		body("payment.purchase", `{"payment":{KEY,"status":"PENDING"}}`),
		body("payment.purchase", `{"payment":{KEY,"status":"SUCCEEDED"}}`),
	}
	for _, n := range []string{"1", "2"} {
		bodies = append(bodies,
			body("payment.capture", `{"payment":{KEY,AT1Z","transactions":{"id":"t`+n+`","amount":5}}}`),
			body("payment.refund", `{"payment":{KEY,AT1Z","transactions":{"id":"t`+n+`","amount":5}}}`),
			body("payment.chargeback", `{"payment":{KEY,AT1Z","sub_status":"STAGE_`+n+`"}}`),
			body("payment.split_update", `{"payment":{KEY,AT1Z"},"split_update":{AT`+n+`Z"}}`),
			body("payout.payout", `{"id":"o`+n+`",AT1Z"}`),
			body("enrollment.enroll", `{"payment_method":{"id":"m`+n+`",AT1Z"}}`),
			body("onboarding.pending", `{"id":"o`+n+`",AT1Z"}`),
			body("report.update", `{"report_id":"r`+n+`",AT1Z"}`))
		for _, name := range []string{"pause", "resume", "past_due", "active", "cycle_executed"} {
			bodies = append(bodies, body("subscription."+name, `{"subscription":{KEY,AT`+n+`Z"}}`), body("subscription."+name, `{"subscription":{KEY}}`))
		}
	}
	var got []string
	for _, body := range bodies {
		r.Expect(bridge.Published, "yuno", body)
	}
	for range 2 {
		offer := harness.Sample(paylead.Provider, "new_offer_available", "")
		r.Expect(bridge.Published, "paylead", offer)
		bodies = append(bodies, offer)
	}
	ids := map[string]bool{}
	for _, e := range append(d.Events("payment"), d.Events("rest")...) {
		got, ids[e.ID] = append(got, string(e.Data)), true
	}
	require.ElementsMatch(t, bodies, got)
	require.Len(t, ids, len(bodies))
}

func TestFiftySimultaneousCopiesAcrossTwoReplicasYieldOneRecord(t *testing.T) {
	d := deploy(t, "")
	replicas, body := []*harness.Replica{d.Start(), d.Start()}, harness.Payment("p")
	answers, start := make([]sender.Answer, 50), make(chan struct{})
	var all sync.WaitGroup
	for i := range answers {
		all.Go(func() {
			<-start
			answers[i] = replicas[i%2].Post("yuno", body)
		})
	}
	close(start)
	all.Wait()
	events, counts := d.Events("payment"), map[sender.Answer]int{}
	for _, answer := range answers {
		counts[answer]++
	}
	require.Len(t, events, 1)
	require.Equal(t, map[sender.Answer]int{
		{Status: 200, ID: events[0].ID, Outcome: bridge.Published}: 1,
		{Status: 200, ID: events[0].ID, Outcome: bridge.Duplicate}: 49,
	}, counts)
}

func TestDataIsTheBytesReceivedHoweverTheyCome(t *testing.T) {
	d := deploy(t, "")
	r := d.Start()
	var want, got []string
	for i, change := range []func(*http.Request){
		func(*http.Request) {},
		func(q *http.Request) { q.ContentLength, q.Body = -1, io.NopCloser(q.Body) },
		func(q *http.Request) { q.Header.Set("Content-Type", "application/x-www-form-urlencoded") },
		func(q *http.Request) { q.Header.Del("Content-Type") },
		func(q *http.Request) { q.Header.Set("Expect", "100-continue") },
		func(q *http.Request) { q.URL.Path += "/" },
		func(q *http.Request) { q.URL.Path += "/v1/banking/transfers" },
		func(q *http.Request) { q.URL.Path = "//Webhooks/Yuno" },
	} {
		body := fmt.Sprintf("{ \"type_event\":\"payment.refund\",\r\n\"n\": [7615917337495251231, 10.10, 1E+2], \"s\": \"<&> año \\u00f1 😀\u2028\", \"pad\": %q }", strings.Repeat("x", i*60_000))
		request, err := r.Sender("yuno").Request(t.Context(), []byte("\uFEFF "+body+"\r\n"))
		require.NoError(t, err)
		change(request)
		answer, err := r.Sender("yuno").Do(request)
		require.NoError(t, err)
		require.Equal(t, bridge.Published, answer.Outcome, i)
		want = append(want, body)
	}
	for _, e := range d.Events("payment") {
		got = append(got, string(e.Data))
	}
	require.ElementsMatch(t, want, got)
}

func TestWhatIsNotUnderstoodIsQuarantinedWhole(t *testing.T) {
	d := deploy(t, "")
	r := d.Start()
	reasons := map[string]string{
		"":                                  "not valid JSON",
		"a=1&b=2":                           "not valid JSON",
		"[1]":                               "not a JSON object",
		strings.Repeat("\xff", 512<<10):     "not UTF-8",
		`{"a":` + strings.Repeat("[", 5000): "deeper than 128",
		harness.Sample(paylead.Provider, "reward_created", "r"): "no recognisable event type", // The endpoint, not the body, says whose it is.
	}
	for body := range reasons {
		require.NotEqual(t, r.Expect(bridge.Quarantined, "yuno", body), r.Expect(bridge.Quarantined, "yuno", body))
	}
	events := d.Events("quarantine")
	require.Len(t, events, 2*len(reasons))
	for _, e := range events {
		require.Contains(t, reasons, string(e.DataBase64))
		require.Contains(t, e.Reason, reasons[string(e.DataBase64)])
	}
}

func TestAnEventOlderThanTheWindowIsPublishedAsAged(t *testing.T) {
	d := deploy(t, "")
	r := d.Start()
	const old = `{"type_event":"payment.refund","data":{"payment":{"id":"p","updated_at":"2020-01-01T00:00:00Z"}}}`
	r.Expect(bridge.Published, "yuno", old)
	r.Expect(bridge.Duplicate, "yuno", old)
	r.Expect(bridge.Published, "yuno", harness.Payment("p"))
	events := d.Events("payment")
	require.Equal(t, []schema.Dedupe{schema.DedupeAged, schema.DedupeFirst}, []schema.Dedupe{events[0].Dedupe, events[1].Dedupe})
}

func TestAKeyNeverVouchesForARecordSomewhereElse(t *testing.T) {
	d, body := deploy(t, ""), harness.Payment("p")
	id := d.Start().Expect(bridge.Published, "yuno", body)

	require.Equal(t, id, harness.New(t, "").Start().Expect(bridge.Published, "yuno", body), "other topics")
	d.Configure("dedupe: {namespace: second}")
	require.Equal(t, id, d.Start().Expect(bridge.Published, "yuno", body), "another namespace")

	other, err := embedded.Start("127.0.0.1:0", t.TempDir())
	require.NoError(t, err)
	t.Cleanup(other.Close)
	d.Configure("kafka: {brokers: '" + other.Brokers()[0] + "'}")
	require.Equal(t, id, d.Start().Expect(bridge.Published, "yuno", body), "another cluster")
	d.Configure("")
}

func TestARedactedCopyHoldsNoPersonalData(t *testing.T) {
	d := deploy(t, "")
	d.Write("topics.yaml", harness.FewTopics+`  - {name: minimal, families: [yuno.payment, yuno.enrollment, yuno.payout, yuno.onboarding, yuno.banking], partitions: 1, redact: {preset: minimal}}
  - {name: anonymous, families: [paylead.reward], partitions: 1, redact: {drop: [consumer_id, user_id]}}`)
	r := d.Start()
	payment := harness.Payment("p")
	id := r.Expect(bridge.Published, "yuno", payment)
	for _, name := range []string{"enrollment.enroll", "payout.payout", "onboarding.create", "banking.transfer.incoming.completed"} {
		r.Expect(bridge.Published, "yuno", harness.Sample(yuno.Provider, name, "x"))
	}
	r.Expect(bridge.Published, "paylead", harness.Sample(paylead.Provider, "reward_created", "r"))

	whole, copies := d.Events("payment")[0], d.Events("minimal")
	require.Equal(t, []any{id, false, payment}, []any{whole.ID, whole.Redacted, string(whole.Data)})
	require.Contains(t, string(copies[0].Data), `"amount":{"currency":"MXN","value":1249.90,`)
	whole.Data, whole.Redacted, whole.CustomerID = copies[0].Data, true, ""
	require.Equal(t, whole, copies[0], "the preset keeps every attribute but the customer's id")
	require.Len(t, copies, 5)
	for _, e := range append(copies, d.Events("anonymous")...) {
		require.True(t, e.Redacted)
		require.NotRegexp(t, `(?i)sample|example|4242|0042|token|cryptogram|raw_response|metadata|customer|f2c84a19`, string(e.AppendJSON(nil)))
	}
}
