package bridge

import (
	"net/http"
	"time"
)

// SampleRequest returns the headers and the body of one of the provider's samples.
func (p *Provider) SampleRequest(sample Sample) (header http.Header, body []byte) {
	if p.SampleHeader != nil {
		header = p.SampleHeader(sample)
	}
	return header, p.Sample(sample)
}

// SampleEvents returns what the endpoint makes of one of its provider's samples.
func (e *Endpoint) SampleEvents(sample Sample) []Event {
	return e.Events(e.Provider.SampleRequest(sample))
}

// Events returns what the endpoint would make of a request that arrived now and was authentic.
func (e *Endpoint) Events(header http.Header, body []byte) []Event {
	return Parse(Payload{Endpoint: e, Body: body, Kept: e.Provider.Keep(header), Received: time.Now()})
}
