# Needs the Gateway API. Change the image, the host and the gateway class, and create two
# Secrets: hookbus, with the keys yuno and paylead, and hookbus-tls. See ../deployment.md.
apiVersion: v1
kind: ConfigMap
metadata: {name: hookbus}
data:
  hookbus.yaml: |
    kafka: {brokers: ["kafka:9092"]}
    redis: {url: "redis://redis:6379"}
    shutdown: {drain: 15s} # longer than the gateway takes to notice a pod's going
    endpoints:
      - {name: yuno, provider: yuno, hmac: {secrets: ["file:/run/secrets/hookbus/yuno"]}}
      - {name: paylead, provider: paylead, hmac: {secrets: ["file:/run/secrets/hookbus/paylead"]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: hookbus}
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app: hookbus}
  template:
    metadata:
      labels: {app: hookbus}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      terminationGracePeriodSeconds: 40 # the drain, limits.body_timeout, kafka.timeout and a margin
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: hookbus}
      containers:
        - name: hookbus
          image: registry.example.com/hookbus:latest
          env:
            - {name: HOOKBUS_CONFIG, value: /etc/hookbus/hookbus.yaml}
          ports:
            - {name: http, containerPort: 8080}
            - {name: admin, containerPort: 9090}
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 2
            failureThreshold: 2
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 384Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: # With no subPath, so that changes arrive and are reloaded.
            - {name: config, mountPath: /etc/hookbus, readOnly: true}
            - {name: secrets, mountPath: /run/secrets/hookbus, readOnly: true}
      volumes:
        - {name: config, configMap: {name: hookbus}}
        - {name: secrets, secret: {secretName: hookbus}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: hookbus}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: hookbus}
---
apiVersion: v1
kind: Service
metadata: {name: hookbus}
spec:
  selector: {app: hookbus}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: hookbus}
spec:
  gatewayClassName: example # one of those that `kubectl get gatewayclass` lists
  listeners:
    - name: https
      protocol: HTTPS
      port: 443
      hostname: hooks.example.com
      tls:
        certificateRefs: [{name: hookbus-tls}]
---
# Yuno drops an event at the first 404, and a gateway answers 404 where no route
# matches. So this route takes every path of the host. With no ready pod the
# gateway should answer 503: try that before going live.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: hookbus}
spec:
  parentRefs: [{name: hookbus, sectionName: https}]
  hostnames: [hooks.example.com]
  rules:
    - matches: [{path: {type: PathPrefix, value: /}}]
      backendRefs: [{name: hookbus, port: 80}]
