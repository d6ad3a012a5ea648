{{/* A cluster has one Railwright, so names are fixed and no selector includes the release's name. */}}
{{- define "railwright.labels" -}}
app.kubernetes.io/name: railwright
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "railwright.operatorSelector" -}}
app.kubernetes.io/name: railwright
app.kubernetes.io/component: operator
{{- end }}

{{- define "railwright.operatorLabels" -}}
{{ include "railwright.labels" . }}
app.kubernetes.io/component: operator
{{- end }}

{{/* Takes the root context and the image's values. */}}
{{- define "railwright.imageReference" -}}
{{- with index . 1 }}
{{- if .digest }}{{ .repository }}@{{ .digest }}
{{- else }}{{ .repository }}:{{ .tag | default (index $ 0).Chart.AppVersion }}
{{- end }}
{{- end }}
{{- end }}

{{- define "railwright.image" -}}
{{ include "railwright.imageReference" (list . .Values.image) }}
{{- end }}

{{/* The operator's image has the gate's command too, and is known to have been pushed. */}}
{{- define "railwright.gateImage" -}}
{{- $gate := .Values.gateImage | default dict }}
{{- if $gate.repository }}{{ include "railwright.imageReference" (list . $gate) }}
{{- else if or $gate.tag $gate.digest }}
{{- fail "gateImage has a tag or a digest, but no repository; set gateImage.repository too" }}
{{- else }}{{ include "railwright.image" . }}
{{- end }}
{{- end }}

{{- define "railwright.webhookHost" -}}
railwright-webhook.{{ .Release.Namespace }}.svc
{{- end }}

{{/*
What a replica needs, with a fifth to spare over the peaks in docs/performance.md. Every replica
knows every port, and serves those of the planes that it leads. It can use only one core.
*/}}
{{- define "railwright.costs" -}}
baseMi: 384
kiPerKnownPort: 2
kiPerServedPort: 6
servedPortsPerCore: 81920
leastMillicores: 250
{{- end }}

{{- define "railwright.resources" -}}
{{- $costs := include "railwright.costs" . | fromYaml }}
{{- $known := mul .Values.expectedSwitches (.Values.portsPerSwitch | default 128) }}
{{- $planes := .Values.expectedPlanes | default 1 }}
{{- /* The busiest replica's planes, once another replica has died. */}}
{{- $sharing := .Values.sharding | default false | ternary (sub .Values.replicas 1 | max 1) 1 }}
{{- $led := divf $planes $sharing | ceil }}
{{- $served := div (mul $known $led) $planes }}
{{- $ki := add (mul $known $costs.kiPerKnownPort) (mul $served $costs.kiPerServedPort) }}
{{- $millicores := div (mul 1000 $served) $costs.servedPortsPerCore }}
{{- $sized := dict
  "memory" (printf "%dMi" (add $costs.baseMi (div $ki 1024)))
  "cpu" (printf "%dm" ($millicores | max $costs.leastMillicores | min 1000))
}}
{{- $given := .Values.resources | default dict | deepCopy }}
{{- /* Kubernetes refuses a request above its limit, and takes a lone limit for the request. */}}
{{- range keys ($given.limits | default dict) }}{{ $_ := unset $sized . }}{{ end }}
{{- range $name, $amount := $given.requests }}{{ $_ := set $sized $name $amount }}{{ end }}
{{- set $given "requests" $sized | toJson }}
{{- end }}

{{/* The body of a binding to the operator. Takes the root context, and the role's kind and name. */}}
{{- define "railwright.grant" -}}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ index . 1 }}
  name: {{ index . 2 | quote }}
subjects:
  - kind: ServiceAccount
    name: railwright
    namespace: {{ (index . 0).Release.Namespace | quote }}
{{- end }}
