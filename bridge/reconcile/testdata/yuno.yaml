options: {key: public, secret: private, organization: org}
headers: {Public-Api-Key: public, Private-Secret-Key: private, X-Organization-Code: org}
fetches:
  # The payment's sub-status is about its last refund only.
  p1: >-
    partially_refunded 100.00 100.00 30.00: capture t1 failed 100.00, capture t2 succeeded 100.00, refund t3 succeeded 30.00, refund t4 pending 70.00
  # The payment's status counts for more than a transaction's.
  p2: "pending 100.00 0.00 0.00: capture t2 pending 100.00"
  p3: "canceled 100.00 0.00 0.00: authorization t1 succeeded 100.00, cancellation t2 succeeded 100.00"
  p4: "canceled 100.00 0.00 0.00: cancellation  succeeded "
answers:
  GET /v1/reports/list?page_size=1: "[]"
  GET /v1/payments/p1?transactions_history=true: >-
    {"id": "p1", "status": "REFUNDED", "sub_status": "PENDING_PROVIDER_CONFIRMATION", "updated_at": "2026-03-01T10:04:00.000000Z",
    "amount": {"value": 100.0, "currency": "USD", "captured": 0.0, "refunded": 100.0}, "customer_payer": {"email": "payer@example.com"},
    "transactions": {"id": "t4", "type": "REFUND", "status": "PENDING", "amount": 70.0, "updated_at": "2026-03-01T10:04:00.000000Z"},
    "transactions_history": [
    {"id": "t3", "type": "REFUND", "status": "SUCCEEDED", "amount": 30.0, "updated_at": "2026-03-01T10:03:00.000000Z"},
    {"id": "t2", "type": "PURCHASE", "status": "SUCCEEDED", "amount": 100.0, "updated_at": "2026-03-01T10:02:00.000000Z"},
    {"id": "t2", "type": "PURCHASE", "status": "PENDING", "amount": 100.0, "updated_at": "2026-03-01T10:01:30.000000Z"},
    {"id": "t1", "type": "PURCHASE", "status": "DECLINED", "amount": 100.0, "updated_at": "2026-03-01T10:01:00.000000Z"},
    {"id": "t0", "type": "THREE_D_SECURE", "status": "SUCCEEDED", "amount": 100.0, "updated_at": "2026-03-01T10:00:00.000000Z"}]}
  GET /v1/payments/p2?transactions_history=true: >-
    {"payment": {"id": "p2", "status": "READY_TO_PAY", "sub_status": "CREATED", "updated_at": "2026-03-01T10:02:01.000000Z",
    "amount": {"value": 100.0, "currency": "USD", "captured": 0.0, "refunded": 0.0}, "transactions": [
    {"id": "t1", "type": "PURCHASE", "status": "SUCCEEDED", "amount": 100.0, "updated_at": "2026-03-01T10:01:00.000000Z"},
    {"id": "t2", "type": "PURCHASE", "status": "SUCCEEDED", "amount": 100.0, "updated_at": "2026-03-01T10:02:00.000000Z"}]}}
  GET /v1/payments/p3?transactions_history=true: >-
    {"id": "p3", "status": "CANCELED", "sub_status": "CANCELED", "updated_at": "2026-03-01T10:02:00.000000Z", "amount": {"value": 100.0, "currency": "USD"},
    "transactions": [{"id": "t1", "type": "AUTHORIZE", "status": "SUCCEEDED", "amount": 100.0, "updated_at": "2026-03-01T10:01:00.000000Z"},
    {"id": "t2", "type": "CANCEL", "status": "SUCCEEDED", "amount": 100.0, "updated_at": "2026-03-01T10:02:00.000000Z"}]}
  GET /v1/payments/p4?transactions_history=true: >-
    {"id": "p4", "status": "EXPIRED", "updated_at": "2026-03-01T10:02:00.000000Z", "amount": {"value": 100.0, "currency": "USD"}, "transactions": null}
