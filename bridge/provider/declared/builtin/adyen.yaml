# Standard webhooks, as JSON. Only eight members of each item are signed, so an
# endpoint needs Basic authentication too. There is no event id, and two items
# with one pspReference and eventCode can differ, so the content is the identity.
name: adyen
retries: 30d
each: "notificationItems[].NotificationRequestItem"
verify:
  key: hex
  signature: {from: additionalData.hmacSignature, encoding: base64}
  signed: "{pspReference}:{originalReference}:{merchantAccountCode}:{merchantReference}:{amount.value}:{amount.currency}:{eventCode}:{success}"
event:
  type: eventCode
  subject: [originalReference, pspReference]
  scope: provider
  time: eventDate
  status: "{eventCode}:{success}" # A refused payment is an AUTHORISATION too.
  transactionid: pspReference
  transactionamount: amount.value
  currency: amount.currency
  units: minor
  account: merchantAccountCode
  orderid: merchantReference
  customerid: additionalData.shopperReference
  live: "outer:live"
minor_units: {CLP: 2, CVE: 0, IDR: 0, ISK: 2}
reply: "[accepted]"
families:
  - {name: payment, types: [authorisation], amount: amount.value}
  - name: payment
    types: [authorisation_*, capture*, cancel*, technical_cancel, refund*, void_pending_refund, expire, offer_closed, order_*, manual_review_*,
      "*chargeback*", notification_of_fraud, request_for_information, information_supplied, prearbitration_*, "*dispute*", issuer_*]
  - {name: payout, types: [payout_*, paidout_reversed], amount: amount.value}
  - {name: other, types: ["*"], scope: account} # A report has its file's name for an id.
samples:
  - summary: A payment was authorised, or refused if success is false.
    body: |
      {"live": "false", "notificationItems": [{"NotificationRequestItem": {"eventCode": "AUTHORISATION", "success": "true",
       "pspReference": "PSP0000000000001", "merchantAccountCode": "ShopECOM", "merchantReference": "order-1042",
       "amount": {"value": 2490, "currency": "EUR"}, "eventDate": "2026-03-01T11:00:00+01:00", "paymentMethod": "visa",
       "additionalData": {"hmacSignature": "", "shopperReference": "customer-5521", "shopperEmail": "payer@example.com"}}}]}
  - summary: A refund was accepted, or refused if success is false. The subject is the payment.
    body: |
      {"live": "false", "notificationItems": [{"NotificationRequestItem": {"eventCode": "REFUND", "success": "true",
       "pspReference": "PSP0000000000002", "originalReference": "PSP0000000000001", "merchantAccountCode": "ShopECOM",
       "merchantReference": "order-1042", "amount": {"value": 1000, "currency": "EUR"}, "eventDate": "2026-03-01T11:00:00+01:00",
       "additionalData": {"hmacSignature": ""}}}]}
  - summary: A payment was charged back.
    body: |
      {"live": "false", "notificationItems": [{"NotificationRequestItem": {"eventCode": "CHARGEBACK", "success": "true",
       "pspReference": "PSP0000000000003", "originalReference": "PSP0000000000001", "merchantAccountCode": "ShopECOM",
       "merchantReference": "order-1042", "amount": {"value": 2490, "currency": "EUR"}, "eventDate": "2026-03-01T11:00:00+01:00",
       "additionalData": {"hmacSignature": "", "billingAddress.street": "1 Sample Street", "billingAddress.country": "NL"}}}]}
