"""A cache of one kind of object, kept current by listing and then watching."""

import asyncio
import logging
import random
from collections.abc import Callable
from contextlib import aclosing
from http import HTTPStatus
from time import monotonic
from typing import Generic, NoReturn, TypeVar

from railwright.kube.client import Json, Kind, KubeClient, KubeError

log = logging.getLogger(__name__)

T = TypeVar("T")

SHORTEST_PAUSE = 0.1
LONGEST_PAUSE = 5.0


class Watch(Generic[T]):
    """Compact records of a kind's objects in every namespace, by UID.

    `reduce` turns an object into its record, or into None if it is of no interest.
    `on_change(old, new)` is called when a record differs, after `items` has been updated.
    An exception from either ends `run`: skipping the object would leave the cache wrong.

    Each stream lasts `stream_seconds`, which bounds how long a silent one goes unnoticed.
    """

    def __init__(
        self,
        client: KubeClient,
        kind: Kind,
        reduce: Callable[[Json], T | None],
        on_change: Callable[[T | None, T | None], None],
        *,
        labels: str | None = None,
        fields: str | None = None,
        stream_seconds: int = 45,
    ) -> None:
        self.items: dict[str, T] = {}
        self.synced = asyncio.Event()
        self._client = client
        self._kind = kind
        self._reduce = reduce
        self._on_change = on_change
        self._labels = labels
        self._fields = fields
        self._stream_seconds = stream_seconds
        self._version: str | None = None
        self._events_seen = 0
        self._heard_at = monotonic()

    @property
    def age(self) -> float:
        """Seconds since it was made, or last got a list, an event or the clean end of a stream."""
        return monotonic() - self._heard_at

    async def run(self) -> NoReturn:
        """Follow the cluster until cancelled, through any failure of the API or the network."""
        now = asyncio.get_running_loop().time
        pause = SHORTEST_PAUSE
        last_failure = None
        while True:
            began, events_before = now(), self._events_seen
            try:
                await self._follow(self._version or await self._list())
                last_failure = None
            except KubeError as error:
                if error.status == HTTPStatus.GONE:
                    log.info("Listing %s again: %s", self._kind.plural, error)
                    self._version = None
                else:
                    level = logging.DEBUG if str(error) == last_failure else logging.WARNING
                    log.log(level, "Will retry watching %s: %s", self._kind.plural, error)
                    last_failure = str(error)

            # The server closes a stream that lags, so one that was working resumes at once.
            if self._events_seen > events_before or now() - began >= self._stream_seconds:
                pause = SHORTEST_PAUSE
            else:
                await asyncio.sleep(random.uniform(pause / 2, pause))
                pause = min(pause * 2, LONGEST_PAUSE)

    async def _list(self) -> str:
        """Replace the records with a fresh list, and return its resource version."""
        listed: dict[str, T] = {}
        async for page in self._client.pages(self._kind, labels=self._labels, fields=self._fields):
            version: str = page["metadata"]["resourceVersion"]
            for item in page["items"]:
                if (record := self._reduce(item)) is not None:
                    listed[item["metadata"]["uid"]] = record

        # Only a complete list shows what is gone. Deletions come first, as they would have
        # in a stream, so that an object is never seen beside a namesake that it replaced.
        for uid in [uid for uid in self.items if uid not in listed]:
            self._store(uid, None)
        for uid, record in listed.items():
            self._store(uid, record)
        self._version, self._heard_at = version, monotonic()
        self.synced.set()
        return version

    async def _follow(self, version: str) -> None:
        events = self._client.events(
            self._kind,
            version,
            seconds=self._stream_seconds,
            labels=self._labels,
            fields=self._fields,
        )
        async with aclosing(events):
            async for event in events:
                metadata = event["object"]["metadata"]
                if event["type"] == "DELETED":
                    self._store(metadata["uid"], None)
                elif event["type"] != "BOOKMARK":
                    self._store(metadata["uid"], self._reduce(event["object"]))
                self._version, self._heard_at = metadata["resourceVersion"], monotonic()
                self._events_seen += 1
        self._heard_at = monotonic()

    def _store(self, uid: str, new: T | None) -> None:
        old = self.items.get(uid)
        if new == old:
            return
        if new is None:
            del self.items[uid]
        else:
            self.items[uid] = new
        self._on_change(old, new)
