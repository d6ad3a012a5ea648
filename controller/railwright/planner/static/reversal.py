"""The edits that undo one rollout, or that restore a switch's original configuration."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from railwright.compiler import drain, markers, tuning
from railwright.compiler.features.qos.leftovers import references
from railwright.compiler.features.qos.shared_profiles import is_threshold
from railwright.compiler.static import StaticConfig
from railwright.configdb.config import (
    Config,
    Edits,
    Key,
    Originals,
    edited,
    entries,
    items_of,
    lookup,
)
from railwright.configdb.limits import PORT_BOUND, changed_fields
from railwright.isolation.backends import BACKEND
from railwright.planner.model import Step
from railwright.planner.static.login_order import IDLE_TABLE


@dataclass(frozen=True)
class Undo:
    rollout: str
    steps: Mapping[str, Mapping[Key, Step]] = field(default_factory=dict)
    """What the rollout changed, or may have changed, on each switch."""
    problem: str = ""
    """Why its changes are not known."""
    unfinished: Collection[str] = ()
    """The switches on which one of its Sets failed, and so may have left an entry missing."""

    def inverse(self, switch: str, config: Config) -> Edits:
        """Reverts field by field, so that what others have since added to an entry stays."""
        edits: Edits = {}
        for key, (before, after) in self.steps.get(switch, {}).items():
            now, fields = lookup(config, key), changed_fields(before, after)
            if before is None or now is None:
                edits[key] = before
            elif after is None:
                edits[key] = before | {name: now[name] for name in now if _is_tuned(key, name)}
            else:
                kept = {name: value for name, value in now.items() if name not in fields}
                edits[key] = kept | {name: before[name] for name in before if name in fields}
        return edits

    def changed_since(self, switch: str, config: Config) -> list[Key]:
        """Returns the entries that have been changed again since the rollout."""

        def has_changed(key: Key, step: Step) -> bool:
            if (now := lookup(config, key)) is None:
                return None not in step and switch not in self.unfinished
            if now == IDLE_TABLE:
                return False  # The table is being added or removed.
            fields = (name for name in changed_fields(*step) if not _is_tuned(key, name))
            return any(all(now.get(name) != (e or {}).get(name) for e in step) for name in fields)

        return [key for key, step in self.steps.get(switch, {}).items() if has_changed(key, step)]


def _is_tuned(key: Key, name: str) -> bool:
    """Whether a field is a shared profile's threshold, which jobs edit routinely."""
    return key.ours and is_threshold(name)


def _restorable(config: Config, originals: Originals) -> Edits:
    """Returns the originals that refer to no profile of ours that has since been removed.

    An original from `render` can. If a port binding does, all bindings stay as they are, since they
    only work together.
    """
    defined = {key.name for key, _ in entries(config) if key.ours}
    whole = {key: was for key, was in originals.items() if references(was) <= defined}
    if any(key.table in PORT_BOUND for key in originals.keys() - whole.keys()):
        return {key: was for key, was in whole.items() if key.table not in PORT_BOUND}
    return whole


def restoring_originals(config: Config, saved: Originals, static: StaticConfig) -> Edits:
    """Restores the originals, and removes every entry of ours that they do not refer to.

    A switch that booted from `render` had ours bound to its ports from the start, and keeps those.
    """
    originals: Edits = tuning.compile_tuning(static, config, {}) | _restorable(config, saved)
    for control in (each for each in drain.drain_fields(config) if each.is_set(config)):
        # Keep the drain: Railwright's is lifted last, and a person's never.
        if was := originals.get(control.key):
            originals[control.key] = was | {control.field: "true"}
        elif control == drain.drain_field(config):
            originals.pop(control.key, None)
    others = (entry for key, entry in entries(edited(config, originals)) if not key.ours)
    used = {name for entry in others for value in entry.values() for name in items_of(value)}
    unused = (key for key, _ in entries(config) if key.ours and key.head not in used)
    removed = (key for key in unused if not (markers.is_marker(key) or BACKEND.is_setup(key)))
    return originals | dict.fromkeys(removed)
