package declared

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/internal/signature"
	"github.com/hookbus/hookbus/bridge/provider"
)

// events compiles the keys that say how an event is read.
func (c *compiler) events(d *Declaration) {
	r := c.reader
	r.id, r.name = c.choice("event.id", d.Event.ID), c.choice("event.type", d.Event.Type)
	r.signedID = true
	for _, t := range r.id {
		if !slices.ContainsFunc(t, func(r reference) bool { return r.path != nil || r.header != nil }) {
			c.fail("event.id", "is the same for several events, so all but one would be dropped; give a path or a header, or remove the key")
		}
		r.signedID = r.signedID && !slices.ContainsFunc(t, func(r reference) bool { return !c.covered(&r) })
	}
	if d.Event.Ignore != "" {
		r.ignore = c.path("event.ignore", d.Event.Ignore)
		c.provider.Varying = r.ignore
	}
	if slices.Contains(r.ignore, "*") {
		c.fail("event.ignore", "must name one member; write it without *")
	}

	r.other = c.rule("event", &d.Event.Attributes, rule{})
	for i, family := range d.Families {
		key, row := fmt.Sprintf("families[%d]", i), r.other
		row.Family = c.family(key, &family)
		r.rules, c.provider.Families = append(r.rules, c.rule(key, &family.Attributes, row)), append(c.provider.Families, row.Family)
	}

	r.digits = map[string]int{}
	for code, digits := range d.MinorUnits {
		if code = strings.ToUpper(code); !currencyCode.MatchString(code) || digits < 0 || digits > 18 {
			c.fail("minor_units."+code, "give a three-letter currency and its number of decimal places, as in ISK: 2")
		}
		r.digits[code] = digits
	}
}

func (c *compiler) family(key string, given *Family) provider.Family {
	family := provider.Family{Name: strings.ReplaceAll(strings.ToLower(given.Name), "-", "_")}
	if !familyName.MatchString(family.Name) || family.Name == provider.FamilyQuarantine {
		c.fail(key+".name", "%q cannot name a family; use up to 32 letters, digits and underscores, such as payment", given.Name)
	}
	for i, text := range given.Types {
		if strings.HasPrefix(strings.ToLower(text), c.provider.Name+".") {
			c.fail(fmt.Sprintf("%s.types[%d]", key, i), "write the event's name without the provider, or as *%s if the sender's own names begin so", text[1:])
		}
		family.Types = append(family.Types, strings.ToLower(text))
	}
	return family
}

// rule returns base with the attributes that are given in place of its own.
func (c *compiler) rule(key string, a *Attributes, base rule) rule {
	r := base
	for _, row := range []struct {
		name      string
		given     Choices
		into      *choice
		onlyPaths bool
	}{
		{"subject", a.Subject, &r.subject, false}, {"time", a.Time, &r.time, false},
		{"status", a.Status, &r.status, false}, {"substatus", a.SubStatus, &r.subStatus, false},
		{"account", a.Account, &r.account, false}, {"orderid", a.OrderID, &r.orderID, false},
		{"customerid", a.CustomerID, &r.customerID, false}, {"subscriptionid", a.SubscriptionID, &r.subscriptionID, false},
		{"transactionid", a.TransactionID, &r.transactionID, false}, {"live", a.Live, &r.live, false}, {"test", a.Test, &r.test, false},
		{"amount", a.Amount, &r.amount, true}, {"transactionamount", a.TransactionAmount, &r.transactionAmount, true}, {"currency", a.Currency, &r.currency, true},
	} {
		if row.given == nil {
			continue
		}
		*row.into = c.choice(key+"."+row.name, row.given)
		if row.onlyPaths && slices.ContainsFunc(*row.into, func(t template) bool { return len(t) != 1 || t[0].path == nil }) {
			c.fail(key+"."+row.name, "must be a path in the body, such as data.%s", row.name)
		}
	}
	r.units, r.scope = cmp.Or(a.Units, r.units), cmp.Or(provider.Scope(a.Scope), r.scope)
	if a.Stateless != nil {
		r.stateless = *a.Stateless
	}
	r.outside = slices.Concat(r.subject, r.status, r.subStatus, r.orderID, r.customerID, r.subscriptionID, r.transactionID).kept()
	if a.Amount != nil || a.TransactionAmount != nil {
		if r.units == "" {
			c.fail(key+".units", "is missing; write minor if the sender writes 24.90 as 2490, or else major")
		} else if r.units == "minor" && r.currency == nil {
			c.fail(key+".currency", "is missing; minor units cannot be read without it")
		}
	}
	if a.Subject != nil && slices.ContainsFunc(c.reader.id, func(id template) bool {
		return slices.ContainsFunc(r.subject, func(subject template) bool { return reflect.DeepEqual(id, subject) })
	}) {
		c.fail(key+".subject", "is also event.id, so a resource's later events would be dropped as duplicates; remove event.id if the sender has no id for the event itself")
	}
	return r
}

// credentials are the headers that no event may keep.
var credentials = []string{"Authorization", "Proxy-Authorization", "Cookie", "X-Api-Key", "X-Secret"}

// choice compiles references to the parts of an event, and has the provider keep what they refer to.
func (c *compiler) choice(key string, texts Choices) (compiled choice) {
	for i, text := range texts {
		key := key
		if len(texts) > 1 {
			key += fmt.Sprintf("[%d]", i)
		}
		t, err := parseTemplate(text)
		if c.check(key, err); err != nil {
			continue
		}
		for _, r := range t {
			switch {
			case r.chooses:
				c.marks(r.path)
			case r.path != nil:
				c.keep(r.path)
			case r.header != nil:
				c.check(key, c.keepHeader(r.header))
			case r.outer != nil && c.provider.Batch == nil:
				c.fail(key, "outer: is for a value around the items of a batch; write the path alone, or set each")
			case r.outer != nil && !slices.ContainsFunc(c.provider.Batch.Outer, func(p jsonpass.Path) bool { return slices.Equal(p, r.outer) }):
				c.provider.Batch.Outer = append(c.provider.Batch.Outer, r.outer)
			}
		}
		compiled = append(compiled, t)
	}
	return compiled
}

func (c *compiler) keepHeader(header signature.Header) error {
	for _, name := range header {
		signs := slices.ContainsFunc(c.provider.Signatures, func(s signature.Scheme) bool { return slices.Contains(s.Signature.Header, name) })
		if first, _, _ := strings.Cut(name, "."); signs || slices.Contains(credentials, name) || strings.EqualFold(first, provider.KeptBatch) {
			return fmt.Errorf("the %s header cannot be published with an event; refer to another", name)
		}
	}
	i := slices.IndexFunc(c.provider.Headers, func(other signature.Header) bool { return other[0] == header[0] })
	if i < 0 {
		c.provider.Headers = append(c.provider.Headers, header)
	} else if !slices.Equal(c.provider.Headers[i], header) {
		return fmt.Errorf("gives the %s header other names than it has elsewhere; write it the same way each time", header[0])
	}
	return nil
}

// keep adds a path to the redaction preset.
func (c *compiler) keep(path jsonpass.Path) {
	if path.HasIndex() {
		c.reader.indexed = append(c.reader.indexed, path)
		c.marks(path)
	} else if path != nil && !slices.ContainsFunc(c.provider.Minimal, func(p jsonpass.Path) bool { return slices.Equal(p, path) }) {
		c.provider.Minimal = append(c.provider.Minimal, path)
	}
}

// marks makes a path known to redaction, in which an array stands for its elements.
func (c *compiler) marks(path jsonpass.Path) {
	named := slices.DeleteFunc(slices.Clone(path), func(step string) bool { return jsonpass.Path{step}.HasIndex() })
	c.provider.Marked = append(c.provider.Marked, named)
}
