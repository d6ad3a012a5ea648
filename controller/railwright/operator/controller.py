"""Serves one fabric while this process holds its Lease."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NoReturn, TypeVar

from railwright.common.errors import UserError
from railwright.executor.connections import Connections
from railwright.executor.events import BatchEnded, Event, Read, Sending
from railwright.executor.executor import Executor, token_from_clock
from railwright.executor.history import undo_of
from railwright.executor.priority import Priority
from railwright.executor.shared import Timing
from railwright.k8s.secrets import CredentialSource, MacsecSource, SecretStateStore
from railwright.k8s.store import INTENT, Store, Stored
from railwright.k8s.transport import Conflict, KubeError
from railwright.k8s.work_queue import RETRY_SECONDS
from railwright.operator.metrics import Metrics, Reading
from railwright.operator.reconcilers.gate import Gate
from railwright.operator.reconcilers.gate_conditions import GateConditions
from railwright.operator.reconcilers.intents import Intents
from railwright.operator.reconcilers.job_intents import JobIntents
from railwright.operator.reconcilers.node_labels import NodeLabels
from railwright.operator.reconcilers.revocation import spared_owners
from railwright.operator.reconcilers.rollout_approval import RolloutApprover
from railwright.operator.reconcilers.runs import Runs
from railwright.operator.reconcilers.static_intents import StaticIntents
from railwright.operator.reconcilers.switches import Switches
from railwright.operator.sources.workloads import Workloads
from railwright.planner.planner import Planner
from railwright.planner.static.compiled import Goal
from railwright.planner.static.reversal import Undo
from railwright.sonic.credentials import Credentials
from railwright.telemetry.monitor import Monitor
from railwright.topology.inventory import Inventory
from railwright.topology.topology import Topology

log = logging.getLogger(__name__)

T = TypeVar("T")


@dataclass(frozen=True)
class Settings:
    namespace: str = "railwright-system"
    """Where the Leases and the switches' stored state are kept."""
    lease_seconds: float = 15
    timing: Timing = field(default_factory=Timing)
    on_event: Callable[[Event], None] = lambda _: None
    fabrics: Collection[str] = ()
    """The Fabrics to serve. If empty, all are served."""


class FabricController:
    def __init__(
        self,
        fabric: str,
        store: Store,
        workloads: Workloads,
        settings: Settings,
        *,
        clean: bool,
        has_webhook: bool,
        metrics: Metrics,
        node_labels: NodeLabels,
        priority: Priority,
    ) -> None:
        """`clean` says that the last holder of the Lease left no Set in flight."""
        self._fabric = fabric
        self._store = store
        self._workloads = workloads
        self._settings = settings
        self._metrics = metrics
        self._node_labels = node_labels
        self._outdated = asyncio.Event()
        self._inventory = store.inventory
        topology = self._inventory.topologies[fabric]
        self.planner = planner = Planner(topology, operator=True, first_token=token_from_clock())
        """Other objects may only read it, and only on the event loop."""
        self._state_store = SecretStateStore(store.client, settings.namespace)
        self._macsec = MacsecSource(store.client)
        source = CredentialSource(store.client)

        def credentials() -> Awaitable[Credentials]:
            return source.get(planner.topology.fabric.spec)

        self.executor = Executor(
            planner,
            Connections(credentials, topology=lambda: planner.topology),
            self._state_store,
            self._on_event,
            inherited=() if clean else set(topology.forwarding_switches),
            timing=settings.timing,
            priority=priority,
        )
        self._job_intents = JobIntents(fabric, store, workloads, priority)
        self._static_intents = StaticIntents(fabric, store)
        self.monitor = Monitor(lambda: planner.topology, credentials, priority=priority)
        self._runs: Runs = Runs(
            fabric,
            store,
            planner,
            self.monitor,
            priority=priority,
            on_summarised=lambda key: self._intents.work.add([key]),
        )
        self._conditions = GateConditions(fabric, store, workloads, planner, self._job_intents)
        self._gate: Gate = Gate(
            self._conditions,
            store,
            workloads,
            metrics,
            priority,
            on_passed=self._runs.on_passed,
            requeue=lambda ref: self._intents.work.add([ref.key]),
        )
        self._job_intents.on_failure = self._gate.reconsider
        self._open_leaves = planner.open_leaves.version
        self._intents: Intents = Intents(
            fabric,
            store,
            self._inventory,
            planner,
            self._gate,
            self._runs,
            priority,
            self._wake,
            lambda: self._switches.proofs.bypasses,
        )
        status = store.status(topology.fabric.ref)
        approver = RolloutApprover(self.executor.batches, status, self._wake)
        self._switches: Switches = Switches(
            fabric, store, workloads, planner, approver, priority, has_webhook=has_webhook
        )
        self._switches.proofs.on_bypasses = self._intents.reconsider

    async def run(self) -> NoReturn:
        with (
            _listening(self._store.listeners, self._on_change),
            _listening(self._workloads.listeners, self._job_intents.on_pod),
            _listening(self._workloads.listeners, self._gate.on_pod),
            _listening(self._workloads.listeners, self._switches.coverage.on_pod),
            _listening(self._workloads.nodes.listeners, self._on_node),
            self._metrics.reading(self._fabric, self._readings),
            self._metrics.telemetry.reading(self._fabric, self.monitor),
            self._node_labels.serving(self._fabric),
        ):
            for stored in self._store.intents(self._fabric):
                self._job_intents.on_intent(stored)
                self._switches.on_intent(stored)
                self._runs.on_intent(stored.ref)
            # Write nothing until every claim is known: the Planner treats an absent claim as ended.
            await self._update_topology(self._inventory)
            async with asyncio.TaskGroup() as group:
                group.create_task(self.executor.run())
                for work in (self._job_intents.work, self._static_intents.work, self._gate.work):
                    group.create_task(work.run())
                group.create_task(self._report())
                group.create_task(self._follow_macsec_key())
                while True:
                    if self._store.inventory is self._inventory:
                        await self._outdated.wait()
                    self._outdated.clear()
                    self._inventory = self._store.inventory
                    if self._fabric in self._inventory.topologies:
                        await self._update_topology(self._inventory)

    def _readings(self) -> Iterator[Reading]:
        yield Reading("leader", 1)
        yield Reading("pods_held", len(self._gate.held))
        yield from self._switches.readings()

    async def _report(self) -> None:
        # Otherwise each restart would first tell every running job that it is not Ready.
        await self.executor.started.wait()
        async with asyncio.TaskGroup() as group:
            group.create_task(self._intents.work.run())
            group.create_task(self._gate.withdrawals.run())
            group.create_task(self._switches.work.run())
            group.create_task(self._switches.taints.work.run())
            group.create_task(self._switches.coverage.work.run())
            group.create_task(self._switches.proofs.work.run())
            group.create_task(self._runs.run())

    async def _update_topology(self, inventory: Inventory) -> None:
        await self._job_intents.settle(inventory)
        self._static_intents.topology_changed(inventory)
        await self._static_intents.work.drain()
        planner = self.planner
        topology = await self._with_macsec_key(inventory.topologies[self._fabric])
        goal = replace(await self._goal(topology), spared=await self._spared_owners(inventory))
        if topology.is_same_as(planner.topology) and goal == planner.goal:
            ended = dict.fromkeys(planner.allocator.claims)
            self._wake(planner.set_claims(ended | self._intents.claims(inventory)))
        else:
            # Compiling a large fabric takes longer than the Lease can wait for its renewal.
            prepared = await asyncio.to_thread(planner.prepare, topology, goal)
            planner.update_topology(topology, self._intents.claims(inventory), prepared, goal)
            self.executor.topology_changed()
        self._switches.topology_changed(inventory)
        self._conditions.topology_changed(inventory)
        self._gate.topology_changed()
        self._runs.topology_changed()

    async def _with_macsec_key(self, topology: Topology) -> Topology:
        macsec = topology.fabric.spec.long_haul.macsec
        return topology.with_macsec_key(await self._macsec.get(macsec)) if macsec else topology

    async def _follow_macsec_key(self) -> NoReturn:
        """Polls the MACsec Secret, so that no permission to watch Secrets is needed."""
        while True:
            await asyncio.sleep(self._settings.timing.reread)
            topology = self.planner.topology
            if (await self._with_macsec_key(topology)).macsec_key != topology.macsec_key:
                self._outdated.set()

    async def _spared_owners(self, inventory: Inventory) -> frozenset[str]:
        while True:
            try:
                return await spared_owners(self._fabric, self._store, inventory)
            except KubeError as error:
                level = logging.DEBUG if isinstance(error, Conflict) else logging.WARNING
                log.log(level, "Will retry: %s", error)
                await asyncio.sleep(RETRY_SECONDS / 10)

    async def _goal(self, topology: Topology) -> Goal:
        rollout, known = topology.fabric.spec.rollout.undo, self.planner.goal.undo
        if not rollout:
            return Goal()
        if known and known.rollout == rollout and not known.problem:
            return Goal(known)
        try:
            return Goal(await undo_of(rollout, self._state_store, topology.switches))
        except UserError as error:
            return Goal(Undo(rollout, problem=f"{error}; then set rollout.undo again"))

    def _on_change(self, stored: Stored | None) -> None:
        if stored is None:
            self._outdated.set()
        elif stored.ref.kind == INTENT.kind and stored.fabric == self._fabric:
            self._job_intents.on_intent(stored)
            self._static_intents.on_intent(stored)
            self._intents.on_intent(stored)
            self._switches.on_intent(stored)
            self._runs.on_intent(stored.ref)
            intent = self._store.intent(stored.ref)
            if not intent:
                self._conditions.overridden.discard(stored.ref.key)
            if intent and intent.has_ended and intent.status.owner in self.planner.goal.spared:
                self._outdated.set()  # The paused revocation may affect no job now.

    def _on_node(self, name: str, may_rematch: bool) -> None:
        self._job_intents.on_node(name, may_rematch)
        self._switches.on_node(name, may_rematch)
        if may_rematch:
            self._gate.reconsider()

    def _wake(self, switches: set[str]) -> None:
        self.executor.wake(switches)
        self._touched(switches)

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Read) and event.changed:
            self._touched({event.switch})
        elif isinstance(event, Sending):
            self._switches.on_sending(event.change)
        elif isinstance(event, BatchEnded):
            if event.unseen:
                log.warning("the health check did not see BGP from %s", ", ".join(event.unseen))
            # A pause, or a partner that is back, changes what the remaining switches wait for.
            self._touched(set(self.planner.configs.behind | event.batch.keys()))
        if self._open_leaves != self.planner.open_leaves.version:
            self._open_leaves = self.planner.open_leaves.version
            self._gate.reconsider()
            self._intents.reconsider()
        self._intents.work.add(self._conditions.overridden)
        self._metrics.count(self._fabric, event)
        self._settings.on_event(event)

    def _touched(self, switches: set[str]) -> None:
        if switches:
            self._intents.on_switches(switches)
            self._switches.touched(list(switches))


@contextmanager
def _listening(listeners: list[T], listener: T) -> Iterator[None]:
    listeners.append(listener)
    try:
        yield
    finally:
        listeners.remove(listener)
