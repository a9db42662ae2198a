options: {key: token}
headers: {Authorization: Bearer token, GoCardless-Version: "2015-07-06"}
fetches:
  PM1: "charged_back 60.00 60.00 20.00: capture PM1 succeeded 60.00, dispute PM1:dispute lost 60.00, refund RF1 succeeded 20.00, refund RF2 failed 5.00"
  PM2: "pending 60.00 0.00 0.00: capture PM2 pending 60.00"
  RF1: "partially_refunded  0.00 20.00 incomplete: refund RF1 succeeded 20.00"
listed: [PM2, PM1]
answers:
  GET /events?limit=1: '{"events": [], "meta": {"cursors": {"before": null, "after": null}, "limit": 1}}'
  GET /events?limit=500&created_at[gte]=2026-03-01T10%3A00%3A00Z&created_at[lte]=2026-03-01T11%3A00%3A01Z: >-
    {"meta": {"cursors": {"before": null, "after": "EV2"}, "limit": 500},
    "events": [{"id": "EV2", "created_at": "2026-03-01T10:30:00.000Z", "resource_type": "payments", "action": "confirmed", "links": {"payment": "PM2"}}]}
  GET /events?limit=500&created_at[gte]=2026-03-01T10%3A00%3A00Z&created_at[lte]=2026-03-01T11%3A00%3A01Z&after=EV2: >-
    {"meta": {"cursors": {"before": "EV1", "after": null}, "limit": 500},
    "events": [{"id": "EV1", "created_at": "2026-03-01T10:00:00.000Z", "resource_type": "payments", "action": "confirmed", "links": {"payment": "PM1"}}]}
  GET /payments/PM1: '{"payments": {"id": "PM1", "status": "charged_back", "amount": 6000, "amount_refunded": 2000, "currency": "GBP", "description": "payer@example.com"}}'
  GET /refunds?limit=500&payment=PM1: >-
    {"meta": {"cursors": {"before": null, "after": null}, "limit": 500}, "refunds": [
    {"id": "RF2", "status": "bounced", "amount": 500, "currency": "GBP", "links": {"payment": "PM1"}},
    {"id": "RF1", "status": "paid", "amount": 2000, "currency": "GBP", "links": {"payment": "PM1"}}]}
  GET /payments/PM2: '{"payments": {"id": "PM2", "status": "pending_submission", "amount": 6000, "currency": "GBP"}}'
  GET /refunds?limit=500&payment=PM2: '{"meta": {"cursors": {"before": null, "after": null}, "limit": 500}, "refunds": []}'
  GET /refunds/RF1: '{"refunds": {"id": "RF1", "status": "paid", "amount": 2000, "currency": "GBP", "links": {"payment": "PM1"}}}'
