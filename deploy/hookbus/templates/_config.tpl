{{/* hookbus.processes returns the values of each long-running process, by its name. */}}
{{- define "hookbus.processes" -}}
{{- $all := dict "serve" (merge (dict "role" "serve") .Values.serve) -}}
{{- if .Values.sync.enabled -}}
  {{- $_ := set $all "sync" (merge (dict "role" "sync") .Values.sync) -}}
{{- end -}}
{{- range $group, $given := .Values.forwarders -}}
  {{- $forwarder := mergeOverwrite (dict "role" "forward") (deepCopy $.Values.forwarder) $given -}}
  {{- $url := required (printf "forwarders.%s.url: give the service's URL" $group) $forwarder.url -}}
  {{- $topics := required (printf "forwarders.%s.topics: list the topics to read" $group) (join "," $forwarder.topics) -}}
  {{- $_ := set $forwarder "args" (concat (list "--group" $group "--url" $url "--topic" $topics) ($forwarder.args | default $.Values.pod.args)) -}}
  {{- $_ := set $all (printf "forward-%s" $group) $forwarder -}}
{{- end -}}
{{- range $name, $process := $all -}}
  {{- $_ := set $all $name (mergeOverwrite (deepCopy $.Values.pod) $process) -}}
{{- end -}}
{{- toYaml $all -}}
{{- end -}}

{{/* hookbus.config returns the part of the configuration that a process needs, with its secret: references. */}}
{{- define "hookbus.config" -}}
{{- $values := .root.Values -}}
{{- $role := .process.role -}}
{{- $config := deepCopy $values.config -}}
{{- $endpoints := list -}}
{{- $asks := false -}}
{{- range required "config.endpoints: list at least one" $config.endpoints -}}
  {{- $endpoint := pick . "name" "provider" "capture" "accounts" -}}
  {{- if eq $role "serve" -}}
    {{- $endpoint = omit . "api" -}}
  {{- else if and (eq $role "sync") .api -}}
    {{- $_ := set $endpoint "api" .api -}}
    {{- $asks = true -}}
  {{- end -}}
  {{- $_ := set $endpoint "environment" (required "environment: give live or sandbox" (.environment | default $values.environment)) -}}
  {{- $endpoints = append $endpoints $endpoint -}}
{{- end -}}
{{- if eq $role "serve" -}}
  {{- /* The console gets a database only from serve.config, so that it never has sync's right to write. */ -}}
  {{- $config = omit $config "database" "forward" -}}
{{- else if eq $role "forward" -}}
  {{- $config = pick $config "kafka" "redis" "log" "limits" "forward" -}}
{{- else if $asks -}}
  {{- $config = pick $config "kafka" "redis" "log" "limits" "database" "sync" "dedupe" -}}
{{- else -}}
  {{- $config = pick $config "kafka" "log" "limits" "database" "sync" -}}
{{- end -}}
{{- $_ := set $config "endpoints" $endpoints -}}
{{- $config = mergeOverwrite $config (deepCopy .process.config) -}}
{{- if and (eq $role "sync") (not (dig "database" "url" "" $config)) -}}
  {{- fail "config.database.url: sync needs it" -}}
{{- end -}}
{{- if $values.topics -}}
  {{- $_ := set $config "topics" "topics.yaml" -}}
{{- end -}}
{{- range $name, $_ := $values.providers -}}
  {{- $_ := set $config "providers" (append ($config.providers | default list) (printf "provider-%s.yaml" $name)) -}}
{{- end -}}
{{- toYaml $config -}}
{{- end -}}

{{- define "hookbus.secretPattern" -}}secret:([a-z0-9][a-z0-9.-]*)/([\w.-]+){{- end -}}

{{/* hookbus.files returns the data of a process's ConfigMap. */}}
{{- define "hookbus.files" -}}
{{- $config := regexReplaceAll (include "hookbus.secretPattern" .) (include "hookbus.config" .) "file:/run/secrets/hookbus/${1}/${2}" -}}
{{- $files := dict "hookbus.yaml" $config -}}
{{- with .root.Values.topics -}}
  {{- $_ := set $files "topics.yaml" (toYaml .) -}}
{{- end -}}
{{- range $name, $text := .root.Values.providers -}}
  {{- $_ := set $files (printf "provider-%s.yaml" $name) $text -}}
{{- end -}}
{{- toYaml $files -}}
{{- end -}}
