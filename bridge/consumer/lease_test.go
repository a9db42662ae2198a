package consumer

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestNothingStartsAfterHalfOfALeaseAndAllEndsAfterThreeQuarters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, end := context.WithCancel(t.Context())
		l, began := newLease(time.Minute, end), time.Now()
		l.renew(began.Add(time.Minute))
		time.Sleep(29 * time.Second)
		require.NoError(t, l.await(ctx))

		time.Sleep(time.Second)
		time.AfterFunc(10*time.Second, func() { l.renew(began.Add(100 * time.Second)) })
		require.NoError(t, l.await(ctx))
		require.Equal(t, 40*time.Second, time.Since(began))

		time.Sleep(30 * time.Second)
		require.Error(t, l.await(ctx))
		require.Equal(t, 85*time.Second, time.Since(began))

		require.False(t, l.lapsed(), "what was finished can still be saved")
		time.Sleep(16 * time.Second)
		require.True(t, l.lapsed())
	})
}
