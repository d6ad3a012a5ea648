"""Refuses a cabling edit that would take a port from its owner, if LLDP contradicts it."""

from collections.abc import Iterator, Mapping

from railwright.api.reasons import Reason
from railwright.isolation.backends import BACKEND
from railwright.planner.model import Condition, Observed, Refused
from railwright.planner.ports.allocator import PortAllocator
from railwright.topology.cabling import PortId, in_order
from railwright.topology.lldp import LldpChecker


def contradicted(
    found: Mapping[str, Observed], after: PortAllocator
) -> Iterator[tuple[str, Condition]]:
    """Yields refusals by switch. A host's LLDP is ignored if its new port is confirmed too."""
    checker, lldp = LldpChecker(after.topology), after.lldp

    def is_confirmed(port: PortId) -> bool:
        return port.switch in lldp.of and port.name in lldp.of[port.switch].confirmed

    for port in in_order(lldp.barred):
        before = BACKEND.references(found[port.switch].config)
        losers = {r.owner for r in before if port.name in r.ports} - after.references.sources[port]
        neighbour = after.views[port.switch].lldp.get(port.name)
        for moved in checker.ports_of(neighbour) if neighbour else ():
            if (owner := after.assigned.owner_of.get(moved)) in losers and not is_confirmed(moved):
                problem = f"{owner} would lose {port.name}, which {lldp.barred[port]}"
                hint = "revert the edit, or if LLDP is wrong, set lldp.action to Report"
                yield port.switch, Refused(Reason.MISCABLED, f"by LLDP, {problem}; {hint}")
                break
