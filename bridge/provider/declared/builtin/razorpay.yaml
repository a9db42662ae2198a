# A payload may hold several entities. The families say which one an event is about.
name: razorpay
retries: 1d
verify:
  signature: {from: "header:X-Razorpay-Signature", encoding: hex}
event:
  id: "header:X-Razorpay-Event-Id"
  type: event
  subject: [payload.*.entity.id, account_id]
  scope: provider
  time: created_at
  status: payload.*.entity.status
  amount: [payload.payment.entity.amount, payload.*.entity.amount]
  currency: [payload.payment.entity.currency, payload.*.entity.currency]
  units: minor
  account: account_id
  orderid: payload.payment.entity.order_id
  customerid: [payload.payment.entity.customer_id, payload.*.entity.customer_id]
  transactionid: payload.payment.entity.id
minimal: [payload.*.entity.id, payload.*.entity.status, payload.*.entity.amount, payload.*.entity.currency]
families:
  - name: payment
    types: [payment.dispute.*]
    subject: payload.dispute.entity.id
    status: payload.dispute.entity.status
    amount: payload.dispute.entity.amount
    currency: payload.dispute.entity.currency
    paymentid: [payload.dispute.entity.payment_id, payload.payment.entity.id]
    transactionid: payload.dispute.entity.id
    transactionamount: payload.dispute.entity.amount
    action: dispute
    results: {pending: [open, under_review], won: won, lost: lost} # One that is closed names no winner.
  - name: payment
    types: [refund.*]
    subject: payload.refund.entity.id
    status: payload.refund.entity.status
    amount: payload.refund.entity.amount
    currency: payload.refund.entity.currency
    paymentid: [payload.refund.entity.payment_id, payload.payment.entity.id]
    transactionid: payload.refund.entity.id
    transactionamount: payload.refund.entity.amount
    totalrefunded: payload.payment.entity.amount_refunded
    action: refund
    results: {pending: [created, pending], succeeded: processed, failed: failed}
    stages: [[created, pending], processed, failed]
  - name: payment
    types: [order.*]
    subject: payload.order.entity.id
    status: payload.order.entity.status
    amount: payload.order.entity.amount
    currency: payload.order.entity.currency
    orderid: payload.order.entity.id
    cases:
      - types: [order.paid]
        paymentid: payload.payment.entity.id
        transactionamount: payload.payment.entity.amount
        action: capture
        result: succeeded
  - name: payment
    types: [payment_link.*]
    subject: payload.payment_link.entity.id
    status: payload.payment_link.entity.status
    amount: payload.payment_link.entity.amount
    currency: payload.payment_link.entity.currency
  - name: billing
    types: [subscription.*]
    subject: payload.subscription.entity.id
    status: payload.subscription.entity.status
  - name: billing
    types: [invoice.*]
    subject: payload.invoice.entity.id
    status: payload.invoice.entity.status
    amount: payload.invoice.entity.amount
    currency: payload.invoice.entity.currency
  - name: other
    types: [qr_code.*]
    subject: payload.qr_code.entity.id
    status: payload.qr_code.entity.status
  - name: other
    types: [virtual_account.*]
    subject: payload.virtual_account.entity.id
    status: payload.virtual_account.entity.status
  - {name: other, types: ["*.downtime.*"]}
  - name: payment
    types: [payment.*]
    paymentid: payload.payment.entity.id
    transactionamount: payload.payment.entity.amount
    totalrefunded: payload.payment.entity.amount_refunded
    stages: [created, failed, authorized, captured, refunded] # A bank's late answer can revive one that failed.
    cases:
      - {types: [payment.authorized], action: authorization, result: succeeded}
      - {types: [payment.captured], action: capture, result: succeeded, totalcaptured: payload.payment.entity.amount}
      - {types: [payment.failed], action: capture, result: failed}
  - {name: payout, types: [payout.*, payout_link.*, settlement.*, transfer.*, transaction.*]}
api:
  url: https://api.razorpay.com
  headers: {Authorization: "Basic {basic}"}
  check: /v1/payments?count=1
  fetch: # Disputes cannot be looked up by their payment.
    - path: /v1/payments/{id}
      as:
        - {when: 'status != "refunded"', type: "payment.{status}"}
        - {when: 'status == "refunded" && captured', type: payment.captured}
        - {when: 'status == "refunded" && !captured', type: payment.authorized}
      body: '{"entity":"event","account_id":"$account","event":"$type","created_at":"$time","payload":{"payment":{"entity":"$object"}}}'
    - path: /v1/payments/{id}/refunds?count=100
      each: items[]
      as: [{when: 'status == "pending"', type: refund.created}, {when: 'status != "pending"', type: "refund.{status}"}]
      body: '{"entity":"event","account_id":"$account","event":"$type","created_at":"$time","payload":{"refund":{"entity":"$object"}}}'
samples:
  - summary: A payment was captured.
    headers: {X-Razorpay-Event-Id: e1}
    body: |
      {"entity": "event", "account_id": "acc_1", "event": "payment.captured", "contains": ["payment"], "created_at": 1772359200,
       "payload": {"payment": {"entity": {"id": "pay_1", "entity": "payment", "amount": 249000, "currency": "INR",
        "status": "captured", "order_id": "order_1", "email": "payer@example.com"}}}}
  - summary: A refund was made.
    headers: {X-Razorpay-Event-Id: e2}
    body: |
      {"entity": "event", "account_id": "acc_1", "event": "refund.processed", "contains": ["refund", "payment"], "created_at": 1772359200,
       "payload": {"refund": {"entity": {"id": "rfnd_1", "entity": "refund", "amount": 50000, "currency": "INR", "status": "processed"}},
        "payment": {"entity": {"id": "pay_1", "entity": "payment", "amount": 249000, "currency": "INR", "status": "captured"}}}}
scenarios:
  payment:
    - headers: {X-Razorpay-Event-Id: e1}
      body: |
        {"entity": "event", "account_id": "acc_1", "event": "payment.authorized", "created_at": 1772359200, "payload":
         {"payment": {"entity": {"id": "$id", "status": "authorized", "amount": 6000, "amount_refunded": 0, "currency": "INR", "order_id": "order_1"}}}}
    - headers: {X-Razorpay-Event-Id: e1}
      body: |
        {"entity": "event", "account_id": "acc_1", "event": "payment.captured", "created_at": 1772359200, "payload":
         {"payment": {"entity": {"id": "$id", "status": "captured", "amount": 6000, "amount_refunded": 0, "currency": "INR", "order_id": "order_1"}}}}
    - headers: {X-Razorpay-Event-Id: e1}
      body: |
        {"entity": "event", "account_id": "acc_1", "event": "refund.created", "created_at": 1772359200, "payload":
         {"refund": {"entity": {"id": "rfnd_$id", "status": "pending", "amount": 2000, "currency": "INR", "payment_id": "$id"}},
         "payment": {"entity": {"id": "$id", "status": "captured", "amount": 6000, "amount_refunded": 2000, "currency": "INR", "order_id": "order_1"}}}}
    - headers: {X-Razorpay-Event-Id: e1}
      body: |
        {"entity": "event", "account_id": "acc_1", "event": "refund.processed", "created_at": 1772359200, "payload":
         {"refund": {"entity": {"id": "rfnd_$id", "status": "processed", "amount": 2000, "currency": "INR", "payment_id": "$id"}},
         "payment": {"entity": {"id": "$id", "status": "captured", "amount": 6000, "amount_refunded": 2000, "currency": "INR", "order_id": "order_1"}}}}
