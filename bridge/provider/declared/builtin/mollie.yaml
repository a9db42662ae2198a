# Mollie's signed webhooks. The classic ones, an unsigned form with only an id, are not these.
name: mollie
retries: 3d
verify:
  signature: {from: "header:X-Mollie-Signature", split: ",", prefix: "sha256=", encoding: hex}
event:
  id: id
  type: type
  subject: entityId
  scope: provider
  time: createdAt
  status: _embedded.*.status
  amount: [_embedded.*.amount.value, _embedded.*.totalAmount.value]
  currency: [_embedded.*.amount.currency, _embedded.*.totalAmount.currency]
  units: major
  account: _embedded.*.profileId
  live: _embedded.*.mode
  orderid: [_embedded.*.metadata.order_id, _embedded.*.orderId]
  customerid: _embedded.*.customerId
  subscriptionid: _embedded.*.subscriptionId
# A simple payload has no _embedded, so only a payment's own events then say which payment they are of.
families:
  - name: payment
    types: [payment.*]
    paymentid: entityId
    transactionid: entityId
    transactionamount: _embedded.*.amount.value
    totalcaptured: _embedded.*.amountCaptured.value
    totalrefunded: _embedded.*.amountRefunded.value
    action: capture
    cases:
      - types: [payment.paid] # Its captures have events and ids of their own.
        when: >-
          _embedded.entity.captureMode == "manual" || _embedded.entity.authorizedAt != null ||
          _embedded.entity.amountCaptured.value != null && _embedded.entity.amountCaptured.value != _embedded.entity.amount.value
        transactionid: []
        transactionamount: []
        result: succeeded
      - {types: [payment.paid], result: succeeded}
      - {types: [payment.pending], result: pending}
      - {types: [payment.failed], result: failed}
      - {types: [payment.authorized], action: authorization, result: succeeded}
      - {types: [payment.canceled, payment.expired], action: cancellation, result: succeeded}
      - {types: ["*"], action: none, transactionid: [], transactionamount: []}
  - name: payment
    types: [refund.*, capture.*, chargeback.*]
    paymentid: _embedded.*.paymentId
    transactionid: entityId
    transactionamount: _embedded.*.amount.value
    cases:
      - {types: [refund.refunded], action: refund, result: succeeded}
      - {types: [refund.failed, refund.canceled], action: refund, result: failed}
      - {types: [refund.queued, refund.pending, refund.processing], action: refund, result: pending}
      - {types: [capture.succeeded], action: capture, result: succeeded}
      - {types: [capture.failed], action: capture, result: failed}
      - {types: [chargeback.received], action: dispute, result: lost}
      - {types: [chargeback.reversed], action: dispute, result: won}
  - {name: payment, types: [dispute.*], paymentid: _embedded.*.paymentId}
  - {name: payment, types: [payment*, sales-invoice.*]}
api:
  url: https://api.mollie.com
  headers: {Authorization: "Bearer {key}"}
  check: /v2/payments?limit=1
  hints: [payment.*]
  body: '{"resource":"event","type":"$type","entityId":"$.id","createdAt":"$time","_embedded":{"entity":"$object"}}'
  fetch:
    - {path: "/v2/payments/{id}", as: [{type: "payment.{status}"}]}
    - {path: "/v2/payments/{id}/captures?limit=250", each: "_embedded.captures[]", as: [{when: 'status != "pending"', type: "capture.{status}"}]}
    - {path: "/v2/payments/{id}/refunds?limit=250", each: "_embedded.refunds[]", as: [{type: "refund.{status}"}]}
    - path: /v2/payments/{id}/chargebacks?limit=250
      each: _embedded.chargebacks[]
      as: [{when: "reversedAt == null", type: chargeback.received}, {when: "reversedAt != null", type: chargeback.reversed}]
samples:
  - summary: A payment link was paid.
    body: |
      {"resource": "event", "id": "event_1", "type": "payment-link.paid", "entityId": "pl_1", "createdAt": "2026-03-01T10:00:00.0Z",
       "_embedded": {"entity": {"resource": "payment-link", "id": "pl_1", "mode": "test", "profileId": "pfl_1",
        "description": "Order 1042", "amount": {"currency": "EUR", "value": "24.90"}}}}
scenarios:
  payment:
    - body: |
        {"resource": "event", "id": "event_1", "type": "payment.authorized", "entityId": "$id", "createdAt": "2026-03-01T10:00:00.0Z", "_embedded": {"entity":
         {"id": "$id", "mode": "test", "status": "authorized", "captureMode": "manual", "amount": {"currency": "EUR", "value": "100.00"}}}}
    - body: |
        {"resource": "event", "id": "event_1", "type": "capture.succeeded", "entityId": "cpt_$id", "createdAt": "2026-03-01T10:00:00.0Z", "_embedded": {"entity":
         {"id": "cpt_$id", "mode": "test", "status": "succeeded", "paymentId": "$id", "amount": {"currency": "EUR", "value": "60.00"}}}}
    - body: |
        {"resource": "event", "id": "event_1", "type": "payment.paid", "entityId": "$id", "createdAt": "2026-03-01T10:00:00.0Z", "_embedded": {"entity":
         {"id": "$id", "mode": "test", "status": "paid", "captureMode": "manual",
         "amountCaptured": {"currency": "EUR", "value": "60.00"}, "amount": {"currency": "EUR", "value": "100.00"}}}}
    - body: |
        {"resource": "event", "id": "event_1", "type": "refund.pending", "entityId": "re_$id", "createdAt": "2026-03-01T10:00:00.0Z", "_embedded": {"entity":
         {"id": "re_$id", "mode": "test", "status": "pending", "paymentId": "$id", "amount": {"currency": "EUR", "value": "20.00"}}}}
    - body: |
        {"resource": "event", "id": "event_1", "type": "refund.refunded", "entityId": "re_$id", "createdAt": "2026-03-01T10:00:00.0Z", "_embedded": {"entity":
         {"id": "re_$id", "mode": "test", "status": "refunded", "paymentId": "$id", "amount": {"currency": "EUR", "value": "20.00"}}}}
