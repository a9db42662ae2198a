package kafka

import (
	"encoding/base64"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// MetadataRequest asks for the brokers and the named topics. Unlike kadm's
// request, it is never answered from a cache, and does not fail as a whole
// where one topic is forbidden.
func MetadataRequest(topics []string) *kmsg.MetadataRequest {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = make([]kmsg.MetadataRequestTopic, len(topics)) // nil would ask for all.
	for i := range topics {
		request.Topics[i].Topic = &topics[i]
	}
	return request
}

// TopicID spells a topic's id as Kafka's tools do. It is empty for a broker
// that gives none, as those before Kafka 2.8.
func TopicID(id [16]byte) string {
	if id == [16]byte{} {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString(id[:])
}

// Text returns a string that the protocol may leave out, or "".
func Text(nullable *string) string {
	if nullable == nil {
		return ""
	}
	return *nullable
}
