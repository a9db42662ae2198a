package jsonpass_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/test/property"
)

func canonical(t require.TestingT, text string) string {
	doc, err := jsonpass.Parse([]byte(text))
	require.NoError(t, err, text)
	defer doc.Release()
	return string(doc.Root().AppendCanonical(nil, nil))
}

func decode(t require.TestingT, text []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&value))
	return value
}

func TestCanonicalFormsAreEqualExactlyWhenValuesAre(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		a, b := property.Object(t, 3), property.Object(t, 1)
		form := canonical(t, property.Spell(t, a))
		require.Equal(t, form, canonical(t, property.Spell(t, a)))
		require.Equal(t, a, decode(t, []byte(form)), "the form must lose nothing")
		require.Equal(t, reflect.DeepEqual(a, b), form == canonical(t, property.Spell(t, b)))
	})
}

func TestAnOrderRememberedFromOneObjectDoesNotMisorderAnother(t *testing.T) {
	// The names agree in all that tells shapes apart.
	const ab, ba = `{"merchant_a":1,"merchant_b":2}`, `{"merchant_b":2,"merchant_a":1}`
	const repeated = `{"merchant_a":2,"merchant_a":1}`
	require.Equal(t, `{"x":[`+strings.Join([]string{ab, ab, ab, ab, repeated}, ",")+`]}`, canonical(t, `{"x":[`+strings.Join([]string{ba, ab, ba, ba, repeated}, ",")+`]}`))
}

func TestOddButGrammaticalBodiesStayDistinct(t *testing.T) {
	for _, pair := range [][2]string{
		{`{"a":"\ud800"}`, `{"a":"\ud801"}`},
		{`{"a":"\ud800"}`, `{"a":"\ufffd"}`},
		{`{"\ud800":1}`, `{"\\ud800":1}`},
		{`{"a":1,"a":2}`, `{"a":2,"a":1}`},
		{`{"a":1,"a":2}`, `{"a":2}`},
	} {
		require.NotEqual(t, canonical(t, pair[0]), canonical(t, pair[1]))
	}
}

func TestParseSaysWhatIsWrong(t *testing.T) {
	nested := func(depth int) string {
		return `{"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
	}
	for body, want := range map[string]error{
		"":                                     jsonpass.ErrNotJSON,
		`{"a":1`:                               jsonpass.ErrNotJSON,
		`{"a":1,}`:                             jsonpass.ErrNotJSON,
		`{}{}`:                                 jsonpass.ErrNotJSON,
		`[{}]`:                                 jsonpass.ErrNotObject,
		`"text"`:                               jsonpass.ErrNotObject,
		"{\"a\":\"\xe9\"}":                     jsonpass.ErrNotUTF8,
		nested(128):                            nil,
		nested(129):                            jsonpass.ErrTooDeep,
		`{"a":` + strings.Repeat("[", 500_000): jsonpass.ErrTooDeep,
		"\uFEFF\r\n{}\r\n":                     nil,
	} {
		_, err := jsonpass.Parse([]byte(body))
		require.Equal(t, want, err, body[:min(len(body), 40)])
	}
}

func TestFilterKeepsAndDrops(t *testing.T) {
	const body = `{"id": 10.10, "Card": {"pan": "4242", "brand": "<V>"}, "list": [{"id": 1, "name": "x"}, {"name": "y"}], "st\u0061tus": {"why": "z"}}`
	for _, c := range []struct{ keep, scalar, drop, want string }{
		{keep: "id card.brand", want: `{"id":10.10,"Card":{"brand":"<V>"}}`},
		{keep: "list.id", want: `{"list":[{"id":1}]}`},
		{keep: "card", drop: "*.pan", want: `{"Card":{"brand":"<V>"}}`},
		{drop: "card list.name status", want: `{"id":10.10,"list":[{"id":1},{}]}`},
		{keep: "list", drop: "list.1.name", want: `{"list":[{"id":1,"name":"x"},{}]}`},
		{keep: "list", drop: "list.*.name", want: `{"list":[{"id":1},{}]}`},
		{scalar: "id status card", want: `{"id":10.10}`},
		{keep: "absent", want: `{}`},
	} {
		var filter jsonpass.Filter
		for _, path := range jsonpass.Paths(strings.Fields(c.keep)...) {
			filter.Keep(path)
		}
		for _, path := range jsonpass.Paths(strings.Fields(c.scalar)...) {
			filter.KeepScalar(path)
		}
		for _, path := range jsonpass.Paths(strings.Fields(c.drop)...) {
			filter.Drop(path)
		}
		doc, err := jsonpass.Parse([]byte(body))
		require.NoError(t, err)
		require.Equal(t, c.want, string(filter.Append(nil, doc)))
	}
}

func TestANameWithDotsIsFilteredAsNestedNamesAre(t *testing.T) {
	doc, err := jsonpass.Parse([]byte(`{"a.b":1,"a.c":{"d":2},"a":{"b":3},"id.email":4,"x@y.org":{"name":5,"n":6}}`))
	require.NoError(t, err)
	filtered := func(add func(*jsonpass.Filter, jsonpass.Path), path string) string {
		var filter jsonpass.Filter
		add(&filter, jsonpass.Paths(path)[0])
		return string(filter.Append(nil, doc))
	}
	require.Equal(t, `{"a.b":1,"a":{"b":3}}`, filtered((*jsonpass.Filter).Keep, "A.B"))
	require.Equal(t, `{"a.c":{"d":2}}`, filtered((*jsonpass.Filter).KeepScalar, "a.c.d"))
	require.Equal(t, `{}`, filtered((*jsonpass.Filter).KeepScalar, "id"))
	require.Equal(t, `{"id.email":4,"x@y.org":{"name":5,"n":6}}`, filtered((*jsonpass.Filter).Drop, "a"))
	require.Equal(t, `{"x@y.org":{"n":6}}`, filtered((*jsonpass.Filter).Keep, "*.n"), "a * is still any one name")
}

func FuzzParseAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{`{"b":[1,{"\u0061":"\ud83d\ude00"}],"a":-0.10e+2}`, `{"a":{},"a":[]}`, `{"":"\ud800"} `, `{"a" : "b\\"}`, `{]`} {
		f.Add([]byte(seed))
	}
	var filter jsonpass.Filter
	filter.Drop(jsonpass.Path{"*", "a"})
	f.Fuzz(func(t *testing.T, body []byte) {
		text := bytes.TrimPrefix(body, []byte("\uFEFF"))
		doc, err := jsonpass.Parse(body)
		if err != nil {
			isObject := json.Valid(text) && utf8.Valid(text) && bytes.TrimSpace(text)[0] == '{'
			require.True(t, !isObject || bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > jsonpass.MaxDepth, err)
			return
		}
		defer doc.Release()
		require.True(t, json.Valid(text))
		form := doc.Root().AppendCanonical(nil, nil)
		require.Equal(t, string(form), canonical(t, string(form)))
		if !bytes.Contains(bytes.ToLower(text), []byte(`\ud`)) { // The standard library makes unpaired surrogates equal.
			require.Equal(t, decode(t, text), decode(t, form))
		}
		require.True(t, json.Valid(filter.Append(nil, doc)))
	})
}
