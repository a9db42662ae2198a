package dedupe

import (
	"context"
	"maps"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hookbus/hookbus/bridge"
)

// noTopic is recorded for a name that had no topic when it was first seen.
const noTopic = "none"

// recordScript stores a value unless there is one, and returns the one in force.
const recordScript = `redis.call("SET", KEYS[1], ARGV[1], "NX") return redis.call("GET", KEYS[1])`

// firstTopics tells a topic from a later one of the same name.
//
// Version 1 of the keys names topics, but not their ids. Those keys stay in use
// for the first topic that is seen under a name, whose id Redis records for good.
// The keys for any other topic also have its id, and so begin empty.
type firstTopics struct {
	mu sync.Mutex // for writers
	// known is never changed, only replaced.
	known atomic.Pointer[map[topicName]firstTopic]
}

type topicName struct{ cluster, topic string }

type firstTopic struct {
	id string
	// recorded is set once Redis has confirmed the id. Until then, it is this replica's proposal.
	recorded bool
}

func (f *firstTopics) get(name topicName) firstTopic {
	if known := f.known.Load(); known != nil {
		return (*known)[name]
	}
	return firstTopic{}
}

// put returns what is known afterwards: a proposal replaces nothing.
func (f *firstTopics) put(name topicName, first firstTopic) firstTopic {
	f.mu.Lock()
	defer f.mu.Unlock()
	if old := f.get(name); old == first || old.id != "" && !first.recorded {
		return old
	}
	next := map[topicName]firstTopic{}
	if known := f.known.Load(); known != nil {
		maps.Copy(next, *known)
	}
	next[name] = first
	f.known.Store(&next)
	return first
}

// NoteTopics records which topics exist, and which are missing, before an event
// depends on it. Calling it again restores the records if Redis has lost them.
func (s *Store) NoteTopics(ctx context.Context, existing bridge.Destination, missing []string) {
	var all sync.WaitGroup
	note := func(topic, id string) {
		all.Go(func() { _, _ = s.record(ctx, topicName{existing.ClusterID, topic}, id) }) // Failing that, a claim does it.
	}
	for topic, id := range existing.TopicIDs {
		if id != "" {
			note(topic, id)
		}
	}
	for _, topic := range missing {
		note(topic, noTopic)
	}
	all.Wait()
}

// TopicKeyName returns the Redis key that holds the id of the first topic of a
// name. Like KeyName, it can never change.
func TopicKeyName(namespace, cluster, topic string) string {
	return strings.Replace(KeyName(namespace, bridge.Key{Cluster: cluster, Routes: []bridge.Route{{Topic: topic}}}), ":", ":topic:", 1)
}

func (s *Store) record(ctx context.Context, name topicName, id string) (firstTopic, error) {
	proposal := s.firsts.put(name, firstTopic{id: id})
	key := TopicKeyName(s.options.Namespace, name.cluster, name.topic)
	id, err := s.do(ctx, key, "eval", recordScript, 1, key, proposal.id)
	if err != nil {
		return proposal, err
	}
	return s.firsts.put(name, firstTopic{id, true}), nil
}

// keyName returns the Redis key of an event for the topics that it goes to now.
func (s *Store) keyName(ctx context.Context, key bridge.Key) (_ string, err error) {
	later := make([]string, 0, 4)
	for _, route := range key.Routes {
		id, name := key.TopicIDs[route.Topic], topicName{key.Cluster, route.Topic}
		if id == "" {
			continue
		}
		first := s.firsts.get(name)
		if !first.recorded {
			if first, err = s.record(ctx, name, id); err != nil {
				return "", err
			}
		}
		if id != first.id {
			later = append(later, id)
		}
	}
	return KeyName(s.options.Namespace, key, later...), nil
}
