package schema_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookbus/hookbus/schema"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func TestTheOrderingRule(t *testing.T) {
	type p = schema.Position
	for name, c := range map[string]struct {
		a, b p
		want schema.Order
	}{
		"time outranks stage":        {p{Time: noon, Stage: 4, Status: "A"}, p{Time: noon.Add(1), Stage: 1, Status: "B"}, schema.OrderEarlier},
		"stage breaks a tie":         {p{Time: noon, Stage: 4, Status: "A"}, p{Time: noon, Stage: 2, Status: "B"}, schema.OrderLater},
		"stages alone":               {p{Stage: 1}, p{Stage: 3}, schema.OrderEarlier},
		"one stage, no status":       {p{Stage: 3}, p{Stage: 3}, schema.OrderUnknown},
		"a tie, one without a stage": {p{Time: noon, Stage: 0, Status: "A"}, p{Time: noon, Stage: 2, Status: "B"}, schema.OrderUnknown},
		"a tie with one status":      {p{Time: noon, Stage: 2, Status: "A"}, p{Time: noon, Stage: 2, Status: "A"}, schema.OrderUnknown},
		"only one has a time":        {p{Stage: 1, Status: "A"}, p{Time: noon, Stage: 2, Status: "B"}, schema.OrderUnknown},
		"neither time nor stage":     {p{Status: "A"}, p{Time: noon, Stage: 2, Status: "A"}, schema.OrderUnknown},
	} {
		require.Equal(t, c.want, c.a.Compare(c.b), name)
	}
}

func TestEarlierIsAStrictPartialOrder(t *testing.T) {
	positions := rapid.Custom(func(t *rapid.T) schema.Position {
		return schema.Position{
			Time:  rapid.SampledFrom([]time.Time{{}, noon, noon.Add(1)}).Draw(t, "time"),
			Stage: rapid.Int32Range(0, 3).Draw(t, "stage"), Status: rapid.SampledFrom([]string{"", "A", "B"}).Draw(t, "status"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		a, b, c := positions.Draw(t, "a"), positions.Draw(t, "b"), positions.Draw(t, "c")
		require.Equal(t, a.Compare(b) == schema.OrderEarlier, b.Compare(a) == schema.OrderLater)
		if a.Compare(b) == schema.OrderEarlier && b.Compare(c) == schema.OrderEarlier {
			require.Equal(t, schema.OrderEarlier, a.Compare(c))
		}
	})
}

func TestAStoredRecordDatedFarAheadHasNoPayloadTime(t *testing.T) {
	event := schema.Event{TimeSource: schema.TimeFromPayload, RecordedTime: noon, Time: noon.Add(schema.MaxClockSkew)}
	require.Equal(t, event.Time, event.Position().Time)
	event.Time = event.Time.Add(1)
	require.False(t, event.Position().Known())
}
