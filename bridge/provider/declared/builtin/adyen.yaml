# Standard webhooks, as JSON. Only eight members of each item are signed, so an
# endpoint needs Basic authentication too. There is no event id, and two items
# with one pspReference and eventCode can differ, so the content is the identity of all but an authorisation.
name: adyen
retries: 30d
silent_capture: true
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
  - name: payment
    types: [authorisation]
    id: "{pspReference}:{success}:{amount.value}" # It may be sent again with a later date, which would undo what followed it.
    subject: pspReference
    paymentid: pspReference
    amount: amount.value
    action: authorization
    results: &success {succeeded: "*:true", failed: "*:false"}
  - {name: payment, types: [offer_closed], paymentid: [originalReference, pspReference], action: cancellation, result: succeeded}
  - name: payment
    types: [capture, cancellation, technical_cancel, expire, refund, refund_with_data, cancel_or_refund]
    paymentid: originalReference
    results: *success
    cases: # A request that was refused leaves the payment as it was.
      - {types: [capture], when: &refused 'success in ["false", false]', action: capture, stateless: true}
      - {types: [capture], action: capture}
      - {types: [refund*], when: *refused, action: refund, stateless: true}
      - {types: [refund*], action: refund}
      - {types: [cancel_or_refund], when: *refused, stateless: true}
      - {types: [cancel_or_refund], when: 'additionalData.modification.action == "refund"', action: refund}
      - {types: [cancel_or_refund], when: 'additionalData.modification.action != "cancel"'}
      - {when: *refused, action: cancellation, stateless: true}
      - {types: ["*"], action: cancellation}
  - {name: payment, types: [capture_failed], paymentid: originalReference, action: capture, result: failed}
  - {name: payment, types: [refund_failed, refunded_reversed], paymentid: originalReference, action: refund, result: failed}
  - {name: payment, types: [postponed_refund], paymentid: originalReference, action: refund, result: pending, stateless: true}
  - name: payment # Its originalReference is the refund.
    types: [void_pending_refund]
    stateless: true
    cases: [{when: 'success in ["true", true]', transactionid: originalReference, action: refund, result: failed}]
  - name: payment # The later events of a dispute have an originalReference only if the account is set to send it.
    types: ["*chargeback*", "*arbitration_*", "*dispute*", issuer_response_timeframe_expired]
    paymentid: originalReference
    action: dispute
    result: pending
    cases:
      - {types: [chargeback_reversed, "*_won", issuer_response_timeframe_expired], result: won}
      - {types: [second_chargeback, "*_lost", "*_accepted", dispute_defense_period_ended], result: lost}
      - {when: 'additionalData.disputeStatus in ["Lost", "Accepted"]', result: lost}
  - name: payment
    types: [notification_of_fraud, request_for_information, information_supplied, issuer_*]
    paymentid: originalReference
    stateless: true
  - name: payment
    types: [authorisation_*, capture*, cancel*, refund*, manual_review_*]
    paymentid: originalReference
    cases: [{when: *refused, stateless: true}]
  - {name: payment, types: [order_*]}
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
scenarios:
  payment:
    - body: |
        {"live": "false", "notificationItems": [{"NotificationRequestItem": {"eventCode": "AUTHORISATION", "success": "true", "pspReference": "$id",
         "amount": {"value": 10000, "currency": "EUR"}, "eventDate": "2026-03-01T10:00:00Z",
         "merchantAccountCode": "ShopECOM", "merchantReference": "order-1042", "additionalData": {"hmacSignature": ""}}}]}
    - body: |
        {"live": "false", "notificationItems": [{"NotificationRequestItem": {"eventCode": "CAPTURE", "success": "true", "pspReference": "C$id",
         "originalReference": "$id", "amount": {"value": 6000, "currency": "EUR"}, "eventDate": "2026-03-01T10:00:00Z",
         "merchantAccountCode": "ShopECOM", "merchantReference": "order-1042", "additionalData": {"hmacSignature": ""}}}]}
    - body: |
        {"live": "false", "notificationItems": [{"NotificationRequestItem": {"eventCode": "REFUND", "success": "true", "pspReference": "R$id",
         "originalReference": "$id", "amount": {"value": 500, "currency": "EUR"}, "eventDate": "2026-03-01T10:00:00Z",
         "merchantAccountCode": "ShopECOM", "merchantReference": "order-1042", "additionalData": {"hmacSignature": ""}}}]}
    - body: |
        {"live": "false", "notificationItems": [{"NotificationRequestItem": {"eventCode": "REFUND_FAILED", "success": "true", "pspReference": "R$id",
         "originalReference": "$id", "amount": {"value": 500, "currency": "EUR"}, "eventDate": "2026-03-01T10:00:00Z",
         "merchantAccountCode": "ShopECOM", "merchantReference": "order-1042", "additionalData": {"hmacSignature": ""}}}]}
    - body: |
        {"live": "false", "notificationItems": [{"NotificationRequestItem": {"eventCode": "REFUND", "success": "true", "pspReference": "S$id",
         "originalReference": "$id", "amount": {"value": 2000, "currency": "EUR"}, "eventDate": "2026-03-01T10:00:00Z",
         "merchantAccountCode": "ShopECOM", "merchantReference": "order-1042", "additionalData": {"hmacSignature": ""}}}]}
