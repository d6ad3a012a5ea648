{{- /* Older defaults would leave /metrics public, and the operator short of memory. */}}
{{- if not (and .Values.metrics.tlsPort .Values.expectedSwitches) }}
{{- fail "metrics.tlsPort or expectedSwitches has no value, as when --reuse-values keeps an older chart's defaults; give --reset-then-reuse-values instead" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: railwright
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "railwright.operatorLabels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "railwright.operatorSelector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "railwright.operatorLabels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      serviceAccountName: railwright
      enableServiceLinks: false
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          # Ignore nodes that the operator cannot use, and the previous release's pods.
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- include "railwright.operatorSelector" . | nindent 14 }}
      securityContext: {{ toJson .Values.podSecurityContext }}
      containers:
        - name: operator
          image: {{ include "railwright.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [railwright]
          args:
            - operator
            - --namespace={{ .Release.Namespace }}
            - --listen=0.0.0.0
            - --health-port={{ .Values.metrics.port }}
            - --webhook-port={{ .Values.webhook.port }}
            - --webhook-certs=/etc/railwright/webhook
            - --webhook-service=railwright-webhook
            - {{ printf "--gate-image=%s" (include "railwright.gateImage" .) | quote }}
            - --gate-advertise=$(POD_IP)
            - --log-format={{ .Values.logFormat }}
            - --lease-seconds={{ .Values.leaseSeconds }}
            {{- if .Values.sharding }}
            - --sharding
            {{- end }}
            {{- if .Values.dashboard.enabled }}
            - --dashboard-port={{ .Values.dashboard.port }}
            - --dashboard-certs=/etc/railwright/{{ if .Values.dashboard.secretName }}dashboard{{ else }}webhook{{ end }}
            - --dashboard-advertise=$(POD_IP)
            {{- end }}
            {{- if .Values.metrics.requireToken }}
            - --metrics-port={{ .Values.metrics.tlsPort }}
            - --metrics-certs=/etc/railwright/webhook
            {{- else }}
            - --public-metrics
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
          ports:
            - {name: metrics, containerPort: {{ .Values.metrics.port }}}
            - {name: webhook, containerPort: {{ .Values.webhook.port }}}
            {{- if .Values.dashboard.enabled }}
            - {name: dashboard, containerPort: {{ .Values.dashboard.port }}}
            {{- end }}
            {{- if .Values.metrics.requireToken }}
            - {name: metrics-tls, containerPort: {{ .Values.metrics.tlsPort }}}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 60
          # A long timeout, since compiling a large fabric keeps the process busy.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          # Keep serving the webhook until the API servers have seen that the pod is terminating.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          resources: {{ include "railwright.resources" . }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: webhook, mountPath: /etc/railwright/webhook, readOnly: true}
            {{- if and .Values.dashboard.enabled .Values.dashboard.secretName }}
            - {name: dashboard, mountPath: /etc/railwright/dashboard, readOnly: true}
            {{- end }}
      volumes:
        - name: webhook
          secret:
            secretName: {{ .Values.webhook.certificates.secretName | quote }}
            defaultMode: 0440
        {{- if and .Values.dashboard.enabled .Values.dashboard.secretName }}
        - name: dashboard
          secret:
            secretName: {{ .Values.dashboard.secretName | quote }}
            defaultMode: 0440
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: railwright
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "railwright.operatorLabels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "railwright.operatorSelector" . | nindent 6 }}
