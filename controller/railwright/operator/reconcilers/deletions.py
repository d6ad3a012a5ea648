"""Holds a resource's deletion while jobs use it, and cancels it if the resource is applied again.

Every replica may do this: each write is conditional on the version that it was decided on.
"""

import asyncio
import logging
from time import monotonic
from typing import NoReturn

from railwright.api.base import Ref
from railwright.api.intent import FabricIntent
from railwright.api.platform import Platform
from railwright.api.reasons import Reason
from railwright.api.switch import Switch
from railwright.api.tenant import Tenant
from railwright.common.text import counted, listed
from railwright.executor.priority import Rank
from railwright.k8s.deletion_marks import Deletion, deletion_of, next_marks
from railwright.k8s.kinds import Json
from railwright.k8s.store import API_KINDS, INTENT, Store, Stored
from railwright.k8s.transport import Conflict, KubeError
from railwright.k8s.work_queue import RETRY_SECONDS, WorkQueue
from railwright.operator.reconcilers.recreation import NamespaceGone, Recreation
from railwright.operator.status import DELETING, FINALIZER, record_event
from railwright.planner.model import Waiting

log = logging.getLogger(__name__)

SWEEP_SECONDS = 30.0
"""How often to look for copies that a dead replica left, and how long to wait for a missing one."""
_RECOUNT_SECONDS = 0.5


class Deletions:
    def __init__(self, store: Store, namespace: str) -> None:
        # Never deferred: an apply that changes nothing goes undetected until the marks are written.
        self._work: WorkQueue[Ref] = WorkQueue(self._reconcile, Rank.RELEASE)
        self._store = store
        self._recreation = Recreation(store.client, namespace)
        self._held: set[Ref] = set()
        """Resources that have been deleted but are still in use."""
        self._missed_since: dict[str, float] = {}
        store.listeners.append(self._on_change)

    async def recover(self) -> None:
        """Recreates any resource whose recreation an earlier process left unfinished."""
        while True:
            try:
                if uids := await self._recreation.unfinished():
                    for uid in uids:
                        await self._recreation.finish(uid)
                    await self._store.catch_up()
                return
            except KubeError as error:
                log.warning("Will retry: %s", error)
                if not (error.transient or error.is_race):
                    return
                await asyncio.sleep(RETRY_SECONDS)

    async def run(self) -> NoReturn:
        self._work.add(ref for ref, stored in self._store.objects.items() if stored.deleting)
        async with asyncio.TaskGroup() as group:
            group.create_task(self._work.run())
            while True:
                await asyncio.sleep(SWEEP_SECONDS)
                await self.recover()

    def _on_change(self, stored: Stored | None) -> None:
        if stored and stored.deleting:
            self._work.add([stored.ref])
        for ref in self._held:
            self._work.add_after(ref, _RECOUNT_SECONDS)

    async def _reconcile(self, ref: Ref) -> None:
        stored = self._store.objects.get(ref)
        self._held.discard(ref)
        if not (stored and stored.deleting and FINALIZER in stored.metadata.finalizers):
            return
        if ref in self._store.awaited:
            await self._finish_recreation(stored)
        elif stored.deletion is Deletion.CANCELLED:
            await self._cancel(stored)
        elif ref.kind == INTENT.kind:  # Its fabric's controller removes the finalizer.
            intent = stored.resource
            if isinstance(intent, FabricIntent) and not intent.follows_a_scheduler:
                await self._mark(stored)
        elif users := sorted(i.ref.key for i in self._store.intents() if self._uses(i, stored)):
            self._held.add(ref)
            await self._mark(stored)
            if stored.deletion is Deletion.MARKED:
                await self._report(stored, users)
        else:
            await self._store.set_finalizer(stored, FINALIZER, present=False)

    async def _read_in_full(self, stored: Stored) -> Json:
        ref = stored.ref
        item = await self._store.client.get(API_KINDS[ref.kind], ref.name, ref.namespace)
        if item["metadata"]["uid"] != stored.metadata.uid:
            raise Conflict(f"{ref} has been recreated")
        return item

    async def _mark(self, stored: Stored) -> None:
        if stored.deletion is not Deletion.MARKED:
            metadata = (await self._read_in_full(stored))["metadata"]
            if deletion_of(metadata) in (Deletion.UNMARKED, Deletion.HALF_MARKED):
                await self._write_marks(stored.ref, metadata)

    async def _write_marks(self, ref: Ref, metadata: Json) -> None:
        version = {"resourceVersion": metadata["resourceVersion"]}
        patch = {"metadata": next_marks(metadata) | version}
        await self._store.client.patch(API_KINDS[ref.kind], ref.name, patch, ref.namespace)

    async def _cancel(self, stored: Stored) -> None:
        item = await self._read_in_full(stored)
        if deletion_of(item["metadata"]) is Deletion.CANCELLED:
            try:
                await self._recreation.start(item)
            except NamespaceGone:
                await self._write_marks(stored.ref, item["metadata"])

    async def _finish_recreation(self, stored: Stored) -> None:
        """Finishes a recreation. With no copy, another operator has it, or it was force-deleted."""
        uid, now = stored.metadata.uid, monotonic()
        if await self._recreation.finish(uid):
            self._missed_since.pop(uid, None)
        elif now - self._missed_since.setdefault(uid, now) >= SWEEP_SECONDS:
            del self._missed_since[uid]
            self._store.stop_awaiting(stored.ref)
        self._work.add_after(stored.ref, SWEEP_SECONDS)

    async def _report(self, stored: Stored, users: list[str]) -> None:
        conditions = {c["type"]: c for c in stored.status.get("conditions", ())}
        was = conditions.get(DELETING)
        conditions[DELETING] = {
            "type": DELETING,
            "status": "True",
            "reason": Reason.IN_USE,
            "message": f"its deletion waits for {listed(users)}; to keep it, apply it again",
            "observedGeneration": stored.metadata.generation,
            "lastTransitionTime": stored.metadata.deletion_timestamp,
        }
        if conditions[DELETING] != was:
            status = {"conditions": [*conditions.values()]}
            await self._store.patch(stored, {"status": status}, subresource="status")
        if not was:  # The Event goes to the namespace `default`, so it names no job.
            waits = f"its deletion waits for {counted(len(users), 'job')}"
            await record_event(self._store, stored, Waiting(Reason.IN_USE, waits))

    def _unconfirmed_new_name(self, stored: Stored) -> str | None:
        """Returns a renamed switch's new name, until a read shows that it is the same switch."""
        new = self._store.inventory.superseded.get(stored.ref.name)
        found = new and self._store.objects.get(new.ref)
        return found.ref.name if found and not found.status.get("rules") else None

    def _uses(self, intent: Stored, stored: Stored) -> bool:
        leaves = {holding["switch"] for holding in intent.status.get("holdings", ())}
        if not leaves:
            return False
        if isinstance(stored.resource, Tenant):
            return intent.ref.namespace in stored.resource.spec.namespaces
        if isinstance(stored.resource, Platform):
            switches = (self._store.inventory.resources.get(Switch, name) for name in leaves)
            return any(s and s.spec.hwsku == stored.resource.spec.hwsku for s in switches)
        if isinstance(stored.resource, Switch) and self._unconfirmed_new_name(stored) in leaves:
            return True
        used = {
            "Switch": leaves,
            "Fabric": {intent.fabric},
            "TrafficProfile": {intent.status.get("profile")},
        }
        return stored.ref.name in used.get(stored.ref.kind, ())
