"""Reads the partners that another shard writes, since a host's leaves are in several planes."""

import asyncio
from collections.abc import Iterable
from time import monotonic
from typing import NoReturn

from railwright.common.errors import UserError
from railwright.executor.events import PartnerChanged
from railwright.executor.fan_out import map_bounded
from railwright.executor.reading import read_switch
from railwright.executor.shared import Shared
from railwright.planner.model import Observed
from railwright.topology.identity import check_identity
from railwright.topology.neighbours import neighbours_of

_AT_ONCE = 8
"""Few, since jobs may be waiting for the same core."""


class PartnerReads:
    def __init__(self, shared: Shared) -> None:
        self._shared = shared
        self._read_at: dict[str, float] = {}

    async def run(self) -> NoReturn:
        """Keeps them read while a change waits for them. At other times none is read."""
        planner, timing = self._shared.planner, self._shared.timing
        await self._shared.started.wait()
        while True:
            names = self._partners_of(planner.relying_on_partners())
            since = monotonic() - timing.reread_among(len(names), planner.topology)
            await map_bounded(
                self._read, (n for n in names if self._read_at.get(n, since) <= since), _AT_ONCE
            )
            await asyncio.sleep(timing.reread / 10)

    async def check(self, switches: Iterable[str]) -> None:
        """Reads the partners of switches that are about to be interrupted or drained."""
        await map_bounded(self._read, self._partners_of(switches))

    def _partners_of(self, switches: Iterable[str]) -> set[str]:
        topology = self._shared.planner.topology
        partners = set[str]().union(*map(topology.whole.redundancy.partners, switches))
        others = partners - topology.switches.keys()
        return {name for name in others if topology.whole.switches[name].spec.state == "Active"}

    async def _read(self, name: str) -> None:
        shared, whole = self._shared, self._shared.planner.topology.whole
        seen: Observed | None = None
        if name not in whole.switches:
            return
        try:
            async with shared.connections.afresh(
                name, whole.switches[name].spec.management
            ) as client:
                seen = await read_switch(
                    client, neighbours=neighbours_of(whole, name), ask_interfaces=False
                )
            check_identity(whole, name, seen.config)
        except UserError:
            seen = None  # Its own shard reports why.
        self._read_at[name] = monotonic()
        if waiting := shared.planner.observe_partner(name, seen):
            shared.wake(waiting)
            shared.emit(PartnerChanged(frozenset(waiting)))
