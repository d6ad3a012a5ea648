"""Keeps the labels that tell a scheduler where each Node is in the topology.

One watch and one patch serve every fabric. Only a fabric's leader writes its labels, but any
replica removes the labels and taints of a Fabric that no longer exists.
"""

import asyncio
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from railwright.executor.priority import Priority, Rank
from railwright.k8s.kinds import NODE
from railwright.k8s.store import API_KINDS, Store
from railwright.k8s.transport import KubeError, NotFound
from railwright.k8s.work_queue import RETRY_SECONDS, WorkQueue
from railwright.operator.reconcilers.taints import CAUSES, is_taint_key, set_taints, taint_key
from railwright.operator.sources.nodes import Nodes
from railwright.sonic import leader_term
from railwright.topology.edit import Edit
from railwright.topology.inventory import Inventory
from railwright.topology.locality import LABEL_DOMAIN, Locality, label_keys

log = logging.getLogger(__name__)

PATCHES_PER_SECOND = 50


class NodeLabels:
    def __init__(self, store: Store, nodes: Nodes, priority: Priority) -> None:
        self._store = store
        self._nodes = nodes
        self._served: dict[str, leader_term.Term | None] = {}
        self._wanted: dict[str, Locality | None] = {}
        """By fabric. None removes its labels, and an absent fabric's labels are left alone."""
        self._keys_in_use: set[str] = set()
        self._last_failure: int | None = None
        self._surveys: WorkQueue[None] = WorkQueue(
            self._survey, Rank.ROUTINE, priority, survives_bugs=True
        )
        self._patches: WorkQueue[str] = WorkQueue(
            self._reconcile, Rank.ROUTINE, priority, survives_bugs=True, workers=1
        )
        store.edit_listeners.append(self._on_edit)
        nodes.listeners.append(lambda node, _: self._patches.add([node]))

    def _on_edit(self, edit: Edit) -> None:
        if edit.alters_cabling:
            self._surveys.add([None])

    @contextmanager
    def serving(self, fabric: str) -> Iterator[None]:
        self._served[fabric] = leader_term.current()
        self._surveys.add([None])
        try:
            yield
        finally:
            self._served.pop(fabric, None)
            self._wanted.pop(fabric, None)

    async def run(self) -> NoReturn:
        await self._store.synced.wait()
        await self._survey()
        async with asyncio.TaskGroup() as group:
            group.create_task(self._patches.run())
            await self._surveys.run()

    async def _survey(self, _: None = None) -> None:
        inventory, wanted = self._store.inventory, dict[str, Locality | None]()
        for fabric in self._served.keys() & inventory.topologies.keys():
            topology = inventory.topologies[fabric]
            spec = topology.fabric.spec
            if spec.suspend:
                continue
            if not spec.placement.labels_nodes(spec.mode):
                wanted[fabric] = None
            elif not self._lacks_a_switch(inventory, fabric):
                wanted[fabric] = await asyncio.to_thread(Locality, topology)
        self._wanted = {fabric: wanted[fabric] for fabric in wanted.keys() & self._served.keys()}
        fabrics = (ref.name for ref in self._store.objects if ref.kind == "Fabric")
        self._keys_in_use = _keys_of(fabrics)
        self._patches.add(self._nodes.labels)

    def _lacks_a_switch(self, inventory: Inventory, fabric: str) -> bool:
        """Whether a Switch of the fabric is invalid, and so would seem to have been removed."""
        broken = filter(None, map(self._store.objects.get, inventory.resources.broken))
        return any(stored.ref.kind == "Switch" and stored.fabric == fabric for stored in broken)

    async def _reconcile(self, node: str) -> None:
        """Sleeps in the queue's only worker, so the rate limit and backoff cover all Nodes."""
        try:
            if await self._label(node):
                self._last_failure = None
                await asyncio.sleep(1 / PATCHES_PER_SECOND)
        except KubeError as error:
            level = logging.DEBUG if error.status == self._last_failure else logging.WARNING
            log.log(level, "Will retry labelling Nodes: %s", error)
            self._last_failure = error.status
            self._patches.add([node])
            await asyncio.sleep(RETRY_SECONDS)

    def _ours(self, node: str) -> dict[str, str]:
        labels = self._nodes.labels.get(node, {}).items()
        return {key: value for key, value in labels if LABEL_DOMAIN in key or is_taint_key(key)}

    async def _label(self, node: str) -> bool:
        if self._ours(node).keys() - self._keys_in_use:
            # Another replica may have seen a new Fabric before our cache has.
            fabrics = await self._store.client.list(API_KINDS["Fabric"])
            self._keys_in_use = _keys_of(fabric["metadata"]["name"] for fabric in fabrics)
        if node not in self._nodes.labels:
            return False
        has = self._ours(node)
        wanted: dict[str, str | None] = dict.fromkeys(has.keys() - self._keys_in_use)
        if left := {key: wanted.pop(key) for key in [*wanted] if is_taint_key(key)}:
            await set_taints(self._store.client, node, left)
        for fabric, locality in self._wanted.items():
            if (ours := self._served[fabric]) and not ours.seconds_left:
                continue  # This task serves every fabric, so it checks each term itself.
            wanted |= dict.fromkeys(label_keys(fabric))
            topology = self._store.inventory.topologies.get(fabric)
            if locality and topology and (host := self._nodes.host_of(node, topology)):
                wanted |= locality.labels(host)
        if changes := {key: value for key, value in wanted.items() if has.get(key) != value}:
            with suppress(NotFound):
                patch = {"metadata": {"labels": changes}}
                await self._store.client.patch(NODE.metadata, node, patch)
        return bool(changes)


def _keys_of(fabrics: Iterable[str]) -> set[str]:
    return {k for f in fabrics for k in (*label_keys(f), *(taint_key(c, f) for c in CAUSES))}
