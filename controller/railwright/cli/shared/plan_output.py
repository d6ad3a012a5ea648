"""Prints a plan, and a run's problems and notes, as text or as JSON."""

from dataclasses import asdict
from typing import Any

from railwright.cli.shared.diffs import change_json, change_lines
from railwright.cli.shared.output import out, print_json, say, warn
from railwright.common.text import counted, listed
from railwright.executor import planning, pruning
from railwright.executor.applying import describe_cautions, describe_disruption, remaining_refusals
from railwright.executor.planning import FabricPlan, Problem
from railwright.planner.approval import Approval, Risk
from railwright.planner.dry_run import Stage
from railwright.planner.duration import Duration, duration_of
from railwright.planner.stages import REPAIR, STAGES


def show_plans(
    plans: list[FabricPlan],
    *,
    as_json: bool,
    from_cluster: bool = False,
    given: Approval | None = None,
) -> bool:
    """Prints the plans, and returns whether they have no problems. `given` is what is approved."""
    given = given or Approval()
    stages = [stage for plan in plans for stage in plan.stages]
    problems: list[Problem] = []
    notes: list[Problem] = []
    for plan in plans:
        refusals = remaining_refusals(plan, given)
        problems += dict.fromkeys([*refusals, *planning.problems(plan.dry_run.outcome)])
        notes += [*plan.cautions, *planning.notes(plan.dry_run.outcome)]
    rules = {leaf: figures for plan in plans for leaf, figures in plan.rules.items()}
    hashes = {p.topology.fabric.name: h for p in plans if from_cluster and (h := p.plan_hash())}
    durations = [duration_of(plan.dry_run) for plan in plans]
    duration = Duration(
        sum(each.total for each in durations),
        sum(each.soaks for each in durations),
        {name: seconds for each in durations for name, seconds in each.switches.items()},
    )
    if as_json:
        budgets = [{"switch": s, "needed": n, "budget": b} for s, (n, b) in rules.items()]
        document = {"stages": [*map(_stage_json, stages)], "rules": budgets, "approve": hashes}
        losses = [
            {"fabric": p.topology.fabric.name, **asdict(loss)} for p in plans for loss in p.losses
        ]
        more = {"needsPrune": losses, "duration": _duration_json(duration)}
        print_json(document | more | outcome_json(problems, notes))
    else:
        _show_stages(stages)
        if stages:
            _show_duration(duration)
        if stages and rules:
            leaf = max(rules, key=lambda name: rules[name][0] / max(rules[name][1], 1))
            needed, budget = rules[leaf]
            say(f"The fullest leaf, {leaf}, would hold {counted(needed, 'rule')} of {budget:,}.")
        for fabric, digest in hashes.items():
            say(f"To approve it, set spec.rollout.approve of Fabric {fabric} to {digest}", "bold")
    for plan in plans:
        _warn_of_risks(plan, given, is_operators=from_cluster and bool(plan.operated))
    return report(problems, notes)


def _stage_json(stage: Stage) -> dict[str, Any]:
    batch = {"batch": stage.batch} if stage.batch else {}
    changes = [*map(change_json, stage.changes)]
    approval = {"needsConsent": True} if stage.has_caution else {}
    summary = {"name": stage.name, "disruptive": stage.disruptive, **approval, **batch}
    return summary | {"changes": changes}


def _show_stages(stages: list[Stage]) -> None:
    for number, stage in enumerate(stages, 1):
        batch = f", batch {stage.batch}" if stage.batch else ""
        kind = " (disruptive)" if stage.disruptive else " (needs approval)" * stage.has_caution
        say(f"Stage {number}: {stage.name}{batch}{kind}", "bold cyan")
        for change in stage.changes:
            out.print(*change_lines(change, str(change.switch)), sep="\n")
    sets = counted(sum(len(stage.changes) for stage in stages), "Set")
    say(f"{sets} in {counted(len(stages), 'stage')}." if stages else "Nothing to write.", "bold")


def _duration_json(duration: Duration) -> dict[str, Any]:
    return {
        "seconds": round(duration.total),
        "soakSeconds": round(duration.soaks),
        "switches": {name: round(seconds) for name, seconds in duration.switches.items()},
    }


def _show_duration(duration: Duration) -> None:
    soaks = f", with {_span(duration.soaks)} of soaks" if duration.soaks else ""
    slowest = sorted(duration.switches.items(), key=lambda item: -item[1])
    each = listed((f"{name} {_span(seconds)}" for name, seconds in slowest), 6)
    say(f"That should take about {_span(duration.total)}{soaks}. By switch: {each}.")


def _span(seconds: float) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    if hours:
        return f"{hours:,} h {minutes} min"
    return f"{minutes} min" if seconds >= 100 else f"{round(seconds)} s"


def _warn_of_risks(plan: FabricPlan, given: Approval, *, is_operators: bool) -> None:
    fabric = plan.topology.fabric
    if not plan.topology.writable:
        warn(f"Fabric {fabric.name} allows no writes; this is what enforcing would do.")
    if plan.operated and not (is_operators or given.accepts(Risk.TAKE_OVER)):
        command = "unmanage" if plan.goal.to_unmanage else "apply"
        warn(f"An operator manages {listed(plan.operated)}, so {command} would refuse.")
    if plan.losses and not is_operators:
        taken = pruning.describe(plan.losses)
        warn(f"This takes {taken}, absent from the input; apply needs --prune.")
    is_approved = is_operators or given.accepts(Risk.DISRUPTION)
    needs = "" if is_approved else "; that needs --allow-disruption"
    for effect in describe_cautions(plan, [REPAIR]):
        warn(f"{effect}{needs and '; that needs --allow-repair'}.")
    effects = describe_disruption(plan), *describe_cautions(plan, {*STAGES} - {REPAIR})
    for effect in filter(None, effects):
        warn(f"{effect}{needs}.")


def outcome_json(problems: list[Problem], notes: list[Problem]) -> dict[str, Any]:
    found = {"problems": [*map(asdict, problems)], "notes": [*map(asdict, notes)]}
    return {"ok": not problems, **found}


def report(problems: list[Problem], notes: list[Problem]) -> bool:
    for note in notes:
        warn(note)
    for problem in problems:
        warn(problem, "red")
    return not problems
