"""A counterexample to something that should hold."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from railwright.common.text import listed
from railwright.configdb.config import natural


@dataclass(frozen=True)
class Finding:
    kind: str
    switch: str
    ports: tuple[str, ...]
    message: str
    cause: str = ""
    """The entry at fault, where one is."""
    remedy: str = ""
    also: tuple[str, ...] = ()
    """Other switches with the same fault."""

    def __str__(self) -> str:
        return f"{self.kind}: {self.switch} {listed(self.ports)}".rstrip() + f": {self.message}"


class Caveat(NamedTuple):
    """Something on a switch that is meant, or taken on trust, and is stated beside the proof."""

    switch: str
    text: str


def stated(caveats: Iterable[Caveat]) -> list[str]:
    """One line for each, with the switches that have it."""
    switches: dict[str, dict[str, None]] = defaultdict(dict)
    for caveat in caveats:
        switches[caveat.text][caveat.switch] = None
    return [f"on {listed(names)}, {text}" for text, names in switches.items()]


def grouped(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for each cause on each switch, with the first port's counterexample."""
    groups = defaultdict(list)
    for finding in findings:
        groups[finding.kind, finding.switch, finding.cause or finding.message].append(finding)
    return [*map(_merged, groups.values())]


class Report:
    """Collects findings and warnings, and keeps one for each cause in the whole fabric."""

    def __init__(self) -> None:
        self._causes: dict[tuple[bool, str, Hashable], list[Finding]] = defaultdict(list)

    def add(self, finding: Finding, *, fails: bool = True, like: Hashable = None) -> None:
        """Findings of one kind have one cause if they share `like`, or else their message."""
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
    return replace(
        first,
        ports=tuple(sorted(ports, key=natural)),
        also=tuple(sorted(others - {first.switch}, key=natural)),
    )
