"""Removes the QoS bindings and profiles that an earlier configuration left behind."""

from railwright.compiler.device import Device
from railwright.compiler.features.qos import maps
from railwright.compiler.markers import is_marker
from railwright.configdb.config import OURS, Edits, Entry, Key, Originals, entries, items_of
from railwright.configdb.limits import PORT_BOUND

QOS_MAPS = (
    "DSCP_TO_TC_MAP",
    "MAP_PFC_PRIORITY_TO_QUEUE",
    "PFC_PRIORITY_TO_PRIORITY_GROUP_MAP",
    "TC_TO_PRIORITY_GROUP_MAP",
    "TC_TO_QUEUE_MAP",
)
PROFILES = (*QOS_MAPS, "BUFFER_PROFILE", "SCHEDULER", "WRED_PROFILE")
_SINGLE = [f"|{index}" for index in maps.PRIORITIES]


def references(*found: Entry | None) -> set[str]:
    # Ports are mostly bound alike, so there are few distinct values to take apart.
    values = {v if isinstance(v, str) else ",".join(v) for e in found if e for v in e.values()}
    return {name for value in values for name in items_of(value) if name.startswith(OURS)}


def _original(originals: Originals, key: Key) -> Entry | None:
    """Returns an entry's original. One that refers to ours came from `render`, so is None."""
    return None if references(originals.get(key)) else originals.get(key)


def unused(device: Device, wanted: Edits) -> Edits:
    """Restores the ports that are no longer declared, and removes profiles that nothing uses."""
    found, originals = device.found, device.originals
    bindings = dict(entries(found, *PORT_BOUND))
    declared = {*device.ports, *device.declared_remotely}
    undeclared = {key: e for key, e in bindings.items() if device.port_of(key) not in declared}
    gone = {device.port_of(key) for key, entry in undeclared.items() if references(entry)}
    gone &= {*found.get("PORT", {}), *map(str.lower, found.get("SYSTEM_PORT", {}))}
    # Our single queues and groups may name stock profiles, and would overlap the stock ranges.
    ours = [
        key
        for key, entry in undeclared.items()
        if references(entry) or (key.table.startswith("BUFFER_") and key.name[-2:] in _SINGLE)
    ]
    touched = [key for key in originals if key.table in PORT_BOUND]
    watchdogs = [Key("PFC_WD", port) for port in gone]
    restored = (key for key in (*ours, *touched, *watchdogs) if device.port_of(key) in gone)
    edits: Edits = {key: _original(originals, key) for key in restored}
    used = references(*(bindings | edits | wanted).values())
    for key, _ in entries(found, *PROFILES):
        removable = key.table != "BUFFER_PROFILE" or device.gcu.removes_profiles
        if key.ours and key.name not in used and not is_marker(key) and removable:
            edits[key] = None
    return edits
