"""Lets the replicas count each other, through a Lease for each, and even out their work.

No safety depends on this. A wrong count only moves a plane when it need not, or fails to.
"""

import asyncio
import hashlib
import logging
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from railwright.k8s.kinds import LEASE
from railwright.k8s.lease import Leadership, LeadershipLost
from railwright.k8s.leases import Lease, Leases
from railwright.k8s.names import PLANE_PREFIX, REPLICA_PREFIX
from railwright.k8s.transport import KubeError

log = logging.getLogger(__name__)

TAKES_WORK = "railwright.dev/takes-work"
"""Set on a replica's Lease once it has been ready for a Lease's duration.

A rolling update ends the old replica sooner than that, and so does not split a fabric.
"""


class Replicas:
    def __init__(self, leases: Leases, own: Leadership, is_ready: Callable[[], bool]) -> None:
        self.to_give_up: str | None = None
        """The plane's Lease that this replica should leave to one with less work."""
        self.working: list[str] = []
        """The replicas that take work, in order."""
        self.leaders: list[str] = []
        """The replicas that hold a fabric's or a plane's Lease."""
        self.standbys: list[str] = []
        """The replicas that take work, and hold none."""
        self.identity, self.leases, self.poll_seconds = own.identity, leases, own.duration / 10
        self._own, self._is_ready = own, is_ready

    def is_chosen(self, key: str, among: list[str]) -> bool:
        """Whether a piece of work falls to this replica. With no one to choose from, it does."""
        return not among or among[int(fraction_of(key) * len(among))] == self.identity

    def announce(self, annotation: str, value: str) -> None:
        self._own.set_annotations({annotation: value})

    def others(self) -> list[Lease]:
        """Returns the other replicas' Leases, including those that are still starting."""
        found = (x for x in self.leases.all_renewed() if x.name.startswith(REPLICA_PREFIX))
        return [lease for lease in found if lease.holder != self.identity]

    def others_taking_work(self) -> list[str]:
        return [replica for replica in self.working if replica != self.identity]

    async def run(self) -> NoReturn:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._count())
            await self._stay_counted()

    async def _count(self) -> NoReturn:
        while True:
            renewed = [*self.leases.all_renewed()]
            self.working = sorted(x.holder for x in renewed if TAKES_WORK in x.annotations)
            self.leaders = sorted(
                {x.holder for x in renewed if not x.name.startswith(REPLICA_PREFIX)}
            )
            self.standbys = [replica for replica in self.working if replica not in self.leaders]
            await self.leases.changed()

    async def _stay_counted(self) -> NoReturn:
        while True:
            # A TaskGroup drops a cancellation that meets an error, so each term has its own task.
            await asyncio.create_task(self._be_counted())
            if (task := asyncio.current_task()) and task.cancelling():
                raise asyncio.CancelledError

    async def _be_counted(self) -> None:
        own = self._own
        await own.acquire()
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(own.hold())
                group.create_task(self._offer_to_work())
                group.create_task(self._even_out())
        except* LeadershipLost as lost:
            log.warning("%s", lost.exceptions[0])
        finally:
            self.to_give_up = None
            await own.release(clean=True)
            await self._delete(own.name)

    async def _offer_to_work(self) -> NoReturn:
        while True:
            was_ready = self._is_ready()
            await asyncio.sleep(self._own.duration)
            await self._own.annotate(
                {TAKES_WORK: "true" if was_ready and self._is_ready() else None}
            )

    async def _even_out(self) -> NoReturn:
        before: dict[str, str] = {}
        while True:
            await asyncio.sleep(self._own.duration / 2)
            renewed = self.leases.all_renewed()
            holders = {x.name: x.holder for x in renewed if not x.name.startswith(REPLICA_PREFIX)}
            others = self.others_taking_work()
            # A Lease that has just changed hands, or has yet to, would be counted wrongly.
            is_still, before = holders == before, holders
            self.to_give_up = surplus(self.identity, others, holders) if is_still else None
            for lease in self.leases.expired():
                if lease.name.startswith(REPLICA_PREFIX):
                    await self._delete(lease.name, lease.uid)

    async def _delete(self, name: str, uid: str | None = None) -> None:
        own = self._own
        with suppress(KubeError, TimeoutError):  # Another replica deletes it once it has expired.
            async with asyncio.timeout(own.duration / 3):
                await own.client.delete(LEASE, name, own.namespace, uid=uid)


def fraction_of(key: str) -> float:
    """Returns a number from 0 up to 1 that is the same on every replica, and evenly spread."""
    return int.from_bytes(hashlib.blake2s(key.encode(), digest_size=4).digest()) / 2**32


def surplus(identity: str, others: list[str], holders: dict[str, str]) -> str | None:
    """Returns a plane's Lease that a replica should give up. Only the busiest gives one up."""
    loads = Counter(holders.values())
    planes = {
        holder: name for name, holder in sorted(holders.items()) if name.startswith(PLANE_PREFIX)
    }
    busiest = max(planes, key=lambda holder: (loads[holder], holder), default=None)
    is_uneven = any(loads[identity] - loads[other] > 1 for other in others)
    return planes[identity] if busiest == identity and is_uneven else None
