package schema

import "cmp"

// Resource is what an event is about: a payment, a subscription, a reward. The ordering
// rule compares two events only if their Resources are equal.
type Resource struct{ Scope, Family, Subject string }

// Resource returns what the event is about. One with no subject is a resource of its own.
func (e *Event) Resource() Resource {
	return Resource{cmp.Or(e.Scope, e.Provider), e.Family, cmp.Or(e.Subject, e.ID)}
}
