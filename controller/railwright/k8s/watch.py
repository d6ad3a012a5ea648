"""A cache of one kind of object, kept current by listing and then watching.

A watch does not report that etcd was restored from a backup: it stays silent until the resource
versions catch up. So the cache is also compared with the server from time to time.
"""

import asyncio
import logging
import random
from collections.abc import Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from http import HTTPStatus
from time import monotonic
from typing import Generic, NoReturn, TypeVar

from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import Json, Kind, version_of
from railwright.k8s.transport import KubeError
from railwright.k8s.work_queue import wait_at_most

log = logging.getLogger(__name__)

T = TypeVar("T")

SHORTEST_PAUSE = 0.1
LONGEST_PAUSE = 5.0
COMPARE_SECONDS = 300.0
LAG_SECONDS = 5.0
"""How long a stream may take to bring what a list has shown."""
_ROUTINE_WAIT, _WAIT_AFTER_FAILURE = 100, 10
"""The wait before the next comparison, in multiples of the time that the last one took."""


@dataclass(eq=False)
class Watch(Generic[T]):
    """Compact records of a kind's objects in one namespace or in all, by UID.

    `reduce` turns an object into its record, or into None if it is of no interest.
    `on_change(old, new)` is called when a record differs, after `items` has been updated.
    An exception from either ends `run`: skipping the object would leave the cache wrong.

    Each stream lasts `stream_seconds`, which bounds how long a silent one goes unnoticed.
    """

    client: KubeClient
    kind: Kind
    reduce: Callable[[Json], T | None]
    on_change: Callable[[T | None, T | None], None]
    labels: str | None = None
    fields: str | None = None
    stream_seconds: int = 45
    namespace: str | None = None

    def __post_init__(self) -> None:
        self.items: dict[str, T] = {}
        self.synced = asyncio.Event()
        self._version = 0
        self._versions: dict[str, int] = {}
        """The version of every object, including those that `reduce` discards."""
        self._deletions: dict[object, set[str]] = {}
        """The objects that have been deleted since each running comparison began."""
        self._is_current = False
        """False from when a new list is needed until it has been stored."""
        self._lists_begun = self._last_list = 0
        self._stream: asyncio.Timeout | None = None
        self._has_failed = asyncio.Event()
        self._events_seen = 0
        self._updated_at = monotonic()

    @property
    def age(self) -> float:
        """Seconds since the last list, event or clean end of a stream, or else since creation."""
        return monotonic() - self._updated_at

    @property
    def is_listing(self) -> bool:
        """Whether objects come from a new list, and so possibly from a restored etcd."""
        return not self._is_current

    async def run(self) -> NoReturn:
        """Follows the cluster until cancelled, through any failure of the API or the network."""
        comparing = asyncio.create_task(self._keep_comparing())
        try:
            await self._keep_following(comparing)
        finally:
            comparing.cancel()

    async def catch_up(self) -> None:
        """Returns once the cache has caught up with the server's present state."""
        await self.synced.wait()
        while True:
            try:
                await self._compare()
                return
            except KubeError as error:
                log.warning("Will retry: %s", error)
                await asyncio.sleep(LONGEST_PAUSE / 10)

    async def _keep_following(self, comparing: asyncio.Task[NoReturn]) -> NoReturn:
        now = asyncio.get_running_loop().time
        pause = SHORTEST_PAUSE
        last_failure = None
        while True:
            if comparing.done():
                comparing.result()
            began, events_before = now(), self._events_seen
            try:
                if not self._is_current:
                    await self._list()
                await self._follow()
                last_failure = None
            except KubeError as error:
                if error.status == HTTPStatus.GONE:
                    self._list_again(str(error))
                else:
                    level = logging.DEBUG if str(error) == last_failure else logging.WARNING
                    log.log(level, "Will retry watching %s: %s", self.kind.plural, error)
                    last_failure = str(error)
                    self._has_failed.set()

            # The server closes a stream that lags, so one that was working resumes at once.
            if self._events_seen > events_before or now() - began >= self.stream_seconds:
                pause = SHORTEST_PAUSE
            else:
                await asyncio.sleep(random.uniform(pause / 2, pause))
                pause = min(pause * 2, LONGEST_PAUSE)

    async def _list(self) -> None:
        """Replaces the records with a fresh list."""
        self._lists_begun += 1
        listed: dict[str, T] = {}
        versions: dict[str, int] = {}
        async for page in self.client.pages(
            self.kind, self.namespace, labels=self.labels, fields=self.fields
        ):
            version = version_of(page)
            for item in page["items"]:
                uid = item["metadata"]["uid"]
                versions[uid] = version_of(item)
                if (record := self.reduce(item)) is not None:
                    listed[uid] = record

        # Only a complete list shows what is gone. Deletions come first, as they would in a stream,
        # so that an object is never seen beside an older one of the same name.
        for uid in [uid for uid in self.items if uid not in listed]:
            self._store(uid, None)
        for uid, record in listed.items():
            self._store(uid, record)
        self._version, self._versions, self._updated_at = version, versions, monotonic()
        self._is_current, self._last_list = True, self._lists_begun
        self.synced.set()

    async def _follow(self) -> None:
        events = self.client.events(
            self.kind,
            str(self._version),
            seconds=self.stream_seconds,
            namespace=self.namespace,
            labels=self.labels,
            fields=self.fields,
        )
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(None) as self._stream, aclosing(events):
                    async for event in events:
                        if not self._is_current:
                            break
                        self._on_event(event["type"], event["object"])
        finally:
            self._stream = None
        self._updated_at = monotonic()

    def _on_event(self, what: str, item: Json) -> None:
        uid, version = item["metadata"].get("uid"), version_of(item)
        if what == "DELETED":
            self._versions.pop(uid, None)
            for deletions in self._deletions.values():
                deletions.add(uid)
            self._store(uid, None)
        elif what != "BOOKMARK":
            self._versions[uid] = version
            self._store(uid, self.reduce(item))
        self._version, self._updated_at = version, monotonic()
        self._events_seen += 1

    def _list_again(self, why: str) -> None:
        if self._is_current:
            log.info("Listing %s again: %s", self.kind.plural, why)
            self._is_current = False
            if self._stream:
                self._stream.reschedule(0)

    async def _keep_comparing(self) -> NoReturn:
        """Checks the server's version, and every object's periodically and after an outage.

        Any restore of etcd causes an outage.
        """
        await self.synced.wait()
        self._has_failed.clear()
        compared_at, took = monotonic(), 0.0
        while True:
            await wait_at_most(self.stream_seconds, self._has_failed)
            wait = max(COMPARE_SECONDS, took * _ROUTINE_WAIT)
            if self._has_failed.is_set():
                wait = took * _WAIT_AFTER_FAILURE
            try:
                if (ours := self._version) > await self.client.version(self.kind, self.namespace):
                    self._list_again(f"the server has gone back from version {ours}")
                elif monotonic() >= compared_at + wait and self._is_current:
                    self._has_failed.clear()
                    took, compared_at = await self._compare(), monotonic()
            except KubeError as error:
                log.debug("Will retry comparing %s: %s", self.kind.plural, error)
                self._has_failed.set()
            await asyncio.sleep(min(LONGEST_PAUSE, self.stream_seconds))

    async def _compare(self) -> float:
        """Compares the cache with a metadata list, and relists if the stream does not fix it.

        Returns how long the metadata list took.
        """
        began, lists_before, ours = monotonic(), self._lists_begun, self._version
        deletions = self._deletions[asyncio.current_task()] = set[str]()
        try:
            version, listed = await self._listed_versions()
            took = monotonic() - began

            def differs(uid: str) -> bool:
                cached = self._versions.get(uid, 0)
                return cached != listed.get(uid, 0) and cached <= version and uid not in deletions

            differing = {*filter(differs, listed.keys() | self._versions.keys())}
            while self._last_list <= lists_before:
                if ours > version:
                    self._list_again(f"the server has gone back from version {ours}")
                elif not (differing := {*filter(differs, differing)}):
                    break
                elif monotonic() > began + took + LAG_SECONDS:
                    self._list_again(f"{len(differing)} differ from the watch's cache")
                await asyncio.sleep(SHORTEST_PAUSE / 4)
            return took
        finally:
            del self._deletions[asyncio.current_task()]

    async def _listed_versions(self) -> tuple[int, dict[str, int]]:
        kind, listed = self.kind.metadata, dict[str, int]()
        async for page in self.client.pages(
            kind, self.namespace, labels=self.labels, fields=self.fields
        ):
            version = version_of(page)
            listed |= {item["metadata"]["uid"]: version_of(item) for item in page["items"]}
        return version, listed

    def _store(self, uid: str, new: T | None) -> None:
        old = self.items.get(uid)
        if new == old:
            return
        if new is None:
            del self.items[uid]
        else:
            self.items[uid] = new
        self.on_change(old, new)
