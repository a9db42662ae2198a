package console

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/buffer"
	"github.com/hookbus/hookbus/bridge/console/activity"
	"github.com/hookbus/hookbus/bridge/internal/cached"
	"github.com/hookbus/hookbus/bridge/kafka/groups"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/schema/payment"
)

// scene is a status in which nothing is wrong, and what has happened at its one endpoint.
type scene struct {
	status
	around  circumstances
	counted map[activity.Labels]*activity.Series
}

func newScene() *scene {
	s := &scene{counted: map[activity.Labels]*activity.Series{}}
	s.Now, s.Groups, s.syncGroup, s.asking = time.Now(), []groups.Lag{}, "sync", map[activity.Labels]*activity.Series{}
	s.Replicas = []activity.Replica{{Host: "a", Kafka: true, Redis: true}}
	s.Buffer = &buffer.Status{Enabled: true, Endpoints: []buffer.EndpointStatus{{Endpoint: "e"}}}
	s.around = circumstances{now: s.Now, configured: s.Now.Add(-24 * time.Hour), buffer: s.Buffer}
	return s
}

func (s *scene) had(outcome bridge.Outcome, reason string, times int64, ago time.Duration) {
	labels, at, into := activity.Labels{Endpoint: "e", Outcome: outcome, Reason: reason}, s.Now.Add(-ago), s.counted
	if slices.Contains([]bridge.Outcome{activity.Missed, activity.Asked, activity.KeyRefused}, outcome) {
		into = s.asking
	}
	into[labels] = &activity.Series{Labels: labels, Last: at, Detail: "why", Counts: map[int64]int64{at.Unix() / 60: times}}
}

// verdict is the endpoint's state, and each concern's tone and text.
func (s *scene) verdict() string {
	s.around.kafkaUp = s.kafkaDown() == ""
	s.Endpoints, _ = describeEndpoints(bridge.Endpoints{"e": {Name: "e", Provider: &provider.Provider{Name: "p"}}}, s.counted, s.around)
	lines := []string{s.Endpoints[0].State}
	for _, c := range s.concerns() {
		lines = append(lines, c.Tone+" "+c.Text)
	}
	return strings.Join(lines, " | ")
}

func TestConcernsAreTrueRankedByHarmAndSayWhenTheyAreOver(t *testing.T) {
	const mismatch, second, minute = bridge.ReasonMismatch, time.Second, time.Minute
	for want, stage := range map[string]func(*scene){
		"^quiet$":     func(*scene) {},
		"^receiving$": func(s *scene) { s.had(bridge.Published, "", 1, 30*minute) },
		`^rejecting \| bad e: earlier deliveries rejected: why.$`: func(s *scene) { s.had(bridge.Rejected, "missing", 9, 5*time.Hour) },
		"^quiet$|a stray request to an endpoint that has worked": func(s *scene) {
			s.had(bridge.Published, "", 1, 9*time.Hour)
			s.had(bridge.Rejected, "missing", 1, 5*time.Hour)
		},
		`^troubled \| warn e: 2 deliveries rejected: why.$`: func(s *scene) {
			s.had(bridge.Rejected, mismatch, 2, 9*second)
			s.had(bridge.Published, "", 1, second)
		},
		`^receiving \| past e: 2 deliveries rejected: why.$`: func(s *scene) {
			s.had(bridge.Rejected, mismatch, 2, 9*second)
			s.around.configured = s.Now.Add(-2 * second)
			s.had(activity.Recovered, "", 2, second)
		},
		`^rejecting \| bad e: 1 delivery rejected: why. \| past e: 7 deliveries answered 503, and buffered.$`: func(s *scene) {
			s.had(bridge.Unavailable, activity.Buffered, 7, minute)
			s.had(bridge.Rejected, mismatch, 1, second)
		},
		`^failing \| bad e: 149 deliveries answered 503, and turned away by the full buffer. \| bad Kafka is down. .* \| warn The buffer holds 90 events.$`: func(s *scene) {
			s.Replicas[0].Kafka, s.TopicsError, s.Buffer.Endpoints[0].Events = false, "dial tcp", 90
			s.had(bridge.Unavailable, activity.BufferFull, 149, second)
		},
		`^quiet \| past e: 3 deliveries answered 503, and turned away by the full buffer.$`: func(s *scene) {
			s.had(bridge.Unavailable, activity.BufferFull, 3, 9*second)
		},
		`^failing \| bad e: 2 deliveries rejected: why. \| bad Kafka is down`: func(s *scene) {
			s.Replicas[0].Kafka, s.Buffer.Endpoints[0].Events = false, 1
			s.had(bridge.Unavailable, activity.Buffered, 1, minute)
			s.had(bridge.Rejected, mismatch, 2, second)
		},
		`^quiet \| bad 3 events in the buffer cannot be opened[^|]*$`: func(s *scene) { s.Buffer.Endpoints[0].Events, s.Buffer.Endpoints[0].Stuck = 3, 3 },
		`^quiet \| bad The replica on b has not been heard from[^|]*$`: func(s *scene) {
			s.silent = activity.Silent([]activity.Replica{
				{Host: "killed", Posted: s.Now.Add(-9 * minute)}, {Host: "its successor", Started: s.Now.Add(-8 * minute), Posted: s.Now},
				{Host: "b", Posted: s.Now.Add(-2 * minute)},
				{Host: "restarted", Posted: s.Now.Add(-minute), Stopped: true}, {Host: "restarted", Started: s.Now.Add(-minute), Posted: s.Now},
			}, s.Now)
		},
		`^quiet \| bad Group g has lost 5 records of t to retention. \| warn Group new has no commit for 343 records[^|]*$`: func(s *scene) {
			s.Groups = []groups.Lag{{Group: "new", Topic: "t", State: groups.NotCommitted, Lag: 343, Uncommitted: 343}, {Group: "g", Topic: "t", State: groups.Reading, Expired: 5}}
		},
		`^quiet \| warn sync is not running[^|]*\| warn The console cannot read the database.$`: func(s *scene) { s.Database, s.databaseError = true, "dial tcp" },
		`^quiet \| warn The console cannot read the consumer groups.$`:                          func(s *scene) { s.Groups, s.GroupsError = nil, "dial tcp" },
		`^quiet \| warn e: 4 events came only from the provider's API[^|]*\| warn e: the provider refuses the API key[^|]*$`: func(s *scene) {
			s.had(activity.Missed, "", 4, minute)
			s.had(activity.KeyRefused, "list", 1, minute)
			s.had(activity.Asked, "check", 1, second)
		},
	} {
		s := newScene()
		stage(s)
		require.Regexp(t, want, s.verdict())
	}
}

func TestAPageOfPaymentsEndsBetweenTwoTimes(t *testing.T) {
	found := make([]payment.Change, 60)
	for i := range found {
		found[i].Updated = time.Unix(int64(100-i/4), 0)
	}
	page, older := cutPage(found)
	require.Equal(t, []any{52, found[51].Updated}, []any{len(page), older})
	page, older = cutPage(found[:52])
	require.Equal(t, []any{52, time.Time{}}, []any{len(page), older})
}

func TestAFigureIsLoadedOnceForAllAndNeverShownWhenOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var loads atomic.Int32
		takes := time.Millisecond
		figure := cached.Value[int32]{Lifetime: time.Second, Load: func(ctx context.Context, _ int32) (int32, error) {
			select {
			case <-time.After(takes):
				return loads.Add(1), nil
			case <-ctx.Done():
				return 0, ctx.Err()
			}
		}}
		show := func() []any {
			ctx, cancel := context.WithTimeout(t.Context(), statusWait)
			defer cancel()
			value, reason := presentable(ctx, &figure)
			return []any{int(value), reason}
		}
		var watchers sync.WaitGroup
		for range 50 {
			watchers.Go(func() { assert.Equal(t, []any{1, ""}, show()) })
		}
		watchers.Wait()

		takes = time.Hour
		time.Sleep(time.Minute)
		require.Equal(t, []any{0, "no answer yet"}, show())
		time.Sleep(cached.LoadTimeout - statusWait/2)
		require.Equal(t, []any{0, "no answer came in time"}, show())
	})
}
