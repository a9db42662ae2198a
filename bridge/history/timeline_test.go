package history_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"pgregory.net/rapid"

	"github.com/hookbus/hookbus/bridge/history"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/headers"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/bridge/test/property"
	"github.com/hookbus/hookbus/schema"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// delivery is an event in a topic. A topic whose name begins with "redacted" is so.
func delivery(id, topic string, recordHeaders ...kgo.RecordHeader) history.Delivery {
	return history.Delivery{
		Record: read.Record{TopicPartition: kafka.TopicPartition{Topic: topic}, Headers: recordHeaders}, Topics: []string{topic},
		Event: schema.Event{ID: id, Subject: "s", Time: noon, RecordedTime: noon, Redacted: strings.HasPrefix(topic, "redacted")},
	}
}

func TestATimelineNeverContradictsTheOrderingRule(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		timeline := history.Timeline{MaxBytes: 1 << 20}
		var published []schema.Event
		for i := range rapid.IntRange(1, 8).Draw(t, "events") {
			d := delivery(fmt.Sprint(i), "whole")
			d.Event.Stage, d.Event.Status = rapid.Int32Range(0, 3).Draw(t, "stage"), rapid.SampledFrom([]string{"A", "B"}).Draw(t, "status")
			if d.Event.RecordedTime = noon.Add(time.Duration(i) * time.Second); rapid.Bool().Draw(t, "timed") {
				d.Event.TimeSource, d.Event.Time = schema.TimeFromPayload, noon.Add(time.Duration(rapid.IntRange(0, 4).Draw(t, "time"))*time.Second)
			}
			timeline.Add(d)
			published = append(published, d.Event)
		}
		steps := timeline.Steps()
		require.Len(t, steps, len(published))
		current, certain := history.Current(steps)
		for i, step := range steps {
			for _, later := range steps[i+1:] {
				require.False(t, later.Event.Before(&step.Event))
			}
			before := published[:slices.IndexFunc(published, func(e schema.Event) bool { return e.ID == step.Event.ID })]
			require.Equal(t, slices.ContainsFunc(before, func(e schema.Event) bool { return step.Event.Before(&e) }), step.Late)
			require.True(t, !certain || step == current || step.Event.Before(&current.Event))
		}
	})
}

func TestOnlyASecondPublicationCountsAsACopy(t *testing.T) {
	letter := headers.DeadLetter{Error: "no", Group: "g", Topic: "whole"}
	timeline := history.Timeline{MaxBytes: 1 << 20}
	for _, d := range []history.Delivery{
		delivery("a", "redacted"), delivery("a", "whole"), delivery("a", "whole", headers.Redelivery{Group: "g"}.AddTo(nil)...), delivery("a", "failed", letter.AddTo(nil)...),
		delivery("b", "whole"), delivery("b", "redacted"), delivery("b", "redacted"), delivery("b", "whole"),
	} {
		timeline.Add(d)
	}
	steps := timeline.Steps()
	require.Len(t, steps, 2)
	require.Equal(t, []any{0, 1, false, []string{"redacted", "whole"}, []headers.DeadLetter{letter}},
		[]any{steps[0].Copies, steps[1].Copies, steps[0].Event.Redacted, steps[0].Topics, steps[0].Failures})
}

func TestABodyThatCameAgainAfterItsIdExpiredIsAStepOfItsOwn(t *testing.T) {
	timeline := history.Timeline{MaxBytes: 1 << 20}
	for _, e := range []struct{ stage, hour int }{{1, 0}, {3, 5}, {1, 6}, {1, 48}, {2, 49}} {
		d := delivery(fmt.Sprint(e.stage), "whole")
		d.Event.Stage, d.Event.RecordedTime = int32(e.stage), noon.Add(time.Duration(e.hour)*time.Hour)
		d.Event.IDExpires = d.Event.RecordedTime.Add(25 * time.Hour)
		timeline.Add(d)
	}
	var got []string
	for _, step := range timeline.Steps() {
		got = append(got, fmt.Sprintf("%d copies=%d unknown=%t late=%t", step.Event.Stage, step.Copies, step.UnknownOrder, step.Late))
	}
	require.Equal(t, []string{
		"1 copies=1 unknown=false late=false", "3 copies=0 unknown=false late=false",
		"1 copies=0 unknown=true late=false", "2 copies=0 unknown=true late=false",
	}, got)
	_, certain := history.Current(timeline.Steps())
	require.False(t, certain)
}

func TestAJoinerPassesEachDeliveryOnOnce(t *testing.T) {
	var got []string
	joiner := history.Joiner{Emit: func(d *history.Delivery) error {
		got = append(got, fmt.Sprint(d.Event.ID, d.Topics, d.Event.Redacted))
		return nil
	}}
	add := func(deliveries ...history.Delivery) {
		for _, d := range deliveries {
			require.NoError(t, joiner.Add(d))
		}
		require.NoError(t, joiner.Flush())
	}
	add(delivery("a", "redacted"), delivery("b", "whole"), delivery("a", "whole"))
	add(delivery("b", "redacted"), delivery("a", "failed", headers.DeadLetter{Topic: "whole"}.AddTo(nil)...), delivery("a", "whole"))
	require.Equal(t, []string{"a[redacted whole] false", "b[whole] false", "a[failed] false", "a[whole] false"}, got)
}

func TestTwoMerchantsOrdersWithOneIdAreTwoResources(t *testing.T) {
	timeline := history.Timeline{MaxBytes: 1 << 20}
	for i, scope := range []string{"shop:a", "shop:b", "shop:a"} {
		d := delivery(fmt.Sprint(i), "whole")
		d.Event.Scope, d.Event.Stage = scope, int32(3-i)
		timeline.Add(d)
	}
	late := map[string]bool{}
	for _, step := range timeline.Steps() {
		late[step.Event.ID] = step.Late
	}
	require.Equal(t, map[string]bool{"0": false, "1": false, "2": true}, late)
}
