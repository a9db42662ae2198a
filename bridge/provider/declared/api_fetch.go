package declared

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/api"
)

// maxStates bounds what one fetch gives.
const maxStates = 1000

// fetcher is a compiled api.fetch.
type fetcher struct {
	accountHeader string
	steps         []fetchStep
}

type fetchStep struct {
	*request
	suits Choices
	ids   jsonpass.Path
	as    []reading
	body  string
}

// reading is a compiled As.
type reading struct {
	when *condition
	name template
}

var bodyMark = regexp.MustCompile(`"\$[\w.]+"`)

func (c *compiler) fetcher(given *API) *fetcher {
	f := &fetcher{accountHeader: given.AccountHeader}
	for i := range given.Fetch {
		key, one := mistake.Index("api.fetch", i), &given.Fetch[i]
		step := fetchStep{request: c.request(key, &one.Request, "{id}"), suits: lowered(one.For), ids: c.optionalPath(key+".ids", one.IDs), body: cmp.Or(one.Body, given.Body)}
		if !strings.Contains(one.Path+one.Post, "{id}") {
			c.fail(key+".path", "has no {id}, so it would fetch the same for every payment")
		}
		if !json.Valid([]byte(step.body)) || !strings.Contains(step.body, `"$object"`) {
			c.fail(key+".body", `must be a webhook's JSON with "$object" in it; give it here or as api.body`)
		}
		for _, found := range bodyMark.FindAllString(step.body, -1) {
			if !strings.HasPrefix(found, `"$.`) && !slices.Contains([]string{`"$object"`, `"$type"`, `"$time"`, `"$account"`}, found) {
				c.fail(key+".body", `cannot have %s; use "$object", "$type", "$time", "$account" or "$.a.path"`, found)
			}
		}
		for j, as := range one.As {
			step.as = append(step.as, c.reading(mistake.Index(key+".as", j), as))
		}
		f.steps = append(f.steps, step)
	}
	return f
}

func (c *compiler) reading(key string, given As) (r reading) {
	var err error
	if r.name = (template{{text: given.Type}}); strings.ContainsAny(given.Type, "{}") {
		r.name, err = parseTemplate(given.Type)
		c.check(key+".type", err)
	}
	if given.When != "" {
		r.when, err = parseCondition(given.When)
		c.check(key+".when", err)
	}
	return r
}

func (f *fetcher) fetch(ctx context.Context, client api.Client, target api.Target) ([]api.State, error) {
	run := fetching{target: target, header: http.Header{}}
	if f.accountHeader != "" && target.Account != "" {
		run.header.Set(f.accountHeader, target.Account)
	}
	for i := range f.steps {
		if step := &f.steps[i]; step.suits == nil || step.suits.has(strings.ToLower(target.ID)) {
			if err := run.step(ctx, client, step); err != nil {
				return nil, err
			}
		}
	}
	if run.first == nil {
		return nil, api.ErrUnknown
	}
	return run.states, nil
}

// fetching is one fetch under way.
type fetching struct {
	target api.Target
	header http.Header
	// first is the first object that was fetched.
	first  []byte
	states []api.State
}

func (f *fetching) step(ctx context.Context, client api.Client, step *fetchStep) error {
	for _, id := range f.ids(step) {
		if err := step.run(ctx, client, map[string]string{"{id}": id}, f.header, func(object jsonpass.Value, asOf time.Time) (bool, error) {
			return false, f.add(step, object, asOf)
		}); err != nil {
			return err
		}
	}
	return nil
}

func (f *fetching) ids(step *fetchStep) (ids []string) {
	if step.ids == nil {
		return []string{f.target.ID}
	}
	doc, err := jsonpass.Parse(f.first)
	if err != nil {
		return nil
	}
	defer doc.Release()
	for id := range doc.Root().At(step.ids).Children() {
		ids = append(ids, id.Text())
	}
	return ids
}

func (f *fetching) add(step *fetchStep, object jsonpass.Value, asOf time.Time) error {
	if f.first == nil {
		f.first = slices.Clone(object.Raw())
	}
	for _, as := range step.as {
		name := as.name.value(source{object, new(provider.Draft)})
		if name == "" || as.when != nil && !as.when.holds(object) {
			continue
		}
		if len(f.states) == maxStates {
			return fmt.Errorf("it has over %d objects", maxStates)
		}
		// Some senders' times are whole seconds, so a change just after the answer may have the time of the second
		// before. Each state is a little later than the last, so that two of one object have an order.
		at := asOf.UTC().Truncate(time.Second).Add(-time.Second + time.Duration(len(f.states))*time.Microsecond)
		values := map[string]string{"$object": string(object.Raw()), "$type": quote(name), "$time": quote(at.Format(time.RFC3339Nano))}
		if f.target.Account != "" {
			values["$account"] = quote(f.target.Account)
		}
		body := bodyMark.ReplaceAllStringFunc(step.body, func(found string) string {
			found = strings.Trim(found, `"`)
			if path, isPath := strings.CutPrefix(found, "$."); isPath {
				return cmp.Or(string(object.At(strings.Split(path, ".")).Raw()), "null")
			}
			return cmp.Or(values[found], "null")
		})
		f.states = append(f.states, api.State{Body: []byte(body), Content: object.AppendCanonical([]byte(name+"\n"), nil)})
	}
	return nil
}
