image: {repository: registry.example.com/hookbus, tag: "0.3.0"}
environment: live
config:
  kafka: {brokers: ["kafka:9092"]}
  redis: {url: "redis://redis:6379"}
  endpoints:
    - {name: yuno, provider: yuno, hmac: {secrets: secret:hookbus/yuno}}
ingress: {host: hooks.example.com, className: traefik, tlsSecret: hookbus-tls}
