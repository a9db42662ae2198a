# Square signs the address that it posts to, so an endpoint needs url.
name: square
retries: 3d
verify:
  signature: {from: "header:X-Square-HmacSha256-Signature", encoding: base64}
  signed: "{url}{body}"
event:
  id: event_id
  type: type
  subject: data.id
  scope: provider
  time: [created_at, "{created_at}Z"] # The published example of a listed event has no zone.
  status: [data.object.*.status, data.object.*.state]
  stage: data.object.*.version
  amount: data.object.*.amount_money.amount
  currency: [data.object.*.amount_money.currency, data.object.*.amount_money.currency_code]
  units: minor
  account: merchant_id
  customerid: data.object.*.customer_id
  live: "header:Square-Environment"
families:
  - name: payment
    types: [payment.*]
    paymentid: [data.object.payment.id, data.id]
    orderid: [data.object.payment.reference_id, data.object.payment.order_id]
    transactionid: [data.object.payment.id, data.id]
    transactionamount: [data.object.payment.total_money.amount, data.object.payment.amount_money.amount] # The total has the tip.
    totalrefunded: data.object.payment.refunded_money.amount
    action: capture
    results: {pending: pending, succeeded: [approved, completed, canceled], failed: failed}
    cases:
      - {when: 'data.object.payment.status == "COMPLETED"', totalcaptured: data.object.payment.total_money.amount}
      - {when: 'data.object.payment.status == "APPROVED"', action: authorization}
      - {when: 'data.object.payment.status == "CANCELED"', action: cancellation}
  - name: payment
    types: [refund.*]
    paymentid: data.object.refund.payment_id
    transactionid: [data.object.refund.id, data.id]
    transactionamount: data.object.refund.amount_money.amount
    action: refund
    results: {pending: pending, succeeded: completed, failed: [rejected, failed]}
  - name: payment
    types: [dispute.*]
    paymentid: data.object.dispute.disputed_payment.payment_id
    transactionid: data.id
    transactionamount: data.object.dispute.amount_money.amount
    action: dispute
    results: {pending: ["*evidence_required", "*processing"], won: [won, inquiry_closed], lost: [lost, accepted]}
  - {name: payment, types: [payout.*]}
  - {name: order, types: [order.*], orderid: data.id}
  - {name: order, types: [invoice.*, subscription.*], orderid: data.object.invoice.order_id}
api:
  url: https://connect.squareup.com
  sandbox_url: https://connect.squareupsandbox.com
  headers: {Authorization: "Bearer {key}", Square-Version: "2026-12-16"}
  check: /v2/payments?limit=1
  keeps: 28d
  list:
    path: /v2/events
    post: '{"limit": 100, "query": {"filter": {"created_at": {"start_at": "{since}", "end_at": "{until}"}}}}'
    each: events[]
    optional: true
    next: {parameter: cursor, cursor: cursor}
  fetch: # Disputes cannot be looked up by their payment, so only the list finds them.
    - path: /v2/payments/{id}
      each: payment
      as: [{type: payment.updated}]
      body: '{"merchant_id":"$account","type":"$type","created_at":"$time","data":{"type":"payment","id":"$.id","object":{"payment":"$object"}}}'
    - ids: refund_ids
      path: /v2/refunds/{id}
      each: refund
      as: [{type: refund.updated}]
      body: '{"merchant_id":"$account","type":"$type","created_at":"$time","data":{"type":"refund","id":"$.id","object":{"refund":"$object"}}}'
samples:
  - summary: A payment changed.
    headers: {Square-Environment: Sandbox}
    body: |
      {"merchant_id": "M1", "type": "payment.updated", "event_id": "e1", "created_at": "2026-03-01T10:00:00.000Z",
       "data": {"type": "payment", "id": "p1", "object": {"payment": {"id": "p1", "status": "COMPLETED", "reference_id": "order-1042",
        "amount_money": {"amount": 2490, "currency": "USD"}, "buyer_email_address": "payer@example.com"}}}}
  - summary: An order changed.
    headers: {Square-Environment: Sandbox}
    body: |
      {"merchant_id": "M1", "type": "order.updated", "event_id": "e2", "created_at": "2026-03-01T10:00:00.000Z",
       "data": {"type": "order_updated", "id": "o1", "object": {"order_updated": {"order_id": "o1", "state": "COMPLETED", "version": 3}}}}
scenarios:
  payment:
    - headers: {Square-Environment: Sandbox}
      body: |
        {"merchant_id": "M1", "type": "payment.created", "event_id": "e1", "created_at": "2026-03-01T10:00:00.000Z", "data": {"id": "$id", "object":
         {"payment": {"id": "$id", "status": "APPROVED", "amount_money": {"amount": 5000, "currency": "USD"},
         "total_money": {"amount": 5000, "currency": "USD"}}}}}
    - headers: {Square-Environment: Sandbox}
      body: |
        {"merchant_id": "M1", "type": "payment.updated", "event_id": "e1", "created_at": "2026-03-01T10:00:00.000Z", "data": {"id": "$id", "object":
         {"payment": {"id": "$id", "status": "COMPLETED", "amount_money": {"amount": 5000, "currency": "USD"},
         "tip_money": {"amount": 1000, "currency": "USD"}, "total_money": {"amount": 6000, "currency": "USD"}}}}}
    - headers: {Square-Environment: Sandbox}
      body: |
        {"merchant_id": "M1", "type": "refund.created", "event_id": "e1", "created_at": "2026-03-01T10:00:00.000Z", "data": {"id": "$id_r1", "object":
         {"refund": {"id": "$id_r1", "status": "PENDING", "payment_id": "$id", "amount_money": {"amount": 2000, "currency": "USD"}}}}}
    - headers: {Square-Environment: Sandbox}
      body: |
        {"merchant_id": "M1", "type": "refund.updated", "event_id": "e1", "created_at": "2026-03-01T10:00:00.000Z", "data": {"id": "$id_r1", "object":
         {"refund": {"id": "$id_r1", "status": "COMPLETED", "payment_id": "$id", "amount_money": {"amount": 2000, "currency": "USD"}}}}}
