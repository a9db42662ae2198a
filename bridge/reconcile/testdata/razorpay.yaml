options: {key: id, secret: secret}
headers: {Authorization: Basic aWQ6c2VjcmV0}
fetches:
  pay_1: "refunded 60.00 60.00 60.00: capture pay_1 succeeded 60.00, refund rfnd_1 succeeded 20.00, refund rfnd_2 succeeded 40.00"
  pay_2: "authorized 60.00 0.00 0.00: authorization pay_2 succeeded 60.00"
answers:
  GET /v1/payments?count=1: &none '{"entity": "collection", "count": 0, "items": []}'
  GET /v1/payments/pay_1: >-
    {"id": "pay_1", "entity": "payment", "status": "refunded", "captured": true, "amount": 6000, "amount_refunded": 6000, "currency": "INR", "email": "payer@example.com"}
  GET /v1/payments/pay_1/refunds?count=100: >-
    {"entity": "collection", "count": 2, "items": [
    {"id": "rfnd_2", "entity": "refund", "status": "processed", "amount": 4000, "currency": "INR", "payment_id": "pay_1"},
    {"id": "rfnd_1", "entity": "refund", "status": "processed", "amount": 2000, "currency": "INR", "payment_id": "pay_1"}]}
  GET /v1/payments/pay_2: '{"id": "pay_2", "entity": "payment", "status": "authorized", "captured": false, "amount": 6000, "amount_refunded": 0, "currency": "INR"}'
  GET /v1/payments/pay_2/refunds?count=100: *none
