package faults

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
)

// target is what a fault strikes. Faults that share none can be mixed.
type target int

const (
	onBridge target = 1 << iota
	onKafka
	onRedis
	onConsumers
	onSync
)

type fault struct {
	name   string
	target target
	// strike returns when the fault is over, or when the service has to recover
	// in spite of it. Its mend, if any, runs after the recovery.
	strike func(w *world, r *round, pick int) (mend func())
	traits trait
}

type trait int

const (
	// seamless faults must, on their own, cause no answer but 200.
	seamless trait = 1 << iota
	// erasesRedis faults lose the buffer and the groups' memory.
	erasesRedis
	// writesLate faults can catch a member in the middle of a write to the group's memory.
	writesLate
)

var faults = []fault{
	{"kill -9 of a replica", onBridge, func(w *world, _ *round, pick int) func() {
		p := w.replicas[pick%2].Process
		kill(p)
		w.restart(p)
		return nil
	}, 0},
	{"replica frozen past its lease", onBridge, func(w *world, _ *round, pick int) func() {
		r := w.replicas[pick%2]
		r.freezes.Add(1)
		freeze(lease+time.Second, r.Process)
		r.freezes.Add(1)
		return nil
	}, 0},
	{"rolling restart", onBridge, func(w *world, _ *round, _ int) func() {
		for _, r := range w.replicas {
			require.Zero(w.t, r.Process.Stop(syscall.SIGTERM))
			w.restart(r.Process)
			w.await("the new replica", r.ready.Load)
		}
		return nil
	}, seamless},

	{"graceful leader change", onKafka, func(w *world, _ *round, _ int) func() {
		w.changeLeaders()
		return nil
	}, seamless},
	{"leader changed, and the old one's replication cut", onKafka, func(w *world, _ *round, _ int) func() {
		fetcher := fmt.Appendf(nil, "broker-%d-fetcher", w.changeLeaders())
		var cut atomic.Bool
		w.replication.LoseReplies(func(request []byte) bool {
			matches := bytes.Contains(request, fetcher)
			cut.CompareAndSwap(false, matches)
			return matches
		})
		w.await("the cut", cut.Load)
		return func() { w.replication.LoseReplies(nil) }
	}, 0},
	{"transaction aborted", onKafka, func(w *world, _ *round, _ int) func() {
		w.abortTransaction()
		return nil
	}, seamless},
	{"partition leader killed", onKafka, func(w *world, _ *round, pick int) func() {
		leader := w.brokers[w.awaitInSync().Topics[w.deployment.Prefix+"payment"].Partitions[int32(pick%3)].Leader]
		kill(leader)
		return func() { w.restart(leader) }
	}, 0},
	{"rolling broker restart", onKafka, func(w *world, _ *round, _ int) func() {
		for _, broker := range w.brokers {
			broker.Stop(syscall.SIGTERM)
			w.restart(broker)
			w.awaitInSync()
		}
		return nil
	}, 0},
	{"in-sync replicas below the minimum", onKafka, func(w *world, r *round, pick int) func() {
		down := slices.Delete(slices.Clone(w.brokers), pick%3, pick%3+1)
		for _, broker := range down {
			broker.Stop(syscall.SIGTERM)
		}
		d := w.create(r, &kinds[0], "")
		require.NotEqual(w.t, 200, w.attempt(r, d, w.replicas[0].Replica, func() bool { return true }).Status, "one copy is not enough")
		w.pending.Go(func() { w.deliver(r, d) })
		w.restart(down...)
		return nil
	}, 0},
	{"all of Kafka killed", onKafka, func(w *world, _ *round, _ int) func() {
		kill(w.brokers...)
		time.Sleep(deadline)
		w.restart(w.brokers...)
		return nil
	}, 0},
	{"all of Kafka frozen", onKafka, func(w *world, _ *round, _ int) func() {
		freeze(2*deadline, w.brokers...)
		return nil
	}, 0},
	{"produce replies lost after the append", onKafka, func(w *world, _ *round, _ int) func() {
		w.loseReplies(w.toKafka, servers.IsProduce)
		return nil
	}, seamless},
	{"topic deleted", onKafka, func(w *world, r *round, _ int) func() {
		w.read("expendable") // What earlier rounds put there is credited first.
		servers.DeleteTopics(w.deployment.Kafka, w.deployment.Prefix+"expendable")
		time.Sleep(time.Second) // A broker hears of it a moment after the controller answers.
		r.exemptUntil = time.Now()
		return nil
	}, 0},
	{"partitions added", onBridge | onKafka, func(w *world, _ *round, _ int) func() {
		w.addPartition()
		return nil
	}, 0},
	{"replicas killed while buffering and while draining", onBridge | onKafka, func(w *world, _ *round, pick int) func() {
		buffering, draining := w.replicas[pick%2].Process, w.replicas[1-pick%2].Process
		var frozen sync.WaitGroup
		frozen.Go(func() { freeze(3*deadline, w.brokers...) })
		time.Sleep(2 * deadline)
		kill(buffering)
		w.restart(buffering)
		frozen.Wait()
		time.Sleep(time.Duration(pick+1) * 100 * time.Millisecond)
		kill(draining)
		w.restart(draining)
		return nil
	}, 0},
	{"starting with Kafka down", onBridge | onKafka, func(w *world, _ *round, pick int) func() {
		p := w.replicas[pick%2].Process
		kill(append(slices.Clone(w.brokers), p)...)
		w.restart(p)
		time.Sleep(deadline)
		w.restart(w.brokers...)
		return nil
	}, 0},

	{"Redis killed", onRedis, func(w *world, _ *round, _ int) func() {
		processes := slices.Collect(maps.Values(w.redis.Servers))
		kill(processes...)
		time.Sleep(time.Second)
		w.restart(processes...)
		return nil
	}, seamless | erasesRedis},
	{"Redis frozen", onRedis, func(w *world, _ *round, _ int) func() {
		freeze(1500*time.Millisecond, slices.Collect(maps.Values(w.redis.Servers))...)
		return nil
	}, 0},
	{"Redis flushed", onRedis, func(w *world, _ *round, _ int) func() {
		for range 5 {
			w.onRedis("flushall")
			time.Sleep(100 * time.Millisecond)
		}
		return nil
	}, seamless | erasesRedis},
	{"Redis out of memory", onRedis, func(w *world, _ *round, _ int) func() {
		w.onRedis("config", "set", "maxmemory", "1")
		time.Sleep(time.Second)
		w.onRedis("config", "set", "maxmemory", "0")
		return nil
	}, 0},
	{"Redis failed over", onRedis, func(w *world, _ *round, _ int) func() {
		master := w.redis.Master()
		kill(master)
		return func() { w.restart(master) }
	}, erasesRedis},
	{"Redis replies lost after the claim", onRedis, func(w *world, _ *round, _ int) func() {
		w.loseReplies(w.toRedis, func(request []byte) bool { return bytes.Contains(request, []byte("\r\nnx\r\n")) })
		return nil
	}, 0},
	{"starting with Redis down", onBridge | onRedis, func(w *world, _ *round, pick int) func() {
		processes, r := slices.Collect(maps.Values(w.redis.Servers)), w.replicas[pick%2]
		kill(append(processes, r.Process)...)
		w.restart(r.Process)
		require.NoError(w.t, r.Process.Await(servers.Ready(r.Admin)))
		time.Sleep(500 * time.Millisecond)
		w.restart(processes...)
		return nil
	}, erasesRedis},

	{"rolling restart of the consumers", onConsumers, func(w *world, _ *round, _ int) func() {
		for _, restart := range w.members {
			restart()
		}
		for _, p := range w.forwarders {
			require.Zero(w.t, p.Stop(syscall.SIGTERM))
			w.restart(p)
		}
		return nil
	}, seamless},
	{"kill -9 of a forwarder", onConsumers, func(w *world, _ *round, pick int) func() {
		p := w.forwarders[pick%2]
		kill(p)
		return func() { w.restart(p) }
	}, seamless},
	{"members cut off from Kafka, with slow handlers", onConsumers, func(w *world, _ *round, _ int) func() {
		w.slowly(func() {
			defer w.toFirstMembers.Stall()()
			time.Sleep(sessionTimeout + 3*time.Second)
		})
		return nil
	}, seamless},
	{"forwarder frozen, with a slow service", onConsumers, func(w *world, _ *round, pick int) func() {
		w.slowly(func() { freeze(sessionTimeout+3*time.Second, w.forwarders[pick%2]) })
		return nil
	}, seamless | writesLate},
	{"service down behind a proxy", onConsumers, func(w *world, _ *round, _ int) func() {
		w.ledgers[forwarded].down.Store(true)
		time.Sleep(4 * time.Second)
		w.ledgers[forwarded].down.Store(false)
		return nil
	}, seamless},
}

// slowly has the handlers fall behind, and then strikes.
func (w *world) slowly(strike func()) {
	for _, l := range w.ledgers {
		l.slow.Store(true)
		defer l.slow.Store(false)
	}
	time.Sleep(time.Second)
	strike()
}

// addPartition gives the payment topic one more, and waits until the replicas use it.
func (w *world) addPartition() {
	topic := w.topics()[0]
	w.mu.Lock()
	w.addedPartitions++
	count := 3 + w.addedPartitions
	w.mu.Unlock()
	added, err := w.admin.UpdatePartitions(w.t.Context(), count, topic)
	require.NoError(w.t, errors.Join(err, added.Error()))
	w.deployment.Write("topics.yaml", strings.Replace(topicsYAML, "partitions: 3", fmt.Sprint("partitions: ", count), 1))
	w.await("a record in the new partition", func() bool {
		ends, _ := w.admin.ListEndOffsets(w.t.Context(), topic)
		return ends[topic][int32(count-1)].Offset > 0
	})
}

func freeze(length time.Duration, processes ...*servers.Process) {
	for _, signal := range []os.Signal{syscall.SIGSTOP, syscall.SIGCONT} {
		for _, p := range processes {
			p.Signal(signal)
		}
		if signal == syscall.SIGSTOP {
			time.Sleep(length)
		}
	}
}

// loseReplies loses those to every tenth matching request, five times.
func (w *world) loseReplies(relay *servers.Relay, match func([]byte) bool) {
	var matched atomic.Int64
	relay.LoseReplies(func(request []byte) bool { return match(request) && matched.Add(1)%10 == 0 })
	w.await("five lost replies", func() bool { return matched.Load() >= 50 })
	relay.LoseReplies(nil)
}

// changeLeaders hands every partition of the busiest topics to another replica.
// It returns a broker that was one's leader.
func (w *world) changeLeaders() int32 {
	before, busiest := w.awaitInSync(), w.topics()[:2]
	var order kadm.AlterPartitionAssignmentsReq
	var partitions kadm.TopicsSet
	for _, topic := range busiest {
		for _, p := range before.Topics[topic].Partitions {
			order.Assign(topic, p.Partition, []int32{(p.Leader + 1) % 3, (p.Leader + 2) % 3, p.Leader})
			partitions.Add(topic, p.Partition)
		}
	}
	_, err := w.admin.AlterPartitionAssignments(w.t.Context(), order)
	require.NoError(w.t, err)
	old := before.Topics[busiest[0]].Partitions[0].Leader
	w.await("new leaders", func() bool {
		_, _ = w.admin.ElectLeaders(w.t.Context(), kadm.ElectPreferredReplica, partitions)
		now, err := w.admin.Metadata(w.t.Context(), busiest[0])
		return err == nil && now.Topics[busiest[0]].Partitions[0].Leader != old
	})
	return old
}

// These are the keys of an aborted record, and of the marker that Kafka writes after it.
const abortedKey, abortMarker = "aborted", "\x00\x00\x00\x00"

// abortTransaction leaves an envelope in the payment topic that no handler may get.
func (w *world) abortTransaction() {
	client, err := w.direct.NewClient("outsider", kgo.TransactionalID("outsider"))
	require.NoError(w.t, err)
	defer client.Close()
	envelope := schema.Event{ID: servers.Unique(), Source: "/outsider", Type: "yuno.payment.purchase", Time: time.Now(), RecordedTime: time.Now(), Data: []byte("{}")}
	require.NoError(w.t, client.BeginTransaction())
	require.NoError(w.t, client.ProduceSync(w.t.Context(), &kgo.Record{Topic: w.topics()[0], Key: []byte(abortedKey), Value: envelope.AppendJSON(nil)}).FirstErr())
	require.NoError(w.t, client.EndTransaction(w.t.Context(), kgo.TryAbort))
}
