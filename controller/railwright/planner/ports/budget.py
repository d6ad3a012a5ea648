"""Decides, before anything is written, whether an owner's new rules fit each leaf's budget."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from railwright.api.reasons import Reason
from railwright.isolation.backend import BUDGET_HINT
from railwright.isolation.backends import BACKEND
from railwright.isolation.reach import Reach
from railwright.planner.model import Condition, Refused
from railwright.planner.switches.view import SwitchView
from railwright.topology.topology import Topology


class Budget:
    def __init__(self, topology: Topology, views: Mapping[str, SwitchView]) -> None:
        self._topology = topology
        self._views = views
        self._load: dict[str, dict[str, int]] = defaultdict(dict)
        """The rules that each owner will have on each leaf once it has converged."""
        self._fixed_counts: dict[str, int] = {}

    def update_topology(self, topology: Topology, switches: Iterable[str]) -> None:
        self._topology = topology
        for switch in switches:
            self._fixed_counts.pop(switch, None)

    def of(self, leaf: str) -> int:
        """Returns the declared budget, or less where the switch reports less room."""
        declared = self._topology.rule_budget(leaf)
        return min(declared, self._views[leaf].facts.rule_capacity or declared)

    def needed(self, leaf: str) -> int:
        """Counts the rules that the leaf will have once the admitted claims are served."""
        return self._fixed(leaf) + sum(self._load[leaf].values())

    def _fixed(self, leaf: str) -> int:
        if leaf not in self._fixed_counts:
            self._fixed_counts[leaf] = BACKEND.fixed_rules(self._topology, leaf)
        return self._fixed_counts[leaf]

    def reserve(self, owner: str, old: Reach, new: Reach) -> None:
        for leaf in new.leaves_unlike(old):
            if leaf in new.sources:
                self._load[leaf][owner] = len(BACKEND.rules_for(new, leaf))
            else:
                del self._load[leaf][owner]

    def objection(self, owner: str, old: Reach, new: Reach) -> Condition | None:
        """Returns why the owner cannot go from one reach to the other, if it cannot.

        Old rules leave only after the new ones are Active, so the two count together.
        """
        reserve = self._topology.fabric.spec.isolation.reserve_percent
        for leaf in sorted(new.leaves_unlike(old) & new.sources.keys()):
            present = self._views[leaf].isolation.rules_of(owner)
            own = BACKEND.rules_for(new, leaf) | BACKEND.rules_for(old, leaf) | present
            others = sum(count for other, count in self._load[leaf].items() if other != owner)
            needed, budget = self._fixed(leaf) + others + len(own), self.of(leaf)
            allowed = budget - budget * reserve // 100
            if needed > allowed:
                return Refused(
                    Reason.RULE_BUDGET_EXCEEDED,
                    f"{leaf} would need {needed} rules, and jobs may use {allowed} of its "
                    f"{budget}; wait for a job to end, {BUDGET_HINT}",
                )
        return None
