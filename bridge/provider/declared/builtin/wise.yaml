# There is no event id: X-Delivery-Id names an attempt, as sent_at dates one. The account is
# the profile or, in the few events that name none, the subscription.
name: wise
retries: 14d
verify:
  algorithm: rsa-sha256
  signature: {from: "header:X-Signature-SHA256", encoding: base64}
shared_key: true
test_accounts: ["0", 00000000-0000-0000-0000-000000000000]
event:
  ignore: sent_at
  type: event_type
  subject: [data.resource.id, data.transfer_id]
  scope: account
  time: [data.occurred_at, data.occurredAt, data.resource.occurred_at, data.modification_time]
  status: data.current_state
  amount: data.amount
  currency: data.currency
  units: major
  account: [data.resource.profile_id, data.profile_id, data.action.profile_id, data.resource.details.profile_id,
    data.resource.profileId, data.resource.data.profileId, subscription_id]
  test: "header:X-Test-Notification"
families:
  - {name: transfer, types: ["transfers#state-change"]}
  - name: transfer
    types: ["transfers#*"]
    stateless: true
    cases:
      - {types: ["*#refund"], transactiontype: "text:refund", transactionamount: data.resource.refund_amount, currency: data.resource.refund_currency}
  - {name: balance, types: ["balances#account-state-change"]}
  - name: balance # Each event is one movement.
    types: ["balances#*"]
    subject: [data.balance_id, data.resource.id]
    stateless: true
    transactiontype: data.transaction_type
  - {name: other, types: ["profiles#*"], account: [data.resource.profile_id, data.resource.id]}
samples:
  - summary: A transfer changed its state.
    body: |
      {"event_type": "transfers#state-change", "schema_version": "2.0.0", "subscription_id": "s1", "sent_at": "2026-03-01T10:00:00Z",
       "data": {"resource": {"type": "transfer", "id": 1001, "profile_id": 2002, "account_id": 3003},
        "current_state": "outgoing_payment_sent", "previous_state": "processing", "occurred_at": "2026-03-01T10:00:00Z"}}
  - summary: Money reached a balance.
    body: |
      {"event_type": "balances#credit", "schema_version": "2.0.0", "subscription_id": "s1", "sent_at": "2026-03-01T10:00:00Z",
       "data": {"resource": {"type": "balance-account", "id": 4004, "profile_id": 2002}, "transaction_type": "credit",
        "amount": 24.9, "currency": "EUR", "post_transaction_balance_amount": 124.9, "occurred_at": "2026-03-01T10:00:00Z"}}
