"""The results of the checks, and how those with one cause are merged."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from railwright.common.grouping import group_by, multimap
from railwright.common.text import listed
from railwright.configdb.config import natural
from railwright.topology.topology import Topology


@dataclass(frozen=True)
class Finding:
    kind: str
    switch: str
    ports: tuple[str, ...]
    message: str
    cause: str = ""
    """The CONFIG_DB entry that is responsible, if any."""
    remedy: str = ""
    also: tuple[str, ...] = ()
    """Other switches with the same problem."""

    def __str__(self) -> str:
        return f"{self.kind}: {self.switch} {listed(self.ports)}".rstrip() + f": {self.message}"


class Caveat(NamedTuple):
    """Something on a switch that is intended or trusted, and is listed with the proof."""

    switch: str
    text: str


def caveat_lines(caveats: Iterable[Caveat]) -> list[str]:
    """Returns one line for each distinct caveat, naming the switches that have it."""
    switches = multimap((text, switch) for switch, text in dict.fromkeys(caveats))
    return [f"on {listed(names)}, {text}" for text, names in switches.items()]


def grouped(findings: Iterable[Finding]) -> list[Finding]:
    """Merges findings with the same cause and switch, keeping the first port's message."""
    groups = group_by(findings, lambda each: (each.kind, each.switch, each.cause or each.message))
    return [*map(_merged, groups.values())]


class Report:
    """Collects findings and warnings, and keeps one for each cause in the whole fabric."""

    def __init__(self) -> None:
        self._causes: dict[tuple[bool, str, Hashable], list[Finding]] = defaultdict(list)

    def add(self, finding: Finding, *, fails: bool = True, like: Hashable = None) -> None:
        """Adds a finding. Those of one kind are merged if they share `like`, or else a message."""
        self._causes[fails, finding.kind, like or finding.message].append(finding)

    @property
    def findings(self) -> list[Finding]:
        return [_merged(alike) for (fails, *_), alike in self._causes.items() if fails]

    @property
    def warnings(self) -> list[Finding]:
        return [_merged(alike) for (fails, *_), alike in self._causes.items() if not fails]


def _merged(alike: list[Finding]) -> Finding:
    first = alike[0]
    ports = {port for finding in alike if finding.switch == first.switch for port in finding.ports}
    others = {name for finding in alike for name in (finding.switch, *finding.also)}
    also = tuple(sorted(others - {first.switch}, key=natural))
    return replace(first, ports=tuple(sorted(ports, key=natural)), also=also)


def taken_on_trust(topology: Topology, vrfs: Collection[str]) -> Iterator[str]:
    """Yields what isolation by these VRFs needs of an External underlay, and is not checked."""
    if not vrfs or topology.fabric.spec.underlay != "External":
        return
    names = listed(sorted(vrfs))
    yield (
        f"the site is trusted to keep {names} apart between the leaves, and to import no route "
        "into one in FRR's own files"
    )
    yield "the site is trusted to carry each VRF to every leaf, with its DSCP and ECN marks"
    if topology.fabric.spec.isolation.services:
        yield (
            "the site is trusted to leak only the services into each VRF, and to return each reply "
            "to the tenant that asked"
        )


def unchecked_routing(topology: Topology) -> Iterator[str]:
    if topology.prefixes and topology.fabric.spec.underlay == "External":
        yield (
            f"the prefixes of {listed(sorted(topology.prefixes))} need the leaves to advertise "
            f"connected routes, which you must ensure: the underlay of {topology.fabric.name} "
            "is External"
        )
