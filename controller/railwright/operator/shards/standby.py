"""Puts a replica that leads nothing to work: it streams counters, and reads switches for drift.

A standby never writes to a switch, and no leader relies on it. It only shortens the intervals that
a large fabric stretches. Leaves' counters stay with their leader, which attributes them to jobs.
"""

import asyncio
import hashlib
import json
import logging
import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import count
from time import monotonic
from typing import NoReturn

from railwright.common.errors import UserError
from railwright.configdb.config import Config
from railwright.executor.connections import Connections
from railwright.executor.shared import Timing
from railwright.k8s.secrets import CredentialSource
from railwright.k8s.store import Store
from railwright.k8s.work_queue import keep_running
from railwright.operator.metrics import Metrics
from railwright.operator.shards.replicas import Replicas, fraction_of
from railwright.planner.planner import Planner
from railwright.sonic.credentials import Credentials
from railwright.telemetry.monitor import Monitor
from railwright.topology.topology import Topology

log = logging.getLogger(__name__)

READ = "railwright.dev/read"
"""On a standby's Lease, the digest of each CONFIG_DB that it has just read, by Switch."""
_OWN_SET_SECONDS = 10.0
"""For this long after a Set, a standby's read may be from before it."""


def config_digest(config: Config) -> str:
    return hashlib.sha256(json.dumps(config, sort_keys=True).encode()).hexdigest()[:16]


class CounterShares:
    """Divides a fabric's switches without hosts among the standbys, up to an even share each."""

    def __init__(self, replicas: Replicas) -> None:
        self._replicas = replicas
        self._divided_for: tuple[object, ...] = ()
        self._shares: dict[str, frozenset[str]] = {}
        self._kept: tuple[Topology | None, frozenset[str]] = None, frozenset()

    def of_standby(self, whole: Topology) -> frozenset[str]:
        self._divide(whole)
        return self._shares.get(self._replicas.identity, frozenset())

    def of_leader(self, part: Topology) -> frozenset[str]:
        self._divide(part.whole)
        if self._kept[0] is not part:
            self._kept = (
                part,
                frozenset(part.forwarding_switches).difference(*self._shares.values()),
            )
        return self._kept[1]

    def _divide(self, whole: Topology) -> None:
        standbys, leaders = self._replicas.standbys, self._replicas.leaders
        if (whole, standbys, leaders) == self._divided_for:
            return
        self._divided_for, self._kept = (whole, standbys, leaders), (None, frozenset())
        names = whole.forwarding_switches if standbys else ()
        free = sorted((name for name in names if name not in whole.host_leaves), key=fraction_of)
        most = len(names) // (len(standbys) + max(len(leaders), 1))
        step = len(standbys)
        self._shares = {one: frozenset(free[n::step][:most]) for n, one in enumerate(standbys)}


@dataclass(eq=False)
class Standby:
    store: Store
    replicas: Replicas
    metrics: Metrics
    timing: Timing

    def __post_init__(self) -> None:
        self.monitors: dict[str, Monitor] = {}
        """By fabric, while this replica is a standby."""
        self._read: dict[str, str] = {}

    async def run(self) -> NoReturn:
        """Tells the leaders what has been read. The number makes each announcement a new one."""
        numbers = count()
        while True:
            await asyncio.sleep(self.replicas.poll_seconds)
            if read := self._read:
                self._read = {}
                self.replicas.announce(READ, json.dumps([next(numbers), read]))

    async def serve(self, fabric: str) -> NoReturn:
        replicas = self.replicas
        while True:
            await replicas.leases.until(lambda: replicas.identity in replicas.standbys)
            async with asyncio.TaskGroup() as group:
                work = group.create_task(keep_running("Standing by", lambda: self._work(fabric)))
                await replicas.leases.until(lambda: replicas.identity not in replicas.standbys)
                work.cancel()

    async def _work(self, fabric: str) -> None:
        source, shares = CredentialSource(self.store.client), CounterShares(self.replicas)
        last = self.store.inventory.topologies[fabric]

        def topology() -> Topology:
            nonlocal last
            last = self.store.inventory.topologies.get(fabric, last)
            return last

        def credentials() -> Awaitable[Credentials]:
            return source.get(topology().fabric.spec)

        self.monitors[fabric] = monitor = Monitor(topology, credentials, share=shares.of_standby)
        try:
            with self.metrics.telemetry.reading({"fabric": fabric}, monitor):
                async with asyncio.TaskGroup() as group:
                    group.create_task(monitor.run())
                    await self._read_for_drift(
                        topology, Connections(credentials, topology=topology)
                    )
        finally:
            del self.monitors[fabric]

    async def _read_for_drift(
        self, topology: Callable[[], Topology], connections: Connections
    ) -> NoReturn:
        """Reads its share at a leader's pace, once the fabric is too large for one to keep up."""
        timing, replicas = self.timing, self.replicas
        while True:
            names, standbys = topology().forwarding_switches, replicas.standbys
            each = math.ceil(len(names) / max(len(replicas.leaders), 1))
            is_stretched = timing.reread_among(each, topology()) > timing.reread
            own = [n for n in names if replicas.is_chosen(n, standbys)] if is_stretched else []
            async with asyncio.TaskGroup() as group:
                for name in own:
                    group.create_task(self._read_one(name, topology(), connections))
                    await asyncio.sleep(timing.reread_among(len(own), topology()) / len(own))
            if not own:
                await asyncio.sleep(timing.reread / 10)

    async def _read_one(self, name: str, topology: Topology, connections: Connections) -> None:
        switch = topology.switches.get(name)
        if (
            not switch
            or switch.spec.management.protocol != "Gnmi"
            or name in topology.unaddressable
        ):
            return
        try:
            async with connections.briefly(name, switch.spec.management) as client:
                self._read[name] = config_digest(await client.read_config())
        except UserError as error:
            log.debug("%s: %s", name, error)  # Its leader's keepalive reports that.


class StandbyReads:
    """Has a leader read a switch at once when a standby has read something else on it."""

    def __init__(self, replicas: Replicas, planner: Planner, reread: Callable[[str], None]) -> None:
        self._replicas, self._planner, self._reread = replicas, planner, reread
        self._sent_at: dict[str, float] = {}
        self._digests: dict[str, tuple[Config, str]] = {}

    def on_sent(self, switch: str) -> None:
        self._sent_at[switch] = monotonic()

    async def run(self) -> NoReturn:
        seen: set[str] = set()
        while True:
            await self._replicas.leases.changed()
            before, seen = seen, {x.annotations.get(READ, "") for x in self._replicas.others()}
            for announced in seen - before - {""}:
                for switch, digest in json.loads(announced)[1].items():
                    self._compare(switch, digest)

    def _compare(self, switch: str, digest: str) -> None:
        view, sent_at = (
            self._planner.views.get(switch),
            self._sent_at.get(switch, -_OWN_SET_SECONDS),
        )
        if not view or not view.was_read or view.flight or monotonic() < sent_at + _OWN_SET_SECONDS:
            return
        if self._digests.get(switch, (None,))[0] is not view.config:
            self._digests[switch] = view.config, config_digest(view.config)
        if digest != self._digests[switch][1]:
            self._reread(switch)
