"""The tables of routed interfaces, port channels and VLAN members."""

from collections.abc import Iterator

from railwright.lab.twin.config import Config, Entry
from railwright.lab.twin.model.shapes import (
    BOOLEAN_IN_EITHER_CASE,
    PORT,
    TEXT,
    UP_OR_DOWN,
    Leaf,
    Shape,
    Tables,
    address,
    each,
    either,
    number,
    one_of,
    pattern,
    ref,
)

_CHANNEL = ref("PORTCHANNEL")
_PREFIX = address(4, 6, prefix=True)
_ROUTED = {"vrf_name": ref("VRF"), "nat_zone": number(0, 3)}
_FORWARDING = {
    "mac_addr": pattern("[0-9a-fA-F]{2}(:[0-9a-fA-F]{2}){5}"),
    "loopback_action": one_of("drop forward"),
    **each("mpls ipv6_use_link_local_only", one_of("enable disable")),
}


def _family_suits_address(_: Config, key: str, entry: Entry) -> Iterator[str]:
    family = "IPv6" if ":" in key else "IPv4"
    if entry.get("family", family) != family:
        yield f"the address's family is {family}"


def _interfaces(table: str, name: Leaf, fields: dict[str, Leaf]) -> list[Shape]:
    return [
        Shape([name], _ROUTED | fields),
        Shape(
            [name, _PREFIX],
            {"scope": one_of("global local"), "family": TEXT},
            parent=table,
            musts=[_family_suits_address],
        ),
    ]


_PORT_CHANNEL = Shape(
    [pattern("PortChannel[0-9]{1,4}")],
    {
        "admin_status": UP_OR_DOWN,
        "min_links": number(1, 1024),
        "mode": one_of("routed access trunk"),
        "description": pattern(".{1,255}"),
        "mtu": number(1, 9216),
        "lacp_key": either(one_of("auto"), number(1, 65535)),
        "tpid": one_of("0x8100 0x9100 0x9200 0x88a8 0x88A8"),
        **each("fallback fast_rate", BOOLEAN_IN_EITHER_CASE),
    },
    mandatory=["admin_status"],
)

TABLES: Tables = {
    "INTERFACE": _interfaces("INTERFACE", PORT, {"vnet_name": ref("VNET"), **_FORWARDING}),
    "LOOPBACK_INTERFACE": _interfaces(
        "LOOPBACK_INTERFACE", pattern(".{1,15}"), {"admin_status": UP_OR_DOWN}
    ),
    "PORTCHANNEL": [_PORT_CHANNEL],
    "PORTCHANNEL_MEMBER": [Shape([_CHANNEL, PORT])],
    # Unlike a port's address, a port channel's needs no entry for its interface.
    "PORTCHANNEL_INTERFACE": [Shape([_CHANNEL], _ROUTED | _FORWARDING), Shape([_CHANNEL, _PREFIX])],
    "VLAN_MEMBER": [Shape([ref("VLAN"), ref("PORT", "PORTCHANNEL")], {"tagging_mode": TEXT})],
}
