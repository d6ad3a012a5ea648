"""The tables of VRFs, static routes and tunnels."""

from collections.abc import Iterator

from railwright.lab.twin.config import Config, Entry, integer
from railwright.lab.twin.model import yang
from railwright.lab.twin.model.leaves import either, number, one_of, pattern, sized
from railwright.lab.twin.model.shapes import Leaf, Shape, Tables, at_most, each, ref
from railwright.lab.twin.release import Release


def _per_next_hop(expression: str) -> Leaf:
    """Returns a leaf of comma-separated values, one for each of a route's next hops."""
    return pattern(f"({expression})(,({expression}))*")


_ANY_VRF = "default|mgmt|Vrf[-a-zA-Z0-9_]+"
_VTEP = ref("VXLAN_TUNNEL")
_UNIFORM_OR_PIPE = one_of("uniform pipe")
_FLAGS = _per_next_hop("true|false")
_NEXT_HOPS = {"nexthop": yang.TEXT, "ifname": yang.TEXT, "advertise": _FLAGS}
_DEFAULT_SID_BITS = {"block_len": 32, "node_len": 16, "func_len": 16, "arg_len": 0}


def tables(release: Release) -> Tables:
    newest = release.version >= "202605"
    vtep = each("src_ip dst_ip", yang.IP) | ({"ttl_mode": _UNIFORM_OR_PIPE} if newest else {})
    network = Shape(
        [sized(1, 255) if newest else yang.TEXT],
        {
            "vxlan_tunnel": _VTEP,
            "vni": yang.VNI,
            "peer_list": yang.TEXT,
            "guid": sized(1, 255),
            "scope": one_of("default"),
            "advertise_prefix": yang.BOOLEAN,
            **each("overlay_dmac src_mac", yang.MAC),
        },
        mandatory=["vxlan_tunnel", "vni"],
    )
    return {
        "VRF": Shape(
            [pattern("Vrf[-a-zA-Z0-9_]{1,12}")],
            {"fallback": yang.BOOLEAN, "vni": number(0, 2**24 - 1)},
        ),
        "STATIC_ROUTE": [
            Shape([yang.PREFIX], {**_NEXT_HOPS, "bfd": _FLAGS}),
            Shape(
                [pattern(_ANY_VRF), yang.PREFIX],
                {
                    **_NEXT_HOPS,
                    "distance": _per_next_hop("25[0-5]|2[0-4][0-9]|[01]?[0-9][0-9]?"),
                    "nexthop-vrf": either(_per_next_hop(_ANY_VRF), pattern("")),
                    "blackhole": _FLAGS,
                },
            ),
        ],
        "VXLAN_TUNNEL_MAP": Shape(
            [_VTEP, yang.TEXT], {"vlan": yang.VLAN_NAME, "vni": yang.VNI}, mandatory=["vlan", "vni"]
        ),
        "VXLAN_EVPN_NVO": Shape(
            [yang.TEXT],
            {"source_vtep": _VTEP},
            mandatory=["source_vtep"],
            musts=[at_most(1, "VXLAN_EVPN_NVO")],
        ),
        "SRV6_MY_LOCATORS": Shape(
            [yang.TEXT],
            {
                "prefix": yang.IPV6,
                "vrf": yang.VRF_OR_DEFAULT,
                **each("block_len node_len", number(1, 128)),
                **each("func_len arg_len", number(0, 128)),
            },
            mandatory=["prefix"],
            musts=[_sid_fits],
        ),
        "SRV6_MY_SIDS": Shape(
            [ref("SRV6_MY_LOCATORS"), yang.IPV6_PREFIX],
            {
                "action": one_of("uN uDT46"),
                "decap_vrf": yang.VRF_OR_DEFAULT,
                "decap_dscp_mode": _UNIFORM_OR_PIPE,
            },
        ),
        "SUBNET_DECAP": Shape(
            [yang.TEXT],
            {
                "status": yang.ENABLE_OR_DISABLE,
                "src_ip": yang.IPV4_PREFIX,
                "src_ip_v6": yang.IPV6_PREFIX,
            },
            mandatory=["src_ip", "src_ip_v6"],
        ),
        "VXLAN_TUNNEL": Shape([yang.TEXT], vtep, musts=[at_most(2, "VXLAN_TUNNEL")]),
        "VNET": network,
    }


def _sid_fits(_: Config, __: str, locator: Entry) -> Iterator[str]:
    if sum(integer(locator, part, bits) for part, bits in _DEFAULT_SID_BITS.items()) > 128:
        yield "the parts are longer than an address"
