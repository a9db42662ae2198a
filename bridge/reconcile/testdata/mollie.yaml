options: {key: test_1}
headers: {Authorization: Bearer test_1}
fetches:
  tr_1: >-
    charged_back 100.00 60.00 20.00: capture cpt_1 succeeded 60.00, dispute chb_1 lost 10.00, dispute chb_2 won 5.00, refund re_1 succeeded 20.00
  tr_2: "canceled 10.00 0.00 0.00: cancellation tr_2 succeeded 10.00"
answers:
  GET /v2/payments?limit=1: '{"count": 0, "_embedded": {"payments": []}}'
  GET /v2/payments/tr_1: >-
    {"resource": "payment", "id": "tr_1", "mode": "test", "status": "paid", "captureMode": "manual", "amount": {"value": "100.00", "currency": "EUR"},
    "amountCaptured": {"value": "60.00", "currency": "EUR"}, "amountRefunded": {"value": "20.00", "currency": "EUR"},
    "billingAddress": {"email": "payer@example.com"}}
  GET /v2/payments/tr_1/captures?limit=250: >-
    {"count": 1, "_embedded": {"captures": [{"id": "cpt_1", "mode": "test", "status": "succeeded", "paymentId": "tr_1", "amount": {"value": "60.00", "currency": "EUR"}}]}}
  GET /v2/payments/tr_1/refunds?limit=250: >-
    {"count": 1, "_embedded": {"refunds": [{"id": "re_1", "mode": "test", "status": "refunded", "paymentId": "tr_1", "amount": {"value": "20.00", "currency": "EUR"}}]}}
  GET /v2/payments/tr_1/chargebacks?limit=250: >-
    {"count": 2, "_embedded": {"chargebacks": [{"id": "chb_1", "paymentId": "tr_1", "amount": {"value": "10.00", "currency": "EUR"}, "reversedAt": null},
    {"id": "chb_2", "paymentId": "tr_1", "amount": {"value": "5.00", "currency": "EUR"}, "reversedAt": "2026-03-01T10:00:00+00:00"}]}}
  GET /v2/payments/tr_2: '{"resource": "payment", "id": "tr_2", "mode": "test", "status": "expired", "amount": {"value": "10.00", "currency": "EUR"}}'
  GET /v2/payments/tr_2/captures?limit=250: '{"count": 0, "_embedded": {"captures": []}}'
  GET /v2/payments/tr_2/refunds?limit=250: '{"count": 0, "_embedded": {"refunds": []}}'
  GET /v2/payments/tr_2/chargebacks?limit=250: '{"count": 0, "_embedded": {"chargebacks": []}}'
