"""Reboots one leaf after another, and follows each until the operator has repaired it."""

import asyncio
import itertools
from collections import defaultdict, deque
from time import monotonic
from typing import NamedTuple

from tests.operator.chaos.checker import Reboot, entries_of
from tests.operator.site import condition

MOST_RENEWALS = 100
"""Of the Lease, within which each step must end. They count only the time that a leader has."""
MOST_SETS = 6
"""To a leaf while it is exposed, from each leader."""
_BINDINGS_IN_A_STALL = 3
JUDGED = "statuses judged while exposed"


class Manner(NamedTuple):
    name: str
    is_older: bool = False
    power_cut: bool = False
    stalls_repair: bool = False
    """So that the operator has time to say something false, or to release a pod."""


MANNERS = (
    Manner("reboots into older ACLs, with the repair stalled", is_older=True, stalls_repair=True),
    Manner("reboots into older ACLs", is_older=True),
    Manner("power cuts into older ACLs", is_older=True, power_cut=True),
    Manner("reboots into the saved ACLs"),
)


class Reboots:
    def __init__(self, chaos):
        self.exposures = defaultdict(list)
        """Seconds from a boot until the last state with a leak, a cut or a cross-owner permit."""
        self.is_due = asyncio.Event()
        self._chaos, self._site, self._witness = chaos, chaos.site, chaos.witness
        leaves = (name for name in self._site.twins if name.startswith("leaf"))
        self._saved = {leaf: deque(maxlen=20) for leaf in leaves}

    async def keep_copies(self):
        while True:
            for leaf, copies in self._saved.items():
                saved = self._site.twins[leaf].saved
                if not copies or copies[-1] is not saved:
                    copies.append(saved)
            await asyncio.sleep(0.2)

    async def run(self):
        """Returns when the chaos is over and each manner has had its turn."""
        for count, manner in enumerate(itertools.cycle(MANNERS)):
            if count >= len(MANNERS):
                await self.is_due.wait()
                self.is_due.clear()
                if self._chaos.has_struck_all:
                    return
            await self._reboot(manner)
            while manner.stalls_repair and not self._witness.seen[JUDGED]:
                await self._reboot(manner)

    async def _choose(self, manner):
        """A leaf to which no Set is on its way, since a real one would lose that."""
        random = self._chaos.random
        while True:
            await asyncio.sleep(0.05)
            leaf = random.choice(sorted(self._saved))
            twin = self._site.twins[leaf]
            older = [c for c in self._saved[leaf] if entries_of(c) - entries_of(twin.config)]
            if not self._chaos.in_transit[leaf] and (older or not manner.is_older):
                return leaf, random.choice(older) if manner.is_older else twin.saved

    async def _reboot(self, manner):
        leaf, config = await self._choose(manner)
        server, twin, witness = self._site.server, self._site.twins[leaf], self._witness
        reboot = witness.reboots[leaf] = Reboot(entries_of(config) - entries_of(twin.config))
        tap, sets, may_repair = self._chaos.taps[leaf], [], asyncio.Event()
        await server.shut_down(leaf, power_cut=manner.power_cut)
        await self._chaos.pause(0.5)
        reads, booted_at = tap.reads, monotonic()

        async def on_set(_):
            if tap.reads > reads:
                sets.append(self._chaos.takeovers)
                await may_repair.wait()
                if reboot.is_exposed and sets.count(sets[-1]) > MOST_SETS:
                    witness.report(f"{leaf} is still exposed after {MOST_SETS} Sets")

        if not manner.stalls_repair:
            may_repair.set()
        tap.on_set.append(on_set)
        try:
            await server.boot(leaf, config)
            await self._chaos.insist(lambda: tap.reads > reads, f"{leaf} was not read again")
            # What it sends next shows that it has taken in the answer. If nothing, all is well.
            await self._chaos.until(lambda: sets or tap.reads > reads + 1, renewals=10)
            await self._chaos.until(renewals=3)
            reboot.is_known = True
            if manner.stalls_repair:
                await self._judge_status(leaf, reboot)
            may_repair.set()
            await self._chaos.insist(lambda: witness.is_repaired(leaf), f"{leaf} was not repaired")
        finally:
            may_repair.set()
            tap.on_set.remove(on_set)
            del witness.reboots[leaf]
        witness.seen[manner.name] += 1
        if manner.is_older and not manner.stalls_repair and reboot.exposed_until > booted_at:
            self.exposures[manner.name].append(reboot.exposed_until - booted_at)

    async def _judge_status(self, leaf, reboot):
        async def is_truthful():
            was_exposed = reboot.is_exposed
            reason = condition(await self._site.get("Switch", leaf))["reason"]
            return not (was_exposed and reboot.is_exposed and reason == "Converged")

        seen, lies = self._witness.seen, []
        async with self._chaos.jobs.ending:  # Or the exposure would end by itself.
            lies.append(not await self._chaos.until(is_truthful, renewals=MOST_RENEWALS))
        seen[JUDGED] += reboot.is_exposed
        due = seen["bindings"] + _BINDINGS_IN_A_STALL

        async def has_had_pods_to_release():
            lies.append(not await is_truthful())
            return seen["bindings"] >= due

        await self._chaos.until(has_had_pods_to_release, renewals=MOST_RENEWALS // 5)
        await self._chaos.until(renewals=3)
        if any(lies):
            self._witness.report(f"{leaf} reads Converged, and is known to be exposed")
