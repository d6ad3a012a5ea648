"""Follows a namespace's Leases, to know who holds each without comparing two machines' clocks."""

import asyncio
import math
from collections.abc import Callable, Iterator
from time import monotonic
from typing import NamedTuple

from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import LEASE, Json
from railwright.k8s.lease import TERM_SHARE, annotations_of
from railwright.k8s.watch import Watch
from railwright.k8s.work_queue import wait_at_most


class Lease(NamedTuple):
    name: str
    uid: str
    holder: str
    acquire_time: str
    renew_time: str
    duration: float
    annotations: dict[str, str]


class _Seen(NamedTuple):
    lease: Lease
    at: float
    renewed_at: float
    """When it was seen to change. A Lease that was only listed may have been abandoned long ago."""


def _reduce(item: Json) -> Lease:
    metadata, spec = item["metadata"], item.get("spec", {})
    texts = (spec.get(name) or "" for name in ("holderIdentity", "acquireTime", "renewTime"))
    holder, acquired, renewed = texts
    duration, annotations = spec.get("leaseDurationSeconds", 0), annotations_of(item)
    return Lease(
        metadata["name"], metadata["uid"], holder, acquired, renewed, duration, annotations
    )


class Leases:
    def __init__(self, client: KubeClient, namespace: str, poll_seconds: float) -> None:
        """A Lease that runs out causes no event, so that is noticed within `poll_seconds`."""
        self.watch = Watch(client, LEASE, _reduce, self._on_change, namespace=namespace)
        self._poll_seconds = poll_seconds
        self._seen: dict[str, _Seen] = {}
        self._changed = asyncio.Event()
        self.lapses = 0
        """How often a Lease was renewed after it had seemed to run out, which a poll can miss."""

    def get(self, name: str) -> Lease | None:
        return self._seen[name].lease if name in self._seen else None

    def held(self, name: str, at: float | None = None) -> Lease | None:
        """Returns a Lease whose holder may still be writing, now or `at` a monotonic time."""
        seen = self._seen.get(name)
        has_time = seen and (at or monotonic()) < seen.at + seen.lease.duration
        return seen.lease if seen and seen.lease.holder and has_time else None

    def renewed(self, name: str) -> Lease | None:
        """Returns a Lease whose holder has been seen to renew it, and is still within its term."""
        seen = self._seen.get(name)
        has_time = seen and monotonic() < seen.renewed_at + seen.lease.duration * TERM_SHARE
        return seen.lease if seen and seen.lease.holder and has_time else None

    def all_renewed(self) -> Iterator[Lease]:
        return filter(None, map(self.renewed, self._seen))

    def expired(self) -> list[Lease]:
        leases = self.watch.items.values()
        return [lease for lease in leases if lease.holder and not self.held(lease.name)]

    async def changed(self) -> None:
        """Returns once a Lease may have changed or run out."""
        await wait_at_most(self._poll_seconds, self._changed)

    async def until(self, test: Callable[[], object]) -> None:
        while not test():
            await self.changed()

    def _on_change(self, old: Lease | None, new: Lease | None) -> None:
        now = monotonic()
        if new:
            self.lapses += not self.renewed(new.name)
            self._seen[new.name] = _Seen(new, now, now if self.watch.synced.is_set() else -math.inf)
        # Deleting a Lease does not stop its holder, so it counts until it would have expired.
        present = {lease.name for lease in self.watch.items.values()}
        self._seen = {n: s for n, s in self._seen.items() if n in present or self.held(n)}
        self._changed.set()
        self._changed = asyncio.Event()
