package groupcommit_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/internal/groupcommit"
)

// stepped is a queue whose round trips end only when the test takes their batch.
type stepped struct {
	groupcommit.Queue[int]
	begun   chan struct{}
	batches chan []int
}

func busy(t *testing.T) *stepped {
	q := &stepped{begun: make(chan struct{}, 10), batches: make(chan []int)}
	q.MaxWeight, q.MaxBatches = 3, 2
	q.Flush = func(items []*int) {
		q.begun <- struct{}{}
		var batch []int
		for _, item := range items {
			batch = append(batch, *item)
		}
		q.batches <- batch
	}
	q.add(t, 0, 1)
	<-q.begun // A lone item goes at once.
	return q
}

func (q *stepped) add(t *testing.T, item, weight int) groupcommit.Ticket[int] {
	ticket, err := q.Add(&item, weight)
	require.NoError(t, err)
	return ticket
}

func TestWhatArrivesDuringARoundTripFormsTheNextBatch(t *testing.T) {
	q := busy(t)
	q.add(t, 1, 1)
	q.add(t, 2, 2)
	heavy := q.add(t, 3, 9)
	_, err := q.Add(new(4), 1)
	require.ErrorIs(t, err, groupcommit.ErrFull)

	require.Equal(t, [][]int{{0}, {1, 2}, {3}}, [][]int{<-q.batches, <-q.batches, <-q.batches})
	require.NoError(t, heavy.Wait(t.Context()))
}

func TestAnItemIsSentAfterItsWaitEndsUnlessWithdrawn(t *testing.T) {
	q := busy(t)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, q.add(t, 1, 1).Wait(ended), context.Canceled)
	q.add(t, 2, 1).Withdraw()
	require.Equal(t, [][]int{{0}, {1}}, [][]int{<-q.batches, <-q.batches})
}

func TestBounceFreesThoseBehindAStalledRoundTrip(t *testing.T) {
	q, item := busy(t), 1
	ticket, err := q.Add(&item, 1)
	require.NoError(t, err)
	q.Bounce(func(item *int) { *item = -1 })
	require.NoError(t, ticket.Wait(t.Context()))
	require.Equal(t, -1, item)
	require.Equal(t, []int{0}, <-q.batches)
}

func TestTowardADistantServerAnItemDoesNotWaitForTheRoundTripBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const roundTrip = 5 * time.Millisecond
		q := groupcommit.Queue[int]{Flush: func([]*int) { time.Sleep(roundTrip) }, MaxWeight: 100, MaxBatches: 2}
		send := func() {
			ticket, err := q.Add(new(int), 1)
			assert.NoError(t, errors.Join(err, ticket.Wait(t.Context())))
		}
		for range 50 { // It learns how far the server is.
			send()
			synctest.Wait()
		}
		go send()
		time.Sleep(roundTrip / 20)
		began := time.Now()
		send()
		require.Equal(t, roundTrip, time.Since(began))
	})
}
