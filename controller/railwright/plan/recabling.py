"""Edits of the cabling that would take a port from its owner, although LLDP contradicts them."""

from collections.abc import Iterator, Mapping

from railwright.compiler.isolation import table_in
from railwright.compiler.tables import TABLES
from railwright.configdb.config import Config
from railwright.fabric.lldp import Roster
from railwright.fabric.topology import PortId, Target, in_order
from railwright.plan.cabling import MISCABLED
from railwright.plan.grants import Grants
from railwright.plan.model import Observed, Refused, Verdict
from railwright.plan.rules import read_rule


def contradicted(found: Mapping[Target, Observed], after: Grants) -> Iterator[tuple[str, Verdict]]:
    """By switch. A host that lies cannot keep its port so, if the one that it names is heard."""
    roster, hearings = Roster(after.topology), after.hearings

    def is_confirmed(port: PortId) -> bool:
        return port.switch in hearings.of and port.name in hearings.of[port.switch].confirmed

    for port in in_order(hearings.barred):
        seen = found[Target(port.switch)]
        losers = _owners(seen.config, port.name) - after.mentions.sources[port]
        speaker = after.views[port.switch].heard.get(port.name)
        for moved in roster.ports_of(speaker) if speaker else ():
            if (owner := after.assigned.owner_of.get(moved)) in losers and not is_confirmed(moved):
                problem = f"{owner} would lose {port.name}, which {hearings.barred[port]}"
                remedy = "take the edit back, or if LLDP is wrong, set lldp.action to Report"
                yield port.switch, Refused(MISCABLED, f"by LLDP, {problem}; {remedy}")
                break


def _owners(config: Config, port: str) -> set[str]:
    entries = config.get("ACL_RULE", {}).items()
    rules = (read_rule(name, entry) for name, entry in entries if table_in(name) in TABLES)
    return {rule.owner for rule in rules if rule.forwards and port in rule.ports}
