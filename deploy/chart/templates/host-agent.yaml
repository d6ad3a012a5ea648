{{- if .Values.hostAgent.enabled }}
{{- $agent := .Values.hostAgent }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: railwright-host-agent
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "railwright.labels" . | nindent 4 }}
spec:
  # A node whose NICs disagree is not Ready, and a few of those must not stop an update.
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  selector:
    matchLabels:
      app.kubernetes.io/name: railwright
      app.kubernetes.io/component: host-agent
  template:
    metadata:
      labels:
        {{- include "railwright.labels" . | nindent 8 }}
        app.kubernetes.io/component: host-agent
    spec:
      serviceAccountName: railwright-host-agent
      enableServiceLinks: false
      hostNetwork: true
      # Gives the agent time to finish setting a NIC.
      terminationGracePeriodSeconds: 310
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson $agent.nodeSelector }}
      tolerations: {{ toJson $agent.tolerations }}
      containers:
        - name: agent
          image: {{ $agent.image | default (include "railwright.image" .) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [railwright]
          args:
            - host
            - agent
            - --node=$(NODE)
            - --namespace={{ .Release.Namespace }}
            - --interval={{ int $agent.intervalSeconds }}
            - --ready-file=/run/railwright/ready
            {{- if not $agent.image }}
            # The operator's image has no NIC tools.
            - --root=/host
            {{- end }}
          env:
            - name: NODE
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          readinessProbe:
            exec:
              command: [test, -e, /run/railwright/ready]
            timeoutSeconds: 5
          resources: {{ toJson $agent.resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          # Only root in a privileged container may write to sysfs and configfs.
          securityContext:
            privileged: true
            runAsUser: 0
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: run, mountPath: /run/railwright}
            {{- if $agent.image }}
            - {name: sys, mountPath: /sys, mountPropagation: HostToContainer}
            {{- else }}
            - {name: host, mountPath: /host, mountPropagation: HostToContainer, readOnly: true}
            - {name: sys, mountPath: /host/sys, mountPropagation: HostToContainer}
            {{- end }}
      volumes:
        - {name: run, emptyDir: {}}
        - {name: sys, hostPath: {path: /sys, type: Directory}}
        {{- if not $agent.image }}
        - {name: host, hostPath: {path: /, type: Directory}}
        {{- end }}
---
# One replica is enough: while it is down, the agents use the cabling that it last wrote.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: railwright-host-index
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "railwright.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: railwright
      app.kubernetes.io/component: host-index
  template:
    metadata:
      labels:
        {{- include "railwright.labels" . | nindent 8 }}
        app.kubernetes.io/component: host-index
    spec:
      serviceAccountName: railwright-host-index
      enableServiceLinks: false
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      securityContext: {{ toJson .Values.podSecurityContext }}
      containers:
        - name: index
          image: {{ include "railwright.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [railwright]
          args: [host, index, --namespace={{ .Release.Namespace }}]
          resources:
            requests: {cpu: 10m, memory: 128Mi}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
{{- end }}
