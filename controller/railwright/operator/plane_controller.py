"""Serves one plane of a split fabric, behind the fabric's leader."""

import asyncio
from contextlib import ExitStack
from typing import NoReturn

from railwright.operator.controller import Services, ShardController, listening
from railwright.operator.reconcilers.fabric_status import PlaneStatus
from railwright.operator.reconcilers.revocation import recorded_spared_owners
from railwright.operator.reconcilers.runs import Runs
from railwright.operator.shards.plane_intents import PlaneIntents
from railwright.operator.shards.shard import Shard
from railwright.topology.edit import FabricEdit
from railwright.topology.inventory import Inventory
from railwright.topology.topology import Topology


class PlaneController(ShardController):
    _intents: PlaneIntents

    def __init__(self, shard: Shard, services: Services) -> None:
        super().__init__(shard, services)
        store, planner, priority = services.store, self.planner, services.priority
        self._runs = Runs(
            shard.fabric,
            store,
            planner,
            self.monitor,
            priority,
            claim_of=self._claims.claim_of,
        )
        self._intents = PlaneIntents(
            self._claims, self._members, priority, self._bypasses, self._runs
        )
        self._status = PlaneStatus(
            shard, store, planner, self._switches, self._approver, self.executor.turn, priority
        )

    def _listen(self, stack: ExitStack) -> None:
        workloads = self._services.workloads
        stack.enter_context(listening(workloads.listeners, self._intents.on_pod))
        for pod in workloads.pods.values():
            self._intents.on_pod(pod, has_gone=False)

    def _start_serving(self, group: asyncio.TaskGroup) -> None:
        group.create_task(self._follow_leader())

    def _topology_changed(self, inventory: Inventory, part: Topology, edit: FabricEdit) -> None:
        super()._topology_changed(inventory, part, edit)
        self._intents.reconsider_starting()  # Their reports name the last layout.

    async def _follow_leader(self) -> NoReturn:
        """Notices when the leader spares other owners, which it may do with no edit."""
        shard = self.shard
        while True:
            await shard.leases.changed()
            if not self._acted_on or shard.is_led_with(shard.layout, self.planner.goal.spared):
                continue
            spared = recorded_spared_owners(shard.fabric, self._store)
            if shard.is_led_with(shard.layout_of(self._acted_on), spared):
                self._outdated.set()

    async def _prepare(self, inventory: Inventory, edit: FabricEdit) -> frozenset[str] | None:
        """Waits until the leader has given running pods their intents, and paused any revocation.

        An edit that stops all writes needs neither, and takes effect even with no leader.
        """
        shard, topology = self.shard, inventory.topologies[self.shard.fabric]
        if self._has_claims and self.planner.topology.writable and not topology.writable:
            return self.planner.goal.spared
        while self._store.inventory is inventory:
            spared = recorded_spared_owners(shard.fabric, self._store)
            if shard.is_led_with(shard.layout_of(inventory), spared):
                await self._store.catch_up_with_intents()
                return spared
            await shard.leases.changed()
        return None
