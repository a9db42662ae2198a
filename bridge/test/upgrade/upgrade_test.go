package upgrade

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/paylead"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
	"github.com/hookbus/hookbus/bridge/test/contract"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
)

func TestMain(m *testing.M) { servers.Main(m) }

func TestUpgradeFromTheFirstFormats(t *testing.T) {
	old := checkOut(t, firstFormats)
	for _, variable := range []string{"YUNO_HMAC_SECRET", "PAYLEAD_PASSWORD", "PAYLEAD_KEY"} {
		t.Setenv(variable, harness.Secret+" "+variable)
	}
	d := harness.New(t, "")
	redisAddress := strings.TrimPrefix(d.RedisURL, "redis://")
	d.Write("hookbus.yaml", old.example(t, "configuration.md", "yaml",
		`["localhost:9092"]`, fmt.Sprintf("[%q], topic_prefix: %s, timeout: 30s", d.Kafka.Brokers[0], d.Prefix),
		`localhost:6379"`, redisAddress+`", timeout: 7s`, "/run/secrets/paylead", d.Write("paylead", harness.Secret),
	)+"dedupe: {lease: 31s}\nshutdown: {drain: 0s}\n")

	before := d.LaunchWith(old.hookbus)
	// Once it publishes, the broker knows all the topics that it has created.
	require.Eventually(t, func() bool { return before.Post("yuno", "{}").Status == 200 }, harness.Patience, harness.Tick)
	topics := topicsOf(t, d)
	after := d.Serve()

	t.Run("no topic is added", func(t *testing.T) {
		require.NotEmpty(t, topics)
		require.Equal(t, topics, topicsOf(t, d))
	})
	t.Run("a group goes on from its offsets and its memory", func(t *testing.T) {
		group, topic := servers.Unique(), d.Prefix+"webhooks.yuno.payment"
		example := old.example(t, "consuming.md", "go", "localhost:9092", d.Kafka.Brokers[0], "localhost:6379", redisAddress, "notifier", group, "webhooks.yuno.payment", topic)
		oldConsumer, newConsumer := buildConsumer(t, old.dir, example), buildConsumer(t, servers.Root(), example)

		// The example prints each status that is neither stale nor redelivered.
		consume := func(program, until string) (statuses []string) {
			p := servers.StartProcess(t, nil, program)
			require.Eventually(t, func() bool { return strings.Contains(p.Output(), until) }, harness.Patience, harness.Tick)
			require.Zero(t, p.Stop(os.Interrupt))
			for _, printed := range regexp.MustCompile(`is now "(.*)"`).FindAllStringSubmatch(p.Output(), -1) {
				statuses = append(statuses, printed[1])
			}
			return statuses
		}
		began := time.Now().Add(-time.Hour)
		at := func(minute time.Duration, status string) string {
			body := yuno.Provider.Sample(provider.Sample{Name: "payment.purchase", Resource: "payment-1", Time: began.Add(minute * time.Minute)}).Body
			return strings.ReplaceAll(string(body), "SUCCEEDED", status)
		}

		before.Expect(bridge.Published, "yuno", at(2, "SECOND"))
		require.Equal(t, []string{"SECOND"}, consume(oldConsumer, "SECOND"))

		after.Expect(bridge.Published, "yuno", at(1, "FIRST"))
		after.Expect(bridge.Published, "yuno", at(3, "THIRD"))
		require.Equal(t, []string{"THIRD"}, consume(newConsumer, "THIRD"), "the late event must be stale")

		undo := filepath.Join(t.TempDir(), "undo.json")
		offsets := d.Must("lag", "--group", group, "--json")
		run(t, d.Dir, old.hookbus, "replay", "--config", d.File, "--group", group, "--to", "earliest", "--save", undo, "--execute")
		require.NotEqual(t, offsets, d.Must("lag", "--group", group, "--json"))
		d.Must("replay", "--group", group, "--undo", undo, "--execute")
		require.Equal(t, offsets, d.Must("lag", "--group", group, "--json"))

		d.Must("replay", "--group", group, "--to", "earliest", "--execute")
		after.Expect(bridge.Published, "yuno", at(4, "FOURTH"))
		require.Equal(t, []string{"FOURTH"}, consume(newConsumer, "FOURTH"), "the replayed events must be marked as redelivered")
	})
	t.Run("ids stay, and what was published is a duplicate", func(t *testing.T) {
		documented, compared := old.page(t, "events.md"), 0
		for _, provider := range []*provider.Provider{yuno.Provider, paylead.Provider} {
			for _, event := range provider.Catalog {
				body := harness.Sample(provider, event.Name, servers.Unique())
				first := before.Post(provider.Name, body)
				require.Equal(t, 200, first.Status, event.Name)
				if before.Post(provider.Name, body).Outcome != bridge.Duplicate {
					continue // It is ambiguous, and gets a new id each time.
				}
				again := after.Post(provider.Name, body)
				assert.Equal(t, first.ID, again.ID, event.Name)
				// An event that has joined the catalog since may have moved to another topic.
				if strings.Contains(documented, "`"+provider.Name+"."+event.Name+"`") {
					assert.Equal(t, bridge.Duplicate, again.Outcome, event.Name)
					compared++
				}
			}
		}
		require.Greater(t, compared, 80)
	})
	t.Run("records are read whole, and fit the contract", func(t *testing.T) {
		var stored []string
		for _, topic := range topics {
			servers.EachRecord(t, d.Kafka, topic, func(record kafkago.Message) {
				require.NoError(t, contract.Validate(record.Value))
				event, err := schema.Decode(record.Value)
				require.NoError(t, err)
				stored = append(stored, event.ID)
				assert.JSONEq(t, string(record.Value), string(event.AppendJSON(nil)))
			})
		}
		require.NotEmpty(t, stored)
	})
}

func TestDevOpensADataDirectoryOfTheFirstFormat(t *testing.T) {
	dir, broker, listen, admin := t.TempDir(), servers.FreeAddress(), servers.FreeAddress(), servers.FreeAddress()
	dev := func(binary string) *servers.Process {
		p := servers.StartProcess(t, nil, binary, "dev", "--data-dir", dir, "--kafka-listen", broker, "--listen", listen, "--admin-listen", admin)
		require.NoError(t, p.Await(servers.Ready(admin)))
		return p
	}
	old := checkOut(t, firstFormats).hookbus
	before := dev(old)
	run(t, dir, old, "send", "yuno", "payment.purchase", "--id", "payment-1", "--url", "http://"+listen)
	require.Zero(t, before.Stop(os.Interrupt))

	dev(servers.Hookbus(t))
	require.Contains(t, run(t, dir, servers.Hookbus(t), "trace", "payment-1", "--brokers", broker), "yuno.payment.purchase")
}

func topicsOf(t *testing.T, d *harness.Deployment) []string {
	client, err := d.Kafka.NewClient(kafka.CommandID)
	require.NoError(t, err)
	defer client.Close()
	all, err := kadm.NewClient(client).ListTopics(t.Context())
	require.NoError(t, err)
	return slices.DeleteFunc(all.Names(), func(name string) bool { return !strings.HasPrefix(name, d.Prefix) })
}
