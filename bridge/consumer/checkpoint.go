package consumer

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hookbus/hookbus/bridge/consumer/internal/sequence"
	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/kafka"
)

const (
	// saveGap lets a fast handler's notes share a round trip.
	saveGap = 5 * time.Millisecond
	// commitGap is the least time between two commits of a partition.
	commitGap     = 250 * time.Millisecond
	commitTimeout = 5 * time.Second
)

// checkpoint records a partition's progress beside the handler: first in the
// group's memory, then in Kafka, so that nothing committed is unremembered.
type checkpoint struct {
	*partition
	committed sequence.Progress
}

func (c *checkpoint) run(ctx context.Context) error {
	var commitDue <-chan time.Time // nil while all is committed
	var saved sequence.Progress
	for pause.For(ctx, saveGap) {
		select {
		case <-ctx.Done():
		case <-c.work.Advanced():
			if err := c.persist(ctx, c.saving(), func() (err error) {
				saved, err = c.work.Save(ctx)
				return err
			}); err != nil {
				return err
			}
		case <-commitDue:
			if err := c.commit(ctx, saved); err != nil && ctx.Err() == nil {
				c.warn("committing", err, "partition", c.id.String())
			}
			commitDue = nil
		}
		if commitDue == nil && saved != c.committed {
			commitDue = time.After(commitGap)
		}
	}
	return ctx.Err()
}

func (c *checkpoint) saving() string {
	if c.sink != nil {
		return "publishing what was stored"
	}
	return "writing the group's memory"
}

// finish makes the last checkpoint, though ctx has ended.
func (c *checkpoint) finish(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
	defer cancel()
	progress, err := c.work.Save(ctx)
	if err == nil {
		err = c.commit(ctx, progress)
	}
	if err != nil {
		c.Logger.Warn("the last events were not committed, and will come again", "partition", c.id.String(), "error", err)
	}
}

func (c *checkpoint) commit(ctx context.Context, progress sequence.Progress) (err error) {
	if progress == c.committed {
		return nil
	}
	if c.held.Err() != nil {
		return kerr.UnknownMemberID
	}
	// Cancelling a request would drop the connection that other partitions commit on.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
	defer cancel()
	ctx = kgo.PreCommitFnContext(ctx, func(request *kmsg.OffsetCommitRequest) error {
		for _, topic := range request.Topics {
			topic.Partitions[0].Metadata = new(kafka.WithDeadLetters(c.DeadLetterTopic, c.identity().CommitMetadata()))
		}
		return nil
	})
	offsets := map[string]map[int32]kgo.EpochOffset{c.id.Topic: {int32(c.id.Partition): {Epoch: progress.Epoch, Offset: progress.Offset}}}
	c.client.CommitOffsetsSync(ctx, offsets, func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, response *kmsg.OffsetCommitResponse, failure error) {
		if err = failure; err != nil {
			return
		}
		for _, topic := range response.Topics {
			for _, partition := range topic.Partitions {
				err = kerr.ErrorForCode(partition.ErrorCode)
			}
		}
	})
	if err == nil {
		c.committed = progress
	}
	return err
}
