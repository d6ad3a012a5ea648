"""The reconcilers. Most have a `WorkQueue` named `work`, and `controller` wires them together.

Starting a job: `job_intents` and `static_intents` write FabricIntents, `intent_claims` resolves
them, `intents` records their ports, and `gate` releases each pod when `gate_conditions` allows.

Reporting: `switches` (with `proofs`, `gate_coverage` and `taints`), `node_labels`, and `runs` (with
`predictions`, `summaries` and `informational_status`).

Approvals: `rollout_approval` and `revocation`.

On every replica, leader or not: `housekeeping`, `pod_keeper`, and `deletions` with `recreation`.
"""
