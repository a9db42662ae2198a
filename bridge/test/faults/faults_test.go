package faults

import (
	"bytes"
	"maps"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/test/servers"
)

// target is what a fault strikes. Faults that share none can be mixed.
type target int

const (
	onBridge target = 1 << iota
	onKafka
	onRedis
)

type fault struct {
	name   string
	target target
	// strike returns when the fault is over, or when the service has to recover
	// in spite of it. Its mend, if any, runs after the recovery.
	strike func(w *world, r *round, pick int) (mend func())
	// seamless is set where the fault alone must cause no answer but 200.
	seamless bool
}

const leaderChange = "graceful leader change"

var faults = []fault{
	{"kill -9 of a replica", onBridge, func(w *world, _ *round, pick int) func() {
		p := w.replicas[pick%2].Process
		kill(p)
		w.restart(p)
		return nil
	}, false},
	{"replica frozen past its lease", onBridge, func(w *world, _ *round, pick int) func() {
		r := w.replicas[pick%2]
		r.freezes.Add(1)
		freeze(lease+time.Second, r.Process)
		r.freezes.Add(1)
		return nil
	}, false},
	{"rolling restart", onBridge, func(w *world, _ *round, _ int) func() {
		for _, r := range w.replicas {
			require.Zero(w.t, r.Process.Stop(syscall.SIGTERM))
			w.restart(r.Process)
			w.await("the new replica", r.ready.Load)
		}
		return nil
	}, true},

	{leaderChange, onKafka, changeLeaders, true},
	{"partition leader killed", onKafka, func(w *world, _ *round, pick int) func() {
		leader := w.brokers[w.awaitInSync().Topics[w.deployment.Prefix+"payment"].Partitions[pick%3].LeaderID]
		kill(leader)
		return func() { w.restart(leader) }
	}, false},
	{"rolling broker restart", onKafka, func(w *world, _ *round, _ int) func() {
		for _, broker := range w.brokers {
			broker.Stop(syscall.SIGTERM)
			w.restart(broker)
			w.awaitInSync()
		}
		return nil
	}, false},
	{"in-sync replicas below the minimum", onKafka, func(w *world, r *round, pick int) func() {
		down := slices.Delete(slices.Clone(w.brokers), pick%3, pick%3+1)
		for _, broker := range down {
			broker.Stop(syscall.SIGTERM)
		}
		e, body := w.create(r, &kinds[0], "")
		require.NotEqual(w.t, 200, w.attempt(r, e, body, w.replicas[0].Replica, func() bool { return true }).Status, "one copy is not enough")
		w.pending.Go(func() { w.deliver(r, e, body) })
		w.restart(down...)
		return nil
	}, false},
	{"all of Kafka killed", onKafka, func(w *world, _ *round, _ int) func() {
		kill(w.brokers...)
		time.Sleep(deadline)
		w.restart(w.brokers...)
		return nil
	}, false},
	{"all of Kafka frozen", onKafka, func(w *world, _ *round, _ int) func() {
		freeze(2*deadline, w.brokers...)
		return nil
	}, false},
	{"produce replies lost after the append", onKafka, func(w *world, _ *round, _ int) func() {
		w.loseReplies(w.toKafka, servers.IsProduce)
		return nil
	}, true},
	{"topic deleted", onKafka, func(w *world, r *round, _ int) func() {
		w.read("expendable") // What earlier rounds put there is credited first.
		servers.DeleteTopics(w.deployment.Kafka, w.deployment.Prefix+"expendable")
		time.Sleep(time.Second) // A broker hears of it a moment after the controller answers.
		r.exemptUntil = time.Now()
		return nil
	}, false},
	{"starting with Kafka down", onBridge | onKafka, func(w *world, _ *round, pick int) func() {
		p := w.replicas[pick%2].Process
		kill(append(slices.Clone(w.brokers), p)...)
		w.restart(p)
		time.Sleep(deadline)
		w.restart(w.brokers...)
		return nil
	}, false},

	{"Redis killed", onRedis, func(w *world, _ *round, _ int) func() {
		processes := slices.Collect(maps.Values(w.redis.Servers))
		kill(processes...)
		time.Sleep(time.Second)
		w.restart(processes...)
		return nil
	}, true},
	{"Redis frozen", onRedis, func(w *world, _ *round, _ int) func() {
		freeze(1500*time.Millisecond, slices.Collect(maps.Values(w.redis.Servers))...)
		return nil
	}, false},
	{"Redis flushed", onRedis, func(w *world, _ *round, _ int) func() {
		for range 5 {
			w.onRedis("flushall")
			time.Sleep(100 * time.Millisecond)
		}
		return nil
	}, true},
	{"Redis out of memory", onRedis, func(w *world, _ *round, _ int) func() {
		w.onRedis("config", "set", "maxmemory", "1")
		time.Sleep(time.Second)
		w.onRedis("config", "set", "maxmemory", "0")
		return nil
	}, false},
	{"Redis failed over", onRedis, func(w *world, _ *round, _ int) func() {
		master := w.redis.Master()
		kill(master)
		return func() { w.restart(master) }
	}, false},
	{"Redis replies lost after the claim", onRedis, func(w *world, _ *round, _ int) func() {
		w.loseReplies(w.toRedis, func(request []byte) bool { return bytes.Contains(request, []byte("\r\nnx\r\n")) })
		return nil
	}, false},
	{"starting with Redis down", onBridge | onRedis, func(w *world, _ *round, pick int) func() {
		processes, r := slices.Collect(maps.Values(w.redis.Servers)), w.replicas[pick%2]
		kill(append(processes, r.Process)...)
		w.restart(r.Process)
		require.NoError(w.t, r.Process.Await(servers.Ready(r.Admin)))
		time.Sleep(500 * time.Millisecond)
		w.restart(processes...)
		return nil
	}, false},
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
func changeLeaders(w *world, _ *round, _ int) func() {
	client, before := servers.Client(w.t, w.deployment.Kafka), w.awaitInSync()
	for _, topic := range []string{w.deployment.Prefix + "payment", w.deployment.Prefix + "rest"} {
		reorder, elect := &kafkago.AlterPartitionReassignmentsRequest{Topic: topic, Timeout: time.Minute}, &kafkago.ElectLeadersRequest{Topic: topic, Timeout: time.Minute}
		for i, partition := range before.Topics[topic].Partitions {
			leader := int(partition.LeaderID)
			reorder.Assignments = append(reorder.Assignments, kafkago.AlterPartitionReassignmentsRequestAssignment{PartitionID: i, BrokerIDs: []int{(leader + 1) % 3, (leader + 2) % 3, leader}})
			elect.Partitions = append(elect.Partitions, i)
		}
		_, err := client.AlterPartitionReassignments(w.t.Context(), reorder)
		require.NoError(w.t, err)
		w.await("new leaders", func() bool {
			_, _ = client.ElectLeaders(w.t.Context(), elect)
			now := w.layout()
			return now != nil && now.Topics[topic].Partitions[0].LeaderID != before.Topics[topic].Partitions[0].LeaderID
		})
	}
	return nil
}
