{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: railwright-dashboard
  namespace: {{ .Release.Namespace | quote }}
  # Omits the operator's labels, so that the ServiceMonitor does not select this Service.
  labels: {{- include "railwright.labels" . | nindent 4 }}
spec:
  # Any replica will do: it forwards to the fabric's leader.
  selector: {{- include "railwright.operatorSelector" . | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: dashboard, appProtocol: https}
---
# The chart binds this role to no one.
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
