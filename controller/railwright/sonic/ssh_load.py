"""Turns a patch into direct CONFIG_DB writes, ordered so that no reference is left dangling."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from railwright.configdb.config import Config, Edits, Entry, Key, edited, lookup, missing
from railwright.configdb.patch import Op
from railwright.sonic.switch import SwitchError

Merge = dict[str, dict[str, Entry | None]]
"""What `sonic-cfggen --write-to-db` takes: fields to set, or None for an entry to delete."""

# An entry refers only to tiers before its own. Any table that is not listed is a binding.
_TIERS = (
    "ACL_TABLE_TYPE BUFFER_POOL DEVICE_METADATA PORT VRF SCHEDULER WRED_PROFILE DSCP_TO_TC_MAP "
    "DOT1P_TO_TC_MAP MAP_PFC_PRIORITY_TO_QUEUE PFC_PRIORITY_TO_PRIORITY_GROUP_MAP TC_TO_DSCP_MAP "
    "TC_TO_PRIORITY_GROUP_MAP TC_TO_QUEUE_MAP AS_PATH_SET PREFIX_SET ROUTE_MAP_SET ARS_PROFILE",
    "BUFFER_PROFILE BGP_GLOBALS CABLE_LENGTH PORTCHANNEL VLAN ARS_OBJECT",
    "ACL_TABLE BGP_PEER_GROUP INTERFACE LOOPBACK_INTERFACE PORTCHANNEL_INTERFACE VLAN_INTERFACE",
)
_TIER_OF = {table: tier for tier, tables in enumerate(_TIERS) for table in tables.split()}
_BINDING = len(_TIERS)
_AFTER_BINDINGS = ("BGP_NEIGHBOR_AF", "PFC_WD")


class DropFields(NamedTuple):
    key: Key
    fields: list[str]
    """The names as Redis stores them: a list's name ends in `@`."""


def steps_of(config: Config, ops: Sequence[Op]) -> Iterator[Merge | DropFields]:
    """Old bindings go first, since removing `Ethernet0|3-4` would undo a new `Ethernet0|3`."""
    edits = _edits_of(config, ops)
    removed: dict[int, Merge] = defaultdict(lambda: defaultdict(dict))
    written: dict[int, Merge] = defaultdict(lambda: defaultdict(dict))
    dropped: dict[int, list[DropFields]] = defaultdict(list)
    for key, new in edits.items():
        tier, old = _tier(key), lookup(config, key) or {}
        if new is None:
            removed[tier][key.table][key.name] = None
            continue
        changed = {field: value for field, value in new.items() if old.get(field) != value}
        # Writing no fields leaves a placeholder, without which Redis would drop an emptied entry.
        if changed or not new:
            written[tier][key.table][key.name] = changed
        if gone := sorted(_stored_names(old) - _stored_names(new)):
            dropped[tier].append(DropFields(key, gone))
    last_first = sorted(removed, reverse=True)
    yield from (removed[tier] for tier in last_first if tier >= _BINDING)
    for tier in sorted(written.keys() | dropped.keys()):
        if tier in written:
            yield written[tier]
        yield from dropped[tier]
    yield from (removed[tier] for tier in last_first if tier < _BINDING)


def _tier(key: Key) -> int:
    if key.table in _AFTER_BINDINGS:
        return _BINDING + 1
    is_address = key.table.endswith("INTERFACE") and "|" in key.name
    return _BINDING if is_address else _TIER_OF.get(key.table, _BINDING)


def _stored_names(entry: Entry) -> set[str]:
    return {f"{field}@" if isinstance(value, list) else field for field, value in entry.items()}


def _edits_of(config: Config, ops: Sequence[Op]) -> Edits:
    """Returns what the patch would change. As in RFC 6902, only `add` may name something absent."""
    target, edits = config, Edits()
    for op in ops:
        change = _edits_of_one(target, op)
        if change is None:
            name = "|".join(op.path)
            raise SwitchError(f"{name} is not on the switch, so the change is stale; plan again")
        target, edits = edited(target, change), edits | change
    return missing(config, edits)


def _edits_of_one(config: Config, op: Op) -> Edits | None:
    value = None if op.op == "remove" else op.value
    match op.path:
        case (table,) if op.op == "add" or table in config:
            rows = dict.fromkeys(config.get(table, ())) | (value or {})
            return {Key(table, name): entry for name, entry in rows.items()}
        case (table, name) if op.op == "add" or name in config.get(table, ()):
            return {Key(table, name): value}
        case (table, name, field):
            entry = lookup(config, Key(table, name))
            if entry is not None and (op.op == "add" or field in entry):
                fields = entry | {field: value}
                return {Key(table, name): {f: v for f, v in fields.items() if v is not None}}
    return None
