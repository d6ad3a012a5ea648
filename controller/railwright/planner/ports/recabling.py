"""Refuses a cabling edit that would take a port from its owner, if LLDP contradicts it."""

from collections.abc import Iterator, Mapping

from railwright.api.reasons import Reason
from railwright.configdb.config import Config
from railwright.isolation.backends import BACKEND
from railwright.planner.model import Condition, Observed, Refused
from railwright.planner.ports.allocator import PortAllocator
from railwright.topology.cabling import PortId, in_order
from railwright.topology.lldp import LldpChecker


def contradicted(
    found: Mapping[str, Observed], after: PortAllocator
) -> Iterator[tuple[str, Condition]]:
    """Yields refusals by switch. A host cannot keep a port by naming one that LLDP confirms."""
    checker, lldp = LldpChecker(after.topology), after.lldp

    def is_confirmed(port: PortId) -> bool:
        return port.switch in lldp.of and port.name in lldp.of[port.switch].confirmed

    for port in in_order(lldp.barred):
        seen = found[port.switch]
        losers = _owners(seen.config, port.name) - after.references.sources[port]
        speaker = after.views[port.switch].lldp.get(port.name)
        for moved in checker.ports_of(speaker) if speaker else ():
            if (owner := after.assigned.owner_of.get(moved)) in losers and not is_confirmed(moved):
                problem = f"{owner} would lose {port.name}, which {lldp.barred[port]}"
                hint = "revert the edit, or if LLDP is wrong, set lldp.action to Report"
                yield port.switch, Refused(Reason.MISCABLED, f"by LLDP, {problem}; {hint}")
                break


def _owners(config: Config, port: str) -> set[str]:
    return {found.owner for found in BACKEND.references(config) if port in found.ports}
