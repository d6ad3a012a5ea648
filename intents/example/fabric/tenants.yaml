# The thresholds show the two ways to write one. They are not advice for your hardware.
apiVersion: railwright.dev/v1alpha1
kind: TrafficProfile
metadata:
  name: large-messages
spec:
  class: rdma
  precedence: 10
  ecn: {min: 16us, max: 64us, markPercent: 20}
  pfc: {alphaLog2: 1}
---
apiVersion: railwright.dev/v1alpha1
kind: TrafficProfile
metadata:
  name: short-queues
spec:
  class: rdma
  ecn: {min: 128Ki, max: 256Ki, markPercent: 5}
---
apiVersion: railwright.dev/v1alpha1
kind: Tenant
metadata:
  name: vision
spec:
  namespaces: [vision]
  profiles: [short-queues, large-messages]
---
apiVersion: railwright.dev/v1alpha1
kind: Tenant
metadata:
  name: speech
spec:
  namespaces: [speech]
  profiles: [short-queues]
