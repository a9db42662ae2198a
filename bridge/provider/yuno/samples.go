package yuno

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"math/big"
	"slices"
	"strings"
	"sync"

	// This is text/template without calls to methods, which would keep the linker
	// from dropping any method of any library: a third of the binary.
	template "github.com/DataDog/datadog-agent/pkg/template/text"
	"github.com/google/uuid"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/schema"
)

//go:embed samples.tmpl
var samplesText string

// samples has one template for each first part of an event's name.
var samples = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"upper":             strings.ToUpper,
		"hasPrefix":         strings.HasPrefix,
		"subStatus":         sampleFields.subStatus,
		"transactionStatus": sampleFields.transactionStatus,
		"refund":            sampleFields.refund,
		"json":              func(text string) (string, error) { quoted, err := json.Marshal(text); return string(quoted), err },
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

// subStatus is the one that Yuno's reference gives a payment after the event.
func (f sampleFields) subStatus() string {
	return cmp.Or(map[string]string{
		"authorize PENDING": "AUTHORIZED", "capture SUCCEEDED": "CAPTURED", "refund SUCCEEDED": "PARTIALLY_REFUNDED",
		"fraud_screening DECLINED": "FRAUD_DECLINED",
	}[f.Action+" "+f.Status], map[string]string{
		"SUCCEEDED": "APPROVED", "PENDING": "IN_PROCESS", "IN_DISPUTE": "RECEIVED", "CHARGEBACK": "LOST",
	}[f.Status], f.Status)
}

// transactionStatus is that of the transaction which left a payment in its status.
func (f sampleFields) transactionStatus() string {
	switch {
	case f.Action == "chargeback":
		return cmp.Or(map[string]string{"SUCCEEDED": "WON", "CHARGEBACK": "LOST"}[f.Status], "CREATED")
	case f.subStatus() != "AUTHORIZED" && slices.Contains([]string{"CREATED", "PENDING", "DECLINED", "REJECTED", "ERROR", "EXPIRED"}, f.Status):
		return f.Status
	}
	return "SUCCEEDED"
}

// refund is the amount of a refund. A payment is refunded in two halves: the
// first leaves it SUCCEEDED, and the second, with the odd cent, REFUNDED.
func (f sampleFields) refund() schema.Amount {
	_, fraction, _ := strings.Cut(f.Amount, ".")
	units, _ := new(big.Int).SetString(strings.Replace(f.Amount, ".", "", 1), 10)
	half := new(big.Int).Rsh(units, 1)
	if f.Status == "REFUNDED" {
		half.Sub(units, half)
	}
	return schema.ParseAmount(half.String(), len(fraction), f.Currency)
}

func sample(s bridge.Sample) []byte {
	for _, kind := range catalog {
		if kind.Name == s.Name {
			s.Status = cmp.Or(s.Status, kind.Status)
		}
	}
	s.Currency = strings.ToUpper(cmp.Or(s.Currency, "MXN"))
	s.Amount = string(cmp.Or(schema.ParseAmount(s.Amount, 0, s.Currency), schema.ParseAmount("1249.90", 0, s.Currency)))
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
