package bridge

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestASharedDeadlineIsNeverLateAndHardlyEarly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d deadlines
		distinct := map[context.Context]bool{}
		for range 100 {
			ctx := d.after(5 * time.Second)
			deadline, _ := ctx.Deadline()
			require.WithinRange(t, deadline, time.Now().Add(4990*time.Millisecond), time.Now().Add(5*time.Second))
			distinct[ctx] = true
			time.Sleep(time.Millisecond)
		}
		require.Len(t, distinct, 10)
		time.Sleep(5 * time.Second)
		for ctx := range distinct {
			require.ErrorIs(t, ctx.Err(), context.DeadlineExceeded)
		}
	})
}
