"""Validates a plan against the switches' own YANG models, before any of it is sent."""

import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from railwright.api.faults import UserError, listed, numbered
from railwright.app.inputs import Inputs
from railwright.app.live import connections_to
from railwright.app.planning import FabricPlan, Problem
from railwright.configdb.config import edited
from railwright.configdb.invalid import lane_faults
from railwright.configdb.yang import Models
from railwright.fabric.topology import Target
from railwright.plan.health import blocked_by
from railwright.plan.model import Change, Refused, Verdict


async def validated(
    plan: FabricPlan, inputs: Inputs, folder: Path, *, may_fetch: bool
) -> FabricPlan:
    """`folder` has a folder of models for each release. One that it lacks comes from a switch."""
    changes: dict[Target, list[Change]] = defaultdict(list)
    for change in (change for stage in plan.stages for change in stage.changes):
        changes[change.target].append(change)
    # The models know better than our own short list.
    refusals = [problem for problem in plan.refusals if problem.reason != "InvalidEntries"]
    models: dict[str, Models] = {}
    for target, sets in changes.items():
        declared = plan.topology.switches[target.switch].spec.sonic_version
        release = plan.found[target].facts.release(declared)
        if release not in models:
            place = folder if any(folder.glob("*.yang")) else folder / release
            if may_fetch and not place.exists():
                await _fetch(plan, inputs, target, place)
            models[release] = Models(place)
        if verdict := _first_refusal(models[release], release, sets):
            refusals.append(Problem.of(f"Switch {target}", verdict))
    return replace(plan, refusals=refusals)


def _first_refusal(models: Models, release: str, changes: list[Change]) -> Verdict | None:
    lanes = [*lane_faults(changes[0].before)]
    found = {*lanes, *models.faults(changes[0].before, release)}
    for change in changes:
        faults = lanes + models.faults(edited(change.before, change.edits), release)
        unmodelled = sorted({key.table for key in change.edits if not models.has_table(key.table)})
        if foreign := [fault for fault in faults if fault in found]:
            return blocked_by(foreign)
        if faults:
            problem = f"its models refuse the {change.stage} Set"
            return Refused("InvalidPlan", f"{problem}: {numbered(faults)}")
        if unmodelled:
            problem = (
                f"the {change.stage} Set writes {listed(unmodelled)}, for which it has no model"
            )
            return Refused("InvalidPlan", f"{problem}; remove the overlay or dialect")
    return None


async def _fetch(plan: FabricPlan, inputs: Inputs, target: Target, place: Path) -> None:
    connections = connections_to(plan.topology, inputs)
    try:
        management = plan.topology.switches[target.switch].spec.management
        files = await (await connections.over_ssh(target, management)).read_yang_models()
    except UserError as error:
        remedy = f"or copy its /usr/local/yang-models to {place}"
        raise UserError(f"{target}: its YANG models come over SSH: {error}; {remedy}") from error
    finally:
        await connections.close()
    place.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=place.parent) as scratch:
        draft = Path(scratch, "models")
        draft.mkdir()
        for name, content in files.items():
            (draft / Path(name).name).write_bytes(content)
        draft.replace(place)
