# Claims for jobs that Kubernetes does not run. For its own, the operator writes these.
apiVersion: railwright.dev/v1alpha1
kind: FabricIntent
metadata:
  name: slurm-4127
  namespace: vision
spec:
  fabric: training
  profile: large-messages
  members:
    - node: node-0
    - node: node-1
---
apiVersion: railwright.dev/v1alpha1
kind: FabricIntent
metadata:
  name: slurm-4133
  namespace: speech
spec:
  fabric: training
  members:
    - node: node-4
    - node: node-5
