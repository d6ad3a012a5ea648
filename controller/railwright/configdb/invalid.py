"""Finds entries that make GCU reject every patch, since it validates the whole configuration.

It needs no YANG library, so it knows only part of the models, and reports only certain errors.
"""

import re
from collections.abc import Iterator, Mapping, Set
from functools import cache
from typing import NamedTuple

from railwright.configdb.bgp_policy import FAMILIES, ROUTE_MAPS
from railwright.configdb.config import OURS, Config, Entry, entries, items_of, metadata_of

REPAIR_HINT = "run `railwright apply --allow-repair`, or approve the operator's plan"


class _Among(NamedTuple):
    """What a reference may name: an entry of these tables, or one of these words."""

    tables: tuple[str, ...]
    words: tuple[str, ...] = ()


class _Model(NamedTuple):
    key: tuple[_Among, ...] = ()
    """What the key's first parts refer to."""
    references: Mapping[str, _Among] = {}
    required: tuple[str, ...] = ()
    others: str | None = None
    """The table's other fields in any release, since fixes are backported. None allows any."""
    values: Mapping[str, tuple[str, str]] = {}
    """A pattern that every valid value matches, and the same in words."""


def _in(*tables: str, also: tuple[str, ...] = ()) -> _Among:
    return _Among(tables, also)


def _one_of(*words: str) -> tuple[str, str]:
    return "|".join(words), " or ".join(words)


_PORT, _CHANNEL, _VLAN = _in("PORT"), _in("PORTCHANNEL"), _in("VLAN")
_VRF = {"vrf_name": _in("VRF")}
_NUMBER = (r"\s*\+?[0-9]+\s*", "a whole number")
_ADDRESS = (r".*[.:].*", "an IP address")
_PRIORITIES = (r"([0-7](,[0-7])*)?", "priorities from 0 to 7, joined by commas")
_UP_OR_DOWN = _one_of("up", "down")
_PROFILE_LIST = _Model((_PORT,), {"profile_list": _in("BUFFER_PROFILE")}, others="")

_MODELS = {
    "ACL_RULE": _Model(
        (_in("ACL_TABLE"),),
        dict.fromkeys(("MIRROR_INGRESS_ACTION", "MIRROR_EGRESS_ACTION"), _in("MIRROR_SESSION")),
        ("PRIORITY",),
    ),
    "ACL_TABLE": _Model(
        references={"ports": _in("PORT", "PORTCHANNEL", also=("",))},
        required=("type",),
        others="policy_desc services",
        values={"stage": _one_of("ingress", "egress", "INGRESS", "EGRESS")},
    ),
    "ACL_TABLE_TYPE": _Model(),
    "BGP_NEIGHBOR_AF": _Model(),
    "BGP_PEER_RANGE": _Model(),
    "BUFFER_PG": _Model((_PORT,), {"profile": _in("BUFFER_PROFILE", also=("NULL",))}, others=""),
    "BUFFER_POOL": _Model(required=("type", "mode"), others="size xoff percentage"),
    "BUFFER_PORT_EGRESS_PROFILE_LIST": _PROFILE_LIST,
    "BUFFER_PORT_INGRESS_PROFILE_LIST": _PROFILE_LIST,
    "BUFFER_PROFILE": _Model(
        references={"pool": _in("BUFFER_POOL")},
        required=("pool", "size"),
        others="static_th dynamic_th xon_offset xon xoff headroom_type packet_discard_action",
    ),
    "BUFFER_QUEUE": _Model((_PORT,), {"profile": _in("BUFFER_PROFILE")}, others=""),
    "DEVICE_NEIGHBOR": _Model(references={"local_port": _PORT}),
    "DEVICE_NEIGHBOR_METADATA": _Model(
        values=dict.fromkeys(("lo_addr", "lo_addr_v6", "mgmt_addr", "mgmt_addr_v6"), _ADDRESS)
    ),
    "DHCP_RELAY": _Model(),
    "FEATURE": _Model(
        others="state auto_restart delayed has_global_scope has_per_asic_scope has_per_dpu_scope "
        "high_mem_alert set_owner check_up_status support_syslog_rate_limit"
    ),
    "INTERFACE": _Model((_PORT,), _VRF),
    "LOOPBACK_INTERFACE": _Model(references=_VRF),
    "PFC_WD": _Model(
        (_in("PORT", also=("GLOBAL",)),),
        others="detection_time restoration_time POLL_INTERVAL pfc_stat_history",
        values={"action": _one_of("drop", "forward", "alert")},
    ),
    "PORT": _Model(
        references={"macsec": _in("MACSEC_PROFILE")},
        required=("speed",),
        others="core_id core_port_id num_voq alias lanes mode description dhcp_rate_limit "
        "link_training adv_speeds interface_type adv_interface_types mtu subport index "
        "asic_port_name role dom_polling pfc_asym tpid mux_cable tx_power laser_freq fast_linkup",
        values={
            "speed": _NUMBER,
            "admin_status": _UP_OR_DOWN,
            "autoneg": _one_of("on", "off"),
            "fec": _one_of("rs", "fc", "none", "auto"),
        },
    ),
    "PORTCHANNEL": _Model(
        required=("admin_status",),
        others="min_links mode description mtu lacp_key tpid fallback fast_rate",
    ),
    "PORTCHANNEL_INTERFACE": _Model((_CHANNEL,), _VRF),
    "PORTCHANNEL_MEMBER": _Model((_CHANNEL, _PORT)),
    "PORT_QOS_MAP": _Model(
        (_in("PORT", also=("global",)),),
        {
            "dot1p_to_tc_map": _in("DOT1P_TO_TC_MAP"),
            "dscp_to_tc_map": _in("DSCP_TO_TC_MAP"),
            "pfc_to_pg_map": _in("PFC_PRIORITY_TO_PRIORITY_GROUP_MAP"),
            "pfc_to_queue_map": _in("MAP_PFC_PRIORITY_TO_QUEUE"),
            "scheduler": _in("SCHEDULER"),
            "tc_to_dscp_map": _in("TC_TO_DSCP_MAP"),
            "tc_to_pg_map": _in("TC_TO_PRIORITY_GROUP_MAP"),
            "tc_to_queue_map": _in("TC_TO_QUEUE_MAP"),
        },
        others="",
        values={"pfc_enable": _PRIORITIES, "pfcwd_sw_enable": _PRIORITIES},
    ),
    "QUEUE": _Model(
        (_in("PORT", also=("CPU",)),),
        {"scheduler": _in("SCHEDULER"), "wred_profile": _in("WRED_PROFILE")},
        others="",
    ),
    "SCHEDULER": _Model(
        others="weight priority meter_type cir pir cbs pbs",
        values={"type": _one_of("DWRR", "WRR", "STRICT")},
    ),
    "VLAN": _Model(
        others="vlanid alias description dhcp_servers dhcpv6_servers mtu admin_status mac"
    ),
    "VLAN_INTERFACE": _Model((_VLAN,), _VRF),
    "VLAN_SUB_INTERFACE": _Model(references=_VRF),
    "VLAN_MEMBER": _Model((_VLAN, _in("PORT", "PORTCHANNEL")), required=("tagging_mode",)),
}
_SHARE_LANES = (
    "x86_64-arista_7050cx3_32c",
    "x86_64-arista_7050cx3_32s",
    "x86_64-dellemc_s5232f_c3538-r0",
)
_LISTS = {"ports", "profile_list"}
_NEED_OWN_ENTRY = ("INTERFACE", "LOOPBACK_INTERFACE", "VLAN_INTERFACE")
_REDIS, _AND_SAVE = "sonic-db-cli CONFIG_DB", " and then `config save`"
_VOQ_KEY_BARS = 3  # `host|asic|port|queue` names a system port, which the models do not look up.


def takes_route_maps(release: str) -> bool:
    """Whether GCU accepts a session's route maps. 202505's loses a YANG grouping's leaf-lists."""
    return release >= "202511"


def blocking_errors(config: Config, release: str) -> list[str]:
    """Returns the errors that every build of the release rejects, so no Set is worth trying.

    A vendor's models may allow the other errors. No patch can fix these, because GCU validates the
    configuration that it starts from.
    """
    errors = []
    if metadata_of(config).get("switch_type") == "switch":
        hint = f"run `{_REDIS} HSET 'DEVICE_METADATA|localhost' switch_type npu`{_AND_SAVE}"
        errors.append(f"DEVICE_METADATA|localhost switch_type: no model allows switch; {hint}")
    families = () if takes_route_maps(release) else entries(config, FAMILIES, "BGP_PEER_GROUP_AF")
    for key, family in families:
        for field in filter(family.__contains__, ROUTE_MAPS):
            hint = (
                f"upgrade SONiC, or give it {field.replace('route_map', 'filter_list')} instead "
                f"with `{_REDIS}`{_AND_SAVE}"
            )
            if items_of(family[field]) == [f"{OURS}PERMIT_ALL"]:
                hint = REPAIR_HINT
            errors.append(f"{key} {field}: {release} refuses a session's route maps; {hint}")
    return errors


def foreign_errors(config: Config, release: str) -> list[str]:
    """Returns each error as `TABLE|key field: problem; hint`. It shows no value but names."""

    @cache
    def names(among: _Among) -> Set[str]:
        return set(among.words).union(*(config.get(table, ()) for table in among.tables))

    errors = blocking_errors(config, release)
    for table, model in _MODELS.items():
        rows = config.get(table, {})
        for index, among in enumerate(model.key):
            errors += _key_errors(table, rows, index, among, names(among))
        allowed = {field: names(among) for field, among in model.references.items()}
        # Ports and queues are mostly alike, so skip an entry that equals a recent valid one.
        sound: list[Entry] = []
        for name, entry in rows.items():
            if entry not in sound:
                found = [*_field_errors(table, entry, allowed, release)]
                errors += [f"{table}|{name} {error}" for error in found]
                sound = sound if found else [entry, *sound[:5]]
    errors += [*_cable_errors(config), *_address_errors(config), *_space_errors(config)]
    return [*errors, *lane_errors(config), *_evpn_errors(config), *_router_errors(config)]


def _key_errors(
    table: str, rows: Mapping[str, Entry], index: int, among: _Among, known: Set[str]
) -> list[str]:
    return [
        f"{table}|{name}: {_dangling(part, among)}; remove the entry, or add that one"
        for name in rows
        if name.count("|") >= index
        and (part := name.split("|")[index]) not in known
        and not (table.endswith("QUEUE") and name.count("|") == _VOQ_KEY_BARS)
    ]


def _dangling(name: str, among: _Among) -> str:
    return f"there is no {' or '.join(among.tables)} named {name or 'nothing'}"


@cache
def _fields(table: str) -> Set[str] | None:
    model = _MODELS[table]
    if model.others is None:
        return None
    # NULL is Redis's placeholder in an entry with no fields, and GCU never sees it.
    return {*model.others.split(), *model.references, *model.required, *model.values, "NULL"}


def _field_errors(
    table: str, entry: Entry, allowed: Mapping[str, Set[str]], release: str
) -> Iterator[str]:
    model, known = _MODELS[table], _fields(table)
    for field in model.required:
        if field not in entry:
            yield f"{field}: is required; add it"
    for field, value in entry.items():
        if known is not None and field not in known:
            yield f"{field}: SONiC's models have no such field; remove it"
        elif value == [] and release <= "202505":
            yield f"{field}: {release} refuses an empty list; remove the field"
        elif field in allowed:
            for name in items_of(value) if field in _LISTS else [str(value)]:
                if name not in allowed[field]:
                    yield f"{field}: {_bad_reference(name, model.references[field])}"
        elif field in model.values and not _matches(model.values[field][0], str(value)):
            yield f"{field}: must be {model.values[field][1]}; correct or remove it"


def _matches(pattern: str, value: str) -> bool:
    return re.fullmatch(pattern, value, re.DOTALL) is not None


def _bad_reference(name: str, among: _Among) -> str:
    if old := re.fullmatch(r"\[\w+\|(.+)\]", name):
        return f"{name} is an old image's form of reference; write {old[1]}"
    return f"{_dangling(name, among)}; add that entry, or remove the reference"


def _evpn_errors(config: Config) -> Iterator[str]:
    """Yields the fields for type-5 routes, which frrcfgd acts on and the models lack."""
    for key, family in entries(config, "BGP_GLOBALS_AF"):
        for field in sorted(family.keys() & {"advertise-ipv4-unicast", "advertise-ipv6-unicast"}):
            hint = "remove it, and configure EVPN in your own frr.conf"
            yield f"{key} {field}: SONiC's models have no such field; {hint}"


def _router_errors(config: Config) -> Iterator[str]:
    """Yields the sessions and peer groups that are keyed by a VRF which has no BGP router."""
    for key, _ in entries(config, "BGP_NEIGHBOR", "BGP_PEER_GROUP"):
        if "|" in key.name and key.head not in config.get("BGP_GLOBALS", ()):
            yield f"{key}: there is no BGP_GLOBALS|{key.head}; add it, with the switch's local_asn"


def _cable_errors(config: Config) -> Iterator[str]:
    for name, lengths in config.get("CABLE_LENGTH", {}).items():
        for port, length in lengths.items():
            if port not in config.get("PORT", {}) and port != "NULL":
                yield f"CABLE_LENGTH|{name} {port}: {_dangling(port, _PORT)}; remove the field"
            elif not _matches("[0-9]+m", str(length)) and port != "NULL":
                yield f"CABLE_LENGTH|{name} {port}: must be whole metres, like 5m; correct it"


def lane_errors(config: Config) -> Iterator[str]:
    """Yields the ports that share lanes. GCU checks this in code, and not in a model."""
    platform = metadata_of(config).get("platform")
    users: dict[str, str] = {}
    for name, port in () if platform in _SHARE_LANES else config.get("PORT", {}).items():
        first_users = {users.setdefault(lane, name) for lane in items_of(port.get("lanes"))}
        if others := first_users - {name}:
            yield f"PORT|{name} lanes: {min(others)} has some of them too; correct the breakout"


def _address_errors(config: Config) -> Iterator[str]:
    """Yields addresses whose interface has no entry of its own, as on old images."""
    for table in _NEED_OWN_ENTRY:
        rows = config.get(table, {})
        for name in rows:
            if (interface := name.partition("|")[0]) not in rows:
                yield f"{table}|{name}: there is no {table}|{interface}; add it, with no fields"


def _space_errors(config: Config) -> Iterator[str]:
    """Yields keys with a space. SONiC loads one from a file, but its models reject it."""
    for table in (*_NEED_OWN_ENTRY, "PORTCHANNEL_INTERFACE", "VLAN_SUB_INTERFACE"):
        for name in config.get(table, {}):
            if " " in name.partition("|")[2]:
                yield f"{table}|{name}: has a space beside its address; write the key without it"
