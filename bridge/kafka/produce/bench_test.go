package produce_test

import (
	"bytes"
	"context"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

// inParallel runs work on 64 goroutines, each with a key of its own. Run the
// benchmarks on a real Kafka: the embedded one would count toward their cost.
func inParallel(b *testing.B, work func(ctx context.Context, f *fixture, key string) error) {
	f := &fixture{topic: servers.Unique()}
	servers.CreateTopic(b, servers.Get(b).Connection(), f.topic, 6)
	f.open(b, servers.Get(b).Brokers, 0)
	ctx, cancel := context.WithTimeout(b.Context(), time.Hour)
	defer cancel()
	var keys atomic.Int64
	b.SetParallelism(max(64/runtime.GOMAXPROCS(0), 1))
	b.ReportAllocs()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for key := strconv.FormatInt(keys.Add(1), 10); pb.Next(); {
			if err := work(ctx, f, key); err != nil {
				b.Error(err)
			}
		}
	})
}

func BenchmarkPublishAPayment(b *testing.B) {
	value := [3][]byte{bytes.Repeat([]byte("h"), 600), bytes.Repeat([]byte("b"), 6500), []byte("}")}
	inParallel(b, func(ctx context.Context, f *fixture, key string) error {
		return f.Publish(ctx, bridge.Record{Topic: f.topic, Key: key, Value: value})
	})
}

func BenchmarkConfirmADuplicate(b *testing.B) {
	inParallel(b, func(ctx context.Context, f *fixture, _ string) error {
		_, err := f.Relocate(ctx, []bridge.Route{{Topic: f.topic}})
		return err
	})
}
