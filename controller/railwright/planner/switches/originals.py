"""Limits the saved original entries to the fields that Railwright changed, to restore those."""

from collections.abc import Mapping

from railwright.configdb.config import Config, Entry, Key, Originals, lookup
from railwright.configdb.limits import changed_fields
from railwright.planner.model import Change

Fields = Mapping[Key, frozenset[str]]

_SHARED = ("BGP_DEVICE_GLOBAL", "CABLE_LENGTH")
"""Tables whose fields stand alone. Any other entry that Railwright added is removed whole."""


def rebased(originals: Originals, fields: Fields, config: Config) -> Originals:
    """Returns each original, updated with what others have since done to its other fields."""
    return {
        key: _rebased(key, was, fields.get(key), lookup(config, key))
        for key, was in originals.items()
    }


def _rebased(
    key: Key, was: Entry | None, ours: frozenset[str] | None, now: Entry | None
) -> Entry | None:
    if ours is None or now is None or (was is None and key.table not in _SHARED):
        return was
    theirs = {name: value for name, value in now.items() if name not in ours}
    entry = theirs | {name: value for name, value in (was or {}).items() if name in ours}
    return entry if entry or was is not None else None


def joined(
    first: Originals, its_fields: Fields, later: Originals, fields: Fields
) -> tuple[Originals, Fields]:
    """Merges two ledgers. The later one's originals already hold the first writer's changes."""
    originals = dict(later) | {
        key: _rebased(key, was, its_fields.get(key), later.get(key)) for key, was in first.items()
    }
    all_fields = (first.keys() - its_fields.keys()) | (later.keys() - fields.keys())
    none = frozenset[str]()
    return originals, {
        k: its_fields.get(k, none) | fields.get(k, none) for k in originals.keys() - all_fields
    }


def with_change(originals: Originals, fields: Fields, change: Change) -> tuple[Originals, Fields]:
    touched = {
        key: fields.get(key, frozenset()) | changed_fields(was, change.edits[key])
        for key, was in change.originals.items()
        if key in fields or key not in originals
    }
    return {**change.originals, **originals}, {**fields, **touched}


def outstanding(originals: Originals, fields: Fields, config: Config) -> tuple[Originals, Fields]:
    """Drops what is back as it was. That is the site's again, and its next value the original."""
    kept = {key: was for key, was in originals.items() if lookup(config, key) != was}
    return kept, {
        key: fields[key] & changed_fields(was, lookup(config, key))
        for key, was in kept.items()
        if key in fields
    }
