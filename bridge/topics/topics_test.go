package topics_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
	"github.com/hookbus/hookbus/bridge/test/property"
	"github.com/hookbus/hookbus/bridge/topics"
)

var providers = []*bridge.Provider{yuno.Provider}

func TestAFamilyGoesToTheTopicsThatListItOrElseWithOther(t *testing.T) {
	families := yuno.Provider.Families()
	property.Check(t, func(t *rapid.T) {
		declared := []map[string]any{{"name": "q", "families": "quarantine"}, {"name": "rest", "families": "yuno.other"}}
		listed := map[string][]string{"other": {"p.rest"}}
		for i := range rapid.IntRange(0, 5).Draw(t, "topics") {
			var names []string
			for _, family := range rapid.SliceOfNDistinct(rapid.SampledFrom(families), 1, 3, rapid.ID).Draw(t, "families") {
				names, listed[family] = append(names, "yuno."+family), append(listed[family], fmt.Sprint("p.t", i))
			}
			declared = append(declared, map[string]any{"name": fmt.Sprint("t", i), "families": names})
		}
		file, err := json.Marshal(map[string]any{"topics": rapid.Permutation(declared).Draw(t, "order")})
		require.NoError(t, err)
		set, err := topics.Parse(file, "p.", providers)
		require.NoError(t, err)
		routes, err := set.Routes(yuno.Provider)
		require.NoError(t, err)

		require.Equal(t, []bridge.Route{{Topic: "p.q"}}, routes[bridge.FamilyQuarantine])
		for _, family := range families {
			want := listed[family]
			if want == nil {
				want = listed["other"]
			}
			var got []string
			for _, route := range routes[family] {
				got = append(got, route.Topic)
			}
			require.Equal(t, slices.Sorted(slices.Values(want)), got)
		}
	})
}

func TestDefaultsAreDurable(t *testing.T) {
	set, err := topics.Parse([]byte("\uFEFFTopics:\r\n  - {Name: q, families: [Quarantine, yuno.split-transfer]}\r\n  - {name: lone, families: yuno.other, replication: 1}\r\n"), "", providers)
	require.NoError(t, err)
	require.Equal(t, topics.Settings{Partitions: 6, Replication: 3, MinInSync: 2, Retention: 30 * 24 * time.Hour}, set[0].Settings)
	require.Equal(t, []string{"quarantine", "yuno.split_transfer"}, set[0].Families)
	require.Equal(t, 1, set[1].MinInSync)
}

func TestMistakesAreNamed(t *testing.T) {
	for entry, want := range map[string]string{
		`{name: a, families: [yuno.paymnet]}`:                        `topics[1].families[0]: unknown family "yuno.paymnet"`,
		`{name: q, families: [yuno.other]}`:                          `topics[1].name: q is declared twice`,
		`{name: "a b", families: [yuno.other]}`:                      `topics[1].name:`,
		`{name: a, families: [quarantine]}`:                          `exactly one topic`,
		`{name: a, families: [yuno.other], retention: 30}`:           `topics[1].retention: "30" is not a duration`,
		`{name: a, families: [yuno.other], min_insync: 4}`:           `topics[1].min_insync:`,
		`{name: a, families: [yuno.other], redact: }`:                `topics[1].redact: is empty`,
		`{name: a, families: [yuno.other], redact: {keep: []}}`:      `topics[1].redact: set preset`,
		`{name: a, families: [yuno.other], redact: {drop: ["$.a"]}}`: `topics[1].redact.drop[0]: write "$.a" as member names`,
		`{name: a, families: [yuno.other], redcat: {drop: [a]}}`:     `topics[1].redcat: unknown key`,
		`{name: a, families: [quarantine], redact: {drop: [a]}}`:     `the quarantine cannot be redacted`,
	} {
		_, err := topics.Parse([]byte("topics: [{name: q, families: [quarantine]}, "+entry+"]"), "", providers)
		require.ErrorContains(t, err, want)
	}
}
