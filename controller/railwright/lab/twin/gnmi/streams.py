"""One Subscribe call to SONiC's legacy reader: what it sends, and when."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from grpc import StatusCode
from pygnmi.spec.v080 import gnmi_pb2 as gnmi

from railwright.lab.twin.gnmi import wire
from railwright.lab.twin.gnmi.card import Card
from railwright.lab.twin.gnmi.status import Rejected

Requests = AsyncIterator[gnmi.SubscribeRequest]
Write = Callable[[gnmi.SubscribeResponse], Awaitable[None]]

CLOSED = StatusCode.INVALID_ARGUMENT, "queue: disposed"
_SHORTEST_SECONDS = 1.0
_ON_CHANGE_SECONDS = 0.2
_SYNC = gnmi.SubscribeResponse(sync_response=True)


@dataclass
class _Feed:
    """One path of a subscription."""

    subscription: gnmi.Subscription
    read: Callable[[], Any]
    last: Any = None


class Stream:
    def __init__(self, card: Card, request: gnmi.SubscriptionList, write: Write) -> None:
        self._card, self._request, self._write = card, request, write
        self._switch = card.behind(request.prefix.target).switch
        self._feeds = [
            _Feed(each, wire.follow(card, request.prefix, each.path))
            for each in request.subscription
        ]

    async def run(self, requests: Requests) -> None:
        """Serves the subscription. It ends only by raising."""
        if self._request.mode == gnmi.SubscriptionList.STREAM:
            await self._stream()
        is_answering = self._request.mode == gnmi.SubscriptionList.POLL and await self._poll()
        # SONiC's ONCE mode is a stub that sends nothing.
        async for request in requests:
            if self._request.mode == gnmi.SubscriptionList.POLL and not request.HasField("poll"):
                break
            is_answering = is_answering and await self._poll()
        raise Rejected(*CLOSED)

    async def _poll(self) -> bool:
        """Answers one poll, and returns whether later polls will be answered."""
        try:
            self._card.behind(self._request.prefix.target)
        except Rejected:
            return False  # SONiC's goroutine ends without telling the client.
        skips = self._switch.release.polls_past_absences or self._request.prefix.target == "APPL_DB"
        for feed in self._feeds:
            found = feed.read()
            if found is None and not skips:
                return False
            if found or not skips:
                await self._send(feed, found)
            elif feed.last:
                await self._send(feed, None)
            feed.last = bool(found)
        await self._emit(_SYNC)
        return True

    async def _stream(self) -> None:
        intervals = [_interval(feed.subscription) for feed in self._feeds]
        for feed in self._feeds:
            feed.last = feed.read()
            await self._send(feed, "" if feed.last is None else feed.last)
        began = self._seconds()
        await self._emit(_SYNC)
        due = [began + interval for interval in intervals]
        while True:
            now = await self._wait_until(min(due))
            for index, feed in enumerate(self._feeds):
                if due[index] <= now:
                    due[index] = now + intervals[index]
                    await self._sample(feed)

    async def _sample(self, feed: _Feed) -> None:
        found, before = feed.read(), feed.last
        is_on_change = feed.subscription.mode == gnmi.ON_CHANGE
        if isinstance(found, dict) and isinstance(before, dict):
            # A deleted key is still sent, with no fields.
            keys = (key for key, entry in before.items() if isinstance(entry, dict))
            emptied: dict[str, Any] = {key: {} for key in keys}
            found = feed.last = emptied | found
            if is_on_change or self._request.updates_only:
                changed = {key: value for key, value in found.items() if value != before.get(key)}
                is_one_hash = any(isinstance(value, str) for value in changed.values())
                found = found if is_one_hash else changed
        else:
            feed.last, found = found, found or ""
        if not is_on_change or feed.last != before:
            await self._send(feed, found)

    def _seconds(self) -> float:
        return wire.timestamp(self._switch) / 1e9

    async def _wait_until(self, due: float) -> float:
        """Waits on the switch's clock, which is the real one unless traffic is simulated."""
        clock, woken = self._switch.clock, asyncio.Event()
        clock.listeners.add(woken.set)
        try:
            while (left := due - self._seconds()) > 1e-3:
                woken.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(left if clock.epoch_ns is None else None):
                        await woken.wait()
        finally:
            clock.listeners.discard(woken.set)
        return max(due, self._seconds())

    async def _send(self, feed: _Feed, found: Any) -> None:
        """Sends an update, or a delete if `found` is None."""
        path, stamp = feed.subscription.path, wire.timestamp(self._switch)
        notification = gnmi.Notification(timestamp=stamp, prefix=self._request.prefix)
        if found is None:
            notification.delete.append(path)
        else:
            notification.update.add(path=path, val=wire.encode_legacy(found))
        await self._emit(gnmi.SubscribeResponse(update=notification))

    async def _emit(self, response: gnmi.SubscribeResponse) -> None:
        self._card.check_reachable()
        if self._switch.release.limits_responses and response.ByteSize() > wire.MESSAGE_LIMIT:
            sizes = f"({response.ByteSize()} vs. {wire.MESSAGE_LIMIT})"
            message = f"grpc: trying to send message larger than max {sizes}"
            raise Rejected(StatusCode.INVALID_ARGUMENT, message)
        if not any(host.faults.silent for host in self._card.namespaces.values()):
            await self._write(response)


def _interval(subscription: gnmi.Subscription) -> float:
    if subscription.mode == gnmi.ON_CHANGE:
        return _ON_CHANGE_SECONDS
    if subscription.mode != gnmi.SAMPLE:
        raise Rejected(StatusCode.INVALID_ARGUMENT, "unsupported subscription mode, TARGET_DEFINED")
    seconds: float = subscription.sample_interval / 1e9 or _SHORTEST_SECONDS
    if seconds < _SHORTEST_SECONDS:
        message = f"invalid interval: {seconds * 1000:g}ms. It cannot be less than 1s"
        raise Rejected(StatusCode.INVALID_ARGUMENT, message)
    return seconds
