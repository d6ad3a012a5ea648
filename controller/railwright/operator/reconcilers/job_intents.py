"""Keeps one FabricIntent for each job that has pods on a fabric's nodes, or nodes reserved.

An intent has no owner reference, because isolation must outlive a job whose pods were left
running. It lists its pods' UIDs instead, so that an orphan stays with the job it came from.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Set
from time import monotonic

from railwright.api.base import Ref, as_name
from railwright.api.intent import (
    MOST_PODS,
    FabricIntent,
    FabricIntentSpec,
    Member,
    Quarantine,
    derived_suffix,
)
from railwright.api.reasons import Reason
from railwright.executor.priority import Priority, Rank
from railwright.k8s.kinds import Json
from railwright.k8s.store import INTENT, Store, Stored
from railwright.k8s.transport import KubeError
from railwright.k8s.work_queue import RETRY_SECONDS, WorkQueue
from railwright.operator.reconcilers.summaries import API_VERSION_ANNOTATION
from railwright.operator.sources import departures
from railwright.operator.sources.departures import Departures, PodState
from railwright.operator.sources.owners import Workload, WorkloadId
from railwright.operator.sources.pods import Pod
from railwright.operator.sources.workloads import Workloads
from railwright.operator.status import FINALIZER
from railwright.planner.model import Condition, Waiting
from railwright.topology.edit import FabricEdit
from railwright.topology.inventory import Inventory
from railwright.topology.topology import Topology
from railwright.workloads.templates import profile_named

log = logging.getLogger(__name__)

GATHER_SECONDS = 2.0
"""How long to wait for a job's next pod, since each time a job grows its leaves take two Sets.

A busy API server can pause for a second between one job's bindings.
"""
LONGEST_GATHER_SECONDS = 10.0
DEPARTURE_SECONDS = 1.0
"""How long to wait for a job's other pods to end too, since each time it shrinks costs a Set."""
_BURST_SECONDS = 0.05
"""How long to wait for more news of a job, when there is no telling how much is to come."""
_COUNT_SECONDS = 0.25
"""How often to look at a job that is still short of pods."""
_LONGEST_API_VERSION = 317
"""A pod's owner reference may give an API version of any length."""


class JobIntents:
    def __init__(self, fabric: str, store: Store, workloads: Workloads, priority: Priority) -> None:
        self.work: WorkQueue[WorkloadId] = WorkQueue(
            self._reconcile, Rank.RELEASE, priority, survives_bugs=True
        )
        self._fabric = fabric
        self._store = store
        self._workloads = workloads
        self._inventory = store.inventory
        self._departures = Departures(store.client, workloads)
        self._refs: dict[WorkloadId, Ref] = {}
        self._specs: dict[WorkloadId, FabricIntentSpec] = {}
        self._listed: dict[WorkloadId, set[str]] = {}
        self._listed_by: dict[str, WorkloadId] = {}
        self._gathering: dict[WorkloadId, tuple[float, int, float]] = {}
        """For each job: when its first pod arrived, how many have, and when the last did."""
        self._departing: dict[WorkloadId, set[str]] = {}
        """The nodes on which a job's pod has ended since its intent was last derived."""
        self._is_settling = False
        self._failures: dict[WorkloadId, Condition] = {}
        self._reserved: dict[WorkloadId, dict[str, tuple[Workload, Set[str]]]] = {}
        """For each job, the nodes that await its pods, by the UID of the Kueue Workload."""
        self._keeps_inherited = True
        """Whether an earlier leader's reserved nodes stay, since their Workloads may be unread."""
        self.on_failure: Callable[[], None] = lambda: None

    @property
    def _topology(self) -> Topology:
        return self._inventory.topologies[self._fabric]

    async def settle(self, inventory: Inventory, edit: FabricEdit) -> None:
        """Returns once every running pod has its intent, so that enforcing cuts none off."""
        await self._workloads.grouped()
        self._inventory, self._is_settling = inventory, True
        while True:
            self.work.add(self._affected_by(edit))
            if await self.work.drain() or not self._topology.writable:
                break
            await asyncio.sleep(RETRY_SECONDS)
        self._is_settling = False

    def _affected_by(self, edit: FabricEdit) -> set[WorkloadId]:
        workloads = self._workloads
        if not edit.is_local:
            return workloads.pods_of.keys() | self._listed.keys()
        pods = (pod for pod in workloads.pods.values() if edit.affects_node(pod.node))
        listed = (
            w for w, ref in self._refs.items() if edit.affects_intent(self._store.intent(ref))
        )
        return {*filter(None, (workloads.job_of.get(pod.uid) for pod in pods)), *listed}

    def intent_of(self, pod: Pod) -> Ref | None:
        workload = self._listed_by.get(pod.uid)
        return self._refs[workload] if workload else None

    def intent_for(self, workload: WorkloadId) -> FabricIntent | None:
        return self._store.intent(self._refs[workload]) if workload in self._refs else None

    def live_pods(self, workload: WorkloadId) -> int:
        """Counts the pods that a job's intent lists, except those that are ending."""
        pods = filter(None, map(self._workloads.pods.get, self._listed.get(workload, ())))
        return sum(pod.life == "Alive" and not pod.deleting for pod in pods)

    def has_all_pods(self, workload: WorkloadId) -> bool:
        return 0 < self._size(workload) <= self.live_pods(workload)

    def reserve(self, job: Workload, uid: str, nodes: Set[str]) -> None:
        """Sets the nodes that one Kueue Workload adds to a job's intent, with or without pods."""
        reserved = self._reserved.pop(job.id, {})
        _, before = reserved.pop(uid, (job, frozenset[str]()))
        if nodes:
            reserved[uid] = job, nodes
        if reserved:
            self._reserved[job.id] = reserved
        if nodes != before:
            self.work.add([job.id], Rank.RELEASE if nodes - before else Rank.REVOCATION)

    def drop_inherited_reservations(self) -> None:
        self._keeps_inherited = False
        intents = ((job, self.intent_for(job)) for job in self._refs)
        self.work.add((job for job, i in intents if i and i.reserved_nodes), Rank.REVOCATION)

    def is_off_fabric(self, pod: Pod) -> bool:
        """Whether the pod is known not to use this fabric's ports."""
        config, devices = self._topology.fabric.spec.workloads, self._workloads.devices.get(pod.uid)
        is_gated = self._fabric in pod.gated_by  # The webhook found it to be a Tenant's.
        is_listed = pod.namespace in self._inventory.tenants
        return (
            not self._workloads.nodes.host_of(pod.node, self._topology)
            or config.exempts(pod.namespace, is_tenants=is_listed, has_only_gpus=pod.has_only_gpus)
            or (devices is not None and not devices.may_use(config, is_tenants=is_gated))
        )

    def failure_of(self, workload: WorkloadId) -> Condition | None:
        return self._failures.get(workload)

    def on_node(self, name: str, may_rematch: bool) -> None:
        """Reconciles every job if a Node's match with the cabling may have changed."""
        if may_rematch and self._topology.node_names.find(name) not in (None, name):
            self.work.add(self._workloads.pods_of)

    def on_pod(self, pod: Pod, has_gone: bool) -> None:
        if not (workload := self._listed_by.get(pod.uid) or self._workloads.job_of.get(pod.uid)):
            return
        if pod.uid not in self._listed_by:
            self._on_arrival(workload, pod)
        elif has_gone or pod.life != "Alive":
            self._on_departure(workload, pod, has_gone=has_gone)
        else:
            self.work.add([workload], Rank.ROUTINE)  # Its job's profile may have changed.

    def _on_arrival(self, workload: WorkloadId, pod: Pod) -> None:
        missing = self._size(workload) - len(self._workloads.pods_of[workload])
        if missing == 0 or not pod.owner:
            self.work.add([workload])
        else:
            self.work.add_after(workload, _COUNT_SECONDS if missing > 0 else _BURST_SECONDS)

    def _on_departure(self, workload: WorkloadId, pod: Pod, *, has_gone: bool) -> None:
        if has_gone:
            self._departures.on_gone(pod)
        self._departing.setdefault(workload, set()).add(pod.node)
        if self._workloads.pods_of.get(workload, set()) <= {pod.uid}:
            self.work.add([workload], Rank.REVOCATION)
        else:
            seconds = DEPARTURE_SECONDS if pod.life == "Ended" else _BURST_SECONDS
            self.work.add_after(workload, seconds, Rank.REVOCATION)

    def on_intent(self, stored: Stored) -> None:
        intent = stored.resource
        if not (isinstance(intent, FabricIntent) and intent.is_derived and intent.spec.workload):
            return
        workload = WorkloadId(stored.ref.namespace or "", intent.spec.workload.uid)
        if intent.spec.standing or self._refs.get(workload, stored.ref) != stored.ref:
            return
        exists = stored.ref in self._store.objects
        if exists and self._specs.get(workload) is intent.spec:
            return
        before = self._listed.pop(workload, set())
        for uid in before:
            self._listed_by.pop(uid, None)
        if exists:
            self._listed[workload] = {uid for member in intent.spec.members for uid in member.pods}
            self._listed_by |= dict.fromkeys(self._listed[workload], workload)
            self._refs[workload], self._specs[workload] = stored.ref, intent.spec
        else:
            self._refs.pop(workload, None)
            self._specs.pop(workload, None)
        self._departures.forget(before - self._listed.get(workload, set()))
        listed, alive = self._listed.get(workload, set()), self._workloads.pods_of.get(workload)
        if alive and alive - listed:
            self.work.add([workload], Rank.RELEASE)
        else:
            self.work.add([workload], Rank.ROUTINE if alive == listed else Rank.REVOCATION)

    async def _reconcile(self, workload: WorkloadId) -> None:
        self.work.cancel_timers(workload)
        self._departing.pop(workload, None)
        try:
            await self._derive(workload)
        except KubeError as error:
            if not error.is_race:
                why = f"its job's FabricIntent cannot be written: {error}"
                self._failures[workload] = Waiting(Reason.INTENT_REFUSED, why)
                self.on_failure()
            raise
        self._failures.pop(workload, None)

    async def _derive(self, workload: WorkloadId) -> None:
        ref = self._refs.get(workload)
        stored = self._store.objects[ref] if ref else None
        intent = self._store.intent(ref) if ref else None
        had = {member.node: member for member in intent.spec.members} if intent else {}
        await self._departures.read_ahead(had.values())
        members = {node: await self._without_stopped_pods(workload, m) for node, m in had.items()}
        for node in self._reserved_nodes(workload, intent):
            members[node] = members.get(node) or Member(node=node, reserved=True)
        new = self._new_pods(workload)
        if self._is_gathering(workload, sum(map(len, new.values())), grew_only=members == had):
            return
        if self._follows_others(workload, new.keys()):
            return
        for node, uids in new.items():
            members[node] = self._with_pods(members.get(node), node, uids)
        present = [member for _, member in sorted(members.items()) if member]
        spec = {
            "members": [member.model_dump(by_alias=True, exclude_none=True) for member in present],
            "profile": self._profile(workload, present, intent),
        }
        if not (intent and stored):
            if present and (job := self._job(workload)):
                await self._create(job, spec)
        elif (intent.spec.members, intent.spec.profile) != (present, spec["profile"]):
            await self._store.patch(stored, {"spec": spec})
        elif not present and not stored.deleting:
            await self._store.delete(stored)

    def _job(self, workload: WorkloadId) -> Workload | None:
        reserving = (job for job, _ in self._reserved.get(workload, {}).values())
        return self._workloads.jobs.get(workload) or next(reserving, None)

    def _reserved_nodes(self, workload: WorkloadId, intent: FabricIntent | None) -> set[str]:
        inherited = intent.reserved_nodes if intent and self._keeps_inherited else set()
        return inherited.union(*(nodes for _, nodes in self._reserved.get(workload, {}).values()))

    async def _without_stopped_pods(self, workload: WorkloadId, member: Member) -> Member | None:
        """Removes a member's stopped pods. A lost pod quarantines its node, to hold the ports."""
        node, quarantine = member.node, member.quarantine
        state_of = self._departures.pod_state
        states = {uid: await state_of(uid, workload.namespace, node) for uid in member.pods}
        has_lost_pod = PodState.LOST in states.values()
        if quarantine or has_lost_pod:
            state = await self._departures.node(node, fresh=has_lost_pod)
            if has_lost_pod:
                quarantine = Quarantine.model_validate({"bootId": state.boot_id})
            is_enforcing = self._topology.enforces or self._topology.is_open
            if quarantine and (state.ends(quarantine) or not is_enforcing):
                quarantine = None
        if quarantine or PodState.UNCERTAIN in states.values():
            self.work.add_after(workload, departures.RECHECK_SECONDS)
        pods = [uid for uid in states if states[uid] in (PodState.ALIVE, PodState.UNCERTAIN)]
        if not pods and not quarantine:
            return None
        nics = member.nics
        if pods != member.pods and not quarantine and self._workloads.devices.keys() >= {*pods}:
            nics = self._nics(node, pods) or nics
        return member.model_copy(update={"pods": pods, "quarantine": quarantine, "nics": nics})

    def _new_pods(self, workload: WorkloadId) -> dict[str, list[str]]:
        by_node: dict[str, list[str]] = defaultdict(list)
        for uid in self._workloads.pods_of.get(workload, set()).difference(self._listed_by):
            if not self.is_off_fabric(pod := self._workloads.pods[uid]):
                by_node[pod.node].append(uid)
        return by_node

    def _with_pods(self, member: Member | None, node: str, uids: list[str]) -> Member:
        """Adds pods to a member. Any beyond its limit wait until others have gone."""
        room = MOST_PODS - (len(member.pods) if member else 0)
        nics, uids = self._nics(node, uids), sorted(uids)[:room]
        if not member or member.reserved:
            return Member(node=node, pods=uids, nics=nics)
        nics = self._nic_subset(node, {*member.nics, *nics}) if member.nics and nics else None
        return member.model_copy(update={"pods": sorted({*member.pods, *uids}), "nics": nics})

    def _nics(self, node: str, uids: list[str]) -> list[str] | None:
        """Returns the pods' NICs, or None for all. An unknown NIC (a VF) may be on any port."""
        topology = self._topology
        named = [self._workloads.devices[u].nics(topology.fabric.spec.workloads) for u in uids]
        nics = {nic for nics in named for nic in nics or ()}
        return self._nic_subset(node, nics) if all(named) else None

    def _nic_subset(self, node: str, nics: set[str]) -> list[str] | None:
        """Returns a strict subset of the NICs, or None. Listing all could exceed etcd's limit."""
        topology = self._topology
        cabled = {topology.ports[port].peer.nic for port in topology.ports_of(node)}
        return sorted(nics) if nics < cabled else None

    def _size(self, workload: WorkloadId) -> int:
        """Returns how many of a job's pods use the fabric, or 0 if that is not known."""
        job = self._workloads.jobs.get(workload)
        return job.pods_using(self._topology.fabric.spec.workloads) if job else 0

    def _follows_others(self, workload: WorkloadId, nodes: Set[str]) -> bool:
        """Lets the jobs that have just left these nodes go first, or both would claim them."""
        others = [job for job, left in self._departing.items() if not left.isdisjoint(nodes)]
        if self._is_settling or not (others := [job for job in others if job != workload]):
            return False
        self.work.add(others, Rank.RELEASE)
        self.work.add_after(workload, _BURST_SECONDS)
        return True

    def _is_gathering(self, workload: WorkloadId, new: int, *, grew_only: bool) -> bool:
        count = new + len(self._listed.get(workload, ()))
        if new and grew_only and count < self._size(workload) and not self._is_settling:
            now = monotonic()
            first, before, last = self._gathering.get(workload, (now, 0, now))
            last = last if before == count else now
            self._gathering[workload] = (first, count, last)
            # While the scheduler has yet to try one of its pods, a pause is not the end.
            until = (now if self._workloads.has_queued_pods(workload) else last) + GATHER_SECONDS
            if (left := min(until, first + LONGEST_GATHER_SECONDS) - now) > 0:
                self.work.add_after(workload, left)
                return True
        self._gathering.pop(workload, None)
        return False

    def _profile(
        self, workload: WorkloadId, members: list[Member], intent: FabricIntent | None
    ) -> str | None:
        job = self._job(workload)
        pods = (self._workloads.pods.get(uid) for member in members for uid in member.pods)
        asked = (job and job.profile) or next((p.profile for p in pods if p and p.profile), None)
        if asked:
            return profile_named(asked)
        return intent.spec.profile if intent and not (job and job.is_read) else None

    async def _create(self, job: Workload, spec: Json) -> None:
        if (ref := intent_ref(self._fabric, job)) in self._store.objects:
            log.warning("%s is in the way of the intent of a job; delete it", ref)
            self.work.add_after(job.id, 30)
            return
        await self._store.create(new_intent(self._fabric, job, spec))


def intent_ref(fabric: str, job: Workload) -> Ref:
    name = (as_name(job.name, 40) or "unnamed") + derived_suffix(fabric, job.id.uid)
    return Ref(INTENT.kind, name, job.id.namespace)


def new_intent(fabric: str, job: Workload, spec: Json) -> Json:
    metadata = {
        "name": intent_ref(fabric, job).name,
        "namespace": job.id.namespace,
        "finalizers": [FINALIZER],
        "annotations": {API_VERSION_ANNOTATION: job.api_version[:_LONGEST_API_VERSION]},
    }
    workload = {"kind": job.kind, "name": job.name, "uid": job.id.uid}
    spec = {"fabric": fabric, "workload": workload, **spec}
    return INTENT.typed({"metadata": metadata, "spec": spec})
