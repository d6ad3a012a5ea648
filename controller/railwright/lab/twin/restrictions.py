"""The changes that the GCU forbids even if their result is valid.

The GCU checks a diff that it computes itself, not the operations that it was sent.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from railwright.lab.twin.asics import recognise
from railwright.lab.twin.config import Config, diff, lookup, metadata, text
from railwright.lab.twin.patch import Operation, Path, pointer
from railwright.lab.twin.release import Release

_IRREMOVABLE = (
    ("PFC_WD", "GLOBAL"),
    ("PFC_WD", "GLOBAL", "POLL_INTERVAL"),
    ("LOOPBACK_INTERFACE", "Loopback0"),
)


@dataclass(frozen=True)
class _Allowed:
    fields: Sequence[str]
    operations: Sequence[str] = ("replace",)
    on_asic: Callable[[str], bool] = lambda _: True


@dataclass(frozen=True)
class _Restriction:
    """The only operations that are allowed on one table."""

    allowed: Sequence[_Allowed]
    field_name: Callable[[Path], Path]
    whole_entries: bool = False

    def allows(self, operation: Operation, asic: str | None) -> bool:
        if self.whole_entries and len(operation.path) == 2:
            return operation.op != "move"
        return asic is not None and all(
            any(
                field in each.fields and operation.op in each.operations
                for each in self.allowed
                if each.on_asic(asic)
            )
            for field in self._fields(operation)
        )

    def _fields(self, operation: Operation) -> list[str]:
        # The GCU lower-cases the path but not the names inside a value. So POLL_INTERVAL may be
        # edited, but PFC_WD|GLOBAL cannot be added with it.
        path = [element.lower() for element in self.field_name(operation.path[1:])]
        if isinstance(operation.value, dict):
            return ["/".join([*path, name]) for name in operation.value]
        return ["/".join(path)]


def _without_ports(path: Path) -> Path:
    """Removes port names from a path. To the GCU, that is any element with a digit."""
    return tuple(element for element in path if not any(map(str.isdigit, element)))


def _last(path: Path) -> Path:
    return path[-1:]


def _resizes_buffers(asic: str) -> bool:
    return asic != "td2"


def _trims(asic: str) -> bool:
    return asic in ("spc4", "spc5", "th5", "th6")


_ANY = ("add", "remove", "replace")
_WATCHDOG = ("", "action", "detection_time", "restoration_time", "global/poll_interval")
_PROFILE = (_Allowed(["dynamic_th"]), _Allowed(["xoff"], on_asic=_resizes_buffers))
_POOL_SIZES = ("ingress_lossless_pool/size", "ingress_lossless_pool/xoff", "egress_lossy_pool/size")
_GREEN = ("green_min_threshold", "green_max_threshold", "green_drop_probability")

_IN_202505 = {
    "PFC_WD": _Restriction([_Allowed(_WATCHDOG, _ANY)], _without_ports),
    "BUFFER_POOL": _Restriction([_Allowed(_POOL_SIZES, on_asic=_resizes_buffers)], _without_ports),
    "BUFFER_PROFILE": _Restriction(_PROFILE, _without_ports),
    "WRED_PROFILE": _Restriction([_Allowed(_GREEN)], _last),
}
_SINCE_202511 = {
    "PFC_WD": _Restriction([_Allowed([*_WATCHDOG, "pfc_stat_history"], _ANY)], _without_ports),
    "BUFFER_POOL": _Restriction([], _without_ports),
    "BUFFER_PROFILE": _Restriction(
        [*_PROFILE, _Allowed(["packet_discard_action"], ("add", "replace"), _trims)],
        _last,
        whole_entries=True,
    ),
}


def violations(release: Release, old: Config, new: Config) -> Iterator[str]:
    """Yields each reason why the GCU would refuse to go from `old` to `new`."""
    operations = list(_operations(old, new, ()))
    removed = [value for op, _, value in operations if op == "remove"]
    restrictions = _IN_202505 if release.version == "202505" else _SINCE_202511
    for op, path, value in operations:
        if op == "remove" and path in _IRREMOVABLE:
            yield f"{pointer(path)} may not be removed"
        if restriction := restrictions.get(path[0]):
            # The diff reports a value that vanishes here and appears there as a move.
            op = "move" if op == "add" and value in removed else op
            hwsku = metadata(old, "hwsku")
            judged = Operation(op, path, None if op in ("move", "remove") else value)
            if not restriction.allows(judged, recognise(hwsku, release)):
                yield f"{release.version} on {hwsku!r} may not {op} {pointer(path)}"
    yield from _rules_of_retyped_tables(old, new)


def _operations(old: dict[str, Any], new: dict[str, Any], path: Path) -> Iterator[Operation]:
    for name in old | new:
        before, after = old.get(name), new.get(name)
        if before is after or before == after:
            continue
        if after is None:
            yield Operation("remove", (*path, name), before)
        elif isinstance(before, dict) and isinstance(after, dict):
            yield from _operations(before, after, (*path, name))
        else:
            yield Operation("add" if before is None else "replace", (*path, name), after)


def _rules_of_retyped_tables(old: Config, new: Config) -> Iterator[str]:
    for name, table in old.get("ACL_TABLE", {}).items():
        types = {text(table, "type"), text(lookup(new, "ACL_TABLE", name), "type")}
        if len(types - {"", "CTRLPLANE"}) == 2:
            for changed, key in diff(old, new):
                if changed == "ACL_RULE" and key.startswith(f"{name}|"):
                    yield f"rule {key} may not change together with its table's type"
