"""Edits of the cabling that would take a port from its owner, although LLDP contradicts them."""

from collections.abc import Iterator, Mapping

from railwright.api.reasons import Reason
from railwright.configdb.config import Config
from railwright.isolation.acl.entries import table_in
from railwright.isolation.acl.rules import read_rule
from railwright.isolation.acl.tables import TABLES
from railwright.planner.model import Condition, Observed, Refused
from railwright.planner.ports.allocator import PortAllocator
from railwright.topology.cabling import PortId, in_order
from railwright.topology.lldp import LldpChecker


def contradicted(
    found: Mapping[str, Observed], after: PortAllocator
) -> Iterator[tuple[str, Condition]]:
    """By switch. A host that lies cannot keep its port so, if the one that it names is heard."""
    roster, lldp_neighbours = LldpChecker(after.topology), after.lldp_neighbours

    def is_confirmed(port: PortId) -> bool:
        return (
            port.switch in lldp_neighbours.of
            and port.name in lldp_neighbours.of[port.switch].confirmed
        )

    for port in in_order(lldp_neighbours.barred):
        seen = found[port.switch]
        losers = _owners(seen.config, port.name) - after.references.sources[port]
        speaker = after.views[port.switch].heard.get(port.name)
        for moved in roster.ports_of(speaker) if speaker else ():
            if (owner := after.assigned.owner_of.get(moved)) in losers and not is_confirmed(moved):
                problem = f"{owner} would lose {port.name}, which {lldp_neighbours.barred[port]}"
                hint = "take the edit back, or if LLDP is wrong, set lldp.action to Report"
                yield port.switch, Refused(Reason.MISCABLED, f"by LLDP, {problem}; {hint}")
                break


def _owners(config: Config, port: str) -> set[str]:
    entries = config.get("ACL_RULE", {}).items()
    rules = (read_rule(name, entry) for name, entry in entries if table_in(name) in TABLES)
    return {rule.owner for rule in rules if rule.forwards and port in rule.ports}
