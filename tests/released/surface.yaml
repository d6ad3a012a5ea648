scripts: [railwright, railwright-gate, kubectl-railwright]
entryPoints:
  nornir.plugins.inventory: [railwright]
commands:
  railwright:
    arguments: []
    options:
      --version: {takesValue: false, repeats: false, required: false, choices: ''}
  railwright validate:
    arguments: []
    options:
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright render:
    arguments: []
    options:
      --out: {takesValue: true, repeats: false, required: true, choices: ''}
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      --current: {takesValue: true, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright plan:
    arguments: []
    options:
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      --current: {takesValue: true, repeats: false, required: false, choices: ''}
      --yang: {takesValue: true, repeats: false, required: false, choices: ''}
      --undo: {takesValue: true, repeats: false, required: false, choices: ''}
      --state: {takesValue: true, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright apply:
    arguments: []
    options:
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      --prune: {takesValue: false, repeats: false, required: false, choices: ''}
      --allow-disruption: {takesValue: false, repeats: false, required: false, choices: ''}
      --take-over: {takesValue: false, repeats: false, required: false, choices: ''}
      --yang: {takesValue: true, repeats: false, required: false, choices: ''}
      --undo: {takesValue: true, repeats: false, required: false, choices: ''}
      --state: {takesValue: true, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright unmanage:
    arguments:
    - {takesValue: true, repeats: true, required: false, choices: '', name: switches}
    options:
      --all: {takesValue: false, repeats: false, required: false, choices: ''}
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      --dry-run: {takesValue: false, repeats: false, required: false, choices: ''}
      --allow-disruption: {takesValue: false, repeats: false, required: false, choices: ''}
      --take-over: {takesValue: false, repeats: false, required: false, choices: ''}
      --state: {takesValue: true, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright history:
    arguments:
    - {takesValue: true, repeats: true, required: false, choices: '', name: switches}
    options:
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      --diff: {takesValue: false, repeats: false, required: false, choices: ''}
      --last: {takesValue: true, repeats: false, required: false, choices: ''}
      --state: {takesValue: true, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright backup:
    arguments: []
    options:
      --out: {takesValue: true, repeats: false, required: true, choices: ''}
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright doctor:
    arguments: []
    options:
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright verify:
    arguments: []
    options:
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      --current: {takesValue: true, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright crds:
    arguments: []
    options: {}
  railwright design:
    arguments: []
    options:
      --gpus: {takesValue: true, repeats: false, required: true, choices: ''}
      --hwsku: {takesValue: true, repeats: false, required: true, choices: ''}
      --out: {takesValue: true, repeats: false, required: false, choices: ''}
      --force: {takesValue: false, repeats: false, required: false, choices: ''}
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --layout: {takesValue: true, repeats: false, required: false, choices: rail clos}
      --tiers: {takesValue: true, repeats: false, required: false, choices: ''}
      --planes: {takesValue: true, repeats: false, required: false, choices: ''}
      --oversubscription: {takesValue: true, repeats: false, required: false, choices: ''}
      --scheduling: {takesValue: true, repeats: false, required: false, choices: hash spray switch}
      --radix: {takesValue: true, repeats: false, required: false, choices: ''}
      --grow-to: {takesValue: true, repeats: false, required: false, choices: ''}
      --cable-meters: {takesValue: true, repeats: false, required: false, choices: ''}
      --gpus-per-node: {takesValue: true, repeats: false, required: false, choices: ''}
      --rails: {takesValue: true, repeats: false, required: false, choices: ''}
      --nic-gbps: {takesValue: true, repeats: false, required: false, choices: ''}
      --domain-gpus: {takesValue: true, repeats: false, required: false, choices: ''}
      --scale-up-links: {takesValue: true, repeats: false, required: false, choices: ''}
      --frontend: {takesValue: false, repeats: false, required: false, choices: ''}
      --frontend-hwsku: {takesValue: true, repeats: false, required: false, choices: ''}
      --frontend-oversubscription: {takesValue: true, repeats: false, required: false, choices: ''}
      --storage-ports: {takesValue: true, repeats: false, required: false, choices: ''}
      --storage-on: {takesValue: true, repeats: false, required: false, choices: backend frontend}
      --storage-share: {takesValue: true, repeats: false, required: false, choices: ''}
      --sites: {takesValue: true, repeats: false, required: false, choices: ''}
      --site-km: {takesValue: true, repeats: false, required: false, choices: ''}
      --site-oversubscription: {takesValue: true, repeats: false, required: false, choices: ''}
      --border-hwsku: {takesValue: true, repeats: false, required: false, choices: ''}
      --lossy-sites: {takesValue: false, repeats: false, required: false, choices: ''}
      --macsec-secret: {takesValue: true, repeats: false, required: false, choices: ''}
      --addresses: {takesValue: true, repeats: false, required: false, choices: ''}
      --node-prefix: {takesValue: true, repeats: false, required: false, choices: ''}
      --management-domain: {takesValue: true, repeats: false, required: false, choices: ''}
      --sonic-version: {takesValue: true, repeats: false, required: false, choices: 202505 202511 202605}
  railwright inspect:
    arguments: []
    options:
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      -n: {takesValue: true, repeats: false, required: false, choices: ''}
      --namespace: {takesValue: true, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright profiles:
    arguments:
    - {takesValue: true, repeats: false, required: false, choices: '', name: name}
    options:
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
  railwright ecn:
    arguments: []
    options:
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      --profile: {takesValue: true, repeats: true, required: false, choices: ''}
      --incast: {takesValue: true, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright predict:
    arguments:
    - {takesValue: true, repeats: false, required: false, choices: '', name: job}
    options:
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      --fabric: {takesValue: true, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --gpus: {takesValue: true, repeats: false, required: false, choices: ''}
      --nodes: {takesValue: true, repeats: true, required: false, choices: ''}
      --scatter: {takesValue: false, repeats: false, required: false, choices: ''}
      --profile: {takesValue: true, repeats: false, required: false, choices: ''}
      --collective: {takesValue: true, repeats: false, required: false, choices: ''}
      --queue-pairs: {takesValue: true, repeats: false, required: false, choices: ''}
      --size: {takesValue: true, repeats: false, required: false, choices: ''}
      --fail: {takesValue: true, repeats: true, required: false, choices: ''}
      --sweep: {takesValue: false, repeats: false, required: false, choices: ''}
      --storage-gbps: {takesValue: true, repeats: false, required: false, choices: ''}
      --storage-class: {takesValue: true, repeats: false, required: false, choices: ''}
      --scale-up-gbps: {takesValue: true, repeats: false, required: false, choices: ''}
      --gpus-per-node: {takesValue: true, repeats: false, required: false, choices: ''}
      --nic-spraying: {takesValue: false, repeats: false, required: false, choices: ''}
      --no-pxn: {takesValue: false, repeats: false, required: false, choices: ''}
      --seed: {takesValue: true, repeats: false, required: false, choices: ''}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright explain:
    arguments:
    - {takesValue: true, repeats: false, required: true, choices: '', name: job}
    options:
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      --fabric: {takesValue: true, repeats: false, required: false, choices: ''}
      --seconds: {takesValue: true, repeats: false, required: false, choices: ''}
      --current: {takesValue: true, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright check-benchmark:
    arguments:
    - {takesValue: true, repeats: false, required: true, choices: '', name: log}
    options:
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      --job: {takesValue: true, repeats: false, required: false, choices: ''}
      --fabric: {takesValue: true, repeats: false, required: false, choices: ''}
      --collective: {takesValue: true, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright host:
    arguments: []
    options: {}
  railwright host render:
    arguments: []
    options:
      --out: {takesValue: true, repeats: false, required: true, choices: ''}
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      --profile: {takesValue: true, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright host check:
    arguments: []
    options:
      --node: {takesValue: true, repeats: false, required: true, choices: ''}
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      --root: {takesValue: true, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright host apply:
    arguments: []
    options:
      --node: {takesValue: true, repeats: false, required: true, choices: ''}
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      --root: {takesValue: true, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright host networks:
    arguments: []
    options:
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright host agent:
    arguments: []
    options:
      --node: {takesValue: true, repeats: false, required: true, choices: ''}
      --namespace: {takesValue: true, repeats: false, required: false, choices: ''}
      --interval: {takesValue: true, repeats: false, required: false, choices: ''}
      --ready-file: {takesValue: true, repeats: false, required: false, choices: ''}
      --root: {takesValue: true, repeats: false, required: false, choices: ''}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright host index:
    arguments: []
    options:
      --namespace: {takesValue: true, repeats: false, required: false, choices: ''}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright status:
    arguments:
    - {takesValue: true, repeats: false, required: false, choices: '', name: fabric}
    options:
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright placement:
    arguments: []
    options:
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      --fabric: {takesValue: true, repeats: false, required: false, choices: ''}
      --for: {takesValue: true, repeats: false, required: false, choices: kueue volcano volcano-discovery}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright uninstall:
    arguments: []
    options:
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      --dry-run: {takesValue: false, repeats: false, required: false, choices: ''}
      -y: {takesValue: false, repeats: false, required: false, choices: ''}
      --yes: {takesValue: false, repeats: false, required: false, choices: ''}
      --keep-base: {takesValue: false, repeats: false, required: false, choices: ''}
      --allow-disruption: {takesValue: false, repeats: false, required: false, choices: ''}
      --state: {takesValue: true, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright isolation:
    arguments: []
    options: {}
  railwright isolation open:
    arguments:
    - {takesValue: true, repeats: false, required: true, choices: '', name: fabric}
    options:
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      -y: {takesValue: false, repeats: false, required: false, choices: ''}
      --yes: {takesValue: false, repeats: false, required: false, choices: ''}
      --state: {takesValue: true, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright isolation close:
    arguments:
    - {takesValue: true, repeats: false, required: true, choices: '', name: fabric}
    options:
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      --timeout: {takesValue: true, repeats: false, required: false, choices: ''}
      --prune: {takesValue: false, repeats: false, required: false, choices: ''}
      --allow-disruption: {takesValue: false, repeats: false, required: false, choices: ''}
      --take-over: {takesValue: false, repeats: false, required: false, choices: ''}
      --state: {takesValue: true, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright quarantine:
    arguments: []
    options: {}
  railwright quarantine release:
    arguments:
    - {takesValue: true, repeats: false, required: true, choices: '', name: node}
    options:
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      -y: {takesValue: false, repeats: false, required: false, choices: ''}
      --yes: {takesValue: false, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright operator:
    arguments: []
    options:
      --namespace: {takesValue: true, repeats: false, required: false, choices: ''}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
      --listen: {takesValue: true, repeats: false, required: false, choices: ''}
      --health-port: {takesValue: true, repeats: false, required: false, choices: ''}
      --webhook-port: {takesValue: true, repeats: false, required: false, choices: ''}
      --webhook-certs: {takesValue: true, repeats: false, required: false, choices: ''}
      --webhook-service: {takesValue: true, repeats: false, required: false, choices: ''}
      --webhook-url: {takesValue: true, repeats: false, required: false, choices: ''}
      --gate-image: {takesValue: true, repeats: false, required: false, choices: ''}
      --dashboard-port: {takesValue: true, repeats: false, required: false, choices: ''}
      --dashboard-certs: {takesValue: true, repeats: false, required: false, choices: ''}
      --dashboard-advertise: {takesValue: true, repeats: false, required: false, choices: ''}
      --private-metrics: {takesValue: false, repeats: false, required: false, choices: ''}
      --lease-seconds: {takesValue: true, repeats: false, required: false, choices: ''}
      --log-format: {takesValue: true, repeats: false, required: false, choices: text json}
  railwright demo:
    arguments: []
    options:
      --keep: {takesValue: false, repeats: false, required: false, choices: ''}
      --delays: {takesValue: false, repeats: false, required: false, choices: ''}
  railwright import:
    arguments: []
    options: {}
  railwright import platform:
    arguments:
    - {takesValue: true, repeats: false, required: true, choices: '', name: folder}
    options:
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
  railwright import switches:
    arguments:
    - {takesValue: true, repeats: false, required: false, choices: '', name: folder}
    options:
      --host: {takesValue: true, repeats: true, required: false, choices: ''}
      --ssh: {takesValue: false, repeats: false, required: false, choices: ''}
      --transport: {takesValue: true, repeats: false, required: false, choices: TLS InsecureSkipVerify InsecurePlaintext}
      --fabric: {takesValue: true, repeats: false, required: false, choices: ''}
      --sheet: {takesValue: true, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
  railwright import cabling:
    arguments:
    - {takesValue: true, repeats: false, required: true, choices: '', name: sheet}
    options:
      --hwsku: {takesValue: true, repeats: false, required: false, choices: ''}
      --fabric: {takesValue: true, repeats: false, required: false, choices: ''}
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
  railwright export:
    arguments: []
    options: {}
  railwright export cabling:
    arguments: []
    options:
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright lab:
    arguments: []
    options: {}
  railwright lab twin:
    arguments: []
    options:
      --out: {takesValue: true, repeats: false, required: false, choices: ''}
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      --current: {takesValue: true, repeats: false, required: false, choices: ''}
      --first-port: {takesValue: true, repeats: false, required: false, choices: ''}
      --delays: {takesValue: false, repeats: false, required: false, choices: ''}
      --load: {takesValue: true, repeats: false, required: false, choices: ''}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright lab generate:
    arguments: []
    options:
      --out: {takesValue: true, repeats: false, required: true, choices: ''}
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --from-cluster: {takesValue: false, repeats: false, required: false, choices: ''}
      --kind: {takesValue: true, repeats: false, required: false, choices: sonic-vm sonic-vs}
      --name: {takesValue: true, repeats: false, required: false, choices: ''}
      --image: {takesValue: true, repeats: false, required: false, choices: ''}
      --memory: {takesValue: true, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
      --kubeconfig: {takesValue: true, repeats: false, required: false, choices: ''}
      --context: {takesValue: true, repeats: false, required: false, choices: ''}
  railwright lab up:
    arguments:
    - {takesValue: true, repeats: false, required: true, choices: '', name: folder}
    options:
      --memory: {takesValue: true, repeats: false, required: false, choices: ''}
      --timeout: {takesValue: true, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
  railwright lab test:
    arguments:
    - {takesValue: true, repeats: false, required: false, choices: '', name: folder}
    options:
      -f: {takesValue: true, repeats: true, required: false, choices: ''}
      --file: {takesValue: true, repeats: true, required: false, choices: ''}
      --release: {takesValue: true, repeats: false, required: false, choices: ''}
      --only: {takesValue: true, repeats: true, required: false, choices: ''}
      --skip: {takesValue: true, repeats: true, required: false, choices: ''}
      --spare: {takesValue: true, repeats: false, required: false, choices: ''}
      --port: {takesValue: true, repeats: true, required: false, choices: ''}
      --host: {takesValue: true, repeats: true, required: false, choices: ''}
      --ssh: {takesValue: false, repeats: false, required: false, choices: ''}
      --transport: {takesValue: true, repeats: false, required: false, choices: TLS InsecureSkipVerify InsecurePlaintext}
      --yes: {takesValue: false, repeats: false, required: false, choices: ''}
      --state: {takesValue: true, repeats: false, required: false, choices: ''}
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
  railwright lab down:
    arguments:
    - {takesValue: true, repeats: false, required: true, choices: '', name: folder}
    options:
      -o: {takesValue: true, repeats: false, required: false, choices: text json}
      --output: {takesValue: true, repeats: false, required: false, choices: text json}
