apiVersion: railwright.dev/v1alpha1
kind: Fabric
metadata: {name: frontend}
spec:
  mode: Enforce
  qos: Managed
  underlay: Managed
  tuning: Disabled
  credentials:
    secretRef:
      namespace: railwright-system
      name: frontend-switches
  classes:
    - {name: rdma, dscp: 26, pfcPriority: 3, lossless: true, weight: 40}
    - {name: storage, dscp: 34, pfcPriority: 4, lossless: true, weight: 20}
    - {name: congestion-notices, dscp: 48, pfcPriority: 6, strict: true}
  hosts:
    defaultClass: rdma
  isolation:
    protectedPrefixes: [10.28.0.0/14]
    services:
      - {name: storage, prefixes: [10.16.0.0/14]}
    allow:
      - {protocol: ICMP}
      - {protocol: TCP}
      - {protocol: UDP, port: 4789}
      - {protocol: UDP, port: 6081}
      - {protocol: UDP, port: 8472}
  layout:
    purpose: Frontend
    rails: Aligned
    oversubscription:
      leaf: "3:1"
