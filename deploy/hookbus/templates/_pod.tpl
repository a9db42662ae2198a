{{/* Each of these takes root and, for a process, its name and its values as process. */}}

{{- define "hookbus.name" -}}
{{- $release := ternary .root.Release.Name (printf "%s-hookbus" .root.Release.Name) (contains "hookbus" .root.Release.Name) -}}
{{- $name := compact (list $release .name) | join "-" -}}
{{- if gt (len $name) 63 -}}
  {{- fail (printf "%s is over 63 characters; shorten the release's or the forwarder's name" $name) -}}
{{- end -}}
{{- $name -}}
{{- end -}}

{{- define "hookbus.selector" -}}
app.kubernetes.io/name: hookbus
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
{{- with .name }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end -}}

{{- define "hookbus.metadata" -}}
name: {{ include "hookbus.name" . }}
namespace: {{ .root.Release.Namespace }}
labels:
  {{- include "hookbus.selector" . | nindent 2 }}
  {{- with .labels }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end -}}

{{/* hookbus.pod is a pod's spec up to its one container, to which more can be added. It has the files of the process called name. */}}
{{- define "hookbus.pod" -}}
{{- $image := .root.Values.image -}}
{{- $pattern := include "hookbus.secretPattern" . -}}
automountServiceAccountToken: false
enableServiceLinks: false
{{ pick .process "serviceAccountName" "terminationGracePeriodSeconds" "nodeSelector" "tolerations" | toYaml }}
imagePullSecrets: {{ toJson $image.pullSecrets }}
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
volumes:
  - name: config
    configMap: {name: {{ include "hookbus.name" . }}}
  - name: secrets
    projected:
      sources:
        {{- range regexFindAll $pattern (include "hookbus.config" .) -1 | uniq }}
        {{- $path := trimPrefix "secret:" . }}
        - secret:
            name: {{ dir $path | quote }}
            items: [{key: {{ base $path | quote }}, path: {{ quote $path }}}]
        {{- else }} []
        {{- end }}
containers:
  - name: hookbus
    image: {{ required "image.repository: give your image" $image.repository }}:{{ required "image.tag: give its tag" $image.tag }}
    imagePullPolicy: {{ $image.pullPolicy }}
    args: {{ toJson .args }}
    env: {{ prepend .process.env (dict "name" "HOOKBUS_CONFIG" "value" "/etc/hookbus/hookbus.yaml") | toJson }}
    resources: {{ toJson .process.resources }}
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL]}
    volumeMounts: # With no subPath, so that a new secret arrives and is reloaded.
      - {name: config, mountPath: /etc/hookbus, readOnly: true}
      - {name: secrets, mountPath: /run/secrets/hookbus, readOnly: true}
{{- end -}}
