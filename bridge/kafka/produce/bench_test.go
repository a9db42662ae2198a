package produce_test

import (
	"bytes"
	"context"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

// BenchmarkPublish sends payments of 6.5 KB from 64 goroutines. Run it on a real
// Kafka: the embedded one would count toward its time and allocations.
func BenchmarkPublish(b *testing.B) {
	f := &fixture{topic: servers.Unique()}
	servers.CreateTopic(b, servers.Get(b).Connection(), f.topic, 6)
	f.open(b, servers.Get(b).Brokers, 0)
	ctx, cancel := context.WithTimeout(b.Context(), time.Hour)
	defer cancel()
	value := [3][]byte{bytes.Repeat([]byte("h"), 600), bytes.Repeat([]byte("b"), 6500), []byte("}")}
	var keys atomic.Int64
	b.SetParallelism(max(64/runtime.GOMAXPROCS(0), 1))
	b.ReportAllocs()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for key := strconv.FormatInt(keys.Add(1), 10); pb.Next(); {
			if err := f.Publish(ctx, bridge.Record{Topic: f.topic, Key: key, Value: value}); err != nil {
				assert.NoError(b, err)
			}
		}
	})
}
