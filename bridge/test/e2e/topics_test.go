package e2e

import (
	"strings"
	"testing"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

func alter(t *testing.T, d *harness.Deployment, topic, setting, value string) {
	reply, err := servers.Client(t, d.Kafka).IncrementalAlterConfigs(t.Context(), &kafkago.IncrementalAlterConfigsRequest{
		Resources: []kafkago.IncrementalAlterConfigsRequestResource{{
			ResourceType: kafkago.ResourceTypeTopic, ResourceName: d.Prefix + topic,
			Configs: []kafkago.IncrementalAlterConfigsRequestConfig{{Name: setting, Value: value}},
		}},
	})
	require.NoError(t, err)
	require.NoError(t, reply.Resources[0].Error)
}

func requireFails(t *testing.T, out harness.Output, texts ...string) {
	t.Helper()
	require.Equal(t, 1, out.Code, out)
	for _, text := range texts {
		require.Contains(t, out.Stdout+out.Stderr, text)
	}
}

func TestServeRefusesATopicThatCouldLoseEvents(t *testing.T) {
	for setting, value := range map[string]string{"cleanup.policy": "compact,delete", "max.message.bytes": "600000", "unclean.leader.election.enable": "true"} {
		t.Run(setting, func(t *testing.T) {
			d := deploy(t, "")
			servers.CreateTopic(t, d.Kafka, d.Prefix+"payment", 3, setting, value)
			requireFails(t, d.Run("serve"), d.Prefix+"payment has "+setting+"="+value, "hookbus topics apply")
			requireFails(t, d.Run("check"), setting+"="+value)
			d.Must("topics", "apply")
			d.Start()
		})
	}
}

func TestServeStopsOnABadConfigurationOrAMissingTopic(t *testing.T) {
	d := deploy(t, "kafka: {create_topics: false}")
	requireFails(t, d.Run("serve"), d.Prefix+"payment does not exist; run `hookbus topics apply`")
	d.Configure("endpoints: [{name: yuno, provider: yuno, hmac: {secrets: ['${NOT_SET_HERE}']}}]")
	requireFails(t, d.Run("serve"), "endpoints[0].hmac.secrets[0]: NOT_SET_HERE is not set")
	requireFails(t, harness.Command(t, d.Dir, "serve"), "endpoints: there are none")
}

func TestApplyMendsDriftButMovesKeysAndDeletesEventsOnlyWhenTold(t *testing.T) {
	d := deploy(t, "")
	servers.CreateTopic(t, d.Kafka, d.Prefix+"payment", 2, "retention.ms", "3600000")
	servers.CreateTopic(t, d.Kafka, d.Prefix+"rest", 2, "retention.ms", "-1")
	plan := func() string {
		return strings.Join(strings.Fields(strings.ReplaceAll(d.Must("topics", "plan"), d.Prefix, "")), " ")
	}
	for range 2 { // Planning changes nothing.
		require.Contains(t, plan(), "create quarantine add_partitions payment partitions 2 3 alter payment retention.ms 3600000 2592000000 shorten_retention rest retention.ms -1")
	}
	report := d.Must("check")
	require.Regexp(t, `retention is shorter than dedupe.window.* for `+d.Prefix+"payment\n", report)
	require.Contains(t, report, "unredacted payloads, so restrict who may read them: "+d.Prefix+"payment")
	require.Contains(t, report, "single broker")

	requireFails(t, d.Run("topics", "apply"), "Applied 2 of 4 changes", "--add-partitions", "--shorten-retention")
	d.Must("topics", "apply", "--add-partitions", "--shorten-retention")
	require.Contains(t, plan(), "The cluster matches")
}
