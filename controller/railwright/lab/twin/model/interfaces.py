"""The tables of routed interfaces, port channels, VLANs and the management port."""

import re
from collections.abc import Iterator

from railwright.lab.twin.config import Config, Entry, lookup, text
from railwright.lab.twin.model import yang
from railwright.lab.twin.model.leaves import either, list_of, number, one_of, pattern, sized
from railwright.lab.twin.model.shapes import Leaf, Shape, Tables, each, ref

TPID = one_of("0x8100 0x9100 0x9200 0x88a8 0x88A8")
SWITCHPORT_MODE = one_of("routed access trunk")
_CHANNEL = ref("PORTCHANNEL")
_VLAN = ref("VLAN")
_VNET = {"vnet_name": ref("VNET")}
_ROUTED = {"vrf_name": yang.VRF, "nat_zone": number(0, 3)}
_FORWARDING = {
    "mac_addr": yang.MAC,
    "loopback_action": one_of("drop forward"),
    **each("mpls ipv6_use_link_local_only", yang.ENABLE_OR_DISABLE),
}
_SUB_INTERFACE = r"\w+\.([1-9][0-9]{0,2}|[1-3][0-9]{3}|40[0-8][0-9]|409[0-4])"


def _family_suits_address(_: Config, key: str, entry: Entry) -> Iterator[str]:
    family = "IPv6" if ":" in key else "IPv4"
    if entry.get("family", family) != family:
        yield f"the address's family is {family}"


def _interfaces(
    table: str, name: Leaf, fields: dict[str, Leaf], **address_fields: Leaf
) -> list[Shape]:
    return [
        Shape([name], _ROUTED | fields),
        Shape(
            [name, yang.PREFIX],
            {"scope": one_of("global local"), "family": yang.TEXT, **address_fields},
            parent=table,
            musts=[_family_suits_address],
        ),
    ]


def _id_suits_name(_: Config, key: str, vlan: Entry) -> Iterator[str]:
    if "vlanid" in vlan and f"Vlan{vlan['vlanid']}" != key:
        yield "vlanid differs from the name's"


def _port_is_free_to_switch(config: Config, key: str, _: Entry) -> Iterator[str]:
    port = key.partition("|")[2]
    if lookup(config, "INTERFACE", port) is not None:
        yield f"{port} is a routed interface"
    if any(member.endswith(f"|{port}") for member in config.get("PORTCHANNEL_MEMBER", ())):
        yield f"{port} is in a port channel"
    if any(text(s, "dst_port") == port for s in config.get("MIRROR_SESSION", {}).values()):
        yield f"{port} is a mirror's destination"


def _untagged_once(config: Config, key: str, member: Entry) -> Iterator[str]:
    port = key.partition("|")[2]
    if member["tagging_mode"] == "untagged" and any(
        other != key and other.endswith(f"|{port}") and entry.get("tagging_mode") == "untagged"
        for other, entry in config["VLAN_MEMBER"].items()
    ):
        yield f"{port} is untagged in another VLAN"


def _parent_exists(config: Config, key: str, entry: Entry) -> Iterator[str]:
    def exists(name: str) -> bool:
        return name in config.get("PORT", ()) or name in config.get("PORTCHANNEL", ())

    parent = key.partition(".")[0]
    in_full = re.sub("^Po", "PortChannel", re.sub("^Eth", "Ethernet", parent))
    if len(key) > 15:
        yield "the name is over 15 characters"
    if not exists(parent) and not exists(in_full):
        yield f"{parent} is no port or port channel"
    if not exists(parent) and "vlan" not in entry:
        yield "a short name needs a vlan"


def _gateway_suits_address(_: Config, key: str, entry: Entry) -> Iterator[str]:
    if not any(mark in key and mark in text(entry, "gwaddr") for mark in ":."):
        yield "gwaddr must be of the address's IP version"


TABLES: Tables = {
    "INTERFACE": _interfaces("INTERFACE", yang.PORT, _VNET | _FORWARDING),
    "LOOPBACK_INTERFACE": _interfaces(
        "LOOPBACK_INTERFACE", sized(1, 15), {"admin_status": yang.UP_OR_DOWN}
    ),
    "PORTCHANNEL": Shape(
        [pattern("PortChannel[0-9]{1,4}")],
        {
            "admin_status": yang.UP_OR_DOWN,
            "min_links": number(1, 1024),
            "mode": SWITCHPORT_MODE,
            "description": sized(1, 255),
            "mtu": number(1, 9216),
            "lacp_key": either(one_of("auto"), number(1, 65535)),
            "tpid": TPID,
            **each("fallback fast_rate", yang.BOOLEAN_IN_EITHER_CASE),
        },
        mandatory=["admin_status"],
    ),
    "PORTCHANNEL_MEMBER": Shape([_CHANNEL, yang.PORT]),
    # Unlike a port's address, a port channel's needs no entry for its interface.
    "PORTCHANNEL_INTERFACE": [
        Shape([_CHANNEL], _ROUTED | _FORWARDING),
        Shape([_CHANNEL, yang.PREFIX]),
    ],
    "VLAN": Shape(
        [one_of(" ".join(f"Vlan{number}" for number in range(2, 4096)))],
        {
            "vlanid": number(2, 4094),
            "alias": yang.TEXT,
            "description": sized(1, 255),
            "dhcp_servers": list_of(yang.IP),
            "dhcpv6_servers": list_of(yang.IPV6),
            "mtu": number(1, 9216),
            "admin_status": yang.UP_OR_DOWN,
            "mac": yang.MAC,
        },
        musts=[_id_suits_name],
    ),
    "VLAN_MEMBER": Shape(
        [_VLAN, ref("PORT", "PORTCHANNEL")],
        {"tagging_mode": one_of("tagged untagged priority_tagged")},
        mandatory=["tagging_mode"],
        musts=[_port_is_free_to_switch, _untagged_once],
        reads=["INTERFACE", "PORTCHANNEL_MEMBER", "MIRROR_SESSION"],
    ),
    "VLAN_INTERFACE": _interfaces(
        "VLAN_INTERFACE",
        _VLAN,
        _VNET | _FORWARDING | each("grat_arp proxy_arp", yang.ENABLED_OR_DISABLED),
        secondary=yang.BOOLEAN,
    ),
    "VLAN_SUB_INTERFACE": [
        Shape(
            [pattern(_SUB_INTERFACE)],
            {
                "admin_status": yang.UP_OR_DOWN,
                "vrf_name": yang.VRF,
                "loopback_action": _FORWARDING["loopback_action"],
                "vlan": number(1, 4094),
                **_VNET,
            },
            musts=[_parent_exists],
            reads=["PORT", "PORTCHANNEL"],
        ),
        Shape([ref("VLAN_SUB_INTERFACE"), yang.PREFIX]),
    ],
    "VOQ_INBAND_INTERFACE": [
        Shape([pattern("Ethernet-IB[0-9]+")], {"inband_type": one_of("port Port")}),
        Shape([ref("VOQ_INBAND_INTERFACE"), yang.PREFIX]),
    ],
    "NEIGH": Shape(
        [ref("PORT", "PORTCHANNEL", unless=pattern("Vlan[0-9]+")), yang.IP],
        {"neigh": yang.MAC, "family": pattern("IP[vV][46]")},
    ),
    "MGMT_PORT": Shape(
        [pattern("eth(0|[1-9][0-9]{0,2}|[1-3][0-9]{3})")],
        {
            "speed": one_of("10 100 1000"),
            "autoneg": one_of("on off"),
            "mtu": number(1500, 9216),
            "admin_status": yang.UP_OR_DOWN,
            **each("alias description", yang.TEXT),
        },
    ),
    "MGMT_INTERFACE": Shape(
        [ref("MGMT_PORT"), yang.PREFIX],
        {"gwaddr": yang.IP, "forced_mgmt_routes": list_of(either(yang.IP, yang.PREFIX))},
        musts=[_gateway_suits_address],
    ),
    "MGMT_VRF_CONFIG": Shape([one_of("vrf_global")], {"mgmtVrfEnabled": yang.BOOLEAN}),
}
