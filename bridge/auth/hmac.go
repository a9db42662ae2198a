package auth

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/secret"
)

// HMAC is an HMAC-SHA256 signature over the raw body.
type HMAC struct {
	Secrets []secret.Value `mapstructure:"secrets"`
	// Signed lays out the signed bytes from {body} and {timestamp}. The default is "{body}".
	Signed string `mapstructure:"signed"`
	// Tolerance is how far a signed timestamp may be from now. The default of
	// two hours outlasts Paylead's retries, which may not be signed anew.
	Tolerance time.Duration `mapstructure:"tolerance"`
}

// layout is the text around the body in the signed bytes.
type layout struct{ before, after string }

const timestampMark = "{timestamp}"

func (l layout) String() string { return l.before + "{body}" + l.after }

func (l layout) hasTimestamp() bool {
	return strings.Contains(l.before, timestampMark) || strings.Contains(l.after, timestampMark)
}

// key computes digests with one secret. It recycles its keyed states, which
// cost as much to set up as a short body does to hash.
type key struct{ states sync.Pool }

func newKey(value secret.Value) *key {
	return &key{sync.Pool{New: func() any { return hmac.New(sha256.New, []byte(value)) }}}
}

// digest is the one definition of the signed bytes.
func (k *key) digest(l layout, timestamp string, body []byte) []byte {
	mac := k.states.Get().(hash.Hash)
	defer k.states.Put(mac)
	mac.Reset()
	mac.Write([]byte(strings.ReplaceAll(l.before, timestampMark, timestamp)))
	mac.Write(body)
	mac.Write([]byte(strings.ReplaceAll(l.after, timestampMark, timestamp)))
	return mac.Sum(nil)
}

type hmacMethod struct {
	scheme    bridge.Signature
	secrets   []secret.Value
	keys      []*key
	layout    layout
	tolerance time.Duration
}

func (o *HMAC) build(scheme bridge.Signature) (*hmacMethod, error) {
	if err := requireSecrets(o.Secrets); err != nil {
		return nil, fmt.Errorf(".secrets%w", err)
	}
	m := &hmacMethod{scheme: scheme, secrets: o.Secrets, tolerance: cmp.Or(o.Tolerance, 2*time.Hour)}
	var hasBody bool
	m.layout.before, m.layout.after, hasBody = strings.Cut(cmp.Or(o.Signed, "{body}"), "{body}")
	switch {
	case !hasBody:
		return nil, errors.New(`.signed: must include {body}, or a signature would fit any body; try "{timestamp}.{body}"`)
	case strings.ContainsAny(strings.ReplaceAll(m.layout.before+m.layout.after, timestampMark, ""), "{}"):
		return nil, errors.New(".signed: may hold {body} once, {timestamp} and plain text, but nothing else in braces")
	case m.layout.hasTimestamp() && scheme.TimestampHeader == "":
		return nil, errors.New(".signed: this provider sends no timestamp; remove the key")
	case o.Tolerance != 0 && !m.layout.hasTimestamp():
		return nil, errors.New(".tolerance: has no effect unless signed includes {timestamp}; set signed, or remove this key")
	}
	for _, value := range o.Secrets {
		m.keys = append(m.keys, newKey(value))
	}
	return m, nil
}

// presented decodes the signature. Like Yuno's own plugins it takes base64 or
// hex, with or without "sha256=": each is the same 32 bytes.
func (m *hmacMethod) presented(header http.Header) ([]byte, error) {
	text := strings.TrimPrefix(header.Get(m.scheme.Header), "sha256=")
	if text == "" {
		return nil, reject("signature_missing", "the ", m.scheme.Header, " header is missing")
	}
	decode := base64.StdEncoding.DecodeString
	if len(text) == hex.EncodedLen(sha256.Size) {
		decode = hex.DecodeString
	}
	signature, err := decode(text)
	if err != nil || len(signature) != sha256.Size {
		return nil, reject("signature_malformed", "the ", m.scheme.Header, " header is not an HMAC-SHA256 in base64 or hex")
	}
	return signature, nil
}

// match returns the place of the secret that made the signature, from 1, or 0.
func (m *hmacMethod) match(signature []byte, l layout, timestamp string, body []byte) int {
	for i, key := range m.keys {
		if hmac.Equal(signature, key.digest(l, timestamp, body)) {
			return i + 1
		}
	}
	return 0
}

func (m *hmacMethod) screen(a *attempt) error {
	_, err := m.presented(a.HTTP.Header)
	return err
}

func (m *hmacMethod) verify(_ context.Context, a *attempt) error {
	signature, err := m.presented(a.HTTP.Header)
	if err != nil {
		return err
	}
	timestamp := a.HTTP.Header.Get(m.scheme.TimestampHeader)
	if m.layout.hasTimestamp() {
		signedAt, err := parseTimestamp(timestamp)
		if err != nil {
			return reject("timestamp", "the ", m.scheme.TimestampHeader, " header is missing, or is neither Unix time nor RFC 3339")
		}
		if a.Received.Sub(signedAt).Abs() > m.tolerance {
			return reject("timestamp", "the signed timestamp is more than ", m.tolerance.String(), " from now")
		}
	}
	place := m.match(signature, m.layout, timestamp, a.Body)
	if a.matched[bridge.CredentialHMAC] = place; place == 0 {
		return reject("signature_mismatch", "the signature matches none of the endpoint's secrets")
	}
	return nil
}

// parseTimestamp takes the usual formats, as Paylead does not document its own.
func parseTimestamp(text string) (time.Time, error) {
	number, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || !(0 < number && number < 1e15):
		return time.Parse(time.RFC3339, text)
	case number > 1e11: // As seconds, this would be past the year 5000.
		return time.UnixMilli(int64(number)), nil
	}
	return time.Unix(int64(number), 0), nil
}

func (m *hmacMethod) sign(r *http.Request, body []byte) error {
	var timestamp string
	if m.layout.hasTimestamp() {
		timestamp = strconv.FormatInt(time.Now().Unix(), 10)
		r.Header.Set(m.scheme.TimestampHeader, timestamp)
	}
	encode := base64.StdEncoding.EncodeToString
	if m.scheme.Hex {
		encode = hex.EncodeToString
	}
	r.Header.Set(m.scheme.Header, encode(m.keys[0].digest(m.layout, timestamp, body)))
	return nil
}
