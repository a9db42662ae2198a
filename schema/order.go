package schema

// Ordered reports whether the event's Time says anything about order. A time
// of receipt does not: a retry may be received days after a newer event.
func (e *Event) Ordered() bool {
	return e.TimeSource == TimeFromPayload
}

// Before is the ordering rule. It reports whether e is known to have happened
// before other, which takes a payload time in both. It is meaningful only for
// two events of one resource.
func (e *Event) Before(other *Event) bool {
	return e.Ordered() && other.Ordered() && e.Time.Before(other.Time)
}
