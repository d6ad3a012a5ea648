"""The sections that come before the rest of a base, which is compiled as if they were made."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from railwright.api.faults import listed
from railwright.compiler import route_maps
from railwright.configdb.config import Config, Edits, edited, lookup
from railwright.configdb.invalid import takes_route_maps
from railwright.configdb.limits import Updater
from railwright.fabric.topology import Topology
from railwright.plan.rules import removing
from railwright.plan.sections import Section
from railwright.plan.stages import POLICY, REPAIR


@dataclass(frozen=True)
class Repair(Section):
    """Mends entries of ours for which the updater refuses every patch, and so goes round it.

    It interrupts nothing, and waits for no job: none could even be revoked before it.
    """

    @property
    def cause(self) -> str:
        rules = [key for key, entry in self.edits.items() if entry is None]
        causes = [f"the malformed {listed(rules, 1)}"] if rules else []
        causes += ["an earlier Railwright's route maps"] * (len(rules) < len(self.edits))
        return f"{self.updater.release}'s updater refuses every patch for {' and '.join(causes)}"

    @cached_property
    def caution(self) -> str:
        return f"write over SSH, withdrawing no route, since {self.cause}"


def prerequisites(
    topology: Topology,
    switch: str,
    found: Config,
    updater: Updater,
    malformed: Iterable[str],
    *,
    may_change_base: bool,
) -> tuple[list[Section], Config]:
    """Also the configuration after them. `malformed` names isolation rules."""
    sections: list[Section] = []
    maps = {} if takes_route_maps(updater.release) else route_maps.unbound(topology, switch, found)
    if edits := removing(malformed) | maps:
        sections.append(Repair(REPAIR, edits, found, updater))
        found = edited(found, edits)
    if may_change_base and (edits := route_maps.retired(topology, switch, found)):
        section = Section(POLICY, edits, found, updater)
        sections.append(Section(POLICY, edits, found, updater, section.interrupted_by(edits)))
        found = edited(found, edits)
    return sections, found


def going_back(
    topology: Topology, switch: str, found: Config, edits: Edits, updater: Updater
) -> Edits:
    """A session that once had our route map gets the filter, where the map could not serve."""
    after = edited(found, edits)
    if takes_route_maps(updater.release) and lookup(after, route_maps.ROUTE_MAP) is not None:
        return edits
    return edits | route_maps.unbound(topology, switch, after)
