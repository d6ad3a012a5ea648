"""Adds finalizers, and writes the status of resources that no fabric's controller reports on.

Every replica may do this: each write is conditional on the version that it was decided on.
"""

from railwright.api.base import Ref
from railwright.api.intent import FabricIntent
from railwright.api.reasons import Reason
from railwright.executor.priority import Priority, Rank
from railwright.k8s.store import Store, Stored
from railwright.operator.shards.divided_queue import DividedQueue
from railwright.operator.shards.replicas import Replicas
from railwright.operator.status import FINALIZER, publish, refused_for
from railwright.planner.model import Ready, Waiting
from railwright.topology.edit import Edit

_GUARDED = ("Fabric", "Switch", "Tenant", "TrafficProfile", "Platform")


class Housekeeper:
    def __init__(self, store: Store, priority: Priority, replicas: Replicas) -> None:
        self.work: DividedQueue[Ref] = DividedQueue(
            self._reconcile, Rank.ROUTINE, priority, replicas, delay=0.1
        )
        self._store = store
        store.listeners.append(lambda stored: self.work.add([stored.ref] if stored else ()))
        store.edit_listeners.append(self._on_edit)

    def _on_edit(self, edit: Edit) -> None:
        self.work.add(edit.refs if edit.is_local else self._store.objects)

    async def _reconcile(self, ref: Ref) -> None:
        stored = self._store.objects.get(ref)
        if stored is None:
            return
        has_finalizer = FINALIZER in stored.metadata.finalizers
        if ref.kind in _GUARDED and not (has_finalizer or stored.deleting):
            await self._store.set_finalizer(stored, FINALIZER, present=True)
        elif isinstance(stored.resource, FabricIntent):
            await self._without_fabric(stored, stored.resource)
        elif self._store.is_indexed(stored) and not self._has_controller(stored):
            error = refused_for(stored.errors or self._store.inventory.errors_of(ref))
            condition = error or (
                Waiting(Reason.FABRIC_INVALID, f"Fabric {stored.fabric} is invalid")
                if stored.fabric
                else Ready(Reason.VALID, "it agrees with the other resources")
            )
            await publish(self._store, stored, condition)

    def _has_controller(self, stored: Stored) -> bool:
        if stored.ref.kind == "Switch" and stored.ref.name in self._store.inventory.superseded:
            return False
        fabric = stored.ref.name if stored.ref.kind == "Fabric" else stored.fabric
        return stored.resource is not None and fabric in self._store.inventory.topologies

    async def _without_fabric(self, stored: Stored, intent: FabricIntent) -> None:
        if Ref("Fabric", intent.spec.fabric) in self._store.objects:
            return
        if stored.deleting and not intent.status.holdings:
            await self._store.set_finalizer(stored, FINALIZER, present=False)
        elif intent.is_derived and not intent.status.holdings:
            await self._store.delete(stored)
        elif error := refused_for(self._store.inventory.resolve(intent).errors):
            await publish(self._store, stored, error)
