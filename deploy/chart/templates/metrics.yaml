apiVersion: v1
kind: Service
metadata:
  name: railwright-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "railwright.operatorLabels" . | nindent 4 }}
spec:
  # Each replica is scraped, since only a fabric's leader has its figures.
  clusterIP: None
  selector: {{- include "railwright.operatorSelector" . | nindent 4 }}
  ports:
    {{- if .Values.metrics.requireToken }}
    - {name: metrics, port: {{ .Values.metrics.tlsPort }}, targetPort: metrics-tls, appProtocol: https}
    {{- else }}
    - {name: metrics, port: {{ .Values.metrics.port }}, targetPort: metrics}
    {{- end }}
{{- with .Values.metrics.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: railwright
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- merge (include "railwright.labels" $ | fromYaml) .labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "railwright.operatorSelector" $ | nindent 6 }}
  endpoints:
    - port: metrics
      path: /metrics
      interval: {{ .interval }}
      {{- if $.Values.metrics.requireToken }}
      scheme: https
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig:
        serverName: {{ include "railwright.webhookHost" $ }}
        ca:
          secret: {name: {{ quote $.Values.webhook.certificates.secretName }}, key: ca.crt}
      {{- end }}
{{- end }}
{{- end }}
