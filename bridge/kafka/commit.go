package kafka

import "strings"

// The labels in a commit's metadata. Kafka stores them, so they can never change.
// Version 1 has only the last. Only a group that has a dead-letter topic has the first.
const (
	deadLettersLabel = "dead-letters="
	clusterLabel     = "cluster-id="
	topicLabel       = "topic-id="
)

// TopicIdentity tells a topic from any other of its name.
type TopicIdentity struct {
	ClusterID string
	TopicID   TopicID
}

// CommitMetadata returns the text to commit with an offset.
func (t TopicIdentity) CommitMetadata() string {
	return clusterLabel + t.ClusterID + " " + topicLabel + t.TopicID.Stored()
}

// WithDeadLetters puts a group's dead-letter topic, if it has one, before a commit's metadata. Monitors find the topic by it.
func WithDeadLetters(topic, metadata string) string {
	if topic == "" {
		return metadata
	}
	return deadLettersLabel + topic + " " + metadata
}

// CutDeadLetters is the reverse of WithDeadLetters.
func CutDeadLetters(metadata string) (topic, rest string) {
	if labelled, found := strings.CutPrefix(metadata, deadLettersLabel); found {
		topic, metadata, _ = strings.Cut(labelled, " ")
	}
	return topic, metadata
}

// Replaces reports whether a commit was made for an earlier topic of the same name. One that
// names no topic, as those of other clients and of tools do not, is believed. So is one that was
// mirrored: it names another cluster or, in version 1, lacks the leader epoch that the library gives.
func (t TopicIdentity) Replaces(metadata string, leaderEpoch int32) bool {
	_, metadata = CutDeadLetters(metadata)
	cluster, topic, _ := strings.Cut(metadata, topicLabel)
	if topic == "" || topic == t.TopicID.Stored() {
		return false
	}
	if cluster == "" {
		return leaderEpoch >= 0
	}
	return cluster == clusterLabel+t.ClusterID+" "
}
