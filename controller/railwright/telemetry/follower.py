"""Follows one switch: polls its counter subscription, and processes each sample."""

import asyncio
import logging
import math
import random
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import Literal, NamedTuple, NoReturn, get_args

from railwright.api.switch import Management
from railwright.common.errors import UserError
from railwright.common.text import listed
from railwright.counters.activity import Activity
from railwright.counters.attribution import Attribution, hits_by_kind
from railwright.counters.congestion import Congestion, congestion_of
from railwright.counters.counts import NOTHING, Counts, counts_of, total
from railwright.counters.meter import Measured, Meter
from railwright.counters.sample import sample_of
from railwright.executor.shared import read_cost
from railwright.sonic.credentials import Credentials
from railwright.sonic.stream import CounterStream
from railwright.telemetry.pacer import Pacer
from railwright.topology.cabling import PortId
from railwright.topology.chassis import namespace_of
from railwright.topology.topology import Topology

log = logging.getLogger(__name__)

State = Literal["Connecting", "Streaming", "Failing", "NoCounters", "Unsupported"]
STATES: tuple[State, ...] = get_args(State)
LONGEST_BACKOFF_SECONDS = 120.0
MOST_OPEN_STREAMS = 128
"""Of 128 ports. gRPC keeps a buffer for each, so a larger fabric connects for each sample."""
_WATERMARK_SECONDS = 60.0
"""SONiC updates watermarks no more often than this."""


@dataclass(frozen=True, slots=True)
class SwitchTelemetry:
    state: State = "Connecting"
    problem: str = ""
    """Why the switch has no counters, or which ones it lacks."""
    congestion: Congestion | None = None
    """None unless the state is Streaming."""
    counts: Counts | None = None
    """Totals over all declared ports, since the first sample."""
    rule_hits: Mapping[str, int] = field(default_factory=dict)
    """Packets that matched isolation rules since the first sample, by kind of rule."""


class Address(NamedTuple):
    management: Management
    asic: str


class Shared(NamedTuple):
    """What the followers of one fabric share."""

    topology: Callable[[], Topology]
    credentials: Callable[[], Awaitable[Credentials]]
    connect: Callable[..., CounterStream]
    pacer: Pacer
    attribution: Attribution
    outcomes: Counter[str]
    first_backoff: float


class _SampleTime(NamedTuple):
    local: float
    stamp: float
    elapsed: float


def address_of(topology: Topology, switch: str) -> Address:
    spec = topology.switches[switch].spec
    return Address(spec.management, namespace_of(spec, topology.platform(switch)) or "localhost")


class Follower:
    def __init__(self, name: str, address: Address, shared: Shared) -> None:
        self.address = address
        self.telemetry = SwitchTelemetry()
        self._name, self._shared = name, shared
        self._stream: CounterStream | None = None
        self._meter = Meter()
        self._last: _SampleTime | None = None
        self._watermarks_at = -math.inf
        self._peak: int | None = None
        self._has_logged_bug = False

    async def run(self) -> NoReturn:
        shared = self._shared
        backoff = shared.first_backoff
        try:
            while True:
                await shared.pacer.turn()
                asked = monotonic()
                if await self._try_sample():
                    backoff = shared.first_backoff
                    size = shared.pacer.switches * read_cost(shared.topology())
                    if self._stream and size > MOST_OPEN_STREAMS:
                        await self._stream.close()  # The next poll opens it again.
                    await self._sleep_until_due(asked)
                else:
                    await self._disconnect()
                    await asyncio.sleep(backoff * random.uniform(0.5, 1))
                    backoff = min(2 * backoff, LONGEST_BACKOFF_SECONDS)
        finally:
            await self._disconnect()

    async def _sleep_until_due(self, since: float) -> None:
        """Sleeps until the next sample, in short steps so that a new interval applies soon."""
        while (left := since + self._shared.pacer.settings.interval_seconds - monotonic()) > 0:
            await asyncio.sleep(min(left, 30))

    async def _try_sample(self) -> bool:
        try:
            await self._sample()
        except UserError as error:
            problem = str(error)
            log.debug("No counters from %s: %s", self._name, problem)
        except Exception as error:
            problem = f"the operator failed to read its counters ({type(error).__name__})"
            if not self._has_logged_bug:
                log.exception("Failed to read the counters of %s", self._name)
            self._has_logged_bug = True
        else:
            self._shared.outcomes["ok"] += 1
            return True
        self._shared.outcomes["failed"] += 1
        self.telemetry = replace(self.telemetry, state="Failing", problem=problem, congestion=None)
        return False

    async def _connected(self) -> CounterStream:
        try:
            credentials = await self._shared.credentials()
        except UserError:
            if self._stream:
                return self._stream  # It has its credentials, and needs no API server.
            raise
        if self._stream and self._stream.credentials != credentials:
            await self._disconnect()
        if not self._stream:
            management, asic = self.address
            self._stream = self._shared.connect(management, credentials, asic=asic)
        return self._stream

    async def _disconnect(self) -> None:
        stream, self._stream = self._stream, None
        if stream:
            await stream.close()

    async def _sample(self) -> None:
        stream, pacer = await self._connected(), self._shared.pacer
        answer = await stream.poll()
        topology = self._shared.topology()
        if not (switch := topology.switches.get(self._name)):
            return
        ports = [port.name for port in switch.spec.ports]
        has_watermarks = bool(self._last) and answer.at - self._watermarks_at >= _WATERMARK_SECONDS
        watched = _lossless(topology) if has_watermarks else ()
        tables = await stream.completed(await pacer.work(answer.tables), ports, watched)
        now = self._sample_time(answer.at, answer.stamp)
        sample = await pacer.work(lambda: sample_of(tables, ports, now.elapsed))
        uncounted = sample.uncounted if ports else ()
        problem = f"it has no {listed(uncounted)} counters; enable them in FLEX_COUNTER_TABLE"
        if "PORT" in uncounted:
            self.telemetry = replace(
                self.telemetry, state="NoCounters", problem=problem, congestion=None
            )
        else:
            speeds = {p: gbps for p in ports if (gbps := topology.speed(PortId(self._name, p)))}
            measured = await pacer.work(lambda: self._meter.read(sample, speeds))
            last, self._last = self._last, now
            if has_watermarks:
                self._watermarks_at, self._peak = answer.at, None
            if measured and last:
                span = last.local, now.local
                await pacer.work(lambda: self._account(topology, measured, speeds, span, uncounted))
            self.telemetry = replace(
                self.telemetry,
                state="Streaming",
                problem=problem if uncounted else "",
                counts=self.telemetry.counts or NOTHING,
            )
        pacer.finish_sample()

    def _sample_time(self, local: float, stamp: float) -> _SampleTime:
        """Uses the longer of two clocks' intervals, so no delay or clock step inflates a rate."""
        if not (last := self._last):
            return _SampleTime(local, stamp, 0.0)
        by_switch = stamp - last.stamp if last.stamp else 0
        return _SampleTime(local, stamp, last.elapsed + max(local - last.local, by_switch))

    def _account(
        self,
        topology: Topology,
        measured: Measured,
        speeds: Mapping[str, int],
        span: tuple[float, float],
        uncounted: tuple[str, ...],
    ) -> None:
        step, recent = measured
        counts = self._counts(topology, step)
        lacks_drops = "QUEUE" in uncounted or "PG_DROP" in uncounted
        self._shared.attribution.bill(self._name, step, counts, *span, lacks_drops=lacks_drops)
        lately = counts if recent is step else self._counts(topology, recent)
        congestion = congestion_of(recent, lately, speeds)
        if congestion.peak_queue_bytes is not None:
            self._peak = congestion.peak_queue_bytes
        was = self.telemetry
        self.telemetry = replace(
            was,
            congestion=replace(congestion, peak_queue_bytes=self._peak) if recent.ports else None,
            counts=total([was.counts or NOTHING, *counts.values()]),
            rule_hits=Counter(was.rule_hits) + hits_by_kind(step),
        )

    def _counts(self, topology: Topology, activity: Activity) -> dict[str, Counts]:
        lossless = _lossless(topology)
        return {
            name: counts_of(port, () if topology.is_lossy(PortId(self._name, name)) else lossless)
            for name, port in activity.ports.items()
        }


def _lossless(topology: Topology) -> set[int]:
    return {each.pfc_priority for each in topology.fabric.spec.lossless_classes}
