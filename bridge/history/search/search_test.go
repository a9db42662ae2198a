package search_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/history/search"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/headers"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/bridge/provider/paylead"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/bridge/topics"
	"github.com/hookbus/hookbus/schema"
)

func TestMain(m *testing.M) { servers.Main(m) }

var began = time.Now().Add(-time.Hour).Truncate(time.Second)

func second(i int) time.Time { return began.Add(time.Duration(i) * time.Second) }

// archive has a payment topic, and one for chargebacks that was added to it later.
type archive struct {
	t      *testing.T
	topics topics.Set
	reader *read.Reader
}

func newArchive(t *testing.T) *archive {
	t.Parallel()
	conn, families := servers.Get(t).Connection(), []string{"yuno.payment"}
	a := &archive{t: t, topics: topics.Set{
		{Name: servers.Unique(), Families: families}, {Name: servers.Unique(), Families: families, Types: []string{"*chargeback"}},
	}}
	for _, name := range a.topics.Names() {
		servers.CreateTopic(t, conn, name, 3)
	}
	var err error
	a.reader, err = read.Open(conn, "test")
	require.NoError(t, err)
	t.Cleanup(a.reader.Close)
	return a
}

// event is the one published at a second. Each tenth is a chargeback, and each seventh declined.
func event(i int) schema.Event {
	e := schema.Event{
		ID: fmt.Sprint(i), Source: "/yuno/live", Provider: "yuno", Family: "payment", Type: "yuno.payment.purchase", Status: "SUCCEEDED",
		Subject: fmt.Sprint("p", i%50), Time: second(i), RecordedTime: second(i), TimeSource: schema.TimeFromPayload, Data: []byte("{}"),
	}
	if i%10 == 0 {
		e.Type = "yuno.payment.chargeback"
	}
	if i%7 == 0 {
		e.Source, e.Status = "/yuno/other", "DECLINED"
	}
	if i == 3 {
		e.OrderID = "order-1"
	}
	return e
}

func (a *archive) publish(topic int, numbers []int, extra ...kafkago.Header) {
	var records []kafkago.Message
	for _, i := range numbers {
		e := event(i)
		records = append(records, kafkago.Message{Key: []byte(e.Key()), Value: e.AppendJSON(nil), Time: second(i), Headers: extra})
	}
	servers.Write(a.t, servers.Get(a.t).Connection(), a.topics[topic].Name, records...)
}

func (a *archive) engine() *search.Engine { return search.New(a.reader, a.topics) }

// multiples returns those of a number, from one number up to but not including another.
func multiples(of, from, to int) (numbers []int) {
	for i := from; i < to; i++ {
		if i%of == 0 {
			numbers = append(numbers, i)
		}
	}
	return numbers
}

// list follows the pages to their end, each on an engine of its own as on another replica. It returns the events oldest first.
func (a *archive) list(query search.Query) (numbers []int) {
	for {
		page, err := a.engine().List(a.t.Context(), query)
		require.NoError(a.t, err)
		require.LessOrEqual(a.t, len(page.Events), cmp.Or(query.Limit, search.PageSize))
		for _, d := range page.Events {
			numbers = slices.Insert(numbers, 0, int(d.Event.Time.Sub(began).Seconds()))
		}
		if query.Before = page.Older; page.Older == "" {
			return numbers
		}
	}
}

func TestPagesListEachMatchOnceAndInOrder(t *testing.T) {
	a := newArchive(t)
	a.publish(0, multiples(1, 0, 400))
	a.publish(1, multiples(10, 380, 400))
	redelivery := headers.Redelivery{Group: "g"}.AddTo(nil)[0]
	a.publish(0, []int{399}, kafkago.Header{Key: redelivery.Key, Value: redelivery.Value})
	until := kafka.Moment(second(123).UnixMilli())
	for name, c := range map[string]struct {
		search.Query
		want []int
	}{
		"everything":                     {search.Query{}, multiples(1, 0, 400)},
		"from before a topic was added":  {search.Query{Filter: search.Filter{Type: "chargeback"}, Limit: 15}, multiples(10, 0, 400)},
		"a pattern and a status":         {search.Query{Filter: search.Filter{Type: "payment.*back", Status: "declined"}}, multiples(70, 0, 400)},
		"an endpoint":                    {search.Query{Filter: search.Filter{Endpoint: "other"}}, multiples(7, 0, 400)},
		"a topic":                        {search.Query{Filter: search.Filter{Topic: a.topics[1].Name}}, []int{380, 390}},
		"until a time":                   {search.Query{Until: &until}, multiples(1, 0, 123)},
		"a status that is only a prefix": {search.Query{Filter: search.Filter{Status: "succ"}}, nil},
		"another provider":               {search.Query{Filter: search.Filter{Provider: paylead.Provider}}, nil},
	} {
		require.Equal(t, c.want, a.list(c.Query), name)
	}
}

func TestABookmarkFindsWhatIsNewUntilTheTopicsChange(t *testing.T) {
	a := newArchive(t)
	a.publish(0, multiples(1, 0, 10))
	page, err := a.engine().List(t.Context(), search.Query{})
	require.NoError(t, err)
	a.publish(0, multiples(1, 10, 15))
	require.Equal(t, multiples(1, 10, 15), a.list(search.Query{After: page.Newer}))

	a.topics = a.topics[:1]
	for _, bookmark := range []string{page.Newer, "junk"} {
		_, err = a.engine().List(t.Context(), search.Query{Before: bookmark})
		require.ErrorIs(t, err, search.ErrStaleBookmark)
	}
}

func TestASearchFindsAllEventsOfTheResourceThatMentionsAnId(t *testing.T) {
	a := newArchive(t)
	a.publish(0, multiples(1, 0, 400))
	find := func(id string, related bool) (ids []string) {
		var found search.Found
		for engine := a.engine(); !found.Progress.Done; {
			var err error
			found, err = engine.Find(t.Context(), id, related)
			require.NoError(t, err)
		}
		for _, resource := range found.Resources {
			require.True(t, resource.Complete)
			for _, step := range resource.Steps {
				ids = append(ids, step.Event.ID)
			}
		}
		return ids
	}
	want := []string{"3", "53", "103", "153", "203", "253", "303", "353"}
	require.Equal(t, want, find("p3", false))
	require.Equal(t, want, find("order-1", true))
	require.Empty(t, find("order-1", false))
	require.Empty(t, find("order", true))
}
