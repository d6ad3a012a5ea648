"""Leads a fabric: serves its own shard, and does what is done once for the whole fabric."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import ExitStack
from typing import NoReturn

from railwright.k8s.store import INTENT, Stored
from railwright.k8s.transport import Conflict, KubeError
from railwright.k8s.work_queue import RETRY_SECONDS
from railwright.operator.controller import Services, ShardController, listening
from railwright.operator.kueue.admission import WorkloadAdmission
from railwright.operator.metrics import Reading
from railwright.operator.reconcilers.fabric_status import FabricStatus
from railwright.operator.reconcilers.gate import Gate
from railwright.operator.reconcilers.gate_conditions import GateConditions
from railwright.operator.reconcilers.gate_coverage import GateCoverage
from railwright.operator.reconcilers.intent_status import FabricIntents
from railwright.operator.reconcilers.job_intents import JobIntents
from railwright.operator.reconcilers.node_taints import NodeTaints
from railwright.operator.reconcilers.revocation import spared_owners
from railwright.operator.reconcilers.run_reports import ReportedRuns
from railwright.operator.reconcilers.static_intents import StaticIntents
from railwright.operator.shards.intent_reports import OtherPlanes
from railwright.operator.shards.shard import Shard
from railwright.topology.edit import FabricEdit
from railwright.topology.inventory import Inventory
from railwright.topology.topology import Topology

log = logging.getLogger(__name__)


class FabricController(ShardController):
    _runs: ReportedRuns

    def __init__(self, shard: Shard, services: Services) -> None:
        super().__init__(shard, services)
        fabric, planner, priority = shard.fabric, self.planner, services.priority
        store, workloads, other_planes = services.store, services.workloads, OtherPlanes(shard)
        self._job_intents = JobIntents(fabric, store, workloads, priority)
        self._static_intents = StaticIntents(fabric, store)
        self._runs = ReportedRuns(
            fabric,
            store,
            planner,
            self.monitor,
            priority,
            claim_of=self._claims.claim_of,
            other_planes=other_planes,
            on_summarised=lambda key: self._intents.work.add([key]),
        )
        self._conditions = GateConditions(
            fabric, store, workloads, planner, self._members, other_planes, self._job_intents
        )
        self._gate = Gate(
            self._conditions,
            store,
            workloads,
            services.metrics,
            priority,
            on_passed=self._runs.on_passed,
            requeue=lambda ref: self._intents.work.add([ref.key]),
        )
        self._job_intents.on_failure = self._gate.reconsider
        self._admission = WorkloadAdmission(
            services.kueue,
            self._conditions,
            self._claims,
            self.executor.started,
            priority,
            requeue=lambda key: self._intents.work.add([key]),
        )
        self._intents = FabricIntents(
            self._claims,
            self._members,
            priority,
            self._bypasses,
            self._gate,
            self._runs,
            self._admission.nodes.on_condition,
        )
        self._coverage = GateCoverage(fabric, store, workloads, self._outdate_status, priority)
        self._taints = NodeTaints(
            fabric, store, workloads.nodes, self._outdate_status, has_webhook=services.has_webhook
        )
        self._status = FabricStatus(
            shard,
            store,
            planner,
            self._switches,
            self._approver,
            self.executor.turn,
            priority,
            self._coverage,
            self._taints,
        )

    def _listen(self, stack: ExitStack) -> None:
        workloads = self._services.workloads
        for listener in (self._job_intents.on_pod, self._gate.on_pod, self._coverage.on_pod):
            stack.enter_context(listening(workloads.listeners, listener))
        stack.enter_context(listening(workloads.nodes.listeners, self._on_node))
        stack.enter_context(listening(self._services.kueue.listeners, self._admission.on_workload))
        stack.enter_context(self._services.node_labels.serving(self.shard.fabric))
        for stored in self._store.intents(self.shard.fabric):
            self._job_intents.on_intent(stored)
            self._taints.on_intent(stored)

    def _start_serving(self, group: asyncio.TaskGroup) -> None:
        for work in (self._job_intents.work, self._static_intents.work, self._gate.work):
            group.create_task(work.run())
        group.create_task(self._admission.run())
        if self.shard.is_split:
            group.create_task(self._follow_planes())

    def _start_reporting(self, group: asyncio.TaskGroup) -> None:
        group.create_task(self._gate.withdrawals.run())
        group.create_task(self._taints.taints.work.run())
        group.create_task(self._coverage.work.run())

    async def _follow_planes(self) -> NoReturn:
        """A plane's report starts or ceases to count when its Lease changes, or runs out."""
        shard, before = self.shard, None
        while True:
            whole = self.planner.topology.whole
            agreements = [*map(shard.agreement_of, shard.other_planes(whole))]
            dissenters = shard.dissenters(shard.layout)
            now = agreements, shard.unled_planes(whole), dissenters, shard.leases.lapses
            if now != before:
                before = now
                self._gate.reconsider()
                self._intents.reconsider_starting()
                self._outdate_status()
            await shard.leases.changed()

    async def _prepare(self, inventory: Inventory, edit: FabricEdit) -> frozenset[str]:
        await self._job_intents.settle(inventory, edit)
        self._static_intents.topology_changed(inventory)
        await self._static_intents.work.drain()
        while True:
            try:
                return await spared_owners(self.shard.fabric, self._store, inventory, edit)
            except KubeError as error:
                level = logging.DEBUG if isinstance(error, Conflict) else logging.WARNING
                log.log(level, "Will retry: %s", error)
                await asyncio.sleep(RETRY_SECONDS / 10)

    def _topology_changed(self, inventory: Inventory, part: Topology, edit: FabricEdit) -> None:
        super()._topology_changed(inventory, part, edit)
        self._taints.topology_changed(inventory)
        self._coverage.topology_changed(inventory, edit)
        self._conditions.topology_changed(inventory)
        self._gate.topology_changed(edit)

    def _readings(self) -> Iterator[Reading]:
        yield from super()._readings()
        yield Reading("leader", 1)
        yield Reading("pods_held", len(self._gate.held))
        yield Reading("pods_ungated", len(self._coverage.ungated))
        yield Reading("nodes_quarantined", len(self._taints.quarantined))

    def _on_change(self, stored: Stored | None) -> None:
        is_intent = stored and stored.ref.kind == INTENT.kind and stored.fabric == self.shard.fabric
        if stored and is_intent:
            self._job_intents.on_intent(stored)
            self._static_intents.on_intent(stored)
            self._taints.on_intent(stored)
            intent = self._store.intent(stored.ref)
            if intent and intent.has_ended and intent.status.owner in self.planner.goal.spared:
                self._outdated.set()  # The paused revocation may affect no job now.
        super()._on_change(stored)
        if stored and is_intent:
            self._admission.nodes.on_intent(stored.ref.key)

    def _on_node(self, name: str, may_rematch: bool) -> None:
        self._job_intents.on_node(name, may_rematch)
        self._taints.on_node(name, may_rematch)
        if may_rematch:
            self._gate.reconsider()

    def _reconsider(self) -> None:
        self._gate.reconsider()
        super()._reconsider()

    def _on_unread_leaves(self) -> None:
        self._gate.reconsider()
        super()._on_unread_leaves()
