# Snapshot and thin events. The secret's whsec_ is part of the key.
name: stripe
retries: 3d
verify:
  signature: {from: "header:Stripe-Signature", split: ",", prefix: "v1=", encoding: hex}
  timestamp: {from: "header:Stripe-Signature", split: ",", prefix: "t="}
  signed: "{timestamp}.{body}"
event:
  id: id
  type: type
  subject: [data.object.id, related_object.id]
  scope: account # Capabilities, coupons and products have names for ids.
  time: created
  status: data.object.status
  amount: [data.object.amount, data.object.amount_total, data.object.total]
  currency: data.object.currency
  units: minor
  account: [account, context]
  orderid: data.object.client_reference_id
  subscriptionid: [data.object.subscription, data.object.parent.subscription_details.subscription]
  live: livemode
minor_units: {ISK: 2, UGX: 2, MGA: 0}
minimal: [data.object.object, data.object.payment_intent, data.object.charge, data.object.amount_refunded, data.object.amount_received]
families:
  - {name: payment, types: [payment_intent.*, charge.*, refund.*, checkout.session.*, setup_intent.*], scope: provider}
  - {name: billing, types: [customer.subscription.*, subscription_schedule.*, invoice.*, credit_note.*], scope: provider}
  - {name: payout, types: [payout.*, transfer.*, topup.*], scope: provider}
samples:
  - summary: A payment succeeded.
    body: |
      {"id": "evt_1", "object": "event", "type": "payment_intent.succeeded", "created": 1772359200, "livemode": false,
       "api_version": "2025-09-30.clover", "pending_webhooks": 1, "request": {"id": "req_1", "idempotency_key": null},
       "data": {"object": {"id": "pi_1", "object": "payment_intent", "amount": 2490, "amount_received": 2490, "currency": "usd",
        "status": "succeeded", "customer": "cus_1", "latest_charge": "ch_1", "receipt_email": "payer@example.com", "metadata": {}}}}
  - summary: A charge was refunded, in part or in full. The amount is the charge's.
    body: |
      {"id": "evt_2", "object": "event", "type": "charge.refunded", "created": 1772359200, "livemode": false, "pending_webhooks": 1,
       "data": {"object": {"id": "ch_1", "object": "charge", "amount": 2490, "amount_refunded": 1000, "currency": "usd",
        "status": "succeeded", "payment_intent": "pi_1", "billing_details": {"email": "payer@example.com"}}}}
  - summary: An invoice was paid.
    body: |
      {"id": "evt_3", "object": "event", "type": "invoice.paid", "created": 1772359200, "livemode": false, "pending_webhooks": 1,
       "data": {"object": {"id": "in_1", "object": "invoice", "total": 1500, "currency": "eur", "status": "paid",
        "customer_email": "payer@example.com", "parent": {"subscription_details": {"subscription": "sub_1"}}}}}
  - summary: A payout reached the bank.
    body: |
      {"id": "evt_4", "object": "event", "type": "payout.paid", "created": 1772359200, "livemode": false, "pending_webhooks": 1,
       "data": {"object": {"id": "po_1", "object": "payout", "amount": 120000, "currency": "usd", "status": "paid"}}}
