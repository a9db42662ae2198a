# Events come in batches, and name their resource without describing it. None has an amount, but a fetched one has its resource.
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
    amount: resource.amount
    transactionamount: resource.amount
    currency: resource.currency
    units: minor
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
    transactionamount: resource.amount
    currency: resource.currency
    units: minor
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
api:
  url: https://api.gocardless.com
  sandbox_url: https://api-sandbox.gocardless.com
  headers: {Authorization: "Bearer {key}", GoCardless-Version: "2015-07-06"}
  check: /events?limit=1
  hints: [refunds.*]
  list:
    path: /events?limit=500&created_at[gte]={since}&created_at[lte]={until}
    each: events[]
    next: &next {parameter: after, cursor: meta.cursors.after}
  fetch:
    - for: PM*
      path: /payments/{id}
      each: payments
      as:
        - {when: 'status startsWith "pending"', type: created}
        - {when: 'status == "charged_back"', type: confirmed}
        - {when: '!(status startsWith "pending")', type: "{status}"}
      body: >-
        {"created_at":"$time","resource_type":"payments","action":"$type","links":{"payment":"$.id","organisation":"$account"},"resource":"$object"}
    - &refunds
      for: PM*
      path: /refunds?limit=500&payment={id}
      each: refunds[]
      next: *next
      as:
        - {when: 'status in ["created", "pending_submission", "submitted"]', type: created}
        - {when: 'status in ["cancelled", "bounced"]', type: failed}
        - {when: 'status in ["paid", "funds_returned"]', type: "{status}"}
      body: >-
        {"created_at":"$time","resource_type":"refunds","action":"$type",
        "links":{"refund":"$.id","payment":"$.links.payment","organisation":"$account"},"resource":"$object"}
    - {<<: *refunds, for: RF*, path: "/refunds/{id}", each: refunds}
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
