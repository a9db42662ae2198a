package sequence

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"time"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/schema"
)

// Memory is what a group has handled. Everything in it carries an offset, so
// that after a reset it tells of the past without vetoing the replay.
type Memory interface {
	open(ctx context.Context, partition Partition) (store, error)
	// lasting reports whether it outlives the process.
	lasting() bool
}

// store is the memory of one Partition. Its calls never overlap.
type store interface {
	// followsAnother reports whether the group has read an earlier topic of the same name.
	followsAnother() bool
	// recall fills in the answers. The coverage is as it was after they were read.
	recall(ctx context.Context, ask questions) (coverage, error)
	// remember applies the notes in order, and then the coverage. It may be repeated after an error.
	remember(ctx context.Context, notes []note, covered coverage) error
}

// Partition is one as a group reads it: the range within which offsets can be compared.
type Partition struct {
	ClusterID, Group string
	kafka.TopicPartition
	TopicID kafka.TopicID
}

// name is part of Redis keys, so it can never change.
func (p Partition) name() string {
	text := p.ClusterID + "\x00" + p.Group + "\x00" + p.String()
	if id := p.TopicID.Stored(); id != "" {
		text += "\x00" + id
	}
	return digest(text)
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:12])
}

type questions struct {
	// ids need copies.handled.
	ids []*Item
	// resources need resource.recall.
	resources []*Item
	// since is that of the queue's coverage.
	since time.Time
}

// note is either where an id was handled, or how far a resource had come by an offset.
type note struct {
	id      string
	handled []handling

	resource schema.Resource
	offset   int64
	latest   schema.Latest
	// published is the time of the record at offset.
	published time.Time
	// trimBelow, if above zero, is the offset below which the resource's notes are no longer needed.
	trimBelow int64
}
