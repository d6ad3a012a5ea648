"""Keeps the intents for a fabric's dedicated and idle nodes in step with the resources."""

import logging

from railwright.api.base import Ref
from railwright.api.intent import FabricIntent
from railwright.executor.priority import Rank
from railwright.k8s.kinds import Json
from railwright.k8s.store import Store, Stored
from railwright.k8s.transport import NotFound
from railwright.k8s.work_queue import WorkQueue
from railwright.operator.status import FINALIZER
from railwright.topology.inventory import Inventory
from railwright.topology.static_claims import static_intents

log = logging.getLogger(__name__)


class StaticIntents:
    def __init__(self, fabric: str, store: Store) -> None:
        self.work: WorkQueue[Ref] = WorkQueue(self._reconcile, Rank.RELEASE)
        self._fabric = fabric
        self._store = store
        self._wanted: dict[Ref, Json] = {}

    def topology_changed(self, inventory: Inventory) -> None:
        """Leaves out whatever is being deleted, since its finalizer waits for its ports."""
        resources, topology = inventory.resources, inventory.topologies[self._fabric]
        going = {ref for ref, item in resources.items.items() if item.metadata.deletion_timestamp}
        self._wanted = {}

        def stays(member: Json) -> bool:
            ports = topology.nodes[member["node"]]
            return going.isdisjoint(Ref("Switch", port.switch) for port in ports)

        for intent in static_intents(resources, topology):
            assert intent.spec.workload
            if going.isdisjoint([topology.fabric.ref, Ref("Tenant", intent.spec.workload.name)]):
                body = intent.model_dump(by_alias=True, exclude_unset=True)
                body["metadata"]["finalizers"] = [FINALIZER]
                body["spec"]["members"] = [*filter(stays, body["spec"]["members"])]
                self._wanted[intent.ref] = body
        self.work.add(self._wanted)
        for stored in self._store.intents():
            self.on_intent(stored)

    def on_intent(self, stored: Stored) -> None:
        intent = stored.resource
        is_ours = isinstance(intent, FabricIntent) and intent.spec.standing and intent.is_derived
        if is_ours and stored.fabric == self._fabric:
            self.work.add([stored.ref])

    async def _reconcile(self, ref: Ref) -> None:
        intent, wanted = self._store.intent(ref), self._wanted.get(ref)
        members = wanted["spec"]["members"] if wanted else []
        if intent:
            stored = self._store.objects[ref]
            if [{"node": member.node} for member in intent.spec.members] != members:
                await self._store.patch(stored, {"spec": {"members": members}})
            elif not members and not stored.deleting:
                await self._store.delete(stored)
        elif wanted and members:
            try:
                await self._store.create(wanted)
            except NotFound:
                log.warning("%s needs its namespace; create it", ref)
                self.work.add_after(ref, 30)
