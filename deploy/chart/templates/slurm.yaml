{{- range (.Values.slurm).clusters }}
{{- $name := printf "railwright-slurm-%s" (replace "_" "-" .) }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "railwright.labels" $ | nindent 4 }}
---
# Slurm's controller is outside the cluster, so no kubelet renews a token for it.
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: {{ $name }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "railwright.labels" $ | nindent 4 }}
  annotations: {kubernetes.io/service-account.name: {{ $name }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "railwright.labels" $ | nindent 4 }}
rules:
  - apiGroups: [railwright.dev]
    resources: [fabrics, tenants]
    verbs: [list]
  # The policy railwright-intents confines the writes to this Slurm cluster's own intents.
  - apiGroups: [railwright.dev]
    resources: [fabricintents]
    verbs: [get, list, watch, create, patch, delete]
  # No request uses this resource or verb. That policy checks for them.
  - apiGroups: [railwright.dev]
    resources: [slurmclusters]
    resourceNames: [{{ quote . }}]
    verbs: [claim]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "railwright.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
{{- if (.Values.slurm).clusters }}
---
# It is evaluated once for each Tenant. The operator makes the same check, and also refuses an
# intent in a namespace that no Tenant has.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: railwright-slurm-accounts
  labels: {{- include "railwright.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: railwright.dev/v1alpha1, kind: Tenant}
  matchConstraints:
    objectSelector:
      matchExpressions: [{key: railwright.dev/slurm-cluster, operator: Exists}]
    resourceRules:
      - apiGroups: [railwright.dev]
        apiVersions: ["*"]
        operations: [CREATE]
        resources: [fabricintents]
  validations:
    - expression: >-
        !has(object.spec.slurm)
        || (request.namespace in params.spec.namespaces)
        == params.spec.?slurm.orValue([]).exists(own, own.cluster == object.spec.slurm.cluster
        && object.spec.slurm.account in own.accounts)
      message: A Slurm job's FabricIntent belongs in a namespace of the one Tenant that lists its account
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: railwright-slurm-accounts
  labels: {{- include "railwright.labels" . | nindent 4 }}
spec:
  policyName: railwright-slurm-accounts
  validationActions: [Deny]
  paramRef: {selector: {}, parameterNotFoundAction: Deny}
{{- end }}
