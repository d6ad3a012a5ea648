"""Keeps one FabricIntent for each job that has pods on a fabric's nodes.

An intent has no owner reference, because isolation must outlive a job whose pods were left
running. It lists its pods' UIDs instead, so that an orphan stays with the job it came from.
"""

import asyncio
import logging
import re
from collections import defaultdict
from time import monotonic

from railwright.api.base import API_VERSION, Ref
from railwright.api.intent import FabricIntent, derived_suffix
from railwright.fabric.inventory import Inventory
from railwright.kube.client import Json
from railwright.kube.status import FINALIZER
from railwright.kube.store import INTENT, Store, Stored
from railwright.kube.worklist import RETRY_SECONDS, Worklist
from railwright.kube.workloads import Pod, WorkloadId, Workloads

log = logging.getLogger(__name__)

GATHER_SECONDS = 1.0
"""How long a job's pods wait for the next, since each growth costs its leaves two Sets."""
LONGEST_GATHER_SECONDS = 10.0
_BURST_SECONDS = 0.05


class Deriver:
    def __init__(self, fabric: str, store: Store, workloads: Workloads) -> None:
        self.work: Worklist[WorkloadId] = Worklist(self._derive, pause=_BURST_SECONDS)
        self._fabric = fabric
        self._store = store
        self._workloads = workloads
        self._inventory = store.inventory
        self._refs: dict[WorkloadId, Ref] = {}
        self._listed: dict[WorkloadId, set[str]] = {}
        self._listed_by: dict[str, WorkloadId] = {}
        self._gathering: dict[WorkloadId, tuple[float, int, float]] = {}
        """When its first pod came, how many have, and when the last did."""
        self._hurry = False

    async def settle(self, inventory: Inventory) -> None:
        """Returns once every running pod has its intent, so that enforcing cuts none off."""
        self._inventory, self._hurry = inventory, True
        while True:
            self.work.add(self._workloads.pods_of.keys() | self._listed.keys())
            if await self.work.drain() or not inventory.topologies[self._fabric].writable:
                break
            await asyncio.sleep(RETRY_SECONDS)
        self._hurry = False

    def on_workload(self, workload: WorkloadId, pod: str | None) -> None:
        self.work.add([workload, self._listed_by.get(pod or "", workload)])

    def on_intent(self, stored: Stored) -> None:
        intent = stored.resource
        if not (isinstance(intent, FabricIntent) and intent.is_derived and intent.spec.workload):
            return
        workload = WorkloadId(stored.ref.namespace or "", intent.spec.workload.uid)
        if self._refs.get(workload, stored.ref) != stored.ref:
            return
        for uid in self._listed.pop(workload, ()):
            self._listed_by.pop(uid, None)
        if stored.ref in self._store.objects:
            self._listed[workload] = {uid for member in intent.spec.members for uid in member.pods}
            self._listed_by |= dict.fromkeys(self._listed[workload], workload)
            self._refs[workload] = stored.ref
        else:
            self._refs.pop(workload, None)
        self.work.add([workload])

    def _ref(self, workload: WorkloadId, name: str) -> Ref:
        name = _as_name(name, 40) + derived_suffix(self._fabric, workload.uid)
        return Ref(INTENT.kind, name, workload.namespace)

    def _pods(self, workload: WorkloadId) -> list[Pod]:
        listed = map(self._workloads.pod, self._listed.get(workload, ()))
        pods = {
            pod.uid: pod for pod in listed if pod and pod.workload.namespace == workload.namespace
        }
        topology = self._inventory.topologies[self._fabric]
        if workload.namespace in self._inventory.tenants:
            for uid, pod in self._workloads.pods_of.get(workload, {}).items():
                uses_fabric = not pod.resources.isdisjoint(topology.fabric.spec.workloads.resources)
                if uses_fabric and pod.node in topology.nodes and uid not in self._listed_by:
                    pods[uid] = pod
        return sorted(pods.values(), key=lambda pod: (pod.node, pod.uid))

    async def _derive(self, workload: WorkloadId) -> None:
        pods, ref = self._pods(workload), self._refs.get(workload)
        intent = self._store.intent(ref) if ref else None
        if self._is_gathering(workload, pods):
            return
        nodes = defaultdict(list)
        for pod in pods:
            nodes[pod.node].append(pod.uid)
        members = [{"node": node, "pods": uids} for node, uids in nodes.items()]
        profile = self._profile(workload, pods, intent)
        if intent is None:
            if (
                pods
                and (taken := self._ref(workload, pods[0].workload_name)) in self._store.objects
            ):
                log.warning("%s is in the way of the intent of a job; delete it", taken)
                self.work.add_later(workload, 30)
            elif pods:
                await self._store.create(self._new_intent(pods[0], members, profile))
            return
        stored = self._store.objects[intent.ref]
        had = [{"node": member.node, "pods": member.pods} for member in intent.spec.members]
        if (had, intent.spec.profile) != (members, profile):
            await self._store.patch(stored, {"spec": {"members": members, "profile": profile}})
        elif not pods and not stored.deleting:
            await self._store.delete(stored)

    def _is_gathering(self, workload: WorkloadId, pods: list[Pod]) -> bool:
        job = self._workloads.jobs.get(workload)
        only_grew = self._listed.get(workload, set()) < {pod.uid for pod in pods}
        if job and only_grew and len(pods) < job.pods and not self._hurry:
            now = monotonic()
            first, count, last = self._gathering.get(workload, (now, 0, now))
            last = last if count == len(pods) else now
            self._gathering[workload] = (first, len(pods), last)
            if (left := min(last + GATHER_SECONDS, first + LONGEST_GATHER_SECONDS) - now) > 0:
                self.work.add_later(workload, left)
                return True
        self._gathering.pop(workload, None)
        return False

    def _profile(
        self, workload: WorkloadId, pods: list[Pod], intent: FabricIntent | None
    ) -> str | None:
        job = self._workloads.jobs.get(workload)
        asked = (job and job.profile) or next((pod.profile for pod in pods if pod.profile), None)
        if asked:
            # Any text can be an annotation, and the API server would refuse the intent for it.
            return _as_name(asked, 253)
        return intent.spec.profile if intent and not job else None

    def _new_intent(self, pod: Pod, members: list[Json], profile: str | None) -> Json:
        ref = self._ref(pod.workload, pod.workload_name)
        workload = {"kind": pod.workload_kind, "name": pod.workload_name, "uid": pod.workload.uid}
        spec = {"fabric": self._fabric, "workload": workload, "members": members}
        return {
            "apiVersion": API_VERSION,
            "kind": INTENT.kind,
            "metadata": {"name": ref.name, "namespace": ref.namespace, "finalizers": [FINALIZER]},
            "spec": spec | ({"profile": profile} if profile else {}),
        }


def _as_name(text: str, most: int) -> str:
    labels = (
        re.sub(r"[^a-z0-9-]", "-", part).strip("-") for part in text[:most].lower().split(".")
    )
    return ".".join(filter(None, labels))[:most].strip("-.") or "unnamed"
