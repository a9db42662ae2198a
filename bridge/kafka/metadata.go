package kafka

import (
	"encoding/base64"
	"encoding/hex"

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

// TopicID tells a topic from an earlier one of the same name. It is zero for a
// broker that gives none, as those before Kafka 2.8.
type TopicID [16]byte

// String spells the id as Kafka's tools do, and a zero one as "".
func (id TopicID) String() string { return id.spell(base64.RawURLEncoding.EncodeToString) }

// Stored spells it as commits and the consumer's Redis keys have it, which can never change.
func (id TopicID) Stored() string { return id.spell(hex.EncodeToString) }

func (id TopicID) spell(encode func([]byte) string) string {
	if id == (TopicID{}) {
		return ""
	}
	return encode(id[:])
}

// Text returns a string that the protocol may leave out, or "".
func Text(nullable *string) string {
	if nullable == nil {
		return ""
	}
	return *nullable
}
