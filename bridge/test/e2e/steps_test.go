package e2e

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/dev/sender"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
)

// tripwire calls at with the name of each point between two steps of the pipeline.
type tripwire struct {
	bridge.Deduper
	bridge.Publisher
	bridge.Observer
	at func(point string) error
}

func tripAt(at func(point string) error) func(*bridge.Pipeline) {
	return func(p *bridge.Pipeline) {
		w := &tripwire{p.Dedupe, p.Publisher, p.Observer, at}
		p.Dedupe, p.Publisher, p.Observer = w, w, w
	}
}

func (w *tripwire) Accepted(payload bridge.Payload) bridge.Trace {
	_ = w.at("after verify")
	return w.Observer.Accepted(payload)
}

func (w *tripwire) Claim(ctx context.Context, key bridge.Key) (bridge.Claim, error) {
	if err := w.at("before claim"); err != nil {
		return nil, err
	}
	claim, err := w.Deduper.Claim(ctx, key)
	return claim, errors.Join(err, w.at("after claim"))
}

func (w *tripwire) Publish(ctx context.Context, record bridge.Record) error {
	if err := w.at("before publish to " + record.Topic[strings.Index(record.Topic, ".")+1:]); err != nil {
		return err
	}
	return errors.Join(w.Publisher.Publish(ctx, record), w.at("after publish"))
}

func (w *tripwire) Ended(report *bridge.Report) {
	_ = w.at("before the answer")
	w.Observer.Ended(report)
}

// A crash here is a panic: the delivery stops where it stands, frees nothing in
// Redis and gets no answer. The retry goes to another replica.
func TestRetryAfterAFailureBetweenAnyTwoStepsIsPublished(t *testing.T) {
	for _, c := range []struct {
		point       string
		crash       bool
		firstStatus int
		retry       bridge.Outcome
		records     int
	}{
		{"after verify", true, 0, bridge.Published, 1},
		{"before claim", true, 0, bridge.Published, 1},
		{"after claim", true, 0, bridge.Published, 1},
		{"before publish to payment", true, 0, bridge.Published, 1},
		{"after publish", true, 0, bridge.Published, 2},
		{"before the answer", true, 0, bridge.Duplicate, 1},
		{"before claim", false, 200, bridge.Published, 2},
		{"after claim", false, 200, bridge.Duplicate, 1},
		{"before publish to payment", false, 503, bridge.Published, 1},
		{"after publish", false, 503, bridge.Published, 2},
	} {
		t.Run(map[bool]string{true: "crash ", false: "error "}[c.crash]+c.point, func(t *testing.T) {
			d, body := deploy(t, noBuffer), harness.Payment("p")
			healthy := d.Start()
			if c.crash {
				d.Configure("{kafka: {timeout: 4s}, dedupe: {lease: 4100ms}}")
			}
			failing := d.Start(tripAt(func(point string) error {
				switch {
				case point != c.point:
					return nil
				case c.crash:
					panic(http.ErrAbortHandler)
				}
				return errors.New("injected")
			}))
			require.Equal(t, c.firstStatus, failing.Post("yuno", body).Status)
			id := healthy.Expect(c.retry, "yuno", string(sender.Retry(yuno.Provider, []byte(body), 1)))
			healthy.Expect(bridge.Duplicate, "yuno", body)

			events := d.Events("payment")
			require.Len(t, events, c.records)
			for _, e := range events {
				require.Equal(t, id, e.ID)
			}
			if c.firstStatus == http.StatusOK {
				require.Equal(t, schema.DedupeUnchecked, events[0].Dedupe)
			}
		})
	}
}

func TestThe200WaitsForEveryCopy(t *testing.T) {
	d, body := deploy(t, noBuffer), harness.Payment("p")
	d.Write("topics.yaml", harness.FewTopics+"  - {name: minimal, families: [yuno.payment], redact: {preset: minimal}}")
	var repaired atomic.Bool
	r := d.Start(tripAt(func(point string) error {
		if point == "before publish to minimal" && !repaired.Load() {
			return errors.New("injected")
		}
		return nil
	}))
	require.Equal(t, http.StatusServiceUnavailable, r.Post("yuno", body).Status)
	repaired.Store(true)
	require.Equal(t, r.Expect(bridge.Published, "yuno", body), d.Events("minimal")[0].ID)
}

func relayed(t *testing.T, changes string) (*harness.Deployment, *servers.Relay) {
	d := deploy(t, "")
	relay, err := servers.NewKafkaRelay(d.Kafka.Brokers, 0)
	require.NoError(t, err)
	t.Cleanup(relay.Close)
	d.Configure(strings.Replace(changes, "RELAY", "brokers: '"+relay.Addresses[0]+"'", 1))
	return d, relay
}

func TestAStalledKafkaGets503AndALogLineAndTheRetryIsPublished(t *testing.T) {
	d, relay := relayed(t, "kafka: {RELAY, timeout: 3s}\n"+noBuffer)
	r, body := d.Start(), harness.Payment("payment-1")
	resume := relay.Stall()
	defer resume()
	request, err := r.Sender("yuno").Request(t.Context(), []byte(body))
	require.NoError(t, err)
	response, err := r.Client.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, []any{503, "5"}, []any{response.StatusCode, response.Header.Get("Retry-After")})
	require.Contains(t, r.Log(), `"msg":"delivery refused","endpoint":"yuno","outcome":"unavailable","type":"yuno.payment.purchase","subject":"payment-1"`)
	require.NoError(t, servers.Ready(r.Admin)(), "readiness does not follow Kafka")

	resume()
	require.Eventually(t, func() bool { return r.Post("yuno", body).Outcome == bridge.Published }, harness.Patience, harness.Tick)
	require.NotEmpty(t, d.Events("payment"))
}

func TestARecordThatKafkaRejectsNeverGetsA200(t *testing.T) {
	d := deploy(t, noBuffer)
	r := d.Start()
	alter(t, d, "payment", "max.message.bytes", "1000")
	require.Eventually(t, func() bool { return r.Post("yuno", harness.Payment("warm-up")).Status == 503 }, harness.Patience, harness.Tick)
	body := harness.Payment("p")
	for range 3 {
		require.Equal(t, 503, r.Post("yuno", body).Status)
	}
	require.Contains(t, r.Log(), "Message Size Too Large")
	alter(t, d, "payment", "max.message.bytes", "1048588")
	require.Eventually(t, func() bool { return r.Post("yuno", body).Outcome == bridge.Published }, harness.Patience, harness.Tick)
}

func TestShutdownTurnsUnreadyFinishesWhatIsInFlightAndExits(t *testing.T) {
	d, relay := relayed(t, "{kafka: {RELAY}, shutdown: {drain: 1s}}")
	r := d.Serve()
	inFlight, resume, answered := make(chan struct{}), make(chan struct{}), make(chan sender.Answer)
	relay.LoseReplies(func(request []byte) bool {
		if servers.IsProduce(request) {
			close(inFlight)
			<-resume
		}
		return false
	})
	go func() { answered <- r.Post("yuno", harness.Payment("p")) }()
	<-inFlight
	r.Process.Signal(syscall.SIGTERM)
	require.Eventually(t, func() bool { status, _ := r.Get("/readyz"); return status == 503 }, harness.Patience, harness.Tick)
	require.Eventually(t, func() bool { return servers.Listening(r.Address)() != nil }, harness.Patience, harness.Tick)
	status, _ := r.Get("/healthz")
	require.Equal(t, 200, status)

	close(resume)
	require.Equal(t, bridge.Published, (<-answered).Outcome)
	require.Zero(t, r.Process.Stop(syscall.Signal(0)))
	require.Len(t, d.Events("payment"), 1)
	require.Contains(t, r.Log(), `"outcome":"published"`)
}

func TestWithoutKafkaTheBridgeTurnsReadyAnswers503AndRecovers(t *testing.T) {
	d, relay := relayed(t, "kafka: {RELAY}\n"+noBuffer)
	resume := relay.Stall()
	defer resume()
	began := time.Now()
	r, body := d.Start(), harness.Payment("p")
	require.Greater(t, time.Since(began), 9*time.Second)
	require.Equal(t, 503, r.Post("yuno", body).Status)
	require.Zero(t, r.Metric("hookbus_kafka_up"))
	resume()
	require.Eventually(t, func() bool { return r.Post("yuno", body).Outcome == bridge.Published }, harness.Patience, harness.Tick)
}

func TestWithoutRedisEventsArePublishedUnchecked(t *testing.T) {
	d, body := deploy(t, "redis: {url: 'redis://"+servers.FreeAddress()+"'}"), harness.Payment("p")
	r := d.Start()
	require.Equal(t, r.Expect(bridge.Published, "yuno", body), r.Expect(bridge.Published, "yuno", body))
	require.Equal(t, schema.DedupeUnchecked, d.Events("payment")[1].Dedupe)
	require.Equal(t, []float64{0, 2}, []float64{r.Metric("hookbus_redis_up"), r.Metric(`hookbus_published_total{dedupe="unchecked",endpoint="yuno"}`)})
}

func TestADeletedTopicIsCreatedAgain(t *testing.T) {
	d := deploy(t, "")
	r := d.Start()
	r.Expect(bridge.Published, "yuno", harness.Payment("before"))
	servers.DeleteTopics(d.Kafka, d.Prefix+"payment")
	require.Eventually(t, func() bool {
		return r.Post("yuno", harness.Payment("after")).Status == 200 && strings.Contains(r.Log(), "a topic was created again")
	}, harness.Patience, harness.Tick)
	events := d.Events("payment")
	require.NotEmpty(t, events)
	for _, e := range events {
		require.Equal(t, "after", e.Subject)
	}
}
