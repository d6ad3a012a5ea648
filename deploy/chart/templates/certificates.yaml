{{- $host := include "railwright.webhookHost" . }}
{{- with .Values.webhook.certificates }}
{{- if eq .source "Chart" }}
{{- $certified := prepend .extraAddresses $host | join "," }}
{{- $found := lookup "v1" "Secret" $.Release.Namespace .secretName }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .secretName | quote }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "railwright.labels" $ | nindent 4 }}
  annotations:
    railwright.dev/certified: {{ $certified | quote }}
type: kubernetes.io/tls
data:
  {{- if eq $certified (dig "metadata" "annotations" "railwright.dev/certified" "" $found) }}
  {{- toYaml $found.data | nindent 2 }}
  {{- else }}
  {{- $authority := genCA "Railwright webhook CA" 3650 }}
  {{- $server := genSignedCert "railwright-webhook" .extraAddresses (list $host) 3650 $authority }}
  ca.crt: {{ b64enc $authority.Cert }}
  tls.crt: {{ b64enc $server.Cert }}
  tls.key: {{ b64enc $server.Key }}
  {{- end }}
{{- else if eq .source "CertManager" }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: railwright-webhook
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "railwright.labels" $ | nindent 4 }}
spec:
  secretName: {{ .secretName | quote }}
  dnsNames: [{{ $host | quote }}]
  {{- with .extraAddresses }}
  ipAddresses: {{ toJson . }}
  {{- end }}
  issuerRef: {{ .issuerRef | default (dict "name" "railwright-ca") | toJson }}
{{- if not .issuerRef }}
---
# A long-lived CA, so that replicas stay trusted when they load a renewal at different times.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: railwright-ca
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "railwright.labels" $ | nindent 4 }}
spec:
  ca: {secretName: railwright-ca}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: railwright-ca
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "railwright.labels" $ | nindent 4 }}
spec:
  secretName: railwright-ca
  isCA: true
  commonName: Railwright webhook CA
  duration: 87600h
  issuerRef: {name: railwright-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: railwright-self-signed
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "railwright.labels" $ | nindent 4 }}
spec:
  selfSigned: {}
{{- end }}
{{- end }}
{{- end }}
