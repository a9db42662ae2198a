package config_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/config"
)

// firstTopics are those of the first release.
var firstTopics = strings.Fields(`webhooks.yuno.payment webhooks.yuno.subscription webhooks.yuno.enrollment webhooks.yuno.payout
	webhooks.yuno.onboarding webhooks.yuno.split-transfer webhooks.yuno.banking webhooks.yuno.report webhooks.yuno.other
	webhooks.paylead.reward webhooks.paylead.consumer-reward webhooks.paylead.offer webhooks.paylead.payout webhooks.paylead.file
	webhooks.paylead.other webhooks.quarantine`)

func topicsWith(t *testing.T, file string, providers ...string) []string {
	text := "endpoints:\n"
	for _, name := range providers {
		text += "  - {name: " + name + ", provider: " + name + ", hmac: {secrets: whsec_6f1d0c84b7e2a953}}\n"
	}
	if file != "" {
		text += "topics: topics.yaml"
	}
	setup, err := config.Load(loader(t, text, "topics.yaml", file))
	require.NoError(t, err)
	return setup.Topics.Names()
}

func TestAnExistingDeploymentGetsNoNewTopicAndLosesNone(t *testing.T) {
	require.Equal(t, firstTopics, topicsWith(t, "", "yuno"))
	require.Equal(t, firstTopics, topicsWith(t, "", "paylead"))
	require.Equal(t, firstTopics, topicsWith(t, "", "yuno", "paylead"))
	const own = "topics: [{name: a, families: yuno.other}, {name: unused, families: paylead.reward}, {name: q, families: quarantine}]"
	require.Equal(t, []string{"a", "unused", "q"}, topicsWith(t, own, "yuno"))
}

func TestAnotherProviderGetsItsOwnTopicsAndNoOthers(t *testing.T) {
	alone := topicsWith(t, "", "stripe")
	require.Equal(t, "webhooks.quarantine", alone[0])
	require.Contains(t, alone, "webhooks.stripe.other")
	for _, name := range alone[1:] {
		require.Regexp(t, `^webhooks\.stripe\.[a-z-]+$`, name)
	}
	require.Equal(t, append(firstTopics, alone[1:]...), topicsWith(t, "", "yuno", "stripe"))
}

func TestAnEndpointThatNoTopicTakesFromIsRefused(t *testing.T) {
	_, err := config.Load(loader(t, "{topics: t.yaml, endpoints: [&a {name: a, provider: yuno, "+signed+"}, {<<: *a, name: b}]}",
		"t.yaml", "topics: [{name: a, families: yuno.other, endpoints: a}, {name: q, families: quarantine}]"))
	require.ErrorContains(t, err, "t.yaml: topics: new events of yuno would have nowhere to go")
	require.ErrorContains(t, err, "the endpoint b")
}

func TestATopicsSettingsMustLetTheLargestBodyThrough(t *testing.T) {
	_, err := config.Load(loader(t, "topics: t.yaml", "t.yaml", "topics: [{name: q, families: quarantine, settings: {max.message.bytes: 100000}}]"))
	require.ErrorContains(t, err, "t.yaml: topics[0].settings.max.message.bytes: must be at least")
}
