package history

import (
	"slices"
	"time"

	"github.com/hookbus/hookbus/schema/payment"

	"github.com/hookbus/hookbus/bridge/kafka/headers"
	"github.com/hookbus/hookbus/schema"
)

// Step is one event of a timeline.
type Step struct {
	Delivery
	// Late is set where a consumer would get the event marked as stale.
	Late bool
	// UnknownOrder is set where nothing shows that it followed the resource's steps before it.
	UnknownOrder bool
	// Copies counts the further times that the bridge published the event.
	Copies int
	// Failures has the event's dead letters, among the topics that were read.
	Failures []headers.DeadLetter

	afterRepeat bool
}

func (s *Step) position() schema.Position {
	position := s.Event.Position()
	if s.afterRepeat {
		position.Stage = 0
	}
	return position
}

// isRepairedBy reports whether a copy was parsed again after the step's event, or is the unredacted one of the same repair.
func (s *Step) isRepairedBy(e *schema.Event) bool {
	order := e.Reparsed.Compare(s.Event.Reparsed)
	return order > 0 || order == 0 && !e.Reparsed.IsZero() && !e.Redacted
}

// At is when the event happened or, where the payload does not say, when it was received.
func (s *Step) At() time.Time {
	if s.Event.Ordered() || s.Event.RecordedTime.IsZero() {
		return s.Event.Time
	}
	return s.Event.RecordedTime
}

// track is a resource's events with a payload time, or those without. The
// ordering rule compares no others.
type track struct {
	schema.Resource
	timed bool
}

func (s *Step) track() track { return track{s.Event.Resource(), s.Event.Ordered()} }

// stepOverhead is about what a step takes in memory, besides its record.
const stepOverhead = 1 << 10

// Timeline is the distinct events among some records.
type Timeline struct {
	// MaxBytes bounds the size of the events that it holds.
	MaxBytes int
	// Omitted counts the later records for which there was no room.
	Omitted int
	// Unreadable counts the matching records that are not envelopes.
	Unreadable int

	steps []*Step
	size  int
	// byID has one step for each id, unless the id expires.
	byID   map[string][]*Step
	latest map[schema.Resource]schema.Latest
}

// Add takes the records in the order in which they were published.
func (t *Timeline) Add(d Delivery) {
	step, namesakes := (*Step)(nil), t.byID[d.Event.ID]
	if i := slices.IndexFunc(namesakes, func(s *Step) bool { return d.Event.IsCopy(s.Event.IDExpires) }); i >= 0 {
		step = namesakes[i]
	}
	switch {
	case step == nil:
		if t.size += len(d.Record.Value) + stepOverhead; t.size > t.MaxBytes {
			t.Omitted++
			return
		}
		step = t.newStep(d)
	case step.isRepairedBy(&d.Event):
		step.Event, step.Record.Value = d.Event, d.Record.Value
	case !d.Original():
	case !step.Original():
		step.Delivery = d
	case !step.join(&d) && d.Record.Topic == step.Record.Topic:
		step.Copies++
	}
	if letter := headers.ReadDeadLetter(d.Record.Headers); letter != nil && !slices.Contains(step.Failures, *letter) {
		step.Failures = append(step.Failures, *letter)
	}
}

func (t *Timeline) newStep(d Delivery) *Step {
	if t.byID == nil {
		t.byID, t.latest = map[string][]*Step{}, map[schema.Resource]schema.Latest{}
	}
	latest := t.latest[d.Event.Resource()]
	latest.Repeated = latest.Repeated || len(t.byID[d.Event.ID]) > 0
	step := &Step{Delivery: d, afterRepeat: latest.Repeated && !d.Event.Ordered()}
	step.Late, _ = latest.Judge(&d.Event)
	t.latest[d.Event.Resource()] = latest.With(&d.Event)
	t.byID[d.Event.ID], t.steps = append(t.byID[d.Event.ID], step), append(t.steps, step)
	return step
}

// Steps returns the events in an order that the ordering rule allows. Where the
// rule is silent, they are placed by At.
func (t *Timeline) Steps() []*Step {
	steps := slices.SortedStableFunc(slices.Values(t.steps), func(a, b *Step) int { return a.At().Compare(b.At()) })
	// Each track's events change places among themselves.
	tracks := map[track][]*Step{}
	for _, step := range steps {
		if step.position().Known() {
			tracks[step.track()] = append(tracks[step.track()], step)
		}
	}
	for _, members := range tracks {
		slices.SortStableFunc(members, func(a, b *Step) int { return a.position().Rank(b.position()) })
	}
	before := map[schema.Resource]schema.Latest{}
	for i, step := range steps {
		if key := step.track(); step.position().Known() {
			step, tracks[key] = tracks[key][0], tracks[key][1:]
		}
		latest := before[step.Event.Resource()]
		latest.Repeated = step.afterRepeat
		_, step.UnknownOrder = latest.Judge(&step.Event)
		steps[i], before[step.Event.Resource()] = step, latest.With(&step.Event)
	}
	return steps
}

// Payments folds the steps that belong to any.
func Payments(steps []*Step) []payment.Payment {
	events := make([]schema.Event, len(steps))
	for i, step := range steps {
		events[i] = step.Event
	}
	return payment.Fold(events...)
}

// Current returns, of one resource's steps in order, the last that has a status,
// or else the last. It is certain unless another may be later.
func Current(steps []*Step) (current *Step, certain bool) {
	stated := slices.DeleteFunc(slices.Clone(steps), func(s *Step) bool { return s.Event.Status == "" })
	if len(stated) == 0 {
		stated = steps
	}
	current = stated[len(stated)-1]
	return current, len(stated) == 1 || !current.UnknownOrder
}
