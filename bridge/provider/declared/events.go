package declared

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge/internal/mistake"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/internal/signature"
	"github.com/hookbus/hookbus/bridge/provider"
)

// events compiles the keys that say how an event is read.
func (c *compiler) events(d *Declaration) {
	r := c.reader
	r.name = c.choice("event.type", d.Event.Type)
	if d.Event.Ignore != "" {
		r.ignore = c.path("event.ignore", d.Event.Ignore)
		c.provider.Varying = r.ignore
	}
	if slices.Contains(r.ignore, "*") {
		c.fail("event.ignore", "must name one member; write it without *")
	}

	r.other = c.rule("event", &d.Event.Attributes, c.identity("event", d.Event.ID, rule{}))
	for i, family := range d.Families {
		r.rules = append(r.rules, c.row(mistake.Index("families", i), &family))
	}
	for _, row := range append(slices.Clip(r.rules), r.other) {
		if slices.ContainsFunc(append(slices.Clip(row.cases), row), func(r rule) bool { return len(r.paymentID) > 0 || r.action != "" }) {
			c.provider.PaymentFamilies = append(c.provider.PaymentFamilies, cmp.Or(row.Name, provider.FamilyOther))
		}
	}
	r.digits = map[string]int{}
	for code, digits := range d.MinorUnits {
		if code = strings.ToUpper(code); !currencyCode.MatchString(code) || digits < 0 || digits > 18 {
			c.fail("minor_units."+code, "give a three-letter currency and its number of decimal places, as in ISK: 2")
		}
		r.digits[code] = digits
	}
}

// identity returns base with the id of its events, if one is given.
func (c *compiler) identity(key string, id Choices, base rule) rule {
	if id == nil {
		return base
	}
	base.id, base.signedID = c.choice(key+".id", id), true
	for _, t := range base.id {
		if !slices.ContainsFunc(t, func(r reference) bool { return r.path != nil || r.header != nil }) {
			c.fail(key+".id", "is the same for several events, so all but one would be dropped; give a path or a header, or remove the key")
		}
		base.signedID = base.signedID && !slices.ContainsFunc(t, func(r reference) bool { return !c.covered(&r) })
	}
	return base
}

func (c *compiler) row(key string, given *Family) rule {
	family := provider.Family{Name: strings.ReplaceAll(strings.ToLower(given.Name), "-", "_"), Types: c.types(key, given.Types)}
	if !familyName.MatchString(family.Name) || family.Name == provider.FamilyQuarantine {
		c.fail(key+".name", "%q cannot name a family; use up to 32 letters, digits and underscores, such as payment", given.Name)
	}
	c.provider.Families = append(c.provider.Families, family)
	row := c.rule(key, &given.Attributes, c.identity(key, given.ID, c.reader.other))
	row.Family = family
	var cases []rule
	for i := range given.Cases {
		cases = append(cases, c.exception(mistake.Index(key+".cases", i), &given.Cases[i], row))
	}
	row.cases = cases
	if given.Action == "" && (given.Result != "" || given.Results != nil) && !slices.ContainsFunc(append(cases, row), func(r rule) bool { return r.action != "" }) {
		c.fail(key+".action", "is missing; a result means nothing without it")
	}
	for _, r := range cases {
		row.outside = slices.Compact(slices.Sorted(slices.Values(slices.Concat(row.outside, r.outside))))
	}
	return row
}

// exception compiles one of a row's cases.
func (c *compiler) exception(key string, given *Case, row rule) rule {
	r := c.rule(key, &given.Attributes, row)
	if given.Types != nil {
		r.Types = c.types(key, given.Types)
	} else if given.When == "" {
		c.fail(key, "would take all of the row's events; give it types or when")
	}
	if given.When == "" {
		return r
	}
	var err error
	if r.when, err = parseCondition(given.When); err != nil {
		c.check(key+".when", err)
		return r
	}
	for _, path := range r.when.paths {
		c.keep(path)
	}
	return r
}

func (c *compiler) types(key string, texts []string) (patterns []string) {
	for i, text := range texts {
		if strings.HasPrefix(strings.ToLower(text), c.provider.Name+".") {
			c.fail(mistake.Index(key+".types", i), "write the event's name without the provider, or as *%s if the sender's own names begin so", text[1:])
		}
		patterns = append(patterns, strings.ToLower(text))
	}
	return patterns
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
