"""A fabric's shape and its intents' ports. Both are slow to compute, and seldom change."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple, get_args

from railwright.api.intent import FabricIntent
from railwright.api.layout import Role
from railwright.api.switch import SwitchSpec
from railwright.configdb.config import natural
from railwright.operator.dashboard.models import Bundle, Group
from railwright.topology.claims import member_ports
from railwright.topology.topology import Topology

MOST_LINKS = 600
"""Any more would be unreadable, so only the selected switch's links are drawn."""

Footprint = Mapping[str, Sequence[str]]
"""The ports that an intent claims, by leaf."""


class _Place(NamedTuple):
    site: str
    plane: int
    tier: int


def _place(spec: SwitchSpec) -> _Place:
    return _Place(spec.site or "", spec.plane, get_args(Role).index(spec.role))


def group_of(spec: SwitchSpec) -> Group:
    return Group(site=spec.site, plane=spec.plane, role=spec.role)


class Wiring:
    """Built from the immutable topology alone, so another thread may build it."""

    def __init__(self, topology: Topology) -> None:
        self.topology = topology
        specs = {name: switch.spec for name, switch in topology.switches.items()}
        self.index = {name: number for number, name in enumerate(sorted(specs, key=natural))}
        groups = {_place(spec): group_of(spec) for spec in specs.values()}
        numbers = {place: number for number, place in enumerate(sorted(groups))}
        self.groups = [groups[place] for place in numbers]
        self.group_of = {name: numbers[_place(spec)] for name, spec in specs.items()}
        self.host_ports = Counter(p.switch for ports in topology.nodes.values() for p in ports)
        self.bundles = self._bundled(self.group_of) or []
        self.links = self._bundled(self.index, MOST_LINKS)
        self._footprints: dict[tuple[str, int], Footprint] = {}

    def _bundled(self, numbers: Mapping[str, int], most: int | None = None) -> list[Bundle] | None:
        cables, gbps = Counter[tuple[int, int]](), Counter[tuple[int, int]]()
        for port, spec in self.topology.ports.items():
            far = spec.peer.switch
            if far and far in numbers and port.switch < far:
                here, there = numbers[port.switch], numbers[far]
                ends = min(here, there), max(here, there)
                cables[ends] += 1
                gbps[ends] += self.topology.speed(port) or 0
                if most and len(cables) > most:
                    return None
        return [Bundle(ends=ends, cables=cables[ends], gbps=gbps[ends]) for ends in sorted(cables)]

    async def footprints(self, intents: Sequence[FabricIntent]) -> list[Footprint]:
        """Returns each intent's ports. Pass all of the fabric's: any others leave the cache."""
        known = self._footprints
        versions = [(intent.metadata.uid, intent.metadata.generation) for intent in intents]
        if new := {v: i for v, i in zip(versions, intents, strict=True) if v not in known}:
            known = known | await asyncio.to_thread(
                lambda: {version: self.footprint(intent) for version, intent in new.items()}
            )
        self._footprints = {version: known[version] for version in versions}
        return [known[version] for version in versions]

    def footprint(self, intent: FabricIntent) -> Footprint:
        """Uses the intent's members, since a Fabric in Observe mode records no allocated ports."""
        ports = defaultdict(list)
        for port in () if intent.has_ended else member_ports(intent, self.topology)[0]:
            ports[port.switch].append(port.name)
        return dict(ports)
