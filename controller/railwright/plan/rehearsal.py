"""Finds the stages of a change by running the Planner against switches in memory."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from railwright.compiler import markers
from railwright.configdb.config import edited
from railwright.fabric.claims import Claim
from railwright.fabric.topology import Target, Topology
from railwright.plan.model import INACTIVE, Change, Observed
from railwright.plan.planner import Planner
from railwright.plan.steps import STAGES


@dataclass(frozen=True)
class Stage:
    """Changes that may be sent in any order, once the stages before have been read back."""

    name: str
    disruptive: bool
    changes: list[Change]


@dataclass(frozen=True)
class Rehearsal:
    stages: list[Stage]
    outcome: Planner
    """The Planner at the end, to ask what could not be done."""


def rehearse(
    topology: Topology, claims: Mapping[str, Claim], found: Mapping[Target, Observed]
) -> Rehearsal:
    """Shows what enforcing would do, with consent to disruption, whatever the Fabric's mode.

    Who manages a switch makes no difference to that, so an operator's marker is overlooked.
    """
    enforcing = topology.fabric.spec.model_copy(update={"mode": "Enforce", "suspend": False})
    planner = Planner(topology.with_spec(enforcing), allow_disruption=True)
    switches = {
        target: replace(seen, config=edited(seen.config, {markers.OPERATOR: None}))
        for target, seen in found.items()
    }
    for target, seen in switches.items():
        planner.observe(target, replace(_programmed(seen), in_flight=seen.in_flight))
    planner.claim_all(claims)
    stages: list[Stage] = []
    pending: dict[Target, Change] = {}
    dirty = set(switches)
    while True:
        for target in dirty:
            pending.pop(target, None)
            if change := planner.peek(target):
                pending[target] = change
        if not pending:
            return Rehearsal(stages, planner)
        first = min(map(_rank, pending.values()))
        due = sorted(target for target, change in pending.items() if _rank(change) == first)
        changes = [change for target in due if (change := planner.begin(target))]
        stages.append(Stage(changes[0].stage, changes[0].disruptive, changes))
        dirty = set()
        for change in changes:
            before = switches[change.target]
            after = replace(before, config=edited(change.before, change.edits))
            switches[change.target] = _programmed(after)
            dirty |= planner.observe(change.target, switches[change.target])


def _rank(change: Change) -> tuple[bool, int]:
    return change.disruptive, STAGES.index(change.stage)


def _programmed(observed: Observed) -> Observed:
    at_rest = Observed.at_rest(observed.config, observed.ledger)
    refused = {name: INACTIVE for name in at_rest.active if observed.active.get(name) == INACTIVE}
    return replace(at_rest, active={**at_rest.active, **refused})
