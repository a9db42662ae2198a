# Events come in batches, and name their resource without describing it. None has an amount.
name: gocardless
retries: 7d
each: "events[]"
verify:
  signature: {from: "header:Webhook-Signature", encoding: hex}
event:
  id: id
  type: "{resource_type}.{action}"
  scope: provider
  time: created_at
  status: action
  substatus: details.cause
  account: links.organisation
  customerid: links.customer
minimal: [links.*]
families:
  - name: payment
    types: [payments.*]
    subject: links.payment
    paymentid: links.payment
    transactionid: links.payment
    subscriptionid: links.subscription
    cases:
      - {types: ["*_settled", "*_fee_*"], stateless: true, transactionid: []} # These are lines of a payout.
      - {types: [payments.cancelled], action: cancellation, result: succeeded}
      - {types: [payments.charged_back], transactionid: "{links.payment}:dispute", action: dispute, result: lost}
      - {types: [payments.chargeback_cancelled], transactionid: "{links.payment}:dispute", action: dispute, result: won}
      - types: ["*"]
        action: capture
        results:
          pending: [created, customer_approval_granted, submitted, resubmission_requested]
          succeeded: [confirmed, paid_out]
          failed: [failed, customer_approval_denied]
  - name: payment # It does not usually name its payment.
    types: [refunds.*]
    subject: links.refund
    paymentid: links.payment
    transactionid: links.refund
    action: refund
    results: {pending: created, succeeded: paid, failed: [failed, funds_returned]}
    cases: [{types: ["*_settled"], stateless: true, action: none}]
  - {name: payment, types: [payouts.*], subject: links.payout}
  - {name: mandate, types: [mandates.*], subject: links.mandate}
  - {name: mandate, types: [subscriptions.payment_created], subject: links.subscription, stateless: true}
  - {name: mandate, types: [subscriptions.*], subject: links.subscription}
  - {name: mandate, types: [instalment_schedules.*], subject: links.instalment_schedule}
  - {name: mandate, types: [billing_requests.*], subject: links.billing_request}
  - name: other
    types: ["*"]
    cases:
      - {types: [creditors.*], subject: links.creditor}
      - {types: [customers.*], subject: links.customer}
      - {types: [organisations.*], subject: links.organisation}
      - {types: [outbound_payments.*], subject: links.outbound_payment}
      - {types: [payer_authorisations.*], subject: links.payer_authorisation}
      - {types: [payment_account_transactions.*], subject: links.payment_account_transaction}
      - {types: [scheme_identifiers.*], subject: links.scheme_identifier}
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
scenarios:
  payment:
    - body: |
        {"events": [{"id": "EV1", "created_at": "2026-03-01T10:00:00.000Z", "resource_type": "payments", "action": "created", "links": {"payment": "$id"}}]}
    - body: |
        {"events": [{"id": "EV1", "created_at": "2026-03-01T10:00:00.000Z", "resource_type": "payments", "action": "submitted", "links": {"payment": "$id"}}]}
    - body: |
        {"events": [{"id": "EV1", "created_at": "2026-03-01T10:00:00.000Z", "resource_type": "payments", "action": "confirmed", "links": {"payment": "$id"}}]}
    - body: |
        {"events": [{"id": "EV1", "created_at": "2026-03-01T10:00:00.000Z", "resource_type": "payments", "action": "paid_out", "links": {"payment": "$id"}}]}
