{{- $release := dict "root" . "labels" .Values.monitoring.labels }}
{{- if .Values.monitoring.monitors }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{- include "hookbus.metadata" $release | nindent 2 }}
spec:
  jobLabel: hookbus/job # The alerts tell processes apart by their job.
  selector:
    matchLabels: {{- include "hookbus.selector" $release | nindent 6 }}
  podMetricsEndpoints:
    - {port: admin, honorLabels: true} # The Operator has a label endpoint too.
{{- end }}
{{- if .Values.monitoring.rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "hookbus.metadata" $release | nindent 2 }}
spec: {{- .Files.Get "alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "hookbus.metadata" (dict "root" . "name" "dashboard" "labels" (dict "grafana_dashboard" "1")) | nindent 2 }}
data:
  hookbus.json: {{ .Files.Get "grafana.json" | quote }}
{{- end }}
