package schema

import "slices"

// Latest sums up the events of one Resource, so that the next can be judged without them.
// The zero value has seen none. A value is never changed, and may be shared.
type Latest struct {
	// Positions are those that no other replaces. The ordering rule is a partial order, so there may be a few.
	Positions []Position
	// Repeated is set once an event has come again, too late to be a copy. The resource
	// may have gone back to an earlier state, so its stages no longer say what came first.
	Repeated bool
}

// replaces reports whether p is later than other, and says all that other does. Where only one
// of them has a status, the other may be about something else, such as a fee.
func (p Position) replaces(other Position) bool {
	return p.Compare(other) == OrderLater && (p.Status == "") == (other.Status == "")
}

// Judge says how an event stands to those summed up. It is stale if one of them replaces it,
// and of unknown order unless it is known to follow them all. A Stateless event is neither.
func (l Latest) Judge(e *Event) (stale, unknownOrder bool) {
	p := e.Position()
	switch {
	case e.Stateless:
		return false, false
	case !p.Known(), l.Repeated && p.Time.IsZero():
		return false, true
	case slices.ContainsFunc(l.Positions, func(other Position) bool { return other.replaces(p) }):
		return true, false
	}
	return false, slices.ContainsFunc(l.Positions, func(other Position) bool {
		return other.Fingerprint != p.Fingerprint && p.Compare(other) != OrderLater
	})
}

// With returns the sum with one more event.
func (l Latest) With(e *Event) Latest {
	if e.Stateless {
		return l
	}
	return l.WithPosition(e.Position())
}

// WithPosition is With, for an event of which only the position was kept.
func (l Latest) WithPosition(p Position) Latest {
	ties := 0
	for _, other := range l.Positions {
		tied := other.Rank(p) == 0 && (p.Status == "") == (other.Status == "")
		if tied {
			ties++
		}
		// Whatever ties with two events differs from one of them, so a third adds nothing.
		if other.replaces(p) || tied && (ties == 2 || other.Fingerprint == p.Fingerprint) {
			return l
		}
	}
	l.Positions = append(slices.DeleteFunc(slices.Clone(l.Positions), p.replaces), p)
	return l
}
