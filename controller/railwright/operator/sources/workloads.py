"""The cluster's pods, grouped by job.

Pods alone say which nodes a job has. A job kind only names the job and says how many to expect.
"""

import asyncio
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from time import monotonic, time
from typing import NoReturn

from railwright.executor.priority import NEVER_DEFER, Priority, Rank
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import POD
from railwright.k8s.transport import KubeError
from railwright.k8s.watch import Watch
from railwright.k8s.work_queue import WorkQueue
from railwright.operator.sources.devices import Devices, devices_of
from railwright.operator.sources.nodes import Nodes
from railwright.operator.sources.owners import Owners, Workload, WorkloadId, referenced_workload
from railwright.operator.sources.pods import Owner, Pod, reduce_pod
from railwright.planner.ports.tally import Tally

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 20.0
"""How long a pod waits for a job or a claim that cannot be read."""
REREAD_SECONDS = 30.0
"""Jobs are read and not watched, so this is how long an edited annotation can go unseen."""


class Workloads:
    def __init__(self, client: KubeClient, priority: Priority = NEVER_DEFER) -> None:
        self.watch = Watch(client, POD, reduce_pod, self._on_pod)
        self.nodes = Nodes(client)
        self.jobs: dict[WorkloadId, Workload] = {}
        self.pods_of: dict[WorkloadId, set[str]] = {}
        """Each job's pods that are bound and alive, once their job and devices have been read."""
        self.job_of: dict[str, WorkloadId] = {}
        self.devices: dict[str, Devices] = {}
        self.bound_since: dict[str, float] = {}
        self.waited_before: dict[str, float] = {}
        """For each pod that was already held at startup, how long it had waited."""
        self.listeners: list[Callable[[Pod, bool], None]] = []
        """Called with each pod that changed, and whether it was deleted."""
        self._queued: Tally[tuple[str, Owner | None], str] = Tally()
        """The pods that await a scheduler, by namespace and controller."""
        self._client = client
        self.owners = Owners(client)
        self._unread: WorkQueue[str] = WorkQueue(
            self._read, Rank.RELEASE, priority, survives_bugs=True
        )

    @property
    def pods(self) -> Mapping[str, Pod]:
        """Every pod that could use a fabric, in any state."""
        return self.watch.items

    def has_queued_pods(self, job: WorkloadId) -> bool:
        """Whether a controller of the job's bound pods has another that awaits a scheduler."""
        owners = {self.pods[uid].owner for uid in self.pods_of.get(job, ())}
        return any(self._queued.at((job.namespace, owner)) for owner in owners if owner)

    async def describe(self, pod: Pod) -> tuple[Workload, Devices]:
        return await self.owners.workload_of(pod), await devices_of(self._client, pod)

    async def run(self) -> NoReturn:
        async with asyncio.TaskGroup() as group:
            group.create_task(self.watch.run())
            group.create_task(self.nodes.watch.run())
            group.create_task(self._unread.run())
            while True:
                await asyncio.sleep(REREAD_SECONDS)
                self._unread.add((min(uids) for uids in self.pods_of.values()), Rank.ROUTINE)

    async def synced(self) -> None:
        await self.watch.synced.wait()
        await self.nodes.watch.synced.wait()
        await self.grouped()

    async def grouped(self) -> None:
        """Returns once each pod that is now bound has been assigned to its job."""
        awaited = self.bound_since.keys() - self.job_of.keys()
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS * 2):
                while awaited := (awaited & self.bound_since.keys()) - self.job_of.keys():
                    await asyncio.sleep(0.05)

    def _on_pod(self, old: Pod | None, new: Pod | None) -> None:
        pod = new or old
        assert pod
        for version, step in ((old, -1), (new, 1)):
            if version and version.is_queued and version.life == "Alive":
                self._queued.add((version.namespace, version.owner), version.uid, step)
        if new and _is_placed(new):
            self.bound_since.setdefault(pod.uid, monotonic())
            if new.scheduled_at and not self.watch.synced.is_set():
                bound_at = datetime.fromisoformat(new.scheduled_at).timestamp()
                self.waited_before[pod.uid] = max(time() - bound_at, 0)
            if not old or _placement(old) != _placement(new):
                self._unread.add([pod.uid])
        self._notify(pod, has_gone=not new)
        if not (new and _is_placed(new)):
            self._ungroup(pod.uid)
            self.bound_since.pop(pod.uid, None)
            self.waited_before.pop(pod.uid, None)
            self.devices.pop(pod.uid, None)

    async def _read(self, uid: str) -> None:
        if not (pod := self.pods.get(uid)) or not _is_placed(pod):
            return
        since = self.bound_since[uid]
        try:
            job = await self.owners.workload_of(pod)
            devices = self.devices.get(uid) or await devices_of(self._client, pod)
        except KubeError as error:
            if uid in self.job_of or monotonic() - since < PATIENCE_SECONDS:
                raise
            name = f"{pod.namespace}/{pod.name}"
            log.warning("Using only the references of pod %s: %s", name, error)
            job = referenced_workload(pod)
            devices = Devices(
                is_complete=not pod.device_claims,
                resources=pod.resources,
                host_network=pod.host_network,
            )
        if not (pod := self.pods.get(uid)) or not _is_placed(pod):
            return
        if self.job_of.get(uid) != job.id or self.jobs[job.id] != job:
            self._ungroup(uid)
            self.jobs[job.id], self.job_of[uid], self.devices[uid] = job, job.id, devices
            self.pods_of.setdefault(job.id, set()).add(uid)
            self._notify(pod, has_gone=False)

    def _ungroup(self, uid: str) -> None:
        if job := self.job_of.pop(uid, None):
            self.pods_of[job].remove(uid)
            if not self.pods_of[job]:
                del self.pods_of[job], self.jobs[job]

    def _notify(self, pod: Pod, *, has_gone: bool) -> None:
        for listener in self.listeners:
            listener(pod, has_gone)


def _is_placed(pod: Pod) -> bool:
    """Whether a pod claims ports. An ungated one with only host networking is just reported."""
    asks = pod.resources or pod.device_claims or pod.has_finalizer or pod.gated_by
    return bool(pod.node and asks) and pod.life == "Alive"


def _placement(pod: Pod) -> tuple[object, ...]:
    return pod.node, pod.owner, pod.device_claims
