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
families:
  - {name: payment, types: [payment*, refund.*, capture.*, chargeback.*, dispute.*, sales-invoice.*]}
samples:
  - summary: A payment link was paid.
    body: |
      {"resource": "event", "id": "event_1", "type": "payment-link.paid", "entityId": "pl_1", "createdAt": "2026-03-01T10:00:00.0Z",
       "_embedded": {"entity": {"resource": "payment-link", "id": "pl_1", "mode": "test", "profileId": "pfl_1",
        "description": "Order 1042", "amount": {"currency": "EUR", "value": "24.90"}}}}
