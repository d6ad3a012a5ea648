"""Carries out a plan from the command line."""

from collections.abc import Callable
from dataclasses import dataclass

from railwright.api.faults import UserError, listed
from railwright.app.inputs import Inputs
from railwright.app.live import connections_to
from railwright.app.planning import FabricPlan
from railwright.app.state import StateFolder
from railwright.configdb.config import natural
from railwright.plan.planner import Planner
from railwright.rollout.events import Event, Sending
from railwright.rollout.rollout import Rollout, token_from_clock
from railwright.rollout.writer import Timing

TIMING = Timing(attempts=3, programming=120)


@dataclass(frozen=True)
class Consent:
    prune: bool = False
    disruption: bool = False
    take_over: bool = False


def check_consent(plans: list[FabricPlan], consent: Consent) -> None:
    """Raises with all that stands in the way, before any fabric is written to."""
    refusals = []
    for plan in plans:
        fabric = plan.topology.fabric
        if fabric.spec.mode != "Enforce":
            refusals.append(f"Fabric {fabric.name} only observes; set spec.mode to Enforce")
        elif fabric.spec.suspend:
            refusals.append(f"Fabric {fabric.name} is suspended; remove spec.suspend")
        if plan.operated and not consent.take_over:
            remedy = "change the cluster's resources instead, or stop it and give --take-over"
            refusals.append(f"An operator manages {listed(plan.operated)}; {remedy}")
        if plan.pruned and not consent.prune:
            remedy = "add the missing intents, or give --prune"
            refusals.append(
                f"This would revoke {listed(plan.pruned)}, absent from the input; {remedy}"
            )
        interrupted = {
            f"{change.target} {what}"
            for stage in plan.stages
            for change in stage.changes
            for what in change.interrupts
        }
        if interrupted and not consent.disruption:
            what, remedy = listed(sorted(interrupted, key=natural)), "give --allow-disruption"
            refusals.append(f"This would interrupt {what}; drain them, then {remedy}")
    if refusals:
        raise UserError("\n".join([*refusals, "Nothing was written."]))


async def apply_plan(
    plan: FabricPlan,
    inputs: Inputs,
    state: StateFolder,
    consent: Consent,
    on_event: Callable[[Event], None],
) -> Planner:
    """Returns the Planner, to ask how things ended. Each step is planned afresh from a read."""
    topology = plan.topology
    planner = Planner(topology, allow_disruption=consent.disruption, first_token=token_from_clock())
    connections = connections_to(topology, inputs)

    def emit(event: Event) -> None:
        if isinstance(event, Sending) and not state.was_interrupted(event.change.target.switch):
            state.set_interrupted(event.change.target.switch, True)
        on_event(event)

    inherited = {t for t in topology.targets if state.was_interrupted(t.switch)} | {*plan.operated}
    rollout = Rollout(planner, connections, state, emit, inherited=inherited, timing=TIMING)
    try:
        await rollout.read_all()
        _check_unchanged(planner, plan, consent)
        planner.claim_all(plan.claims)
        await rollout.converge()
    finally:
        await connections.close()
        for target in set(topology.targets) - rollout.unsettled:
            state.set_interrupted(target.switch, False)
    return planner


def _check_unchanged(planner: Planner, plan: FabricPlan, consent: Consent) -> None:
    """Consent was given on the plan's reads, which a switch may since have outrun."""
    if errors := [
        f"{name}: {view.read_error}" for name, view in planner.views.items() if view.read_error
    ]:
        raise UserError("\n".join([*errors, "Nothing was written."]))
    owners = {r.owner for view in planner.views.values() for r in view.rules.values() if r.forwards}
    if (new := owners - {claim.owner for claim in plan.claims.values()}) and not consent.prune:
        raise UserError(f"Rules of {listed(sorted(new))} are not in the input; plan again")
