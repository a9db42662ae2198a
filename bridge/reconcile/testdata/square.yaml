options: {key: token}
headers: {Authorization: Bearer token, Square-Version: "2026-12-16"}
fetches:
  p1: "partially_refunded 50.00 60.00 20.00: capture p1 succeeded 60.00, refund p1_r1 succeeded 20.00, refund p1_r2 pending 5.00"
listed: [p2, p1]
answers:
  GET /v2/payments?limit=1: "{}"
  POST /v2/events {"limit":100,"query":{"filter":{"created_at":{"start_at":"2026-03-01T10:00:00Z","end_at":"2026-03-01T11:00:01Z"}}}}: >-
    {"cursor": "a=", "events": [{"event_id": "e2", "type": "payment.updated", "merchant_id": "M1", "created_at": "2026-03-01T10:30:00.454726",
    "data": {"type": "payment", "id": "p2", "object": {"payment": {"id": "p2", "status": "COMPLETED"}}}}]}
  POST /v2/events {"cursor":"a=","limit":100,"query":{"filter":{"created_at":{"start_at":"2026-03-01T10:00:00Z","end_at":"2026-03-01T11:00:01Z"}}}}: '{"cursor": "b="}'
  POST /v2/events {"cursor":"b=","limit":100,"query":{"filter":{"created_at":{"start_at":"2026-03-01T10:00:00Z","end_at":"2026-03-01T11:00:01Z"}}}}: >-
    {"cursor": "c=", "events": [{"event_id": "e1", "type": "payment.updated", "merchant_id": "M1", "created_at": "2026-03-01T10:00:00Z",
    "data": {"type": "payment", "id": "p1", "object": {"payment": {"id": "p1", "status": "COMPLETED"}}}}]}
  POST /v2/events {"cursor":"c=","limit":100,"query":{"filter":{"created_at":{"start_at":"2026-03-01T10:00:00Z","end_at":"2026-03-01T11:00:01Z"}}}}: '{"metadata": []}'
  GET /v2/payments/p1: >-
    {"payment": {"id": "p1", "status": "COMPLETED", "amount_money": {"amount": 5000, "currency": "USD"}, "total_money": {"amount": 6000, "currency": "USD"},
    "refunded_money": {"amount": 2500, "currency": "USD"}, "refund_ids": ["p1_r1", "p1_r2"], "buyer_email_address": "payer@example.com"}}
  GET /v2/refunds/p1_r1: '{"refund": {"id": "p1_r1", "status": "COMPLETED", "payment_id": "p1", "amount_money": {"amount": 2000, "currency": "USD"}}}'
  GET /v2/refunds/p1_r2: '{"refund": {"id": "p1_r2", "status": "PENDING", "payment_id": "p1", "amount_money": {"amount": 500, "currency": "USD"}}}'
