package faults

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookbus/hookbus/bridge/test/servers"
)

var (
	leastFaults = flag.Int("faults", 0, "run the suite, with every fault once and then mixed pairs up to this many")
	leastEvents = flag.Int("events", 0, "go on without faults until this many events have been sent")
	rate        = flag.Int("rate", 300, "new events per second; four times that in rounds with no fault")
	seed        = flag.Uint64("seed", 0, "seed of the faults and the traffic (default: a new one)")
	only        = flag.String("only", "", "use only the faults whose names contain this")
)

// slack is how long after the bridge's deadline its answer may reach a provider
// that shares the machine with four JVMs.
const slack = time.Second

func TestMain(m *testing.M) { servers.Main(m) }

func TestNoFaultLosesAnEvent(t *testing.T) {
	if *leastFaults == 0 {
		t.Skip("it takes minutes and the whole machine; ask for it with -faults")
	}
	*seed = cmp.Or(*seed, rand.Uint64N(1e6)+1)
	t.Logf("-seed %d", *seed)
	random, w := rand.New(rand.NewPCG(*seed, 2)), newWorld(t, *seed)
	usable := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return !strings.Contains(f.name, *only) })

	w.play(random, []fault{{name: "cold start", strike: func(*world, *round, int) func() { time.Sleep(5 * time.Second); return nil }}})
	rounds := []*round{w.play(random, nil)}
	struck := 0
	for ; struck < len(usable); struck++ {
		rounds = append(rounds, w.play(random, usable[struck:struck+1]))
	}
	for struck < *leastFaults && !t.Failed() {
		chosen := []fault{usable[random.IntN(len(usable))]}
		if second := usable[random.IntN(len(usable))]; second.target&chosen[0].target == 0 {
			chosen = append(chosen, second)
		}
		rounds, struck = append(rounds, w.play(random, chosen)), struck+len(chosen)
	}
	for len(w.events) < *leastEvents {
		rounds = append(rounds, w.play(random, nil))
	}

	tallies := w.judge()
	fmt.Print(table(rounds, tallies))
	assert.Empty(t, w.breaches[:min(len(w.breaches), 20)], "%d breaches in all", len(w.breaches))
}

// play runs one round: traffic, the faults together, recovery, and the last retries.
func (w *world) play(random *rand.Rand, chosen []fault) *round {
	r := &round{thaw: make(chan struct{})}
	for _, f := range chosen {
		r.faults = append(r.faults, f.name)
	}
	flowing, stop := context.WithCancel(w.t.Context())
	defer stop()
	perSecond := *rate
	if len(chosen) == 0 {
		perSecond *= 4
	}
	w.pending.Go(func() { w.flow(flowing, r, perSecond) })
	time.Sleep(time.Duration(300+random.IntN(400)) * time.Millisecond)

	var strikes sync.WaitGroup
	mends := make([]func(), len(chosen))
	for i, f := range chosen {
		pick, after := random.IntN(6), time.Duration(i*random.IntN(1500))*time.Millisecond
		strikes.Go(func() {
			time.Sleep(after)
			mends[i] = f.strike(w, r, pick)
		})
	}
	if strikes.Wait(); len(chosen) == 0 {
		time.Sleep(10 * time.Second)
	}

	over := time.Now()
	w.await(fmt.Sprint("recovery from ", r.faults), func() bool {
		return !slices.ContainsFunc(w.replicas[:], func(replica *replica) bool { return !replica.ready.Load() || !w.serves(r, replica.Replica) })
	})
	r.recovery = time.Since(over)
	close(r.thaw)
	time.Sleep(300 * time.Millisecond)
	stop()
	w.pending.Wait()
	for _, mend := range mends {
		if mend != nil {
			mend()
		}
	}
	w.awaitHealth()

	w.t.Logf("%v: %d deliveries, %d refused, slowest %v, recovered in %v", r.faults, r.deliveries, r.refused, r.slowest.Round(time.Millisecond), r.recovery.Round(time.Millisecond))
	assert.Less(w.t, r.slowest, deadline+slack, "a request outlived its deadline in %v", r.faults)
	if len(chosen) == 0 || len(chosen) == 1 && chosen[0].seamless {
		assert.Zero(w.t, r.refused, "answers other than 200 in %v", r.faults)
	}
	return r
}

// table has a row for each fault on its own, and one for all the mixed pairs.
func table(rounds []*round, tallies map[*round]tally) string {
	type row struct {
		tally
		round
		times int
	}
	rows, names := map[string]*row{}, []string{}
	add := func(name string, r *round) {
		if rows[name] == nil {
			rows[name], names = new(row), append(names, name)
		}
		sum, t := rows[name], tallies[r]
		sum.times, sum.deliveries, sum.refused = sum.times+len(r.faults), sum.deliveries+r.deliveries, sum.refused+r.refused
		sum.tally = tally{sum.events + t.events, sum.lost + t.lost, sum.repeated + t.repeated}
		sum.slowest, sum.recovery = max(sum.slowest, r.slowest), max(sum.recovery, r.recovery)
	}
	for _, r := range rounds {
		add([]string{"none", strings.Join(r.faults, ""), "two at once"}[len(r.faults)], r)
	}
	for _, r := range rounds {
		add("**All**", r)
	}
	text := "| Fault | Times | Events | Deliveries | Not 200 | Lost | Repeated | Slowest answer | Longest recovery |\n| --- |" + strings.Repeat(" ---: |", 8) + "\n"
	for _, name := range names {
		r := rows[name]
		text += fmt.Sprintf("| %s | %d | %d | %d | %d | %d | %d | %.2f s | %.1f s |\n",
			name, r.times, r.events, r.deliveries, r.refused, r.lost, r.repeated, r.slowest.Seconds(), r.recovery.Seconds())
	}
	return text
}
