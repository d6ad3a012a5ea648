"""Two tenants with the same addresses, carried by VRF-lite or by a site's own EVPN.

In the tenants' one prefix, n0 and n1 have the same address, as do n3 and n4, and n2 and n5. The
first three nodes are on LEAF, and the rest on FAR_LEAF with the storage.
"""

from ipaddress import ip_interface

from railwright.compiler.factory import factory_config
from tests.fabrics import clos, intent, rendered, spec_of, topology_of
from tests.lab.packets.fabrics import FAR_LEAF, with_ipv6_links

BEFORE = {"n0": "red", "n3": "red", "n2": "red", "n1": "blue", "n4": "blue", "n5": None}
AFTER = BEFORE | {"n2": "blue", "n5": "red"}
"""One address passes from red to blue on LEAF, while red takes it up again on FAR_LEAF."""
_OFFSETS = {"n0": 0, "n1": 0, "n3": 2, "n4": 2, "n2": 4, "n5": 4}
_VRFS = {"red": ("VrfRed", 101), "blue": ("VrfBlue", 102)}
_PREFIXES = ["10.200.0.0/24", "fd00:0:c8::/120"]

SHARED = {4: "192.0.2.2", 6: "2001:db8:5::2"}
REDS = {4: "192.0.2.18", 6: "2001:db8:5::12"}
UNDECLARED = {4: "192.0.2.99", 6: "2001:db8:5::99"}
STORAGE_GATEWAYS = {4: "192.0.2.1/24", 6: "2001:db8:5::1/64"}
_SERVICES = [
    {"name": "shared", "prefixes": ["192.0.2.0/28", "2001:db8:5::/124"]},
    {"name": "reds", "prefixes": ["192.0.2.16/28", "2001:db8:5::10/124"], "tenants": ["red"]},
]


def tenant_address(node, version):
    return ("10.200.0." if version == 4 else "fd00:0:c8::") + str(_OFFSETS[node] + 1)


def port_address(node, version):
    """The node's address in its port's own subnet, which no other node has."""
    number, last = int(node[1:]), _OFFSETS[node] + 1
    return f"10.128.{number}.{last}" if version == 4 else f"fd00::{number + 1}:{last}"


def documents_of(underlay, owners):
    isolation = {"backend": "Vrf", "services": _SERVICES if underlay == "Managed" else []}
    documents = clos(6, 1, ipv6=True, isolation=isolation, underlay=underlay)
    with_ipv6_links(documents)
    for spec in (document["spec"] for document in documents if document["kind"] == "Switch"):
        for port in (port for port in spec["ports"] if "node" in port["peer"]):
            hosts = (ip_interface(port_address(port["peer"]["node"], v)).ip for v in (4, 6))
            port["addresses"] = [f"{host - 1}/{host.max_prefixlen - 1}" for host in hosts]
    storage = {"addresses": [*STORAGE_GATEWAYS.values()], "peer": {"external": "storage"}}
    spec_of(documents, FAR_LEAF)["ports"].append({"name": "Ethernet16", **storage})
    for tenant, (vrf, vlan) in _VRFS.items():
        own = {"name": "f", "vrf": vrf, "prefixes": _PREFIXES}
        spec_of(documents, tenant)["fabrics"] = [
            own | {"vlan": vlan} if underlay == "Managed" else own
        ]
        if nodes := [int(node[1:]) for node, owner in owners.items() if owner == tenant]:
            documents.append(intent(f"{tenant}/job", nodes))
    return documents


def evpn_site():
    """Each switch's CONFIG_DB and frr.conf, before Railwright. The spine has no VRF."""
    documents = documents_of("External", {})
    topology, configs, frr_confs = topology_of(documents), {}, {}
    for name, switch in topology.switches.items():
        spec, config = switch.spec, factory_config(topology, name)
        loopback = spec.loopbacks[0]
        uplinks = [port.name for port in spec.ports if port.peer.switch]
        interfaces = {port.name: {} for port in spec.ports}
        interfaces |= {port: {"ipv6_use_link_local_only": "enable"} for port in uplinks}
        interfaces |= {f"{port.name}|{a}": {} for port in spec.ports for a in port.addresses}
        localhost = config["DEVICE_METADATA"]["localhost"]
        configs[name] = config | {
            "DEVICE_METADATA": {
                "localhost": localhost | {"docker_routing_config_mode": "split-unified"}
            },
            "PORT": {n: port | {"admin_status": "up"} for n, port in config["PORT"].items()},
            "INTERFACE": interfaces,
            "LOOPBACK_INTERFACE": {"Loopback0": {}, f"Loopback0|{loopback}": {}},
        }
        router_id = loopback.partition("/")[0]
        frr_confs[name] = _UNDERLAY.format(
            asn=spec.asn,
            router_id=router_id,
            neighbours="\n".join(f" neighbor {p} interface peer-group FABRIC" for p in uplinks),
        )
        if spec.role == "Leaf":
            configs[name] |= _l3_vnis(router_id)
            for vrf, vlan in _VRFS.values():
                fields = {"asn": spec.asn, "router_id": router_id, "vrf": vrf, "vni": 10000 + vlan}
                frr_confs[name] += _TENANT.format(**fields)
    return configs, frr_confs


def _l3_vnis(source):
    vnis = [(vrf, f"Vlan{vlan}", str(10000 + vlan)) for vrf, vlan in _VRFS.values()]
    return {
        "VRF": {vrf: {"vni": vni} for vrf, _, vni in vnis},
        "VLAN": {vlan: {"vlanid": vlan.removeprefix("Vlan")} for _, vlan, _ in vnis},
        "VLAN_INTERFACE": {vlan: {"vrf_name": vrf} for vrf, vlan, _ in vnis},
        "VXLAN_TUNNEL": {"vtep": {"src_ip": source}},
        "VXLAN_EVPN_NVO": {"nvo": {"source_vtep": "vtep"}},
        "VXLAN_TUNNEL_MAP": {
            f"vtep|map_{vni}_{vlan}": {"vlan": vlan, "vni": vni} for _, vlan, vni in vnis
        },
    }


_UNDERLAY = """\
router bgp {asn}
 bgp router-id {router_id}
 no bgp ebgp-requires-policy
 neighbor FABRIC peer-group
 neighbor FABRIC remote-as external
 neighbor FABRIC timers connect 1
{neighbours}
 address-family ipv4 unicast
  redistribute connected
 exit-address-family
 address-family l2vpn evpn
  neighbor FABRIC activate
  advertise-all-vni
 exit-address-family
exit
"""
_TENANT = """\
vrf {vrf}
 vni {vni}
exit-vrf
router bgp {asn} vrf {vrf}
 bgp router-id {router_id}
 address-family ipv4 unicast
  redistribute connected
 exit-address-family
 address-family ipv6 unicast
  redistribute connected
 exit-address-family
 address-family l2vpn evpn
  advertise ipv4 unicast
  advertise ipv6 unicast
 exit-address-family
exit
"""


def starting_point(underlay):
    """The switches before any job, and the site's frr.conf files if it has any."""
    site, frr_confs = evpn_site() if underlay == "External" else (None, None)
    return rendered(documents_of(underlay, {}), site), frr_confs
