options: {key: key}
headers: {Authorization: Bearer key, Paddle-Version: "1"}
fetches:
  txn_1: "charged_back 60.00 60.00 20.00: capture txn_1 succeeded 60.00, dispute txn_1:dispute lost 40.00, refund adj_1 succeeded 20.00"
listed: [txn_3, txn_2, txn_1]
answers:
  GET /events?per_page=1: '{"data": [], "meta": {"pagination": {"has_more": false}}}'
  GET /events?per_page=200&order_by=id[DESC]: >-
    {"meta": {"pagination": {"has_more": true}}, "data": [
    {"event_id": "evt_3", "event_type": "transaction.paid", "occurred_at": "2026-03-01T10:00:00.000000Z", "data": {"id": "txn_3", "status": "paid"}}]}
  # The list has no filter, so it is left at the first page that reaches back far enough.
  GET /events?per_page=200&order_by=id[DESC]&after=evt_3: >-
    {"meta": {"pagination": {"has_more": true}}, "data": [
    {"event_id": "evt_2", "event_type": "transaction.paid", "occurred_at": "2026-03-01T09:59:59.999999Z", "data": {"id": "txn_2", "status": "paid"}},
    {"event_id": "evt_1", "event_type": "transaction.paid", "occurred_at": "2026-03-01T10:00:00.000000Z", "data": {"id": "txn_1", "status": "paid"}}]}
  GET /transactions/txn_1: >-
    {"data": {"id": "txn_1", "status": "completed", "currency_code": "USD", "details": {"totals": {"total": "6000", "grand_total": "6000"}},
    "payments": [], "custom_data": {"email": "payer@example.com"}}}
  GET /adjustments?per_page=50&order_by=id[ASC]&transaction_id=txn_1: >-
    {"meta": {"pagination": {"has_more": false}}, "data": [
    {"id": "adj_1", "action": "refund", "status": "approved", "transaction_id": "txn_1", "currency_code": "USD", "totals": {"total": "2000"}},
    {"id": "adj_2", "action": "chargeback_warning", "status": "approved", "transaction_id": "txn_1", "currency_code": "USD", "totals": {"total": "4000"}},
    {"id": "adj_3", "action": "chargeback", "status": "approved", "transaction_id": "txn_1", "currency_code": "USD", "totals": {"total": "4000"}}]}
