apiVersion: railwright.dev/v1alpha1
kind: Fabric
metadata: {name: backend}
spec:
  mode: Enforce
  qos: Managed
  underlay: Managed
  tuning: WhenAlone
  credentials:
    secretRef:
      namespace: railwright-system
      name: backend-switches
  classes:
    - {name: rdma, dscp: 26, pfcPriority: 3, lossless: true, weight: 65}
    - {name: storage, dscp: 34, pfcPriority: 4, lossless: true, weight: 30}
    - {name: congestion-notices, dscp: 48, pfcPriority: 6, strict: true}
  hosts:
    defaultClass: rdma
  isolation:
    protectedPrefixes: [10.128.0.0/10, 10.192.0.0/10]
    services:
      - {name: storage, prefixes: [10.16.0.0/14]}
  layout:
    purpose: Backend
    rails: Aligned
    oversubscription:
      leaf: "1:1"
---
apiVersion: railwright.dev/v1alpha1
kind: TrafficProfile
metadata: {name: training}
spec:
  class: rdma
  nic:
    queuePairs: 4
