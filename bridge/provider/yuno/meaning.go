package yuno

import (
	"cmp"
	"strings"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/schema"
)

// actions is by a transaction's type. A 3-D Secure check and a fraud screening have none.
var actions = map[string]schema.Action{
	"AUTHORIZE": schema.ActionAuthorization, "VERIFY": schema.ActionAuthorization,
	"PURCHASE": schema.ActionCapture, "CAPTURE": schema.ActionCapture,
	"CANCEL": schema.ActionCancellation, "REFUND": schema.ActionRefund, "CHARGEBACK": schema.ActionDispute,
}

// results is by a transaction's status or, where the payment has no transaction, by its own.
var results = map[string]schema.Result{
	"CREATED": schema.ResultPending, "READY_TO_PAY": schema.ResultPending, "PENDING": schema.ResultPending,
	"SUCCEEDED": schema.ResultSucceeded, "VERIFIED": schema.ResultSucceeded,
	"DECLINED": schema.ResultFailed, "REJECTED": schema.ResultFailed, "ERROR": schema.ResultFailed, "FAILED": schema.ResultFailed,
	"EXPIRED": schema.ResultFailed,
}

// disputeResults is likewise. A chargeback that succeeded has taken the money.
var disputeResults = map[string]schema.Result{
	"CREATED": schema.ResultPending, "PENDING": schema.ResultPending, "IN_DISPUTE": schema.ResultPending,
	"WON": schema.ResultWon, "REVIEW_WON": schema.ResultWon, "DECLINED": schema.ResultWon, "REJECTED": schema.ResultWon, "ERROR": schema.ResultWon,
	"LOST": schema.ResultLost, "PREVENTED": schema.ResultLost, "SUCCEEDED": schema.ResultLost, "CHARGEBACK": schema.ResultLost,
}

// readPayment says what an event of a payment, such as the one named "refund", means for its money.
func readPayment(name string, payment jsonpass.Value, event *provider.Draft) {
	event.PaymentID = event.Subject
	status, subStatus := strings.ToUpper(event.Status), strings.ToUpper(event.SubStatus)
	if name != "split_update" && name != "pre_chargeback" { // These only repeat an earlier transaction.
		event.SetAction(meaning(strings.ToUpper(cmp.Or(event.TransactionType, name)), strings.ToUpper(event.TransactionStatus), status, subStatus))
	}
	amounts := payment.Get("amount")
	if subStatus != "PENDING_PROVIDER_CONFIRMATION" {
		event.SetAmount(&event.TotalRefunded, amounts.Get("refunded"))
	}
	if captured := amounts.Get("captured"); strings.Trim(captured.Text(), "0.") != "" { // It stays 0 after a purchase.
		event.SetAmount(&event.TotalCaptured, captured)
	} else if status == "SUCCEEDED" && subStatus == "FRAUD_DECLINED" { // The screening came too late, and the money has moved.
		event.SetAmount(&event.TotalCaptured, amounts.Get("value"))
	}
}

// meaning follows Yuno's table of statuses. Where the payment's status and the transaction's disagree, the payment's counts.
func meaning(transactionType, transactionStatus, status, subStatus string) (schema.Action, schema.Result) {
	action := actions[transactionType]
	switch action {
	case schema.ActionDispute:
		if transactionStatus == "" && status == "SUCCEEDED" {
			return action, ""
		}
		return action, disputeResults[cmp.Or(transactionStatus, status)]
	case schema.ActionRefund, schema.ActionCancellation:
		return action, reversalResult(transactionStatus, status, subStatus)
	}
	switch {
	case status == "EXPIRED", status == "CANCELED", status == "CANCELLED":
		return schema.ActionCancellation, reversalResult("SUCCEEDED", status, subStatus)
	case results[status] == schema.ResultFailed:
		return cmp.Or(action, schema.ActionAuthorization), schema.ResultFailed
	case subStatus == "CAPTURE_RETRY_IN_PROCESS":
		return action, schema.ResultPending
	case subStatus == "AUTHORIZED" && action == schema.ActionAuthorization:
		return action, results[cmp.Or(transactionStatus, "SUCCEEDED")]
	case results[status] == schema.ResultPending && results[transactionStatus] != schema.ResultFailed:
		return action, schema.ResultPending
	}
	return action, results[cmp.Or(transactionStatus, status)]
}

// reversalResult is that of a refund or a cancellation.
func reversalResult(transactionStatus, status, subStatus string) schema.Result {
	switch {
	case subStatus == "PENDING_PROVIDER_CONFIRMATION", subStatus == "REFUND_RETRY_IN_PROCESS":
		return schema.ResultPending
	case transactionStatus == "" && (status == "REFUNDED" || strings.HasPrefix(status, "CANCEL") || subStatus == "PARTIALLY_REFUNDED"):
		return schema.ResultSucceeded
	}
	return results[transactionStatus]
}

// readUnreferencedRefund gives no payment id, as there is no payment.
func readUnreferencedRefund(name string, refund jsonpass.Value, event *provider.Draft) {
	event.TransactionID = event.Subject
	readAmount(refund, event, &event.TransactionAmount)
	event.SetAction(schema.ActionRefund, results[strings.ToUpper(cmp.Or(event.Status, name))])
}
