# docs/deployment.md explains these, and ci/ has examples.

image:
  repository: ""
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# live or sandbox, for each endpoint that does not give its own. It has no default, as a guess could book test money.
environment: ""

# hookbus.yaml. Write a secret as secret:NAME/KEY, which is a key of an existing Secret in this namespace.
# Each process gets only the parts that it needs, and only the keys that those name.
config:
  buffer:
    keys: secret:hookbus/buffer-key
  shutdown:
    drain: 15s # longer than a gateway takes to notice a pod's going

# The content of topics.yaml, and of your own providers' declarations by their names.
topics: {}
providers: {}

# serve, sync and each forwarder take the keys of pod too. Their config is laid over the one above.
serve:
  replicas: 3
sync:
  enabled: false
  replicas: 1
# Each has its group as its name, and the keys of forwarder.
forwarders: {}

forwarder:
  replicas: 2
  url: ""
  topics: []
  resources:
    limits: {memory: 1Gi}

pod:
  args: []
  config: {}
  env: []
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 384Mi}
  # It must exceed shutdown.drain, limits.body_timeout and kafka.timeout together.
  terminationGracePeriodSeconds: 40
  serviceAccountName: ""
  annotations: {}
  labels: {}
  nodeSelector: {}
  tolerations: []

# A Job that runs one command, with the configuration and secrets of serve or of sync. It takes the other keys of pod.
command:
  as: serve
  resources:
    limits: {memory: 4Gi}

# Both take every path of the host: a gateway answers 404 where nothing matches, and Yuno then drops the event.
route:
  hostnames: []
  parentRefs: []
ingress:
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

networkPolicy:
  enabled: true
  # The peers that may post webhooks. With none listed, all may.
  webhooksFrom: []
  # The peers that may reach the admin port. With none listed, nobody may.
  adminFrom:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}
  # With none listed, egress is not limited.
  egress: []

# These need the Prometheus Operator. Enable rules in only one release of a cluster: they cover all.
monitoring:
  monitors: false
  rules: false
  dashboard: false
  labels: {}
