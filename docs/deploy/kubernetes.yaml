# Change the image, the hosts and the ingress class, and create a Secret named
# hookbus with the keys yuno and paylead. See ../deployment.md.
apiVersion: v1
kind: ConfigMap
metadata: {name: hookbus}
data:
  hookbus.yaml: |
    kafka: {brokers: ["kafka:9092"]}
    redis: {url: "redis://redis:6379"}
    shutdown: {drain: 15s} # longer than the ingress takes to notice a pod's going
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
      enableServiceLinks: false # They would define HOOKBUS_* variables.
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
# Yuno drops an event at the first 404. So the whole host goes to hookbus, and
# there is no default backend: with no ready pod, nginx then answers 503.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: hookbus
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 1m
spec:
  ingressClassName: nginx
  tls:
    - {hosts: [hooks.example.com], secretName: hookbus-tls}
  rules:
    - host: hooks.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: hookbus, port: {name: http}}
