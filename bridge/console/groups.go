package console

import (
	"context"
	"errors"
	"slices"

	"github.com/hookbus/hookbus/bridge/history/search"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/groups"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

// consumers is the groups that read the deployment's topics.
type consumers struct {
	lags []groups.Lag
	// undeclared has their dead-letter topics that topics.yaml lacks, and whether the console may read each.
	undeclared map[string]bool
}

// maxUndeclared bounds those topics, as any client can name one in a commit.
const maxUndeclared = 100

func (s *session) loadGroups(ctx context.Context, previous consumers) (consumers, error) {
	lags, err := groups.Offsets{Reader: s.reader}.Lag(ctx, append(s.Topics.Names(), s.PaymentsTopic))
	if err != nil {
		return consumers{}, err
	}
	found := consumers{lags, map[string]bool{}}
	var readable []string
	for _, lag := range lags {
		topic := lag.DeadLetters
		if _, known := found.undeclared[topic]; known || topic == "" || s.Topics.Named(topic).Name != "" || len(found.undeclared) == maxUndeclared {
			continue
		}
		may := previous.undeclared[topic]
		if !may || !s.isListed(ctx, topic) {
			if may, err = s.mayRead(ctx, topic); !may && err == nil {
				continue
			}
		}
		if found.undeclared[topic] = may; may {
			readable = append(readable, topic)
		}
	}
	s.search.AlsoRead(readable)
	return found, nil
}

// isListed reports whether the last reading of the topics had one. If not, it may have been deleted or forbidden since.
func (s *session) isListed(ctx context.Context, topic string) bool {
	recent, err := s.search.Recent.Current(ctx)
	return err == nil && slices.ContainsFunc(recent.Spans, func(span read.Span) bool { return span.Topic == topic })
}

// mayRead tries a topic by itself, as one that is forbidden would fail the reading of all. It is false if there is no record to try.
func (s *session) mayRead(ctx context.Context, topic string) (bool, error) {
	spans, _, err := s.reader.Existing(ctx, []string{topic}, kafka.Earliest, kafka.Latest)
	i := slices.IndexFunc(spans, func(span read.Span) bool { return span.From < span.To })
	if i < 0 {
		return false, err
	}
	if _, err = s.search.Record(ctx, spans[i].TopicPartition, spans[i].From); errors.Is(err, search.ErrNoRecord) {
		err = nil
	}
	return err == nil, err
}

// reads reports whether a topic is one that the console shows.
func (s *session) reads(ctx context.Context, topic string) bool {
	if s.Topics.Named(topic).Name != "" {
		return true
	}
	known, _ := s.groups.Get(ctx)
	return known.Value.undeclared[topic]
}
