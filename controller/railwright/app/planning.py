"""A fabric's plan, with what it would need consent for and what it cannot do."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from railwright.app.state import StateFolder
from railwright.compiler import markers
from railwright.compiler.isolation import DROP_OWNER, owner_in
from railwright.configdb.config import lookup
from railwright.fabric.claims import Claim
from railwright.fabric.topology import Target, Topology
from railwright.plan.model import Observed, Ready, Refused
from railwright.plan.planner import Planner
from railwright.plan.rehearsal import Stage, rehearse


@dataclass(frozen=True)
class Problem:
    subject: str
    reason: str
    message: str

    def __str__(self) -> str:
        return f"{self.subject}: {self.reason}: {self.message}"


@dataclass(frozen=True)
class FabricPlan:
    topology: Topology
    claims: Mapping[str, Claim]
    stages: list[Stage]
    problems: list[Problem]
    """What would still be wrong afterwards."""
    notes: list[Problem]
    """What jobs would not get of their profiles."""
    pruned: list[str]
    """Owners with rules on the switches and no intent in the input."""
    operated: list[Target]
    """Switches that an operator manages."""


async def plan_fabric(
    topology: Topology,
    claims: Mapping[str, Claim],
    found: Mapping[Target, Observed],
    state: StateFolder,
) -> FabricPlan:
    operated = [target for target, seen in found.items() if lookup(seen.config, markers.OPERATOR)]
    found = {
        target: replace(
            seen,
            ledger=await state.load(target.switch),
            in_flight=state.was_interrupted(target.switch),
        )
        for target, seen in found.items()
    }
    rehearsal = rehearse(topology, claims, found)
    removed = (
        owner_in(key.name)
        for stage in rehearsal.stages
        for change in stage.changes
        for key, entry in change.edits.items()
        if key.table == "ACL_RULE" and entry is None
    )
    pruned = set(removed) - {claim.owner for claim in claims.values()} - {DROP_OWNER}
    outcome = rehearsal.outcome
    return FabricPlan(
        topology,
        claims,
        rehearsal.stages,
        problems(outcome),
        notes(outcome),
        sorted(pruned),
        operated,
    )


def problems(planner: Planner) -> list[Problem]:
    switches = planner.topology.switches
    verdicts = {
        f"Switch {target}": planner.switch_status(target)
        for target in planner.topology.targets
        if switches[target.switch].spec.state == "Active" or planner.outlook(target).rules.stale
    }
    verdicts |= {f"FabricIntent {key}": planner.status(key) for key in planner.grants.claims}
    return [
        Problem(s, v.reason, v.message) for s, v in verdicts.items() if not isinstance(v, Ready)
    ]


def notes(planner: Planner) -> list[Problem]:
    verdicts = {key: planner.tuning_status(key) for key in planner.grants.claims}
    return [
        Problem(f"FabricIntent {key}", verdict.reason, verdict.message)
        for key, verdict in verdicts.items()
        if isinstance(verdict, Refused) and verdict.reason not in ("NoProfile", "TuningDisabled")
    ]
