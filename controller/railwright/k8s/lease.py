"""Leader election through a Lease, so that a fabric has one writer.

No two machines' clocks are compared. A candidate waits a whole duration after it last saw the Lease
change, and a leader gives up two thirds of a duration after it sent its last renewal. That is the
end of its `term`, after which it can send no write.
"""

import asyncio
import logging
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NoReturn

from railwright.api.base import GROUP
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import LEASE, Json
from railwright.k8s.transport import Conflict, KubeError, NotFound
from railwright.k8s.work_queue import wait_at_most
from railwright.sonic.leader_term import Deadline, Term

log = logging.getLogger(__name__)

RELEASED_CLEANLY = "railwright.dev/released-cleanly"
DASHBOARD_URL = "railwright.dev/dashboard-url"
"""Where a standby replica finds the holder's dashboard."""
ANNOTATED_IN = "railwright.dev/annotated-in"
"""The `acquireTime` of the last holder that kept the annotations true. Earlier releases do not."""
TERM_SHARE = 2 / 3
"""The share of a Lease's duration for which a renewal lets its holder write."""
_MOST_TURNS = 3


class LeadershipLost(Exception):
    """Another replica has the Lease, or soon may. The caller must stop writing."""


@dataclass(eq=False)
class Leadership:
    """One candidate's claim on a Lease: `acquire` it, `hold` it, then `release` it."""

    client: KubeClient
    namespace: str
    name: str
    identity: str
    duration: float = 15
    held: set[str] = field(default_factory=set)
    """This process's Leases. The more it holds, the longer it lets others try first."""
    dashboard_url: str = ""

    def __post_init__(self) -> None:
        self._retry_seconds = self.duration / 10
        self.acquire_time = ""
        """Names the term that `acquire` last began."""
        self.annotations: dict[str, str] = {}
        """The Lease's annotations. After `acquire`, they include the last holder's."""
        self._is_annotated, self._has_news = asyncio.Event(), asyncio.Event()
        self.term = Term()
        """The term that `acquire` last began."""

    async def acquire(self) -> bool:
        """Waits until the Lease is ours.

        Returns whether the handover was clean: the Lease is new, or its last holder released it
        with `clean=True`. Otherwise that holder's writes may still be in flight.
        """
        last_seen: Json | None = None
        free_at = _now()
        while True:
            try:
                # A connection that has gone silent must not put off a takeover for long.
                async with asyncio.timeout(self.duration / 3):
                    lease = await self.client.find(LEASE, self.name, self.namespace)
                if lease is not None and lease != last_seen:
                    last_seen, free_at = lease, _now() + self._seconds_reserved(lease)
                # Deleting a Lease does not stop its holder, so wait for it to expire even then.
                head_start = min(len(self.held), _MOST_TURNS) * self._retry_seconds * 1.5
                if _now() >= free_at + head_start:
                    self.held.add(self.name)
                    await self._take(lease)
                    return last_seen is None or _was_released_cleanly(last_seen)
            except TimeoutError:
                log.warning("Will retry reading the Lease %s: no answer came", self.name)
            except Conflict:
                log.debug("Another candidate wrote the Lease %s first", self.name)
            except NotFound:
                raise
            except KubeError as error:
                # An API server that is starting forbids everything, until it has read its roles.
                log.warning("Will retry acquiring the Lease %s: %s", self.name, error)
            self.held.discard(self.name)
            await asyncio.sleep(self._retry_seconds)

    async def hold(self) -> NoReturn:
        """Renews until cancelled. Raises `LeadershipLost` before anyone else could take over."""
        while left := self.term.seconds_left:
            await wait_at_most(min(self._retry_seconds, left), self._has_news)
            self._has_news.clear()
            try:
                # One request that hangs must leave time for another.
                async with asyncio.timeout(min(self.duration / 3, self.term.seconds_left)):
                    await self._renew()
            except (KubeError, TimeoutError) as error:
                log.warning("Could not renew the Lease %s: %r", self.name, error)
        raise LeadershipLost(f"Could not renew the Lease {self.name} in time")

    def set_annotations(self, changes: Mapping[str, str | None]) -> None:
        """Has `hold` write these annotations at once. None removes one."""
        merged = {**self.annotations, **changes}
        if (wanted := {k: v for k, v in merged.items() if v is not None}) != self.annotations:
            self.annotations = wanted
            self._is_annotated.clear()
            self._has_news.set()

    async def annotate(self, changes: Mapping[str, str | None]) -> None:
        """Sets annotations, and returns once they are written."""
        self.set_annotations(changes)
        await self._is_annotated.wait()

    async def release(self, *, clean: bool) -> None:
        """Lets the next candidate in at once. `clean` promises it that no write is in flight.

        Does nothing if the Lease is not ours, and leaves it to expire if the API server is down.
        """
        self.term.end()
        self.held.discard(self.name)
        try:
            async with asyncio.timeout(self.duration / 3):
                while lease := await self._read_if_ours():
                    lease["spec"]["holderIdentity"] = None
                    if clean:
                        lease["metadata"].setdefault("annotations", {})[RELEASED_CLEANLY] = "true"
                    with suppress(Conflict):  # A renewal of ours landed after it was cancelled.
                        await self.client.replace(LEASE, lease)
                        return
        except (KubeError, TimeoutError) as error:
            log.warning("Leaving the Lease %s to expire: %r", self.name, error)

    async def _take(self, found: Json | None) -> None:
        lease = found or {"metadata": {"name": self.name, "namespace": self.namespace}}
        self.acquire_time, self.annotations = _timestamp(), annotations_of(lease)
        self.annotations.pop(RELEASED_CLEANLY, None)
        self.annotations.pop(DASHBOARD_URL, None)
        self.annotations[ANNOTATED_IN] = self.acquire_time
        if self.dashboard_url:
            self.annotations[DASHBOARD_URL] = self.dashboard_url
        spec = {
            "holderIdentity": self.identity,
            "acquireTime": self.acquire_time,
            "leaseDurationSeconds": math.ceil(self.duration),
            "leaseTransitions": found["spec"].get("leaseTransitions", 0) + 1 if found else 0,
        }
        self.term = Term(await self._write(lease["metadata"], spec))

    async def _renew(self) -> None:
        lease = await self._read_if_ours()
        if lease is None:
            self.term.end()
            raise LeadershipLost(f"The Lease {self.name} was taken over or deleted")
        self.term.extend(await self._write(lease["metadata"], lease["spec"]))

    async def _write(self, metadata: Json, spec: Json) -> Deadline:
        """Writes the Lease unless it changed since it was read. Returns the term's new end."""
        write = self.client.replace if "resourceVersion" in metadata else self.client.create
        safe_until, ours = Deadline.after(self.duration * TERM_SHARE), self.annotations
        theirs = {k: v for k, v in metadata.get("annotations", {}).items() if not _is_ours(k)}
        metadata = {**metadata, "annotations": theirs | ours}
        await write(LEASE, {"metadata": metadata, "spec": {**spec, "renewTime": _timestamp()}})
        if self.annotations is ours:
            self._is_annotated.set()
        return safe_until

    async def _read_if_ours(self) -> Json | None:
        lease = await self.client.find(LEASE, self.name, self.namespace)
        spec = lease["spec"] if lease else {}
        # The time distinguishes us from another process with our identity, such as a restarted pod.
        holder = (spec.get("holderIdentity"), spec.get("acquireTime"))
        return lease if holder == (self.identity, self.acquire_time) else None

    def _seconds_reserved(self, lease: Json) -> float:
        if not lease["spec"].get("holderIdentity"):
            return 0
        return float(lease["spec"].get("leaseDurationSeconds", self.duration))


def annotations_of(lease: Json) -> dict[str, str]:
    """Returns Railwright's annotations, unless the holder is of a release that ignores them."""
    found = lease["metadata"].get("annotations", {})
    is_kept = found.get(ANNOTATED_IN) == lease.get("spec", {}).get("acquireTime")
    return {key: value for key, value in found.items() if is_kept and _is_ours(key)}


def _is_ours(annotation: str) -> bool:
    return annotation.startswith(f"{GROUP}/")


def _was_released_cleanly(lease: Json) -> bool:
    annotations = lease["metadata"].get("annotations", {})
    return RELEASED_CLEANLY in annotations and not lease["spec"].get("holderIdentity")


def _now() -> float:
    return asyncio.get_running_loop().time()


def _timestamp() -> str:
    """The API insists on exactly six fractional digits."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
