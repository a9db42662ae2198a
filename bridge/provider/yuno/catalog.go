package yuno

import "github.com/hookbus/hookbus/bridge"

// The families.
const (
	payment       = "payment"
	subscription  = "subscription"
	enrollment    = "enrollment"
	payout        = "payout"
	onboarding    = "onboarding"
	splitTransfer = "split_transfer"
	banking       = "banking"
	report        = "report"
)

// catalog lists the documented events. Others are published too: an event's
// family follows from the first part of its name.
var catalog = []bridge.EventType{
	{Name: "payment.purchase", Family: payment, Once: true, Status: "SUCCEEDED", Summary: "A payment was made or changed status. Subscription renewals arrive as this."},
	{Name: "payment.authorize", Family: payment, Once: true, Status: "PENDING", Summary: "Funds were authorized."},
	{Name: "payment.capture", Family: payment, Status: "SUCCEEDED", Summary: "Authorized funds were captured, wholly or in part."},
	{Name: "payment.refund", Family: payment, Status: "REFUNDED", Summary: "A payment was refunded, wholly or in part."},
	{Name: "payment.cancel", Family: payment, Once: true, Status: "CANCELED", Summary: "An authorization was canceled."},
	{Name: "payment.verify", Family: payment, Once: true, Status: "VERIFIED", Summary: "A card was verified without a charge."},
	{Name: "payment.chargeback", Family: payment, Status: "IN_DISPUTE", Summary: "A dispute opened or moved to another stage."},
	{Name: "payment.pre_chargeback", Family: payment, Status: "SUCCEEDED", Summary: "A dispute is about to open."},
	{Name: "payment.fraud_screening", Family: payment, Once: true, Status: "DECLINED", Summary: "Fraud screening declined the payment before any transaction."},
	{Name: "payment.split_update", Family: payment, Status: "SUCCEEDED", Summary: "The split of a marketplace payment changed."},

	{Name: "unreferenced_refund.created", Family: payment, Status: "CREATED", Summary: "A refund that refers to no payment was requested."},
	{Name: "unreferenced_refund.succeeded", Family: payment, Status: "SUCCEEDED", Summary: "The unreferenced refund reached the customer."},
	{Name: "unreferenced_refund.failed", Family: payment, Status: "FAILED", Summary: "The unreferenced refund was declined or returned."},

	{Name: "subscription.create", Family: subscription, Once: true, Status: "CREATED", Summary: "A subscription was created."},
	{Name: "subscription.active", Family: subscription, Status: "ACTIVE", Summary: "The subscription became active, at first or after being past due."},
	{Name: "subscription.trialing", Family: subscription, Status: "TRIALING", Summary: "The subscription's trial began."},
	{Name: "subscription.past_due", Family: subscription, Status: "PAST_DUE", Summary: "A renewal failed."},
	{Name: "subscription.pause", Family: subscription, Status: "PAUSED", Summary: "The subscription was paused."},
	{Name: "subscription.resume", Family: subscription, Status: "ACTIVE", Summary: "The subscription was resumed."},
	{Name: "subscription.cancel", Family: subscription, Once: true, Status: "CANCELED", Summary: "The subscription was canceled."},
	{Name: "subscription.complete", Family: subscription, Once: true, Status: "COMPLETED", Summary: "The subscription's last cycle ended."},
	{Name: "subscription.close_to_renewal", Family: subscription, Status: "ACTIVE", Summary: "A renewal is near."},
	{Name: "subscription.cycle_executed", Family: subscription, Status: "TRIALING", Summary: "A cycle without a charge ran."},
	{Name: "subscription.phase_started", Family: subscription, Status: "ACTIVE", Summary: "A phase of its plan began."},
	{Name: "subscription.phase_completed", Family: subscription, Status: "ACTIVE", Summary: "A phase of its plan ended."},
	{Name: "subscription.plan_change_scheduled", Family: subscription, Status: "ACTIVE", Summary: "A change of plan was scheduled."},
	{Name: "subscription.plan_change_canceled", Family: subscription, Status: "ACTIVE", Summary: "A scheduled change of plan was withdrawn."},
	{Name: "subscription.plan_changed", Family: subscription, Status: "ACTIVE", Summary: "The subscription's plan changed."},
	{Name: "subscription.cancel_scheduled", Family: subscription, Status: "ACTIVE", Summary: "The subscription's cancellation was scheduled."},
	{Name: "subscription.cancel_schedule_canceled", Family: subscription, Status: "ACTIVE", Summary: "A scheduled cancellation was withdrawn."},

	{Name: "enrollment.enroll", Family: enrollment, Status: "ENROLLED", Summary: "A payment method was stored."},
	{Name: "enrollment.unenroll", Family: enrollment, Status: "UNENROLLED", Summary: "A stored payment method was removed."},
	{Name: "enrollment.expiration", Family: enrollment, Status: "EXPIRED", Summary: "A stored payment method expired."},
	{Name: "enrollment.update", Family: enrollment, Status: "ENROLLED", Summary: "A stored payment method changed."},

	{Name: "payout.payout", Family: payout, Status: "SUCCEEDED", Summary: "A payout changed status."},

	{Name: "onboarding.create", Family: onboarding, Status: "CREATED", Summary: "A recipient's onboarding began."},
	{Name: "onboarding.pending", Family: onboarding, Status: "PENDING", Summary: "The onboarding awaits review."},
	{Name: "onboarding.pending_additional_documentation", Family: onboarding, Status: "PENDING_ADDITIONAL_DOCUMENTATION", Summary: "The onboarding needs more documents."},
	{Name: "onboarding.pending_recipient_action", Family: onboarding, Status: "PENDING_RECIPIENT_ACTION", Summary: "The onboarding awaits the recipient."},
	{Name: "onboarding.succeeded", Family: onboarding, Status: "SUCCEEDED", Summary: "The onboarding was approved."},
	{Name: "onboarding.canceled", Family: onboarding, Status: "CANCELED", Summary: "The onboarding was canceled."},
	{Name: "onboarding.cancelled", Family: onboarding, Status: "CANCELLED", Summary: "The same, in Yuno's other spelling."},
	{Name: "onboarding.inactive", Family: onboarding, Status: "INACTIVE", Summary: "The onboarding became inactive."},
	{Name: "onboarding.transferred", Family: onboarding, Status: "TRANSFERRED", Summary: "The onboarding was transferred to another recipient."},
	{Name: "onboarding.declined", Family: onboarding, Status: "DECLINED", Summary: "The onboarding was declined."},
	{Name: "onboarding.rejected", Family: onboarding, Status: "REJECTED", Summary: "The onboarding was rejected."},
	{Name: "onboarding.blocked", Family: onboarding, Status: "BLOCKED", Summary: "The recipient was blocked."},
	{Name: "onboarding.unblocked", Family: onboarding, Status: "SUCCEEDED", Summary: "The recipient was unblocked."},
	{Name: "onboarding.error", Family: onboarding, Status: "ERROR", Summary: "The onboarding met an error."},
	{Name: "onboarding.expired", Family: onboarding, Status: "EXPIRED", Summary: "The onboarding expired."},
	{Name: "onboarding.failed", Family: onboarding, Status: "FAILED", Summary: "The onboarding failed."},

	{Name: "split_transfer.succeeded", Family: splitTransfer, Status: "SUCCEEDED", Summary: "A transfer to a recipient succeeded."},
	{Name: "split_transfer.failed", Family: splitTransfer, Status: "FAILED", Summary: "A transfer to a recipient failed."},

	{Name: "split_transfer_reverse.succeeded", Family: splitTransfer, Status: "REVERSED", Summary: "A transfer was reversed, wholly or in part."},
	{Name: "split_transfer_reverse.failed", Family: splitTransfer, Status: "SUCCEEDED", Summary: "The reversal of a transfer failed."},
	{Name: "transfer.transfer", Family: splitTransfer, Status: "SUCCEEDED", Summary: "A transfer or its reversal, under the name that one of Yuno's pages gives."},

	{Name: "banking.entity.created", Family: banking, Status: "ACTIVE", Summary: "A person or business was registered."},
	{Name: "banking.entity.updated", Family: banking, Status: "ACTIVE", Summary: "The entity's details changed."},
	{Name: "banking.entity.deleted", Family: banking, Status: "DELETED", Summary: "The entity was deleted."},
	{Name: "banking.onboarding.created", Family: banking, Status: "CREATED", Summary: "An entity's onboarding began."},
	{Name: "banking.onboarding.pending", Family: banking, Status: "PENDING", Summary: "The entity's onboarding awaits review."},
	{Name: "banking.onboarding.pending_additional_documentation", Family: banking, Status: "PENDING_ADDITIONAL_DOCUMENTATION", Summary: "The entity's onboarding needs more documents."},
	{Name: "banking.onboarding.succeeded", Family: banking, Status: "SUCCEEDED", Summary: "The entity's onboarding was approved."},
	{Name: "banking.onboarding.failed", Family: banking, Status: "FAILED", Summary: "The entity's onboarding failed."},
	{Name: "banking.onboarding.declined", Family: banking, Status: "DECLINED", Summary: "The entity's onboarding was declined."},
	{Name: "banking.onboarding.cancelled", Family: banking, Status: "CANCELLED", Summary: "The entity's onboarding was canceled."},
	{Name: "banking.onboarding.expired", Family: banking, Status: "EXPIRED", Summary: "The entity's onboarding expired."},
	{Name: "banking.account.created", Family: banking, Status: "PENDING", Summary: "A bank account was opened."},
	{Name: "banking.account.updated", Family: banking, Status: "ACTIVE", Summary: "The bank account's details changed."},
	{Name: "banking.account.activated", Family: banking, Status: "ACTIVE", Summary: "The bank account became usable."},
	{Name: "banking.account.closed", Family: banking, Status: "CLOSED", Summary: "The bank account was closed."},
	{Name: "banking.transfer.pending", Family: banking, Status: "PENDING", Summary: "An outgoing transfer was accepted."},
	{Name: "banking.transfer.processing", Family: banking, Status: "PROCESSING", Summary: "The outgoing transfer is on its way."},
	{Name: "banking.transfer.completed", Family: banking, Status: "COMPLETED", Summary: "The outgoing transfer settled."},
	{Name: "banking.transfer.failed", Family: banking, Status: "FAILED", Summary: "The outgoing transfer failed."},
	{Name: "banking.transfer.cancelled", Family: banking, Status: "CANCELLED", Summary: "The outgoing transfer was canceled."},
	{Name: "banking.transfer.reversed", Family: banking, Status: "REVERSED", Summary: "The outgoing transfer was reversed."},
	{Name: "banking.transfer.incoming.pending", Family: banking, Status: "PENDING", Summary: "An incoming transfer awaits settlement."},
	{Name: "banking.transfer.incoming.completed", Family: banking, Status: "COMPLETED", Summary: "An incoming transfer settled."},

	{Name: "report.create", Family: report, Status: "IN_PROCESS", Summary: "A report was requested."},
	{Name: "report.update", Family: report, Status: "SUCCEEDED", Summary: "A report changed status."},

	{Name: "payment_method_domain.registered", Family: bridge.FamilyOther, Status: "PENDING", Summary: "A wallet domain was registered."},
	{Name: "payment_method_domain.verified", Family: bridge.FamilyOther, Status: "VERIFIED", Summary: "The domain was verified."},
	{Name: "payment_method_domain.verification_failed", Family: bridge.FamilyOther, Status: "FAILED", Summary: "The domain's verification failed."},
	{Name: "payment_method_domain.deleted", Family: bridge.FamilyOther, Status: "DELETED", Summary: "The domain was deleted."},
}

// scenarios lists each lifecycle in the order in which it happens.
var scenarios = map[string][]bridge.Sample{
	"payment": {
		{Name: "payment.authorize"}, {Name: "payment.capture"},
		{Name: "payment.refund", Status: "SUCCEEDED"}, {Name: "payment.refund"}, {Name: "payment.chargeback"},
	},
	"subscription": {
		{Name: "subscription.create"}, {Name: "subscription.active"}, {Name: "subscription.pause"},
		{Name: "subscription.resume"}, {Name: "subscription.pause"}, {Name: "subscription.cancel"},
	},
}
