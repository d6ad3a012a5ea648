"""Streams a switch's counters over one gNMI subscription, on a connection of its own.

It is a POLL subscription. Under SAMPLE the server holds a Redis subscription for each key and reads
it again at each change, sends on a schedule that the client cannot slow, and does not mark where a
sample ends. ONCE hangs. The paths are whole tables, which no release refuses for being absent and
which follow new rules, so the subscription never needs changing.
"""

import asyncio
from collections.abc import Collection, Iterable
from time import monotonic
from typing import Any, NamedTuple

import grpc

from railwright.counters import sample
from railwright.counters.sample import COUNTERS, NAME_MAPS, WATERMARKS, Tables
from railwright.sonic.channel import endpoint
from railwright.sonic.counters import DATABASE
from railwright.sonic.gnmi import GnmiClient, hashes_in, send_poll
from railwright.sonic.switch import SwitchError, TooLarge


class PollReply(NamedTuple):
    """The reply to one poll. Decoding is slow, so the caller chooses when to do it."""

    at: float
    notifications: list[Any]

    @property
    def stamp(self) -> float:
        """When the switch read its counters, in seconds. Each table has its own timestamp."""
        counters = [*filter(_has_counters, self.notifications)] or self.notifications
        return float(max((note.timestamp for note in counters), default=0) / 1e9)

    def tables(self) -> Tables:
        return hashes_in(self.notifications, DATABASE)


def _has_counters(note: Any) -> bool:
    return any(step.name == COUNTERS for update in note.update for step in update.path.elem)


class CounterStream(GnmiClient):
    """Close it after any error, because a connection can have only one subscription."""

    _subscription: Any = None
    _is_whole = True
    """Whether COUNTERS fits in one reply. If not, its keys are read by Get."""

    async def poll(self) -> PollReply:
        try:
            async with asyncio.timeout(self._read_seconds):
                return await self._next_reply()
        except TimeoutError:
            # After an error of its own, the server can stop answering and leave the stream open.
            raise SwitchError(f"{endpoint(self.management)} sent no counters in time") from None
        except grpc.aio.AioRpcError as error:
            if "at capacity" in (error.details() or ""):
                problem = f"{endpoint(self.management)} has as many subscriptions as it allows"
                raise SwitchError(f"{problem}; end those of other collectors") from None
            failure = self._failed_read(error)
            if not (isinstance(failure, TooLarge) and self._is_whole):
                raise failure from None
        await self.close()
        self._is_whole = False
        return await self.poll()

    async def completed(
        self, tables: Tables, ports: Collection[str], watermarks: Iterable[int]
    ) -> Tables:
        """Returns `tables` with those added that must be read by key."""
        wanted = {WATERMARKS: sample.buffer_ids(tables, ports, watermarks)}
        if not self._is_whole:
            wanted = {COUNTERS: sample.counter_ids(tables, ports)} | wanted
        more = {name: await self.read_keys(DATABASE, name, ids) for name, ids in wanted.items()}
        return {**tables, **more}

    async def close(self) -> None:
        subscription, self._subscription = self._subscription, None
        if subscription:
            subscription.cancel()
        await super().close()

    async def _next_reply(self) -> PollReply:
        if self._subscription is None:
            tables = (COUNTERS, *NAME_MAPS) if self._is_whole else NAME_MAPS
            self._subscription = await self.subscribe(DATABASE, [[table] for table in tables])
        else:
            await send_poll(self._subscription)
        answer = PollReply(monotonic(), [])
        while (response := await self._subscription.read()) is not grpc.aio.EOF:
            if response.sync_response:
                return answer
            if len(answer.notifications) > len(NAME_MAPS):
                raise SwitchError(f"{endpoint(self.management)} sent more than it was asked for")
            answer.notifications.append(response.update)
        raise SwitchError(f"{endpoint(self.management)} ended the subscription")
