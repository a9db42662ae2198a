package provider

import (
	"net/http"
	"net/url"
	"strings"
)

// MaxKept is how many values a provider may keep beside a body. It bounds the envelope.
const MaxKept = 8

// KeptBatch marks, in Kept, a payload that is one item of a batch. With a dot and a
// path, it names a value of that batch.
const KeptBatch = "batch"

// Kept is what a payload's events depend on besides its body, written as a URL's
// query is: the headers that identify them, by their names in lower case, and what
// an item needs of the batch that it came in. It never has a credential.
type Kept string

// Keep returns the headers that the provider's events depend on. One that has
// several names is kept under the first.
func (p *Provider) Keep(header http.Header) (kept Kept) {
	for _, name := range p.Headers {
		kept = kept.With(strings.ToLower(name[0]), name.Get(header))
	}
	return kept
}

// With adds a value, if it is fit to be an attribute.
func (k Kept) With(name, value string) Kept {
	if !Fit(value) {
		return k
	}
	if k != "" {
		k += "&"
	}
	return k + Kept(name+"="+url.QueryEscape(value))
}

// Get returns a value, or "".
func (k Kept) Get(name string) string {
	for pair := range strings.SplitSeq(string(k), "&") {
		if key, value, _ := strings.Cut(pair, "="); key == name {
			value, _ = url.QueryUnescape(value) // It is "" after an error.
			return value
		}
	}
	return ""
}
