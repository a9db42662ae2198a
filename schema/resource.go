package schema

import "cmp"

// Resource is what an event is about: a payment, a subscription, a reward. The ordering
// rule compares two events only if their Resources are equal.
type Resource struct{ Scope, Family, Subject string }

// Unscoped reports whether the event is one that an earlier release published: with no
// scope, keyed by its subject, and with none of the attributes that say what it means for the money.
func (e *Event) Unscoped() bool { return e.Scope == "" && e.Subject != "" }

// Resource returns what the event is about. One with no subject is a resource of its own.
func (e *Event) Resource() Resource {
	return Resource{cmp.Or(e.Scope, e.Provider), e.Family, cmp.Or(e.Subject, e.ID)}
}
