"""Finalizers, and the status of whatever no fabric's controller reports on.

Every replica may do this: each write is conditional on the version that it was decided on.
"""

from railwright.api.base import Ref
from railwright.api.faults import listed
from railwright.api.intent import FabricIntent
from railwright.api.platform import Platform
from railwright.api.switch import Switch
from railwright.api.tenant import Tenant
from railwright.kube.status import FINALIZER, publish, record_event, refused_for
from railwright.kube.store import Store, Stored
from railwright.kube.worklist import Worklist
from railwright.plan.model import Ready, Waiting

_GUARDED = ("Fabric", "Switch", "Tenant", "TrafficProfile", "Platform")


class Housekeeper:
    def __init__(self, store: Store) -> None:
        self.work: Worklist[Ref] = Worklist(self._reconcile, pause=0.1)
        self._store = store
        self._held: set[Ref] = set()
        """Deleted, but in use."""
        store.listeners.append(self._on_change)

    def _on_change(self, stored: Stored | None) -> None:
        if stored:
            self.work.add([stored.ref, *self._held])
        else:
            self.work.add(self._store.objects)

    async def _reconcile(self, ref: Ref) -> None:
        stored = self._store.objects.get(ref)
        if stored is None:
            self._held.discard(ref)
        elif ref.kind in _GUARDED and stored.deleting:
            await self._let_go(stored)
        elif ref.kind in _GUARDED and FINALIZER not in stored.metadata.finalizers:
            await self._store.set_finalizer(stored, FINALIZER, present=True)
        elif isinstance(stored.resource, FabricIntent):
            await self._without_fabric(stored, stored.resource)
        elif self._store.is_indexed(stored) and not self._has_controller(stored):
            fault = refused_for(stored.faults or self._store.inventory.faults_of(ref))
            verdict = fault or (
                Waiting("FabricInvalid", f"Fabric {stored.fabric} has a fault")
                if stored.fabric
                else Ready("Valid", "it agrees with the other resources")
            )
            await publish(self._store, stored, verdict)

    def _has_controller(self, stored: Stored) -> bool:
        fabric = stored.ref.name if stored.ref.kind == "Fabric" else stored.fabric
        return stored.resource is not None and fabric in self._store.inventory.topologies

    async def _let_go(self, stored: Stored) -> None:
        """Deleting a resource never writes to a switch. It only waits for the jobs to end."""
        users = sorted(i.ref.key for i in self._store.intents() if self._uses(i, stored))
        if not users:
            await self._store.set_finalizer(stored, FINALIZER, present=False)
        elif stored.ref not in self._held:
            self._held.add(stored.ref)
            verdict = Waiting("InUse", f"its deletion waits for {listed(users)}")
            await record_event(self._store, stored, verdict)

    async def _without_fabric(self, stored: Stored, intent: FabricIntent) -> None:
        if Ref("Fabric", intent.spec.fabric) in self._store.objects:
            return
        if stored.deleting and not intent.status.holdings:
            await self._store.set_finalizer(stored, FINALIZER, present=False)
        elif intent.is_derived and not intent.status.holdings:
            await self._store.delete(stored)
        elif fault := refused_for(self._store.inventory.resolve(intent).faults):
            await publish(self._store, stored, fault)

    def _uses(self, intent: Stored, stored: Stored) -> bool:
        leaves = {holding["switch"] for holding in intent.status.get("holdings", ())}
        if not leaves:
            return False
        if isinstance(stored.resource, Tenant):
            return intent.ref.namespace in stored.resource.spec.namespaces
        if isinstance(stored.resource, Platform):
            switches = (self._store.inventory.resources.get(Switch, name) for name in leaves)
            return any(s and s.spec.hwsku == stored.resource.spec.hwsku for s in switches)
        used = {
            "Switch": leaves,
            "Fabric": {intent.fabric},
            "TrafficProfile": {intent.status.get("profile")},
        }
        return stored.ref.name in used.get(stored.ref.kind, ())
