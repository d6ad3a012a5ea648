"""The interface and BGP tables."""

from collections.abc import Iterator

from railwright.lab.twin.config import Config, Entry
from railwright.lab.twin.model import named_fields
from railwright.lab.twin.model.shapes import (
    BOOLEAN,
    PORT,
    TEXT,
    UINT16,
    UINT32,
    UP_OR_DOWN,
    Leaf,
    Shape,
    Tables,
    address,
    each,
    list_of,
    number,
    one_of,
    ref,
)

_ASN = number(1, 2**32 - 1)
_IP = address(4, 6)
_VRF = ref("VRF", unless=one_of("default"))
_BGP = ref("BGP_GLOBALS")
_ROUTE_MAPS = list_of(ref("ROUTE_MAP_SET"))
_PEER_FIELDS = {
    "asn": _ASN,
    "name": TEXT,
    "admin_status": UP_OR_DOWN,
    **each("holdtime keepalive", UINT16),
}


def _family_suits_address(_: Config, key: str, entry: Entry) -> Iterator[str]:
    family = "IPv6" if ":" in key else "IPv4"
    if entry.get("family", family) != family:
        yield f"the address's family is {family}"


def _interfaces(table: str, name: Leaf, fields: dict[str, Leaf]) -> list[Shape]:
    return [
        Shape([name], {"vrf_name": ref("VRF"), "nat_zone": number(0, 3), **fields}),
        Shape(
            [name, address(4, 6, prefix=True)],
            {"scope": one_of("global local"), "family": TEXT},
            parent=table,
            musts=[_family_suits_address],
        ),
    ]


def _ip_or_vlan(text: str) -> object:
    return _IP.accepts(text) or text.startswith("Vlan")


TABLES: Tables = {
    "INTERFACE": _interfaces(
        "INTERFACE",
        PORT,
        {
            "vnet_name": ref("VNET"),
            "mac_addr": TEXT,
            "loopback_action": one_of("drop forward"),
            **each("mpls ipv6_use_link_local_only", one_of("enable disable")),
        },
    ),
    "LOOPBACK_INTERFACE": _interfaces("LOOPBACK_INTERFACE", TEXT, {"admin_status": UP_OR_DOWN}),
    "PORTCHANNEL_MEMBER": [Shape([ref("PORTCHANNEL"), PORT])],
    "VLAN_MEMBER": [Shape([ref("VLAN"), ref("PORT", "PORTCHANNEL")], {"tagging_mode": TEXT})],
    "BGP_GLOBALS": [
        Shape(
            [_VRF],
            {
                "local_asn": _ASN,
                "router_id": address(4),
                "load_balance_mp_relax": BOOLEAN,
                "confed_peers": list_of(_ASN),
                **named_fields.BGP_GLOBALS,
            },
        )
    ],
    "BGP_GLOBALS_AF": [
        Shape(
            [_BGP, TEXT],
            each("max_ebgp_paths max_ibgp_paths", number(1, 256)) | named_fields.BGP_GLOBALS_AF,
        )
    ],
    "BGP_NEIGHBOR": [
        # bgpcfgd keys a neighbour by its address, and frrcfgd by its VRF as well.
        Shape(
            [_IP], {**_PEER_FIELDS, "local_addr": _IP, **each("nhopself rrclient", number(0, 1))}
        ),
        Shape(
            [_BGP, ref("PORT", "PORTCHANNEL", unless=Leaf(_ip_or_vlan))],
            {
                **_PEER_FIELDS,
                "local_addr": ref(
                    "PORT", "PORTCHANNEL", "LOOPBACK_INTERFACE", unless=Leaf(_ip_or_vlan)
                ),
                "peer_type": one_of("internal external"),
                "capability_ext_nexthop": BOOLEAN,
                **named_fields.BGP_NEIGHBOR,
            },
        ),
    ],
    "BGP_NEIGHBOR_AF": [
        Shape(
            [_BGP, TEXT, TEXT],
            {
                "admin_status": UP_OR_DOWN,
                **each("route_map_in route_map_out", _ROUTE_MAPS),
                **named_fields.BGP_NEIGHBOR_AF,
            },
            parent="BGP_NEIGHBOR",
        )
    ],
    "ROUTE_REDISTRIBUTE": [
        Shape([_VRF, TEXT, TEXT, TEXT], {"route_map": _ROUTE_MAPS, "metric": UINT32})
    ],
}
