apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: fabrics.railwright.dev
spec:
  group: railwright.dev
  scope: Cluster
  names:
    kind: Fabric
    plural: fabrics
    singular: fabric
    shortNames:
    - rwfabric
    categories:
    - railwright
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Mode
      type: string
      jsonPath: .spec.mode
      priority: 0
    - name: Switches
      type: string
      jsonPath: .status.switches
      priority: 0
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
      priority: 0
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
      priority: 0
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
      priority: 0
    schema:
      openAPIV3Schema:
        description: 'One network: its classes, its isolation, and how much of it Railwright may write.'
        type: object
        required:
        - spec
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              mode:
                description: '`Observe` never writes. `Audit` counts what the rules would drop. `Enforce`
                  drops it.'
                enum:
                - Observe
                - Audit
                - Enforce
                type: string
              qos:
                default: Adopt
                description: '`Adopt` keeps the switches'' QoS as it is; `Managed` renders it from `classes`.'
                enum:
                - Adopt
                - Managed
                type: string
              underlay:
                default: External
                description: '`Managed` renders port settings, addresses and BGP.'
                enum:
                - External
                - Managed
                type: string
              tuning:
                default: Disabled
                description: When a job's profile may set a leaf's thresholds. Under `Adopt`, only ECN
                  is tuned.
                enum:
                - Disabled
                - WhenAlone
                - Always
                type: string
              drift:
                default: Repair
                description: What to do when someone edits the static configuration. Isolation is always
                  repaired.
                enum:
                - Repair
                - Report
                type: string
              suspend:
                default: false
                description: Stops all writes.
                type: boolean
              credentials:
                properties:
                  secretRef:
                    properties:
                      namespace:
                        description: The Secret's namespace.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      name:
                        description: The Secret's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - namespace
                    - name
                    type: object
                    description: A Secret with the login, the certificates and the SSH keys.
                required:
                - secretRef
                type: object
                description: How to log in to the switches. If unset, they are read from the environment.
              classes:
                default: []
                description: The fabric's traffic classes.
                items:
                  properties:
                    name:
                      description: The name by which TrafficProfiles refer to the class.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    dscp:
                      description: The DSCP with which hosts mark its packets.
                      maximum: 63
                      minimum: 0
                      type: integer
                      format: int64
                    pfcPriority:
                      description: Its priority, traffic class and queue. Priority 0 carries everything
                        unclassified.
                      maximum: 7
                      minimum: 1
                      type: integer
                      format: int64
                    lossless:
                      default: false
                      description: Whether PFC protects it. Lossless classes are also ECN-marked and can
                        be tuned.
                      type: boolean
                    strict:
                      default: false
                      description: Whether it has strict priority over all weighted classes.
                      type: boolean
                    weight:
                      default: 10
                      description: Its share of a congested port. Unclassified traffic gets the rest of
                        100, at least 1.
                      maximum: 100
                      minimum: 1
                      type: integer
                      format: int64
                    ecn:
                      properties:
                        min:
                          description: 'Queue depth where marking starts: time at line rate (`20us`) or
                            bytes (`800k`, `1Mi`).'
                          minimum: 0
                          pattern: ^([0-9]{1,10}(?:\.[0-9]+)?)(k|M|Ki|Mi|ns|us|ms)?$
                          x-kubernetes-int-or-string: true
                        max:
                          description: Queue depth from which every packet is marked.
                          minimum: 0
                          pattern: ^([0-9]{1,10}(?:\.[0-9]+)?)(k|M|Ki|Mi|ns|us|ms)?$
                          x-kubernetes-int-or-string: true
                        markPercent:
                          default: 5
                          description: Share of packets marked just below `max`.
                          maximum: 100
                          minimum: 1
                          type: integer
                          format: int64
                      required:
                      - min
                      - max
                      type: object
                      default:
                        min: 1Mi
                        max: 2Mi
                        markPercent: 5
                      description: A lossless class's ECN marking where no job tunes it. The default is
                        SONiC's own.
                    pfc:
                      properties:
                        alphaLog2:
                          description: A port pauses its sender once it holds 2^alphaLog2 times the free
                            shared buffer.
                          maximum: 7
                          minimum: -8
                          type: integer
                          format: int64
                      required:
                      - alphaLog2
                      type: object
                      description: Its pause threshold where no job tunes it. Defaults to the Platform's
                        headroom row's.
                    externalGbps:
                      maximum: 100000
                      minimum: 0
                      type: number
                      description: 'For predictions: its traffic each way between each busy node and external
                        peers.'
                  required:
                  - name
                  - dscp
                  - pfcPriority
                  type: object
                  x-kubernetes-validations:
                  - message: 'pfc needs lossless: true; set it or remove pfc'
                    rule: self.lossless || !has(self.pfc)
                maxItems: 7
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              incast:
                default: 8
                description: The number of senders to one port at which `validate` checks that ECN precedes
                  PFC.
                maximum: 1024
                minimum: 1
                type: integer
                format: int64
              isolation:
                properties:
                  backend:
                    description: '`Acl` lists each owner''s addresses in rules. `Vrf` moves its ports
                      into its tenant''s VRF.'
                    enum:
                    - Acl
                    - Vrf
                    type: string
                  protectedPrefixes:
                    description: Prefixes that contain every host address. Services such as storage lie
                      outside them.
                    items:
                      maxLength: 43
                      type: string
                      x-kubernetes-validations:
                      - message: must be like 10.128.0.0/9
                        rule: isCIDR(self) && cidr(self) == cidr(self).masked()
                    maxItems: 32
                    minItems: 1
                    type: array
                  services:
                    default: []
                    description: What hosts may reach outside their owner, such as storage. All else is
                      dropped.
                    items:
                      properties:
                        name:
                          description: The service's name in messages.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        prefixes:
                          description: Its addresses, which lie outside the protected prefixes.
                          items:
                            maxLength: 43
                            type: string
                            x-kubernetes-validations:
                            - message: must be like 10.128.0.0/9
                              rule: isCIDR(self) && cidr(self) == cidr(self).masked()
                          maxItems: 16
                          minItems: 1
                          type: array
                        tenants:
                          items:
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          maxItems: 256
                          type: array
                          description: The Tenants that may reach it. Defaults to all of them.
                      required:
                      - name
                      - prefixes
                      type: object
                      x-kubernetes-validations:
                      - rule: has(self.tenants) || !has(oldSelf.tenants)
                        message: leaving tenants out would open the service to every tenant; put it back,
                          or if that is meant, give the entry a new name
                    maxItems: 32
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  rails:
                    description: '`Same` lets a port reach only ports of the same rail.'
                    enum:
                    - Any
                    - Same
                    type: string
                  ruleBudget:
                    maximum: 100000
                    minimum: 1
                    type: integer
                    description: The ACL rules that Railwright may use on a leaf. Defaults to the Platform's.
                    format: int64
                  reservePercent:
                    default: 10
                    description: The share of the budget that new jobs may not use, as revoking can need
                      extra rules.
                    maximum: 90
                    minimum: 0
                    type: integer
                    format: int64
                  idleOwner:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                    description: A Tenant that owns every unclaimed port, so that idle nodes can be tested.
                  allow:
                    items:
                      properties:
                        protocol:
                          description: ICMP covers ICMPv6.
                          enum:
                          - ICMP
                          - TCP
                          - UDP
                          type: string
                        port:
                          maximum: 65535
                          minimum: 1
                          type: integer
                          description: The destination port, required for UDP. TCP replies also pass,
                            and UDP replies do not.
                          format: int64
                      required:
                      - protocol
                      type: object
                      x-kubernetes-validations:
                      - message: UDP needs a port other than 4791, or RoCE would pass between tenants
                        rule: self.protocol != 'UDP' || (has(self.port) && self.port != 4791)
                      - message: ICMP has no port
                        rule: self.protocol != 'ICMP' || !has(self.port)
                    maxItems: 16
                    type: array
                    description: Traffic that may pass between any two hosts, whoever owns them.
                  clearNeighbours:
                    default: false
                    description: Logs in over SSH to clear a stale ARP/ND entry of a removed tenant-prefix
                      address.
                    type: boolean
                required:
                - protectedPrefixes
                type: object
                x-kubernetes-validations:
                - message: a VRF joins all of a tenant's rails; set rails to Any, or backend to Acl
                  rule: '!has(self.backend) || self.backend != ''Vrf'' || !has(self.rails) || self.rails
                    == ''Any'''
                - message: no traffic passes between VRFs; remove allow, or set backend to Acl
                  rule: '!has(self.backend) || self.backend != ''Vrf'' || !has(self.allow) || size(self.allow)
                    == 0'
                - rule: has(self.backend) || !has(oldSelf.backend) || oldSelf.backend == "Acl"
                  message: 'leaving backend out would take the ports out of their tenants'' VRFs; put
                    it back, or if that is meant, write backend: "Acl"'
                - rule: has(self.rails) || !has(oldSelf.rails) || oldSelf.rails == "Any"
                  message: 'leaving rails out would let the rails reach each other; put it back, or if
                    that is meant, write rails: "Any"'
                description: How tenants and jobs are isolated from each other.
              layout:
                properties:
                  purpose:
                    default: Backend
                    description: In a `ScaleUp` fabric, each domain's accelerators reach only each other,
                      in one hop.
                    enum:
                    - Backend
                    - Frontend
                    - ScaleUp
                    type: string
                  rails:
                    default: Mixed
                    description: '`Aligned` requires each leaf to serve one rail.'
                    enum:
                    - Mixed
                    - Aligned
                    type: string
                  oversubscription:
                    properties:
                      leaf:
                        maxLength: 7
                        pattern: ^[1-9][0-9]{0,2}:[1-9][0-9]{0,2}$
                        type: string
                        description: The highest ratio of downlink to uplink bandwidth for a leaf, such
                          as `"3:1"`.
                      spine:
                        maxLength: 7
                        pattern: ^[1-9][0-9]{0,2}:[1-9][0-9]{0,2}$
                        type: string
                        description: The same ratio for a spine that has a tier above it.
                      superSpine:
                        maxLength: 7
                        pattern: ^[1-9][0-9]{0,2}:[1-9][0-9]{0,2}$
                        type: string
                        description: The same ratio for a super-spine, whose uplinks lead to borders.
                      border:
                        maxLength: 7
                        pattern: ^[1-9][0-9]{0,2}:[1-9][0-9]{0,2}$
                        type: string
                        description: The same ratio for a border, whose uplinks lead to other sites.
                    type: object
                    default: {}
                    description: The most oversubscription allowed in each tier.
                type: object
                description: The intended topology. If set, `verify` fails on cabling that does not match
                  it.
              longHaul:
                properties:
                  macsec:
                    properties:
                      secretRef:
                        properties:
                          namespace:
                            description: The Secret's namespace.
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                        required:
                        - namespace
                        - name
                        type: object
                        description: A Secret with the key as `cak` and its name as `ckn`, both in plain
                          hex.
                      cipher:
                        default: GCM-AES-XPN-256
                        description: The cipher suite. Without XPN, a 400G link must rekey every few minutes.
                        enum:
                        - GCM-AES-XPN-256
                        - GCM-AES-XPN-128
                        - GCM-AES-256
                        - GCM-AES-128
                        type: string
                      rekeySeconds:
                        default: 0
                        description: How often session keys are renewed. At 0, only when packet numbers
                          run out.
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        format: int64
                    required:
                    - secretRef
                    type: object
                    description: Encrypts every link between Switches of different sites.
                type: object
                default: {}
                description: The links between sites.
              lldp:
                properties:
                  action:
                    default: Hold
                    description: '`Hold` gives a miscabled host port to no new owner. `Disabled` does
                      not read LLDP.'
                    enum:
                    - Hold
                    - Report
                    - Disabled
                    type: string
                  unknownNames:
                    default: Ignore
                    description: How to treat a port whose LLDP neighbour is not a node or Switch of the
                      fabric.
                    enum:
                    - Ignore
                    - Miscabled
                    type: string
                  silence:
                    default: Ignore
                    description: How to treat a port with no LLDP neighbour, while other ports of its
                      switch have one.
                    enum:
                    - Ignore
                    - Miscabled
                    type: string
                type: object
                default:
                  action: Hold
                  unknownNames: Ignore
                  silence: Ignore
                description: How the cabling is checked against LLDP neighbours.
              workloads:
                properties:
                  resources:
                    description: GPU resources. A pod that requests any of these uses this fabric.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 32
                    type: array
                  rdmaResources:
                    description: This fabric's NIC resources, such as `rdma/shared_ib`. A pod that requests
                      any uses it.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 32
                    type: array
                  deviceClasses:
                    description: The DeviceClasses of GPUs that pods request with DRA claims. They act
                      like `resources`.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 32
                    type: array
                  rdmaDeviceClasses:
                    description: The DeviceClasses of NICs. A pod with such a claim gets those NICs, not
                      its whole node.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 32
                    type: array
                  nicNameAttributes:
                    default:
                    - dra.net/ifName
                    description: The device attributes that may hold a NIC's name, as in the Switches'
                      ports.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 8
                    type: array
                  sharedGpus:
                    default: true
                    description: Whether a pod with a slice or a fraction of one of those GPUs uses this
                      fabric too.
                    type: boolean
                  hostNetwork:
                    default: true
                    description: Whether a Tenant's pod with `hostNetwork` uses this fabric, whatever
                      it requests.
                    type: boolean
                  systemNamespaces:
                    default:
                    - kube-system
                    description: Namespaces whose pods are never held and own no port, even if a Tenant
                      lists them.
                    items:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    maxItems: 256
                    type: array
                type: object
                default:
                  nicNameAttributes:
                  - dra.net/ifName
                  sharedGpus: true
                  hostNetwork: true
                  systemNamespaces:
                  - kube-system
                description: Which pods use this fabric.
                x-kubernetes-validations:
                - rule: has(self.resources) || !has(oldSelf.resources) || oldSelf.resources == ["nvidia.com/gpu",
                    "amd.com/gpu"]
                  message: 'leaving resources out would let pods that request those start ungated; put
                    it back, or if that is meant, write resources: ["nvidia.com/gpu", "amd.com/gpu"]'
                - rule: has(self.rdmaResources) || !has(oldSelf.rdmaResources) || oldSelf.rdmaResources
                    == []
                  message: 'leaving rdmaResources out would let pods that request those start ungated;
                    put it back, or if that is meant, write rdmaResources: []'
                - rule: has(self.deviceClasses) || !has(oldSelf.deviceClasses) || oldSelf.deviceClasses
                    == ["gpu.nvidia.com", "gpu.amd.com"]
                  message: 'leaving deviceClasses out would let pods that claim those start ungated; put
                    it back, or if that is meant, write deviceClasses: ["gpu.nvidia.com", "gpu.amd.com"]'
                - rule: has(self.rdmaDeviceClasses) || !has(oldSelf.rdmaDeviceClasses) || oldSelf.rdmaDeviceClasses
                    == []
                  message: 'leaving rdmaDeviceClasses out would let pods that claim those start ungated;
                    put it back, or if that is meant, write rdmaDeviceClasses: []'
              gate:
                properties:
                  timeoutSeconds:
                    default: 900
                    description: How long a pod waits for its ports before it gets the Warning Event `GateTimeout`.
                    maximum: 86400
                    minimum: 1
                    type: integer
                    format: int64
                  onTimeout:
                    default: Wait
                    description: '`Fail` also fails the init container, which counts against a Job''s
                      `backoffLimit`.'
                    enum:
                    - Wait
                    - Fail
                    type: string
                  cpu:
                    default: 250m
                    description: The init container's CPU request if the pod has none. Otherwise it follows
                      the pod's.
                    pattern: ^[1-9][0-9]{0,5}m?$
                    type: string
                  memory:
                    default: 64Mi
                    description: The init container's memory request if the pod has none.
                    pattern: ^[1-9][0-9]{0,5}[MG]i?$
                    type: string
                  keepApart:
                    default: false
                    description: Adds anti-affinity, so that a pod does not share a node with another
                      owner's pods.
                    type: boolean
                  taintDedicatedNodes:
                    default: true
                    description: Taints a Tenant's `nodes`, so that only its own gated pods are scheduled
                      there.
                    type: boolean
                type: object
                default:
                  timeoutSeconds: 900
                  onTimeout: Wait
                  cpu: 250m
                  memory: 64Mi
                  keepApart: false
                  taintDedicatedNodes: true
                description: 'The start gate: an init container that holds those pods until their ports
                  are isolated.'
              hosts:
                properties:
                  vendor:
                    default: Nvidia
                    description: The NIC vendor of nodes in no group. `Other` NICs are neither configured
                      nor checked.
                    enum:
                    - Nvidia
                    - Broadcom
                    - Other
                    type: string
                  groups:
                    default: []
                    description: Nodes with another vendor. The first group that matches applies.
                    items:
                      properties:
                        nodes:
                          description: Node names, or patterns such as `mi300-*`.
                          items:
                            maxLength: 253
                            pattern: ^[-a-z0-9.*?!\[\]]+$
                            type: string
                          maxItems: 1024
                          minItems: 1
                          type: array
                        vendor:
                          description: The vendor of their NICs on this fabric.
                          enum:
                          - Nvidia
                          - Broadcom
                          - Other
                          type: string
                      required:
                      - nodes
                      - vendor
                      type: object
                    maxItems: 64
                    type: array
                  defaultClass:
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                    description: The class of RDMA traffic with no profile. Defaults to the heaviest lossless
                      class.
                  notificationClass:
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                    description: The class of congestion notifications. Defaults to the highest strict
                      lossy class.
                  dcqcn:
                    properties:
                      additiveMbps:
                        maximum: 100000
                        minimum: 1
                        type: integer
                        description: A sender's additive rate increase (R_AI). Defaults to a thousandth
                          of the port's speed.
                        format: int64
                      notificationMicroseconds:
                        default: 50
                        description: The minimum time between two cuts in a flow's rate.
                        maximum: 100000
                        minimum: 1
                        type: integer
                        format: int64
                      alphaMicroseconds:
                        default: 55
                        description: The time between two updates of a sender's estimate of congestion.
                        maximum: 100000
                        minimum: 1
                        type: integer
                        format: int64
                      increaseMicroseconds:
                        default: 55
                        description: The time without a notification after which a sender speeds up.
                        maximum: 100000
                        minimum: 1
                        type: integer
                        format: int64
                      increaseBytes:
                        default: 10000000
                        description: The bytes sent without a notification after which a sender speeds
                          up.
                        maximum: 1000000000000
                        minimum: 10000
                        type: integer
                        format: int64
                      fastRecoverySteps:
                        default: 5
                        description: How many increases lead back to the old rate, before the additive
                          ones begin.
                        maximum: 31
                        minimum: 0
                        type: integer
                        format: int64
                      packetBytes:
                        default: 4096
                        description: The size of a full packet.
                        maximum: 9216
                        minimum: 256
                        type: integer
                        format: int64
                    type: object
                    description: 'How the NICs react to ECN marks. Only the ECN check uses it: it configures
                      no NIC.'
                  attachment:
                    properties:
                      plugin:
                        default: Macvlan
                        description: The CNI plugin that gives a pod its interface on a NIC.
                        enum:
                        - Macvlan
                        - Sriov
                        type: string
                      ipamNamespace:
                        default: kube-system
                        description: The namespace in which nv-ipam looks for its pools.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      nics:
                        default: []
                        description: The plugin's settings for each NIC.
                        items:
                          properties:
                            name:
                              description: The NIC's name, as in the Switches' ports.
                              maxLength: 64
                              minLength: 1
                              type: string
                            interface:
                              maxLength: 15
                              minLength: 1
                              type: string
                              description: Its network interface, if `name` is an RDMA device. `Macvlan`
                                uses it.
                            resource:
                              maxLength: 253
                              minLength: 1
                              type: string
                              description: The device plugin's resource that holds its virtual functions.
                                `Sriov` needs it.
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                    type: object
                    default:
                      plugin: Macvlan
                      ipamNamespace: kube-system
                      nics: []
                    description: How pods get their addresses in a tenant's prefixes.
                type: object
                default:
                  vendor: Nvidia
                  groups: []
                  attachment:
                    ipamNamespace: kube-system
                    nics: []
                    plugin: Macvlan
                description: The nodes' NICs, whose settings are derived from `classes`.
              revocation:
                properties:
                  maxJobs:
                    default: 0
                    description: How many running jobs an edit may disconnect unapproved. Recabling always
                      needs approval.
                    maximum: 100000
                    minimum: 0
                    type: integer
                    format: int64
                  approve:
                    default: ''
                    description: The hash of the revocation that is approved.
                    maxLength: 64
                    pattern: ^[-0-9a-z]*$
                    type: string
                type: object
                default:
                  maxJobs: 0
                  approve: ''
                description: When a change that would disconnect running jobs needs approval.
              rollout:
                properties:
                  canary:
                    default: 1
                    description: The most switches in a batch that get a kind of change which no batch
                      has yet passed.
                    maximum: 10000
                    minimum: 1
                    type: integer
                    format: int64
                  batchSize:
                    default: 16
                    description: The number of switches in each later batch.
                    maximum: 10000
                    minimum: 1
                    type: integer
                    format: int64
                  maxUnavailable:
                    default: 1
                    description: 'The disruption budget: how many of a batch''s switches may interrupt
                      traffic.'
                    maximum: 10000
                    minimum: 1
                    type: integer
                    format: int64
                  soakSeconds:
                    default: 30
                    description: The wait before the health check, after a batch that interrupted traffic.
                    maximum: 86400
                    minimum: 0
                    type: integer
                    format: int64
                  healthTimeoutSeconds:
                    default: 180
                    description: How long links and BGP sessions then have to come back.
                    maximum: 86400
                    minimum: 0
                    type: integer
                    format: int64
                  interruptJobs:
                    default: false
                    description: Whether `approve` also covers ports that running jobs use. If not, those
                      changes wait.
                    type: boolean
                  approve:
                    default: ''
                    description: The hash of the plan that is approved. Each hash can be used once.
                    maxLength: 64
                    pattern: ^[-0-9a-z]*$
                    type: string
                  undo:
                    default: ''
                    description: A rollout from `railwright history` to revert. While set, other static
                      changes wait.
                    maxLength: 64
                    pattern: ^[-0-9a-z]*$
                    type: string
                type: object
                default:
                  canary: 1
                  batchSize: 16
                  maxUnavailable: 1
                  soakSeconds: 30
                  healthTimeoutSeconds: 180
                  interruptJobs: false
                  approve: ''
                  undo: ''
                description: How a change to the static configuration is rolled out.
              balancing:
                properties:
                  hashFields:
                    items:
                      enum:
                      - IN_PORT
                      - SRC_MAC
                      - DST_MAC
                      - ETHERTYPE
                      - VLAN_ID
                      - IP_PROTOCOL
                      - SRC_IP
                      - DST_IP
                      - L4_SRC_PORT
                      - L4_DST_PORT
                      - IPV6_FLOW_LABEL
                      - INNER_SRC_MAC
                      - INNER_DST_MAC
                      - INNER_ETHERTYPE
                      - INNER_IP_PROTOCOL
                      - INNER_SRC_IP
                      - INNER_DST_IP
                      - INNER_L4_SRC_PORT
                      - INNER_L4_DST_PORT
                      type: string
                    maxItems: 19
                    minItems: 1
                    type: array
                    description: 'What ECMP hashes. With `qos: Managed`, defaults to the five-tuple and
                      ingress port.'
                    x-kubernetes-list-type: set
                  hashAlgorithm:
                    enum:
                    - CRC
                    - XOR
                    - RANDOM
                    - CRC_32LO
                    - CRC_32HI
                    - CRC_CCITT
                    - CRC_XOR
                    type: string
                    description: The ECMP hash algorithm. If unset, the switch keeps its own.
                  weightedEcmp:
                    default: false
                    description: 'Advertises each route''s path count as link bandwidth. Needs `underlay:
                      External`.'
                    type: boolean
                  trimming:
                    properties:
                      sizeBytes:
                        default: 256
                        description: The size to which a packet is trimmed.
                        maximum: 9216
                        minimum: 64
                        type: integer
                        format: int64
                      dscp:
                        description: The DSCP given to a trimmed packet, by which the receiving NIC recognises
                          it.
                        maximum: 63
                        minimum: 0
                        type: integer
                        format: int64
                      queue:
                        maximum: 255
                        minimum: 0
                        type: integer
                        description: The egress queue of trimmed packets. Defaults to the queue that their
                          DSCP maps to.
                        format: int64
                    required:
                    - dscp
                    type: object
                    description: Makes a full lossy queue forward a packet's headers instead of dropping
                      the packet.
                  dialects:
                    default: []
                    description: The vendor extensions to use, on switches whose Platform declares them.
                    items:
                      enum:
                      - Flowlet
                      - Packet
                      - QueuePair
                      type: string
                    maxItems: 3
                    type: array
                    x-kubernetes-list-type: set
                  flowletIdleMicroseconds:
                    default: 256
                    description: The idle time after which the `Flowlet` extension may move a flow to
                      another path.
                    maximum: 2047
                    minimum: 2
                    type: integer
                    format: int64
                type: object
                default:
                  weightedEcmp: false
                  dialects: []
                  flowletIdleMicroseconds: 256
                description: How traffic is spread over equal paths.
              placement:
                properties:
                  nodeLabels:
                    default: UnlessObserving
                    description: When Nodes get the topology labels by which Kueue and Volcano pack jobs.
                    enum:
                    - UnlessObserving
                    - Always
                    - Never
                    type: string
                type: object
                default:
                  nodeLabels: UnlessObserving
                description: What topology information is published for schedulers.
              telemetry:
                properties:
                  enabled:
                    default: true
                    description: Whether the operator streams the switches' counters. It writes nothing
                      to do so.
                    type: boolean
                  intervalSeconds:
                    default: 30
                    description: How often each switch sends them.
                    maximum: 3600
                    minimum: 1
                    type: integer
                    format: int64
                  cpuPercent:
                    default: 20
                    description: The share of one core that reading them may use. Above it, the interval
                      is lengthened.
                    maximum: 50
                    minimum: 1
                    type: integer
                    format: int64
                type: object
                default:
                  enabled: true
                  intervalSeconds: 30
                  cpuPercent: 20
                description: How the switches' counters are collected.
              overlays:
                default: []
                description: Configuration templates, which add your own CONFIG_DB entries.
                items:
                  properties:
                    name:
                      description: The template's name in messages.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    roles:
                      default: []
                      description: The roles of the switches that it applies to. Defaults to all.
                      items:
                        enum:
                        - Leaf
                        - Spine
                        - SuperSpine
                        - Border
                        type: string
                      maxItems: 4
                      type: array
                    template:
                      description: 'Sandboxed Jinja2 that produces YAML: tables, their entries, and the
                        fields to set.'
                      maxLength: 32768
                      minLength: 1
                      type: string
                  required:
                  - name
                  - template
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            required:
            - isolation
            type: object
            x-kubernetes-validations:
            - message: two classes have the same dscp; give each its own
              rule: self.classes.all(a, self.classes.exists_one(b, a.dscp == b.dscp))
            - message: two classes have the same pfcPriority; give each its own
              rule: self.classes.all(a, self.classes.exists_one(b, a.pfcPriority == b.pfcPriority))
            - message: hosts.defaultClass is not one of the classes
              rule: '!has(self.hosts.defaultClass) || self.classes.exists(c, c.name == self.hosts.defaultClass)'
            - message: hosts.notificationClass is not one of the classes
              rule: '!has(self.hosts.notificationClass) || self.classes.exists(c, c.name == self.hosts.notificationClass)'
            - rule: has(self.mode) || !has(oldSelf.mode) || oldSelf.mode == "Observe"
              message: 'leaving mode out would stop all writes, and leave ended jobs'' permits in force;
                put it back, or if that is meant, write mode: "Observe"'
          status:
            properties:
              observedGeneration:
                description: The generation that the conditions describe.
                type: integer
                format: int64
              conditions:
                description: '`Ready`, with `Reconciling` or `Stalled` while it is false.'
                items:
                  properties:
                    type:
                      type: string
                    status:
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      type: integer
                      format: int64
                    lastTransitionTime:
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              switches:
                description: How many active switches match their desired configuration, such as `3/4`.
                type: string
              operatorNamespace:
                description: The namespace of its Lease and ledgers. Operators in other namespaces ignore
                  it.
                type: string
              rollout:
                properties:
                  plan:
                    description: The hash to put in `spec.rollout.approve`, while a change waits for approval.
                    type: string
                  message:
                    description: What is waiting, or the rollout's progress.
                    type: string
                  isolationOnly:
                    description: Whether `plan` has only the final deny rule and control-plane ACLs, so
                      no NIC waits.
                    type: boolean
                  paused:
                    description: Why the rollout stopped. No static configuration changes until a new
                      plan is approved.
                    type: string
                  spent:
                    description: The last approval that was used. Every later hash depends on it.
                    type: string
                type: object
                description: The change to the static configuration that is waiting, in progress or paused.
              revocation:
                properties:
                  plan:
                    description: The hash to put in `spec.revocation.approve`, while a revocation waits
                      for approval.
                    type: string
                  intents:
                    description: The running jobs that it would disconnect. Their owners keep all rules
                      while it waits.
                    items:
                      type: string
                    type: array
                  losses:
                    description: What those jobs would lose.
                    items:
                      type: string
                    type: array
                  claims:
                    description: Each job's earlier `status.claim`, used to detect that the edit has been
                      reverted.
                    items:
                      type: string
                    type: array
                  rails:
                    description: The `isolation.rails` that is in force for the running jobs.
                    type: string
                  services:
                    items:
                      properties:
                        prefixes:
                          description: Its addresses.
                          items:
                            type: string
                          type: array
                        tenants:
                          items:
                            type: string
                          type: array
                          description: The Tenants that reach it. If unset, all do.
                      required:
                      - prefixes
                      type: object
                    type: array
                    description: The `isolation.services` that are in force for the running jobs.
                  allow:
                    description: The `isolation.allow` that is in force for the running jobs.
                    items:
                      type: string
                    type: array
                  since:
                    description: The Fabric generation that set those three, so that an approval cannot
                      be reused.
                    type: integer
                    format: int64
                  ignoresMaxJobs:
                    description: Set while `maxJobs` is the 2 that an earlier release defaulted. It then
                      counts as 0.
                    type: boolean
                type: object
                description: The change that would disconnect running jobs, while it waits for approval.
              leaves:
                properties:
                  observedGeneration:
                    description: The generation of the Fabric whose classes the leaves were compared with.
                    type: integer
                    format: int64
                  differingCount:
                    description: The number of leaves on which a lossless class is lossy, or a lossy class
                      lossless.
                    type: integer
                    format: int64
                  differing:
                    description: The first 32 of those leaves.
                    items:
                      properties:
                        name:
                          description: The Switch.
                          type: string
                        problem:
                          description: The first host port and class that differ, and how.
                          type: string
                      required:
                      - name
                      - problem
                      type: object
                    maxItems: 32
                    type: array
                  unconfirmedCount:
                    description: The number of leaves that have not yet been read or compared.
                    type: integer
                    format: int64
                  unconfirmed:
                    description: The first 32 of those leaves.
                    items:
                      type: string
                    maxItems: 32
                    type: array
                type: object
                description: Leaves not known to carry `classes` as declared. The agents on their hosts
                  wait.
              planes:
                description: What each plane's leader reports, while the fabric is split over several
                  replicas.
                items:
                  properties:
                    plane:
                      description: The plane.
                      type: integer
                      format: int64
                    replica:
                      description: The replica that last led it.
                      type: string
                    layout:
                      description: A digest of the resources that this report is for.
                      type: string
                    rollout:
                      properties:
                        plan:
                          description: The hash to put in `spec.rollout.approve`, while a change waits
                            for approval.
                          type: string
                        message:
                          description: What is waiting, or the rollout's progress.
                          type: string
                        isolationOnly:
                          description: Whether `plan` has only the final deny rule and control-plane ACLs,
                            so no NIC waits.
                          type: boolean
                        paused:
                          description: Why the rollout stopped. No static configuration changes until
                            a new plan is approved.
                          type: string
                        spent:
                          description: The last approval that was used. Every later hash depends on it.
                          type: string
                      type: object
                      description: The plane's part of the Fabric's `status.rollout`.
                    changes:
                      description: A digest of its changes that need approval. The Fabric's plan hash
                        is made from these.
                      type: string
                    approve:
                      description: The plane's part of the approved plan. The Fabric's leader sets it.
                      type: string
                    rolling:
                      description: Whether it is this plane's turn to change its static configuration.
                      type: boolean
                    leaves:
                      properties:
                        observedGeneration:
                          description: The generation of the Fabric whose classes the leaves were compared
                            with.
                          type: integer
                          format: int64
                        differingCount:
                          description: The number of leaves on which a lossless class is lossy, or a lossy
                            class lossless.
                          type: integer
                          format: int64
                        differing:
                          description: The first 32 of those leaves.
                          items:
                            properties:
                              name:
                                description: The Switch.
                                type: string
                              problem:
                                description: The first host port and class that differ, and how.
                                type: string
                            required:
                            - name
                            - problem
                            type: object
                          maxItems: 32
                          type: array
                        unconfirmedCount:
                          description: The number of leaves that have not yet been read or compared.
                          type: integer
                          format: int64
                        unconfirmed:
                          description: The first 32 of those leaves.
                          items:
                            type: string
                          maxItems: 32
                          type: array
                      type: object
                      description: The plane's part of the Fabric's `status.leaves`.
                    strandedNodes:
                      description: The nodes whose ports cannot be revoked within the rule budget.
                      items:
                        type: string
                      type: array
                    unrevoked:
                      description: Why permits of ended jobs remain in the plane, if any do.
                      type: string
                  required:
                  - plane
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - plane
                x-kubernetes-list-type: map
            type: object
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: switches.railwright.dev
spec:
  group: railwright.dev
  scope: Cluster
  names:
    kind: Switch
    plural: switches
    singular: switch
    shortNames:
    - rwswitch
    categories:
    - railwright
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Fabric
      type: string
      jsonPath: .spec.fabric
      priority: 0
    - name: Role
      type: string
      jsonPath: .spec.role
      priority: 0
    - name: State
      type: string
      jsonPath: .spec.state
      priority: 0
    - name: Phase
      type: string
      jsonPath: .status.phase
      priority: 0
    - name: Rules
      type: string
      jsonPath: .status.rules
      priority: 0
    - name: Cabled
      type: string
      jsonPath: .status.conditions[?(@.type=="Cabled")].reason
      priority: 1
    - name: Proved
      type: string
      jsonPath: .status.conditions[?(@.type=="Proved")].reason
      priority: 1
    - name: Hwsku
      type: string
      jsonPath: .spec.hwsku
      priority: 1
    - name: Version
      type: string
      jsonPath: .status.version
      priority: 1
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
      priority: 0
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
      priority: 0
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
      priority: 0
    schema:
      openAPIV3Schema:
        description: One SONiC switch and its cabling.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              fabric:
                description: The Fabric that the switch belongs to.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
                x-kubernetes-validations:
                - message: cannot be changed; delete the object and create it again
                  rule: self == oldSelf
              role:
                description: Its tier. Only a leaf has hosts. A border joins its site to others.
                enum:
                - Leaf
                - Spine
                - SuperSpine
                - Border
                type: string
              site:
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
                description: The switch's site, in a fabric that spans several.
              plane:
                default: 0
                description: Planes are parallel networks with no link between them. A NIC has a port
                  in each.
                maximum: 63
                minimum: 0
                type: integer
                format: int64
              chassis:
                properties:
                  name:
                    description: The chassis's name. Its ASICs forward to each other over its internal
                      scheduled fabric.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                  slot:
                    default: 1
                    description: The line card's slot. A card's ASICs share its management address.
                    maximum: 64
                    minimum: 1
                    type: integer
                    format: int64
                  asic:
                    default: 0
                    description: The ASIC's number on that card. This Switch manages that ASIC's CONFIG_DB.
                    maximum: 15
                    minimum: 0
                    type: integer
                    format: int64
                  hostname:
                    maxLength: 63
                    pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]*$
                    type: string
                    description: The card's host name, as in `SYSTEM_PORT`. Defaults to `NAME-lcSLOT`.
                  inbandAddresses:
                    default: []
                    description: 'Its iBGP addresses under `underlay: Managed`. By default, derived from
                      slot and ASIC.'
                    items:
                      maxLength: 43
                      pattern: ^[0-9a-fA-F:.]+/[0-9]{1,3}$
                      type: string
                    maxItems: 2
                    type: array
                required:
                - name
                type: object
                description: Set if the Switch is one ASIC of a modular system.
              hwsku:
                description: SONiC's hardware SKU, which selects the Platform.
                maxLength: 128
                minLength: 1
                type: string
              breakout:
                default: 1
                description: The number of slower ports into which each of the Platform's ports is split.
                enum:
                - 1
                - 2
                - 4
                - 8
                type: integer
                format: int64
              sonicVersion:
                description: Its SONiC release, which decides what GCU accepts. The version that it reports
                  wins.
                enum:
                - '202505'
                - '202511'
                - '202605'
                - 202505
                - 202511
                - 202605
                x-kubernetes-int-or-string: true
              state:
                default: Active
                description: '`Maintenance` drains it, then leaves it as is. `Planned` and `Fenced` do
                  not forward.'
                enum:
                - Active
                - Planned
                - Maintenance
                - Fenced
                type: string
              mode:
                enum:
                - Observe
                - Audit
                - Enforce
                type: string
                description: Overrides the Fabric's mode on this switch, unless the Fabric's is `Observe`.
              management:
                properties:
                  address:
                    description: The switch's host name or IP address.
                    maxLength: 253
                    pattern: ^([A-Za-z0-9][-A-Za-z0-9.]*|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*)$
                    type: string
                  protocol:
                    default: Gnmi
                    description: '`Ssh` uses commands where gNMI cannot write. `Container` uses `docker
                      exec`, in a lab.'
                    enum:
                    - Gnmi
                    - Ssh
                    - Container
                    type: string
                  directLoad:
                    default: false
                    description: Writes static configuration that GCU would reject straight to CONFIG_DB,
                      over SSH.
                    type: boolean
                  sshPort:
                    default: 22
                    description: The SSH server's TCP port.
                    maximum: 65535
                    minimum: 1
                    type: integer
                    format: int64
                  port:
                    default: 8080
                    description: The gNMI server's TCP port.
                    maximum: 65535
                    minimum: 1
                    type: integer
                    format: int64
                  transport:
                    default: TLS
                    description: '`TLS` verifies the switch''s certificate. The other two values are insecure.'
                    enum:
                    - TLS
                    - InsecureSkipVerify
                    - InsecurePlaintext
                    type: string
                  serverName:
                    maxLength: 253
                    pattern: ^([A-Za-z0-9][-A-Za-z0-9.]*|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*)$
                    type: string
                    description: The name to expect in the certificate, if it is not `address`.
                required:
                - address
                type: object
                description: How to reach it.
              asn:
                maximum: 4294967295
                minimum: 1
                type: integer
                description: 'Its AS number. Required with `underlay: Managed`.'
                format: int64
              loopbacks:
                default: []
                description: 'Addresses of Loopback0. With `underlay: Managed` the IPv4 one is the router
                  ID.'
                items:
                  maxLength: 43
                  pattern: ^[0-9a-fA-F:.]+/[0-9]{1,3}$
                  type: string
                maxItems: 2
                type: array
              ports:
                default: []
                description: The ports in use.
                items:
                  properties:
                    name:
                      description: SONiC's name for the port, not its alias.
                      maxLength: 15
                      pattern: ^Ethernet[0-9]+$
                      type: string
                    addresses:
                      default: []
                      description: The switch's end of the link, with the subnet's length. An interface's
                        ports all list it.
                      items:
                        maxLength: 43
                        pattern: ^[0-9a-fA-F:.]+/[0-9]{1,3}$
                        type: string
                      maxItems: 4
                      type: array
                    portChannel:
                      maxLength: 15
                      pattern: ^PortChannel[0-9]{1,4}$
                      type: string
                      description: The port channel that it is a member of, such as `PortChannel1`.
                    interface:
                      maxLength: 15
                      pattern: ^(Vlan|(Eth|Ethernet|Po|PortChannel)[0-9]+\.)[0-9]{1,4}$
                      type: string
                      description: The VLAN or sub-interface that has its addresses, such as `Vlan40`
                        or `Ethernet8.100`.
                    unnumbered:
                      default: false
                      description: Runs BGP on a link between switches over link-local addresses, in place
                        of `addresses`.
                      type: boolean
                    cableMeters:
                      default: 5
                      description: The cable's length, which sets the lossless headroom.
                      exclusiveMinimum: true
                      maximum: 1000000
                      type: number
                      minimum: 0
                    speedGbps:
                      maximum: 1600
                      minimum: 1
                      type: integer
                      description: The port's speed. Defaults to the Platform's for this port.
                      format: int64
                    lossy:
                      default: false
                      description: Runs a link between switches with ECN and no PFC, for a cable too long
                        for headroom.
                      type: boolean
                    bgp:
                      default: false
                      description: Lets this port's host speak BGP to the switch. Filtering its routes
                        is up to you.
                      type: boolean
                    peer:
                      properties:
                        node:
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                          description: The Kubernetes node, or the host that an intent names.
                        nic:
                          maxLength: 64
                          minLength: 1
                          type: string
                          description: The node's NIC.
                        rail:
                          maximum: 1023
                          minimum: 0
                          type: integer
                          description: 'The NIC''s rail. Required where the Fabric has `rails: Same`.'
                          format: int64
                        domain:
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                          description: The node's scale-up domain, such as a rack. By default each node
                            is its own domain.
                        switch:
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                          description: The Switch at the other end, which must name this port too.
                        port:
                          maxLength: 15
                          pattern: ^Ethernet[0-9]+$
                          type: string
                          description: That switch's port.
                        external:
                          maxLength: 253
                          minLength: 1
                          type: string
                          description: 'Anything else, such as storage. It is trusted: no isolation applies
                            to its traffic.'
                      type: object
                      x-kubernetes-validations:
                      - message: give node and nic, or switch and port, or external
                        rule: '[has(self.node), has(self.switch), has(self.external)].exists_one(x, x)
                          && has(self.node) == has(self.nic) && has(self.switch) == has(self.port) &&
                          (has(self.node) || !(has(self.rail) || has(self.domain)))'
                      description: What is at the other end of the cable.
                  required:
                  - name
                  - peer
                  type: object
                maxItems: 1024
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            required:
            - fabric
            - role
            - hwsku
            - sonicVersion
            - management
            type: object
          status:
            properties:
              observedGeneration:
                description: The generation that the conditions describe.
                type: integer
                format: int64
              conditions:
                description: '`Ready`, with `Reconciling` or `Stalled` while it is false.'
                items:
                  properties:
                    type:
                      type: string
                    status:
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      type: integer
                      format: int64
                    lastTransitionTime:
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              rules:
                description: The isolation rules on the switch and its budget, such as `12/1000`.
                type: string
              phase:
                description: 'Its progress: `Joining` leads to `Active`, and `Draining` to `Maintenance`.'
                type: string
              version:
                description: The build that the switch reports.
                type: string
              lossless:
                description: The priorities that its QoS maps make lossless, with their DSCPs.
                type: string
            type: object
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: platforms.railwright.dev
spec:
  group: railwright.dev
  scope: Cluster
  names:
    kind: Platform
    plural: platforms
    singular: platform
    shortNames:
    - rwplatform
    categories:
    - railwright
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Hwsku
      type: string
      jsonPath: .spec.hwsku
      priority: 0
    - name: Rules
      type: integer
      jsonPath: .spec.ruleBudget
      priority: 0
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
      priority: 0
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
      priority: 0
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
      priority: 0
    schema:
      openAPIV3Schema:
        description: 'One hwsku: its ports, buffers and limits.'
        type: object
        required:
        - spec
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              hwsku:
                description: The hardware SKU described. It replaces a built-in Platform for the same
                  one.
                maxLength: 128
                minLength: 1
                type: string
              platform:
                maxLength: 128
                type: string
                description: SONiC's platform string.
              ruleBudget:
                description: ACL rules that Railwright may use.
                maximum: 100000
                minimum: 1
                type: integer
                format: int64
              subInterfaceBudget:
                default: 750
                description: 'Sub-interfaces that VRF-lite may use: one for each tenant on each link between
                  switches.'
                maximum: 100000
                minimum: 1
                type: integer
                format: int64
              knownToUpdaterSince:
                enum:
                - '202505'
                - '202511'
                - '202605'
                - 202505
                - 202511
                - 202605
                x-kubernetes-int-or-string: true
                description: The first release whose GCU lists this hwsku, as buffer and watchdog edits
                  require.
              voq:
                default: false
                description: Whether queues are virtual output queues, keyed by system port.
                type: boolean
              mostLineCards:
                maximum: 64
                minimum: 1
                type: integer
                description: The slots in the largest chassis for this line card. Omit it for a fixed
                  system.
                format: int64
              mapsPfcToGroups:
                default: false
                description: Whether ports need a map from PFC priority to priority group, as NVIDIA's
                  do.
                type: boolean
              macsec:
                default: false
                description: Whether its ports are known to support MACsec. If not, `validate` warns of
                  its use.
                type: boolean
              trimming:
                default: false
                description: Whether the ASIC can trim packets. What the switch itself reports takes precedence.
                type: boolean
              dialects:
                default: []
                description: The vendor extensions that its image has. A Fabric opts in to each.
                items:
                  properties:
                    name:
                      description: 'The vendor extension: load balancing that upstream SONiC lacks.'
                      enum:
                      - Flowlet
                      - Packet
                      - QueuePair
                      type: string
                    template:
                      maxLength: 32768
                      minLength: 1
                      type: string
                      description: Its CONFIG_DB entries, as Jinja2. Defaults to those of the unmerged
                        upstream proposal.
                  required:
                  - name
                  type: object
                maxItems: 3
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              buffers:
                properties:
                  pools:
                    default: []
                    description: The buffer pools. One is rendered only if the switch has no pool of that
                      name.
                    items:
                      properties:
                        name:
                          description: The vendor's name for the pool.
                          maxLength: 64
                          pattern: ^[A-Za-z0-9_-]+$
                          type: string
                        type:
                          description: Which side of the switch it serves.
                          enum:
                          - ingress
                          - egress
                          - both
                          type: string
                        mode:
                          description: How its thresholds are counted.
                          enum:
                          - static
                          - dynamic
                          type: string
                        size:
                          description: Its size in bytes.
                          maximum: 1099511627776
                          minimum: 0
                          type: integer
                          format: int64
                        xoff:
                          maximum: 1099511627776
                          minimum: 0
                          type: integer
                          description: The shared headroom pool, in bytes.
                          format: int64
                      required:
                      - name
                      - type
                      - mode
                      - size
                      type: object
                    maxItems: 8
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  losslessPool:
                    default: ingress_lossless_pool
                    description: The ingress pool of lossless priority groups.
                    maxLength: 64
                    pattern: ^[A-Za-z0-9_-]+$
                    type: string
                  ingressLossy:
                    properties:
                      pool:
                        description: The pool that it uses.
                        maxLength: 64
                        pattern: ^[A-Za-z0-9_-]+$
                        type: string
                      size:
                        description: Bytes reserved.
                        maximum: 1099511627776
                        minimum: 0
                        type: integer
                        format: int64
                      staticThreshold:
                        maximum: 1099511627776
                        minimum: 0
                        type: integer
                        description: A fixed limit in bytes.
                        format: int64
                      alphaLog2:
                        maximum: 7
                        minimum: -8
                        type: integer
                        description: A limit of 2^alphaLog2 times the pool's free space.
                        format: int64
                    required:
                    - pool
                    - size
                    type: object
                    x-kubernetes-validations:
                    - message: give staticThreshold or alphaLog2, not both
                      rule: has(self.staticThreshold) != has(self.alphaLog2)
                    description: The buffer of priority group 0. Defaults to the switch's `ingress_lossy_profile`.
                  egressLossy:
                    properties:
                      pool:
                        description: The pool that it uses.
                        maxLength: 64
                        pattern: ^[A-Za-z0-9_-]+$
                        type: string
                      size:
                        description: Bytes reserved.
                        maximum: 1099511627776
                        minimum: 0
                        type: integer
                        format: int64
                      staticThreshold:
                        maximum: 1099511627776
                        minimum: 0
                        type: integer
                        description: A fixed limit in bytes.
                        format: int64
                      alphaLog2:
                        maximum: 7
                        minimum: -8
                        type: integer
                        description: A limit of 2^alphaLog2 times the pool's free space.
                        format: int64
                    required:
                    - pool
                    - size
                    type: object
                    x-kubernetes-validations:
                    - message: give staticThreshold or alphaLog2, not both
                      rule: has(self.staticThreshold) != has(self.alphaLog2)
                    description: Lossy queues' buffer. Defaults to `q_lossy_profile` or `egress_lossy_profile`.
                  egressLossless:
                    properties:
                      pool:
                        description: The pool that it uses.
                        maxLength: 64
                        pattern: ^[A-Za-z0-9_-]+$
                        type: string
                      size:
                        description: Bytes reserved.
                        maximum: 1099511627776
                        minimum: 0
                        type: integer
                        format: int64
                      staticThreshold:
                        maximum: 1099511627776
                        minimum: 0
                        type: integer
                        description: A fixed limit in bytes.
                        format: int64
                      alphaLog2:
                        maximum: 7
                        minimum: -8
                        type: integer
                        description: A limit of 2^alphaLog2 times the pool's free space.
                        format: int64
                    required:
                    - pool
                    - size
                    type: object
                    x-kubernetes-validations:
                    - message: give staticThreshold or alphaLog2, not both
                      rule: has(self.staticThreshold) != has(self.alphaLog2)
                    description: Lossless queues' buffer. Defaults to the switch's `egress_lossless_profile`.
                  stockProfiles:
                    default: []
                    description: The vendor's buffer profiles. They are rendered only without a current
                      configuration.
                    items:
                      properties:
                        pool:
                          description: The pool that it uses.
                          maxLength: 64
                          pattern: ^[A-Za-z0-9_-]+$
                          type: string
                        size:
                          description: Bytes reserved.
                          maximum: 1099511627776
                          minimum: 0
                          type: integer
                          format: int64
                        staticThreshold:
                          maximum: 1099511627776
                          minimum: 0
                          type: integer
                          description: A fixed limit in bytes.
                          format: int64
                        alphaLog2:
                          maximum: 7
                          minimum: -8
                          type: integer
                          description: A limit of 2^alphaLog2 times the pool's free space.
                          format: int64
                        name:
                          description: The vendor's name for the profile.
                          maxLength: 64
                          pattern: ^[A-Za-z0-9_-]+$
                          type: string
                        wholePorts:
                          default: false
                          description: Whether each port's profile list has it, as on NVIDIA's ASICs.
                          type: boolean
                      required:
                      - pool
                      - size
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: give staticThreshold or alphaLog2, not both
                        rule: has(self.staticThreshold) != has(self.alphaLog2)
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  headroom:
                    default: []
                    description: The vendor's `pg_profile_lookup.ini`. A cable is rounded up to the next
                      row.
                    items:
                      properties:
                        speedGbps:
                          description: The port speed that the row is for.
                          maximum: 1600
                          minimum: 1
                          type: integer
                          format: int64
                        cableMeters:
                          description: The longest cable that it is for.
                          minimum: 1
                          type: integer
                          format: int64
                        size:
                          description: Bytes reserved per priority group.
                          maximum: 1099511627776
                          minimum: 0
                          type: integer
                          format: int64
                        xon:
                          description: The buffer depth at which the sender may resume.
                          maximum: 1099511627776
                          minimum: 0
                          type: integer
                          format: int64
                        xoff:
                          description: Headroom for what arrives after a pause is sent.
                          maximum: 1099511627776
                          minimum: 0
                          type: integer
                          format: int64
                        xonOffset:
                          maximum: 1099511627776
                          minimum: 0
                          type: integer
                          description: Hysteresis below the pause threshold.
                          format: int64
                        alphaLog2:
                          default: 0
                          description: The vendor's pause threshold.
                          maximum: 7
                          minimum: -8
                          type: integer
                          format: int64
                      required:
                      - speedGbps
                      - cableMeters
                      - size
                      - xon
                      - xoff
                      type: object
                    maxItems: 512
                    type: array
                  formula:
                    properties:
                      cellBytes:
                        description: The unit in which the buffer is allocated.
                        maximum: 4096
                        minimum: 1
                        type: integer
                        format: int64
                      pipelineKib:
                        description: The ASIC's own latency, as KiB.
                        maximum: 4096
                        minimum: 0
                        type: integer
                        format: int64
                      tileBytesPerGbps:
                        default: 0
                        description: The delay between the tiles of a multi-die ASIC.
                        maximum: 1000
                        minimum: 0
                        type: integer
                        format: int64
                      marginKib:
                        default: 0
                        description: 'Added to every headroom: 18 on Spectrum-6.'
                        maximum: 4096
                        minimum: 0
                        type: integer
                        format: int64
                      portSharedBytes:
                        maximum: 1099511627776
                        minimum: 0
                        type: integer
                        description: The most that one port may take from the headroom pool.
                        format: int64
                    required:
                    - cellBytes
                    - pipelineKib
                    type: object
                    description: NVIDIA's headroom formula, used for a cable that no row covers.
                  oversubscription:
                    default: 8
                    description: How many times the ports' total headroom may exceed the headroom pool.
                    maximum: 1000
                    minimum: 1
                    type: integer
                    format: int64
                type: object
                description: Pools, shares and headroom.
              ports:
                description: Every front-panel port.
                items:
                  properties:
                    name:
                      description: SONiC's name for the port.
                      maxLength: 15
                      pattern: ^Ethernet[0-9]+$
                      type: string
                    lanes:
                      description: Its SerDes lanes.
                      items:
                        type: integer
                        format: int64
                      maxItems: 16
                      minItems: 1
                      type: array
                    alias:
                      maxLength: 128
                      minLength: 1
                      type: string
                      description: The name on the front panel.
                    index:
                      maximum: 65535
                      minimum: 0
                      type: integer
                      description: The number of its transceiver cage.
                      format: int64
                    speedGbps:
                      maximum: 1600
                      minimum: 1
                      type: integer
                      description: Its default speed. If unset, each Switch must give the speed.
                      format: int64
                    fec:
                      enum:
                      - rs
                      - fc
                      - none
                      type: string
                      description: Its forward error correction.
                    asic:
                      default: 0
                      description: The ASIC that it belongs to, on a line card with several.
                      maximum: 15
                      minimum: 0
                      type: integer
                      format: int64
                    core:
                      maximum: 7
                      minimum: 0
                      type: integer
                      description: 'The core of a VOQ ASIC that serves it: `core_id` in `port_config.ini`.'
                      format: int64
                    corePort:
                      maximum: 65535
                      minimum: 0
                      type: integer
                      description: 'Its number on that core: `core_port_id`.'
                      format: int64
                  required:
                  - name
                  - lanes
                  type: object
                maxItems: 1024
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              innerPorts:
                default: []
                description: A VOQ system's inband and recirculation ports.
                items:
                  properties:
                    name:
                      description: "`Ethernet-IB\u2026` carries routing between ASICs, and `Ethernet-Rec\u2026\
                        ` recirculates."
                      maxLength: 15
                      pattern: ^Ethernet-(IB|Rec)[0-9]+$
                      type: string
                    lanes:
                      description: Its SerDes lanes.
                      items:
                        type: integer
                        format: int64
                      maxItems: 16
                      minItems: 1
                      type: array
                    alias:
                      maxLength: 128
                      minLength: 1
                      type: string
                      description: The name on the front panel.
                    index:
                      maximum: 65535
                      minimum: 0
                      type: integer
                      description: The number of its transceiver cage.
                      format: int64
                    speedGbps:
                      maximum: 1600
                      minimum: 1
                      type: integer
                      description: Its default speed. If unset, each Switch must give the speed.
                      format: int64
                    fec:
                      enum:
                      - rs
                      - fc
                      - none
                      type: string
                      description: Its forward error correction.
                    asic:
                      default: 0
                      description: The ASIC that it belongs to, on a line card with several.
                      maximum: 15
                      minimum: 0
                      type: integer
                      format: int64
                    core:
                      maximum: 7
                      minimum: 0
                      type: integer
                      description: 'The core of a VOQ ASIC that serves it: `core_id` in `port_config.ini`.'
                      format: int64
                    corePort:
                      maximum: 65535
                      minimum: 0
                      type: integer
                      description: 'Its number on that core: `core_port_id`.'
                      format: int64
                  required:
                  - name
                  - lanes
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            required:
            - hwsku
            - ruleBudget
            - buffers
            - ports
            type: object
          status:
            properties:
              observedGeneration:
                description: The generation that the conditions describe.
                type: integer
                format: int64
              conditions:
                description: '`Ready`, with `Reconciling` or `Stalled` while it is false.'
                items:
                  properties:
                    type:
                      type: string
                    status:
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      type: integer
                      format: int64
                    lastTransitionTime:
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
            type: object
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: trafficprofiles.railwright.dev
spec:
  group: railwright.dev
  scope: Cluster
  names:
    kind: TrafficProfile
    plural: trafficprofiles
    singular: trafficprofile
    shortNames:
    - rwprofile
    categories:
    - railwright
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Class
      type: string
      jsonPath: .spec.class
      priority: 0
    - name: Precedence
      type: integer
      jsonPath: .spec.precedence
      priority: 0
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
      priority: 0
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
      priority: 0
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
      priority: 0
    schema:
      openAPIV3Schema:
        description: The traffic class and tuning that a kind of job needs from the fabric.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              description:
                maxLength: 256
                type: string
                description: The jobs that it is for.
              class:
                description: The Fabric's class that carries the job's traffic.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              precedence:
                default: 0
                description: Of the jobs on a leaf, the highest precedence sets the tuning, and then the
                  oldest.
                maximum: 1000000
                minimum: 0
                type: integer
                format: int64
              collective:
                enum:
                - AllReduce
                - AllGather
                - ReduceScatter
                - AllToAll
                type: string
                description: The job's dominant collective. It changes no switch's configuration.
              ecn:
                properties:
                  min:
                    description: 'Queue depth where marking starts: time at line rate (`20us`) or bytes
                      (`800k`, `1Mi`).'
                    minimum: 0
                    pattern: ^([0-9]{1,10}(?:\.[0-9]+)?)(k|M|Ki|Mi|ns|us|ms)?$
                    x-kubernetes-int-or-string: true
                  max:
                    description: Queue depth from which every packet is marked.
                    minimum: 0
                    pattern: ^([0-9]{1,10}(?:\.[0-9]+)?)(k|M|Ki|Mi|ns|us|ms)?$
                    x-kubernetes-int-or-string: true
                  markPercent:
                    default: 5
                    description: Share of packets marked just below `max`.
                    maximum: 100
                    minimum: 1
                    type: integer
                    format: int64
                required:
                - min
                - max
                type: object
                description: ECN marking on the job's leaves. Defaults to the class's.
                x-kubernetes-validations:
                - message: min is above max; lower min or raise max
                  rule: 'isQuantity(string(self.min)) != isQuantity(string(self.max)) || (isQuantity(string(self.min))
                    ? !quantity(string(self.min)).isGreaterThan(quantity(string(self.max))) : duration(string(self.min))
                    <= duration(string(self.max)))'
              pfc:
                properties:
                  alphaLog2:
                    description: A port pauses its sender once it holds 2^alphaLog2 times the free shared
                      buffer.
                    maximum: 7
                    minimum: -8
                    type: integer
                    format: int64
                required:
                - alphaLog2
                type: object
                description: The pause threshold on the job's leaves. Defaults to the class's.
              loadBalancing:
                default:
                - Hash
                description: Load-balancing modes in order of preference. The intent's status shows the
                  one in use.
                items:
                  enum:
                  - Hash
                  - Flowlet
                  - Packet
                  type: string
                maxItems: 3
                minItems: 1
                type: array
              nic:
                properties:
                  queuePairs:
                    default: 1
                    description: Queue pairs per connection, as `NCCL_IB_QPS_PER_CONNECTION`.
                    maximum: 128
                    minimum: 1
                    type: integer
                    format: int64
                type: object
                description: NIC settings for the job's pods, unless a pod sets its own.
              spansSites:
                default: false
                description: Sizes NCCL's buffers for the longest round trip between sites, at a cost
                  in GPU memory.
                type: boolean
              incast:
                maximum: 16384
                minimum: 1
                type: integer
                description: Senders to one port in the ECN check. Defaults to the Fabric's, or an all-to-all's
                  peers.
                format: int64
              dcqcn:
                properties:
                  additiveMbps:
                    maximum: 100000
                    minimum: 1
                    type: integer
                    description: A sender's additive rate increase (R_AI). Defaults to a thousandth of
                      the port's speed.
                    format: int64
                  notificationMicroseconds:
                    default: 50
                    description: The minimum time between two cuts in a flow's rate.
                    maximum: 100000
                    minimum: 1
                    type: integer
                    format: int64
                  alphaMicroseconds:
                    default: 55
                    description: The time between two updates of a sender's estimate of congestion.
                    maximum: 100000
                    minimum: 1
                    type: integer
                    format: int64
                  increaseMicroseconds:
                    default: 55
                    description: The time without a notification after which a sender speeds up.
                    maximum: 100000
                    minimum: 1
                    type: integer
                    format: int64
                  increaseBytes:
                    default: 10000000
                    description: The bytes sent without a notification after which a sender speeds up.
                    maximum: 1000000000000
                    minimum: 10000
                    type: integer
                    format: int64
                  fastRecoverySteps:
                    default: 5
                    description: How many increases lead back to the old rate, before the additive ones
                      begin.
                    maximum: 31
                    minimum: 0
                    type: integer
                    format: int64
                  packetBytes:
                    default: 4096
                    description: The size of a full packet.
                    maximum: 9216
                    minimum: 256
                    type: integer
                    format: int64
                type: object
                description: How NICs react to ECN marks, for the ECN check only. Defaults to the Fabric's.
              sources:
                items:
                  properties:
                    field:
                      description: The field of the spec, such as `ecn` or `nic.queuePairs`.
                      maxLength: 63
                      minLength: 1
                      type: string
                    basis:
                      description: '`Published` by others for this use, `Measured` on your fabric, or
                        `Chosen` by judgement.'
                      enum:
                      - Published
                      - Measured
                      - Chosen
                      type: string
                    note:
                      description: Where it was published, how it was measured, or why it was chosen.
                      maxLength: 1024
                      minLength: 1
                      type: string
                  required:
                  - field
                  - basis
                  - note
                  type: object
                maxItems: 16
                type: array
                description: Where its figures come from.
            required:
            - class
            type: object
          status:
            properties:
              observedGeneration:
                description: The generation that the conditions describe.
                type: integer
                format: int64
              conditions:
                description: '`Ready`, with `Reconciling` or `Stalled` while it is false.'
                items:
                  properties:
                    type:
                      type: string
                    status:
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      type: integer
                      format: int64
                    lastTransitionTime:
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
            type: object
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tenants.railwright.dev
spec:
  group: railwright.dev
  scope: Cluster
  names:
    kind: Tenant
    plural: tenants
    singular: tenant
    shortNames:
    - rwtenant
    categories:
    - railwright
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Scope
      type: string
      jsonPath: .spec.scope
      priority: 0
    - name: Namespaces
      type: string
      jsonPath: .spec.namespaces
      priority: 0
    - name: Suspend
      type: boolean
      jsonPath: .spec.suspend
      priority: 1
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
      priority: 0
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
      priority: 0
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
      priority: 0
    schema:
      openAPIV3Schema:
        description: A party whose ports no other party may reach.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              namespaces:
                description: The namespaces whose jobs and intents belong to the tenant.
                items:
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 1024
                type: array
              profiles:
                default: []
                description: The TrafficProfiles that it may use. The first is its default.
                items:
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  type: string
                maxItems: 64
                type: array
              scope:
                description: '`Job` also isolates the tenant''s jobs from each other. A change affects
                  new jobs only.'
                enum:
                - Tenant
                - Job
                type: string
              suspend:
                default: false
                description: Holds its new jobs at the start gate. Running jobs are not affected.
                type: boolean
              fabrics:
                default: []
                description: 'Its prefixes, dedicated nodes and VRF on each fabric. Needs `scope: Tenant`.'
                items:
                  properties:
                    name:
                      description: The Fabric's name.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    prefixes:
                      default: []
                      description: One per IP version. Each granted port gets an address in it, so a leaf
                        needs one rule.
                      items:
                        maxLength: 43
                        type: string
                        x-kubernetes-validations:
                        - message: must be like 10.128.0.0/9
                          rule: isCIDR(self) && cidr(self) == cidr(self).masked()
                      maxItems: 2
                      type: array
                    nodes:
                      default: []
                      description: Nodes dedicated to the tenant even when idle, so that a job on them
                        changes no rule.
                      items:
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      maxItems: 32768
                      type: array
                    vrf:
                      maxLength: 15
                      pattern: ^Vrf[-A-Za-z0-9_]+$
                      type: string
                      description: The VRF that its ports join, where the Fabric's `isolation.backend`
                        is `Vrf`.
                    vlan:
                      maximum: 4094
                      minimum: 2
                      type: integer
                      description: 'The VLAN ID that carries its VRF between switches. Required with `underlay:
                        Managed`.'
                      format: int64
                  required:
                  - name
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              slurm:
                default: []
                description: Its accounts in each Slurm cluster. Their jobs' intents go in the first of
                  `namespaces`.
                items:
                  properties:
                    cluster:
                      description: The Slurm cluster's `ClusterName`, in lower case.
                      maxLength: 40
                      pattern: ^[a-z0-9]([-_a-z0-9]*[a-z0-9])?$
                      type: string
                    accounts:
                      description: Its accounts whose jobs belong to the tenant, in lower case. List each
                        sub-account too.
                      items:
                        maxLength: 255
                        pattern: ^[^A-Z\x00-\x1f]+$
                        type: string
                      maxItems: 4096
                      minItems: 1
                      type: array
                  required:
                  - cluster
                  - accounts
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - cluster
                x-kubernetes-list-type: map
            required:
            - namespaces
            type: object
            x-kubernetes-validations:
            - message: slurm needs a namespace for its jobs' intents
              rule: '!has(self.slurm) || size(self.slurm) == 0 || size(self.namespaces) > 0'
            - rule: has(self.scope) || !has(oldSelf.scope) || oldSelf.scope == "Tenant"
              message: 'leaving scope out would let the tenant''s jobs reach each other; put it back,
                or if that is meant, write scope: "Tenant"'
          status:
            properties:
              observedGeneration:
                description: The generation that the conditions describe.
                type: integer
                format: int64
              conditions:
                description: '`Ready`, with `Reconciling` or `Stalled` while it is false.'
                items:
                  properties:
                    type:
                      type: string
                    status:
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      type: integer
                      format: int64
                    lastTransitionTime:
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
            type: object
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: fabricintents.railwright.dev
spec:
  group: railwright.dev
  scope: Namespaced
  names:
    kind: FabricIntent
    plural: fabricintents
    singular: fabricintent
    shortNames:
    - rwintent
    categories:
    - railwright
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Fabric
      type: string
      jsonPath: .spec.fabric
      priority: 0
    - name: Profile
      type: string
      jsonPath: .status.profile
      priority: 0
    - name: Ports
      type: integer
      jsonPath: .status.ports
      priority: 0
    - name: Tuned
      type: string
      jsonPath: .status.conditions[?(@.type=="Tuned")].status
      priority: 0
    - name: Expected
      type: string
      jsonPath: .status.prediction.share
      priority: 1
    - name: Gate
      type: number
      jsonPath: .status.gateSeconds
      priority: 1
    - name: Owner
      type: string
      jsonPath: .status.owner
      priority: 1
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
      priority: 0
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
      priority: 0
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
      priority: 0
    schema:
      openAPIV3Schema:
        description: One job's claim on one fabric. The operator derives it from pods, or you write it.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              fabric:
                description: The Fabric whose ports are claimed.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
                x-kubernetes-validations:
                - message: cannot be changed; delete the object and create it again
                  rule: self == oldSelf
              profile:
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
                description: One of the tenant's TrafficProfiles. Defaults to the tenant's first.
              members:
                description: The nodes that must reach each other.
                items:
                  properties:
                    node:
                      description: A node that some Switch port names as its peer.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    nics:
                      items:
                        maxLength: 64
                        minLength: 1
                        type: string
                      maxItems: 64
                      minItems: 1
                      type: array
                      description: The NICs to claim. Defaults to all of the node's.
                    pods:
                      default: []
                      description: UIDs of the job's pods on this node. The operator fills it in.
                      items:
                        type: string
                      maxItems: 256
                      type: array
                    quarantine:
                      properties:
                        bootId:
                          default: ''
                          description: The node's boot ID when its pod was lost. A different boot ID ends
                            the quarantine.
                          maxLength: 128
                          type: string
                      type: object
                      description: Set if a lost pod may still be running, so that no other owner is given
                        its ports.
                    reserved:
                      type: boolean
                      description: Set by the operator while Kueue has assigned the node to the job, and
                        no pod is there yet.
                  required:
                  - node
                  type: object
                maxItems: 32768
                type: array
                x-kubernetes-list-map-keys:
                - node
                x-kubernetes-list-type: map
              workload:
                properties:
                  kind:
                    description: The workload's kind, such as `Job`.
                    type: string
                  name:
                    description: Its name, in the intent's namespace.
                    type: string
                  uid:
                    description: Its UID, since names are reused.
                    type: string
                required:
                - kind
                - name
                - uid
                type: object
                description: The job that the operator derived this intent from. Omit it in one that you
                  write.
              standing:
                enum:
                - Dedicated
                - Idle
                type: string
                description: 'Set by the operator on a static claim: a tenant''s dedicated nodes, or the
                  idle nodes.'
              slurm:
                properties:
                  cluster:
                    description: The Slurm cluster's `ClusterName`.
                    maxLength: 40
                    pattern: ^[a-z0-9]([-_a-z0-9]*[a-z0-9])?$
                    type: string
                    x-kubernetes-validations:
                    - message: cannot be changed; delete the object and create it again
                      rule: self == oldSelf
                  account:
                    description: The job's account, which the Tenant of the intent's namespace must list.
                    maxLength: 255
                    pattern: ^[^A-Z\x00-\x1f]+$
                    type: string
                    x-kubernetes-validations:
                    - message: cannot be changed; delete the object and create it again
                      rule: self == oldSelf
                  job:
                    description: The job's ID. Each component of a heterogeneous job, and each task of
                      an array, has one.
                    maximum: 4294967295
                    minimum: 1
                    type: integer
                    x-kubernetes-validations:
                    - message: cannot be changed; delete the object and create it again
                      rule: self == oldSelf
                    format: int64
                  restarts:
                    description: How many times the job had been requeued before this run.
                    maximum: 65535
                    minimum: 0
                    type: integer
                    x-kubernetes-validations:
                    - message: cannot be changed; delete the object and create it again
                      rule: self == oldSelf
                    format: int64
                  leader:
                    description: The ID of a heterogeneous job's first component, or else the job's own.
                    maximum: 4294967295
                    minimum: 1
                    type: integer
                    x-kubernetes-validations:
                    - message: cannot be changed; delete the object and create it again
                      rule: self == oldSelf
                    format: int64
                  prolog:
                    default: ''
                    description: Identifies the prolog that waits for the intent. It is removed before
                      the job starts.
                    maxLength: 64
                    type: string
                  offFabric:
                    default: ''
                    description: The hooks' `--off-fabric`, for the operator to check, since they cannot
                      read Switches.
                    type: string
                required:
                - cluster
                - account
                - job
                - restarts
                - leader
                type: object
                description: The Slurm job that it is for. Slurm's hooks set it, and list even nodes on
                  other fabrics.
            required:
            - fabric
            - members
            type: object
            x-kubernetes-validations:
            - message: workload cannot be changed
              rule: 'has(self.workload) ? has(oldSelf.workload) && self.workload == oldSelf.workload :
                !has(oldSelf.workload)'
            - message: slurm cannot be added or removed
              rule: has(self.slurm) == has(oldSelf.slurm)
          status:
            properties:
              observedGeneration:
                description: The generation that the conditions describe.
                type: integer
                format: int64
              conditions:
                description: '`Ready`, with `Reconciling` or `Stalled` while it is false.'
                items:
                  properties:
                    type:
                      type: string
                    status:
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      type: integer
                      format: int64
                    lastTransitionTime:
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              owner:
                description: The owner's name in the switches' rules. It is kept while any port is allocated.
                type: string
              holdings:
                description: 'The allocated ports: recorded before any rule refers to them, and kept until
                  revoked.'
                items:
                  properties:
                    switch:
                      description: The leaf.
                      type: string
                    ports:
                      description: 'Its ports. Above 16,384 in all, they are ranges with a step: `Ethernet[0-28:4,64]`.'
                      items:
                        type: string
                      type: array
                  required:
                  - switch
                  - ports
                  type: object
                type: array
              ports:
                description: How many ports the intent claims.
                type: integer
                format: int64
              claim:
                description: A digest of those ports, used to detect an edit elsewhere that removes some
                  of them.
                type: string
              profile:
                description: The TrafficProfile that it requests, by name or by default.
                type: string
              loadBalancing:
                description: The load-balancing mode of its leaves.
                type: string
              sites:
                description: If it spans sites, the path between them and the kinds of parallelism that
                  suit it.
                type: string
              gateSeconds:
                type: number
                description: The longest that one of its pods waited, from being bound to passing the
                  start gate.
              prediction:
                properties:
                  share:
                    description: The expected share of the ideal bus bandwidth, such as `82%`. It is a
                      model's estimate.
                    type: string
                  collective:
                    description: 'The collective that was modelled: the profile''s, or else `AllReduce`.'
                    type: string
                  busBandwidth:
                    description: The expected bus bandwidth as nccl-tests defines it, such as `310 GB/s`.
                    type: string
                  bottleneck:
                    description: The expected bottleneck.
                    type: string
                  advice:
                    description: The change that would help most.
                    type: string
                type: object
                description: Its predicted speed beside the other jobs. It is written later, and delays
                  no pod.
              planes:
                description: What the other planes' leaders report, while the fabric is split over several
                  replicas.
                items:
                  properties:
                    plane:
                      description: The plane.
                      type: integer
                      format: int64
                    observedGeneration:
                      description: The generation that this report is for.
                      type: integer
                      format: int64
                    agreement:
                      description: Names the term of the plane's leader. No pod is released on an earlier
                        term's report.
                      type: string
                    ready:
                      properties:
                        state:
                          description: Whether it holds, soon will, or needs action.
                          enum:
                          - Ready
                          - Reconciling
                          - Stalled
                          type: string
                        reason:
                          description: As in the intent's own conditions.
                          type: string
                        message:
                          description: As in the intent's own conditions.
                          type: string
                      required:
                      - state
                      - reason
                      type: object
                      description: The plane's part of the `Ready` condition.
                    tuned:
                      properties:
                        state:
                          description: Whether it holds, soon will, or needs action.
                          enum:
                          - Ready
                          - Reconciling
                          - Stalled
                          type: string
                        reason:
                          description: As in the intent's own conditions.
                          type: string
                        message:
                          description: As in the intent's own conditions.
                          type: string
                      required:
                      - state
                      - reason
                      type: object
                      description: The plane's part of the `Tuned` condition.
                    startable:
                      description: The members whose waiting pods may start, written as in `held`.
                      type: string
                    held:
                      description: The members that the plane does not let start.
                      items:
                        properties:
                          members:
                            description: 'Positions in `spec.members`, as ranges with a step: `0-7:1,12`.'
                            type: string
                          why:
                            properties:
                              state:
                                description: Whether it holds, soon will, or needs action.
                                enum:
                                - Ready
                                - Reconciling
                                - Stalled
                                type: string
                              reason:
                                description: As in the intent's own conditions.
                                type: string
                              message:
                                description: As in the intent's own conditions.
                                type: string
                            required:
                            - state
                            - reason
                            type: object
                            description: Why their pods must not start.
                          exposed:
                            description: Whether a release that they already have must be withdrawn.
                            type: boolean
                        required:
                        - members
                        - why
                        type: object
                      type: array
                    ports:
                      description: How many ports the intent claims in the plane.
                      type: integer
                      format: int64
                    loadBalancing:
                      description: The load-balancing mode of its leaves in the plane.
                      type: string
                    counters:
                      properties:
                        ports:
                          description: The ports that were counted.
                          type: integer
                          format: int64
                        seconds:
                          description: How long the job held them.
                          type: number
                        coverage:
                          description: The share of that time that was counted.
                          type: number
                        counts:
                          description: The totals of bytes, pauses, marks, drops, errors and storms.
                          items:
                            type: integer
                            format: int64
                          type: array
                        peakQueueBytes:
                          type: integer
                          description: The deepest that a lossless queue has been.
                          format: int64
                        isShared:
                          description: Whether another job also used some of the ports.
                          type: boolean
                        lacksDrops:
                          description: Whether one of the leaves does not count all drops.
                          type: boolean
                      required:
                      - ports
                      - seconds
                      - coverage
                      - counts
                      type: object
                      description: The job's totals in the plane, once it has ended.
                  required:
                  - plane
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - plane
                x-kubernetes-list-type: map
              slurm:
                properties:
                  mayStart:
                    description: Whether the start gate would release a pod on each of the job's nodes.
                    type: boolean
                  whyHeld:
                    description: If not, the reason and its message.
                    type: string
                  uncabled:
                    description: The positions in `members` of the nodes that are not on this fabric,
                      as in `0-6:1,9`.
                    type: string
                  cabledOffFabric:
                    description: The nodes of `spec.slurm.offFabric` that are cabled to this fabric, as
                      a host list.
                    type: string
                  nccl:
                    description: NCCL's variables for the job's tasks, each as `NAME=VALUE`.
                    items:
                      type: string
                    type: array
                type: object
                description: What a Slurm job's prolog waits for.
            type: object
