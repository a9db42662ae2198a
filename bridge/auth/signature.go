package auth

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/input"
	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/internal/signature"
	"github.com/hookbus/hookbus/bridge/provider"
)

// HMAC is a signature made with a shared secret.
type HMAC struct {
	// Secrets are written as the provider shows them.
	Secrets []secret.Value `mapstructure:"secrets"`
	// Signed lays out the signed bytes from {body} and {timestamp}, for a provider
	// that does not document them.
	Signed Layout `mapstructure:"signed"`
	// Tolerance is how far a signed timestamp may be from now. Each provider has a default.
	Tolerance time.Duration `mapstructure:"tolerance"`
}

// Layout is text in which every byte counts, white space at its ends included.
type Layout string

// Signature is a signature made with the provider's private key.
type Signature struct {
	PublicKeys []secret.Value `mapstructure:"public_keys"`
	// Tolerance is as for HMAC.
	Tolerance time.Duration `mapstructure:"tolerance"`
}

// signatureMethod passes a request that is signed in any one of the provider's
// ways, with any one of the endpoint's keys.
type signatureMethod struct {
	checks []check
	url    string
	// values are the keys as configured, and option is where.
	values     []secret.Value
	option     string
	credential bridge.Credential
}

// check is a scheme, and the endpoint's keys as that scheme reads them.
type check struct {
	signature.Scheme
	keys []signature.Key
}

func (o *HMAC) build(provider *provider.Provider, url string) (*signatureMethod, error) {
	m := &signatureMethod{url: url, values: o.Secrets, option: "hmac.secrets", credential: bridge.CredentialHMAC}
	if err := m.prepare(provider); err != nil {
		return nil, err
	}
	if o.Signed != "" {
		if err := m.checks[0].adjust(string(o.Signed)); err != nil {
			return nil, mistake.At("signed", err)
		}
	}
	return m, m.tolerate(o.Tolerance)
}

func (o *Signature) build(provider *provider.Provider, url string) (*signatureMethod, error) {
	m := &signatureMethod{url: url, values: o.PublicKeys, option: "signature.public_keys", credential: bridge.CredentialPublicKey}
	if err := m.prepare(provider); err != nil {
		return nil, err
	}
	return m, m.tolerate(o.Tolerance)
}

func (m *signatureMethod) prepare(provider *provider.Provider) error {
	_, list, _ := strings.Cut(m.option, ".")
	shared := m.credential == bridge.CredentialHMAC
	if err := requireSecrets(m.values); err != nil {
		return mistake.At(list, err)
	}
	for _, scheme := range provider.Signatures {
		if scheme.Key.Algorithm.Shared() != shared {
			continue
		}
		c := check{Scheme: scheme}
		for i, value := range m.values {
			key, err := scheme.Key.Parse(string(value))
			if err != nil {
				return mistake.At(mistake.Index(list, i), err)
			}
			c.keys = append(c.keys, key)
		}
		m.checks = append(m.checks, c)
	}
	switch {
	case len(m.checks) > 0:
		return nil
	case len(provider.Signatures) == 0:
		return fmt.Errorf("%s signs nothing; use basic, headers, oauth2 or mtls", provider.Name)
	case shared:
		return fmt.Errorf("%s signs with a private key; give its public key as signature: {public_keys: [...]}", provider.Name)
	}
	return fmt.Errorf("%s signs with a shared secret; give it as hmac: {secrets: [...]}", provider.Name)
}

func (c *check) adjust(layout string) error {
	c.Signed = signature.Layout(layout)
	switch {
	case !c.Adjustable:
		return errors.New("this provider's declaration says what is signed; remove the key")
	case !c.Signed.Has(signature.Body):
		return errors.New(`must include {body}, or a signature would fit any body; try "{timestamp}.{body}"`)
	case strings.Count(layout, "{body}") > 1, slices.ContainsFunc(c.Signed, func(part signature.Part) bool { return strings.ContainsAny(part.Text, "{}") }):
		return errors.New("may hold {body} once, {timestamp} and plain text, but nothing else in braces")
	case c.Signed.Has(signature.Timestamp) && c.Timestamp.Header == nil:
		return errors.New("this provider sends no timestamp; remove the key")
	}
	return nil
}

func (m *signatureMethod) tolerate(tolerance time.Duration) error {
	if tolerance != 0 && !m.signs(signature.Timestamp) {
		return mistake.New("tolerance", "has no effect unless signed includes {timestamp}; set signed, or remove this key")
	}
	for i := range m.checks {
		m.checks[i].Tolerance = cmp.Or(tolerance, m.checks[i].Tolerance)
	}
	return nil
}

func (m *signatureMethod) signs(kind signature.Kind) bool {
	return slices.ContainsFunc(m.checks, func(c check) bool { return c.Signed.Has(kind) })
}

// coversBody reports whether every signature that passes vouches for the whole body.
func (m *signatureMethod) coversBody() bool {
	return !slices.ContainsFunc(m.checks, func(c check) bool { return !c.Signed.Has(signature.Body) })
}

func (m *signatureMethod) screen(r bridge.Request) error {
	return m.any(func(c *check) error {
		if c.Each != nil {
			return nil
		}
		_, err := c.presented(&signature.Message{Header: r.HTTP.Header})
		return err
	})
}

func (m *signatureMethod) verify(_ context.Context, r bridge.Request) (matched bridge.Matches, err error) {
	err = m.any(func(c *check) (err error) {
		message := c.message(r.HTTP.Header, r.Body, m.url)
		if err = c.fresh(message, r.Received); err == nil {
			matched[m.credential], err = m.match(c, message)
		}
		return err
	})
	return matched, err
}

// match returns the place in the configuration of the key that signed.
func (m *signatureMethod) match(c *check, message *signature.Message) (int, error) {
	place, err := c.match(message)
	return secret.Place(m.values, place), err
}

// any passes if one check does. Otherwise it returns the failure of a scheme that
// the request tried to follow.
func (m *signatureMethod) any(try func(*check) error) (failure error) {
	for i := range m.checks {
		err := try(&m.checks[i])
		if err == nil {
			return nil
		}
		if failure == nil || reasonOf(failure) == reasonMissing && reasonOf(err) != reasonMissing {
			failure = err
		}
	}
	return failure
}

const (
	reasonMissing  = "signature_missing"
	reasonMismatch = bridge.ReasonMismatch
)

func reasonOf(err error) string {
	if rejection, ok := errors.AsType[*bridge.Rejection](err); ok {
		return rejection.Reason
	}
	return ""
}

func (c *check) message(header http.Header, body []byte, url string) *signature.Message {
	message := &signature.Message{Header: header, Body: body, URL: url}
	message.Timestamp = c.Timestamp.First(message)
	return message
}

func (c *check) presented(message *signature.Message) ([][]byte, error) {
	signatures, err := c.Presented(message)
	switch {
	case errors.Is(err, signature.ErrMissing):
		return nil, reject(reasonMissing, c.Signature.String(), " ", err.Error())
	case err != nil:
		return nil, reject("signature_malformed", c.Signature.String(), " ", err.Error())
	}
	return signatures, nil
}

// fresh checks the timestamp, if it is signed.
func (c *check) fresh(message *signature.Message, now time.Time) error {
	if !c.Signed.Has(signature.Timestamp) || c.Each == nil && c.Signature.First(message) == "" { // The lack of a signature is the better report.
		return nil
	}
	signedAt := input.Time(message.Timestamp)
	if signedAt.IsZero() {
		return reject("timestamp", "the timestamp in ", c.Timestamp.String(), " is missing, or is neither Unix time nor a time with its zone")
	}
	if now.Sub(signedAt).Abs() > c.Tolerance {
		return reject("timestamp", "the signed timestamp is more than ", c.Tolerance.String(), " from now")
	}
	return nil
}

// match returns the place, from 1, of the key that signed. Where each item of a
// batch is signed, all must match, and the last of their keys counts.
func (c *check) match(message *signature.Message) (place int, err error) {
	if c.Each == nil {
		return c.matchOne(message)
	}
	doc, err := jsonpass.ParseBatch(message.Body)
	if err != nil {
		return 0, reject(reasonMissing, "the signatures are in the body, but ", err.Error())
	}
	defer doc.Release()
	for item := range c.Each.Items(doc.Root()) {
		if path := c.Signed.Ambiguous(item); path != nil {
			return 0, reject("signature_malformed", "the signed member ", path.String(), " is repeated, is spelled in another way, or is not a single value")
		}
		message.Item = item
		matched, err := c.matchOne(message)
		if err != nil {
			return 0, err
		}
		place = max(place, matched)
	}
	if place == 0 {
		return 0, reject(reasonMissing, "the body has no items, and so no signature")
	}
	return place, nil
}

func (c *check) matchOne(message *signature.Message) (place int, err error) {
	signatures, err := c.presented(message)
	if err != nil {
		return 0, err
	}
	if place = c.Match(c.keys, message, signatures); place == 0 {
		return 0, reject(reasonMismatch, "the signature matches none of the endpoint's secrets")
	}
	return place, nil
}

func (m *signatureMethod) sign(r *http.Request, body []byte) error {
	c, message := &m.checks[0], &signature.Message{Header: r.Header, Body: body, URL: m.url}
	if err := c.Sign(c.keys[0], message, time.Now()); err != nil || c.Each == nil {
		return err
	}
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(message.Body)), nil }
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(message.Body)), int64(len(message.Body))
	return nil
}
