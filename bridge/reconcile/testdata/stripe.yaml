options: {key: sk_test_1}
headers: {Authorization: Bearer sk_test_1, Stripe-Version: 2025-09-30.clover}
fetches:
  pi_1: >-
    disputed 100.00 60.00 25.00: capture ch_0 failed 100.00, capture ch_1 succeeded 60.00, dispute dp_1 pending 35.00,
    refund re_1 succeeded 20.00, refund re_2 succeeded 5.00, refund re_3 failed 7.00
  pi_2: "failed 100.00 0.00 0.00: capture ch_2 failed 100.00"
  ch_3: "canceled 100.00 0.00 0.00: cancellation ch_3 succeeded 100.00"
  re_1: "partially_refunded  0.00 20.00 incomplete: refund re_1 succeeded 20.00"
  cs_1: "paid 100.00 100.00 0.00: capture  succeeded 100.00"
listed: [pi_3, pi_2, pi_1]
answers:
  GET /v1/events?limit=1: '{"object": "list", "data": [], "has_more": false, "url": "/v1/events"}'
  GET /v1/events?limit=100&created[gte]=1772359200&created[lte]=1772362801: >-
    {"object": "list", "has_more": true, "url": "/v1/events", "data": [
    {"id": "evt_3", "type": "payment_intent.succeeded", "created": 1772362800, "livemode": false, "data": {"object": {"id": "pi_3"}}},
    {"id": "evt_2", "type": "payment_intent.succeeded", "created": 1772359200, "livemode": false, "data": {"object": {"id": "pi_2"}}}]}
  GET /v1/events?limit=100&created[gte]=1772359200&created[lte]=1772362801&starting_after=evt_2: >-
    {"object": "list", "has_more": false, "url": "/v1/events", "data": [
    {"id": "evt_1", "type": "payment_intent.succeeded", "created": 1772359200, "livemode": false, "data": {"object": {"id": "pi_1"}}}]}
  GET /v1/payment_intents/pi_1: >-
    {"id": "pi_1", "object": "payment_intent", "status": "succeeded", "amount": 10000, "amount_received": 6000, "currency": "usd",
    "latest_charge": "ch_1", "last_payment_error": null, "livemode": false, "receipt_email": "payer@example.com"}
  GET /v1/charges?limit=100&payment_intent=pi_1: >-
    {"object": "list", "has_more": false, "data": [
    {"id": "ch_1", "status": "succeeded", "captured": true, "amount": 10000, "amount_captured": 6000, "currency": "usd", "payment_intent": "pi_1", "livemode": false},
    {"id": "ch_0", "status": "failed", "captured": false, "amount": 10000, "amount_captured": 0, "currency": "usd", "payment_intent": "pi_1", "livemode": false}]}
  GET /v1/refunds?limit=100&payment_intent=pi_1: >-
    {"object": "list", "has_more": true, "data": [
    {"id": "re_3", "status": "failed", "amount": 700, "currency": "usd", "charge": "ch_1", "payment_intent": "pi_1"},
    {"id": "re_2", "status": "succeeded", "amount": 500, "currency": "usd", "charge": "ch_1", "payment_intent": "pi_1"}]}
  GET /v1/refunds?limit=100&payment_intent=pi_1&starting_after=re_2: >-
    {"object": "list", "has_more": false, "data": [{"id": "re_1", "status": "succeeded", "amount": 2000, "currency": "usd", "charge": "ch_1", "payment_intent": "pi_1"}]}
  GET /v1/disputes?limit=100&payment_intent=pi_1: >-
    {"object": "list", "has_more": false, "data": [
    {"id": "dp_1", "status": "needs_response", "amount": 3500, "currency": "usd", "charge": "ch_1", "payment_intent": "pi_1", "livemode": false}]}
  GET /v1/payment_intents/pi_2: >-
    {"id": "pi_2", "status": "requires_payment_method", "amount": 10000, "amount_received": 0, "currency": "usd", "latest_charge": "ch_2",
    "last_payment_error": {"type": "card_error"}, "livemode": false}
  GET /v1/charges?limit=100&payment_intent=pi_2: &none '{"object": "list", "has_more": false, "data": []}'
  GET /v1/refunds?limit=100&payment_intent=pi_2: *none
  GET /v1/disputes?limit=100&payment_intent=pi_2: *none
  GET /v1/charges/ch_3: >-
    {"id": "ch_3", "status": "succeeded", "captured": false, "refunded": true, "amount": 10000, "amount_captured": 0, "currency": "usd", "livemode": false}
  GET /v1/refunds?limit=100&charge=ch_3: *none
  GET /v1/disputes?limit=100&charge=ch_3: *none
  GET /v1/refunds/re_1: '{"id": "re_1", "status": "succeeded", "amount": 2000, "currency": "usd", "charge": "ch_1", "payment_intent": "pi_1"}'
  GET /v1/checkout/sessions/cs_1: >-
    {"id": "cs_1", "status": "complete", "payment_status": "paid", "amount_total": 10000, "currency": "usd", "payment_intent": "pi_4", "livemode": false}
