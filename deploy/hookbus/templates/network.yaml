{{- $release := dict "root" . }}
{{- $serve := dict "root" . "name" "serve" }}
{{- $service := include "hookbus.name" $release }}
apiVersion: v1
kind: Service
metadata: {{- include "hookbus.metadata" $release | nindent 2 }}
spec:
  selector: {{- include "hookbus.selector" $serve | nindent 4 }}
  ports:
    - {name: http, port: 80, targetPort: http}
{{- if or .Values.route.parentRefs .Values.route.hostnames }}
{{- if not (and .Values.route.parentRefs .Values.route.hostnames) }}{{ fail "route.parentRefs and route.hostnames: give both" }}{{ end }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {{- include "hookbus.metadata" $release | nindent 2 }}
spec:
  parentRefs: {{ toJson .Values.route.parentRefs }}
  hostnames: {{ toJson .Values.route.hostnames }}
  rules:
    - matches: [{path: {type: PathPrefix, value: /}}]
      backendRefs: [{name: {{ $service }}, port: 80}]
{{- end }}
{{- with .Values.ingress }}
{{- if .host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "hookbus.metadata" $release | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ . }}
  {{- end }}
  tls:
    - {hosts: [{{ quote .host }}], secretName: {{ quote .tlsSecret }}}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ $service }}, port: {name: http}}
{{- end }}
{{- end }}
{{- with .Values.networkPolicy }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "hookbus.metadata" $release | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "hookbus.selector" $release | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: http}]
      {{- with .webhooksFrom }}
      from: {{ toJson . }}
      {{- end }}
    {{- with .adminFrom }}
    - ports: [{port: admin}]
      from: {{ toJson . }}
    {{- end }}
  {{- with .egress }}
  egress: {{ toJson . }}
  {{- end }}
{{- end }}
{{- end }}
