{{- if .Values.hostAgent.enabled }}
{{- $namespace := .Release.Namespace }}
{{- /* Every node holds the agent's token, so the token may not change any existing object. */}}
{{- $grants := list
  (dict "account" "agent" "name" "agent" "group" "railwright.dev" "resource" "fabrics" "verbs" (list "get"))
  (dict "account" "agent" "name" "agent" "in" $namespace "resource" "configmaps" "verbs" (list "get"))
  (dict "account" "agent" "name" "agent-events" "in" "default" "resource" "events" "verbs" (list "create"))
  (dict "account" "index" "name" "index" "group" "railwright.dev" "resource" "switches" "verbs" (list "list" "watch"))
  (dict "account" "index" "name" "index" "in" $namespace "resource" "configmaps" "verbs" (list "list" "create" "update"))
}}
{{- range list "agent" "index" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: railwright-host-{{ . }}
  namespace: {{ quote $namespace }}
  labels: {{- include "railwright.labels" $ | nindent 4 }}
{{- end }}
{{- range $grants }}
{{- $kind := empty .in | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: railwright-host-{{ .name }}
  {{- with .in }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "railwright.labels" $ | nindent 4 }}
rules:
  - apiGroups: [{{ .group | default "" | quote }}]
    resources: [{{ .resource }}]
    verbs: {{ toJson .verbs }}
    {{- if and (eq .resource "configmaps") (eq .account "agent") }}
    resourceNames: [{{ range until 128 }}railwright-cabling-{{ . }}, {{ end }}]
    {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: railwright-host-{{ .name }}
  {{- with .in }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "railwright.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: railwright-host-{{ .name }}
subjects:
  - kind: ServiceAccount
    name: railwright-host-{{ .account }}
    namespace: {{ quote $namespace }}
{{- end }}
{{- end }}
