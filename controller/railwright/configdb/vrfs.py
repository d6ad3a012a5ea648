"""Which entries of CONFIG_DB are in a VRF, and which VRFs are Railwright's."""

from railwright.configdb.config import OURS, Config, Edits, Entry, Key, lookup
from railwright.configdb.interfaces import ROUTED, short_form, vrf_in

VRFS, ROUTERS = "VRF", "BGP_GLOBALS"
SESSIONS = ("BGP_NEIGHBOR", "BGP_NEIGHBOR_AF")
_KEYED_BY_VRF = ("BGP_", "ROUTE_REDISTRIBUTE", "STATIC_ROUTE")
_LONGEST_NAME = 15

_MARKERS, _MARKER_PREFIX = "AS_PATH_SET", f"{OURS}VRF_"
MARKER: Entry = {"action": "permit", "as_path_set_member": [".*"]}
"""A filter that no session uses. A VRF's own name must start with `Vrf`, so it cannot be marked."""


def marker_key(vrf: str) -> Key:
    return Key(_MARKERS, f"{_MARKER_PREFIX}{vrf}")


def is_vrf_marker(key: Key) -> bool:
    return key.table == _MARKERS and key.name.startswith(_MARKER_PREFIX)


def marked_vrfs(config: Config) -> set[str]:
    """Returns the VRFs that Railwright carries between the switches."""
    names = (name for name in config.get(_MARKERS, ()) if name.startswith(_MARKER_PREFIX))
    return {name.removeprefix(_MARKER_PREFIX) for name in names}


def removed_vrfs(edits: Edits) -> set[str]:
    """Returns the VRFs that Railwright stops carrying with these edits."""
    markers = (key for key, entry in edits.items() if entry is None and is_vrf_marker(key))
    return {key.name.removeprefix(_MARKER_PREFIX) for key in markers}


def vrf_of(config: Config, key: Key) -> str:
    """Returns the VRF that an entry is in, defines or marks, or "" for the default one."""
    if key.table in (*ROUTED, "LOOPBACK_INTERFACE"):
        return vrf_in(lookup(config, Key(key.table, key.head)))
    if is_vrf_marker(key):
        return key.name.removeprefix(_MARKER_PREFIX)
    names_it = key.table == VRFS or key.table.startswith(_KEYED_BY_VRF)
    return key.head if names_it and key.head.startswith("Vrf") else ""


def sub_interface_name(link: str, vlan: int) -> str:
    """Returns the long name, or SONiC's short one where that would not fit Linux's limit."""
    name = f"{link}.{vlan}"
    return name if len(name) <= _LONGEST_NAME else short_form(name)
