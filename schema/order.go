package schema

import (
	"cmp"
	"time"
)

// MaxClockSkew is how far after its receipt a payload's time may lie. A later
// one cannot be true, and would make every real event look older.
const MaxClockSkew = 24 * time.Hour

// Order is how one event stands to another of the same family and subject.
type Order int

const (
	// OrderUnknown means that nothing says which of the two happened first.
	OrderUnknown Order = iota
	// OrderEarlier means that the event happened before the other.
	OrderEarlier
	// OrderLater means that the event happened after the other.
	OrderLater
	// OrderSame means that neither is known to be first, but both report the same status.
	OrderSame
)

// Position is all that the ordering rule needs to know of an event, so that it
// can be remembered in the event's place.
type Position struct {
	// Time is the payload's time, or zero where there is none.
	Time time.Time
	// Stage is 0 where there is none.
	Stage  int32
	Status string
}

// Known reports whether the position has a payload time or a stage. Without
// either, its order against every other is unknown.
func (p Position) Known() bool { return !p.Time.IsZero() || p.Stage != 0 }

// Compare is the ordering rule, for two events of one family and subject.
// Payload times that differ decide. Where they are equal, or neither event has
// one, stages that differ decide. It is a partial order: do not sort by it.
func (p Position) Compare(other Position) Order {
	sign := 0
	if p.Time.IsZero() == other.Time.IsZero() {
		if sign = p.Time.Compare(other.Time); sign == 0 && p.Stage != 0 && other.Stage != 0 {
			sign = cmp.Compare(p.Stage, other.Stage)
		}
	}
	switch {
	case sign < 0:
		return OrderEarlier
	case sign > 0:
		return OrderLater
	case p.Known() && other.Known() && p.Status != "" && p.Status == other.Status:
		return OrderSame
	}
	return OrderUnknown
}

// Position returns the event's place in its resource's history.
func (e *Event) Position() Position {
	position := Position{Stage: e.Stage, Status: e.Status}
	if e.Ordered() {
		position.Time = e.Time
	}
	return position
}

// Ordered reports whether the event's Time says anything about order. A time
// of receipt does not, as a retry may be received days after a newer event, nor
// does a payload time that is more than MaxClockSkew after receipt.
func (e *Event) Ordered() bool {
	return e.TimeSource == TimeFromPayload && (e.RecordedTime.IsZero() || e.Time.Sub(e.RecordedTime) <= MaxClockSkew)
}

// Before reports whether e is known to have happened before other, an event of
// the same family and subject.
func (e *Event) Before(other *Event) bool {
	return e.Position().Compare(other.Position()) == OrderEarlier
}
