"""Manages the pod finalizer, which keeps an ended pod until its intent reflects how it ended.

Every replica does this, so a pod that no intent lists never waits for a Fabric's leader.
"""

from collections.abc import Iterable
from contextlib import suppress

from railwright.api.base import Ref
from railwright.api.fabric_names import in_keys
from railwright.executor.priority import Priority, Rank
from railwright.k8s.kinds import POD, Json
from railwright.k8s.store import API_KINDS, INTENT, Store, Stored
from railwright.k8s.transport import NotFound
from railwright.operator.reconcilers.taints import dedication, tolerations
from railwright.operator.shards.divided_queue import DividedQueue
from railwright.operator.shards.replicas import Replicas
from railwright.operator.sources.pods import POD_FINALIZER, Pod, release_patch
from railwright.operator.sources.workloads import Workloads
from railwright.planner.ports.tally import Tally
from railwright.topology.edit import Edit


class PodKeeper:
    def __init__(
        self,
        store: Store,
        workloads: Workloads,
        priority: Priority,
        replicas: Replicas,
        *,
        adopts: bool,
    ) -> None:
        """With `adopts`, pods that predate the webhook also get the finalizer and tolerations."""
        self.work: DividedQueue[str] = DividedQueue(
            self._reconcile, Rank.REVOCATION, priority, replicas, delay=0.05
        )
        self._store = store
        self._workloads = workloads
        self._adopts = adopts
        self._listed: dict[Ref, set[str]] = {}
        self._listed_by: Tally[str, Ref] = Tally()
        store.listeners.append(self._on_change)
        store.edit_listeners.append(self._on_edit)
        workloads.listeners.append(lambda pod, _: self._check([pod.uid]))

    def _on_edit(self, edit: Edit) -> None:
        if not edit.is_local:
            self._check(self._workloads.pods)

    def _on_change(self, stored: Stored | None) -> None:
        if stored and stored.ref.kind == INTENT.kind:
            intent, before = self._store.intent(stored.ref), self._listed.pop(stored.ref, set())
            members = intent.spec.members if intent and intent.is_derived else ()
            if now := {uid for member in members for uid in member.pods}:
                self._listed[stored.ref] = now
            for uid in before ^ now:
                self._listed_by.add(uid, stored.ref, 1 if uid in now else -1)
            self._check(before ^ now)

    def _check(self, uids: Iterable[str]) -> None:
        pods = filter(None, map(self._workloads.pods.get, uids))
        self.work.add(pod.uid for pod in pods if self._may_need_patch(pod))

    def _may_need_patch(self, pod: Pod) -> bool:
        """A cheap check, since every replica makes it for each version of each pod."""
        if pod.life != "Alive":
            return pod.has_finalizer and not self._listed_by[pod.uid]
        is_settled = pod.has_finalizer and pod.node
        lacks_fabric = any(Ref("Fabric", name) not in self._store.objects for name in pod.held_by)
        return lacks_fabric or (self._adopts and not is_settled)

    async def _reconcile(self, uid: str) -> None:
        if not (pod := self._workloads.pods.get(uid)):
            return
        intents = self._listed_by[uid]
        if pod.life != "Alive":
            if pod.has_finalizer and not intents:
                await self._set_finalizer(pod, present=False)
            return
        if self._adopts and not (pod.has_finalizer or pod.deleting) and self._is_enforced(intents):
            await self._set_finalizer(pod, present=True)
        if self._adopts and not pod.node:
            await self._tolerate(pod)
        for fabric in pod.held_by:
            # Fabrics whose names shorten to the same key share one release annotation.
            alike = (other for other in pod.held_by if in_keys(other) == in_keys(fabric))
            if all([await self._is_gone(other) for other in alike]):
                patch = release_patch(uid, fabric)
                await self._store.client.patch(POD.metadata, pod.name, patch, pod.namespace)

    async def _tolerate(self, pod: Pod) -> None:
        """Adds tolerations to an unbound pod, which may predate its Tenant's taints."""
        inventory = self._store.inventory
        tenant = inventory.tenants.get(pod.namespace)
        if not tenant or dedication(tenant) in pod.tolerated:
            return
        wanted = [*tolerations(tenant, (t for t in inventory.topologies.values() if t.enforces))]

        def patch_for(found: Json) -> Json | None:
            has = found["spec"].get("tolerations", [])
            lacks = [toleration for toleration in wanted if toleration not in has]
            return {"spec": {"tolerations": has + lacks}} if lacks else None

        if wanted:
            await self._store.client.amend_named(POD, pod.name, patch_for, pod.namespace)

    def _is_enforced(self, intents: set[Ref]) -> bool:
        fabrics = (self._store.objects[ref].fabric or "" for ref in intents)
        topologies = map(self._store.inventory.topologies.get, fabrics)
        return any(topology and topology.enforces for topology in topologies)

    async def _is_gone(self, fabric: str) -> bool:
        """Asks the server, since another replica's webhook may see a Fabric before we do."""
        if Ref("Fabric", fabric) in self._store.objects:
            return False
        return await self._store.client.find(API_KINDS["Fabric"], fabric) is None

    async def _set_finalizer(self, pod: Pod, *, present: bool) -> None:
        """A strategic patch leaves other finalizers alone, so needs no read and cannot conflict."""
        field = "finalizers" if present else "$deleteFromPrimitiveList/finalizers"
        patch = {"metadata": {"uid": pod.uid, field: [POD_FINALIZER]}}
        with suppress(NotFound):
            client = self._store.client
            await client.patch(POD.metadata, pod.name, patch, pod.namespace, is_strategic=True)
