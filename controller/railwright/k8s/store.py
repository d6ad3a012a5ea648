"""A cache of the cluster's Railwright resources, with writes that wait until it shows them."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NoReturn

from railwright.api.base import API_VERSION, Metadata, Ref, Resource
from railwright.api.errors import FieldError
from railwright.api.intent import FabricIntent
from railwright.api.kinds import KINDS, Resources
from railwright.common.errors import UserError
from railwright.k8s.client import KubeClient
from railwright.k8s.deletion_marks import Deletion, deletion_of
from railwright.k8s.kinds import Json, Kind
from railwright.k8s.transport import Conflict, NotFound
from railwright.k8s.watch import Watch
from railwright.k8s.work_queue import wait_at_most
from railwright.manifests.parse import parse, ref_of, without_invalid_templates
from railwright.topology.edit import Edit
from railwright.topology.inventory import Inventory

API_KINDS = {
    name: Kind(API_VERSION, name, kind.plural, kind.namespaced) for name, kind in KINDS.items()
}
# A Switch has hundreds of ports. A busy API server cannot decode 500 within a request's deadline.
API_KINDS["Switch"] = replace(API_KINDS["Switch"], page_size=50)
INTENT = API_KINDS["FabricIntent"]

# `kubectl apply` sends a fabric one object at a time, so wait for the edits to pause.
QUIET_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 15.0
CATCH_UP_SECONDS = 5.0
_CATCH_UP_PAUSE = 0.05

INFORMATIONAL_FIELDS = frozenset({"gateSeconds", "prediction"})
"""The fields of an intent's status on which no decision depends."""
_INFORMATIONAL_WRITE_SECONDS = 0.2


@dataclass(frozen=True)
class Stored:
    ref: Ref
    metadata: Metadata
    status: Json
    fabric: str | None
    resource: Resource | None
    """None if the object passed the CRD's checks but failed ours."""
    errors: list[FieldError]
    nodes: frozenset[str] = frozenset()
    """For a Switch with no `resource`, the nodes that it is cabled to."""
    deletion: Deletion | None = None

    @property
    def deleting(self) -> bool:
        return self.metadata.deletion_timestamp is not None


@dataclass
class _InformationalWrite:
    """The versions around a write of informational status. A decision treats them as one."""

    before: str
    after: str = ""
    answered: asyncio.Event = field(default_factory=asyncio.Event)


def without_server_metadata(data: Json) -> Json:
    """Removes unknown metadata, which a newer API server may add and the parser would reject."""
    known = {info.alias for info in Metadata.model_fields.values()}
    return {**data, "metadata": {k: v for k, v in data["metadata"].items() if k in known}}


def _parsed(data: Json, last: Stored | None, *, is_listing: bool) -> Stored:
    """Parses an object. If only its status changed, reuses the `last` spec, which may be large."""
    deletion, data = deletion_of(data["metadata"]), without_server_metadata(data)
    version = data["metadata"].get("uid"), data["metadata"].get("generation")
    valid = last.resource if last and not last.errors else None
    # After a restore of etcd, a generation's number can come again with another spec.
    is_same = (
        valid and not is_listing and version == (valid.metadata.uid, valid.metadata.generation)
    )
    resource, errors = parse(data | {"spec": vars(valid)["spec"]} if is_same else data)
    if resource and valid and not is_same and vars(resource)["spec"] == vars(valid)["spec"]:
        # The inventory keeps what it has found for a spec only while that is the same object.
        resource = resource.model_copy(update={"spec": vars(valid)["spec"]})
    resource = resource or without_invalid_templates(data, errors)
    metadata = resource.metadata if resource else Metadata.model_validate(data["metadata"])
    spec, status = data.get("spec", {}), data.get("status", {})
    ports = spec.get("ports", ()) if data["kind"] == "Switch" and not resource else ()
    nodes = frozenset(filter(None, (port["peer"].get("node") for port in ports)))
    fabric = spec.get("fabric")
    return Stored(ref_of(data), metadata, status, fabric, resource, errors, nodes, deletion)


async def require_crds(client: KubeClient) -> None:
    try:
        for kind in API_KINDS.values():
            await client.list(kind, fields="metadata.name=none")
    except NotFound as error:
        hint = "run `railwright crds | kubectl apply --server-side -f -`"
        raise UserError(f"The cluster lacks Railwright's CRDs; {hint}") from error


class Store:
    def __init__(self, client: KubeClient) -> None:
        self.client = client
        self.objects: dict[Ref, Stored] = {}
        self.awaited: dict[Ref, Stored | None] = {}
        """Objects that are being recreated to cancel a deletion, with the server's current copy."""
        self.inventory = Inventory(Resources())
        """Rebuilt when anything but an intent or a status changes."""
        self.synced = asyncio.Event()
        self.listeners: list[Callable[[Stored | None], None]] = []
        """Called with each object that is added, changed or deleted; with None for a new inventory.

        A change to informational status alone calls no listener.
        """
        self.edit_listeners: list[Callable[[Edit], None]] = []
        """Called with what each new inventory differs in."""
        self._watches = {
            name: Watch(client, kind, self._reduce, self._on_change)
            for name, kind in API_KINDS.items()
        }
        self._outdated = asyncio.Event()
        self._edits, self._edits_indexed = 0, -1
        self._cache_updates: dict[Ref, asyncio.Event] = {}
        self._informational_writes: dict[Ref, _InformationalWrite] = {}

    @property
    def is_at_rest(self) -> bool:
        """Whether the inventory includes every edit that the watches have seen."""
        return self._edits_indexed == self._edits

    @property
    def age(self) -> float:
        return max(watch.age for watch in self._watches.values())

    async def catch_up(self) -> None:
        """Returns once the cache and the inventory are no older than the server is now."""
        async with asyncio.TaskGroup() as group:
            for watch in self._watches.values():
                group.create_task(watch.catch_up())
        edits = self._edits
        while self._edits_indexed < edits:
            await asyncio.sleep(_CATCH_UP_PAUSE)

    async def catch_up_with_intents(self) -> None:
        await self._watches[INTENT.kind].catch_up()

    def intents(self, fabric: str | None = None) -> Iterable[Stored]:
        intents = (stored for stored in self.objects.values() if stored.ref.kind == INTENT.kind)
        return (stored for stored in intents if fabric in (None, stored.fabric))

    def status(self, ref: Ref) -> Json:
        """Returns an object's status, which is empty if the object does not exist."""
        return self.objects[ref].status if ref in self.objects else {}

    def intent(self, ref: Ref) -> FabricIntent | None:
        resource = self.objects[ref].resource if ref in self.objects else None
        return resource if isinstance(resource, FabricIntent) else None

    async def run(self) -> NoReturn:
        async with asyncio.TaskGroup() as group:
            for watch in self._watches.values():
                group.create_task(watch.run())
            for watch in self._watches.values():
                await watch.synced.wait()
            while True:
                self._outdated.clear()
                await self._rebuild()
                self.synced.set()
                await self._outdated.wait()
                await self._wait_for_quiet()

    async def _wait_for_quiet(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(LONGEST_WAIT_SECONDS):
                while self._outdated.is_set():
                    self._outdated.clear()
                    await asyncio.sleep(QUIET_SECONDS)

    async def _rebuild(self) -> None:
        settings = [stored for stored in self.objects.values() if stored.ref.kind != INTENT.kind]
        settings.sort(key=lambda stored: (stored.ref.kind, stored.ref.name))
        resources = Resources(
            {stored.ref: stored.resource for stored in settings if stored.resource}
        )
        resources.broken = {stored.ref for stored in settings if not stored.resource}
        resources.partial = {s.ref: s.errors for s in settings if s.resource and s.errors}
        edits, last = self._edits, self.inventory
        self.inventory = await asyncio.to_thread(Inventory, resources, last)
        self._edits_indexed = edits
        self._notify(None)
        edit = Edit(last if self.synced.is_set() else None, self.inventory)
        for listener in self.edit_listeners:
            listener(edit)

    def is_indexed(self, stored: Stored) -> bool:
        """Whether the inventory was built from this object's present spec."""
        known = self.inventory.resources.items.get(stored.ref)
        return stored.resource is None or _spec_version(known) == _spec_version(stored)

    def _reduce(self, data: Json) -> Stored:
        is_listing = self._watches[data["kind"]].is_listing
        return _parsed(data, self.objects.get(ref_of(data)), is_listing=is_listing)

    def _on_change(self, old: Stored | None, new: Stored | None) -> None:
        stored = new or old
        assert stored
        shown = self.objects.get(stored.ref)
        if shown and _awaits_recreation(shown, new):
            self.awaited[stored.ref] = new
            self._notify(shown)
        else:
            self._update_cache(shown, new)

    def stop_awaiting(self, ref: Ref) -> None:
        if ref in self.awaited:
            self._update_cache(self.objects[ref], self.awaited[ref])

    def _update_cache(self, old: Stored | None, new: Stored | None) -> None:
        if not (stored := new or old):
            return
        self.awaited.pop(stored.ref, None)
        if new:
            self.objects[new.ref] = new
        else:
            self.objects.pop(stored.ref, None)
            self._informational_writes.pop(stored.ref, None)
        if old and new and _is_only_informational(old, new):
            return
        if stored.ref.kind != INTENT.kind and _is_edited(old, new):
            self._edits += 1
            self._outdated.set()
        if waiter := self._cache_updates.pop(stored.ref, None):
            waiter.set()
        self._notify(stored)

    def _notify(self, stored: Stored | None) -> None:
        for listener in self.listeners:
            listener(stored)

    async def create(self, body: Json) -> None:
        await self._write(ref_of(body), self.client.create(API_KINDS[body["kind"]].metadata, body))

    async def patch(self, stored: Stored, body: Json, *, subresource: str | None = None) -> None:
        """Patches an object. Raises `Conflict` if it has changed since `stored` was read."""
        ref, version = stored.ref, self._version_of(stored)
        try:
            await self._write(ref, self._patch(ref, version, body, subresource), version)
        except Conflict:
            if write := self._informational_writes.get(ref):
                await wait_at_most(_INFORMATIONAL_WRITE_SECONDS, write.answered)
            if (after := self._version_of(stored)) == version:
                raise
            await self._write(ref, self._patch(ref, after, body, subresource), after)

    async def patch_informational(self, stored: Stored, fields: Json) -> None:
        """Writes informational status fields, without making a concurrent `patch` fail."""
        ref, version = stored.ref, stored.metadata.resource_version
        if version != self._version_of(stored):
            raise Conflict(f"{ref}: the last informational write is not yet in the cache")
        self._informational_writes[ref] = write = _InformationalWrite(version)
        try:
            answer = await self._patch(ref, version, {"status": fields}, "status")
            write.after = answer["metadata"]["resourceVersion"]
        finally:
            write.answered.set()

    def _version_of(self, stored: Stored) -> str:
        version = stored.metadata.resource_version
        write = self._informational_writes.get(stored.ref)
        return write.after if write and write.after and write.before == version else version

    async def _patch(self, ref: Ref, version: str, body: Json, subresource: str | None) -> Json:
        body = {**body, "metadata": {**body.get("metadata", {}), "resourceVersion": version}}
        kind = API_KINDS[ref.kind].metadata
        return await self.client.patch(kind, ref.name, body, ref.namespace, subresource=subresource)

    async def delete(self, stored: Stored) -> None:
        ref, uid = stored.ref, stored.metadata.uid
        request = self.client.delete(API_KINDS[ref.kind], ref.name, ref.namespace, uid=uid)
        await self._write(ref, request)

    async def set_finalizer(self, stored: Stored, name: str, *, present: bool) -> None:
        if stored.deletion is Deletion.CANCELLED:
            return  # It must be copied before it may be deleted.
        others = [finalizer for finalizer in stored.metadata.finalizers if finalizer != name]
        if (name in stored.metadata.finalizers) != present and not (present and stored.deleting):
            await self.patch(stored, {"metadata": {"finalizers": others + [name] * present}})

    async def _write(self, ref: Ref, request: Awaitable[Json | None], version: str = "") -> None:
        """Returns once the cache shows the write, so that the next decision sees it."""
        waiter = self._cache_updates.setdefault(ref, asyncio.Event())
        answer = await request
        if answer is None or answer["metadata"].get("resourceVersion") != version:
            await wait_at_most(CATCH_UP_SECONDS, waiter)


def _awaits_recreation(shown: Stored, new: Stored | None) -> bool:
    """Whether an object whose deletion was cancelled has yet to be recreated with its status."""
    is_missing = not new or (new.metadata.uid != shown.metadata.uid and not new.status)
    return shown.deletion is Deletion.CANCELLED and is_missing


def _is_only_informational(old: Stored, new: Stored) -> bool:
    names = old.status.keys() | new.status.keys()
    changed = {name for name in names if old.status.get(name) != new.status.get(name)}
    version = {"resource_version": new.metadata.resource_version}
    is_informational = bool(changed) and changed <= INFORMATIONAL_FIELDS
    return is_informational and old.metadata.model_copy(update=version) == new.metadata


def _is_edited(old: Stored | None, new: Stored | None) -> bool:
    specs = [vars(s.resource)["spec"] if s and s.resource else None for s in (old, new)]
    is_same_spec = specs[0] is specs[1] or specs[0] == specs[1]
    return _spec_version(old) != _spec_version(new) or not is_same_spec


def _spec_version(item: Stored | Resource | None) -> tuple[object, ...] | None:
    """Includes labels: configuration templates read them, and they change no generation."""
    return (item.metadata.uid, item.metadata.generation, item.metadata.labels) if item else None
