"""Serves one shard, which is a whole fabric or one of its planes, while its Lease is held."""

import asyncio
import logging
import os
import socket
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import NoReturn, TypeVar

from railwright.common.errors import UserError
from railwright.executor.connections import Connections
from railwright.executor.events import BatchEnded, Event, PartnerChanged, Read, Sending, Sent
from railwright.executor.executor import Executor, token_from_clock
from railwright.executor.history import undo_of
from railwright.executor.priority import Priority
from railwright.executor.shared import Timing
from railwright.k8s.secrets import CredentialSource, MacsecSource, SecretStateStore
from railwright.k8s.store import INTENT, Store, Stored
from railwright.k8s.work_queue import keep_running
from railwright.operator.metrics import Metrics, Reading
from railwright.operator.reconcilers.fabric_status import PlaneStatus
from railwright.operator.reconcilers.intent_claims import IntentClaims
from railwright.operator.reconcilers.intents import Intents
from railwright.operator.reconcilers.member_conditions import MemberConditions
from railwright.operator.reconcilers.node_labels import NodeLabels
from railwright.operator.reconcilers.rollout_approval import RolloutApprover
from railwright.operator.reconcilers.runs import Runs
from railwright.operator.reconcilers.switches import Switches
from railwright.operator.shards.fabric_reports import PlaneReports
from railwright.operator.shards.replicas import Replicas
from railwright.operator.shards.shard import NewTermNeeded, Shard
from railwright.operator.shards.standby import CounterShares, StandbyReads
from railwright.operator.sources.kueue import Kueue
from railwright.operator.sources.workloads import Workloads
from railwright.planner.planner import Planner
from railwright.planner.static.compiled import Goal
from railwright.planner.static.reversal import Undo
from railwright.sonic.credentials import Credentials
from railwright.telemetry.monitor import Monitor
from railwright.topology.changes import Changes
from railwright.topology.edit import Edit, FabricEdit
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
    sharding: bool = False
    """Whether to share each fabric's planes with the other replicas that do."""
    identity: str = field(default_factory=lambda: f"{socket.gethostname()}-{os.getpid()}")


@dataclass(frozen=True)
class Services:
    """What all the controllers in a process share."""

    store: Store
    workloads: Workloads
    kueue: Kueue
    settings: Settings
    priority: Priority
    metrics: Metrics
    node_labels: NodeLabels
    replicas: Replicas
    has_webhook: bool


class ShardController(ABC):
    """A subclass makes `_intents`, `_runs` and `_status`, which differ for the fabric's leader."""

    _intents: Intents
    _runs: Runs
    _status: PlaneStatus

    def __init__(self, shard: Shard, services: Services) -> None:
        self.shard, self._services = shard, services
        self._store = store = services.store
        self._outdated, self._has_claims = asyncio.Event(), False
        self._inventory = store.inventory
        self._acted_on: Inventory | None = None
        """The last inventory, if every reconciler has been given it."""
        topology = shard.part_of(self._inventory.topologies[shard.fabric])
        self.planner = planner = Planner(topology, operator=True, first_token=token_from_clock())
        """Other objects may only read it, and only on the event loop."""
        self._state_store = SecretStateStore(store.client, services.settings.namespace)
        self._macsec = MacsecSource(store.client)
        source, priority = CredentialSource(store.client), services.priority

        def credentials() -> Awaitable[Credentials]:
            return source.get(planner.topology.fabric.spec)

        self.executor = Executor(
            planner,
            Connections(credentials, topology=lambda: planner.topology),
            self._state_store,
            self._on_event,
            inherited=() if shard.is_clean else set(topology.forwarding_switches),
            timing=services.settings.timing,
            priority=priority,
        )
        share = CounterShares(services.replicas).of_leader
        self.monitor = Monitor(
            lambda: planner.topology, credentials, priority=priority, share=share
        )
        self._standby_reads = StandbyReads(services.replicas, planner, self.executor.reread)
        self._claims = IntentClaims(shard, store, self._inventory, planner, self._wake)
        self._members = MemberConditions(shard.fabric, store, services.workloads, planner)
        self._open_leaves, self._unread_leaves = planner.open_leaves.version, 0
        self._switches = Switches(store, planner, priority, self._outdate_status)
        self._switches.proofs.on_bypasses = self._reconsider
        self._plane = shard.plane_in(topology.whole) if shard.is_split else None
        reports = PlaneReports(store.status(topology.fabric.ref), topology.whole)
        paused = reports.inherited_pause(self._plane, is_leader=shard.is_leader)
        self._approver = RolloutApprover(self.executor.batches, paused, self._wake)
        if shard.is_split:
            self.executor.turn.grant(False)
            self.executor.turn.on_change = self._outdate_status

    @property
    def is_rolling_out(self) -> bool:
        return self.executor.turn.state == "Running" or bool(self.planner.rollout_state.approved)

    async def run(self) -> NoReturn:
        metrics, labels = self._services.metrics, {"fabric": self.shard.fabric}
        labels |= {} if self._plane is None else {"plane": str(self._plane)}
        with ExitStack() as stack:
            stack.enter_context(listening(self._store.listeners, self._on_change))
            stack.enter_context(metrics.reading(labels, self._readings))
            stack.enter_context(metrics.telemetry.reading(labels, self.monitor))
            self._listen(stack)
            for stored in self._store.intents(self.shard.fabric):
                self._runs.on_intent(stored.ref)
            # Write nothing until every claim is known: the Planner treats an absent claim as ended.
            while not await self._update_topology(self._inventory):
                await self._next_inventory()
            async with asyncio.TaskGroup() as group:
                group.create_task(self.executor.run())
                self._start_serving(group)
                group.create_task(self._report())
                group.create_task(self._follow_macsec_key())
                while True:
                    await self._update_topology(await self._next_inventory())

    @abstractmethod
    def _listen(self, stack: ExitStack) -> None:
        """Starts to follow the caches, until `stack` is closed."""

    @abstractmethod
    def _start_serving(self, group: asyncio.TaskGroup) -> None: ...

    def _start_reporting(self, group: asyncio.TaskGroup) -> None:
        """Starts the work that must wait until every switch has been read."""
        return

    @abstractmethod
    async def _prepare(self, inventory: Inventory, edit: FabricEdit) -> frozenset[str] | None:
        """Makes it safe to act on an edit. Returns the owners to spare, or None after another."""

    def _readings(self) -> Iterator[Reading]:
        for plane in self.planner.topology.planes:
            yield Reading("shards", 1, (str(plane),))
        yield from self._switches.readings()

    async def _report(self) -> None:
        # Otherwise each restart would first tell every running job that it is not Ready.
        await self.executor.started.wait()
        async with asyncio.TaskGroup() as group:
            group.create_task(self._intents.work.run())
            group.create_task(self._switches.work.run())
            group.create_task(self._switches.proofs.work.run())
            group.create_task(self._status.work.run())
            group.create_task(self._runs.run())
            group.create_task(keep_running("Following the standbys", self._standby_reads.run))
            self._start_reporting(group)

    async def _next_inventory(self) -> Inventory:
        while True:
            if self._store.inventory is self._inventory:
                await self._outdated.wait()
            self._outdated.clear()
            self._inventory = self._store.inventory
            if self.shard.fabric in self._inventory.topologies:
                return self._inventory

    async def _update_topology(self, inventory: Inventory) -> bool:
        """Returns False if the resources were edited again while it waited for another shard."""
        planner, shard = self.planner, self.shard
        part = shard.part_of(inventory.topologies[shard.fabric])
        stops_writes = self._has_claims and planner.topology.writable and not part.writable
        if stops_writes and shard.gains(part):
            raise NewTermNeeded("its writes must stop before it can agree on new switches")
        last, self._acted_on = self._acted_on, None
        edit = Edit(None if last is inventory else last, inventory).of(shard.fabric)
        if (spared := await self._prepare(inventory, edit)) is None:
            return False
        layout = shard.layout_of(inventory)

        def is_outdated() -> bool:
            return self._store.inventory is not inventory

        if shard.gains(part) and not await shard.agree(layout, spared, is_outdated):
            self._outdated.set()
            return False
        if not self._has_claims:
            # Recorded ports are read only once, so not before every earlier writer has stopped.
            await self._store.catch_up_with_intents()
        topology = await self._with_macsec_key(part)
        goal = replace(await self._goal(topology), spared=spared)
        if not Changes(planner.topology, topology) and goal == planner.goal:
            ended = dict.fromkeys(planner.allocator.claims)
            self._wake(planner.set_claims(ended | self._intents.claims_under(inventory, edit)))
        else:
            # Compiling a large fabric takes longer than the Lease can wait for its renewal.
            prepared = await asyncio.to_thread(planner.prepare, topology, goal)
            claims = self._intents.claims_under(inventory, edit)
            dirty = planner.update_topology(topology, claims, prepared, goal)
            self.executor.topology_changed()
            self._wake(dirty)
            self._follow_open_leaves()
        self._has_claims = True
        self._topology_changed(inventory, part, edit)
        self._acted_on = inventory
        await shard.acts_on(part, layout, spared)
        return True

    def _topology_changed(self, inventory: Inventory, part: Topology, edit: FabricEdit) -> None:
        self._switches.topology_changed(inventory, part, edit)
        self._status.topology_changed(inventory)
        self._runs.topology_changed(edit)

    async def _with_macsec_key(self, topology: Topology) -> Topology:
        macsec = topology.fabric.spec.long_haul.macsec
        return topology.with_macsec_key(await self._macsec.get(macsec)) if macsec else topology

    async def _follow_macsec_key(self) -> NoReturn:
        """Polls the MACsec Secret, so that no permission to watch Secrets is needed."""
        while True:
            await asyncio.sleep(self._services.settings.timing.reread)
            topology = self.planner.topology
            if (await self._with_macsec_key(topology)).macsec_key != topology.macsec_key:
                self._outdated.set()

    async def _goal(self, topology: Topology) -> Goal:
        rollout, known = topology.fabric.spec.rollout.undo, self.planner.goal.undo
        if not rollout:
            return Goal()
        if known and known.rollout == rollout and not known.problem:
            return Goal(known)
        try:
            return Goal(await undo_of(rollout, self._state_store, topology.whole.switches))
        except UserError as error:
            return Goal(Undo(rollout, problem=f"{error}; then set rollout.undo again"))

    def _on_change(self, stored: Stored | None) -> None:
        if stored is None:
            self._outdated.set()
        elif stored.ref.kind != INTENT.kind:
            self._status.on_change(stored)
        elif stored.fabric == self.shard.fabric:
            if self._has_claims:
                self._intents.on_intent(stored)
            self._runs.on_intent(stored.ref)
            if not self._store.intent(stored.ref):
                self._members.overridden.discard(stored.ref.key)

    def _bypasses(self) -> str:
        return self._switches.proofs.bypasses

    def _outdate_status(self) -> None:
        self._status.outdate()

    def _reconsider(self) -> None:
        self._intents.reconsider()

    def _on_unread_leaves(self) -> None:
        self._intents.on_unread_leaves()

    def _wake(self, switches: set[str]) -> None:
        self.executor.wake(switches)
        self._touched(switches)

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Read) and event.changed:
            self._touched({event.switch})
        elif isinstance(event, PartnerChanged):
            self._touched(set(event.switches))
        elif isinstance(event, Sending):
            self._switches.on_sending(event.change)
        elif isinstance(event, Sent):
            self._standby_reads.on_sent(event.change.switch)
        elif isinstance(event, BatchEnded):
            if event.unseen:
                log.warning("the health check did not see BGP from %s", ", ".join(event.unseen))
            # A pause, or a partner that is back, changes what the remaining switches wait for.
            self._touched(set(self.planner.configs.behind | event.batch.keys()))
        self._follow_open_leaves()
        self._intents.work.add(self._members.overridden)
        self._services.metrics.count(self.shard.fabric, event)
        self._services.settings.on_event(event)

    def _follow_open_leaves(self) -> None:
        if self._open_leaves != self.planner.open_leaves.version:
            self._open_leaves = self.planner.open_leaves.version
            self._reconsider()
        if self._unread_leaves != self.planner.open_leaves.unread_version:
            self._unread_leaves = self.planner.open_leaves.unread_version
            self._on_unread_leaves()

    def _touched(self, switches: set[str]) -> None:
        if switches:
            self._intents.on_switches(switches)
            self._switches.touched(list(switches))


@contextmanager
def listening(listeners: list[T], listener: T) -> Iterator[None]:
    listeners.append(listener)
    try:
        yield
    finally:
        listeners.remove(listener)
