"""The changes that the Planner still has for a switch, with every secret hidden."""

from collections.abc import Iterable, Iterator
from typing import Literal

from railwright.configdb.config import Config, Edits, Entry, Key, lookup, natural
from railwright.configdb.secrecy import shown_value
from railwright.operator.dashboard.models import Diff, EntryChange, FieldChange
from railwright.planner import stages
from railwright.planner.context import SwitchContext
from railwright.planner.planner import Planner
from railwright.planner.rollout import clearance
from railwright.planner.switches import drift

MOST_ENTRIES = 200
"""The limit for one stage. `railwright plan` shows them all."""


def context_of(planner: Planner, switch: str) -> SwitchContext | None:
    """Returns None unless the last read succeeded, since an older read may be out of date."""
    view = planner.views.get(switch)
    is_known = view and view.was_read and not view.read_error
    return planner.context(switch) if is_known else None


def _pending_edits(context: SwitchContext) -> Iterator[tuple[str, Edits]]:
    if context.compiled.binding:
        yield stages.BIND, context.compiled.binding
    yield from ((feature.name, feature.edits) for feature in context.compiled.features)


def pending(context: SwitchContext) -> int:
    """Counts pending entries. It plans no rules, so is cheap enough to call for every switch."""
    flight = context.view.flight
    counts = {flight.stage: len(flight.edits)} if flight else {}
    return sum((counts | {stage: len(edits) for stage, edits in _pending_edits(context)}).values())


def has_drifted(context: SwitchContext) -> bool:
    return any(_has_drifted(context, stage) for stage, _ in _pending_edits(context))


def _has_drifted(context: SwitchContext, stage: str) -> bool:
    """Tables that an upgrade adds are not drift, even while they wait for approval."""
    is_upgrade = stage == stages.DENY or (stage == stages.BIND and not context.compiled.unbound)
    return context.has_drifted(stage) and not is_upgrade


def breaches(context: SwitchContext) -> list[str]:
    return [*drift.breaches(context)][:MOST_ENTRIES]


def diffs(planner: Planner, context: SwitchContext) -> Iterator[Diff]:
    """Yields the current or next Set, and each feature of static configuration that differs."""
    view, pending_edits = context.view, dict(_pending_edits(context))
    features = {feature.name: feature for feature in context.compiled.features}
    change = view.flight or planner.next_change(context.switch)
    live = {change.stage: change.edits} if change and change.stage not in pending_edits else {}
    for stage, edits in (live | pending_edits).items():
        feature = features.get(stage)
        standing: Literal["InFlight", "Next", "Waiting", "Refused"] = "Waiting"
        note = view.failures.get(stage)
        if change and change.stage == stage:
            standing = "InFlight" if view.flight else "Next"
        elif feature:
            standing = "Waiting" if feature.is_possible else "Refused"
            note = note or clearance.obstacle(context, feature).message
        interrupts: Iterable[str] = feature.interrupts if feature else ()
        yield Diff(
            stage=stage,
            standing=standing,
            drifted=stage in pending_edits and _has_drifted(context, stage),
            note=note,
            interrupts=sorted(interrupts, key=natural),
            count=len(edits),
            entries=_entries(view.config, edits),
        )


def _entries(config: Config, edits: Edits) -> list[EntryChange]:
    keys = sorted(edits, key=lambda key: natural(str(key)))[:MOST_ENTRIES]
    return [_entry(key, lookup(config, key), edits[key]) for key in keys]


def _entry(key: Key, before: Entry | None, after: Entry | None) -> EntryChange:
    old, new = before or {}, after or {}
    fields = [
        FieldChange(
            name=name,
            before=shown_value(name, old[name]) if name in old else None,
            after=shown_value(name, new[name]) if name in new else None,
        )
        for name in {**old, **new}
        if old.get(name) != new.get(name)
    ]
    return EntryChange(
        key=str(key),
        action="Add" if before is None else "Remove" if after is None else "Change",
        fields=fields,
    )
