{{- if .Values.command.args }}
{{- $as := get (include "hookbus.processes" . | fromYaml) .Values.command.as | required "command.as: sync is not enabled" }}
{{- $process := mergeOverwrite $as .Values.command }}
apiVersion: batch/v1
kind: Job
metadata:
  generateName: {{ include "hookbus.name" (dict "root" . "name" "command") | trunc 57 }}-
  namespace: {{ .Release.Namespace }}
  labels: {{- include "hookbus.selector" (dict "root" . "name" "command") | nindent 4 }}
spec:
  backoffLimit: 0
  ttlSecondsAfterFinished: 604800
  template:
    metadata:
      labels:
        {{- include "hookbus.selector" (dict "root" . "name" "command") | nindent 8 }}
        {{- with $process.labels }}{{ toYaml . | nindent 8 }}{{ end }}
      annotations: {{ toJson $process.annotations }}
    spec:
      restartPolicy: Never
      {{- include "hookbus.pod" (dict "root" . "name" .Values.command.as "process" $process "args" .Values.command.args) | nindent 6 }}
{{- end }}
