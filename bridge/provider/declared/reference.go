package declared

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/internal/signature"
	"github.com/hookbus/hookbus/bridge/provider"
)

// reference names one value of a request. It is text if it has no path, header or outer.
type reference struct {
	path, outer jsonpass.Path
	header      signature.Header
	text        string
	// chooses is set where the path picks one of several members or elements. The
	// redaction preset then keeps the value that was read, and not the path.
	chooses bool
	// kept is the name in provider.Kept of a header or an outer value.
	kept string
}

// template is references joined into one text, which is absent if any of them is.
type template []reference

// choice is templates, of which the first that is present counts.
type choice []template

func parseReference(text string) (r reference, err error) {
	kind, rest, hasKind := strings.Cut(text, ":")
	if !hasKind {
		r.path, err = jsonpass.ParsePath(strings.TrimSpace(text))
		r.chooses = r.path.HasIndex() || slices.Contains(r.path, "*")
		return r, err
	}
	switch rest = strings.TrimSpace(rest); strings.ToLower(strings.TrimSpace(kind)) {
	case "header":
		for name := range strings.SplitSeq(rest, "|") {
			if len(name) > 64 || !httpguts.ValidHeaderFieldName(name) || strings.ContainsAny(name, "&%+#") {
				return r, fmt.Errorf("%q is not the name of a header; write it as header:X-Event-Id", name)
			}
			r.header = append(r.header, http.CanonicalHeaderKey(name))
		}
		r.kept = strings.ToLower(r.header[0])
	case "outer":
		r.outer, err = jsonpass.ParsePath(rest)
		r.kept = provider.KeptBatch + "." + rest
	case "text":
		r.text = rest
	default:
		err = fmt.Errorf("%q is not a reference; write a path, header:Name, outer:path or text:value", text)
	}
	return r, err
}

// scan calls literal for the text around braces, and inner for what is in each pair.
func scan(text string, literal func(string), inner func(string) error) error {
	for text != "" {
		before, rest, opened := strings.Cut(text, "{")
		name, after, closed := strings.Cut(rest, "}")
		if opened != closed || strings.Contains(before, "}") || strings.Contains(name, "{") {
			return errors.New("has a brace without its partner; put each reference in one pair of braces")
		}
		if before != "" {
			literal(before)
		}
		if text = after; opened {
			if err := inner(name); err != nil {
				return err
			}
		}
	}
	return nil
}

func parseTemplate(text string) (t template, err error) {
	if !strings.ContainsAny(text, "{}") {
		text = "{" + text + "}"
	}
	err = scan(text, func(literal string) { t = append(t, reference{text: literal}) }, func(inner string) error {
		r, err := parseReference(inner)
		t = append(t, r)
		return err
	})
	return t, err
}

// String spells the choice much as a declaration would.
func (c choice) String() string {
	var texts []string
	for _, t := range c {
		var text string
		for _, r := range t {
			switch {
			case r.path != nil:
				text += r.path.String()
			case r.header != nil:
				text += "header:" + r.header[0]
			case r.outer != nil:
				text += "outer:" + r.outer.String()
			}
			text += r.text
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, ", ")
}

// source is what references are looked up in.
type source struct {
	body  jsonpass.Value
	draft *provider.Draft
}

func (r *reference) value(in source) string {
	switch {
	case r.path != nil:
		return in.body.At(r.path).Scalar()
	case r.kept != "":
		return provider.Kept(in.draft.Headers).Get(r.kept)
	}
	return r.text
}

func (t template) value(in source) (text string) {
	for i := range t {
		part := t[i].value(in)
		if part == "" {
			return ""
		}
		text += part
	}
	return text
}

// mark says that the template's values were read.
func (t template) mark(in source) {
	for i := range t {
		if t[i].chooses {
			in.body.At(t[i].path).Mark()
		}
	}
}

// find returns the first text that is fit to be an attribute, and the template that gave it.
func (c choice) find(in source) (string, template) {
	for _, t := range c {
		if text := t.value(in); provider.Fit(text) {
			return text, t
		}
	}
	return "", nil
}

func (c choice) value(in source) string {
	text, from := c.find(in)
	from.mark(in)
	return text
}

// kept returns the sorted names of the headers and outer values that a choice refers to.
func (c choice) kept() (names []string) {
	for _, r := range slices.Concat(c...) {
		if r.kept != "" {
			names = append(names, r.kept)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// set fills in an attribute that a redacted copy carries only with its sources.
func (c choice) set(attribute *string, in source) {
	var from template
	*attribute, from = c.find(in)
	from.mark(in)
	from.record(attribute, in)
}

func (t template) record(attribute any, in source) {
	for i := range t {
		if t[i].path != nil {
			in.draft.From(attribute, in.body.At(t[i].path))
		}
	}
}

// setFrom gives set the first value that is present, of a choice among paths. It
// counts as read if set reports that it made an attribute of it.
func (c choice) setFrom(in source, set func(jsonpass.Value) bool) {
	for _, t := range c {
		if value := in.body.At(t[0].path); !value.IsNull() && !value.IsObject() && !value.IsArray() {
			if set(value) {
				t.mark(in)
			}
			return
		}
	}
}
