package search

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestACrowdReadsOneAtATimeAndForHalfOfTheTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reading := newTurns(1)
		var working, served, refused atomic.Int32
		var crowd sync.WaitGroup
		for range 100 {
			crowd.Go(func() {
				err := reading.take(t.Context(), func() error {
					assert.EqualValues(t, 1, working.Add(1))
					time.Sleep(110 * time.Millisecond)
					working.Add(-1)
					served.Add(1)
					return nil
				})
				if errors.Is(err, ErrBusy) {
					refused.Add(1)
				}
			})
		}
		crowd.Wait()
		require.Equal(t, []int32{10, 90}, []int32{served.Load(), refused.Load()})
	})
}
