# Events come in batches, and name their resource without describing it.
name: gocardless
retries: 7d
each: "events[]"
verify:
  signature: {from: "header:Webhook-Signature", encoding: hex}
event:
  id: id
  type: "{resource_type}.{action}"
  subject: links.*
  scope: provider
  time: created_at
  status: action
  substatus: details.cause
  account: links.organisation
minimal: [links.*]
families:
  - {name: payment, types: [payments.*], subject: links.payment}
  - {name: payment, types: [refunds.*], subject: links.refund}
  - {name: payment, types: [payouts.*], subject: links.payout}
  - {name: mandate, types: [mandates.*], subject: links.mandate}
  - {name: mandate, types: [subscriptions.*], subject: links.subscription}
  - {name: mandate, types: [instalment_schedules.*], subject: links.instalment_schedule}
  - {name: mandate, types: [billing_requests.*], subject: links.billing_request}
  - {name: other, types: [creditors.*], subject: links.creditor}
samples:
  - summary: A payment was collected.
    body: |
      {"events": [{"id": "EV1", "created_at": "2026-03-01T10:00:00.000Z", "resource_type": "payments", "action": "confirmed",
       "links": {"payment": "PM1"}, "metadata": {}, "details": {"origin": "gocardless", "cause": "payment_confirmed"}}],
       "meta": {"webhook_id": "WB1"}}
  - summary: A mandate was cancelled.
    body: |
      {"events": [{"id": "EV2", "created_at": "2026-03-01T10:00:00.000Z", "resource_type": "mandates", "action": "cancelled",
       "links": {"mandate": "MD1"}, "metadata": {}, "details": {"origin": "bank", "cause": "bank_account_closed"}}],
       "meta": {"webhook_id": "WB2"}}
