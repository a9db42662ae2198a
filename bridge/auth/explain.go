package auth

import (
	"bytes"
	"crypto/hmac"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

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
	own := m.hmac
	if own == nil {
		return Explanation{Cause: "no_hmac", Detail: "This endpoint has no hmac method, so there is no signature to check."}
	}
	signature, err := own.presented(header)
	if err != nil {
		return Explanation{Cause: "header", Detail: "There is no signature to check: " + err.Error() + "."}
	}
	timestamp := header.Get(own.scheme.TimestampHeader)
	if place := own.match(signature, own.layout, timestamp, body); place > 0 {
		return Explanation{Match: true, Detail: fmt.Sprintf("The signature matches hmac.secrets[%d].", place-1)}
	}

	for _, name := range slices.Sorted(maps.Keys(endpoints)) {
		if other := endpoints[name].hmac; other != nil && other.match(signature, own.layout, timestamp, body) > 0 {
			return Explanation{Cause: "other_endpoint", Detail: fmt.Sprintf(
				"It was signed with a secret of the endpoint %q. Check the URL and the secret set at the provider.", name)}
		}
	}
	for _, value := range own.secrets {
		for _, ending := range []secret.Value{"\n", "\r\n", " "} {
			if hmac.Equal(signature, newKey(value+ending).digest(own.layout, timestamp, body)) {
				return Explanation{Cause: "secret_newline", Detail: "The sender's copy of the secret has a trailing newline or space. Enter it again there."}
			}
		}
	}
	for _, other := range layouts() {
		if (timestamp != "" || !other.hasTimestamp()) && own.match(signature, other, timestamp, body) > 0 {
			return Explanation{Cause: "layout", Detail: fmt.Sprintf("The signed bytes have a different timestamp layout. Set hmac.signed: %q.", other)}
		}
	}
	for _, original := range originals(body) {
		if own.match(signature, own.layout, timestamp, original.body) > 0 {
			return Explanation{Cause: original.cause, Detail: original.detail + " Whatever lies between the provider and hookbus must pass the bytes on unchanged."}
		}
	}
	return Explanation{Cause: "unknown", Detail: "No configured secret matches, even allowing for the usual changes. " +
		"The secret differs from the provider's (sandbox and live have their own), or the body was altered."}
}

// layouts lists the ways in which a timestamp is commonly signed with a body.
func layouts() []layout {
	all := []layout{{}}
	for _, separator := range []string{".", "", ":", ",", ";", "|", "-", "_", " ", "\n"} {
		all = append(all, layout{before: timestampMark + separator}, layout{after: separator + timestampMark})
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
