package forward

import (
	"fmt"
	"slices"
	"time"

	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/bridge/topics"
)

// ChooseTopics gives the topics in config their whole names, and has the group
// remember events for as long as those topics keep them.
func ChooseTopics(config *consumer.Config, declared topics.Set, existing topics.Existing) (err error) {
	if config.Topics, err = existing.Choose(config.Topics); err != nil {
		return err
	}
	for _, topic := range declared {
		if slices.Contains(config.Topics, topic.Name) { // The group remembers an event for as long as it can be replayed.
			config.Remember = max(config.Remember, topic.Retention, 30*24*time.Hour)
		}
	}
	if config.DeadLetterTopic == "" {
		return nil
	}
	chosen, err := existing.Choose([]string{config.DeadLetterTopic})
	if err != nil {
		return err
	}
	if config.DeadLetterTopic = chosen[0]; existing.Reserved(config.DeadLetterTopic) {
		return fmt.Errorf("--dead-letter-topic: hookbus publishes to %s; give a topic of the group's own", config.DeadLetterTopic)
	}
	return nil
}
