# Balance platform, management and token webhooks, which sign the whole body. There is no
# event id: eventId names the call that caused an event, and one call can cause several.
name: adyen-platform
retries: 30d
verify:
  key: hex
  signature: {from: "header:HmacSignature", encoding: base64}
event:
  type: type
  subject: [data.id, data.sweep.id, data.cardOrderItemId, data.storedPaymentMethodId, data.paymentInstrument.id,
    data.balanceAccount.id, data.accountHolder.id, data.merchantId, data.pspReference]
  scope: account # A report has its file's name for an id.
  stage: data.sequenceNumber
  time: [timestamp, createdAt]
  status: [data.status, data.sweep.status, data.paymentInstrument.status, data.balanceAccount.status, data.accountHolder.status]
  amount: data.amount.value
  currency: data.amount.currency
  units: minor
  account: data.balancePlatform
  live: environment
minor_units: {CLP: 2, CVE: 0, IDR: 0, ISK: 2}
minimal: [eventId, data.direction]
reply: "[accepted]"
families:
  - {name: transfer, types: ["balanceplatform.*transfer.*", balanceplatform.payment.*, balanceplatform.transaction.*], scope: provider, orderid: data.reference}
  - {name: account, types: [balanceplatform.accountholder.*, balanceplatform.balanceaccount*, balanceplatform.paymentinstrument.*, merchant.*], scope: provider}
  - {name: other, types: ["*warning*", "*.score.*", "*.alreadyexisting"], stateless: true}
samples:
  - summary: A transfer changed its status.
    body: |
      {"type": "balancePlatform.transfer.updated", "environment": "test", "timestamp": "2026-03-01T10:00:00.000Z",
       "data": {"id": "TRF0000000000001", "status": "booked", "sequenceNumber": 3, "direction": "outgoing", "reference": "payout-77",
        "amount": {"value": 120000, "currency": "EUR"}, "balancePlatform": "ShopPlatform", "balanceAccount": {"id": "BA1"}}}
  - summary: An account holder changed.
    body: |
      {"type": "balancePlatform.accountHolder.updated", "environment": "test", "timestamp": "2026-03-01T10:00:00.000Z",
       "data": {"balancePlatform": "ShopPlatform", "accountHolder": {"id": "AH1", "status": "active", "contactDetails": {"email": "payer@example.com"}}}}
