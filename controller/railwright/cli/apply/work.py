"""`plan`, `apply` and `unmanage`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from railwright.cli.shared import unmanaging
from railwright.cli.shared.output import progress, warn
from railwright.cli.shared.plans import show_plans
from railwright.cli.shared.reading import observe
from railwright.cli.shared.running import Source
from railwright.cli.shared.transcript import Transcript
from railwright.common.errors import UserError
from railwright.common.text import counted, listed
from railwright.executor import planning
from railwright.executor.applying import apply_plan, check_approval
from railwright.executor.events import Event, Sent
from railwright.executor.history import undo_of
from railwright.executor.planning import FabricPlan
from railwright.executor.state_folder import StateFolder
from railwright.planner.approval import Approval, Risk
from railwright.planner.static.compiled import Goal
from railwright.topology.inputs import Inputs
from railwright.topology.topology import Topology


@dataclass(frozen=True)
class Request:
    """What the three commands have in common."""

    source: Source
    state: Path
    as_json: bool
    current: Path | None = None
    yang: Path | None = None
    undo: str | None = None


@asynccontextmanager
async def _planned(
    request: Request, inputs: Inputs, to_unmanage: dict[str, set[str]] | None = None
) -> AsyncIterator[list[FabricPlan]]:
    state, plans = StateFolder(request.state), []
    async with request.source.state_stores(state) as state_store_of:
        for name, topology in inputs.topologies.items():
            if to_unmanage is not None and name not in to_unmanage:
                continue
            state_store, goal = (
                state_store_of(topology.fabric),
                Goal(to_unmanage=(to_unmanage or {}).get(name, ())),
            )
            if to_unmanage:
                topology = unmanaging.writable(topology)
            elif rollout := request.undo or topology.fabric.spec.rollout.undo:
                goal = Goal(await undo_of(rollout, state_store, topology.switches))
            found = await observe(topology, inputs, request.current, goal.to_unmanage)
            with progress(f"Planning {name}"):
                claims = inputs.claims[name]
                plan = await planning.plan_fabric(
                    topology, claims, found, state, state_store, goal, resources=inputs.resources
                )
                if request.yang:
                    from railwright.executor.validating import validated

                    plan = await validated(
                        plan, inputs, request.yang, may_fetch=not request.current
                    )
            plans.append(plan)
        yield _undoing(plans) if request.undo else plans


def _undoing(plans: list[FabricPlan]) -> list[FabricPlan]:
    """A rollout belongs to one fabric, and the others are left as they are."""
    undos = [(plan, plan.goal.undo) for plan in plans if plan.goal.undo]
    if known := [plan for plan, undo in undos if not undo.problem]:
        return known
    raise UserError(undos[0][1].problem.capitalize())


async def plan(request: Request) -> bool:
    async with _planned(request, await request.source.load_fabrics()) as plans:
        return show_plans(plans, as_json=request.as_json, from_cluster=request.source.is_cluster)


async def apply(request: Request, approval: Approval) -> bool:
    inputs = await request.source.load_fabrics()
    with StateFolder(request.state).locked():
        async with _planned(request, inputs) as plans:
            succeeded = await _carry_out(plans, request, inputs, approval)
    if succeeded and request.undo:
        warn("The resources still ask for it. Put them back, or the next apply does it again.")
    return succeeded


async def unmanage(
    request: Request, names: list[str], approval: Approval, *, dry_run: bool
) -> bool:
    inputs = await request.source.load_fabrics()
    switches = unmanaging.chosen(inputs, names)
    if request.source.is_cluster and all(
        inputs.topologies[fabric].mode_of(name) == "Observe"
        for fabric, chosen in switches.items()
        for name in chosen
    ):
        approval = approval.with_risk(Risk.TAKE_OVER)  # The operator has let go of them.
    with StateFolder(request.state).locked():
        async with _planned(request, inputs, switches) as plans:
            if dry_run:
                return show_plans(plans, as_json=request.as_json, given=approval)
            succeeded = await _carry_out(plans, request, inputs, approval)
    for fabric, chosen in switches.items():
        if succeeded and (leaves := _leaves(inputs.topologies[fabric], chosen)):
            warn(f"Hosts on {listed(leaves)} can now reach every host of {fabric}.")
    return succeeded


def _leaves(topology: Topology, names: set[str]) -> list[str]:
    return sorted(name for name in names if topology.host_ports(name))


async def _carry_out(
    plans: list[FabricPlan], request: Request, inputs: Inputs, approval: Approval
) -> bool:
    check_approval(plans, approval)
    transcript = Transcript(as_json=request.as_json)
    await write(plans, inputs, StateFolder(request.state), approval, transcript)
    sets = counted(len(transcript.sent), "Set")
    return transcript.end(f"Sent {sets} and read back." if transcript.sent else "Nothing to write.")


async def write(
    plans: list[FabricPlan],
    inputs: Inputs,
    state: StateFolder,
    approval: Approval,
    transcript: Transcript,
) -> None:
    for plan in plans:
        expected = sum(len(stage.changes) for stage in plan.stages)
        with progress(f"Writing {plan.topology.fabric.name}", expected) as step:

            def on_event(event: Event) -> None:
                if isinstance(event, Sent):
                    step()
                transcript.on_event(event)

            planner = await apply_plan(plan, inputs, state, approval, on_event)
        transcript.problems += planning.problems(planner)
        transcript.notes += [*plan.cautions, *planning.notes(planner)]
