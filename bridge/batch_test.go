package bridge_test

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/registry"
)

// gate holds every record until it is opened.
type gate struct {
	bridge.Publisher
	held atomic.Int64
	open chan struct{}
}

func (g *gate) Publish(context.Context, bridge.Record) error {
	g.held.Add(1)
	<-g.open
	return nil
}

func TestBatchesTakeTurnsOnceEnoughItemsWait(t *testing.T) {
	sendgrid, err := registry.BuiltIn.Named("sendgrid")
	require.NoError(t, err)
	endpoint := &bridge.Endpoint{Name: "s", Provider: sendgrid, Families: map[string][]bridge.Route{provider.FamilyOther: {{Topic: "t"}}}}
	body := []byte("[" + strings.Repeat(`{"event":"open"},`, 599) + `{"event":"open"}]`)
	synctest.Test(t, func(t *testing.T) {
		kafka := &gate{open: make(chan struct{})}
		pipeline := &bridge.Pipeline{Publisher: kafka, MaxWaiting: 64 << 20}
		ingest := func(limit time.Duration, want bridge.Outcome) {
			ctx, cancel := context.WithTimeout(t.Context(), limit)
			defer cancel()
			results := pipeline.Ingest(ctx, endpoint.Events(provider.Request{Body: body}))
			assert.Equal(t, []bridge.Outcome{want, want}, []bridge.Outcome{results[0].Outcome, results[599].Outcome})
		}
		var all sync.WaitGroup
		for range 7 {
			all.Go(func() { ingest(time.Hour, bridge.Published) })
		}
		synctest.Wait()
		ingest(time.Second, bridge.Unavailable)
		assert.EqualValues(t, 2500, kafka.held.Load())

		close(kafka.open)
		all.Wait()
		assert.EqualValues(t, 7*600, kafka.held.Load())
	})
}

// open lets every request in, and counts the events that are parsed.
type open struct {
	bridge.Observer
	bridge.Authenticator
	parsed atomic.Int64
}

func (*open) Verify(context.Context, bridge.Request) (bridge.Matches, error) {
	return bridge.Matches{}, nil
}
func (*open) Accepted(bridge.Payload) bridge.Trace { return bridge.Trace{} }
func (*open) Ended(*bridge.Report)                 {}

func TestABatchIsNotParsedUntilThereIsMemoryForItsEvents(t *testing.T) {
	sendgrid, err := registry.BuiltIn.Named("sendgrid")
	require.NoError(t, err)
	counting, counted := *sendgrid, new(open)
	counting.Read = func(body jsonpass.Value, event *provider.Draft) string {
		counted.parsed.Add(1)
		return sendgrid.Read(body, event)
	}
	routes := map[string][]bridge.Route{provider.FamilyOther: {{Topic: "t"}}}
	request := bridge.Request{
		Endpoint: &bridge.Endpoint{Name: "s", Provider: &counting, Auth: counted, Families: routes}, HTTP: new(http.Request),
		Body: []byte("[" + strings.Repeat(`{"event":"open"},`, 299) + `{"event":"open"}]`),
	}
	synctest.Test(t, func(t *testing.T) {
		kafka := &gate{open: make(chan struct{})}
		pipeline := &bridge.Pipeline{Publisher: kafka, Observer: counted, Timeout: time.Hour, MaxWaiting: 2 << 20}
		var all sync.WaitGroup
		for range 20 {
			all.Go(func() { assert.Equal(t, bridge.Published, pipeline.Deliver(request).Outcome()) })
		}
		synctest.Wait()
		assert.EqualValues(t, 3*300, counted.parsed.Load(), "1 MiB holds 1,024 events")

		close(kafka.open)
		all.Wait()
		assert.EqualValues(t, 20*300, kafka.held.Load())
	})
}
