package bridge

import "net/http"

// SampleEvents returns what the endpoint makes of one of its provider's samples.
func (e *Endpoint) SampleEvents(sample Sample) []Event {
	var header http.Header
	if e.Provider.SampleHeader != nil {
		header = e.Provider.SampleHeader(sample)
	}
	return Parse(Payload{Endpoint: e, Body: e.Provider.Sample(sample), Kept: e.Provider.Keep(header), Received: sample.Time})
}
