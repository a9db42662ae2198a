image: {repository: registry.example.com/hookbus, tag: "0.3.0"}
environment: live
config:
  kafka:
    brokers: ["kafka-1:9093", "kafka-2:9093"]
    tls: {enabled: true}
    sasl: {mechanism: scram-sha-512, username: hookbus, password: secret:kafka-hookbus/password}
  redis: {url: "rediss://redis:6380", password: secret:redis/password}
  trusted_proxies: [10.0.0.0/8]
  admin: {token: secret:hookbus/admin-token}
  buffer: {max: 1GiB}
  database: {url: secret:postgres/sync-url}
  endpoints:
    - name: stripe
      provider: stripe
      hmac: {secrets: secret:stripe/webhook}
      api: {key: secret:stripe/api-key, types: [payment_intent, charge, refund]}
    - {name: acme-test, provider: acme, environment: sandbox, hmac: {secrets: [secret:hookbus/acme]}}
topics:
  topics:
    - {name: webhooks.stripe.payment, families: [stripe.payment]}
    - {name: webhooks.other, families: [stripe.other, acme.other]}
    - {name: webhooks.quarantine, families: [quarantine]}
    - {name: webhooks.ledger.dead}
providers:
  acme: |
    name: acme
    retries: 3d
    verify:
      signature: {from: "header:X-Acme-Signature", encoding: hex}
    event: {id: id, type: type, subject: data.id, time: created}

serve:
  config:
    database: {url: secret:postgres/reader-url} # for the console
sync:
  enabled: true
  replicas: 2
forwarders:
  ledger:
    url: http://ledger.billing.svc/webhooks
    topics: [stripe.payment]
    args: [--dead-letter-topic, ledger.dead]
    config:
      kafka:
        sasl: {username: ledger, password: secret:kafka-ledger/password}
      forward: {secrets: secret:ledger/signing}
  mailer:
    url: http://mailer.crm.svc/payments
    topics: [payments]
    replicas: 1

route:
  hostnames: [hooks.example.com]
  parentRefs: [{name: public, namespace: gateways, sectionName: https}]
networkPolicy:
  webhooksFrom:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: gateways}
monitoring: {monitors: true, rules: true, dashboard: true}
