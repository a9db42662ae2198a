package admin

import "fmt"

// Action is what corrects a drift.
type Action string

// The actions.
const (
	Create Action = "create"
	Alter  Action = "alter"
	// AddPartitions moves keys, so that a resource's events no longer share a partition.
	AddPartitions Action = "add_partitions"
	// ShortenRetention makes Kafka delete the older events.
	ShortenRetention Action = "shorten_retention"
	// Grant is for a topic that this Kafka user may not see. It is left to an operator.
	Grant Action = "grant"
	// Manual is left to an operator.
	Manual Action = "manual"
)

// Drift is one way in which a topic differs from its declaration.
type Drift struct {
	Topic   string `json:"topic"`
	Action  Action `json:"action"`
	Setting string `json:"setting,omitempty"`
	Have    string `json:"have,omitempty"`
	Want    string `json:"want,omitempty"`
	// Risk says how the drift could lose events, if it could.
	Risk string `json:"risk,omitempty"`
	// Refusal says why Kafka turned the action down, if it was tried.
	Refusal string `json:"refusal,omitempty"`
}

// Blocks reports whether nothing may be published to the topic.
func (d Drift) Blocks() bool { return d.Risk != "" || d.Action == Create || d.Action == Grant }

// String describes the drift and its remedy.
func (d Drift) String() string {
	switch {
	case d.Action == Grant:
		return d.Topic + ": this Kafka user has no right to the topic; grant it Write"
	case d.Action == Create && d.Refusal != "":
		return d.Topic + " cannot be created: " + d.Refusal
	case d.Action == Create:
		return d.Topic + " does not exist; run `hookbus topics apply`"
	}
	text := fmt.Sprintf("%s has %s=%s, not %s", d.Topic, d.Setting, d.Have, d.Want)
	if d.Risk != "" {
		text += ", so " + d.Risk
	}
	switch {
	case d.Refusal != "":
		return text + "; Kafka refused the change: " + d.Refusal
	case d.Action == Alter:
		return text + "; run `hookbus topics apply`"
	case d.Action == AddPartitions:
		return text + "; run `hookbus topics apply --add-partitions`, which moves keys"
	case d.Action == ShortenRetention:
		return text + "; declare what it has in topics.yaml, or run `hookbus topics apply --shorten-retention`, which deletes events"
	case d.Setting == replication:
		return text + "; reassign its partitions with Kafka's tools, or declare what it has in topics.yaml"
	}
	return text + "; declare what it has in topics.yaml"
}

// sameAs reports whether two drifts are about the same thing.
func (d Drift) sameAs(other Drift) bool {
	return d.Topic == other.Topic && d.Action == other.Action && d.Setting == other.Setting
}
