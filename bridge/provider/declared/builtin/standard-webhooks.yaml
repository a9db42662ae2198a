# Any sender that follows standardwebhooks.com or uses Svix. The standard only advises
# a body's shape: copy this file to give a sender its own name, subject and families.
name: standard-webhooks
retries: 76h
verify:
  - key: base64
    key_prefix: whsec_
    signature: {from: "header:Webhook-Signature|Svix-Signature", split: " ", prefix: "v1,", encoding: base64}
    timestamp: &timestamp {from: "header:Webhook-Timestamp|Svix-Timestamp"}
    signed: &signed "{header:Webhook-Id|Svix-Id}.{timestamp}.{body}"
  - algorithm: ed25519
    key_prefix: whpk_
    signature: {from: "header:Webhook-Signature|Svix-Signature", split: " ", prefix: "v1a,", encoding: base64}
    timestamp: *timestamp
    signed: *signed
event:
  id: "header:Webhook-Id|Svix-Id"
  type: [type, event_type, eventType, event, "text:message"]
  subject: data.id
  time: timestamp
  status: data.status
samples:
  - summary: An example, as each sender has its own types.
    headers: {Webhook-Id: msg_1}
    body: |
      {"type": "invoice.paid", "timestamp": "2026-03-01T10:00:00.000Z", "data": {"id": "inv_1", "status": "paid", "email": "payer@example.com"}}
