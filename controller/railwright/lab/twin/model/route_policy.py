"""The tables of route maps, and of the sets that they and BGP's filters match on."""

from collections.abc import Iterator

from railwright.lab.twin.config import Config, Entry
from railwright.lab.twin.model import yang
from railwright.lab.twin.model.leaves import either, list_of, number, one_of
from railwright.lab.twin.model.shapes import Shape, Tables, each, ref
from railwright.lab.twin.release import Release

ROUTE_MAP = ref("ROUTE_MAP_SET")
_PREFIX_SET = ref("PREFIX_SET")
_ACTION = one_of("permit deny")
_COMMUNITIES = Shape(
    [yang.TEXT],
    {
        "set_type": one_of("STANDARD EXPANDED"),
        "match_action": one_of("ANY ALL"),
        "action": _ACTION,
        "community_member": list_of(yang.TEXT),
    },
)
_STATEMENT = {
    "route_operation": _ACTION,
    "call_route_map": ROUTE_MAP,
    "match_as_path": ref("AS_PATH_SET"),
    "match_src_vrf": yang.VRF_OR_DEFAULT,
    "match_neighbor": list_of(
        ref("PORT", "PORTCHANNEL", unless=either(yang.IP, yang.VLAN_NAME)), most=1
    ),
    "match_tag": list_of(yang.UINT32, most=1),
    "set_metric_action": one_of("""
        METRIC_SET_VALUE METRIC_ADD_VALUE METRIC_SUBTRACT_VALUE METRIC_SET_RTT METRIC_ADD_RTT
        METRIC_SUBTRACT_RTT
    """),
    "set_ipv6_next_hop_prefer_global": yang.BOOLEAN,
    "set_repeat_asn": yang.UINT8,
    **each("match_prefix_set match_ipv6_prefix_set match_next_hop_set", _PREFIX_SET),
    **each("match_community set_community_ref", ref("COMMUNITY_SET")),
    **each("match_ext_community set_ext_community_ref", ref("EXTENDED_COMMUNITY_SET")),
    **each("set_community_inline set_ext_community_inline", list_of(yang.TEXT)),
    **each(
        "match_med match_local_pref set_local_pref set_med set_metric set_asn set_tag", yang.UINT32
    ),
    **each("match_protocol match_origin set_origin set_asn_list", yang.TEXT),
    **each("set_next_hop set_ipv6_next_hop_global", yang.TEXT),
}


def tables(release: Release) -> Tables:
    newest = release.version >= "202605"
    interfaces = ["PORT", "PORTCHANNEL", *["LOOPBACK_INTERFACE"] * newest]
    statement = _STATEMENT | {"match_interface": ref(*interfaces, unless=yang.VLAN_NAME)}
    numbered = Shape(
        [_PREFIX_SET, number(1, 2**32 - 1), yang.PREFIX, yang.TEXT],
        {"action": _ACTION},
        musts=[_number_is_unique] * newest,
    )
    unnumbered = Shape([_PREFIX_SET, yang.PREFIX, yang.TEXT], {"action": _ACTION})
    return {
        "ROUTE_MAP_SET": Shape([yang.TEXT]),
        "ROUTE_MAP": Shape([yang.TEXT, number(1, 65535)], statement),
        "PREFIX_SET": Shape([yang.TEXT], {"mode": one_of("IPv4 IPv6")}),
        "PREFIX": [numbered, *[unnumbered] * newest],
        "AS_PATH_SET": Shape(
            [yang.TEXT], {"action": _ACTION, "as_path_set_member": list_of(yang.TEXT)}
        ),
        "COMMUNITY_SET": _COMMUNITIES,
        "EXTENDED_COMMUNITY_SET": _COMMUNITIES,
    }


def _number_is_unique(config: Config, key: str, _: Entry) -> Iterator[str]:
    start = key.rsplit("|", 2)[0] + "|"
    if sum(other.startswith(start) for other in config["PREFIX"]) > 1:
        yield "another prefix of the set has this sequence number"
