"""Checks that a plan is approved, and applies it from the command line."""

import getpass
import socket
from collections import defaultdict
from collections.abc import Callable, Container, Iterator

from railwright.api.reasons import Reason
from railwright.common.errors import UserError
from railwright.common.text import listed
from railwright.configdb.config import Key, lookup, natural
from railwright.executor import pruning
from railwright.executor.events import Event, Sending
from railwright.executor.executor import Executor, token_from_clock
from railwright.executor.fabric_reads import connections_to
from railwright.executor.planning import FabricPlan, Problem
from railwright.executor.shared import Timing
from railwright.executor.state_folder import StateFolder
from railwright.planner.approval import Approval, Risk
from railwright.planner.planner import Planner
from railwright.planner.stages import STAGES
from railwright.topology.inputs import Inputs

TIMING = Timing(attempts=3, programming=120)

_WAIVED_BY = {Reason.MANAGED_ELSEWHERE: Risk.TAKE_OVER, Reason.PARTIAL_LEDGER: Risk.LEDGERS_LOST}


def remaining_refusals(plan: FabricPlan, approval: Approval) -> list[Problem]:
    """Returns the plan's refusals that the approval does not waive."""
    waived = [reason for reason, risk in _WAIVED_BY.items() if approval.accepts(risk)]
    return [refusal for refusal in plan.refusals if refusal.reason not in waived]


def check_approval(plans: list[FabricPlan], approval: Approval) -> None:
    """Raises one error that lists every obstacle, before any fabric is written to."""
    if refusals := [refusal for plan in plans for refusal in _refusals(plan, approval)]:
        raise UserError("\n".join([*refusals, "Nothing was written."]))


def _refusals(plan: FabricPlan, approval: Approval) -> Iterator[str]:
    fabric = plan.topology.fabric
    if fabric.spec.mode == "Observe":
        yield f"Fabric {fabric.name} only observes; set spec.mode to Audit or Enforce"
    elif fabric.spec.suspend:
        yield f"Fabric {fabric.name} is suspended; set spec.suspend to false"
    if plan.operated and not approval.accepts(Risk.TAKE_OVER):
        hint = "change the cluster's resources instead, or stop it and give --take-over"
        if plan.goal.to_unmanage:
            hint = "set their mode to Observe there, and give --from-cluster"
        yield f"An operator manages {listed(plan.operated)}; {hint}"
    if plan.losses and not approval.accepts(Risk.PRUNE):
        hint = "add what is missing, such as an intent or dedicated nodes, or give --prune"
        yield f"This would take {pruning.describe(plan.losses)}, absent from the input; {hint}"
    if (disruption := describe_disruption(plan)) and not approval.accepts(Risk.DISRUPTION):
        yield f"{disruption}; drain them, then give --allow-disruption"
        for caution in describe_cautions(plan):
            yield f"{caution}; that option allows this too"
    yield from map(str, remaining_refusals(plan, approval))


def describe_disruption(plan: FabricPlan) -> str:
    changes = plan.dry_run.changes
    interrupted = {f"{change.switch} {what}" for change in changes for what in change.interrupts}
    direct = sorted({c.switch for c in changes if c.direct and c.disruptive}, key=natural)
    effects = [
        *([f"interrupt {listed(sorted(interrupted, key=natural))}"] if interrupted else ()),
        *([f"bypass the Generic Config Updater on {listed(direct)}"] if direct else ()),
    ]
    jobs = listed(sorted(plan.dry_run.interrupted_jobs))
    return f"This would {' and '.join(effects)}{jobs and f', under {jobs}'}" if effects else ""


def describe_cautions(plan: FabricPlan, stages: Container[str] = STAGES) -> list[str]:
    """Describes changes that interrupt nothing but need approval. The rest is written anyway."""
    switches = defaultdict(set)
    for change in plan.dry_run.changes:
        switches[change.stage, change.caution].add(change.switch)
    return [
        f"On {listed(sorted(names, key=natural))}, the {stage} stage would {caution}"
        for (stage, caution), names in switches.items()
        if caution and stage in stages
    ]


def whoami() -> str:
    """Returns the author to record in the history."""
    return f"{getpass.getuser()}@{socket.gethostname()}"


async def apply_plan(
    plan: FabricPlan,
    inputs: Inputs,
    state: StateFolder,
    approval: Approval,
    on_event: Callable[[Event], None],
) -> Planner:
    """Applies the plan, replanning each step from a read. Returns the Planner, for its status."""
    topology = plan.topology
    planner = Planner(topology, first_token=token_from_clock(), goal=plan.goal)
    planner.rollout_state.approve(approval)
    connections = connections_to(topology, inputs)

    def emit(event: Event) -> None:
        if isinstance(event, Sending) and not state.was_interrupted(event.change.switch):
            state.set_interrupted(event.change.switch, True)
        on_event(event)

    inherited = {*filter(state.was_interrupted, topology.forwarding_switches), *plan.operated}
    executor = Executor(
        planner,
        connections,
        plan.state_store,
        emit,
        inherited=inherited,
        timing=TIMING,
        by=whoami(),
        take_over=approval.accepts(Risk.TAKE_OVER),
    )
    try:
        await executor.read_all()
        _check_unchanged(planner, plan, approval)
        planner.set_claims(plan.claims)
        await executor.converge()
    finally:
        await connections.close()
        for switch in set(topology.forwarding_switches) - executor.unsettled:
            state.set_interrupted(switch, False)
    return planner


def _check_unchanged(planner: Planner, plan: FabricPlan, approval: Approval) -> None:
    """Raises if a switch has gained rules since the reads from which the plan was approved."""
    views = {n: view for n, view in planner.views.items() if not plan.goal.skips(n)}
    if errors := [f"{name}: {view.read_error}" for name, view in views.items() if view.read_error]:
        raise UserError("\n".join([*errors, "Nothing was written."]))
    if approval.accepts(Risk.PRUNE) or plan.goal.to_unmanage:
        return
    gainers = {
        reference.owner
        for switch, view in views.items()
        for reference in view.isolation.configured()
        if not lookup(plan.found[switch].config, Key("ACL_RULE", reference.name))
    }
    if owners := listed(sorted(gainers)):
        raise UserError(f"Rules of {owners} have been added since the plan was made; plan again")
