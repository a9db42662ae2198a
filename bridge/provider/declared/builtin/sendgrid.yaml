# The signed Event Webhook. It is not known whether a retry is signed anew, so the
# tolerance outlasts the retries.
name: sendgrid
retries: 1d
body_limit: 1MiB
each: "[]"
verify:
  algorithm: ecdsa-sha256
  signature: {from: "header:X-Twilio-Email-Event-Webhook-Signature", encoding: base64}
  timestamp: {from: "header:X-Twilio-Email-Event-Webhook-Timestamp", tolerance: 36h}
  signed: "{timestamp}{body}"
event:
  id: sg_event_id
  type: event
  subject: sg_message_id
  scope: provider
  time: timestamp
  status: event
families:
  - {name: delivery, types: [processed, delivered, deferred, bounce, dropped]}
  - {name: engagement, types: [open, click, spamreport, "*subscribe"], stateless: true}
samples:
  - summary: The receiving server accepted a message.
    body: |
      [{"event": "delivered", "email": "payer@example.com", "timestamp": 1772359200, "sg_event_id": "e1", "sg_message_id": "m1", "response": "250 OK"}]
  - summary: A recipient followed a link.
    body: |
      [{"event": "click", "email": "payer@example.com", "timestamp": 1772359200, "sg_event_id": "e2", "sg_message_id": "m1", "url": "https://example.com/"}]
