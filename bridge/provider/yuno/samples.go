package yuno

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"encoding/json/jsontext"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/schema"
)

// samplesJSON has made-up bodies in the shapes that Yuno documents, each under the beginning of
// its events' names, and the parts that they share. A string "$name" stands for a part or a value.
//
//go:embed samples.json
var samplesJSON []byte

// parts is JSON texts by name.
type parts map[string]json.RawMessage

var (
	sampleParts = sync.OnceValue(func() (all parts) {
		compact, _ := jsontext.AppendFormat(nil, samplesJSON)
		_ = json.Unmarshal(compact, &all) // The tests make every sample.
		return all
	})
	placeholder = regexp.MustCompile(`"\$\w+"`)
)

// fill returns a text with the parts and the values in their places.
func (p parts) fill(text []byte, values map[string]any) []byte {
	return placeholder.ReplaceAllFunc(text, func(match []byte) []byte {
		name := strings.Trim(string(match), `"$`)
		if part, isPart := p[name]; isPart {
			return p.fill(part, values)
		}
		value, _ := json.Marshal(values[name]) // They are strings and valid numbers.
		return value
	})
}

// unwrapped lists the samples that are a whole body, and not the data of the usual envelope.
var unwrapped = []string{"banking.transfer.incoming", "split_transfer", "split_transfer_reverse", "transfer", "payment_method_domain"}

func sample(s provider.Sample) provider.Request {
	p, shape := maps.Clone(sampleParts()), s.Name
	for p[shape] == nil {
		shape = shape[:strings.LastIndex(shape, ".")]
	}
	p["data"] = p[shape]
	p["transactions"], p["history"], p["fraud_screening"] = p["transaction"], []byte(`["$transaction"]`), []byte(`null`)
	if s.Name == "payment.fraud_screening" {
		p["transactions"], p["history"], p["fraud_screening"] = []byte(`{}`), []byte(`[]`), []byte(`{"status":"FRAUD"}`)
	}
	body := p["envelope"]
	if slices.Contains(unwrapped, shape) || s.V1 && strings.HasPrefix(s.Name, "payment.") {
		body = p["data"]
	}
	return provider.Request{Body: p.fill(body, sampleValues(s))}
}

func sampleValues(s provider.Sample) map[string]any {
	for _, eventType := range catalog {
		if eventType.Name == s.Name {
			s.Status = cmp.Or(s.Status, eventType.Status)
		}
	}
	prefix, action, _ := strings.Cut(s.Name, ".")
	currency := strings.ToUpper(cmp.Or(s.Currency, "MXN"))
	amount := json.Number(cmp.Or(schema.ParseAmount(s.Amount, 0, currency), schema.ParseAmount("1249.90", 0, currency)))
	at := s.Time.UTC().Format("2006-01-02T15:04:05.000000Z")
	// It is the same in every attempt at one event, and differs between events.
	transaction := uuid.NewSHA1(uuid.NameSpaceOID, []byte(s.Resource+s.Name+at)).String()
	if action == "authorize" { // Its events report one transaction.
		transaction = uuid.NewSHA1(uuid.NameSpaceOID, []byte(s.Resource+s.Name)).String()
	}
	values := map[string]any{
		"name": s.Name, "prefix": prefix, "id": s.Resource, "time": at, "status": s.Status, "sub_status": subStatus(action, s.Status),
		"amount": amount, "currency": currency, "captured": 0, "refunded": 0,
		"transaction_id": transaction, "acquirer_id": "acq-" + transaction, "event_id": "evt_" + transaction,
		"transaction_type": strings.ToUpper(action), "transaction_status": transactionStatus(action, s.Status), "transaction_amount": amount,
	}
	switch {
	case prefix == "transfer":
		values["transaction_type"], values["transaction_status"] = "SPLIT_TRANSFER", s.Status
	case prefix != "payment":
		values["transaction_type"], values["transaction_status"] = strings.ToUpper(prefix), strings.ToUpper(action)
	case action == "split_update":
		values["transaction_type"] = "PURCHASE"
	case action == "capture":
		values["captured"] = amount
	case action == "refund":
		half := halfRefund(amount, currency, s.Status)
		values["transaction_amount"], values["refunded"] = half, half
	}
	if s.Status == "REFUNDED" {
		values["refunded"] = amount
	}
	return values
}

// subStatus is the one that Yuno's reference gives a payment after an event.
func subStatus(action, status string) string {
	return cmp.Or(map[string]string{
		"authorize PENDING": "AUTHORIZED", "capture SUCCEEDED": "CAPTURED", "refund SUCCEEDED": "PARTIALLY_REFUNDED",
		"fraud_screening DECLINED": "FRAUD_DECLINED",
	}[action+" "+status], map[string]string{
		"SUCCEEDED": "APPROVED", "PENDING": "IN_PROCESS", "IN_DISPUTE": "RECEIVED", "CHARGEBACK": "LOST",
	}[status], status)
}

// transactionStatus is that of the transaction which left a payment in its status.
func transactionStatus(action, status string) string {
	unsettled := []string{"CREATED", "PENDING", "DECLINED", "REJECTED", "ERROR", "EXPIRED"}
	switch {
	case action == "chargeback":
		return cmp.Or(map[string]string{"SUCCEEDED": "WON", "CHARGEBACK": "LOST"}[status], "CREATED")
	case subStatus(action, status) != "AUTHORIZED" && slices.Contains(unsettled, status):
		return status
	}
	return "SUCCEEDED"
}

// halfRefund is the amount of a refund. A payment is refunded in two halves: the
// first leaves it SUCCEEDED, and the second, with the odd cent, REFUNDED.
func halfRefund(amount json.Number, currency, status string) json.Number {
	whole, fraction, _ := strings.Cut(string(amount), ".")
	units, _ := new(big.Int).SetString(whole+fraction, 10)
	half := new(big.Int).Rsh(units, 1)
	if status == "REFUNDED" {
		half.Sub(units, half)
	}
	return json.Number(schema.ParseAmount(half.String(), len(fraction), currency))
}
