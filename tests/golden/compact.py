"""Short text forms of configurations and plans.

These forms are for reading, and omit repetition. A SHA-256 beside each one pins the exact bytes.
"""

import hashlib
import json
from collections import defaultdict

MOST_NAMES = 4


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def config_lines(config, reference):
    """The entries that differ from `reference`. Equal entries of one table share a line."""
    for table in sorted({*config, *reference}):
        new, old = config.get(table, {}), reference.get(table, {})
        yield from _grouped(
            (*_entry_change(table, old.get(key), new.get(key)), key)
            for key in sorted({*new, *old})
            if old.get(key) != new.get(key)
        )


def plan_lines(plan, switches):
    """A plan's stages, with the patches of `switches`, and then its other keys."""
    for stage in plan.get("stages", []):
        yield f"stage {_fields(_without(stage, 'changes'))}"
        for change in stage["changes"]:
            yield f"  {_fields(_without(change, 'patch'))} ({len(change['patch'])} operations)"
            if change["switch"] in switches:
                yield from (f"    {line}" for line in _grouped(_operations(change["patch"])))
    yield from document_lines(_without(plan, "stages"))


def document_lines(document):
    """A line for each key, or for each item where the value is a list."""
    for key, value in document.items():
        if value and isinstance(value, list):
            yield f"{key}:"
            yield from (f"  {json.dumps(item)}" for item in value)
        else:
            yield f"{key}: {json.dumps(value)}"


def _entry_change(table, old, new):
    if new is None:
        return f"- {table}", ""
    if old is None:
        return f"+ {table}", _fields(new)
    changed = (field for field in sorted({*old, *new}) if old.get(field) != new.get(field))
    return f"~ {table}", _fields({field: new.get(field) for field in changed})


def _operations(patch):
    for operation in patch:
        _, table, *key = operation["path"].split("/", 2)
        head, value = f"{operation['op']} {table}", operation.get("value", "")
        if not key and value:
            yield from ((f"{head} (table)", _fields(entry), name) for name, entry in value.items())
        else:
            yield head, _fields(value) if isinstance(value, dict) else str(value), "".join(key)


def _grouped(rows):
    groups = defaultdict(list)
    for head, value, name in rows:
        groups[head, value].append(name)
    for (head, value), names in groups.items():
        more = [f"and {len(names) - MOST_NAMES} more"] if len(names) > MOST_NAMES else []
        yield f"{head} {' '.join(names[:MOST_NAMES] + more)}  {value}".rstrip()


def _fields(entry):
    return " ".join(
        f"{field}={value if isinstance(value, str) else json.dumps(value, separators=',:')}"
        for field, value in entry.items()
    )


def _without(mapping, key):
    return {name: value for name, value in mapping.items() if name != key}
