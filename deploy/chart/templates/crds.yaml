{{- /* Not in crds/, which Helm never upgrades. Deleting a CRD would delete every object of its kind. */}}
{{- if .Values.crds.install }}
{{- $kept := dict
  "helm.sh/resource-policy" "keep"
  "argocd.argoproj.io/sync-options" "Prune=false,Delete=false"
  "kustomize.toolkit.fluxcd.io/prune" "disabled" }}
{{- $metadata := dict "annotations" $kept "labels" (include "railwright.labels" . | fromYaml) }}
{{- range .Files.Get "files/crds.yaml" | required "files/crds.yaml must lead to deploy/crds.yaml" | splitList "\n---\n" }}
---
{{ merge (fromYaml .) (dict "metadata" $metadata) | toYaml }}
{{- end }}
{{- end }}
