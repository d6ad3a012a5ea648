"""Formats a change as a coloured diff, or as JSON."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from rich.text import Text

from railwright.cli.shared.output import text
from railwright.common.text import listed
from railwright.configdb.config import Entry, Key, natural
from railwright.configdb.patch import Op
from railwright.configdb.secrecy import shown_node, shown_path, shown_value, told_apart
from railwright.executor.events import Sent
from railwright.isolation.backends import BACKEND
from railwright.planner.model import Change, Step


def change_lines(change: Change, heading: str) -> Iterator[Text]:
    yield text(f"  {heading}", "bold")
    if change.interrupts:
        ports = listed(sorted(change.interrupts, key=natural), 8)
        yield text(f"    interrupts {ports}", "bold red")
    if change.direct:
        warning = "goes straight into CONFIG_DB, bypassing the Generic Config Updater"
        yield text(f"    {warning}", "bold red")
    yield from step_lines(change.steps)


def step_lines(steps: Mapping[Key, Step]) -> Iterator[Text]:
    for key in sorted(steps, key=lambda key: (steps[key][1] is not None, natural(str(key)))):
        yield from _entry_lines(key, *steps[key])


def sent_lines(sent: Sent) -> Iterator[Text]:
    heading = f"{sent.change.switch}: {sent.change.stage}, {sent.seconds * 1000:,.0f} ms"
    yield from change_lines(sent.change, heading)
    if sent.error:
        yield text(f"    failed: {sent.error}", "bold red")


def _entry_lines(key: Key, old: Entry | None, new: Entry | None) -> Iterator[Text]:
    if old is not None and new is not None:
        yield text(f"    ~ {key}", "yellow")
        for name, (was, now) in _edits(old, new).items():
            yield text(f"        {name}: {was} -> {now}", "yellow")
    elif new is not None:
        yield text(f"    + {key}{_summary(key, new)}", "green")
    elif old is not None:
        yield text(f"    - {key}{_summary(key, old)}", "red")


def _shown(field: str, entry: Entry) -> str:
    return shown_value(field, entry[field]) if field in entry else "(none)"


def _summary(key: Key, entry: Entry) -> str:
    if rule := BACKEND.describe(key, entry):
        return f"  {rule}"
    return "".join(f"  {field}={_shown(field, entry)}" for field in entry)


def _edits(old: Entry, new: Entry) -> dict[str, tuple[str, str]]:
    """Returns the fields that differ. WRED's three colours share a line if they change alike."""
    colours = defaultdict(list)
    for field in sorted({*old, *new}):
        if old.get(field) != new.get(field):
            coloured = re.fullmatch(r"(green|yellow|red)(_.+)", field)
            colour, name = coloured.groups() if coloured else ("", field)
            colours[name, _shown(field, old), _shown(field, new)].append(colour)
    return {
        (f"{{{','.join(names)}}}" if names[1:] else names[0]) + name: (was, now)
        for (name, was, now), names in colours.items()
    }


def change_json(change: Change) -> dict[str, Any]:
    ops = (Op(op.op, shown_path(op.path), shown_node(op.value, op.path)) for op in change.patch)
    direct = {"direct": True} if change.direct else {}
    return {"switch": change.switch, "patch": [op.as_json() for op in ops], **direct}


def steps_json(steps: Mapping[Key, Step]) -> dict[str, Any]:
    names = told_apart(map(str, steps))
    return {
        name: {"before": shown_node(before, key), "after": shown_node(after, key)}
        for name, (key, (before, after)) in zip(names, steps.items(), strict=True)
    }
