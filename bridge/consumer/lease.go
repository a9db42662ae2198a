package consumer

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// rebalanceTimeout is how long Kafka waits for a member to rejoin, however well it keeps up its heartbeats.
const rebalanceTimeout = 2 * time.Minute

var errLeaseEnded = fmt.Errorf("%w: Kafka has not acknowledged a heartbeat, so another member may take the partitions", errStartOver)

// lease is for how long Kafka is sure to leave this member its partitions. The client finds
// out only afterwards, and a member that is cut off or frozen would go on handling old events
// beside its successor. With half of the lease left, nothing new starts. With a quarter, it ends.
type lease struct {
	length time.Duration
	// renewNow asks for a heartbeat without delay.
	renewNow chan struct{}

	mu      sync.Mutex
	expires time.Time
	// renewed is closed and replaced at each renewal.
	renewed chan struct{}
	ending  *time.Timer
}

func newLease(length time.Duration, end func()) *lease {
	l := &lease{length: length, renewNow: make(chan struct{}, 1), renewed: make(chan struct{}), ending: time.AfterFunc(length, end)}
	l.ending.Stop()
	return l
}

func (l *lease) renew(expires time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.renewed)
	l.expires, l.renewed = expires, make(chan struct{})
	l.ending.Reset(time.Until(expires) - l.length/4)
}

// await returns nil once there is time to start something.
func (l *lease) await(ctx context.Context) error {
	for ctx.Err() == nil {
		l.mu.Lock()
		left, renewed := time.Until(l.expires), l.renewed
		l.mu.Unlock()
		if left > l.length/2 {
			return nil
		}
		select {
		case <-renewed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// lapsed goes by the clock, as the timer that ends the lease races with all else in a process that was frozen.
func (l *lease) lapsed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !l.expires.IsZero() && time.Now().After(l.expires)
}

func heartbeatInterval(sessionTimeout time.Duration) time.Duration {
	return min(sessionTimeout/6, time.Second)
}

// keepLease sends heartbeats of its own until ctx ends, as the client does not say which of its own were acknowledged.
func (s *session) keepLease(ctx context.Context) {
	defer s.lease.ending.Stop()
	var stable time.Time // when a heartbeat last found no rebalance
	for ctx.Err() == nil {
		sent := time.Now()
		switch err := s.heartbeat(ctx); {
		case err == nil, errors.Is(err, kerr.RebalanceInProgress) && stable.IsZero():
			stable = sent
			s.lease.renew(sent.Add(s.lease.length))
		case errors.Is(err, kerr.RebalanceInProgress):
			s.lease.renew(sent.Add(min(s.lease.length, stable.Add(max(rebalanceTimeout, s.lease.length)).Sub(sent))))
		}
		select {
		case <-ctx.Done():
		case <-s.lease.renewNow:
		case <-time.After(heartbeatInterval(s.lease.length)):
		}
	}
}

func (s *session) heartbeat(ctx context.Context) error {
	request := kmsg.NewPtrHeartbeatRequest()
	request.Group = s.Group
	if request.MemberID, request.Generation = s.client.GroupMetadata(); request.MemberID == "" {
		return kerr.UnknownMemberID
	}
	ctx, cancel := context.WithTimeout(ctx, s.lease.length/2)
	defer cancel()
	response, err := request.RequestWith(ctx, s.client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(response.ErrorCode)
}

type partitionKey struct{}

// Hold is for a handler that waits before it acts, or whose work should outlast a shutdown
// or a rebalance. It waits until the event's partition is sure to be still this member's, and
// returns a context that ends only when it no longer is. It fails if ctx ends first.
func Hold(ctx context.Context) (context.Context, error) {
	p, running := ctx.Value(partitionKey{}).(*partition)
	if !running { // The handler is being tested.
		return context.WithoutCancel(ctx), ctx.Err()
	}
	return p.held, p.lease.await(ctx)
}
