# Paddle Billing. A replayed notification has a new notification_id, but the same event_id.
name: paddle
retries: 3d
verify:
  signature: {from: "header:Paddle-Signature", split: ";", prefix: "h1=", encoding: hex}
  timestamp: {from: "header:Paddle-Signature", split: ";", prefix: "ts="}
  signed: "{timestamp}:{body}"
event:
  id: event_id
  type: event_type
  subject: data.id
  scope: provider
  time: occurred_at
  status: data.status
  amount: [data.details.totals.total, data.totals.total]
  currency: data.currency_code
  units: minor
  subscriptionid: data.subscription_id
  transactionid: data.transaction_id
families:
  - {name: transaction, types: [transaction.*, adjustment.*]}
  - {name: subscription, types: [subscription.*]}
samples:
  - summary: A transaction was paid and processed.
    body: |
      {"event_id": "evt_1", "event_type": "transaction.completed", "occurred_at": "2026-03-01T10:00:00.000000Z", "notification_id": "ntf_1",
       "data": {"id": "txn_1", "status": "completed", "customer_id": "ctm_1", "subscription_id": "sub_1", "currency_code": "USD",
        "details": {"totals": {"subtotal": "2075", "tax": "415", "total": "2490"}}}}
  - summary: A subscription ended.
    body: |
      {"event_id": "evt_2", "event_type": "subscription.canceled", "occurred_at": "2026-03-01T10:00:00.000000Z", "notification_id": "ntf_2",
       "data": {"id": "sub_1", "status": "canceled", "customer_id": "ctm_1", "currency_code": "USD"}}
