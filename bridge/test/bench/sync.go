package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/kafka"
	tables "github.com/hookbus/hookbus/bridge/payments"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema/payment"
)

// Syncing is how sync did on one backlog, in which each event is a new payment.
type Syncing struct {
	// Payments is how many the table had afterwards.
	Payments int64 `json:"payments"`
	// Serve and Sync are the events per second at which the backlog was made, and worked off.
	Serve       float64       `json:"serve_per_second"`
	Sync        float64       `json:"sync_per_second"`
	CPUPerEvent time.Duration `json:"cpu_per_event_ns"`
	PeakMemory  uint64        `json:"peak_memory_bytes"`
	// Lookup is the median time to find a payment by its id, and Command that of `hookbus payments ID`.
	Lookup  time.Duration `json:"lookup_ns"`
	Command time.Duration `json:"command_ns"`
	// P50 and P99 are from the 200 to the change being read from the topic, at 100 events a second.
	P50 time.Duration `json:"p50_ns"`
	P99 time.Duration `json:"p99_ns"`
}

// MeasureSync fills the topic through the bridge to each size in turn, and has sync catch up.
// postgres is the URL of a server on which to create a database. Without one, it uses SQLite.
func (b *Bench) MeasureSync(ctx context.Context, postgres string, sizes []int64, report func(Syncing)) error {
	s, err := b.startStage(ctx, Hookbus, workloads[0])
	if err != nil {
		return err
	}
	defer s.close()
	database := "sqlite:" + filepath.Join(s.dir, "payments.db")
	if postgres != "" {
		var drop func()
		if database, drop, err = servers.CreateDatabase(ctx, postgres); err != nil {
			return err
		}
		defer drop()
	}
	l := newLoad(s, workload{bodies: distinctPayments}, 64, 0)
	defer l.close()
	for _, size := range sizes {
		result, err := s.catchUp(ctx, b.Hookbus, database, l, size)
		if err != nil {
			return err
		}
		report(result)
	}
	return nil
}

// distinctPayments each have a transaction, an order and a customer of their own, as these are indexed.
func distinctPayments() []body {
	b := payments()[0]
	e := (&bridge.Endpoint{Provider: b.provider}).Events(provider.Request{Body: b.text})[0]
	for prefix, id := range map[string]string{"t": e.TransactionID, "o": e.OrderID, "c": e.CustomerID} {
		b.text = bytes.ReplaceAll(b.text, []byte(id), []byte(prefix+mark))
	}
	return []body{b}
}

func (s *stage) catchUp(ctx context.Context, binary, database string, l *load, size int64) (result Syncing, err error) {
	before, began := l.distinct(), time.Now()
	if _, err := l.run(ctx, time.Hour, size); err != nil {
		return result, err
	}
	l.close() // Catching up takes longer than a connection may be idle.
	backlog := l.distinct() - before
	result.Payments, result.Serve = l.distinct(), float64(backlog)/time.Since(began).Seconds()

	admin := servers.FreeAddress()
	process, err := s.start("sync", servers.Ready(admin), nil, binary, "sync", "--config", s.configFile, "--database", database, "--admin-listen", admin)
	if err != nil {
		return result, err
	}
	defer process.Stop(syscall.SIGTERM)
	for began = time.Now(); published(admin) < backlog; {
		if !pause.For(ctx, 100*time.Millisecond) || time.Since(began) > time.Minute+time.Duration(backlog)*2*time.Millisecond {
			return result, errors.New("sync did not finish: " + process.Tail())
		}
	}
	result.Sync = float64(backlog) / time.Since(began).Seconds()
	cpu, peak, err := usage(process.PID())
	if result.CPUPerEvent, result.PeakMemory = cpu/time.Duration(backlog), peak; err != nil {
		return result, err
	}
	if result.Lookup, result.Command, err = s.lookUp(ctx, binary, database, result.Payments); err != nil {
		return result, err
	}
	result.P50, result.P99, err = s.followChanges(ctx, l)
	return result, err
}

// published returns how many changes a sync process has published, or 0 if it does not say.
func published(admin string) int64 {
	response, err := http.Get("http://" + admin + "/metrics")
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	count, _ := servers.Metric(string(text), "hookbus_sync_changes_total")
	return int64(count)
}

// lookUp times finding payments from all over the table.
func (s *stage) lookUp(ctx context.Context, binary, url string, size int64) (query, command time.Duration, err error) {
	database, err := tables.Open(tables.DatabaseOptions{URL: secret.Value(url)}, false)
	if err != nil {
		return 0, 0, err
	}
	defer database.Close()
	median := func(times int64, find func(id string) error) time.Duration {
		took := make([]time.Duration, times)
		for i := range times {
			began := time.Now()
			err = errors.Join(err, find(resourceID(1+i*(size/times))))
			took[i] = time.Since(began)
		}
		slices.Sort(took)
		return took[times/2]
	}
	query = median(301, func(id string) error {
		missing := fmt.Errorf("the payment %s was not found", id)
		err := database.Find(ctx, tables.Query{ID: id}, func(*payment.Change) error { missing = nil; return nil })
		return errors.Join(err, missing)
	})
	command = median(11, func(id string) error {
		_, err := s.runCommand(ctx, binary, 1, []string{"payments", id, "--json", "--database", url})
		return err
	})
	return query, command, err
}

// followChanges sends 100 events a second for ten seconds, and times each from its 200 to its change.
func (s *stage) followChanges(ctx context.Context, l *load) (p50, p99 time.Duration, err error) {
	const events = 1000
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	client, err := s.kafka.NewClient(kafka.CommandID, kgo.ConsumeTopics(s.prefix+"webhooks.payments"),
		kgo.ConsumeResetOffset(kgo.NewOffset().AfterMilli(time.Now().UnixMilli())))
	if err != nil {
		return 0, 0, err
	}
	defer client.Close()
	answered, changed := map[string]time.Time{}, map[string]time.Time{}
	var reading sync.WaitGroup
	reading.Go(func() {
		for len(changed) < events && ctx.Err() == nil {
			client.PollFetches(ctx).EachRecord(func(r *kgo.Record) { changed[payment.ParseKey(string(r.Key)).ID] = time.Now() })
		}
	})
	pause.For(ctx, time.Second) // For the reader to connect.
	for began, i := time.Now(), 0; i < events && err == nil; i++ {
		time.Sleep(time.Until(began.Add(time.Duration(i) * 10 * time.Millisecond)))
		n := l.numbered.Add(1)
		_, err = l.deliver(l.conns[0], n)
		answered[resourceID(n)] = time.Now()
	}
	if reading.Wait(); err != nil || ctx.Err() != nil {
		return 0, 0, errors.Join(err, ctx.Err())
	}
	var took []time.Duration
	for id, at := range answered {
		took = append(took, changed[id].Sub(at))
	}
	slices.Sort(took)
	return took[events/2], took[events*99/100], nil
}
