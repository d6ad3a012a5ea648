"""Spreads a fabric's planes over the operator's replicas. See docs/explanation/sharding.md.

`replicas` counts the replicas and evens out their Leases. `shard` says which switches a Lease's
holder may write to. Each plane's holder tells the fabric's leader about jobs through
`intent_reports`, and about its switches and rollouts through `fabric_reports`.
`standby` and `divided_queue` share out the work that needs no Lease.
"""
