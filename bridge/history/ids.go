package history

import (
	"bytes"
	"encoding/json/jsontext"
	"net/url"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/schema"
)

// maxPayloadIDs bounds what is noted of one record.
const maxPayloadIDs = 256

// namesID reports whether payloads have ids under a member's name.
func namesID(name string) bool {
	return name == "id" || name == "code" || name == "customer" ||
		slices.ContainsFunc([]string{"_id", "Id", "ID", "reference", "Reference"}, func(end string) bool { return strings.HasSuffix(name, end) })
}

// PayloadIDs returns the ids that an event has besides its attributes, such as the provider's own for the event and
// the customer. Of a quarantined body, which has no known shape, it returns every word.
func PayloadIDs(e *schema.Event) (ids []string) {
	add := func(id string) {
		if len(ids) < maxPayloadIDs && provider.Fit(id) && !slices.Contains(ids, id) {
			ids = append(ids, strings.Clone(id))
		}
	}
	for word := range strings.FieldsFuncSeq(string(e.DataBase64), func(r rune) bool { return r <= ' ' || strings.ContainsRune(`"',:;=&<>{}[]()/\`, r) }) {
		add(word)
	}
	headers, _ := url.ParseQuery(e.Headers) // It has all that could be read.
	for _, values := range headers {
		add(values[0])
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(e.Data), jsonpass.Lenient...)
	for isID := false; len(ids) < maxPayloadIDs; {
		token, err := decoder.ReadToken()
		if err != nil {
			break
		}
		within, count := decoder.StackIndex(decoder.StackDepth())
		isName := within == '{' && count%2 == 1
		if !isName && isID && (token.Kind() == '"' || token.Kind() == '0') {
			add(token.String())
		}
		isID = isName && namesID(token.String())
	}
	return ids
}
