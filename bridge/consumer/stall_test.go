package consumer

import (
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/consumer/internal/sequence"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

func TestAStalledPartitionSaysWhy(t *testing.T) {
	for reason, cause := range map[string]func(*partition){
		"the handler keeps failing":                        func(p *partition) { p.retrying.Add(1) },
		"the handler says that its service is unavailable": func(p *partition) { p.outage.failed() },
		"the handler has not returned":                     func(p *partition) { p.calls.Add(1) },
		"a producer has left a transaction open":           func(p *partition) { p.gauge.measure(0, 7, 9, true) },
		"it is waiting for Kafka, Redis or its database":   func(*partition) {},
	} {
		synctest.Test(t, func(t *testing.T) {
			var log servers.Log
			m := newMember(Config{Logger: slog.New(slog.NewTextHandler(&log, nil))}.withDefaults())
			p := &partition{session: &session{member: m}, gauge: newGauge(), work: sequence.New(m.memory, sequence.Partition{}, 0)}
			watchFor := func(d time.Duration) {
				for range d / checkEvery {
					time.Sleep(checkEvery)
					p.reportStall()
				}
			}
			p.gauge.startAt(7)
			p.gauge.measure(0, 7, 7, true)
			watchFor(time.Hour) // With nothing to do, it is not stalled.
			p.gauge.measure(0, 9, 9, true)
			cause(p)
			watchFor(stallAfter)
			require.Empty(t, log.String())
			watchFor(checkEvery)
			require.Contains(t, log.String(), "at offset 7 for 35s: "+reason)
			require.ErrorContains(t, m.Monitor.Status().LastError, reason)
		})
	}
}

func TestOnlyRecordsThatCouldBeFetchedCountAsStarvation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGauge()
		g.startAt(7)
		starvedAfterAMinute := func(oldest, stable int64, hungry bool) time.Duration {
			g.measure(oldest, stable, 9, hungry)
			time.Sleep(time.Minute)
			return g.measure(oldest, stable, 9, hungry)
		}
		require.Zero(t, starvedAfterAMinute(0, 9, false), "it is paused")
		require.Zero(t, starvedAfterAMinute(0, 7, true), "a transaction is open")
		require.Zero(t, starvedAfterAMinute(9, 9, true), "all have expired")
		require.Equal(t, time.Minute, starvedAfterAMinute(0, 9, true))
		g.receive(7, 8, 9)
		require.Zero(t, g.measure(0, 9, 9, true))
	})
}
