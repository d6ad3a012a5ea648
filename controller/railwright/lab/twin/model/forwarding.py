"""The tables of VRFs, static routes and tunnels."""

from collections.abc import Iterator

from railwright.lab.twin.config import Config, Entry, integer
from railwright.lab.twin.model.shapes import (
    BOOLEAN,
    ENABLE_OR_DISABLE,
    IP,
    MAC,
    PREFIX,
    TEXT,
    VLAN_NAME,
    VNI,
    VRF_OR_DEFAULT,
    Shape,
    Tables,
    address,
    at_most,
    each,
    either,
    joined,
    number,
    one_of,
    pattern,
    ref,
    sized,
)
from railwright.lab.twin.release import Release

_ANY_VRF = "default|mgmt|Vrf[-a-zA-Z0-9_]+"
_VTEP = ref("VXLAN_TUNNEL")
_UNIFORM_OR_PIPE = one_of("uniform pipe")
_FLAGS = joined("true|false")
_NEXT_HOPS = {"nexthop": TEXT, "ifname": TEXT, "advertise": _FLAGS}
_DEFAULT_SID_BITS = {"block_len": 32, "node_len": 16, "func_len": 16, "arg_len": 0}


def tables(release: Release) -> Tables:
    newest = release.version >= "202605"
    vtep = each("src_ip dst_ip", IP) | ({"ttl_mode": _UNIFORM_OR_PIPE} if newest else {})
    network = Shape(
        [sized(1, 255) if newest else TEXT],
        {
            "vxlan_tunnel": _VTEP,
            "vni": VNI,
            "peer_list": TEXT,
            "guid": sized(1, 255),
            "scope": one_of("default"),
            "advertise_prefix": BOOLEAN,
            **each("overlay_dmac src_mac", MAC),
        },
        mandatory=["vxlan_tunnel", "vni"],
    )
    return {
        **_TABLES,
        "VXLAN_TUNNEL": [Shape([TEXT], vtep, musts=[at_most(2, "VXLAN_TUNNEL")])],
        "VNET": [network],
    }


def _sid_fits(_: Config, __: str, locator: Entry) -> Iterator[str]:
    if sum(integer(locator, part, bits) for part, bits in _DEFAULT_SID_BITS.items()) > 128:
        yield "the parts are longer than an address"


_TABLES: Tables = {
    "VRF": [
        Shape(
            [pattern("Vrf[-a-zA-Z0-9_]{1,12}")], {"fallback": BOOLEAN, "vni": number(0, 2**24 - 1)}
        )
    ],
    "STATIC_ROUTE": [
        Shape([PREFIX], {**_NEXT_HOPS, "bfd": _FLAGS}),
        Shape(
            [pattern(_ANY_VRF), PREFIX],
            {
                **_NEXT_HOPS,
                "distance": joined("25[0-5]|2[0-4][0-9]|[01]?[0-9][0-9]?"),
                "nexthop-vrf": either(joined(_ANY_VRF), pattern("")),
                "blackhole": _FLAGS,
            },
        ),
    ],
    "VXLAN_TUNNEL_MAP": [
        Shape([_VTEP, TEXT], {"vlan": VLAN_NAME, "vni": VNI}, mandatory=["vlan", "vni"])
    ],
    "VXLAN_EVPN_NVO": [
        Shape(
            [TEXT],
            {"source_vtep": _VTEP},
            mandatory=["source_vtep"],
            musts=[at_most(1, "VXLAN_EVPN_NVO")],
        )
    ],
    "SRV6_MY_LOCATORS": [
        Shape(
            [TEXT],
            {
                "prefix": address(6),
                "vrf": VRF_OR_DEFAULT,
                **each("block_len node_len", number(1, 128)),
                **each("func_len arg_len", number(0, 128)),
            },
            mandatory=["prefix"],
            musts=[_sid_fits],
        )
    ],
    "SRV6_MY_SIDS": [
        Shape(
            [ref("SRV6_MY_LOCATORS"), address(6, prefix=True)],
            {
                "action": one_of("uN uDT46"),
                "decap_vrf": VRF_OR_DEFAULT,
                "decap_dscp_mode": _UNIFORM_OR_PIPE,
            },
        )
    ],
    "SUBNET_DECAP": [
        Shape(
            [TEXT],
            {
                "status": ENABLE_OR_DISABLE,
                "src_ip": address(4, prefix=True),
                "src_ip_v6": address(6, prefix=True),
            },
            mandatory=["src_ip", "src_ip_v6"],
        )
    ],
}
