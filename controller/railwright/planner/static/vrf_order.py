"""Orders a change to VRFs, so that no packet is lost or enters another tenant's VRF on the way.

SONiC ignores an edit of a sub-interface's VRF or of a BGP instance's AS number. Such an entry is
removed in one Set, with all that depends on it, and added in a later one.
"""

from collections.abc import Collection, Iterator

from railwright.configdb.config import Config, Edits, Key, entries, lookup
from railwright.configdb.interfaces import SUB_INTERFACES, VRF_NAME
from railwright.configdb.limits import changed_fields
from railwright.configdb.static_routes import ROUTES, is_our_leak
from railwright.configdb.vrfs import (
    ROUTERS,
    SESSIONS,
    VRFS,
    is_vrf_marker,
    marked_vrfs,
    removed_vrfs,
    vrf_of,
)
from railwright.topology.addresses import host_part

_CREATE_ONLY = {SUB_INTERFACES: {VRF_NAME, "vlan"}, ROUTERS: {"local_asn"}}


def going_first(config: Config, edits: Edits) -> Edits:
    """Returns the current entries that must go before the rest is added. Some then come back."""
    if not (vrfs := marked_vrfs(config)):
        return {}
    heads = {key for key in edits if _goes(config, edits, key) and vrf_of(config, key) in vrfs}
    found: Edits = {
        key: entry
        for key, entry in entries(config, SUB_INTERFACES)
        if key in heads or Key(key.table, key.head) in heads
    }
    addresses = {(vrf_of(config, key), host_part(key.name.partition("|")[2])) for key in found}
    sessions = {
        key.name
        for key, session in entries(config, SESSIONS[0])
        if (key.head, session.get("local_addr")) in addresses
    }
    tables = [table for table in config if table.startswith(("BGP_", "ROUTE_REDISTRIBUTE"))]
    for key, entry in entries(config, *tables) if heads else ():
        is_session = key.table in SESSIONS and "|".join(key.name.split("|")[:2]) in sessions
        if is_session or Key(ROUTERS, key.head) in heads:
            found[key] = entry
    return found


def _goes(config: Config, edits: Edits, key: Key) -> bool:
    if key.table not in _CREATE_ONLY or (old := lookup(config, key)) is None:
        return False
    return edits[key] is None or bool(changed_fields(old, edits[key]) & _CREATE_ONLY[key.table])


def first_vrf_edits(config: Config, edits: Edits) -> Edits:
    """Returns what must be done before the other edits, if anything."""
    return next(filter(None, _first_steps(config, edits)), {})


def _first_steps(config: Config, edits: Edits) -> Iterator[Edits]:
    # The marker comes first and goes last, so that whatever a failed Set leaves is known as ours.
    added = {key: entry for key, entry in edits.items() if lookup(config, key) is None}
    markers = {key: entry for key, entry in added.items() if is_vrf_marker(key)}
    yield markers
    going = going_first(config, edits)
    # What is put back after a pause may refer to a new VRF.
    yield {key: entry for key, entry in added.items() if key.table == VRFS and going}
    # Only a closed session makes the far end stop using the tag before its hold time is over.
    yield {key: None for key in going if key.table in SESSIONS}
    yield dict.fromkeys(going)


def is_leftover(config: Config, key: Key) -> bool:
    """Whether an entry is removed after the others. A route stays until its successor is there."""
    if key.table == VRFS:
        return key.name in marked_vrfs(config)
    return key.table == ROUTES and is_our_leak(lookup(config, key) or {})


def without_removals(config: Config, edits: Edits, vrfs: Collection[str]) -> Edits:
    """Leaves out the edits in these VRFs, and the removal of entries that VRFs share."""
    if not vrfs:
        return edits
    homes = ((key, entry, vrf_of(config, key)) for key, entry in edits.items())
    return {k: e for k, e, vrf in homes if vrf not in vrfs and (vrf or e is not None)}


def additions_first(config: Config, edits: Edits) -> Edits:
    """Puts off removing VRFs, which needs approval, while others can be added without that."""
    rest = without_removals(config, edits, removed_vrfs(edits))
    takes_over = any(entry is not None for key, entry in edits.items() if key not in rest)
    return edits if takes_over or not rest else rest
