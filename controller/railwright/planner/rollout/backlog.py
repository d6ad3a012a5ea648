"""Sorts the switches that are behind by whether they wait for approval.

A plan can wait for days, with every switch behind, while jobs come and go. So a switch is judged
again only when it or a partner has changed.
"""

from collections.abc import Container, Set

from railwright.planner.context import SwitchContexts
from railwright.planner.rollout import clearance
from railwright.planner.rollout.state import RolloutState
from railwright.planner.static.feature_changes import FeatureChange
from railwright.planner.status import health


class Backlog:
    def __init__(self, contexts: SwitchContexts, behind: Set[str], state: RolloutState) -> None:
        self._contexts, self._behind, self._state = contexts, behind, state
        self._approvals = state.version
        self._interrupting: set[str] = set()
        self._approved: set[str] = set()
        self._approved_due: set[str] = set()
        self._proposed: dict[str, list[FeatureChange]] = {}
        self._proposed_due: set[str] = set()

    def outdate(self, switch: str) -> None:
        """Notes that what is known of a switch, or declared for it, has changed."""
        self._approved_due.add(switch)
        self._proposed_due.add(switch)

    def approved(self) -> Set[str]:
        """Returns the switches with a change that needs no further approval."""
        self._follow_approvals()
        due, self._approved_due = self._approved_due, set()
        self._approved -= due
        self._approved.update(
            n for n in due & self._behind if clearance.approved(self._contexts(n))
        )
        return self._approved

    def proposed(self, present: Container[str]) -> dict[str, list[FeatureChange]]:
        """Returns the changes that need approval, given or not, and could be made with it."""
        self._follow_approvals()
        interrupting = self._state.interrupting
        due = self._proposed_due | (self._interrupting ^ interrupting)
        self._proposed_due, self._interrupting = set(), interrupting
        if not self._behind <= due:
            contexts = [self._contexts(name) for name in due if name in present]
            due.update(*(c.topology.redundancy.partners(c.switch) for c in contexts))
        for name in due:
            self._proposed.pop(name, None)
            if name in self._behind and (features := self._to_propose(name)):
                self._proposed[name] = features
        return self._proposed

    def _to_propose(self, switch: str) -> list[FeatureChange]:
        context = self._contexts(switch)
        return [
            feature
            for feature in (() if health.why_unwritten(context) else context.compiled.features)
            if feature.is_possible and clearance.needs_approval(context, feature)
            if not clearance.partner_down(context, feature)
        ]

    def _follow_approvals(self) -> None:
        if self._approvals != self._state.version:
            self._approvals = self._state.version
            self._approved_due |= self._behind
            self._proposed_due |= self._behind
