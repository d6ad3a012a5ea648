{{- /*
The API server enforces these policies by itself. Their permission checks name no namespace, so
nothing that a RoleBinding grants can satisfy them.
*/}}
{{- $mayRelease := "authorizer.group('railwright.dev').resource('fabrics').check('release').allowed()" }}
{{- $needsRelease := "needs the verb release on fabrics.railwright.dev, cluster-wide" }}
{{- $isOurs := "k.matches('^((released|waiting)[.]railwright[.]dev/|railwright[.]dev/fabrics$)')" }}
{{- $labels := "['railwright.dev/gated', 'railwright.dev/owner']" }}
{{- $isFraction := "k.matches('^(gpu-fraction|gpu-memory|nvidia[.]com/container[.]([^.]+)[.]gpu-memory[.](?:request|limit))$')" }}
{{- range list "railwright-pods" "railwright-gpu-fractions" "railwright-bindings" "railwright-exec" "railwright-intents" "railwright-nodes" "railwright-workloads" }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ . }}
  labels: {{- include "railwright.labels" $ | nindent 4 }}
spec:
  policyName: {{ . }}
  validationActions: [Deny]
---
{{- end }}
# Creation needs no guard: a release is the pod's UID, which its author cannot know.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: railwright-pods
  labels: {{- include "railwright.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [pods, pods/status, pods/ephemeralcontainers]
  matchConditions:
    - name: gated-or-isolated
      expression: >-
        [oldObject, object].exists(p, p.metadata.?labels[?'railwright.dev/gated'].hasValue())
        || 'railwright.dev/isolation' in oldObject.metadata.?finalizers.orValue([])
  variables:
    - name: mayRelease
      expression: {{ $mayRelease }}
    - name: before
      expression: oldObject.metadata.?annotations.orValue({})
    - name: after
      expression: object.metadata.?annotations.orValue({})
    - name: isHeld
      # A key has the first 63 characters of the fabric's name, and ends in no dot or dash.
      expression: >-
        variables.before[?'railwright.dev/fabrics'].orValue('').split(',').exists(f, f != ''
        && variables.before[?('released.railwright.dev/' + f.find('^.{0,62}[^.-]'))].orValue('')
        != oldObject.metadata.uid)
  validations:
    - expression: >-
        variables.before == variables.after
        || [variables.before, variables.after].all(annotations, annotations.all(k,
        variables.before[?k] == variables.after[?k] || !{{ $isOurs }}))
        || variables.mayRelease
      message: Changing the start gate's annotations {{ $needsRelease }}
      reason: Forbidden
    - expression: >-
        {{ $labels }}.all(k,
        object.metadata.?labels[?k] == oldObject.metadata.?labels[?k])
        || variables.mayRelease
      message: Changing the start gate's labels {{ $needsRelease }}
      reason: Forbidden
    - expression: >-
        'railwright.dev/isolation' in object.metadata.?finalizers.orValue([])
        || !('railwright.dev/isolation' in oldObject.metadata.?finalizers.orValue([]))
        || variables.mayRelease
      message: Removing the finalizer railwright.dev/isolation {{ $needsRelease }}
      reason: Forbidden
    - expression: >-
        object.spec.?initContainers.orValue([]).all(c, c.name != 'railwright-gate'
        || oldObject.spec.initContainers.exists(old, old.name == c.name && old.image == c.image))
        || variables.mayRelease
      message: Changing the image of railwright-gate {{ $needsRelease }}
      reason: Forbidden
    # An ephemeral container starts without waiting for init containers.
    - expression: >-
        request.?subResource.orValue('') != 'ephemeralcontainers'
        || !variables.isHeld
        || variables.mayRelease
      message: Adding a container to a pod that is held at the start gate {{ $needsRelease }}
      reason: Forbidden
    # These fields say whether a pod has started or stopped, which NICs it has, and since when. Kubelets,
    # schedulers and controllers may write any pod's status.
    - expression: >-
        object.status.?phase == oldObject.status.?phase
        && object.status.?initContainerStatuses == oldObject.status.?initContainerStatuses
        && object.status.?resourceClaimStatuses == oldObject.status.?resourceClaimStatuses
        && ['PodScheduled', 'DisruptionTarget'].all(t,
        object.status.?conditions.orValue([]).filter(c, c.type == t)
        == oldObject.status.?conditions.orValue([]).filter(c, c.type == t))
        || 'system:nodes' in request.userInfo.?groups.orValue([])
        || ['patch', 'update'].exists(verb,
        authorizer.group('').resource('pods').subresource('status').check(verb).allowed())
        || variables.mayRelease
      message: >-
        Changing the phase, init containers, claims, scheduling or disruption in the status of a
        pod on a fabric needs permission to write pods/status, cluster-wide
      reason: Forbidden
---
# These annotations ask for a GPU. Like its resources, they are fixed once a pod is admitted, for
# everyone, since no gate can be added later.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: railwright-gpu-fractions
  labels: {{- include "railwright.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [pods, pods/status]
  validations:
    - expression: >-
        object.metadata.?annotations == oldObject.metadata.?annotations
        || object.metadata.?annotations.orValue({}).exists(k, {{ $isFraction }})
        == oldObject.metadata.?annotations.orValue({}).exists(k, {{ $isFraction }})
      message: >-
        A pod cannot gain or lose an annotation that asks for a GPU, such as gpu-fraction, since
        that decides whether it waits at the start gate; make the pod anew
      reason: Forbidden
---
# A Binding's annotations are copied to its pod, and with PodTopologyLabelsAdmission its labels.
# Volcano's scheduler sends all the annotations that the pod has.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: railwright-bindings
  labels: {{- include "railwright.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [bindings, pods/binding]
  validations:
    - expression: >-
        !object.metadata.?annotations.orValue({}).exists(k, {{ $isOurs }} || {{ $isFraction }})
        && !{{ $labels }}.exists(k, object.metadata.?labels[?k].hasValue())
        || authorizer.group('').resource('pods').subresource('binding').check('create').allowed()
        || {{ $mayRelease }}
      message: >-
        A Binding with the start gate's annotations or labels, or a GPU fraction's, needs permission
        to create pods/binding, cluster-wide
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: railwright-exec
  labels: {{- include "railwright.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CONNECT]
        resources: [pods/exec, pods/attach]
  validations:
    - expression: object.?container.orValue('') != 'railwright-gate' || {{ $mayRelease }}
      message: Entering the container railwright-gate {{ $needsRelease }}
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: railwright-intents
  labels: {{- include "railwright.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [railwright.dev]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: [fabricintents, fabricintents/status]
  variables:
    # Garbage collectors delete intents, and edit owner references and their own finalizers.
    - name: isCollection
      expression: >-
        request.userInfo.username in [
        'system:serviceaccount:kube-system:generic-garbage-collector',
        'system:serviceaccount:kube-system:namespace-controller',
        'system:kube-controller-manager']
        && (request.operation == 'DELETE'
        || request.operation == 'UPDATE' && object.spec == oldObject.spec)
    # Slurm's hooks write only their own cluster's intents. They leave the finalizer, so that an
    # intent stays until its rules have gone.
    - name: isSlurmHook
      expression: >-
        request.?subResource.orValue('') == ''
        && [oldObject, object].all(i, i == null
        || has(i.spec.slurm) && !has(i.spec.workload) && !has(i.spec.standing)
        && i.spec.members.all(m, size(m.?pods.orValue([])) == 0 && !has(m.reserved))
        && i.metadata.name.startsWith('slurm-' + i.spec.slurm.cluster.replace('_', '-') + '-')
        && i.metadata.?labels[?'railwright.dev/slurm-cluster'] == optional.of(i.spec.slurm.cluster)
        && authorizer.group('railwright.dev').resource('slurmclusters')
        .name(i.spec.slurm.cluster).check('claim').allowed())
        && (object == null || !has(object.metadata.ownerReferences)
        && object.metadata.?finalizers.orValue([])
        == (oldObject == null ? [] : oldObject.metadata.?finalizers.orValue([])))
  validations:
    - expression: variables.isCollection || {{ $mayRelease }} || variables.isSlurmHook
      message: Writing a FabricIntent {{ $needsRelease }}
      reason: Forbidden
---
# RBAC cannot limit a patch to some of a Node's fields, so this policy does.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: railwright-nodes
  labels: {{- include "railwright.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [nodes]
  matchConditions:
    - name: by-the-operator
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:railwright'
  variables:
    - name: before
      expression: oldObject.metadata.?labels.orValue({})
    - name: after
      expression: object.metadata.?labels.orValue({})
  validations:
    - expression: >-
        [variables.before, variables.after].all(labels, labels.all(k,
        variables.before[?k] == variables.after[?k] || k.contains('.railwright.dev/')))
        && object.spec.?taints.orValue([]).filter(t, !t.key.contains('.railwright.dev/'))
        == oldObject.spec.?taints.orValue([]).filter(t, !t.key.contains('.railwright.dev/'))
        {{- range list "annotations" "finalizers" "ownerReferences" }}
        && object.metadata.?{{ . }} == oldObject.metadata.?{{ . }}
        {{- end }}
        {{- range list "unschedulable" "podCIDRs" "providerID" "configSource" }}
        && object.spec.?{{ . }} == oldObject.spec.?{{ . }}
        {{- end }}
      message: Railwright may change nothing of a Node but its own labels and taints
      reason: Forbidden
---
# The operator programs the nodes in the admission of a Kueue Workload that has its check.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: railwright-workloads
  labels: {{- include "railwright.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [kueue.x-k8s.io]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [workloads/status]
  matchConditions:
    - name: has-checks-or-by-the-operator
      expression: >-
        object.?status.?admissionChecks.hasValue()
        || request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:railwright'
  validations:
    - expression: >-
        !object.?status.?admission.hasValue()
        || ['patch', 'update'].exists(verb, authorizer.group('kueue.x-k8s.io')
        .resource('workloads').subresource('status').check(verb).allowed())
        || object.status.?admission == oldObject.?status.?admission
        && oldObject.?status.?admissionChecks.hasValue()
      message: >-
        Giving a Workload both an admission and admission checks, or changing that admission, needs
        permission to write workloads/status, cluster-wide
      reason: Forbidden
    - expression: >-
        request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:railwright'
        || object.?status.?admission == oldObject.?status.?admission
        && object.?status.?conditions == oldObject.?status.?conditions
      message: Railwright may not change a Workload's admission or conditions
      reason: Forbidden
