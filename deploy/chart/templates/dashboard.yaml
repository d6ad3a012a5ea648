{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: railwright-dashboard
  namespace: {{ .Release.Namespace | quote }}
  # Not the operator's labels, by which the ServiceMonitor would select it.
  labels: {{- include "railwright.labels" . | nindent 4 }}
spec:
  # Any replica will do: it asks the fabric's leader.
  selector: {{- include "railwright.operatorSelector" . | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: dashboard, appProtocol: https}
---
# Bound to nobody.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: railwright-reader
  labels: {{- include "railwright.labels" . | nindent 4 }}
rules:
  - apiGroups: [railwright.dev]
    resources: [fabrics, switches, platforms, trafficprofiles, tenants, fabricintents]
    verbs: [get, list, watch]
{{- end }}
