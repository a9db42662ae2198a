package declared

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/signature"
	"github.com/hookbus/hookbus/bridge/provider"
)

var timeFormats = map[string]func(time.Time) string{
	"milliseconds": func(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 10) },
	"rfc3339":      func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
}

func (c *compiler) scheme(key string, v *Verify) (s signature.Scheme) {
	s.Key = signature.KeyFormat{
		Algorithm: signature.Algorithm(cmp.Or(v.Algorithm, string(signature.HMACSHA256))), Encoding: v.Key, Prefix: v.KeyPrefix,
	}
	if v.Key != "" && !s.Key.Algorithm.Shared() {
		c.fail(key+".key", "applies to shared secrets only, as a public key is always PEM or base64; remove it")
	}
	s.Signature, s.Hex = c.field(key+".signature", v.Signature.Field), v.Signature.Encoding == "hex"
	if s.Signature.Path != nil {
		if c.provider.Batch == nil {
			c.fail(key+".signature.from", "a path is for a signature in each item of a batch; write header:Name, or set each")
		} else {
			s.Each = &c.provider.Batch.Each
		}
	}
	if t := v.Timestamp; t != nil {
		s.Timestamp, s.Tolerance, s.FormatTime = c.field(key+".timestamp", t.Field), cmp.Or(t.Tolerance, 5*time.Minute), timeFormats[t.Format]
		switch {
		case s.Timestamp.Path != nil:
			c.fail(key+".timestamp.from", "must be a header; write header:Name")
		case s.Timestamp.Header != nil && slices.Equal(s.Timestamp.Header, s.Signature.Header) && (t.Split == "" || t.Split != v.Signature.Split || t.Prefix == ""):
			c.fail(key+".timestamp", `shares the signature's header; give both the same split, such as ",", and each its prefix`)
		}
	}

	var err error
	s.Signed, err = parseSigned(cmp.Or(v.Signed, "{body}"), s.Signature.Path != nil)
	switch {
	case err != nil:
		c.check(key+".signed", err)
	case s.Signed.Has(signature.Timestamp) && v.Timestamp == nil:
		c.fail(key+".timestamp", "is missing, but signed has {timestamp}; say which header it comes from")
	case !s.Signed.Has(signature.Timestamp) && v.Timestamp != nil:
		c.fail(key+".signed", `lacks {timestamp}, so anyone could change the timestamp; write it as the sender signs, such as "{timestamp}.{body}"`)
	}
	return s
}

func (c *compiler) field(key string, f Field) signature.Field {
	r, err := parseReference(f.From)
	if err == nil && r.header == nil && r.path == nil {
		err = errors.New("must be header:Name or a path")
	}
	c.check(key+".from", err)
	return signature.Field{Header: r.header, Path: r.path, Split: f.Split, Prefix: f.Prefix}
}

var signedWords = map[string]signature.Kind{"body": signature.Body, "timestamp": signature.Timestamp, "url": signature.URL}

func parseSigned(text string, perItem bool) (t signature.Template, err error) {
	err = scan(text, func(literal string) { t = append(t, signature.Part{Text: literal}) }, func(inner string) error {
		kind, isWord := signedWords[strings.ToLower(strings.TrimSpace(inner))]
		r, err := parseReference(inner)
		switch {
		case kind == signature.Body && (perItem || t.Has(kind)):
			return errors.New("may have {body} once, and not where the signature is inside the body")
		case isWord:
			t = append(t, signature.Part{Kind: kind})
		case err != nil:
			return err
		case r.header != nil:
			t = append(t, signature.Part{Kind: signature.HeaderValue, Header: r.header})
		case r.path != nil && perItem:
			t = append(t, signature.Part{Kind: signature.Member, Path: r.path})
		default:
			return fmt.Errorf("{%s} is not known; use {body}, {timestamp}, {url} or {header:Name}", inner)
		}
		return nil
	})
	if err == nil && !slices.ContainsFunc(t, func(part signature.Part) bool { return part.Kind != signature.Text }) {
		err = errors.New(`is fixed text, so one signature would fit every request; put references in braces, as in "{body}"`)
	}
	return t, err
}

// covered reports whether no one can change a reference's value without breaking the signature.
func (c *compiler) covered(r *reference) bool {
	if r.path == nil && r.kept == "" {
		return true
	}
	for _, scheme := range c.provider.Signatures {
		if !slices.ContainsFunc(scheme.Signed, func(part signature.Part) bool {
			if r.header != nil {
				return slices.Equal(part.Header, r.header)
			}
			return part.Kind == signature.Body || r.path != nil && slices.Equal(part.Path, r.path)
		}) {
			return false
		}
	}
	return len(c.provider.Signatures) > 0
}

// sharedKey compiles what tells one customer's events from another's, where the signature does not.
func (c *compiler) sharedKey(d *Declaration) {
	if !d.SharedKey {
		if d.TestAccounts != nil {
			c.fail("test_accounts", "has no effect without shared_key: true; remove it")
		}
		return
	}
	c.provider.SharedKey = &provider.SharedKey{TestAccounts: d.TestAccounts}
	unsigned := func(r reference) bool { return !c.covered(&r) }
	rules := append(slices.Clip(c.reader.rules), c.reader.other)
	for _, row := range c.reader.rules {
		rules = append(rules, row.cases...)
	}
	if slices.ContainsFunc(rules, func(r rule) bool {
		return r.account == nil || slices.ContainsFunc(slices.Concat(r.account...), unsigned)
	}) {
		c.fail("event.account", "must be given, and be covered by the signature, as shared_key leaves nothing else to tell whose an event is")
	}
}
