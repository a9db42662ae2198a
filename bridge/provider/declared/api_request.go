package declared

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/apiclient"
	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/provider/api"
)

// request is a compiled Request.
type request struct {
	*Request
	// each leads to the object or, with isList, to the list of them.
	each               jsonpass.Path
	isList             bool
	cursor, last, more jsonpass.Path
}

func (c *compiler) optionalPath(key, text string) jsonpass.Path {
	if text == "" {
		return nil
	}
	return c.path(key, text)
}

func (c *compiler) request(key string, given *Request, marks ...string) *request {
	each, isList := strings.CutSuffix(given.Each, "[]")
	r := &request{Request: given, each: c.optionalPath(key+".each", each), isList: isList}
	c.onlyMarks(key, given.Path+given.Post, marks...)
	if !strings.HasPrefix(given.Path, "/") {
		c.fail(key, "its path must begin with /, as it follows api.url")
	}
	if given.Post != "" && json.Unmarshal([]byte(given.Post), new(map[string]any)) != nil {
		c.fail(key+".post", "must be a JSON object, with each mark inside a string")
	}
	next := given.Next
	if next == nil {
		return r
	}
	r.cursor, r.last, r.more = c.optionalPath(key+".next.cursor", next.Cursor), c.optionalPath(key+".next.last", next.Last), c.optionalPath(key+".next.more", next.More)
	if (r.cursor == nil) == (r.last == nil) || (r.last == nil) != (r.more == nil) {
		c.fail(key+".next", "needs either cursor, or both last and more")
	}
	return r
}

// visitor sees an object, which it must not keep. With last, no page follows this object's.
type visitor func(object jsonpass.Value, asOf time.Time) (last bool, err error)

// run visits the objects on all pages.
func (r *request) run(ctx context.Context, client api.Client, marks map[string]string, header http.Header, visit visitor) error {
	for cursor, seen := "", map[string]bool{}; !seen[cursor]; {
		seen[cursor] = true
		call, err := r.call(client.Options.URL, marks, cursor)
		if err != nil {
			return err
		}
		call.Header = header
		doc, asOf, err := client.JSON(ctx, call)
		if err != nil {
			return err
		}
		cursor, err = r.page(doc.Root(), cursor, asOf, visit)
		if doc.Release(); err != nil || cursor == "" {
			return err
		}
	}
	return errors.New("the pages go round in a circle")
}

func (r *request) call(base string, marks map[string]string, cursor string) (call apiclient.Request, err error) {
	path, err := apiclient.Fill(r.Path, marks)
	call = apiclient.Request{Method: http.MethodGet, URL: base + path}
	if r.Post == "" {
		if separator := map[bool]string{false: "?", true: "&"}[strings.Contains(path, "?")]; cursor != "" {
			call.URL += separator + url.Values{r.Next.Parameter: {cursor}}.Encode()
		}
		return call, err
	}
	text := mark.ReplaceAllStringFunc(r.Post, func(found string) string {
		quoted := quote(marks[found])
		return quoted[1 : len(quoted)-1]
	})
	var body map[string]json.RawMessage
	if err = cmp.Or(err, json.Unmarshal([]byte(text), &body)); err != nil {
		return call, err
	}
	if cursor != "" {
		body[r.Next.Parameter] = json.RawMessage(quote(cursor))
	}
	call.Method = http.MethodPost
	call.Body, err = json.Marshal(body)
	return call, err
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // A string always marshals.
	return string(quoted)
}

// page visits an answer's objects, and returns the cursor of the next page, if there is one.
func (r *request) page(answer jsonpass.Value, cursor string, asOf time.Time, visit visitor) (next string, err error) {
	found := answer.At(r.each)
	objects := slices.Values([]jsonpass.Value{found})
	switch {
	case r.isList && (found.IsArray() || r.Optional && found.IsNull()):
		objects = found.Children()
	case r.isList || !found.IsObject():
		return "", fmt.Errorf("the answer lacks %s", cmp.Or(r.Each, "an object"))
	}
	ended := false
	for object := range objects {
		last, err := visit(object, asOf)
		if err != nil {
			return "", err
		}
		if ended = ended || last; r.last != nil {
			cursor = object.At(r.last).Text()
		}
	}
	switch {
	case ended, r.Next == nil, r.last != nil && answer.At(r.more).Scalar() != "true":
		return "", nil
	case r.cursor != nil:
		return answer.At(r.cursor).Text(), nil
	case cursor == "":
		return "", errors.New("the answer says that there is more, but not where")
	}
	return cursor, nil
}
