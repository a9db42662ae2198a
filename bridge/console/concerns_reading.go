package console

import (
	"cmp"
	"slices"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/console/activity"
	"github.com/hookbus/hookbus/bridge/kafka/groups"
)

// deadLettersFor is how long a dead letter is a concern. Nothing shows whether somebody has dealt with it.
const deadLettersFor = 24 * time.Hour

func (s *status) ofTopics(all *concerns) {
	for _, t := range s.Topics {
		switch {
		case t.Missing && t.Role == roleDeadLetters:
			all.add(weakened, "Run hookbus topics apply.", "The topic %s does not exist.", t.Name)
		case t.Missing:
			all.add(stopped, "Run hookbus topics apply.", "The topic %s does not exist.", t.Name)
		case t.unread:
			all.add(unknown, "", "The console is still reading %s.", t.Name)
		case t.Forbidden:
			all.add(unknown, "Let the bridge's Kafka user read it.", "The dead-letter topic %s cannot be read.", t.Name)
		case t.Role == roleDeadLetters && s.Now.Sub(t.Newest) < deadLettersFor:
			c := all.add(weakened, "Correct the handler, and run hookbus redeliver --dead-letters. This is listed for a day.", "%s has %s.", t.Name, count(t.Records, "dead letter"))
			c.Last, c.Link = t.Newest, eventsLink("topic", t.Name)
		}
	}
}

func (s *status) ofGroups(all *concerns) {
	for _, g := range s.Groups {
		before := len(*all)
		who, look := "Group "+g.Group, "Read its log: its service may be failing, or too slow."
		if g.Group == s.syncGroup {
			who, look = "sync, which keeps the payments' states,", "Run hookbus check --sync, and read its log."
		}
		if g.Expired > 0 {
			all.add(losing, "Get them from the provider with hookbus backfill, and raise the retention.",
				"%s has lost %s of %s to retention.", who, count(g.Expired, "record"), g.Topic).Link = backlogLink
		}
		switch {
		case g.State == groups.Behind:
			all.add(stopped, look, "%s has had %s of %s waiting for over a minute.", who, count(g.Overdue, "record"), g.Topic).Link = backlogLink
		case g.State == groups.NotCommitted:
			all.add(weakened, look, "%s has no commit for %s of %s, so it may be stuck.", who, count(g.Uncommitted, "record"), g.Topic).Link = backlogLink
		case g.State == groups.NotRunning && g.Lag > 0:
			all.add(weakened, "Start it, or delete the group if it is no longer used.", "%s is not running, and is %s behind in %s.", who, count(g.Lag, "record"), g.Topic).Link = backlogLink
		}
		for i := before; i < len(*all); i++ {
			(*all)[i].OfTables = g.Group == s.syncGroup
		}
	}
}

func (s *status) ofSync(all *concerns) {
	isSync := func(g groups.Lag) bool { return g.Group == s.syncGroup }
	told := slices.ContainsFunc(s.Groups, func(g groups.Lag) bool { return isSync(g) && (g.Members > 0 || g.Lag > 0) })
	if s.Groups != nil && !told && (s.Database || slices.ContainsFunc(s.Groups, isSync)) {
		all.add(weakened, "Start hookbus sync.", "sync is not running, so the payments' states stand still, and missed webhooks go unnoticed.").OfTables = true
	}
	for _, e := range s.Endpoints {
		s.ofAsking(all, e.Name)
	}
}

func (s *status) ofAsking(all *concerns, endpoint string) {
	series := func(outcome bridge.Outcome, task string) *activity.Series {
		return cmp.Or(s.asking[activity.Labels{Endpoint: endpoint, Outcome: outcome, Reason: task}], new(activity.Series))
	}
	missed := series(activity.Missed, "")
	if _, total := missed.PerMinute(s.Now); total > 0 {
		c := all.add(weakened, "They are made up for. Find the cause in the provider's log of deliveries.",
			"%s: %s came only from the provider's API, so webhooks are being lost.", endpoint, count(total, "event"))
		c.Last, c.Link = missed.Last, eventsLink("endpoint", endpoint)
	}
	var worst *activity.Series
	for labels, failed := range s.asking {
		_, lately := failed.PerMinute(s.Now)
		if labels.Endpoint == endpoint && (labels.Outcome == activity.KeyRefused || labels.Outcome == activity.AskFailed) && lately > 0 &&
			failed.Last.After(series(activity.Asked, labels.Reason).Last) && (worst == nil || failed.Last.After(worst.Last)) {
			worst = failed
		}
	}
	if worst != nil {
		what := map[bridge.Outcome]string{activity.KeyRefused: "refuses the API key", activity.AskFailed: "cannot be asked"}[worst.Outcome]
		all.add(weakened, "Run hookbus check --sync.", "%s: the provider %s, so missed webhooks go unnoticed.", endpoint, what).Last = worst.Last
	}
}
