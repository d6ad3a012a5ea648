apiVersion: v1
kind: ServiceAccount
metadata:
  name: railwright
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "railwright.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: railwright
  labels: {{- include "railwright.labels" . | nindent 4 }}
rules:
  - apiGroups: [railwright.dev]
    resources: [fabrics, switches, platforms, trafficprofiles, tenants, fabricintents]
    # The operator recreates a resource to cancel its deletion.
    verbs: [get, list, watch, create, patch]
  - apiGroups: [railwright.dev]
    resources:
      - fabrics/status
      - switches/status
      - platforms/status
      - trafficprofiles/status
      - tenants/status
      - fabricintents/status
    verbs: [patch]
  - apiGroups: [railwright.dev]
    resources: [fabricintents]
    verbs: [delete]
  # No request uses this verb. The admission policies check for it.
  - apiGroups: [railwright.dev]
    resources: [fabrics]
    verbs: [release]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [railwright]
    verbs: [get, list, patch]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims, resourceclaimtemplates]
    verbs: [get]
  - apiGroups: [resource.k8s.io]
    resources: [resourceslices]
    verbs: [list]
  # Kueue's admission check. The policy railwright-workloads narrows the last right.
  - apiGroups: [kueue.x-k8s.io]
    resources: [admissionchecks, workloads]
    verbs: [get, list, watch]
  - apiGroups: [kueue.x-k8s.io]
    resources: [admissionchecks/status, workloads/status]
    verbs: [patch]
  # The owners of pods, which name and size a job.
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [get]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get]
  - apiGroups: [batch.volcano.sh]
    resources: [jobs]
    verbs: [get]
  - apiGroups: [grove.io]
    resources: [podcliques, podcliquescalinggroups, podcliquesets, podgangsets]
    verbs: [get]
  - apiGroups: [jobset.x-k8s.io]
    resources: [jobsets]
    verbs: [get]
  - apiGroups: [kubeflow.org]
    resources: [jaxjobs, mpijobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs]
    verbs: [get]
  - apiGroups: [leaderworkerset.x-k8s.io]
    resources: [leaderworkersets]
    verbs: [get]
  - apiGroups: [ray.io]
    resources: [rayclusters, rayjobs]
    verbs: [get]
  - apiGroups: [trainer.kubeflow.org]
    resources: [trainjobs]
    verbs: [get]
  - apiGroups: [workload.codeflare.dev]
    resources: [appwrappers]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: railwright
  labels: {{- include "railwright.labels" . | nindent 4 }}
{{ include "railwright.grant" (list . "ClusterRole" "railwright") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: railwright
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "railwright.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  - apiGroups: [""]
    resources: [secrets]
    # A renamed switch's ledger and history move to its new name.
    verbs: [get, create, patch, delete]
  # Holds the copy of a resource while it is recreated.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, create, update, delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: railwright
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "railwright.labels" . | nindent 4 }}
{{ include "railwright.grant" (list . "Role" "railwright") }}
{{- range .Values.credentialSecrets }}
{{- $name := printf "railwright-reads-%s" .name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name | quote }}
  namespace: {{ .namespace | quote }}
  labels: {{- include "railwright.labels" $ | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ .name | quote }}]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name | quote }}
  namespace: {{ .namespace | quote }}
  labels: {{- include "railwright.labels" $ | nindent 4 }}
{{ include "railwright.grant" (list $ "Role" $name) }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: railwright-tenant
  labels:
    {{- include "railwright.labels" . | nindent 4 }}
    # Kubernetes passes `view` on to `edit` and `admin`.
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [railwright.dev]
    resources: [fabricintents]
    verbs: [get, list, watch]
---
# Bind this role to the engineers who run the fabric, and to any GitOps tool that acts for them.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: railwright-engineer
  labels: {{- include "railwright.labels" . | nindent 4 }}
rules:
  - apiGroups: [railwright.dev]
    resources: [fabrics, switches, platforms, trafficprofiles, tenants, fabricintents]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [railwright.dev]
    resources: [fabrics]
    verbs: [release]
  # `status` shows the held pods and the leader.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get]
---
# These two roles are unbound. `uninstall` needs them as well as the operator's and the engineer's.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: railwright-uninstall
  labels: {{- include "railwright.labels" . | nindent 4 }}
rules:
  # To find the ledgers of switches whose Fabric is gone.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: railwright-uninstall
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "railwright.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [delete]
