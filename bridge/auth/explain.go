package auth

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge/internal/secret"
)

// Explanation says why a signature does or does not match.
type Explanation struct {
	Match bool `json:"match"`
	// Cause names the reason for a mismatch, for programs.
	Cause  string `json:"cause,omitempty"`
	Detail string `json:"detail"`
}

// Explain checks a captured delivery's signature and, if it does not match,
// looks for the change that would make it. The endpoints, by name, lend their
// secrets to the search. The age of a timestamp is not judged.
func (m *Methods) Explain(header http.Header, body []byte, endpoints map[string]*Methods) Explanation {
	explanation := Explanation{Cause: "no_hmac", Detail: "This endpoint has neither hmac nor signature, so there is no signature to check."}
	for _, own := range m.signatures {
		if explanation = own.explain(header, body, endpoints); !explanation.Match {
			break
		}
	}
	return explanation
}

func (m *signatureMethod) explain(header http.Header, body []byte, endpoints map[string]*Methods) Explanation {
	var place int
	var tried *check
	err := m.any(func(c *check) (err error) {
		if place, err = m.match(c, c.message(header, body, m.url)); reasonOf(err) == reasonMismatch {
			tried = c
		}
		return err
	})
	switch {
	case err == nil:
		return Explanation{Match: true, Detail: fmt.Sprintf("The signature matches %s[%d].", m.option, place-1)}
	case tried == nil:
		return Explanation{Cause: "header", Detail: "There is no signature to check: " + err.Error() + "."}
	}

	for _, name := range slices.Sorted(maps.Keys(endpoints)) {
		for _, other := range endpoints[name].signatures {
			if tried.withKeys(other.values, "").fits(header, body, m.url) {
				return Explanation{Cause: "other_endpoint", Detail: fmt.Sprintf(
					"It was signed with a secret of the endpoint %q. Check the URL and the secret set at the provider.", name)}
			}
		}
	}
	for _, ending := range []string{"\n", "\r\n", " "} {
		if tried.withKeys(m.values, ending).fits(header, body, m.url) {
			return Explanation{Cause: "secret_newline", Detail: "The sender's copy of the secret has a trailing newline or space. Enter it again there."}
		}
	}
	if tried.Adjustable {
		for _, layout := range layouts() {
			if other := *tried; other.adjust(layout) == nil && other.fits(header, body, m.url) {
				return Explanation{Cause: "layout", Detail: fmt.Sprintf("The signed bytes have a different timestamp layout. Set hmac.signed: %q.", layout)}
			}
		}
	}
	if m.url != "" {
		for _, url := range []string{m.url + "/", strings.TrimSuffix(m.url, "/")} {
			if tried.fits(header, body, url) {
				return Explanation{Cause: "url", Detail: fmt.Sprintf("The provider signs another spelling of the address. Set url: %q.", url)}
			}
		}
	}
	for _, original := range originals(body) {
		if tried.fits(header, original.body, m.url) {
			return Explanation{Cause: original.cause, Detail: original.detail + " Whatever lies between the provider and hookbus must pass the bytes on unchanged."}
		}
	}
	detail := "No configured secret matches, even allowing for the usual changes. " +
		"The secret differs from the provider's (sandbox and live have their own), or the body was altered."
	if m.url != "" {
		detail += " Or url is not the address that is registered with the provider."
	}
	return Explanation{Cause: "unknown", Detail: detail}
}

// withKeys returns the check with other keys, less those that it cannot read.
func (c *check) withKeys(values []secret.Value, ending string) *check {
	other := &check{Scheme: c.Scheme}
	for _, value := range values {
		if key, err := c.Key.Parse(string(value) + ending); err == nil {
			other.keys = append(other.keys, key)
		}
	}
	return other
}

func (c *check) fits(header http.Header, body []byte, url string) bool {
	_, err := c.match(c.message(header, body, url))
	return err == nil
}

// layouts lists the ways in which a timestamp is commonly signed with a body.
func layouts() []string {
	all := []string{"{body}"}
	for _, separator := range []string{".", "", ":", ",", ";", "|", "-", "_", " ", "\n"} {
		all = append(all, "{timestamp}"+separator+"{body}", "{body}"+separator+"{timestamp}")
	}
	return all
}

type original struct {
	cause, detail string
	body          []byte
}

// originals lists what a body may have been before something tidied it.
func originals(body []byte) []original {
	lf, crlf := []byte("\n"), []byte("\r\n")
	trimmed, unix := bytes.TrimRight(body, "\r\n"), bytes.ReplaceAll(body, crlf, lf)
	all := []original{
		{"trailing_newline", "A trailing newline was added to the body after it was signed.", trimmed},
		{"trailing_newline", "The signed body had a trailing newline, which was lost or changed.", slices.Concat(trimmed, lf)},
		{"trailing_newline", "The signed body had a trailing newline, which was lost or changed.", slices.Concat(trimmed, crlf)},
		{"line_endings", "The body's line endings were changed to CRLF.", unix},
		{"line_endings", "The body's line endings were changed from CRLF.", bytes.ReplaceAll(unix, lf, crlf)},
		{"byte_order_mark", "A byte-order mark was added to the body.", bytes.TrimPrefix(body, []byte("\uFEFF"))},
	}
	for _, style := range [][]jsontext.Options{
		{},
		{jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true)},
		{jsontext.WithIndent("  ")}, {jsontext.WithIndent("    ")}, {jsontext.WithIndent("\t")},
	} {
		for _, content := range []jsontext.Options{
			jsontext.PreserveRawStrings(true), jsontext.PreserveRawStrings(false), jsontext.EscapeForHTML(true), jsontext.ReorderRawObjects(true),
		} {
			if text, err := jsontext.AppendFormat(nil, body, append(slices.Clip(style), content)...); err == nil {
				const detail = "The body was re-serialised: the signature matches the same JSON written another way."
				all = append(all, original{"reserialised", detail, text}, original{"reserialised", detail, slices.Concat(text, lf)})
			}
		}
	}
	return all
}
