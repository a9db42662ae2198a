package console

import (
	"fmt"
	"slices"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/console/activity"
)

// down says for which of the running replicas a server is down, or "" for none.
func (s *status) down(up func(activity.Replica) bool) string {
	switch n := len(slices.DeleteFunc(slices.Clone(s.Replicas), up)); n {
	case 0:
		return ""
	case len(s.Replicas):
		return "down"
	default:
		return fmt.Sprintf("down for %d of %d replicas", n, len(s.Replicas))
	}
}

func (s *status) kafkaDown() string { return s.down(func(r activity.Replica) bool { return r.Kafka }) }
func (s *status) redisDown() string { return s.down(func(r activity.Replica) bool { return r.Redis }) }

func (s *status) ofServers(all *concerns) {
	const check = "Run hookbus check, and bring it back."
	switch kafka := s.kafkaDown(); {
	case kafka == "":
	case !s.Buffer.Enabled || s.Buffer.Error != "" || s.redisDown() != "":
		all.add(losing, check, "Kafka is %s, and nothing can be buffered. Events depend on the providers' retries.", kafka)
	default:
		all.add(stopped, check, "Kafka is %s. Deliveries are buffered and answered 503.", kafka)
	}
	if redis := s.redisDown(); redis != "" {
		all.add(weakened, check, "Redis is %s. Duplicates may be published, and nothing can be buffered.", redis)
	}
	for _, r := range s.silent {
		all.add(stopped, "Restart it, and see that your load balancer sends it nothing.",
			"The replica on %s has not been heard from: it hangs, has crashed, or cannot reach Redis.", r.Host).Last = r.Posted
	}
	for _, r := range s.Replicas {
		if r.ReloadFailed {
			all.add(weakened, "Run hookbus check on the new one.", "The replica on %s refused a new configuration, and runs on the old one.", r.Host)
		}
	}
}

func (s *status) ofEndpoints(all *concerns) {
	for _, e := range s.Endpoints {
		for _, p := range e.Problems {
			what := count(p.Count, "delivery")
			if p.Count == 0 {
				what = "earlier deliveries"
			}
			h, next := s.weigh(e, &p)
			all.add(h, next, "%s: %s %s.", e.Name, what, p.Text).Last = p.Last
		}
	}
}

// weigh returns the harm of an endpoint's problem, and the next step.
func (s *status) weigh(e *endpoint, p *problem) (harm, string) {
	backfill := "If the provider has given up on any, have it send them again, or run hookbus backfill --endpoint " + e.Name + "."
	switch buffered := p.Reason == activity.Buffered; {
	case p.Over && buffered:
		return past, "Kafka has them now."
	case p.Over && p.Outcome == bridge.Rejected:
		return past, "It has accepted deliveries since."
	case p.Over:
		return past, backfill
	case p.Outcome == bridge.Quarantined:
		return weakened, "No consumer gets them. Look at the quarantine, correct the declaration, and run hookbus redrive."
	case p.Outcome == bridge.TooLarge:
		return weakened, "If they are the provider's, raise limits.body."
	case p.Outcome == bridge.Rejected && p.Reason == bridge.ReasonMismatch && p.Last.After(e.lastAccepted):
		return losing, "Compare its secret with the provider's. To publish what was kept, add the right one. Without buffer.keys, leave the old one beside it."
	case p.Outcome == bridge.Rejected && p.Last.After(e.lastAccepted):
		return losing, "Compare its settings with the provider's, as hookbus verify does."
	case p.Outcome == bridge.Rejected:
		return weakened, "Others are accepted, so look for a second sender, or a replica with another secret."
	case p.Reason == activity.BufferFull:
		return losing, "Bring Kafka back, or raise buffer.max. " + backfill
	case !buffered:
		return losing, "Run hookbus check. " + backfill
	case s.kafkaDown() != "":
		return stopped, "They are published when Kafka is back."
	}
	return stopped, "If they do not leave the buffer, run hookbus check: a topic may be missing or unsafe."
}

func (s *status) ofBuffer(all *concerns) {
	var waiting, stuck int64
	for _, queue := range s.Buffer.Endpoints {
		waiting, stuck = waiting+queue.Events-queue.Stuck, stuck+queue.Stuck
	}
	if stuck > 0 {
		all.add(losing, "Put back the key or the declaration that stored them; hookbus buffer lists them.",
			"%s in the buffer cannot be opened, and will never be published as things are.", count(stuck, "event")).Link = backlogLink
	}
	if left := s.Buffer.LeftBehind(); left > 0 {
		all.add(losing, "Run hookbus buffer to see where, and then hookbus buffer publish.", "A change of configuration has left %s behind.", count(left, "buffered event"))
	}
	if waiting > 0 {
		all.add(weakened, "They are published as soon as Kafka takes them.", "The buffer holds %s.", count(waiting, "event")).Link = backlogLink
	}
	if s.Buffer.Enabled && s.Buffer.Error != "" && s.redisDown() == "" {
		all.add(weakened, "Run hookbus check.", "The buffer is not working, so an outage of Kafka could lose events.").Link = backlogLink
	}
	if kept := s.Buffer.Rejected; kept > 0 {
		all.add(past, "They are published if a new secret verifies them within four days. Without buffer.keys, that needs the old secret too.", "Kept in case a secret is wrong: %s.", count(kept, "rejected request"))
	}
}
