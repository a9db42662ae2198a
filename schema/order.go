package schema

import (
	"cmp"
	"hash/crc32"
	"time"
)

// MaxClockSkew is how far after its receipt a payload's time may lie. A later
// one cannot be true, and would make every real event look older.
const MaxClockSkew = 24 * time.Hour

// Order is how one event stands to another of the same Resource.
type Order int

const (
	// OrderUnknown means that nothing says which of the two happened first.
	OrderUnknown Order = iota
	// OrderEarlier means that the event happened before the other.
	OrderEarlier
	// OrderLater means that the event happened after the other.
	OrderLater
)

// Position is all that the ordering rule needs to know of an event, so that it
// can be remembered in the event's place.
type Position struct {
	// Time is the payload's time, or zero where there is none.
	Time time.Time
	// Stage is 0 where there is none.
	Stage  int32
	Status string
	// Fingerprint is a checksum of the id, by which an event is known when it comes again.
	Fingerprint uint32
}

// Known reports whether the position has a payload time or a stage. Without
// either, its order against every other is unknown.
func (p Position) Known() bool { return !p.Time.IsZero() || p.Stage != 0 }

// Compare is the ordering rule, for two events of one Resource.
// Payload times that differ decide. Where they are equal, or neither event has
// one, stages that differ decide. It is a partial order: sort by Rank.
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
	}
	return OrderUnknown
}

// Rank is a total order for sorting, as cmp.Compare gives, that never contradicts Compare.
func (p Position) Rank(other Position) int {
	return cmp.Or(p.Time.Compare(other.Time), cmp.Compare(p.Stage, other.Stage))
}

// Position returns the event's place in its resource's history.
func (e *Event) Position() Position {
	position := Position{Stage: e.Stage, Status: e.Status, Fingerprint: crc32.ChecksumIEEE([]byte(e.ID))}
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

// NotBefore returns the earliest time at which the event can have happened, or zero if nothing says.
func (e *Event) NotBefore() time.Time {
	switch {
	case e.Ordered() && !e.RecordedTime.IsZero() && e.RecordedTime.Before(e.Time):
		return e.RecordedTime // The provider's clock is ahead.
	case e.Ordered():
		return e.Time
	case !e.IDExpires.IsZero():
		retries := e.IDExpires.Sub(e.RecordedTime) - RetryGrace
		return e.RecordedTime.Add(-retries)
	}
	return time.Time{}
}

// Before reports whether e is known to have happened before other, an event of
// the same Resource.
func (e *Event) Before(other *Event) bool {
	return e.Position().Compare(other.Position()) == OrderEarlier
}
