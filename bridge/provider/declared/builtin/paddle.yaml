# Paddle Billing. A replayed notification has a new notification_id, but the same event_id.
name: paddle
retries: 3d
verify:
  signature: {from: "header:Paddle-Signature", split: ";", prefix: "h1=", encoding: hex}
  timestamp: {from: "header:Paddle-Signature", split: ";", prefix: "ts="}
  signed: "{timestamp}:{body}"
event:
  id: event_id
  type: event_type
  subject: data.id
  scope: provider
  time: occurred_at
  status: data.status
  amount: [data.details.totals.total, data.totals.total]
  currency: data.currency_code
  units: minor
  subscriptionid: data.subscription_id
  orderid: data.custom_data.order_id
  customerid: data.customer_id
families:
  - name: transaction # A transaction is the payment.
    types: [transaction.*]
    paymentid: data.id
    cases:
      - types: [transaction.payment_failed] # It has the status from before the attempt.
        time: [data.updated_at, occurred_at]
        transactionid: &attempt data.payments.0.payment_attempt_id
        transactionamount: &due [data.details.totals.grand_total, data.details.totals.total]
        action: capture
        result: failed
      - when: 'data.status in ["paid", "completed"]'
        transactionid: data.id
        transactionamount: *due
        totalcaptured: *due
        action: capture
        result: succeeded
      - {when: 'data.status == "canceled"', transactionid: data.id, transactionamount: *due, action: cancellation, result: succeeded}
      - {when: 'data.payments[0].status == "authorized"', transactionid: *attempt, transactionamount: *due, action: authorization, result: succeeded}
      - {when: 'data.status == "past_due"', transactionid: *attempt, transactionamount: *due, action: capture, result: failed}
  - name: transaction
    types: [adjustment.*]
    paymentid: data.transaction_id
    transactionid: data.id
    transactiontype: data.action
    transactionamount: data.totals.total
    cases: # A credit moves no money. Each step of a dispute is an adjustment with an id of its own.
      - when: 'data.action == "refund"'
        action: refund
        results: {pending: pending_approval, succeeded: approved, failed: [rejected, reversed]}
      - &dispute
        when: 'data.action == "chargeback"'
        transactionid: "{data.transaction_id}:dispute"
        action: dispute
        results: {pending: pending_approval, lost: approved, won: [rejected, reversed]}
      - {<<: *dispute, when: 'data.action == "chargeback_warning"', results: {pending: [pending_approval, approved], won: reversed}}
      - {<<: *dispute, when: 'data.action startsWith "chargeback" && data.action endsWith "_reverse"', results: {won: approved}}
  - {name: subscription, types: [subscription.*], transactionid: data.transaction_id}
api:
  url: https://api.paddle.com
  sandbox_url: https://sandbox-api.paddle.com
  headers: {Authorization: "Bearer {key}", Paddle-Version: "1"}
  check: /events?per_page=1
  keeps: 90d
  list:
    path: /events?per_page=200&order_by=id[DESC]
    each: data[]
    next: {parameter: after, last: event_id, more: meta.pagination.has_more}
  body: '{"event_type":"$type","occurred_at":"$time","data":"$object"}'
  fetch:
    - path: /transactions/{id}
      each: data
      as:
        - {when: 'status != "ready" || payments[0].status != "error"', type: transaction.updated}
        - {when: 'status == "ready" && payments[0].status == "error"', type: transaction.payment_failed}
    - path: /adjustments?per_page=50&order_by=id[ASC]&transaction_id={id} # The steps of a dispute must come in order.
      each: data[]
      next: {parameter: after, last: id, more: meta.pagination.has_more}
      as: [{type: adjustment.updated}]
samples:
  - summary: A transaction was paid and processed.
    body: |
      {"event_id": "evt_1", "event_type": "transaction.completed", "occurred_at": "2026-03-01T10:00:00.000000Z", "notification_id": "ntf_1",
       "data": {"id": "txn_1", "status": "completed", "customer_id": "ctm_1", "subscription_id": "sub_1", "currency_code": "USD",
        "details": {"totals": {"subtotal": "2075", "tax": "415", "total": "2490"}}}}
  - summary: A subscription ended.
    body: |
      {"event_id": "evt_2", "event_type": "subscription.canceled", "occurred_at": "2026-03-01T10:00:00.000000Z", "notification_id": "ntf_2",
       "data": {"id": "sub_1", "status": "canceled", "customer_id": "ctm_1", "currency_code": "USD"}}
scenarios:
  payment:
    - body: |
        {"event_id": "evt_1", "event_type": "transaction.ready", "occurred_at": "2026-03-01T10:00:00.000000Z", "data":
         {"id": "$id", "status": "ready", "details": {"totals": {"total": "6000", "grand_total": "6000"}}, "currency_code": "USD", "customer_id": "ctm_1"}}
    - body: |
        {"event_id": "evt_1", "event_type": "transaction.paid", "occurred_at": "2026-03-01T10:00:00.000000Z", "data":
         {"id": "$id", "status": "paid", "details": {"totals": {"total": "6000", "grand_total": "6000"}}, "currency_code": "USD", "customer_id": "ctm_1"}}
    - body: |
        {"event_id": "evt_1", "event_type": "transaction.completed", "occurred_at": "2026-03-01T10:00:00.000000Z", "data":
         {"id": "$id", "status": "completed", "details": {"totals": {"total": "6000", "grand_total": "6000"}}, "currency_code": "USD", "customer_id": "ctm_1"}}
    - body: |
        {"event_id": "evt_1", "event_type": "adjustment.created", "occurred_at": "2026-03-01T10:00:00.000000Z", "data":
         {"id": "adj_$id", "action": "refund", "status": "pending_approval", "transaction_id": "$id", "totals": {"total": "2000"}, "currency_code": "USD", "customer_id": "ctm_1"}}
    - body: |
        {"event_id": "evt_1", "event_type": "adjustment.updated", "occurred_at": "2026-03-01T10:00:00.000000Z", "data":
         {"id": "adj_$id", "action": "refund", "status": "approved", "transaction_id": "$id", "totals": {"total": "2000"}, "currency_code": "USD", "customer_id": "ctm_1"}}
