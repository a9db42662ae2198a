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
  time: created_at
  status: [data.object.*.status, data.object.*.state]
  amount: data.object.*.amount_money.amount
  currency: data.object.*.amount_money.currency
  units: minor
  account: merchant_id
  live: "header:Square-Environment"
families:
  - {name: payment, types: [payment.*, refund.*, dispute.*, payout.*], orderid: data.object.payment.reference_id}
  - {name: order, types: [order.*, invoice.*, subscription.*]}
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
