# The Events API. Slash commands and interactions are forms, and need an answer that hookbus cannot give.
name: slack
retries: 1d
verify:
  signature: {from: "header:X-Slack-Signature", prefix: "v0=", encoding: hex}
  timestamp: {from: "header:X-Slack-Request-Timestamp"}
  signed: "v0:{timestamp}:{body}"
event:
  id: event_id
  type: [event.type, type]
  subject: [event.channel, event.channel.id, event.item.channel, event.channel_id, event.user, event.user.id]
  scope: account
  time: [event.event_ts, event_time]
  account: team_id
handshake: {type: url_verification, echo: challenge}
families:
  - {name: message, types: [message, app_mention, reaction_*], stateless: true}
samples:
  - summary: Someone mentioned the app. The subject is the channel.
    body: |
      {"type": "event_callback", "team_id": "T1", "api_app_id": "A1", "event_id": "Ev1", "event_time": 1772359200,
       "event": {"type": "app_mention", "user": "U1", "channel": "C1", "text": "<@U2> refund order 1042", "event_ts": "1772359200.000100"}}
