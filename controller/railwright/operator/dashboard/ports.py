"""Finds the tenants that hold each of a leaf's host ports."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Set

from railwright.api.intent import FabricIntent
from railwright.operator.dashboard import diffs
from railwright.operator.dashboard.snapshot import Snapshot
from railwright.planner.context import SwitchContext
from railwright.topology.cabling import PortId
from railwright.topology.owners import NO_OWNER, owner_for, tenant_of
from railwright.topology.port_holders import holders
from railwright.topology.topology import Topology

ByTenant = Mapping[str, Set[str]]
"""Port names."""


class PortHolders:
    """Uses the leaf's own rules if the leader has read them, and otherwise the intents."""

    def __init__(self, snapshot: Snapshot, topology: Topology) -> None:
        self._snapshot, self._topology = snapshot, topology
        self._names = {owner_for(t.name): t.name for t in snapshot.inventory.tenants.values()}
        self._by_intents: Mapping[str, ByTenant] | None = None
        claims = (claim for led in snapshot.led for claim in led.planner.allocator.claims.values())
        self._idle = {claim.owner for claim in claims if claim.standing == "Idle"}

    async def on(self, leaf: str) -> ByTenant:
        led, topology = self._snapshot.leader_of(leaf), self._topology
        if not topology.host_ports(leaf):
            return {}
        is_written = topology.mode_of(leaf) != "Observe"
        if led and is_written and (context := diffs.context_of(led.planner, leaf)):
            return self._by_rules(context)
        if self._by_intents is None:
            self._by_intents = await asyncio.to_thread(self._from_intents)
        return self._by_intents.get(leaf, {})

    def _by_rules(self, context: SwitchContext) -> ByTenant:
        allocator, leaf = context.allocator, context.switch
        hosts = {port.name for port in self._topology.host_ports(leaf)}
        by_owner = defaultdict[str, set[str]](set)
        for rule in context.view.isolation.configured():
            by_owner[rule.owner] |= rule.ports & hosts

        def is_at_work(owner: str, name: str) -> bool:
            claims = (allocator.claims[key] for key in allocator.claimants[PortId(leaf, name)])
            return any(claim.owner == owner and claim.standing != "Idle" for claim in claims)

        ports = defaultdict[str, set[str]](set)
        for owner, names in by_owner.items():
            if used := {n for n in names if owner not in self._idle or is_at_work(owner, n)}:
                ports[self._tenant(owner)] |= used
        return ports

    def _from_intents(self) -> Mapping[str, ByTenant]:
        ports: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for port, intent in holders(self._snapshot.wants(self._topology), self._topology).items():
            if tenant := self._tenant_of(intent):
                ports[port.switch][tenant].add(port.name)
        return ports

    def _tenant_of(self, intent: FabricIntent) -> str | None:
        """A running job keeps its owner when its namespace passes to another Tenant."""
        if (owner := intent.status.owner) and owner != NO_OWNER:
            return self._tenant(owner)
        return self._snapshot.tenant_of(intent.metadata.namespace)

    def _tenant(self, owner: str) -> str:
        return self._names.get(tenant_of(owner), tenant_of(owner))
