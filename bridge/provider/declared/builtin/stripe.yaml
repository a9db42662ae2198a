# Snapshot and thin events. The secret's whsec_ is part of the key.
name: stripe
retries: 3d
verify:
  signature: {from: "header:Stripe-Signature", split: ",", prefix: "v1=", encoding: hex}
  timestamp: {from: "header:Stripe-Signature", split: ",", prefix: "t="}
  signed: "{timestamp}.{body}"
event:
  id: id
  type: type
  subject: [data.object.id, related_object.id]
  scope: account # Capabilities, coupons and products have names for ids.
  time: created
  status: data.object.status
  amount: [data.object.amount, data.object.amount_total, data.object.total]
  currency: data.object.currency
  units: minor
  account: [account, context]
  orderid: [data.object.client_reference_id, data.object.metadata.order_id]
  customerid: data.object.customer
  subscriptionid: [data.object.subscription, data.object.parent.subscription_details.subscription]
  live: livemode
minor_units: {ISK: 2, UGX: 2, MGA: 0}
minimal: [data.object.object, data.object.charge, data.object.amount_refunded]
# One capture is reported by the intent, the charge and the session. It has the charge's id, which the session lacks.
families:
  - name: payment
    types: [payment_intent.*]
    scope: provider
    paymentid: data.object.id
    transactionid: [data.object.latest_charge, data.object.charges.data.0.id]
    transactionamount: data.object.amount
    totalcaptured: data.object.amount_received
    cases:
      - {types: ["*.succeeded"], action: capture, result: succeeded, transactionamount: data.object.amount_received, stage: 4}
      - {types: ["*.canceled"], action: cancellation, result: succeeded, stage: 4}
      - {when: 'data.object.status == "requires_capture"', action: authorization, result: succeeded, stage: 3}
      - {types: ["*.processing"], action: capture, result: pending, stage: 2}
      - {types: ["*.payment_failed"], action: capture, result: failed}
      - {types: ["*.created"], stage: 1, transactionid: [], transactionamount: []}
      - {types: ["*"], transactionid: [], transactionamount: []}
  - name: payment
    types: [charge.dispute.*]
    scope: provider
    paymentid: [data.object.payment_intent, data.object.charge]
    transactionid: data.object.id
    transactionamount: data.object.amount
    action: dispute
    results: {pending: ["*needs_response", "*under_review"], won: [won, warning_closed, prevented, charge_refunded], lost: lost}
  - name: payment
    types: [refund.*, charge.refund.*]
    scope: provider
    paymentid: [data.object.payment_intent, data.object.charge]
    transactionid: data.object.id
    transactionamount: data.object.amount
    action: refund
    results: {pending: [pending, requires_action], succeeded: succeeded, failed: [failed, canceled]}
    stages: [[pending, requires_action], succeeded, [failed, canceled]]
    cases: [{when: 'data.object.reason == "expired_uncaptured_charge"', action: cancellation, transactionid: data.object.charge}]
  - name: payment
    types: [charge.*]
    scope: provider
    paymentid: [data.object.payment_intent, data.object.id]
    transactionid: data.object.id
    transactionamount: data.object.amount
    cases:
      - {when: 'data.object.status == "failed"', action: capture, result: failed, stage: 2}
      - {when: 'data.object.status == "pending"', action: capture, result: pending, stage: 1}
      - {types: [charge.expired], action: cancellation, result: succeeded, stage: 3}
      - {types: [charge.refunded], when: "data.object.captured == false", action: cancellation, result: succeeded, stage: 3}
      - {types: [charge.succeeded], when: "data.object.captured == false", action: authorization, result: succeeded, stage: 2}
      - {when: "data.object.captured == false", transactionid: [], transactionamount: []}
      - &refunded_part # These versions count what was not captured as refunded.
        types: [charge.refunded]
        when: 'api_version < "2025-03-31" && data.object.amount_captured < data.object.amount && data.object.amount_refunded >= data.object.amount'
        action: refund
        result: succeeded
        transactionid: []
        transactionamount: []
        totalcaptured: data.object.amount_captured
        totalrefunded: data.object.amount_captured
        stage: 4
      - <<: *refunded_part
        when: >-
          api_version < "2025-03-31" && data.object.amount_captured < data.object.amount &&
          data.object.amount_refunded > data.object.amount - data.object.amount_captured
        totalrefunded: []
      - when: 'api_version < "2025-03-31" && data.object.amount_captured < data.object.amount'
        action: capture
        result: succeeded
        transactionamount: data.object.amount_captured
        totalcaptured: data.object.amount_captured
      - types: [charge.refunded] # It has the total, but does not say which refund added to it.
        action: refund
        result: succeeded
        transactionid: []
        transactionamount: []
        totalcaptured: data.object.amount_captured
        totalrefunded: data.object.amount_refunded
        stage: 4
      - &captured
        types: [charge.succeeded, charge.captured]
        when: data.object.captured
        action: capture
        result: succeeded
        transactionamount: [data.object.amount_captured, data.object.amount]
        totalcaptured: data.object.amount_captured
        totalrefunded: data.object.amount_refunded
        stage: 3
      - {<<: *captured, types: ["*"], when: data.object.captured, stage: []}
  - name: payment
    types: [checkout.session.*]
    scope: provider
    paymentid: data.object.payment_intent
    substatus: data.object.payment_status
    cases:
      - {when: "data.object.payment_intent == null"} # It sets up a subscription or a card, or was never used.
      - {types: ["*.expired"], action: cancellation, result: succeeded}
      - {types: ["*.async_payment_failed"], action: capture, result: failed}
      - {when: 'data.object.payment_status == "paid"', action: capture, result: succeeded, totalcaptured: data.object.amount_total}
      - {when: 'data.object.payment_status == "unpaid"', action: capture, result: pending}
  - name: payment # A thin event has only its object's id.
    types: [v1.payment_intent.*]
    scope: provider
    stateless: true
    paymentid: related_object.id
    cases:
      - {types: ["*.succeeded"], action: capture, result: succeeded}
      - {types: ["*.payment_failed"], action: capture, result: failed}
      - {types: ["*.canceled"], action: cancellation, result: succeeded}
  - {name: payment, types: [v1.charge.*, v1.refund.*, v1.checkout.session.*, v1.setup_intent.*], scope: provider, stateless: true}
  - {name: payment, types: [setup_intent.*], scope: provider}
  - {name: billing, types: [customer.subscription.*, subscription_schedule.*, invoice.*, credit_note.*], scope: provider}
  - {name: payout, types: [payout.*, transfer.*, topup.*], scope: provider}
api:
  url: https://api.stripe.com
  headers: {Authorization: "Bearer {key}", Stripe-Version: 2025-09-30.clover}
  account_header: Stripe-Account
  check: /v1/events?limit=1
  hints: [v1.payment_intent.*, v1.charge.*, v1.refund.*, v1.checkout.session.*]
  keeps: 30d
  list:
    path: /v1/events?limit=100&created[gte]={since_unix}&created[lte]={until_unix}
    each: data[]
    next: &next {parameter: starting_after, last: id, more: has_more}
  body: '{"type":"$type","created":"$time","livemode":"$.livemode","account":"$account","data":{"object":"$object"}}'
  fetch:
    - for: pi_*
      path: /v1/payment_intents/{id}
      as:
        - {when: 'status in ["succeeded", "canceled", "processing", "requires_action"]', type: "payment_intent.{status}"}
        - {when: 'status == "requires_capture"', type: payment_intent.amount_capturable_updated}
        - {when: 'status == "requires_payment_method" && last_payment_error.type != null', type: payment_intent.payment_failed}
        - {when: 'status in ["requires_payment_method", "requires_confirmation"] && last_payment_error.type == null', type: payment_intent.created}
    - for: pi_* # The intent tells only of its latest attempt.
      path: /v1/charges?limit=100&payment_intent={id}
      each: data[]
      next: *next
      as: [{when: 'status == "failed"', type: charge.failed}]
    - {for: pi_*, path: "/v1/refunds?limit=100&payment_intent={id}", each: "data[]", next: *next, as: &refund [{type: refund.updated}]}
    - {for: pi_*, path: "/v1/disputes?limit=100&payment_intent={id}", each: "data[]", next: *next, as: &dispute [{type: charge.dispute.updated}]}
    - for: &charges [ch_*, py_*]
      path: /v1/charges/{id}
      as:
        - {when: 'status != "succeeded" || captured || !refunded', type: "charge.{status}"}
        - {when: 'status == "succeeded" && !captured && refunded', type: charge.refunded}
    - {for: *charges, path: "/v1/refunds?limit=100&charge={id}", each: "data[]", next: *next, as: *refund}
    - {for: *charges, path: "/v1/disputes?limit=100&charge={id}", each: "data[]", next: *next, as: *dispute}
    - {for: [re_*, pyr_*], path: "/v1/refunds/{id}", as: *refund}
    - for: cs_*
      path: /v1/checkout/sessions/{id}
      as:
        - {when: 'status == "complete"', type: checkout.session.completed}
        - {when: 'status == "expired"', type: checkout.session.expired}
samples:
  - summary: A payment succeeded.
    body: |
      {"id": "evt_1", "object": "event", "type": "payment_intent.succeeded", "created": 1772359200, "livemode": false,
       "api_version": "2025-09-30.clover", "pending_webhooks": 1, "request": {"id": "req_1", "idempotency_key": null},
       "data": {"object": {"id": "pi_1", "object": "payment_intent", "amount": 2490, "amount_received": 2490, "currency": "usd",
        "status": "succeeded", "customer": "cus_1", "latest_charge": "ch_1", "receipt_email": "payer@example.com", "metadata": {}}}}
  - summary: A charge was refunded, in part or in full. The amount is the charge's.
    body: |
      {"id": "evt_2", "object": "event", "type": "charge.refunded", "created": 1772359200, "livemode": false, "pending_webhooks": 1,
       "data": {"object": {"id": "ch_1", "object": "charge", "amount": 2490, "amount_captured": 2490, "amount_refunded": 1000, "currency": "usd",
        "captured": true, "status": "succeeded", "payment_intent": "pi_1", "billing_details": {"email": "payer@example.com"}}}}
  - summary: An invoice was paid.
    body: |
      {"id": "evt_3", "object": "event", "type": "invoice.paid", "created": 1772359200, "livemode": false, "pending_webhooks": 1,
       "data": {"object": {"id": "in_1", "object": "invoice", "total": 1500, "currency": "eur", "status": "paid",
        "customer_email": "payer@example.com", "parent": {"subscription_details": {"subscription": "sub_1"}}}}}
  - summary: A payout reached the bank.
    body: |
      {"id": "evt_4", "object": "event", "type": "payout.paid", "created": 1772359200, "livemode": false, "pending_webhooks": 1,
       "data": {"object": {"id": "po_1", "object": "payout", "amount": 120000, "currency": "usd", "status": "paid"}}}
scenarios:
  payment:
    - body: |
        {"id": "evt_1", "object": "event", "type": "payment_intent.amount_capturable_updated", "created": 1772359200, "livemode": false, "data": {"object":
         {"id": "$id", "status": "requires_capture", "amount": 10000, "amount_received": 0, "currency": "usd", "latest_charge": "ch_$id"}}}
    - body: |
        {"id": "evt_1", "object": "event", "type": "charge.captured", "created": 1772359200, "livemode": false, "data": {"object":
         {"id": "ch_$id", "status": "succeeded", "captured": true, "amount": 10000, "amount_captured": 6000, "currency": "usd", "payment_intent": "$id"}}}
    - body: |
        {"id": "evt_1", "object": "event", "type": "payment_intent.succeeded", "created": 1772359200, "livemode": false, "data": {"object":
         {"id": "$id", "status": "succeeded", "amount": 10000, "amount_received": 6000, "currency": "usd", "latest_charge": "ch_$id"}}}
    - body: |
        {"id": "evt_1", "object": "event", "type": "refund.created", "created": 1772359200, "livemode": false, "data": {"object":
         {"id": "re_$id", "status": "pending", "amount": 2000, "currency": "usd", "charge": "ch_$id", "payment_intent": "$id"}}}
    - body: |
        {"id": "evt_1", "object": "event", "type": "refund.updated", "created": 1772359200, "livemode": false, "data": {"object":
         {"id": "re_$id", "status": "succeeded", "amount": 2000, "currency": "usd", "charge": "ch_$id", "payment_intent": "$id"}}}
