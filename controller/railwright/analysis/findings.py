"""A counterexample to something that should hold."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from railwright.api.faults import listed
from railwright.configdb.config import natural


@dataclass(frozen=True)
class Finding:
    kind: str
    switch: str
    ports: tuple[str, ...]
    message: str
    cause: str = ""
    """The entry at fault, where one is."""

    def __str__(self) -> str:
        return f"{self.kind}: {self.switch} {listed(self.ports)}".rstrip() + f": {self.message}"


def grouped(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for each cause on each switch, with the first port's counterexample."""
    groups = defaultdict(list)
    for finding in findings:
        groups[finding.kind, finding.switch, finding.cause or finding.message].append(finding)
    return [
        Finding(
            first.kind,
            first.switch,
            tuple(sorted({*first.ports, *(p for f in rest for p in f.ports)}, key=natural)),
            first.message,
            first.cause,
        )
        for first, *rest in groups.values()
    ]
