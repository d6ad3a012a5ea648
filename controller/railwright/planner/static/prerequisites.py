"""The stages that precede the features, which are compiled as if these had been applied."""

from dataclasses import dataclass, replace
from functools import cached_property

from railwright.common.text import listed
from railwright.compiler.features import route_maps
from railwright.configdb.config import Config, Edits, edited, lookup
from railwright.configdb.invalid import takes_route_maps
from railwright.configdb.limits import Gcu
from railwright.planner.stages import POLICY, REPAIR
from railwright.planner.static.feature_changes import FeatureChange
from railwright.topology.topology import Topology


@dataclass(frozen=True)
class Repair(FeatureChange):
    """Fixes Railwright's entries that make GCU reject every patch, by writing around GCU.

    It interrupts nothing, and waits for no job: until it is done, no job can even be revoked.
    """

    @property
    def cause(self) -> str:
        rules = [key for key, entry in self.edits.items() if entry is None]
        causes = [f"the invalid {listed(rules, 1)}"] if rules else []
        causes += ["an earlier Railwright's route maps"] * (len(rules) < len(self.edits))
        return f"{self.gcu.release}'s GCU refuses every patch for {' and '.join(causes)}"

    @cached_property
    def caution(self) -> str:
        return f"write over SSH, withdrawing no route, since {self.cause}"


def prerequisites(
    topology: Topology,
    switch: str,
    found: Config,
    gcu: Gcu,
    invalid: Edits,
    *,
    may_change_static: bool,
) -> tuple[list[FeatureChange], Config]:
    """Returns those stages, and the configuration after them. `invalid` removes bad rules."""
    features: list[FeatureChange] = []
    maps = {} if takes_route_maps(gcu.release) else route_maps.unbound(topology, switch, found)
    if edits := invalid | maps:
        features.append(Repair(REPAIR, edits, found, gcu))
        found = edited(found, edits)
    if may_change_static and (edits := route_maps.retired(topology, switch, found)):
        feature = FeatureChange(POLICY, edits, found, gcu)
        features.append(replace(feature, interrupts=feature.interrupted_by(edits)))
        found = edited(found, edits)
    return features, found


def with_usable_policy(
    topology: Topology, switch: str, found: Config, edits: Edits, gcu: Gcu
) -> Edits:
    """Adjusts a reversal, so that a session gets the filter where its route map cannot work."""
    after = edited(found, edits)
    if takes_route_maps(gcu.release) and lookup(after, route_maps.ROUTE_MAP) is not None:
        return edits
    return edits | route_maps.unbound(topology, switch, after)
