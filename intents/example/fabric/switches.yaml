# Six nodes on two rails. A node's NICs have adjacent subnets, so one rule covers the node.
apiVersion: railwright.dev/v1alpha1
kind: Switch
metadata:
  name: rail-0
spec:
  fabric: training
  role: Leaf
  hwsku: Arista-7060X6-64PE-B-O128
  sonicVersion: "202605"
  management: {address: rail-0.example.com}
  asn: 64601
  loopbacks: [172.16.0.1/32]
  ports:
    - {name: Ethernet0, addresses: [172.20.0.0/31], cableMeters: 2, peer: {node: node-0, nic: rdma0, rail: 0}}
    - {name: Ethernet4, addresses: [172.20.0.4/31], cableMeters: 2, peer: {node: node-1, nic: rdma0, rail: 0}}
    - {name: Ethernet8, addresses: [172.20.0.8/31], cableMeters: 2, peer: {node: node-2, nic: rdma0, rail: 0}}
    - {name: Ethernet12, addresses: [172.20.0.12/31], cableMeters: 2, peer: {node: node-3, nic: rdma0, rail: 0}}
    - {name: Ethernet16, addresses: [172.20.0.16/31], cableMeters: 2, peer: {node: node-4, nic: rdma0, rail: 0}}
    - {name: Ethernet20, addresses: [172.20.0.20/31], cableMeters: 2, peer: {node: node-5, nic: rdma0, rail: 0}}
    - {name: Ethernet496, addresses: [172.17.0.0/31], cableMeters: 30, peer: {switch: spine-a, port: Ethernet0}}
    - {name: Ethernet500, addresses: [172.17.1.0/31], cableMeters: 30, peer: {switch: spine-b, port: Ethernet0}}
---
apiVersion: railwright.dev/v1alpha1
kind: Switch
metadata:
  name: rail-1
spec:
  fabric: training
  role: Leaf
  hwsku: Arista-7060X6-64PE-B-O128
  sonicVersion: "202605"
  management: {address: rail-1.example.com}
  asn: 64602
  loopbacks: [172.16.0.2/32]
  ports:
    - {name: Ethernet0, addresses: [172.20.0.2/31], cableMeters: 2, peer: {node: node-0, nic: rdma1, rail: 1}}
    - {name: Ethernet4, addresses: [172.20.0.6/31], cableMeters: 2, peer: {node: node-1, nic: rdma1, rail: 1}}
    - {name: Ethernet8, addresses: [172.20.0.10/31], cableMeters: 2, peer: {node: node-2, nic: rdma1, rail: 1}}
    - {name: Ethernet12, addresses: [172.20.0.14/31], cableMeters: 2, peer: {node: node-3, nic: rdma1, rail: 1}}
    - {name: Ethernet16, addresses: [172.20.0.18/31], cableMeters: 2, peer: {node: node-4, nic: rdma1, rail: 1}}
    - {name: Ethernet20, addresses: [172.20.0.22/31], cableMeters: 2, peer: {node: node-5, nic: rdma1, rail: 1}}
    - {name: Ethernet496, addresses: [172.17.0.2/31], cableMeters: 30, peer: {switch: spine-a, port: Ethernet4}}
    - {name: Ethernet500, addresses: [172.17.1.2/31], cableMeters: 30, peer: {switch: spine-b, port: Ethernet4}}
---
apiVersion: railwright.dev/v1alpha1
kind: Switch
metadata:
  name: spine-a
spec:
  fabric: training
  role: Spine
  hwsku: Arista-7060X6-64PE-B-O128
  sonicVersion: "202605"
  management: {address: spine-a.example.com}
  asn: 64600
  loopbacks: [172.16.0.11/32]
  ports:
    - {name: Ethernet0, addresses: [172.17.0.1/31], cableMeters: 30, peer: {switch: rail-0, port: Ethernet496}}
    - {name: Ethernet4, addresses: [172.17.0.3/31], cableMeters: 30, peer: {switch: rail-1, port: Ethernet496}}
---
apiVersion: railwright.dev/v1alpha1
kind: Switch
metadata:
  name: spine-b
spec:
  fabric: training
  role: Spine
  hwsku: Arista-7060X6-64PE-B-O128
  sonicVersion: "202605"
  management: {address: spine-b.example.com}
  asn: 64600
  loopbacks: [172.16.0.12/32]
  ports:
    - {name: Ethernet0, addresses: [172.17.1.1/31], cableMeters: 30, peer: {switch: rail-0, port: Ethernet500}}
    - {name: Ethernet4, addresses: [172.17.1.3/31], cableMeters: 30, peer: {switch: rail-1, port: Ethernet500}}
