"""Validates a plan against the switches' own YANG models, before any of it is sent."""

import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from railwright.api.reasons import Reason
from railwright.common.errors import UserError
from railwright.common.text import listed, numbered
from railwright.configdb.config import edited
from railwright.configdb.invalid import lane_errors
from railwright.configdb.yang import Models
from railwright.executor.fabric_reads import connections_to
from railwright.executor.planning import FabricPlan, Problem
from railwright.planner.model import Change, Condition, Refused
from railwright.planner.status.health import blocked_by
from railwright.topology.inputs import Inputs


async def validated(
    plan: FabricPlan, inputs: Inputs, folder: Path, *, may_fetch: bool
) -> FabricPlan:
    """Adds the models' refusals to the plan. Models that `folder` lacks come from a switch.

    `folder` holds either the models themselves, or a folder of them for each release.
    """
    changes: dict[str, list[Change]] = defaultdict(list)
    for change in plan.dry_run.changes:
        changes[change.switch].append(change)
    # The models supersede Railwright's own, shorter list of checks.
    refusals = [problem for problem in plan.refusals if problem.reason != Reason.INVALID_ENTRIES]
    models: dict[str, Models] = {}
    for switch, sets in changes.items():
        declared = plan.topology.switches[switch].spec.sonic_version
        release = plan.found[switch].facts.release(declared)
        if release not in models:
            place = folder if any(folder.glob("*.yang")) else folder / release
            if may_fetch and not place.exists():
                await _fetch(plan, inputs, switch, place)
            models[release] = Models(place)
        if condition := _first_refusal(models[release], release, sets):
            refusals.append(Problem.of(f"Switch {switch}", condition))
    return replace(plan, refusals=refusals)


def _first_refusal(models: Models, release: str, changes: list[Change]) -> Condition | None:
    lanes = [*lane_errors(changes[0].before)]
    found = {*lanes, *models.errors(changes[0].before, release)}
    for change in changes:
        errors = lanes + models.errors(edited(change.before, change.edits), release)
        tables = sorted({key.table for key in change.edits})
        if foreign := [error for error in errors if error in found]:
            return blocked_by(foreign)
        if errors:
            problem = f"its models refuse the {change.stage} Set"
            return Refused(Reason.INVALID_PLAN, f"{problem}: {numbered(errors)}")
        if unmodelled := listed(table for table in tables if not models.has_table(table)):
            problem = f"the {change.stage} Set writes {unmodelled}, for which it has no model"
            hint = "remove the configuration template or vendor extension"
            return Refused(Reason.INVALID_PLAN, f"{problem}; {hint}")
    return None


async def _fetch(plan: FabricPlan, inputs: Inputs, switch: str, place: Path) -> None:
    connections = connections_to(plan.topology, inputs)
    try:
        management = plan.topology.switches[switch].spec.management
        files = await (await connections.over_ssh(switch, management)).read_yang_models()
    except UserError as error:
        hint = f"or copy its /usr/local/yang-models to {place}"
        raise UserError(f"{switch}: its YANG models come over SSH: {error}; {hint}") from error
    finally:
        await connections.close()
    place.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=place.parent) as scratch:
        draft = Path(scratch, "models")
        draft.mkdir()
        for name, content in files.items():
            (draft / Path(name).name).write_bytes(content)
        draft.replace(place)
