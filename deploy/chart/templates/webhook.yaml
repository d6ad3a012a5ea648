# The operator fills in `webhooks`, from the Tenants and Fabrics. The field is omitted here, so
# that an upgrade leaves it alone.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: railwright
  labels: {{- include "railwright.labels" . | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  name: railwright-webhook
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "railwright.labels" . | nindent 4 }}
spec:
  selector: {{- include "railwright.operatorSelector" . | nindent 4 }}
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
