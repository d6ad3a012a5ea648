image:
  # No image is published: build deploy/Dockerfile and push it to your registry.
  repository: railwright
  # The chart's appVersion if empty.
  tag: ""
  # Such as sha256:0123…, to be used in place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The image of the start gate, an init container. Pods pull it with their namespace's pull secrets.
gateImage:
  # Build deploy/gate.Dockerfile and push it. If empty, pods pull the operator's far larger image.
  repository: ""
  # The chart's appVersion if empty.
  tag: ""
  digest: ""

# Replicas are spread over the nodes. One serves each fabric, and a second keeps the webhook
# answering when the first dies.
replicas: 2
# Whether the replicas share each fabric's planes.
sharding: false
# text or json.
logFormat: json
# How long a crashed replica's fabrics or planes go unserved.
leaseSeconds: 15
extraArgs: []

# Secrets outside the release's namespace that a Fabric names, for credentials or MACsec, each as
# {namespace, name}. The operator can read no other Secret there.
credentialSecrets: []

# These three size each replica's requests for memory and CPU. With sharding, it has room for its
# share of the planes when another replica has died.
# How many switches all the Fabrics have together, or will have. 640 serve 16,384 GPUs.
expectedSwitches: 640
# The cabled ports of an average switch. Count each part of a port that is broken out.
portsPerSwitch: 128
# How many planes of equal size those switches form. If the planes differ in size, give the number
# of switches divided by the largest plane's, rounded down.
expectedPlanes: 1
# A request or a limit given here replaces that request. Memory also grows with the GPU pods, so no
# limit is set.
resources: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
podAnnotations: {}
podLabels: {}
# Where the platform assigns the ids, as OpenShift does, set the three to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}

webhook:
  port: 9443
  certificates:
    # Chart: made at installation, valid for ten years and kept by upgrades. Not for
    #   `helm template` or Argo CD, which would make new ones each time.
    # CertManager: issued and renewed by cert-manager.
    # Secret: you supply the Secret, with tls.crt, tls.key and ca.crt.
    source: Chart
    secretName: railwright-webhook
    # IP addresses to certify besides the Service's name.
    extraAddresses: []
    # For CertManager: an issuer that fills in ca.crt. If empty, the chart adds a private one.
    issuerRef: {}

# The dashboard is read-only, uses TLS, and requires a Kubernetes token with permission.
dashboard:
  enabled: true
  port: 8443
  # A Secret with tls.crt and tls.key that browsers trust. If empty, the webhook's is used.
  secretName: ""

metrics:
  # The probes, over plain HTTP.
  port: 8080
  # /metrics, with the webhook's certificate, for a token that may get that URL, as with the
  # ClusterRole railwright-metrics.
  tlsPort: 8444
  # If false, /metrics is on the probes' port instead, where any pod can read every tenant's jobs.
  requireToken: true
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  # Alerts, for the Prometheus Operator.
  prometheusRule:
    enabled: false
    labels: {}
  # A ConfigMap, for Grafana's sidecar.
  grafanaDashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}

crds:
  # Turn this off only if you apply deploy/crds.yaml yourself, before each upgrade.
  install: true

# Applies and checks the NICs' settings on each node.
hostAgent:
  enabled: false
  # The operator's image if empty.
  image: ""
  nodeSelector: {}
  tolerations: []
  resources: {}
  intervalSeconds: 60

slurm:
  # The ClusterName of each Slurm cluster, in lower case. Each gets a ServiceAccount for its hooks,
  # railwright-slurm-NAME, and a Secret of that name with its token.
  clusters: []
