# Without these, the operator's requests would queue in workload-low, among the tenants' ServiceAccounts.
{{- $subjects := list (dict "kind" "ServiceAccount" "serviceAccount" (dict "namespace" .Release.Namespace "name" "railwright")) }}
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: railwright-leases
  labels: {{- include "railwright.labels" . | nindent 4 }}
spec:
  # Lower wins. Kubernetes' own Leases are at 100 and 200.
  matchingPrecedence: 250
  priorityLevelConfiguration: {name: leader-election}
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects: {{ toJson $subjects }}
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: ["*"]
          namespaces: [{{ .Release.Namespace | quote }}]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: railwright
  labels: {{- include "railwright.labels" . | nindent 4 }}
spec:
  # Ahead of the built-in schemas for ServiceAccounts, at 900 and 9000.
  matchingPrecedence: 850
  priorityLevelConfiguration: {name: railwright}
  # So that one tenant's many pods do not delay another's release.
  distinguisherMethod: {type: ByNamespace}
  rules:
    - subjects: {{ toJson $subjects }}
      resourceRules:
        - {apiGroups: ["*"], resources: ["*"], verbs: ["*"], namespaces: ["*"], clusterScope: true}
      nonResourceRules:
        - {nonResourceURLs: ["*"], verbs: ["*"]}
---
# Sized like workload-high, but apart from it: the Job controller's requests keep their seats there
# while the webhook, which reads the Job, answers.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: railwright
  labels: {{- include "railwright.labels" . | nindent 4 }}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 40
    lendablePercent: 50
    limitResponse:
      type: Queue
      queuing: {queues: 128, handSize: 6, queueLengthLimit: 50}
