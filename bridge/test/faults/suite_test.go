package faults

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hookbus/hookbus/bridge/test/servers"
)

var (
	leastFaults = flag.Int("faults", 0, "run the suite, with every fault once and then mixed pairs up to this many")
	leastEvents = flag.Int("events", 0, "go on without faults until this many events have been sent")
	rate        = flag.Int("rate", 200, "new events per second; three times that in rounds with no fault")
	seed        = flag.Uint64("seed", 0, "seed of the faults and the traffic (default: a new one)")
	only        = flag.String("only", "", "use only the faults whose names match this `regexp`")
)

// maxCatchUp is how long after the bridge has recovered the handlers must have every event.
const maxCatchUp = time.Minute

func TestMain(m *testing.M) { servers.Main(m) }

func TestNoFaultLosesAnEvent(t *testing.T) {
	if *leastFaults == 0 {
		t.Skip("it takes minutes and the whole machine; ask for it with -faults")
	}
	*seed = cmp.Or(*seed, rand.Uint64N(1e6)+1)
	t.Logf("-seed %d", *seed)
	random, w := rand.New(rand.NewPCG(*seed, 2)), newWorld(t, *seed)
	usable := slices.DeleteFunc(slices.Concat(faults, syncFaults, shopFaults), func(f fault) bool { return !regexp.MustCompile(*only).MatchString(f.name) })

	cold := w.play(random, []fault{{name: "cold start", strike: func(*world, *round, int) func() { time.Sleep(5 * time.Second); return nil }}})
	rounds := []*round{w.play(random, nil)}
	struck := 0
	for ; struck < len(usable); struck++ {
		rounds = append(rounds, w.play(random, usable[struck:struck+1]))
	}
	for struck < *leastFaults {
		chosen := []fault{usable[random.IntN(len(usable))]}
		if second := usable[random.IntN(len(usable))]; second.target&chosen[0].target == 0 {
			chosen = append(chosen, second)
		}
		rounds, struck = append(rounds, w.play(random, chosen)), struck+len(chosen)
	}
	for w.events < *leastEvents {
		rounds = append(rounds, w.play(random, nil))
	}

	w.auditBooks()
	fmt.Print(table(rounds, w.judge(append(rounds, cold)...)))
}

// play runs one round: traffic, the faults together, recovery, and the last retries.
func (w *world) play(random *rand.Rand, chosen []fault) *round {
	r := &round{thaw: make(chan struct{})}
	var traits trait
	for _, f := range chosen {
		r.faults, traits = append(r.faults, f.name), traits|f.traits
	}
	r.losesRedis = traits&erasesRedis != 0
	if traits&(erasesRedis|writesLate) != 0 || slices.ContainsFunc(chosen, func(f fault) bool { return f.target&onKafka != 0 && f.traits&seamless == 0 }) {
		defer w.allowDoubt()()
	}
	flowing, stop := context.WithCancel(w.t.Context())
	defer stop()
	perSecond := *rate
	if len(chosen) == 0 {
		perSecond *= 3
	}
	w.pending.Go(func() { w.flow(flowing, r, perSecond) })
	w.pending.Go(func() { w.shop.flow(flowing) })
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
	for w.unhandled(r) > 0 && time.Since(over) < r.recovery+maxCatchUp {
		time.Sleep(50 * time.Millisecond)
	}
	r.catchUp = time.Since(over) - r.recovery
	unhandled := w.unhandled(r)
	w.expect(unhandled == 0, "after %v, the handlers were still waiting for %d events", r.faults, unhandled)
	for _, mend := range mends {
		if mend != nil {
			mend()
		}
	}
	w.awaitHealth()

	late := w.readLateAnswers()
	ms := func(d time.Duration) time.Duration { return d.Round(time.Millisecond) }
	summary := fmt.Sprintf("%v: %d deliveries, %d refused, %d buffered, slowest %v (late in the bridge: %v, running for %v), recovered in %v, handled %v later",
		r.faults, r.deliveries, r.refused, r.buffered, ms(r.slowest), late.longest, late.running, ms(r.recovery), ms(r.catchUp))
	w.t.Log(summary)
	w.expect(late.running < maxAnswer, "the bridge overran its deadline in %s\n%s", summary, late.line)
	w.expect(r.slowest < max(maxAnswer, late.longest)+slack, "an answer was late, and no stall of the machine explains it, in %s", summary)
	if len(chosen) == 0 || len(chosen) == 1 && traits&seamless != 0 {
		w.expect(r.refused == 0, "there were answers other than 200 in %s", summary)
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
		sum.tally = tally{sum.tally.events + t.events, sum.rescued + t.rescued, sum.lost + t.lost, sum.repeated + t.repeated}
		sum.slowest, sum.recovery, sum.catchUp = max(sum.slowest, r.slowest), max(sum.recovery, r.recovery), max(sum.catchUp, r.catchUp)
	}
	for _, r := range rounds {
		add([]string{"none", strings.Join(r.faults, ""), "two at once"}[len(r.faults)], r)
	}
	for _, r := range rounds {
		add("**All**", r)
	}
	text := "| Fault | Times | Events | Deliveries | Not 200 | Saved by the buffer | Lost | Repeated | Slowest answer | Longest recovery | Longest catch-up |\n| --- |" + strings.Repeat(" ---: |", 10) + "\n"
	for _, name := range names {
		r := rows[name]
		text += fmt.Sprintf("| %s | %d | %d | %d | %d | %d | %d | %d | %.2f s | %.1f s | %.1f s |\n",
			name, r.times, r.tally.events, r.deliveries, r.refused, r.rescued, r.lost, r.repeated, r.slowest.Seconds(), r.recovery.Seconds(), r.catchUp.Seconds())
	}
	return text
}
