{{- if or .Values.dashboard.enabled .Values.metrics.requireToken }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: railwright-checks-tokens
  labels: {{- include "railwright.labels" . | nindent 4 }}
rules:
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: railwright-checks-tokens
  labels: {{- include "railwright.labels" . | nindent 4 }}
{{ include "railwright.grant" (list . "ClusterRole" "railwright-checks-tokens") }}
---
# The chart binds this role to no one.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: railwright-metrics
  labels: {{- include "railwright.labels" . | nindent 4 }}
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
{{- end }}
