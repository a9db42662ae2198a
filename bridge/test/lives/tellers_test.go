package lives

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/schema"
)

// teller is how a provider reports a step.
type teller struct {
	abilities
	tell func(step) []provider.Request
}

var everything = abilities{authorizes: true, partial: true, severalCaptures: true, refunds: true, openDisputes: true}

var tellers = map[string]teller{
	"yuno":       {everything, yuno(`{"type":"payment","type_event":"payment.%s","data":{"payment":%s}}`)},
	"yuno V1":    {everything, yuno(`{"payment":%.0s%s}`)},
	"adyen":      {everything, adyen},
	"shopify":    {everything, shopify},
	"stripe":     {abilities{authorizes: true, partial: true, refunds: true, openDisputes: true}, stripe},
	"square":     {abilities{authorizes: true, partial: true, refunds: true, openDisputes: true}, square},
	"razorpay":   {abilities{refunds: true, openDisputes: true}, razorpay},
	"paddle":     {abilities{refunds: true, openDisputes: true}, paddle},
	"mollie":     {abilities{authorizes: true, partial: true, severalCaptures: true, refunds: true}, mollie},
	"gocardless": {abilities{}, goCardless},
}

// word picks, from pairs of an action with its result and a provider's word, the one for the step.
func (s step) word(pairs string) string {
	for pair := range strings.FieldsSeq(pairs) {
		if meaning, word, _ := strings.Cut(pair, "="); schema.MatchName(meaning, string(s.action)+"/"+string(s.result)) {
			return word
		}
	}
	panic(fmt.Sprintf("no word for %+v", s))
}

func (s step) time() string { return s.at.Format(time.RFC3339) }

func request(format string, args ...any) []provider.Request {
	return []provider.Request{{Header: http.Header{}, Body: fmt.Appendf(nil, format, args...)}}
}

func yuno(wrapper string) func(step) []provider.Request {
	return func(s step) []provider.Request {
		kind, captured := s.word("auth*=AUTHORIZE capture*=CAPTURE canc*=CANCEL refund*=REFUND dispute*=CHARGEBACK"), s.captured
		if s.sale {
			kind = "PURCHASE"
		}
		if s.settled["C0"] == price && s.sale {
			captured = 0
		}
		status, subStatus, _ := strings.Cut(s.word("auth*=PENDING:AUTHORIZED canc*=CANCELED:CANCELED capture/failed=DECLINED:DECLINED "+
			"refund/pending=REFUNDED:PENDING_PROVIDER_CONFIRMATION dispute/pending=IN_DISPUTE:RECEIVED */lost=CHARGEBACK:LOST *=SUCCEEDED:APPROVED"), ":")
		if s.action == schema.ActionRefund && s.refunded == s.captured {
			status, subStatus = "REFUNDED", "REFUNDED"
		}
		return request(wrapper, strings.ToLower(kind), fmt.Sprintf(
			`{"id":"P","status":%q,"sub_status":%q,"updated_at":%q,"amount":{"currency":"EUR","value":100,"captured":%s,"refunded":%s},
			"transactions":{"id":%q,"type":%q,"status":%q,"amount":%s}}`, status, subStatus, s.time(), euros(captured), euros(s.refunded),
			s.id, kind, s.word("dispute/pending=CREATED */pending=PENDING */succeeded=SUCCEEDED */failed=DECLINED */won=WON */lost=LOST"), euros(s.amount)))
	}
}

func adyen(s step) []provider.Request {
	item := func(code string, success bool, id, original string) []provider.Request {
		return request(`{"live":"true","notificationItems":[{"NotificationRequestItem":{"eventCode":%q,"success":"%t","pspReference":%q,
			"originalReference":%q,"merchantAccountCode":"Shop","amount":{"value":%d,"currency":"EUR"},"eventDate":%q}}]}`, code, success, id, original, s.amount, s.time())
	}
	success := s.result != schema.ResultFailed
	switch {
	case s.action == schema.ActionAuthorization, s.sale && !success:
		return item("AUTHORISATION", success, "P", "")
	case s.sale:
		return append(item("AUTHORISATION", true, "P", ""), item("CAPTURE", true, s.id, "P")...)
	case s.undoes:
		return item("REFUND_FAILED", true, s.id, "P")
	case s.result == schema.ResultWon, s.result == schema.ResultLost:
		return item(s.word("*/won=CHARGEBACK_REVERSED */lost=SECOND_CHARGEBACK"), true, s.id, "")
	}
	return item(s.word("capture*=CAPTURE canc*=CANCELLATION refund/pending=POSTPONED_REFUND refund*=REFUND dispute*=CHARGEBACK"), success, s.id, "P")
}

func shopify(s step) []provider.Request {
	kind := s.word("auth*=authorization capture*=capture canc*=void refund*=refund dispute*=chargeback")
	if s.sale {
		kind = "sale"
	}
	r := request(`{"id":%q,"order_id":"P","kind":%q,"status":%q,"amount":%q,"currency":"EUR"}`, s.id, kind,
		s.word("dispute/pending=needs_response */pending=pending */succeeded=success */failed=failure */won=won */lost=lost"), euros(s.amount))
	r[0].Header = http.Header{
		"X-Shopify-Topic": {s.word("dispute*=disputes/update *=order_transactions/create")}, "X-Shopify-Event-Id": {fmt.Sprint(s.number)},
		"X-Shopify-Triggered-At": {s.time()}, "X-Shopify-Shop-Domain": {"shop.example.com"},
	}
	return r
}

func stripe(s step) (all []provider.Request) {
	event := func(name, members string, args ...any) {
		all = append(all, request(`{"id":"evt_%d_%d","type":%q,"created":%d,"livemode":true,"api_version":"2025-09-30.clover",
			"data":{"object":{"currency":"eur",%s}}}`, s.number, len(all), name, s.at.Unix(), fmt.Sprintf(members, args...))...)
	}
	charge := func(name string) {
		event(name, `"id":"ch","payment_intent":"P","status":%q,"captured":%t,"amount":%d,"amount_captured":%d,"amount_refunded":%d`,
			s.word("capture/failed=failed *=succeeded"), s.captured > 0, price, s.captured, s.refunded)
	}
	switch s.action {
	case schema.ActionRefund:
		event("refund.updated", `"id":%q,"payment_intent":"P","charge":"ch","status":%q,"amount":%d`, s.id, s.result, s.amount)
		if s.result == schema.ResultSucceeded {
			charge("charge.refunded")
		}
	case schema.ActionDispute:
		event("charge.dispute.updated", `"id":%q,"payment_intent":null,"charge":"ch","status":%q,"amount":%d`,
			s.id, s.word("*/pending=needs_response */won=won */lost=lost"), s.amount)
	default:
		name, status, _ := strings.Cut(s.word("auth*=amount_capturable_updated:requires_capture canc*=canceled:canceled "+
			"*/failed=payment_failed:requires_payment_method *=succeeded:succeeded"), ":")
		event("payment_intent."+name, `"id":"P","latest_charge":"ch","status":%q,"amount":%d,"amount_received":%d`, status, price, s.captured)
		charge(s.word("auth*=charge.succeeded canc*=charge.expired */failed=charge.failed *=charge.captured"))
		if s.result == schema.ResultSucceeded && (s.sale || s.action == schema.ActionAuthorization) {
			event("checkout.session.completed", `"id":"cs","payment_intent":"P","status":"complete","payment_status":%q,"amount_total":%d`,
				s.word("auth*=unpaid *=paid"), price)
		}
	}
	return all
}

func square(s step) (all []provider.Request) {
	event := func(kind, id, members string, args ...any) {
		all = append(all, request(`{"merchant_id":"M","type":"%[1]s.updated","event_id":"e%d_%d","created_at":%q,"data":{"id":%[5]q,"object":{%[1]q:{"id":%[5]q,%s}}}}`,
			kind, s.number, len(all), s.time(), id, fmt.Sprintf(members, args...))...)
	}
	money := func(cents int) string { return fmt.Sprintf(`{"amount":%d,"currency":"EUR"}`, cents) }
	switch s.action {
	case schema.ActionDispute:
		event("dispute", s.id, `"state":%q,"amount_money":%s,"disputed_payment":{"payment_id":"P"}`, s.word("*/pending=PROCESSING */won=WON */lost=ACCEPTED"), money(s.amount))
		return all
	case schema.ActionRefund:
		event("refund", s.id, `"status":%q,"amount_money":%s,"payment_id":"P"`, s.word("*/pending=PENDING */succeeded=COMPLETED */failed=FAILED"), money(s.amount))
	}
	const tip = 300
	total := cmp.Or(s.captured, price)
	event("payment", "P", `"status":%q,"amount_money":%s,"tip_money":%s,"total_money":%s,"refunded_money":%s`,
		s.word("auth*=APPROVED canc*=CANCELED capture/failed=FAILED *=COMPLETED"), money(total-tip), money(tip), money(total), money(s.refunded))
	return all
}

func razorpay(s step) (all []provider.Request) {
	event := func(name, status, other string) {
		r := request(`{"event":%q,"account_id":"acc","created_at":%d,"payload":{%s"payment":{"entity":{"id":"P","status":%q,"amount":%d,"amount_refunded":%d,"currency":"EUR"}}}}`,
			name, s.at.Unix(), other, status, price, s.refunded)
		r[0].Header.Set("X-Razorpay-Event-Id", fmt.Sprint(s.number, name))
		all = append(all, r...)
	}
	entity := func(kind, status string) string {
		return fmt.Sprintf(`%q:{"entity":{"id":%q,"payment_id":"P","status":%q,"amount":%d,"currency":"EUR"}},`, kind, s.id, status, s.amount)
	}
	switch s.action {
	case schema.ActionRefund:
		status := s.word("*/pending=pending */succeeded=processed */failed=failed")
		event(s.word("*/pending=refund.created *=refund."+status), "captured", entity("refund", status))
	case schema.ActionDispute:
		status := s.word("*/pending=under_review */won=won */lost=lost")
		event("payment.dispute."+status, "captured", entity("dispute", status))
	default:
		event("payment.failed", "failed", "") // A bank's late answer can revive it.
		if s.result == schema.ResultSucceeded {
			event("payment.authorized", "authorized", "")
			event("payment.captured", "captured", "")
			event("order.paid", "captured", entity("order", "paid"))
		}
	}
	return all
}

func paddle(s step) (all []provider.Request) {
	event := func(name, members string, args ...any) {
		all = append(all, request(`{"event_id":"evt_%d_%d","event_type":%q,"occurred_at":%[4]q,"data":{"updated_at":%[4]q,"currency_code":"EUR",%s}}`,
			s.number, len(all), name, s.time(), fmt.Sprintf(members, args...))...)
	}
	const transaction = `"id":"P","status":%q,"details":{"totals":{"total":"12000","grand_total":"10000"}},"payments":[{"payment_attempt_id":%q,"status":%q}]`
	const adjustment = `"id":"adj_%s","transaction_id":"P","action":%q,"status":%q,"totals":{"total":"%d"}`
	switch s.action {
	case schema.ActionRefund:
		event("adjustment.updated", adjustment, s.id, "refund", s.word("*/pending=pending_approval */succeeded=approved */failed=rejected"), s.amount)
	case schema.ActionDispute:
		event("adjustment.created", adjustment, s.result, s.word("*/pending=chargeback_warning */won=chargeback_warning_reverse */lost=chargeback"), "approved", s.amount)
	default:
		event("transaction.payment_failed", transaction, "ready", "first", "error")
		if s.result == schema.ResultSucceeded {
			event("transaction.paid", transaction, "paid", "second", "captured")
			event("transaction.completed", transaction, "completed", "second", "captured")
		}
	}
	return all
}

func mollie(s step) (all []provider.Request) {
	event := func(name, id string, cents int, members string) {
		all = append(all, request(`{"id":"event_%d_%d","type":%q,"entityId":%q,"createdAt":%q,"_embedded":{"entity":{"amount":{"currency":"EUR","value":%q},%s}}}`,
			s.number, len(all), name, id, s.time(), euros(cents), members)...)
	}
	switch {
	case s.sale:
		event(s.word("*/failed=payment.failed *=payment.paid"), "P", price, `"mode":"live"`)
	case s.action == schema.ActionAuthorization, s.action == schema.ActionCancellation:
		event(s.word("auth*=payment.authorized *=payment.canceled"), "P", price, `"captureMode":"manual"`)
	default:
		event(s.word("capture*=capture.succeeded refund/succeeded=refund.refunded refund*=refund."+string(s.result)+
			" */lost=chargeback.received */won=chargeback.reversed"), s.id, s.amount, `"paymentId":"P"`)
		if s.action == schema.ActionCapture {
			event("payment.paid", "P", price, fmt.Sprintf(`"captureMode":"manual","amountCaptured":{"currency":"EUR","value":%q}`, euros(s.captured)))
		}
	}
	return all
}

func goCardless(s step) (all []provider.Request) {
	for action := range strings.SplitSeq(s.word("*/succeeded=submitted,confirmed,paid_out */failed=submitted,confirmed,failed,late_failure_settled "+
		"*/lost=charged_back,chargeback_settled */won=chargeback_cancelled"), ",") {
		all = append(all, request(`{"events":[{"id":"EV%d%s","created_at":%q,"resource_type":"payments","action":%[2]q,"links":{"payment":"P"}}]}`, s.number, action, s.time())...)
	}
	return all
}
