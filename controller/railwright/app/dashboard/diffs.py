"""What a switch still lacks, by the Planner, with every secret hidden."""

from collections.abc import Iterable, Iterator
from typing import Literal

from railwright.configdb.config import Config, Edits, Entry, Key, lookup, natural
from railwright.configdb.secrecy import shown_value
from railwright.fabric.topology import Target
from railwright.plan import clearance, drift, stages
from railwright.plan.outlook import Outlook
from railwright.plan.planner import Planner
from railwright.web.dashboard.models import Diff, EntryChange, FieldChange

MOST_ENTRIES = 200
"""Of one stage. `railwright plan` shows them all."""


def outlook_of(planner: Planner, switch: str) -> Outlook | None:
    """None unless the last read succeeded: an older one says nothing of the switch now."""
    view = planner.views.get(switch)
    is_known = view and view.was_read and not view.read_error
    return planner.outlook(Target(switch)) if is_known else None


def _lacking(outlook: Outlook) -> Iterator[tuple[str, Edits]]:
    if outlook.compiled.binding:
        yield stages.BIND, outlook.compiled.binding
    yield from ((section.name, section.edits) for section in outlook.compiled.sections)


def pending(outlook: Outlook) -> int:
    """Cheap enough to ask of every switch, since it plans no rule."""
    flight = outlook.view.flight
    counts = {flight.stage: len(flight.edits)} if flight else {}
    return sum((counts | {stage: len(edits) for stage, edits in _lacking(outlook)}).values())


def has_drifted(outlook: Outlook) -> bool:
    return any(_has_drifted(outlook, stage) for stage, _ in _lacking(outlook))


def _has_drifted(outlook: Outlook, stage: str) -> bool:
    """An upgrade's new tables, and its wait for consent, are no one's edit."""
    is_upgrade = stage == stages.DENY or (stage == stages.BIND and not outlook.compiled.unbound)
    return outlook.has_drifted(stage) and not is_upgrade


def breaches(outlook: Outlook) -> list[str]:
    return [*drift.breaches(outlook)][:MOST_ENTRIES]


def diffs(planner: Planner, outlook: Outlook) -> list[Diff]:
    """The Set in flight or the next one, and each concern of the base that differs."""
    view, lacking = outlook.view, dict(_lacking(outlook))
    sections = {section.name: section for section in outlook.compiled.sections}
    change = view.flight or planner.peek(outlook.target)
    live = {change.stage: change.edits} if change and change.stage not in lacking else {}
    found = []
    for stage, edits in (live | lacking).items():
        section = sections.get(stage)
        standing: Literal["InFlight", "Next", "Waiting", "Refused"] = "Waiting"
        note = view.failures.get(stage)
        if change and change.stage == stage:
            standing = "InFlight" if view.flight else "Next"
        elif section:
            standing = "Waiting" if section.is_possible else "Refused"
            note = note or clearance.obstacle(outlook, section).message
        interrupts: Iterable[str] = section.interrupts if section else ()
        found.append(
            Diff(
                stage=stage,
                standing=standing,
                drifted=stage in lacking and _has_drifted(outlook, stage),
                note=note,
                interrupts=sorted(interrupts, key=natural),
                count=len(edits),
                entries=_entries(view.config, edits),
            )
        )
    return found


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
