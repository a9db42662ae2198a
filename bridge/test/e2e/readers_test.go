package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/dev/embedded"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/headers"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

const redactedTopic = "  - {name: analytics, families: [yuno.payment], partitions: 1, redact: {drop: [data.payment.customer_payer]}}\n"

// appendCopy writes a record again, with other headers.
func appendCopy(d *harness.Deployment, topic string, record kafkago.Message, recordHeaders []kgo.RecordHeader) {
	again := kafkago.Message{Key: record.Key, Value: record.Value}
	for _, header := range recordHeaders {
		again.Headers = append(again.Headers, kafkago.Header(header))
	}
	servers.Write(d.T, d.Kafka, d.Prefix+topic, again)
}

func TestTailAndTraceCountADeliveryOnceAndExplainItsCopies(t *testing.T) {
	d := deploy(t, "")
	d.Write("topics.yaml", harness.FewTopics+redactedTopic)
	d.Start().Expect(bridge.Published, "yuno", harness.Payment("p"))
	event, record := d.Events("payment")[0], servers.Records(t, d.Kafka, d.Prefix+"payment")[0]
	text := func(args ...string) string {
		return strings.Join(strings.Fields(strings.ReplaceAll(d.Must(args...), d.Prefix, "")), " ")
	}
	tail := []string{"tail", "--since", "earliest", "--follow=false"}
	line := "yuno.payment.purchase p SUCCEEDED " + string(event.Amount) + " " + event.Currency
	require.Regexp(t, `^\S+ \S+ `+line+` analytics,payment$`, text(tail...))

	appendCopy(d, "payment", record, headers.Redelivery{Group: "ledger"}.AddTo(nil))
	traced := strings.Replace(line, "SUCCEEDED", "SUCCEEDED capture succeeded", 1)
	require.Regexp(t, `^yuno payment p is paid: .* RECEIVED TOPIC \S+ \S+ `+traced+` \S+ \S+ analytics,payment$`, text("trace", "p"))
	require.Contains(t, text("trace", event.CustomerID, "--all"), traced)
	require.Contains(t, text(tail...), "payment a copy, redelivered to group ledger")
	printed := envelopes(t, d.Must(append(tail, "--json")...))
	require.Equal(t, []any{1, false}, []any{len(printed), printed[0].Redacted})

	servers.CreateTopic(t, d.Kafka, d.Prefix+"failed", 1)
	letter := headers.DeadLetter{Error: "no \x1b[2Jledger", Group: "ledger", Topic: "payment", Partition: 2, Offset: 7}.AddTo(nil)
	appendCopy(d, "failed", record, letter)
	appendCopy(d, "failed", kafkago.Message{Key: []byte("k"), Value: []byte("junk")}, letter)
	failed := d.Run(append(tail, "--topic", d.Prefix+"failed")...)
	for _, output := range []string{failed.Stdout, failed.Stderr} {
		require.Contains(t, output, `failed in group ledger at payment/2 offset 7: no \x1b[2Jledger`)
	}

	readOnly, err := os.Open(d.File)
	require.NoError(t, err)
	defer readOnly.Close()
	for _, args := range [][]string{tail, {"tail", "--since", "earliest"}, {"trace", "p"}, {"lag"}} {
		cmd := exec.Command(servers.Hookbus(t), append(args, "--config", d.File)...)
		cmd.Stdout = readOnly
		require.EqualError(t, cmd.Run(), "exit status 1", args)
	}
}

func TestTailWaitsThroughABrokerRestart(t *testing.T) {
	t.Parallel()
	address, dir := servers.FreeAddress(), t.TempDir()
	broker, err := embedded.Start(address, dir)
	require.NoError(t, err)
	t.Cleanup(func() { broker.Close() })
	conn := kafka.Connection{Brokers: []string{address}}
	servers.CreateTopic(t, conn, "t", 1)
	tail := servers.StartProcess(t, nil, servers.Hookbus(t), "tail", "--brokers", address, "--topic", "t")
	awaitOutput(t, tail, "following")
	servers.Write(t, conn, "t", kafkago.Message{Key: []byte("k")})
	awaitOutput(t, tail, "t/0 at offset 0")

	broker.Close()
	awaitOutput(t, tail, "waiting for Kafka")
	broker, err = embedded.Start(address, dir)
	require.NoError(t, err)
	servers.Write(t, conn, "t", kafkago.Message{Key: []byte("k")})
	awaitOutput(t, tail, "t/0 at offset 1")
	require.Zero(t, tail.Stop(os.Interrupt))
	require.Equal(t, 1, strings.Count(tail.Output(), "at offset 0"))
}

// joinGroup connects a member that reads from the end and commits nothing by itself.
func joinGroup(d *harness.Deployment, group, topic string, options ...kgo.Opt) *kgo.Client {
	client, err := d.Kafka.NewClient("test", append(options,
		kgo.ConsumerGroup(group), kgo.ConsumeTopics(d.Prefix+topic), kgo.DisableAutoCommit(), kgo.ConsumeStartOffset(kgo.NewOffset().AtEnd()))...)
	require.NoError(d.T, err)
	d.T.Cleanup(client.Close)
	return client
}

func TestLagListsGroupsThatHaveNotCommitted(t *testing.T) {
	d := deploy(t, "")
	r := d.Start()
	twoEras(r)
	classic := joinGroup(d, d.Prefix+"classic", "payment")
	joinGroup(d, d.Prefix+"modern", "payment", kgo.ServerSideBalancer(), kgo.Balancers(kgo.RangeBalancer()))
	shows := func(pattern string) {
		t.Helper()
		eventually(t, func(c *assert.CollectT) { assert.Regexp(c, pattern, d.Run("lag").Stdout) })
	}
	shows(`classic +\S+payment +[1-9]\d* +1 +has not committed\s*\n\S+modern +\S+payment +[1-9]\d* +1 +has not committed`)
	requireFails(t, d.Run("replay", "--group", d.Prefix+"modern", "--topic", "payment", "--to", "earliest", "--execute"), "still running")

	r.Expect(bridge.Published, "yuno", harness.Payment("new"))
	require.NoError(t, classic.CommitRecords(t.Context(), classic.PollFetches(t.Context()).Records()...))
	shows(`classic +\S+payment +[1-9]\d* +1 .* are in partitions where it has not committed`)
}

func TestLagDisbelievesACommitForAnEarlierTopicOfTheSameName(t *testing.T) {
	d, group := deploy(t, ""), servers.Unique()
	d.Start().Expect(bridge.Quarantined, "yuno", "junk")
	client, err := d.Kafka.NewClient("test")
	require.NoError(t, err)
	defer client.Close()
	for _, c := range []struct {
		offset        int64
		metadata, lag string
	}{{1, "", "0"}, {1, "topic-id=0123", "1"}, {20, "", "1"}} {
		var offsets kadm.Offsets
		offsets.Add(kadm.Offset{Topic: d.Prefix + "quarantine", At: c.offset, Metadata: c.metadata})
		require.NoError(t, kadm.NewClient(client).CommitAllOffsets(t.Context(), group, offsets))
		require.Regexp(t, `quarantine +`+c.lag+` `, d.Must("lag", "--group", group), c)
	}
}
