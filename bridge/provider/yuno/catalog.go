package yuno

import "github.com/hookbus/hookbus/bridge/provider"

// families sorts events by the first part of their names.
var families = []provider.Family{
	family("payment", "unreferenced_refund"), family("subscription"), family("enrollment"), family("payout"), family("onboarding"),
	family("split_transfer", "split_transfer_reverse", "transfer"), family("banking"), family("report"),
}

func family(prefixes ...string) provider.Family {
	row := provider.Family{Name: prefixes[0]}
	for _, prefix := range prefixes {
		row.Types = append(row.Types, prefix+".*", prefix)
	}
	return row
}

// catalog lists the documented events. Others are published too.
var catalog = []provider.EventType{
	{Name: "payment.purchase", Once: true, Status: "SUCCEEDED", Summary: "A payment was made or changed status. Subscription renewals arrive as this."},
	{Name: "payment.authorize", Once: true, Status: "PENDING", Summary: "Funds were authorized."},
	{Name: "payment.capture", Status: "SUCCEEDED", Summary: "Authorized funds were captured, wholly or in part."},
	{Name: "payment.refund", Status: "REFUNDED", Summary: "A payment was refunded, wholly or in part."},
	{Name: "payment.cancel", Once: true, Status: "CANCELED", Summary: "An authorization was canceled."},
	{Name: "payment.verify", Once: true, Status: "VERIFIED", Summary: "A card was verified without a charge."},
	{Name: "payment.chargeback", Status: "IN_DISPUTE", Summary: "A dispute opened or moved to another stage."},
	{Name: "payment.pre_chargeback", Status: "SUCCEEDED", Summary: "A dispute is about to open."},
	{Name: "payment.fraud_screening", Once: true, Status: "DECLINED", Summary: "Fraud screening declined the payment before any transaction."},
	{Name: "payment.split_update", Status: "SUCCEEDED", Summary: "The split of a marketplace payment changed."},

	{Name: "unreferenced_refund.created", Status: "CREATED", Summary: "A refund that refers to no payment was requested."},
	{Name: "unreferenced_refund.succeeded", Status: "SUCCEEDED", Summary: "The unreferenced refund reached the customer."},
	{Name: "unreferenced_refund.failed", Status: "FAILED", Summary: "The unreferenced refund was declined or returned."},

	{Name: "subscription.create", Once: true, Status: "CREATED", Summary: "A subscription was created."},
	{Name: "subscription.active", Status: "ACTIVE", Summary: "The subscription became active, at first or after being past due."},
	{Name: "subscription.trialing", Status: "TRIALING", Summary: "The subscription's trial began."},
	{Name: "subscription.past_due", Status: "PAST_DUE", Summary: "A renewal failed."},
	{Name: "subscription.pause", Status: "PAUSED", Summary: "The subscription was paused."},
	{Name: "subscription.resume", Status: "ACTIVE", Summary: "The subscription was resumed."},
	{Name: "subscription.cancel", Once: true, Status: "CANCELED", Summary: "The subscription was canceled."},
	{Name: "subscription.complete", Once: true, Status: "COMPLETED", Summary: "The subscription's last cycle ended."},
	{Name: "subscription.close_to_renewal", Status: "ACTIVE", Summary: "A renewal is near."},
	{Name: "subscription.cycle_executed", Status: "TRIALING", Summary: "A cycle without a charge ran."},
	{Name: "subscription.phase_started", Status: "ACTIVE", Summary: "A phase of its plan began."},
	{Name: "subscription.phase_completed", Status: "ACTIVE", Summary: "A phase of its plan ended."},
	{Name: "subscription.plan_change_scheduled", Status: "ACTIVE", Summary: "A change of plan was scheduled."},
	{Name: "subscription.plan_change_canceled", Status: "ACTIVE", Summary: "A scheduled change of plan was withdrawn."},
	{Name: "subscription.plan_changed", Status: "ACTIVE", Summary: "The subscription's plan changed."},
	{Name: "subscription.cancel_scheduled", Status: "ACTIVE", Summary: "The subscription's cancellation was scheduled."},
	{Name: "subscription.cancel_schedule_canceled", Status: "ACTIVE", Summary: "A scheduled cancellation was withdrawn."},

	{Name: "enrollment.enroll", Status: "ENROLLED", Summary: "A payment method was stored."},
	{Name: "enrollment.unenroll", Status: "UNENROLLED", Summary: "A stored payment method was removed."},
	{Name: "enrollment.expiration", Status: "EXPIRED", Summary: "A stored payment method expired."},
	{Name: "enrollment.update", Status: "ENROLLED", Summary: "A stored payment method changed."},

	{Name: "payout.payout", Status: "SUCCEEDED", Summary: "A payout changed status."},

	{Name: "onboarding.create", Status: "CREATED", Summary: "A recipient's onboarding began."},
	{Name: "onboarding.pending", Status: "PENDING", Summary: "The onboarding awaits review."},
	{Name: "onboarding.pending_additional_documentation", Status: "PENDING_ADDITIONAL_DOCUMENTATION", Summary: "The onboarding needs more documents."},
	{Name: "onboarding.pending_recipient_action", Status: "PENDING_RECIPIENT_ACTION", Summary: "The onboarding awaits the recipient."},
	{Name: "onboarding.succeeded", Status: "SUCCEEDED", Summary: "The onboarding was approved."},
	{Name: "onboarding.canceled", Status: "CANCELED", Summary: "The onboarding was canceled."},
	{Name: "onboarding.cancelled", Status: "CANCELLED", Summary: "The same, in Yuno's other spelling."},
	{Name: "onboarding.inactive", Status: "INACTIVE", Summary: "The onboarding became inactive."},
	{Name: "onboarding.transferred", Status: "TRANSFERRED", Summary: "The onboarding was transferred to another recipient."},
	{Name: "onboarding.declined", Status: "DECLINED", Summary: "The onboarding was declined."},
	{Name: "onboarding.rejected", Status: "REJECTED", Summary: "The onboarding was rejected."},
	{Name: "onboarding.blocked", Status: "BLOCKED", Summary: "The recipient was blocked."},
	{Name: "onboarding.unblocked", Status: "SUCCEEDED", Summary: "The recipient was unblocked."},
	{Name: "onboarding.error", Status: "ERROR", Summary: "The onboarding met an error."},
	{Name: "onboarding.expired", Status: "EXPIRED", Summary: "The onboarding expired."},
	{Name: "onboarding.failed", Status: "FAILED", Summary: "The onboarding failed."},

	{Name: "split_transfer.succeeded", Status: "SUCCEEDED", Summary: "A transfer to a recipient succeeded."},
	{Name: "split_transfer.failed", Status: "FAILED", Summary: "A transfer to a recipient failed."},

	{Name: "split_transfer_reverse.succeeded", Status: "REVERSED", Summary: "A transfer was reversed, wholly or in part."},
	{Name: "split_transfer_reverse.failed", Status: "SUCCEEDED", Summary: "The reversal of a transfer failed."},
	{Name: "transfer.transfer", Status: "SUCCEEDED", Summary: "A transfer or its reversal, under the name that one of Yuno's pages gives."},

	{Name: "banking.entity.created", Status: "ACTIVE", Summary: "A person or business was registered."},
	{Name: "banking.entity.updated", Status: "ACTIVE", Summary: "The entity's details changed."},
	{Name: "banking.entity.deleted", Status: "DELETED", Summary: "The entity was deleted."},
	{Name: "banking.onboarding.created", Status: "CREATED", Summary: "An entity's onboarding began."},
	{Name: "banking.onboarding.pending", Status: "PENDING", Summary: "The entity's onboarding awaits review."},
	{Name: "banking.onboarding.pending_additional_documentation", Status: "PENDING_ADDITIONAL_DOCUMENTATION", Summary: "The entity's onboarding needs more documents."},
	{Name: "banking.onboarding.succeeded", Status: "SUCCEEDED", Summary: "The entity's onboarding was approved."},
	{Name: "banking.onboarding.failed", Status: "FAILED", Summary: "The entity's onboarding failed."},
	{Name: "banking.onboarding.declined", Status: "DECLINED", Summary: "The entity's onboarding was declined."},
	{Name: "banking.onboarding.cancelled", Status: "CANCELLED", Summary: "The entity's onboarding was canceled."},
	{Name: "banking.onboarding.expired", Status: "EXPIRED", Summary: "The entity's onboarding expired."},
	{Name: "banking.account.created", Status: "PENDING", Summary: "A bank account was opened."},
	{Name: "banking.account.updated", Status: "ACTIVE", Summary: "The bank account's details changed."},
	{Name: "banking.account.activated", Status: "ACTIVE", Summary: "The bank account became usable."},
	{Name: "banking.account.closed", Status: "CLOSED", Summary: "The bank account was closed."},
	{Name: "banking.transfer.pending", Status: "PENDING", Summary: "An outgoing transfer was accepted."},
	{Name: "banking.transfer.processing", Status: "PROCESSING", Summary: "The outgoing transfer is on its way."},
	{Name: "banking.transfer.completed", Status: "COMPLETED", Summary: "The outgoing transfer settled."},
	{Name: "banking.transfer.failed", Status: "FAILED", Summary: "The outgoing transfer failed."},
	{Name: "banking.transfer.cancelled", Status: "CANCELLED", Summary: "The outgoing transfer was canceled."},
	{Name: "banking.transfer.reversed", Status: "REVERSED", Summary: "The outgoing transfer was reversed."},
	{Name: "banking.transfer.incoming.pending", Status: "PENDING", Summary: "An incoming transfer awaits settlement."},
	{Name: "banking.transfer.incoming.completed", Status: "COMPLETED", Summary: "An incoming transfer settled."},

	{Name: "report.create", Status: "IN_PROCESS", Summary: "A report was requested."},
	{Name: "report.update", Status: "SUCCEEDED", Summary: "A report changed status."},

	{Name: "payment_method_domain.registered", Status: "PENDING", Summary: "A wallet domain was registered."},
	{Name: "payment_method_domain.verified", Status: "VERIFIED", Summary: "The domain was verified."},
	{Name: "payment_method_domain.verification_failed", Status: "FAILED", Summary: "The domain's verification failed."},
	{Name: "payment_method_domain.deleted", Status: "DELETED", Summary: "The domain was deleted."},
}

// scenarios lists each lifecycle in the order in which it happens.
var scenarios = map[string][]provider.Sample{
	"payment": {
		{Name: "payment.authorize"}, {Name: "payment.capture"},
		{Name: "payment.refund", Status: "SUCCEEDED"}, {Name: "payment.refund"}, {Name: "payment.chargeback"},
	},
	"refund": {
		{Name: "payment.authorize", Status: "CREATED"}, {Name: "payment.authorize"}, {Name: "payment.capture"},
		{Name: "payment.refund", Status: "SUCCEEDED"},
	},
	"subscription": {
		{Name: "subscription.create"}, {Name: "subscription.active"}, {Name: "subscription.pause"},
		{Name: "subscription.resume"}, {Name: "subscription.pause"}, {Name: "subscription.cancel"},
	},
}
