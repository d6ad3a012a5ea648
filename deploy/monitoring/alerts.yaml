# Prometheus alerting rules, listed in docs/reference/metrics.md.
# Each aggregates over replicas, so that a failover does not restart an alert.
groups:
  - name: railwright-traffic
    rules:
      - alert: RailwrightPauseStorm
        expr: |
          max by (fabric, switch) (railwright_switch_stormed_queues) > 0
          or sum by (fabric, switch) (increase(railwright_switch_storms_total[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "The PFC watchdog has tripped on {{ $labels.switch }}."
          description: "It drops a queue's traffic while the peer keeps pausing. `railwright explain --from-cluster` on an affected job names the origin."
      - alert: RailwrightLosslessDrops
        expr: sum by (fabric, switch) (increase(railwright_switch_lossless_drops_total[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.switch }} is dropping lossless traffic."
          description: "Without a storm, look for a cable longer than its cableMeters, or a peer that ignores pauses."
      - alert: RailwrightJobPaused
        expr: |
          sum by (fabric, tenant, intent) (
            rate(railwright_job_pauses_sent_total[10m]) + rate(railwright_job_pauses_received_total[10m])
          ) / sum by (fabric, tenant, intent) (max by (fabric, plane, tenant, intent) (railwright_job_ports)) > 100
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.intent }} averages over 100 pause frames a second on each port."
          description: "ECN should slow senders before PFC does. Run `railwright explain {{ $labels.intent }} --from-cluster`."
      - alert: RailwrightLinkErrors
        expr: sum by (fabric, switch) (rate(railwright_switch_errors_total[10m])) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.switch }} counts frames with errors."
          description: "`show interfaces counters errors` on the switch names the port. Check its optics and cable."
      - alert: RailwrightIsolationDrops
        expr: sum by (fabric, switch) (rate(railwright_switch_rule_packets_total{rule="drop"}[10m])) > 10
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.switch }} keeps refusing traffic between hosts."
          description: "One of its hosts sends to a port that its owner does not hold. The rule cannot tell which."
  - name: railwright-operator
    rules:
      - alert: RailwrightIsolationBroken
        expr: max by (fabric) (railwright_switches{reason="IsolationBroken"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Someone changed the isolation of {{ $labels.fabric }}, and it is not repaired."
          description: "`railwright status` names the switches, and says why the repair fails."
      - alert: RailwrightIsolationOpen
        expr: max by (fabric) (railwright_switches{reason="IsolationOpen"}) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.fabric }} is open, so its tenants can reach each other."
          description: "Once the emergency is over, run `railwright isolation close {{ $labels.fabric }}`."
      - alert: RailwrightNotProved
        expr: max by (fabric, reason) (railwright_findings) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.fabric }} is not proved: {{ $labels.reason }}."
          description: "`railwright verify --from-cluster` names the switches, the entries and the fix."
      - alert: RailwrightNoLeader
        expr: max by (fabric) (max_over_time(railwright_leader[1h])) unless max by (fabric) (railwright_leader)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "No replica serves {{ $labels.fabric }}."
          description: "New jobs wait at the gate. Check the operator's pods and their logs, unless the Fabric was deleted."
      - alert: RailwrightGateStuck
        expr: |
          max by (fabric) (railwright_pods_held) > 0
          unless sum by (fabric) (increase(railwright_gate_seconds_count[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Pods wait for {{ $labels.fabric }}, and none is being released."
          description: "`kubectl get fabricintents -A` says what each waits for."
      - alert: RailwrightUngatedPods
        expr: max by (fabric) (railwright_pods_ungated) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} pods use {{ $labels.fabric }} and have no start gate."
          description: "They may start before their isolation. The Fabric's Gated condition names them."
      - alert: RailwrightGateSlow
        expr: histogram_quantile(0.9, sum by (fabric, le) (rate(railwright_gate_seconds_bucket[30m]))) > 60
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "One pod in ten waits over a minute for {{ $labels.fabric }}."
          description: "Look for a slow switch in railwright_set_seconds and the operator's log."
      - alert: RailwrightDrift
        expr: |
          max by (fabric) (railwright_switches{reason="Drifted"}) > 0
          or sum by (fabric) (increase(railwright_drift_repairs_total[1h])) > 3
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Something else writes to the switches of {{ $labels.fabric }}."
          description: "A repair is waiting for approval, or the drift keeps returning. The Switches' Events say what changed."
      - alert: RailwrightRuleBudget
        expr: max by (fabric, switch) (railwright_rules / railwright_rule_budget) > 0.8
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.switch }} holds {{ $value | humanizePercentage }} of its rule budget."
          description: "Jobs that do not fit will wait. Pack jobs on adjacent nodes, or give tenants prefixes."
      - alert: RailwrightTelemetryDown
        expr: sum by (fabric) (railwright_telemetry_switches{state=~"Failing|NoCounters"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "No counters come from {{ $value }} of the switches of {{ $labels.fabric }}."
          description: "No traffic alert can fire for them. railwright_switch_telemetry_up names them."
      - alert: RailwrightTelemetrySlow
        expr: max by (fabric) (railwright_telemetry_interval_seconds) > 300
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "The switches of {{ $labels.fabric }} are sampled too seldom for rates over ten minutes."
          description: "Raise the Fabric's telemetry.cpuPercent, or lower its telemetry.intervalSeconds."
