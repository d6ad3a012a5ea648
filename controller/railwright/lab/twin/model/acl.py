"""The ACL tables."""

from collections.abc import Iterator

from railwright.lab.twin.config import Config, Entry, lookup, text
from railwright.lab.twin.model import yang
from railwright.lab.twin.model.leaves import either, list_of, number, one_of, pattern, sized
from railwright.lab.twin.model.shapes import Leaf, Shape, Tables, each, ref
from railwright.lab.twin.release import Release

_BUILT_IN_TYPES = one_of("L2 L3 L3V6 L3V4V6 MIRROR MIRRORV6 MIRROR_DSCP CTRLPLANE")
_BYTE = "0[xX][0-9a-fA-F]{1,2}"
_MACS = frozenset(("SRC_MAC", "DST_MAC"))
_IPV4_ADDRESSES = frozenset(("SRC_IP", "DST_IP", "INNER_SRC_IP"))
_IPV6_ADDRESSES = frozenset(("SRC_IPV6", "DST_IPV6"))
_ICMP = frozenset(("ICMP_TYPE", "ICMP_CODE"))
_ICMPV6 = frozenset(("ICMPV6_TYPE", "ICMPV6_CODE"))
_LAYER_2 = _MACS | {"PCP", "DEI"}
# A rule may match on at most one side of each pair.
_CHOICES = {
    "both IPv4 and IPv6 addresses": (_IPV4_ADDRESSES, _IPV6_ADDRESSES),
    "both MAC and IP addresses": (_MACS, _IPV4_ADDRESSES | _IPV6_ADDRESSES),
    "both ICMP and ICMPv6": (_ICMP, _ICMPV6),
    "both a source port and a range": ({"L4_SRC_PORT"}, {"L4_SRC_PORT_RANGE"}),
    "both a destination port and a range": ({"L4_DST_PORT"}, {"L4_DST_PORT_RANGE"}),
}
_IP_TYPES = (
    (_IPV4_ADDRESSES | _ICMP, ("ANY", "IP", "IPV4", "IPv4ANY", "IPV4ANY", "ARP")),
    (_IPV6_ADDRESSES | _ICMPV6, ("ANY", "IP", "IPV6", "IPv6ANY", "IPV6ANY")),
)


def _is_within(text: str, lowest: int) -> bool:
    """Whether the text is a 16-bit number of at least `lowest`, without leading zeros."""
    return bool(yang.UINT16.accepts(text)) and str(int(text)) == text and int(text) >= lowest


def _is_port_range(text: str) -> bool:
    return all(_is_within(end, 1) for end in text.partition("-")[::2])


_RULE_FIELDS = {
    "PRIORITY": number(0, 999999),
    "PACKET_ACTION": one_of("DROP ACCEPT FORWARD REDIRECT DO_NOT_NAT DISABLE_TRIM"),
    "IP_TYPE": pattern("ANY|ARP|IP|IPV[46]|IP[vV][46]ANY|NON_IP|NON_IP4|NON_IPv6"),
    "ETHER_TYPE": either(
        pattern("0x(?!0[0-5])[0-9a-fA-F]{4}"), Leaf(lambda text: _is_within(text, 0x600))
    ),
    "INNER_ETHER_TYPE": one_of("0x88CC 0x8100 0x8915 0x0806 0x0800 0x86DD 0x8847"),
    "INNER_SRC_MAC_REWRITE_ACTION": yang.MAC,
    "TCP_FLAGS": pattern(f"{_BYTE}(/{_BYTE})?"),
    "VLAN_ID": number(1, 4094),
    "PCP": pattern("[0-7](/[0-7])?"),
    "DEI": number(0, 1),
    "TUNNEL_VNI": yang.VNI,
    "TUNNEL_TERM": yang.BOOLEAN,
    **each("MIRROR_INGRESS_ACTION MIRROR_EGRESS_ACTION", ref("MIRROR_SESSION")),
    **dict.fromkeys(_MACS, pattern(f"{yang.MAC_PATTERN}(/{yang.MAC_PATTERN})?")),
    **dict.fromkeys(_IPV4_ADDRESSES, yang.IPV4_PREFIX),
    **dict.fromkeys(_IPV6_ADDRESSES, yang.IPV6_PREFIX),
    **dict.fromkeys(("DSCP", "TC", *_ICMP, *_ICMPV6), yang.UINT8),
    **each("IP_PROTOCOL INNER_IP_PROTOCOL", number(1, 143)),
    **each("L4_SRC_PORT L4_DST_PORT INNER_L4_SRC_PORT INNER_L4_DST_PORT", yang.UINT16),
    **each("L4_SRC_PORT_RANGE L4_DST_PORT_RANGE", Leaf(_is_port_range)),
    **each("BTH_OPCODE AETH_SYNDROME", pattern(f"{_BYTE}/{_BYTE}")),
    **each("IN_PORTS OUT_PORTS", yang.TEXT),
}


def tables(release: Release) -> Tables:
    rule_musts = [_matches_agree, _suits_table_type]
    if release.version >= "202605":
        rule_musts.append(_tcp_flags_declared)
    table_type = Shape(
        [yang.TEXT],
        {
            **each("MATCHES ACTIONS", list_of(yang.TEXT, is_never_empty=True)),
            "BIND_POINTS": list_of(one_of("PORT PORTCHANNEL"), is_never_empty=True),
        },
        mandatory=["MATCHES", "BIND_POINTS"],
    )
    table = Shape(
        [yang.TEXT],
        {
            "type": ref("ACL_TABLE_TYPE", unless=_BUILT_IN_TYPES),
            "stage": one_of("ingress egress INGRESS EGRESS"),
            "policy_desc": sized(1, 255),
            "services": list_of(yang.TEXT),
            "ports": list_of(ref("PORT", "PORTCHANNEL", unless=pattern("")), is_never_empty=True),
        },
        mandatory=["type"],
        musts=[_control_plane_has_services],
    )
    rule = Shape(
        [ref("ACL_TABLE"), sized(1, 255)],
        _RULE_FIELDS,
        ["PRIORITY"],
        musts=rule_musts,
        reads=["ACL_TABLE/type", "ACL_TABLE_TYPE"],
    )
    return {"ACL_TABLE_TYPE": table_type, "ACL_TABLE": table, "ACL_RULE": rule}


def _table_type(config: Config, rule_key: str) -> str:
    return text(lookup(config, "ACL_TABLE", rule_key.partition("|")[0]), "type")


def _matches_agree(_: Config, __: str, rule: Entry) -> Iterator[str]:
    for clash, (one, other) in _CHOICES.items():
        if not one.isdisjoint(rule) and not other.isdisjoint(rule):
            yield f"a rule cannot match {clash}"
    for matches, types in _IP_TYPES if "IP_TYPE" in rule else ():
        if rule["IP_TYPE"] not in types and not matches.isdisjoint(rule):
            yield f"IP_TYPE {rule['IP_TYPE']} contradicts the rule's other matches"


def _suits_table_type(config: Config, key: str, rule: Entry) -> Iterator[str]:
    if "PACKET_ACTION" not in rule and _table_type(config, key) == "CTRLPLANE":
        yield "a control-plane rule needs a PACKET_ACTION"
    if not _LAYER_2.isdisjoint(rule) and _table_type(config, key) != "L2":
        yield "MAC addresses, PCP and DEI need a table of type L2"


def _tcp_flags_declared(config: Config, key: str, rule: Entry) -> Iterator[str]:
    if "TCP_FLAGS" in rule:
        table_type = lookup(config, "ACL_TABLE_TYPE", _table_type(config, key)) or {}
        if "TCP_FLAGS" not in table_type.get("MATCHES", ()):
            yield "TCP_FLAGS needs a table type that lists it"


def _control_plane_has_services(_: Config, __: str, table: Entry) -> Iterator[str]:
    if table["type"] == "CTRLPLANE" and not any(table.get("services", ())):
        yield "a control-plane table needs services"
