"""Checks the VXLAN tables, with which a site may carry tenants' VRFs by EVPN.

A VNI may join only the VRFs of one name. `vrf_links.py` compares VNIs between switches.
"""

from collections.abc import Iterator

from railwright.verify.findings import Finding
from railwright.verify.isolation.switch import CheckedSwitch, span_in
from railwright.verify.model import traffic
from railwright.verify.model.interfaces import vnis_of

_TABLES = ("VXLAN_EVPN_NVO", "VXLAN_TUNNEL", "VXLAN_TUNNEL_MAP")
_FLAGS = ("advertise-all-vni", "advertise-svi-ip")
_TUNNELS = "it tunnels packets, which then bypass the ACL rules"


def check_evpn(switch: CheckedSwitch) -> Iterator[Finding]:
    vnis = vnis_of(switch.config)
    if switch.is_managed or not (vnis or switch.topology.vrfs):
        yield from _unexpected(switch, vnis)
        return
    for vrf in sorted(vnis.keys() & switch.underlay):
        yield switch.unmodelled(f"VRF|{vrf}", "it has a VNI, and the links that all owners share")
    vrf_of = {vni: vrf for vrf, vni in vnis.items()}
    for key, entry in switch.table("VXLAN_TUNNEL_MAP").items():
        cause, vlan, vni = f"VXLAN_TUNNEL_MAP|{key}", str(entry.get("vlan")), str(entry.get("vni"))
        if vni not in vrf_of or vlan in switch.members:
            yield switch.unmodelled(cause, f"it bridges {vlan} to other switches")
        elif vlan in switch.routed and (vrf := switch.interfaces.vrf_of(vlan)) != vrf_of[vni]:
            message = f"{cause} delivers VNI {vni} of {vrf_of[vni]} to {vlan}, which is in {vrf}"
            yield switch.finding("VrfMismatch", cause, message, f"put {vlan} in {vrf_of[vni]}")
    for key, entry in switch.table("VXLAN_TUNNEL").items():
        cause, end = f"VXLAN_TUNNEL|{key}", span_in(entry.get("src_ip"))
        if switch.declared.allowed & traffic.VXLAN and end and end in switch.topology.protected:
            message = f"isolation.allow lets any host send VXLAN to {cause}, and so into any VRF"
            yield switch.finding("TunnelOpen", cause, message, "take UDP 4789 out of it")


def _unexpected(switch: CheckedSwitch, vnis: dict[str, str]) -> Iterator[Finding]:
    """Reports VXLAN where the site has no VRFs to carry."""
    yield from (switch.unmodelled(table, _TUNNELS) for table in _TABLES if switch.table(table))
    if vnis:
        yield switch.unmodelled(f"VRF|{next(iter(vnis))}", "its vni is not 0")
    for flag in _FLAGS:
        rows = switch.table("BGP_GLOBALS_AF").items()
        if keys := [key for key, entry in rows if entry.get(flag, "false") != "false"]:
            yield switch.unmodelled(f"BGP_GLOBALS_AF|{keys[0]}", f"its {flag} is not false")
