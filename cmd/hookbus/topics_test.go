package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

func TestPlanChangesNothingAndApplyCreates(t *testing.T) {
	d := harness.New(t, "")
	for range 2 {
		require.Regexp(t, `create +`+d.Prefix+`payment\n`, succeeds(t, "topics", "plan", "--config", d.File))
	}
	require.Contains(t, succeeds(t, "topics", "apply", "--config", d.File), "Applied 3 of 3 changes.")
	require.Contains(t, succeeds(t, "topics", "plan", "--config", d.File, "--json"), `"drift":[]`)

	d.Write("topics.yaml", strings.Replace(harness.FewTopics, "partitions: 3", "partitions: 4", 1))
	fails(t, "--add-partitions", "topics", "apply", "--config", d.File)
	require.Contains(t, succeeds(t, "topics", "apply", "--config", d.File, "--add-partitions"), "Applied 1 of 1 changes.")
}

func TestWithNoEndpointsACommandTakesTheTopicsFileAsItStands(t *testing.T) {
	prefix := servers.Unique() + "."
	topics := write(t, "topics.yaml", "topics: [{name: a, families: yuno.other}, {name: b, families: yuno.payment, endpoints: brazil}, {name: q, families: quarantine}]")
	file := write(t, "hookbus.yaml", fmt.Sprintf("{topics: %q, kafka: {topic_prefix: %s}}", topics, prefix))
	plan := succeeds(t, "topics", "plan", "--config", file, "--brokers", strings.Join(servers.Get(t).Brokers, ","))
	require.Equal(t, 3, strings.Count(plan, prefix), plan)
}
