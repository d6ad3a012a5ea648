"""`plan` and `apply`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from railwright.api.faults import counted, listed
from railwright.app import planning
from railwright.app.applying import Consent, apply_plan, check_consent
from railwright.app.inputs import Inputs
from railwright.app.planning import FabricPlan, Problem
from railwright.app.state import StateFolder
from railwright.cli.diffs import change_json, change_lines, sent_lines
from railwright.cli.output import out, print_json, progress, say, warn
from railwright.cli.reading import observe
from railwright.cli.running import Source
from railwright.rollout.events import Event, Sent


async def _plans(inputs: Inputs, current: Path | None, state: StateFolder) -> list[FabricPlan]:
    plans = []
    for name, topology in inputs.topologies.items():
        found = await observe(topology, inputs, current)
        with progress(f"Planning {name}"):
            plans.append(await planning.plan_fabric(topology, inputs.claims[name], found, state))
    return plans


async def plan(source: Source, current: Path | None, state: Path, as_json: bool) -> bool:
    plans = await _plans(await source.load_fabrics(), current, StateFolder(state))
    stages = [stage for plan in plans for stage in plan.stages]
    problems = [problem for plan in plans for problem in plan.problems]
    notes = [note for plan in plans for note in plan.notes]
    if as_json:
        listing = [
            {"name": s.name, "disruptive": s.disruptive, "changes": [*map(change_json, s.changes)]}
            for s in stages
        ]
        print_json({"stages": listing, **_outcome_json(problems, notes)})
    else:
        for number, stage in enumerate(stages, 1):
            say(f"Stage {number}: {stage.name}{' (disruptive)' * stage.disruptive}", "bold cyan")
            for change in stage.changes:
                out.print(*change_lines(change, str(change.target)), sep="\n")
        sets = counted(sum(len(stage.changes) for stage in stages), "Set")
        say(
            f"{sets} in {counted(len(stages), 'stage')}." if stages else "Nothing to write.", "bold"
        )
    for plan in plans:
        _warn_of_consent(plan)
    return _report(problems, notes)


def _warn_of_consent(plan: FabricPlan) -> None:
    if not plan.topology.fabric.spec.writable:
        warn(
            f"Fabric {plan.topology.fabric.name} allows no writes; this is what enforcing would do."
        )
    if plan.operated:
        warn(f"An operator manages {listed(plan.operated)}, so apply would refuse.")
    if plan.pruned:
        warn(f"This revokes {listed(plan.pruned)}, absent from the input; apply needs --prune.")
    if any(stage.disruptive for stage in plan.stages):
        warn("This interrupts traffic; apply needs --allow-disruption.")


async def apply(source: Source, consent: Consent, folder: Path, as_json: bool) -> bool:
    inputs, state = await source.load_fabrics(), StateFolder(folder)
    sent: list[Sent] = []
    problems: list[Problem] = []
    notes: list[Problem] = []
    with state.locked():
        plans = await _plans(inputs, None, state)
        check_consent(plans, consent)
        for plan in plans:
            expected = sum(len(stage.changes) for stage in plan.stages)
            with progress(f"Writing {plan.topology.fabric.name}", expected) as step:

                def on_event(event: Event) -> None:
                    if isinstance(event, Sent):
                        sent.append(event)
                        step()
                        if not as_json:
                            out.print(*sent_lines(event), sep="\n")

                planner = await apply_plan(plan, inputs, state, consent, on_event)
            problems += planning.problems(planner)
            notes += planning.notes(planner)
    if as_json:
        sets = [
            {
                **change_json(s.change),
                "stage": s.change.stage,
                "seconds": s.seconds,
                "error": s.error,
            }
            for s in sent
        ]
        print_json({"sets": sets, **_outcome_json(problems, notes)})
    elif not problems:
        say(
            f"Sent {counted(len(sent), 'Set')} and read back." if sent else "Nothing to write.",
            "green",
        )
    return _report(problems, notes)


def _outcome_json(problems: list[Problem], notes: list[Problem]) -> dict[str, Any]:
    return {
        "ok": not problems,
        "problems": [*map(asdict, problems)],
        "notes": [*map(asdict, notes)],
    }


def _report(problems: list[Problem], notes: list[Problem]) -> bool:
    for note in notes:
        warn(note)
    for problem in problems:
        warn(problem, "red")
    return not problems
