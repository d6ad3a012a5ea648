"""Makes each fabric's plan and applies it, for `plan`, `apply` and the commands like them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from railwright.cli.shared import unmanaging
from railwright.cli.shared.output import progress
from railwright.cli.shared.reading import observe
from railwright.cli.shared.source import Source
from railwright.cli.shared.transcript import Transcript
from railwright.common.errors import UserError
from railwright.common.text import counted
from railwright.executor import planning
from railwright.executor.applying import apply_plan, check_approval
from railwright.executor.events import Event, Sent
from railwright.executor.history import undo_of
from railwright.executor.planning import FabricPlan
from railwright.executor.state_folder import StateFolder
from railwright.planner.approval import Approval
from railwright.planner.static.compiled import Goal
from railwright.topology.inputs import Inputs


@asynccontextmanager
async def plan_fabrics(
    source: Source,
    inputs: Inputs,
    state: StateFolder,
    *,
    current: Path | None = None,
    yang: Path | None = None,
    undo: str | None = None,
    to_unmanage: dict[str, set[str]] | None = None,
) -> AsyncIterator[list[FabricPlan]]:
    plans = []
    async with source.state_stores(state) as state_store_of:
        for name, topology in inputs.topologies.items():
            if to_unmanage is not None and name not in to_unmanage:
                continue
            state_store = state_store_of(topology.fabric)
            goal = Goal(to_unmanage=(to_unmanage or {}).get(name, ()))
            if to_unmanage:
                topology = unmanaging.writable(topology)
            elif rollout := undo or topology.fabric.spec.rollout.undo:
                goal = Goal(await undo_of(rollout, state_store, topology.switches))
            found = await observe(topology, inputs, current, goal.to_unmanage)
            with progress(f"Planning {name}"):
                claims = inputs.claims[name]
                plan = await planning.plan_fabric(
                    topology, claims, found, state, state_store, goal, resources=inputs.resources
                )
                if yang:
                    from railwright.executor.validating import validated

                    plan = await validated(plan, inputs, yang, may_fetch=not current)
            plans.append(plan)
        yield _undoing(plans) if undo else plans


def _undoing(plans: list[FabricPlan]) -> list[FabricPlan]:
    """Returns the plan of the fabric that has the rollout. Other fabrics are left as they are."""
    undos = [(plan, plan.goal.undo) for plan in plans if plan.goal.undo]
    if known := [plan for plan, undo in undos if not undo.problem]:
        return known
    raise UserError(undos[0][1].problem.capitalize())


async def apply_and_report(
    plans: list[FabricPlan], inputs: Inputs, state: StateFolder, approval: Approval, as_json: bool
) -> bool:
    check_approval(plans, approval)
    transcript = Transcript(as_json)
    await apply_plans(plans, inputs, state, approval, transcript)
    sets = counted(len(transcript.sent), "Set")
    return transcript.end(f"Sent {sets} and read back." if transcript.sent else "Nothing to write.")


async def apply_plans(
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
