"""Answers the API from one replica's state, and shares the work among concurrent requests."""

import asyncio
from collections.abc import Callable, Mapping, Sequence

from railwright.api.base import Ref
from railwright.k8s.store import INTENT, Store
from railwright.k8s.ttl_cache import TtlCache
from railwright.operator.dashboard.jobs import job_detail, jobs, with_obstacles
from railwright.operator.dashboard.models import JobDetail, Jobs, Overview, SwitchDetail
from railwright.operator.dashboard.overview import overview
from railwright.operator.dashboard.snapshot import LeaderState, Snapshot
from railwright.operator.dashboard.switches import switch_detail
from railwright.operator.dashboard.wiring import Wiring
from railwright.telemetry.monitor import Monitor
from railwright.topology.topology import Topology

SHARED_SECONDS = 1.0
"""However many pages are open, a fabric is walked no more often than this."""


class ClusterViews:
    """Builds the API's responses. None means that the object does not exist."""

    def __init__(
        self,
        store: Store,
        led: Sequence[LeaderState],
        is_current: Callable[[], bool],
        standing_by: Mapping[str, Monitor],
    ) -> None:
        """`led` has the shards whose Leases this replica holds, as they come and go.

        `standing_by` has the counters that it streams for other replicas, by fabric.
        """
        self._store = store
        self._led, self._standing_by = led, standing_by
        self._is_current = is_current
        self._wirings: dict[str, tuple[Topology, asyncio.Future[Wiring]]] = {}
        self._overviews = TtlCache[Overview | None](SHARED_SECONDS, max_size=64)
        self._jobs = TtlCache[Jobs | None](SHARED_SECONDS, max_size=64)

    @property
    def is_synced(self) -> bool:
        return self._store.synced.is_set()

    def planes(self, fabric: str, switch: str | None = None) -> list[int]:
        """Returns a fabric's planes, or only that of one of its Switches."""
        if not (topology := self._store.inventory.topologies.get(fabric)):
            return []
        found = topology.switches.get(switch or "")
        return [found.spec.plane] if found else [*topology.planes] or [0]

    def _led_here(self, fabric: str) -> list[LeaderState]:
        return [led for led in self._led if led.planner.topology.fabric.name == fabric]

    def fabrics(self, namespace: str | None) -> list[str]:
        if namespace:
            intents = self._store.intents()
            return sorted({s.fabric for s in intents if s.fabric and s.ref.namespace == namespace})
        return sorted(ref.name for ref in self._store.objects if ref.kind == "Fabric")

    async def overview(self, fabric: str) -> Overview | None:
        async def build() -> Overview | None:
            wiring = await self._wiring(fabric)
            snapshot = self._snapshot(fabric)
            return await overview(snapshot, snapshot.fabric, wiring) if snapshot.fabric else None

        return await self._overviews.get(fabric, build)

    async def jobs(self, fabric: str, namespace: str | None) -> Jobs | None:
        async def build() -> Jobs | None:
            snapshot = self._snapshot(fabric)
            found = await jobs(snapshot, [*self._store.objects.values()], namespace)
            return found if snapshot.fabric or fabric in self.fabrics(namespace) else None

        return await self._jobs.get((fabric, namespace), build)

    async def switch(self, fabric: str, name: str) -> SwitchDetail | None:
        wiring, snapshot = await self._wiring(fabric), self._snapshot(fabric)
        if wiring and (stored := snapshot.objects.get(Ref("Switch", name))):
            return await switch_detail(snapshot, wiring, stored)
        return None

    async def job(
        self, fabric: str, namespace: str, name: str, *, names_others: bool
    ) -> JobDetail | None:
        wiring, snapshot = await self._wiring(fabric), self._snapshot(fabric)
        if not (stored := snapshot.objects.get(Ref(INTENT.kind, name, namespace))):
            return None
        detail = await job_detail(snapshot, wiring, stored)
        if names_others and wiring and detail.job.state != "Ready":
            return await with_obstacles(detail, snapshot, wiring, stored.ref.key)
        return detail

    def _snapshot(self, fabric: str) -> Snapshot:
        store, is_stale = self._store, not self._is_current()
        stored = store.objects.get(Ref("Fabric", fabric))
        objects = {ref: item for ref, item in store.objects.items() if item.fabric == fabric}
        led, standby = self._led_here(fabric), self._standing_by.get(fabric)
        return Snapshot(stored, objects, store.inventory, led, standby, is_stale)

    async def _wiring(self, fabric: str) -> Wiring | None:
        topologies = self._store.inventory.topologies
        self._wirings = {n: w for n, w in self._wirings.items() if w[0] is topologies.get(n)}
        if not (topology := topologies.get(fabric)):
            return None
        if fabric not in self._wirings:
            building = asyncio.ensure_future(asyncio.to_thread(Wiring, topology))
            self._wirings[fabric] = topology, building
        return await asyncio.shield(self._wirings[fabric][1])
