"""What SONiC's Generic Config Updater (GCU) rejects or interrupts, known before a Set is sent."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from railwright.configdb.bgp_policy import keeps_routes
from railwright.configdb.config import Config, Edits, Entry, Key, edited, lookup
from railwright.configdb.interfaces import (
    GROUPS,
    MEMBERS,
    ROUTED,
    VLAN_MEMBERS,
    member_of,
    ports_under,
)

PROFILE_LISTS = ("BUFFER_PORT_EGRESS_PROFILE_LIST", "BUFFER_PORT_INGRESS_PROFILE_LIST")
PORT_BOUND = ("BUFFER_PG", "BUFFER_QUEUE", "PORT_QOS_MAP", "QUEUE", *PROFILE_LISTS)
"""GCU takes a port down to change its entries in these tables."""

GREEN_FIELDS = {"green_min_threshold", "green_max_threshold", "green_drop_probability"}
_LIVE_BUFFER_FIELDS = {"dynamic_th", "xoff"}
_TRIMS = "packet_discard_action"
_CREATE_ONLY_BUFFER_FIELDS = {"pool", "static_th"}
_STICKY = ("SWITCH_HASH", "SWITCH_TRIMMING")
"""The ASIC keeps these tables' fields when they leave CONFIG_DB."""
_LOOPBACK = Key("LOOPBACK_INTERFACE", "Loopback0")
_ROUTING = {
    *("BGP_GLOBALS", "BGP_NEIGHBOR", "BGP_NEIGHBOR_AF"),
    *(*ROUTED, "LOOPBACK_INTERFACE", "VOQ_INBAND_INTERFACE"),
}


@dataclass(frozen=True)
class Gcu:
    """What one switch's GCU accepts."""

    release: str
    knows_asic: bool

    @property
    def edits_all_colours(self) -> bool:
        return self.release >= "202511"

    @property
    def removes_profiles(self) -> bool:
        return self.release >= "202511"

    @property
    def batches_moves(self) -> bool:
        """Before 202605 each entry is a move of its own, which costs over a second."""
        return self.release >= "202605"

    def irreversible(self, config: Config, edits: Edits) -> Iterator[str]:
        """Yields the reasons why no Set could undo these edits."""
        after, inverse = edited(config, edits), {key: lookup(config, key) for key in edits}
        yield from self.needs_reload(after, inverse)
        yield from stays_in_asic(after, inverse)

    def needs_reload(self, config: Config, edits: Edits) -> Iterator[str]:
        """Yields the reasons why GCU would reject these edits, so that they need a reload."""
        for key, new in edits.items():
            if reason := self._refusal(config, key, lookup(config, key), new):
                yield f"{key} {reason}"

    def _refusal(self, config: Config, key: Key, old: Entry | None, new: Entry | None) -> str:
        changed = changed_fields(old, new)
        in_place = old is not None and new is not None and old.keys() == new.keys()
        unlisted = "cannot be edited on a hwsku that GCU does not list"
        match key.table:
            case "LOOPBACK_INTERFACE" if key == _LOOPBACK and new is None:
                return "cannot be removed by a Set"
            case "BUFFER_POOL":
                return "cannot be added or changed by a Set"
            case "BUFFER_PROFILE" | "PFC_WD" if key.table not in config:
                return "would be the first of its table"
            case "PFC_WD" if key.name == "GLOBAL" and (old is None or new is None):
                return "cannot be added or removed by a Set"
            case "BUFFER_PROFILE" if old is None or new is None:
                return "" if self.removes_profiles else f"cannot come or go on {self.release}"
            case "BUFFER_PROFILE" if (
                self.removes_profiles and changed == {_TRIMS} and _TRIMS in (new or ())
            ):
                return "" if self.knows_asic else unlisted
            case "BUFFER_PROFILE" if not in_place or changed - _LIVE_BUFFER_FIELDS:
                return "can have only its dynamic_th and xoff edited"
            case "WRED_PROFILE" if self.edits_all_colours:
                return ""
            case "WRED_PROFILE" if not in_place or changed - GREEN_FIELDS:
                return f"can have only its green thresholds edited on {self.release}"
            case "BUFFER_PROFILE" | "PFC_WD" | "WRED_PROFILE" if not self.knows_asic:
                return unlisted
        return ""


def can_be_loaded(config: Config, edits: Edits) -> bool:
    """Whether the edits take effect if written straight to CONFIG_DB. SONiC ignores some."""
    for key, new in edits.items():
        if key.table == "BUFFER_POOL":
            return False
        old = lookup(config, key) if key.table == "BUFFER_PROFILE" else None
        if old and new and changed_fields(old, new) & _CREATE_ONLY_BUFFER_FIELDS:
            return False
    return True


def stays_in_asic(config: Config, edits: Edits) -> Iterator[str]:
    for key, new in edits.items():
        if key.table in _STICKY and (lookup(config, key) or {}).keys() - (new or {}).keys():
            yield f"{key} stays in the ASIC until a reload"


def changed_fields(old: Entry | None, new: Entry | None) -> set[str]:
    old, new = old or {}, new or {}
    return {field for field in old.keys() | new.keys() if old.get(field) != new.get(field)}


def is_up(config: Config, port: str) -> bool:
    return config.get("PORT", {}).get(port, {}).get("admin_status") == "up"


def interrupted(config: Config, edits: Edits) -> set[str]:
    """Returns the ports, sessions and addresses whose traffic these edits would interrupt."""
    found, after = set(), cache(lambda: edited(config, edits))
    under = cache(lambda: ports_under(config))
    for key, new in edits.items():
        old = lookup(config, key)
        if key.table in PORT_BOUND and is_up(config, key.head):
            found.add(key.head)  # A VOQ's key starts with a host name, so GCU flaps no port for it.
        elif key.table == "PORT" and is_up(config, key.name):
            found.add(key.name)
        elif key.table in _ROUTING and old is not None and old != new:
            found |= set() if keeps_routes(config, after(), key) else {str(key)}
        elif key.table in (*GROUPS, *MEMBERS) and old != new:
            found.update(_regrouped(under(), key, is_new=old is None))
        elif key.table == "DSCP_TO_TC_MAP" and old and new and _is_in_use(config, key):
            # Hosts keep marking as before, so their traffic would lose its class.
            found |= {f"DSCP {n}" for n in changed_fields(old, new) if old.get(n, "0") != "0"}
    return found


def _regrouped(under: dict[str, list[str]], key: Key, *, is_new: bool) -> list[str]:
    """Returns the ports that a group's edit affects. A VLAN's new member reaches all the others."""
    if key.table in GROUPS or (is_new and key.table == VLAN_MEMBERS):
        return under.get(key.head, [])
    return [] if is_new else under.get(member_of(key), [member_of(key)])


def _is_in_use(config: Config, dscp_map: Key) -> bool:
    bindings = config.get("PORT_QOS_MAP", {}).items()
    return any(is_up(config, p) and e.get("dscp_to_tc_map") == dscp_map.name for p, e in bindings)
