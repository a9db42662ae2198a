package schema_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookbus/hookbus/schema"
)

func TestLatestJudgesAsIfItHadKeptEveryEvent(t *testing.T) {
	events := rapid.Custom(func(t *rapid.T) schema.Event {
		e := schema.Event{Status: "A", Stage: rapid.Int32Range(0, 2).Draw(t, "stage"), Stateless: rapid.IntRange(0, 5).Draw(t, "stateless") == 5}
		if second := rapid.IntRange(0, 3).Draw(t, "second"); second > 0 {
			e.Time, e.TimeSource = noon.Add(time.Duration(second)*time.Second), schema.TimeFromPayload
		}
		e.ID = fmt.Sprint(e.Time, e.Stage, e.Stateless, rapid.IntRange(0, 3).Draw(t, "content"))
		return e
	})
	rapid.Check(t, func(t *rapid.T) {
		var latest schema.Latest
		var seen []schema.Event
		for _, e := range rapid.SliceOfN(events, 1, 10).Draw(t, "events") {
			superseded := func(e schema.Event) bool {
				return slices.ContainsFunc(seen, func(other schema.Event) bool { return e.Before(&other) })
			}
			rivalled := slices.ContainsFunc(seen, func(other schema.Event) bool { return other.ID != e.ID && !superseded(other) && !other.Before(&e) })
			stale, unknown := latest.Judge(&e)
			require.Equal(t, !e.Stateless && superseded(e), stale)
			require.Equal(t, !e.Stateless && !stale && (rivalled || !e.Position().Known()), unknown)
			if latest = latest.With(&e); !e.Stateless {
				seen = append(seen, e)
			}
		}
	})
}

func TestAnEventWithNoStatusDoesNotMakeOneWithAStatusStale(t *testing.T) {
	fee := schema.Event{ID: "fee", Time: noon.Add(1), TimeSource: schema.TimeFromPayload}
	stale, unknown := schema.Latest{}.With(&fee).Judge(&schema.Event{ID: "paid", Status: "paid", Time: noon, TimeSource: schema.TimeFromPayload})
	require.Equal(t, []bool{false, true}, []bool{stale, unknown})
}
