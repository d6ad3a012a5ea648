"""The ACL tables."""

from collections.abc import Iterator

from railwright.lab.twin.config import Config, Entry, lookup, text
from railwright.lab.twin.model.shapes import (
    BOOLEAN,
    TEXT,
    UINT8,
    UINT16,
    Shape,
    Tables,
    address,
    each,
    list_of,
    number,
    one_of,
    pattern,
    ref,
)
from railwright.lab.twin.release import Release

_BUILT_IN_TYPES = one_of("L2 L3 L3V6 L3V4V6 MIRROR MIRRORV6 MIRROR_DSCP CTRLPLANE")
_BYTE = "0[xX][0-9a-fA-F]{1,2}"
_IPV4_MATCHES = frozenset(("SRC_IP", "DST_IP", "INNER_SRC_IP"))
_IPV6_MATCHES = frozenset(("SRC_IPV6", "DST_IPV6"))
_IPV4_TYPES = ("", "ANY", "IP", "IPV4", "IPv4ANY", "IPV4ANY", "ARP")
_IPV6_TYPES = ("", "ANY", "IP", "IPV6", "IPv6ANY", "IPV6ANY")

_RULE_FIELDS = {
    "PRIORITY": number(0, 999999),
    "PACKET_ACTION": one_of("DROP ACCEPT FORWARD REDIRECT DO_NOT_NAT DISABLE_TRIM"),
    "IP_TYPE": pattern("ANY|ARP|IP|IPV[46]|IP[vV][46]ANY|NON_IP|NON_IP4|NON_IPv6"),
    "ETHER_TYPE": pattern("0x[0-9a-fA-F]{4}|[0-9]{4,5}"),
    "TCP_FLAGS": pattern(f"{_BYTE}(/{_BYTE})?"),
    "VLAN_ID": number(1, 4094),
    "TUNNEL_VNI": number(1, 2**24 - 1),
    "TUNNEL_TERM": BOOLEAN,
    **each("MIRROR_INGRESS_ACTION MIRROR_EGRESS_ACTION", ref("MIRROR_SESSION")),
    **dict.fromkeys(_IPV4_MATCHES, address(4, prefix=True)),
    **dict.fromkeys(_IPV6_MATCHES, address(6, prefix=True)),
    **each("IP_PROTOCOL INNER_IP_PROTOCOL", number(1, 143)),
    **each("L4_SRC_PORT L4_DST_PORT INNER_L4_SRC_PORT INNER_L4_DST_PORT", UINT16),
    **each("L4_SRC_PORT_RANGE L4_DST_PORT_RANGE", pattern("[0-9]{1,5}-[0-9]{1,5}")),
    **each("DSCP TC ICMP_TYPE ICMP_CODE ICMPV6_TYPE ICMPV6_CODE", UINT8),
    **each("BTH_OPCODE AETH_SYNDROME", pattern(f"{_BYTE}/{_BYTE}")),
    **each("IN_PORTS OUT_PORTS SRC_MAC DST_MAC PCP DEI", TEXT),
    **each("INNER_ETHER_TYPE INNER_SRC_MAC_REWRITE_ACTION", TEXT),
}


def tables(release: Release) -> Tables:
    rule_musts = [_one_address_family, _control_plane_rule_acts]
    if release.version >= "202605":
        rule_musts.append(_tcp_flags_declared)
    table_type = Shape(
        [TEXT],
        {
            **each("MATCHES ACTIONS", list_of(TEXT)),
            "BIND_POINTS": list_of(one_of("PORT PORTCHANNEL")),
        },
        mandatory=["MATCHES", "BIND_POINTS"],
    )
    table = Shape(
        [TEXT],
        {
            "type": ref("ACL_TABLE_TYPE", unless=_BUILT_IN_TYPES),
            "stage": one_of("ingress egress INGRESS EGRESS"),
            "policy_desc": pattern(".{1,255}"),
            "services": list_of(TEXT),
            "ports": list_of(ref("PORT", "PORTCHANNEL", unless=pattern(""))),
        },
        mandatory=["type"],
        musts=[_control_plane_has_services],
    )
    rule = Shape(
        [ref("ACL_TABLE"), pattern(".{1,255}")], _RULE_FIELDS, ["PRIORITY"], musts=rule_musts
    )
    return {"ACL_TABLE_TYPE": [table_type], "ACL_TABLE": [table], "ACL_RULE": [rule]}


def _table_type(config: Config, rule_key: str) -> str:
    return text(lookup(config, "ACL_TABLE", rule_key.partition("|")[0]), "type")


def _one_address_family(_: Config, __: str, rule: Entry) -> Iterator[str]:
    ipv4, ipv6 = not _IPV4_MATCHES.isdisjoint(rule), not _IPV6_MATCHES.isdisjoint(rule)
    ip_type = text(rule, "IP_TYPE")
    if ipv4 and ipv6:
        yield "a rule cannot match both IPv4 and IPv6 addresses"
    if (ipv4 and ip_type not in _IPV4_TYPES) or (ipv6 and ip_type not in _IPV6_TYPES):
        yield f"IP_TYPE {ip_type} contradicts the rule's addresses"


def _control_plane_rule_acts(config: Config, key: str, rule: Entry) -> Iterator[str]:
    if "PACKET_ACTION" not in rule and _table_type(config, key) == "CTRLPLANE":
        yield "a control-plane rule needs a PACKET_ACTION"


def _tcp_flags_declared(config: Config, key: str, rule: Entry) -> Iterator[str]:
    if "TCP_FLAGS" in rule:
        table_type = lookup(config, "ACL_TABLE_TYPE", _table_type(config, key)) or {}
        if "TCP_FLAGS" not in table_type.get("MATCHES", ()):
            yield "TCP_FLAGS needs a table type that lists it"


def _control_plane_has_services(_: Config, __: str, table: Entry) -> Iterator[str]:
    if table["type"] == "CTRLPLANE" and "services" not in table:
        yield "a control-plane table needs services"
