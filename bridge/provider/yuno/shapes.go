package yuno

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/input"
	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/provider"
)

// shape says where some events keep their resource, and how to fetch it again.
type shape struct {
	// member holds the resource, in data or, in V1, at the top level. Where it
	// is "", the resource is data itself or the bare body.
	member string
	// ids are the names that the resource's id goes by, the best first. Without
	// any, the payload is not documented, and the usual places are searched.
	ids []string
	// refetch is the API path that the id completes.
	refetch string
	// stages ranks the resource's statuses, where its lifecycle has a direction.
	stages map[string]int32
}

const transfersPath = "/v1/split-marketplace/transfers/"

// shapes is keyed by the first part of an event's name.
var shapes = map[string]shape{
	"payment":                {"payment", []string{"id", "code"}, "/v1/payments/", moneyStages},
	"unreferenced_refund":    {"", nil, "/v1/unreferenced-refunds/", moneyStages},
	"subscription":           {"subscription", []string{"code", "id"}, "/v1/subscriptions/", subscriptionStages},
	"enrollment":             {"payment_method", []string{"id"}, "/v1/payment-methods/", nil},
	"payout":                 {"", []string{"id"}, "/v1/payouts/", moneyStages},
	"onboarding":             {"", []string{"id"}, "/v1/recipients/{recipient}/onboardings/", nil},
	"report":                 {"", []string{"report_id", "id"}, "/v1/reports/", nil},
	"split_transfer":         {"", []string{"id"}, transfersPath, moneyStages},
	"split_transfer_reverse": {"", []string{"id"}, transfersPath, moneyStages},
	"transfer":               {"", nil, transfersPath, moneyStages},
	"payment_method_domain":  {refetch: "/v1/payment-method-domains/"},
}

func read(body jsonpass.Value, event *provider.Draft) string {
	name := eventName(body)
	prefix, rest, _ := strings.Cut(name, ".")
	shape, data := shapes[prefix], body.Get("data")
	if !data.IsObject() {
		data = body
	}

	resource, ids := data, shape.ids
	if ids == nil {
		ids = []string{"id", "code", prefix + "_id"}
		resource = usualPlace(name, ids, body, data)
	} else if nested := data.Get(cmp.Or(shape.member, prefix)); nested.IsObject() {
		resource = nested
	}

	event.Subject, event.UniqueIn = idOf(resource, ids), provider.ScopeProvider
	event.SetTime(resource.Get("updated_at").Text())
	event.Set(&event.Account, body.Get("account_id"), resource.Get("account_id"), resource.Get("account_code"), data.Get("account_id"))
	readAttempt(body.At(retryCounter), event)

	amount := &event.Amount
	switch transfer := provider.Attribute(body.Get("transfer_id")); {
	case name == "payment.split_update":
		// The payment's own updated_at does not move with its split.
		event.SetTime(data.Get("split_update").Get("updated_at").Text())
	case name == "subscription.cycle_executed" && data.Get("breakdown").IsObject():
		event.SetCurrency(data.Get("breakdown").Get("currency"))
		event.SetAmount(amount, data.Get("breakdown").Get("total"))
	case shape.refetch == transfersPath && data != body && transfer != "" && transfer != event.Subject:
		// In the older envelope a reversal's data has an id, a status and an amount of its own.
		event.Subject, amount, shape.stages = transfer, &event.TransactionAmount, nil
	}
	if *amount == "" {
		readAmount(resource, event, amount)
	}
	readState(resource, shape, event)
	switch prefix {
	case "payment":
		readPayment(rest, resource, event)
	case "unreferenced_refund":
		readUnreferencedRefund(rest, resource, event)
	}
	readRefetch(resource, shape.refetch, event)

	if event.Subject == "" && strings.HasSuffix(name, "."+unknown) {
		return "" // One familiar member is too little to go on.
	}
	return name
}

func readAttempt(counter jsonpass.Value, event *provider.Draft) {
	if attempt, err := strconv.ParseFloat(counter.Text(), 64); err == nil && attempt == float64(int32(attempt)) {
		event.Attempt = new(int32(attempt))
		event.From(&event.Attempt, counter)
	}
}

// readState reads a resource's status, its references and its transaction.
func readState(resource jsonpass.Value, shape shape, event *provider.Draft) {
	status, transaction := resource.Get("status"), trigger(resource)
	event.Set(&event.Status, status)
	event.Set(&event.SubStatus, resource.Get("sub_status"))
	event.Set(&event.OrderID, resource.Get("merchant_order_id"))
	event.Set(&event.CustomerID, resource.Get("customer_payer").Get("merchant_customer_id"))
	event.Set(&event.SubscriptionID, resource.Get("subscription_id"), resource.Get("subscription_code"))
	event.Set(&event.TransactionID, transaction.Get("id"), transaction.Get("code"))
	event.Set(&event.TransactionType, transaction.Get("type"))
	event.Set(&event.TransactionStatus, transaction.Get("status"))
	if event.TransactionAmount == "" {
		readAmount(transaction, event, &event.TransactionAmount)
	}
	if !wentBack(&event.Event) {
		event.SetStage(shape.stages[strings.ToUpper(event.Status)], status)
	}
}

// eventName finds the name in an envelope, or infers it from a bare body.
func eventName(body jsonpass.Value) string {
	if name := lower(body.Get("type_event")); name != "" {
		family := lower(body.Get("type"))
		undotted := !strings.Contains(name, ".")
		if family != "" && (undotted || strings.HasPrefix(family, "banking") && !strings.HasPrefix(name, "banking")) {
			return family + "." + name
		}
		return name
	}
	if name := lower(body.Get("event")); name != "" {
		return name
	}
	switch status := lower(body.Get("status")); {
	case body.Get("payment").IsObject():
		return "payment." + paymentEventV1(body)
	case body.Get("destination_account_id").Raw() != nil:
		return "banking.transfer.incoming." + cmp.Or(status, unknown)
	case body.Get("recipient_id").Raw() == nil:
		return ""
	case lower(trigger(body).Get("type")) == "split_transfer_reverse":
		return "split_transfer_reverse." + cmp.Or(lower(trigger(body).Get("status")), unknown)
	case strings.HasPrefix(status, "reversed"):
		return "split_transfer_reverse.succeeded"
	default:
		return "split_transfer." + cmp.Or(status, unknown)
	}
}

// unknown ends the name of a bare event whose family is plain but whose kind is not.
const unknown = "unknown"

func paymentEventV1(body jsonpass.Value) string {
	resource := body.Get("payment")
	transactions := resource.Get("transactions")
	switch {
	case body.Get("split_update").IsObject():
		return "split_update"
	case transactions.IsEmpty(), transactions.IsNull() && !resource.Get("fraud_screening").IsNull():
		return "fraud_screening"
	}
	return cmp.Or(lower(trigger(resource).Get("type")), unknown)
}

// trigger returns the transaction behind an event: a payment's only one, or the
// latest of a payout's or a transfer's.
func trigger(resource jsonpass.Value) jsonpass.Value {
	transactions := resource.Get("transactions")
	if !transactions.IsArray() {
		return transactions
	}
	var latest jsonpass.Value
	var latestTime time.Time
	for transaction := range transactions.Children() {
		if at := input.Time(transaction.Get("updated_at").Text()); !at.Before(latestTime) {
			latest, latestTime = transaction, at
		}
	}
	return latest
}

// usualPlace looks for the resource of an undocumented shape: under a part of
// the event's name, in data itself, or where the known families keep theirs.
func usualPlace(name string, ids []string, body, data jsonpass.Value) jsonpass.Value {
	var places []jsonpass.Value
	for part := range strings.SplitSeq(name, ".") {
		if places = append(places, data.Get(part)); len(places) == 2 {
			break
		}
	}
	places = append(places, data, data.Get("payment"), data.Get("subscription"), data.Get("payment_method"))
	for domain := range data.Get("domains").Children() {
		places = append(places, domain)
		break
	}
	for _, place := range append(places, body) {
		if idOf(place, ids) != "" {
			return place
		}
	}
	return data
}

func idOf(resource jsonpass.Value, names []string) string {
	for _, name := range names {
		if id := provider.Attribute(resource.Get(name)); id != "" {
			return id
		}
	}
	return ""
}

func readRefetch(resource jsonpass.Value, path string, event *provider.Draft) {
	if before, after, nested := strings.Cut(path, "{recipient}"); nested {
		recipient := resource.Get("recipient").Get("id")
		if provider.Attribute(recipient) == "" {
			recipient = resource.Get("recipient_id")
		}
		id := provider.Attribute(recipient)
		if !isSegment(id) {
			return
		}
		path = before + url.PathEscape(id) + after
		event.From(&event.Refetch, recipient)
	}
	if path != "" && isSegment(event.Subject) {
		event.Refetch = path + url.PathEscape(event.Subject)
	}
}

// isSegment rules out the ids that would lead a client to another path.
func isSegment(id string) bool { return id != "" && id != "." && id != ".." }

func lower(value jsonpass.Value) string {
	return strings.ToLower(strings.TrimSpace(provider.Attribute(value)))
}
