package payments

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/v2"
	"errors"
	"fmt"

	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/schema"
	"github.com/hookbus/hookbus/schema/payment"
)

// encode returns a payment's record on the topic. All copies of a version have one id.
func encode(r *row) string {
	name, id := payment.ParseKey(r.Key), sha256.Sum256(fmt.Appendf(nil, "%s\n%d\n%s", r.Key, r.Version, r.digest))
	event := schema.Event{
		ID: hex.EncodeToString(id[:16]), Source: "/hookbus/sync", Type: schema.TypePaymentChanged,
		Subject: r.PaymentID, Scope: name.Scope + "/" + string(name.Environment),
		Time: r.Changed, TimeSource: schema.TimeFromPayload, RecordedTime: r.Changed, Dedupe: schema.DedupeFirst,
		Provider: r.Provider, Family: "payments", Environment: r.Environment, Account: r.Account, Status: string(r.State),
		Amount: r.Amount, Currency: r.Currency, OrderID: r.OrderID, CustomerID: r.CustomerID,
		Data: []byte(asJSON(&r.Change)),
	}
	return string(event.AppendJSON(nil))
}

// published is a change that was read from the topic.
type published struct {
	// row is folded afresh from the change's events. digest is that of the payment as it was published.
	*row
	reports []*report
	// refolds is set where the two differ, as after a release that corrected the fold.
	refolds bool
}

// decode is the reverse of encode. Whatever it accepts, the tables can hold.
func decode(record read.Record) (published, error) {
	event, err := record.Event()
	if err != nil {
		return published{}, err
	}
	var change payment.Change
	if event.Type != schema.TypePaymentChanged || json.Unmarshal(event.Data, &change) != nil || change.Key != string(record.Key) {
		return published{}, errors.New("it is not the change of a payment")
	}
	name := payment.ParseKey(change.Key)
	found, history := published{row: (&row{Change: change}).withdrawn(change.MergedInto)}, payment.History{Name: name}
	for i := range change.Events {
		if err := checkReport(&change.Events[i]); err != nil {
			return published{}, err
		}
		found.reports, history.Reports = append(found.reports, newReport(change.Events[i])), append(history.Reports, &change.Events[i])
	}
	if len(history.Reports) > 0 {
		found.row = foldRow(history)
		found.Incomplete = found.Incomplete || change.Incomplete
	}
	found.Version, found.Previous, found.digest = change.Version, change.Previous, digestOf(&change)
	found.Created, found.Updated, found.Changed = change.Created, change.Updated, change.Changed
	found.refolds = digestOf(&found.Change) != found.digest
	return found, checkChange(&change)
}
