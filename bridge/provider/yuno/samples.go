package yuno

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"strings"
	"sync"
	"text/template"

	"github.com/google/uuid"

	"github.com/hookbus/hookbus/bridge"
)

//go:embed samples.tmpl
var samplesText string

// samples has one template for each first part of an event's name.
var samples = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"upper":     strings.ToUpper,
		"hasPrefix": strings.HasPrefix,
		"json":      func(text string) (string, error) { quoted, err := json.Marshal(text); return string(quoted), err },
	}).Parse(samplesText))
})

// sampleFields is what the templates see.
type sampleFields struct {
	bridge.Sample
	Prefix, Action string
	// At is Time as Yuno writes it.
	At string
	// Transaction is the same in every attempt at one event, and differs between events.
	Transaction string
}

func sample(s bridge.Sample) []byte {
	for _, kind := range catalog {
		if kind.Name == s.Name {
			s.Status = cmp.Or(s.Status, kind.Status)
		}
	}
	fields := sampleFields{Sample: s, At: s.Time.UTC().Format("2006-01-02T15:04:05.000000Z")}
	fields.Prefix, fields.Action, _ = strings.Cut(s.Name, ".")
	fields.Transaction = uuid.NewSHA1(uuid.NameSpaceOID, []byte(s.Resource+s.Name+fields.At)).String()

	var spaced, body bytes.Buffer
	err := samples().ExecuteTemplate(&spaced, fields.Prefix, fields)
	if err = cmp.Or(err, json.Compact(&body, spaced.Bytes())); err != nil {
		panic("the sample of " + s.Name + " is broken: " + err.Error())
	}
	return body.Bytes()
}
