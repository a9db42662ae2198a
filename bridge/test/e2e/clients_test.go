package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/cloudevents/sdk-go/v2/binding/format"
	cloudevents "github.com/cloudevents/sdk-go/v2/event"
	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/provider/paylead"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

// exampleClients returns the directory of the libraries that docs/examples use.
func exampleClients(t *testing.T) string {
	clients := os.Getenv("HOOKBUS_TEST_CLIENTS")
	servers.Need(t, clients != "", `the Java, Python and Node.js libraries: eval "$(.ci/clients)"`)
	return clients
}

// example starts one of the consumers in docs/examples.
func example(t *testing.T, d *harness.Deployment, file, group string, env []string, topics ...string) *servers.Process {
	servers.KafkaClassPath(t)
	clients := exampleClients(t)
	path := filepath.Join(servers.Root(), "docs", "examples", file)
	argv := []string{clients + "/python/bin/python", "-B", path, d.Kafka.Brokers[0], group}
	if strings.HasSuffix(file, ".java") {
		argv = append([]string{"java", "-XX:TieredStopAtLevel=1", "-cp", clients + "/java/*"}, argv[2:]...)
	}
	if strings.HasSuffix(file, ".js") {
		argv, env = append([]string{"node"}, argv[2:]...), append(env, "NODE_PATH="+clients+"/node-examples/node_modules")
	}
	for _, topic := range topics {
		argv = append(argv, d.Prefix+topic)
	}
	return servers.StartProcess(t, env, argv...)
}

func kafkaTool(t *testing.T, d *harness.Deployment, class string, args ...string) string {
	java := []string{"java", "-XX:TieredStopAtLevel=1", "-cp", servers.KafkaClassPath(t), "org.apache.kafka.tools." + class, "--bootstrap-server", d.Kafka.Brokers[0]}
	return output(t, "", append(java, args...)...)
}

// oneOfEach publishes each kind of record, and returns "id type timesource" for each.
func oneOfEach(d *harness.Deployment) (lines []string) {
	d.Write("topics.yaml", strings.Replace(harness.FewTopics, "partitions: 2", "partitions: 2, redact: {preset: minimal}", 1))
	r := d.Start()
	r.Expect(bridge.Published, "yuno", harness.Payment(`año "😀" \`))
	r.Expect(bridge.Published, "paylead", harness.Sample(paylead.Provider, "reward_created", "r"))
	r.Expect(bridge.Published, "paylead", harness.Sample(paylead.Provider, "new_offer_available", ""))
	r.Expect(bridge.Quarantined, "yuno", "\xff not JSON")
	r.Expect(bridge.Quarantined, "yuno", "")
	for _, e := range slices.Concat(d.Events("payment"), d.Events("rest"), d.Events("quarantine")) {
		lines = append(lines, fmt.Sprint(e.ID, " ", e.Type, " ", e.TimeSource))
	}
	return lines
}

func TestTheGoSDKDecodesEveryKindOfRecord(t *testing.T) {
	d := deploy(t, "")
	want := oneOfEach(d)
	var got []string
	for _, topic := range []string{"payment", "rest", "quarantine"} {
		ours := d.Events(topic)
		for i, record := range servers.Records(t, d.Kafka, d.Prefix+topic) {
			var e cloudevents.Event
			require.NoError(t, format.Unmarshal(string(record.Headers[0].Value), record.Value, &e))
			require.NoError(t, e.Validate())
			require.Equal(t, []any{ours[i].Subject, ours[i].Time, string(ours[i].Data) + string(ours[i].DataBase64)}, []any{e.Subject(), e.Time(), string(e.Data())})
			got = append(got, fmt.Sprint(e.ID(), " ", e.Type(), " ", e.Extensions()["timesource"]))
		}
	}
	require.Equal(t, want, got)
}

func TestTheExampleConsumersDecodeEveryKindOfRecord(t *testing.T) {
	d := deploy(t, "")
	want := oneOfEach(d)
	for _, file := range []string{"java/Consume.java", "python/consume.py", "node/consume.js"} {
		consumer := example(t, d, file, servers.Unique(), nil, "payment", "rest", "quarantine")
		for _, line := range want {
			awaitOutput(t, consumer, line+"\n")
		}
		consumer.Stop(os.Kill)
	}
}

func TestKafkaConnectsConverterReadsEveryKindOfRecordWithoutSchemas(t *testing.T) {
	d, classPath := deploy(t, ""), servers.KafkaClassPath(t)
	want := oneOfEach(d)
	var records strings.Builder
	for _, topic := range []string{"payment", "rest", "quarantine"} {
		servers.EachRecord(t, d.Kafka, d.Prefix+topic, func(record kafkago.Message) { fmt.Fprintf(&records, "%s\n", record.Value) })
	}
	converted := output(t, "", "java", "-XX:TieredStopAtLevel=1", "-cp", classPath, "testdata/Convert.java", d.Write("records", records.String()))
	require.Contains(t, converted, `JsonConverter with schemas.enable requires "schema" and "payload" fields`)
	require.Contains(t, converted, strings.Join(want, "\n"))
}

func TestTheLedgerExampleAndTraceAgreeOnEveryProvidersPayment(t *testing.T) {
	names := strings.Fields("yuno stripe adyen square razorpay paddle mollie shopify gocardless")
	d := declare(t, "", names...)
	r := d.Start()
	for _, name := range names {
		d.Must("send", name, "--scenario", "payment", "--id", "p-"+name, "--url", "http://"+r.Address, "--execute")
	}
	group := servers.Unique()
	ledger := example(t, d, "python/ledger.py", group, []string{"LEDGER=" + filepath.Join(d.Dir, "ledger.db")}, "minimal")
	require.Eventually(t, func() bool { return strings.Contains(d.Must("lag", "--group", group, "--json"), `"lag":0`) }, harness.Patience, 10*harness.Tick)

	rows := map[[3]string][]string{}
	for line := range strings.Lines(ledger.Output()) {
		if cells := strings.Split(line, " "); len(cells) == 8 {
			rows[[3]string(cells[2:5])] = cells
		}
	}
	got := map[string][]string{}
	for _, cells := range rows {
		if cells[5] == "succeeded" && cells[3] != "authorization" {
			got[cells[0]] = append(got[cells[0]], cells[3]+" "+cells[6])
		}
	}
	for _, name := range names {
		want, summary := []string{"capture 60.00", "refund 20.00"}, `is partially_refunded: amount \S+, captured 60.00, refunded 20.00 \w+( \(sandbox\))?\n`
		switch name {
		case "yuno":
			want, summary = []string{"capture 1249.90", "refund 624.95", "refund 624.95"}, "is disputed: amount 1249.90, captured 1249.90, refunded 1249.90, disputed 1249.90 MXN\n"
		case "gocardless":
			want, summary = []string{"capture "}, "is paid\n"
		}
		require.ElementsMatch(t, want, got[name], name)
		require.Regexp(t, "^"+name+" payment p-"+name+" "+summary, d.Must("trace", "p-"+name))
	}
	for object, payment := range map[string]string{"ch_p-stripe": "p-stripe", "re_p-stripe": "p-stripe", "Sp-adyen": "p-adyen"} {
		require.Equal(t, d.Must("trace", payment), d.Must("trace", object))
	}
}

func TestReplayMatchesKafkasToolForJavaAndLibrdkafkaGroups(t *testing.T) {
	for _, file := range []string{"java/Consume.java", "python/consume.py"} {
		t.Run(file, func(t *testing.T) {
			d, group := deploy(t, ""), servers.Unique()
			middle := twoEras(d.Start())
			consumer := example(t, d, file, group, nil, "payment")
			require.Eventually(t, func() bool { return strings.Contains(d.Must("lag", "--group", group, "--json"), `"lag":0`) }, harness.Patience, 10*harness.Tick)
			requireFails(t, d.Run("replay", "--group", group, "--to", "earliest", "--execute"), "the group is still running")
			consumer.Stop(syscall.SIGINT)

			trimmed, err := json.Marshal(map[string]any{"version": 1, "partitions": []any{map[string]any{"topic": d.Prefix + "payment", "partition": 0, "offset": 1}}})
			require.NoError(t, err)
			kafkaTool(t, d, "DeleteRecordsCommand", "--offset-json-file", d.Write("trim.json", string(trimmed)))
			require.Contains(t, d.Must("replay", "--group", group, "--to", "earliest"), "Warning: retention has removed the oldest events of "+d.Prefix+"payment/0,")
			require.NotContains(t, d.Must("replay", "--group", group, "--to", middle), "Warning")
			require.Eventually(t, func() bool { return d.Run("replay", "--group", group, "--to", middle, "--execute").Code == 0 }, harness.Patience, 10*harness.Tick)

			for to, theirs := range map[string][]string{"earliest": {"--to-earliest"}, "latest": {"--to-latest"}, middle: {"--to-datetime", middle}, "": {"--to-current"}} {
				moves, _ := replay(t, d, group, "--to", cmp.Or(to, middle))
				var ours []string
				for _, m := range moves {
					ours = append(ours, fmt.Sprintf("%spayment,%d,%d", d.Prefix, m.Partition, m.After))
				}
				args := append([]string{"--group", group, "--all-topics", "--reset-offsets", "--dry-run", "--export"}, theirs...)
				require.ElementsMatch(t, strings.Fields(kafkaTool(t, d, "consumer.group.ConsumerGroupCommand", args...)), ours, theirs)
			}

			again := example(t, d, file, group, nil, "payment")
			require.Eventually(t, func() bool { return strings.Contains(d.Must("lag", "--group", group, "--json"), `"lag":0`) }, harness.Patience, 10*harness.Tick)
			require.Equal(t, 9, strings.Count(again.Output(), "yuno.payment.purchase"))
		})
	}
}
