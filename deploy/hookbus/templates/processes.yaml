{{- range $name, $process := include "hookbus.processes" . | fromYaml }}
{{- $this := dict "root" $ "name" $name "process" $process "args" (prepend $process.args $process.role) }}
{{- $files := include "hookbus.files" $this }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "hookbus.metadata" $this | nindent 2 }}
data: {{- $files | nindent 2 }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "hookbus.metadata" $this | nindent 2 }}
spec:
  replicas: {{ $process.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "hookbus.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "hookbus.selector" $this | nindent 8 }}
        hookbus/job: {{ include "hookbus.name" $this }}
        {{- with $process.labels }}{{ toYaml . | nindent 8 }}{{ end }}
      # Some keys take a restart.
      annotations: {{ merge (dict "checksum/config" (sha256sum $files)) $process.annotations | toJson }}
    spec:
      topologySpreadConstraints:
        {{- range list "topology.kubernetes.io/zone" "kubernetes.io/hostname" }}
        - maxSkew: 1
          topologyKey: {{ . }}
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "hookbus.selector" $this | nindent 14 }}
        {{- end }}
      {{- include "hookbus.pod" $this | nindent 6 }}
          ports:
            - {name: admin, containerPort: 9090}
            {{- if eq $name "serve" }}
            - {name: http, containerPort: 8080}
            {{- end }}
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            timeoutSeconds: 5
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "hookbus.metadata" $this | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "hookbus.selector" $this | nindent 6 }}
{{- end }}
