"""Follows each Workload that has one fabric's check, from its quota until its pods have come."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic
from typing import NoReturn

from railwright.api.reasons import UNENFORCED, Reason
from railwright.executor.priority import Priority, Rank
from railwright.k8s.work_queue import RETRY_SECONDS, WorkQueue, wait_at_most
from railwright.operator.kueue.check_states import (
    State,
    longest_hold,
    seconds_to_hold,
    shows,
    write_state,
)
from railwright.operator.kueue.obstacles import Obstacles
from railwright.operator.kueue.requests import Request, read_request
from railwright.operator.kueue.reserved_nodes import ReservedNodes
from railwright.operator.reconcilers.gate_conditions import EDITED, GateConditions
from railwright.operator.reconcilers.intent_claims import IntentClaims
from railwright.operator.sources.kueue import CheckState, Kueue, Reservation
from railwright.planner.model import Condition, Ready, Waiting
from railwright.planner.status.health import write_policy

log = logging.getLogger(__name__)

RECHECK_SECONDS = 2.0
"""How often to look at a waiting Workload. News of its own nodes is acted on at once."""
EXPLAIN_SECONDS = 3.0
"""How long a Workload waits before it is told why. Most pass sooner, and cost only one patch."""
PATIENCE_SECONDS = 60.0
"""How long a new leader keeps the nodes that were reserved, while Kueue's API cannot be read."""

_ADMITTED = Ready(Reason.VALID, "it was admitted before it had this check")
_OFF_FABRIC = Ready(Reason.VALID, "it does not use the fabric")
_NOT_ENFORCED = Ready(Reason.VALID, "the fabric does not enforce isolation")
_NO_OBSTACLE = Ready(Reason.VALID, "the fabric takes new jobs; its pods wait at the start gate")
_UNREAD = Waiting(Reason.PROGRESSING, "the switches are being read")


@dataclass
class _Wait:
    reservation: Reservation
    awaited: set[str]
    """The hostnames that are to be programmed, until they get their pods."""
    since: float = field(default_factory=monotonic)
    """When it was first seen, last passed its check, or got another node."""
    obstacle: tuple[Reason, float] | None = None
    """What it waits for, and since when."""
    request: Request | None = None


class WorkloadAdmission:
    def __init__(
        self,
        kueue: Kueue,
        gate: GateConditions,
        claims: IntentClaims,
        first_reads: asyncio.Event,
        priority: Priority,
        requeue: Callable[[str], None],
    ) -> None:
        self.work: WorkQueue[str] = WorkQueue(
            self._reconcile, Rank.RELEASE, priority, survives_bugs=True
        )
        self._kueue, self._gate, self._first_reads = kueue, gate, first_reads
        self._claims, self._job_intents = claims, gate.job_intents
        self._store, self._workloads = gate.store, gate.workloads
        self._obstacles = Obstacles(self._claims)
        self.nodes = ReservedNodes(claims, gate.workloads, gate.job_intents, requeue, self.work.add)
        self._waits: dict[str, _Wait] = {}
        self._inherited: set[tuple[str, str]] = set()
        """The namespace and name of each node that an earlier leader reserved."""

    def on_workload(self, uid: str) -> None:
        self.work.add([uid])

    async def run(self) -> NoReturn:
        intents = (self._store.intent(s.ref) for s in self._store.intents(self._gate.fabric))
        self._inherited = {
            (intent.ref.namespace or "", node)
            for intent in filter(None, intents)
            for node in intent.reserved_nodes
        }
        self.work.add(self._kueue.reservations)
        async with asyncio.TaskGroup() as group:
            group.create_task(self._take_over())
            await self.work.run()

    async def _take_over(self) -> None:
        """Lets go of the inherited nodes that no Workload has claimed."""
        await wait_at_most(PATIENCE_SECONDS, self._kueue.synced)
        await self._first_reads.wait()
        deadline = monotonic() + PATIENCE_SECONDS
        while self._inherited and monotonic() < deadline:
            self.work.add(self._kueue.reservations)
            if await self.work.drain():
                break
            await asyncio.sleep(RETRY_SECONDS)
        self._inherited.clear()
        self._job_intents.drop_inherited_reservations()
        self.work.add(uid for uid, wait in self._waits.items() if wait.obstacle)

    async def _reconcile(self, uid: str) -> None:
        self.work.cancel_timers(uid)
        reservation = self._kueue.reservations.get(uid)
        if not (reservation and self._kueue.checks_for(reservation, self._gate.fabric)):
            self._waits.pop(uid, None)
            self.nodes.release(uid)
            return
        wait = self._follow(reservation)
        if self._is_held(reservation):
            await self._decide(wait, await self._request(wait))
            return
        if wait.awaited:
            self._await_pods(wait, await self._request(wait))
        if wait.awaited:
            self.work.add_after(uid, RECHECK_SECONDS)
        else:
            self.nodes.release(uid)
        if pending := self._pending(reservation):
            await write_state(self._store.client, reservation, pending, "Ready", _ADMITTED)

    def _pending(self, reservation: Reservation) -> list[CheckState]:
        checks = self._kueue.checks_for(reservation, self._gate.fabric)
        return [check for check in checks if check.state == "Pending"]

    def _is_held(self, reservation: Reservation) -> bool:
        return bool(self._pending(reservation)) and not reservation.is_admitted

    def _follow(self, reservation: Reservation) -> _Wait:
        wait = self._waits.get(reservation.uid)
        if wait and wait.reservation is reservation:
            return wait
        hostnames, is_held = _hostnames(reservation), self._is_held(reservation)
        if not wait:
            awaited = hostnames if is_held else self._inherited_of(reservation)
            wait = self._waits[reservation.uid] = _Wait(reservation, awaited)
        last, wait.reservation = wait.reservation, reservation
        if (last.owners, last.pod_sets) != (reservation.owners, reservation.pod_sets):
            wait.request = None
        # Kueue replaces a failed node, and may choose the nodes only after every check has passed.
        added, was_held = hostnames - _hostnames(last), self._is_held(last)
        if added or is_held != was_held:
            wait.since, wait.obstacle = monotonic(), None
        wait.awaited = hostnames if is_held and not was_held else wait.awaited & hostnames | added
        return wait

    def _inherited_of(self, reservation: Reservation) -> set[str]:
        named, namespace = self._workloads.nodes.with_hostname, reservation.namespace
        hostnames = _hostnames(reservation) if self._inherited else ()
        return {name for name in hostnames if (namespace, named(name)) in self._inherited}

    async def _request(self, wait: _Wait) -> Request:
        reservation = wait.reservation
        if not wait.request:
            wait.request = await read_request(self._store.client, self._workloads, reservation)
        is_tenants = reservation.namespace in self._claims.inventory.tenants
        return wait.request.on(self._claims.whole.fabric.spec.workloads, is_tenants=is_tenants)

    def _to_reserve(self, wait: _Wait, request: Request) -> dict[str, str]:
        """Returns the Node of each awaited hostname whose ports can be programmed."""
        whole, nodes = self._claims.whole, self._workloads.nodes
        takes_whole_nodes = request.takes_whole_nodes(whole.fabric.spec.workloads)
        if not (whole.enforces and request.is_job_known and takes_whole_nodes):
            return {}
        named = ((name, nodes.with_hostname(name)) for name in request.hostnames & wait.awaited)
        return {name: node for name, node in named if node and nodes.host_of(node, whole)}

    def _await_pods(self, wait: _Wait, request: Request) -> None:
        """Keeps each node until its pod comes, the job has all its pods, or the time is up."""
        job, intent = request.job, self._job_intents.intent_for(request.job.id)
        taken = {member.node for member in intent.spec.members if member.pods} if intent else ()
        by_hostname = self._to_reserve(wait, request)
        nodes = {hostname: node for hostname, node in by_hostname.items() if node not in taken}
        claim = self._obstacles.resolve(job, intent).claim
        is_overdue = monotonic() - wait.since >= self._timeout
        is_over = is_overdue or self._job_intents.has_all_pods(job.id)
        wait.awaited = {*nodes} if claim and not is_over else set()
        if claim and wait.awaited:
            self.nodes.reserve(wait.reservation.uid, job, claim.owner, {*nodes.values()})

    @property
    def _timeout(self) -> float:
        return self._claims.whole.fabric.spec.gate.timeout_seconds

    async def _decide(self, wait: _Wait, request: Request) -> None:
        reservation, condition = wait.reservation, self._condition(wait, request)
        pending, state = self._pending(reservation), self._state(wait, request, condition)
        if state == "Pending":
            self.work.add_after(reservation.uid, RECHECK_SECONDS)
            is_early = monotonic() - wait.since < EXPLAIN_SECONDS
            if is_early or all(shows(check, condition) for check in pending):
                return
        await write_state(self._store.client, reservation, pending, state, condition)
        if state == "Retry":
            name, why = f"{reservation.namespace}/{reservation.name}", condition.message
            log.info("Workload %s goes back to its queue: %s: %s", name, condition.reason, why)

    def _state(self, wait: _Wait, request: Request, condition: Condition) -> State:
        if isinstance(condition, Ready):
            return "Ready"
        if not wait.obstacle or wait.obstacle[0] != condition.reason:
            wait.obstacle = condition.reason, monotonic()
        is_overdue = monotonic() - wait.since >= longest_hold(self._timeout)
        has_lasted = monotonic() - wait.obstacle[1] >= seconds_to_hold(condition, self._timeout)
        if not (has_lasted or is_overdue):
            return "Pending"
        if not self._job_intents.live_pods(request.job.id):
            return "Retry"
        # It adds to a running job, which an eviction may stop as a whole.
        if is_overdue:
            wait.awaited.clear()  # Its nodes are left to the start gate.
        return "Pending"

    def _condition(self, wait: _Wait, request: Request) -> Condition:
        uid, job, obstacles = wait.reservation.uid, request.job, self._obstacles
        resolution = obstacles.resolve(job, self._job_intents.intent_for(job.id))
        condition = self._without_ports(request, obstacles.of_tenant(job, resolution))
        nodes = {*self._to_reserve(wait, request).values()}
        if condition or not (nodes and resolution.claim):
            self.nodes.release(uid)
            return condition or obstacles.of_fabric() or _NO_OBSTACLE
        condition = self.nodes.reserve(uid, job, resolution.claim.owner, nodes)
        # Some of its leaves only observe or audit, and hold no pod.
        is_unenforced = condition.reason in UNENFORCED
        return Ready(condition.reason, condition.message) if is_unenforced else condition

    def _without_ports(self, request: Request, of_tenant: Condition | None) -> Condition | None:
        """Returns what decides a Workload before its ports are looked at, if anything does."""
        whole, store = self._claims.whole, self._store
        nodes = [self._workloads.nodes.with_hostname(name) for name in sorted(request.hostnames)]
        problem = next(filter(None, map(self._gate.node_problem, filter(None, nodes))), None)
        is_placed = request.is_placed and all(nodes) and not problem
        if is_placed and not any(map(whole.node_names.candidates, nodes)):
            return _OFF_FABRIC
        if not whole.gates:
            return _NOT_ENFORCED
        obstacle = of_tenant or problem or (write_policy(whole) if whole.enforces else None)
        if obstacle:
            is_current = store.is_at_rest and self._claims.inventory is store.inventory
            return obstacle if is_current else EDITED  # The edit may remove the obstacle.
        if not whole.enforces:
            return _NOT_ENFORCED
        return None if self._first_reads.is_set() else _UNREAD


def _hostnames(reservation: Reservation) -> set[str]:
    return {name for pod_set in reservation.pod_sets for name in pod_set.hostnames}
