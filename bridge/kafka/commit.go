package kafka

import "strings"

// topicIDLabel begins a commit's metadata. Kafka stores it, so it can never change.
const topicIDLabel = "topic-id="

// CommitMetadata names the topic that an offset belongs to, by its id in hexadecimal.
func CommitMetadata(topicID string) string { return topicIDLabel + topicID }

// NamesAnotherTopic reports whether a commit was made for an earlier topic of the
// same name. One that names no topic, as those of other clients and of tools do not, is believed.
func NamesAnotherTopic(metadata, topicID string) bool {
	id, labelled := strings.CutPrefix(metadata, topicIDLabel)
	return labelled && id != "" && id != topicID
}
