"""Faults planted in the rendered example. Each has a control: a like edit that does no harm."""

from typing import NamedTuple

import pytest

from tests.shared import needs_shared
from tests.verify.example import LEAF, example, proof, rules

pytestmark = needs_shared

UP = {"admin_status": "up"}
STORAGE_UNROUTED = {"INTERFACE|Ethernet16": None, "INTERFACE|Ethernet16|192.0.2.1/24": None}
SPARE = {"PORT|Ethernet32": UP}
BLUE, RED, SPINE, OUTSIDE = "10.128.0.9", "10.128.0.1", "10.1.0.1", "198.51.100.7"
DROP, FORWARD = {"PACKET_ACTION": "DROP"}, {"PACKET_ACTION": "FORWARD"}
WRED, POOL = "WRED_PROFILE|RW_Q3_400G", "BUFFER_POOL|ingress_lossless_pool"


class Case(NamedTuple):
    kind: str
    fault: object
    control: object
    switch: str = LEAF


def site(port, *entries, kind="L3", stage="ingress"):
    table = {"ACL_TABLE|SITE": {"type": kind, "stage": stage, "ports": [port]}}
    return table | {
        f"ACL_RULE|SITE|{n}": {"PRIORITY": str(9 - n)} | e for n, e in enumerate(entries)
    }


def permit(priority, table="RW_ISOLATE", **matches):
    return {f"ACL_RULE|{table}|X": {"PRIORITY": str(priority), **FORWARD, **matches}}


def changed(change, **fields):
    return lambda: dict.fromkeys(rules(**fields), change)


def headroom(**fields):
    return lambda: {f"BUFFER_PROFILE|{_group('Ethernet0|3')}": fields}


def _group(key):
    return example()[1][LEAF]["BUFFER_PG"][key]["profile"]


def vlan(*ports, address=None):
    edits = {"VLAN|Vlan9": {"vlanid": "9"}}
    edits |= {f"VLAN_MEMBER|Vlan9|{port}": {"tagging_mode": "untagged"} for port in ports}
    routed = {"VLAN_INTERFACE|Vlan9": {}, f"VLAN_INTERFACE|Vlan9|{address}": {}}
    return SPARE | edits | (routed if address else {})


def route(prefix, **fields):
    return {f"STATIC_ROUTE|default|{prefix}": fields}


def span(port):
    return SPARE | {"MIRROR_SESSION|m": {"type": "SPAN", "src_port": "Ethernet0", "dst_port": port}}


def erspan(address):
    return {"MIRROR_SESSION|m": {"type": "ERSPAN", "src_ip": "10.0.0.1", "dst_ip": address}}


def sflow(address):
    return {"SFLOW|global": {"admin_state": "up"}, "SFLOW_COLLECTOR|c": {"collector_ip": address}}


def peer(name):
    return {f"BGP_NEIGHBOR|default|{name}": {"asn": "65999", **UP}}


def login(action, source):
    table = {"ACL_TABLE|MGMT": {"type": "CTRLPLANE", "services": ["SSH"]}}
    return table | {"ACL_RULE|MGMT|1": {"PRIORITY": "1", "PACKET_ACTION": action, "SRC_IP": source}}


def without_login_rules(*tables):
    def edits():
        return {key: None for key in rules() if key.split("|")[1] in tables}

    return edits


def route_map(**fields):
    return {
        "ROUTE_MAP|SITE|5": {"route_operation": "permit", **fields},
        "ROUTE_MAP|SITE|10": {"route_operation": "permit"},
        "ROUTE_REDISTRIBUTE|default|connected|bgp|ipv4": {"route_map": ["SITE"]},
    }


GUARD = {"PRIORITY": "2000"}
ISOLATION = {
    "a permit to another tenant": Case("OverWidePermit", permit(1000, DST_IP=f"{BLUE}/32"), permit(5, DST_IP=f"{BLUE}/32")),
    "a permit for one source port": Case("OverWidePermit", permit(1000, L4_SRC_PORT="53"), permit(5, L4_SRC_PORT="53")),
    "a permit to the outside": Case("OverWidePermit", permit(30, DST_IP=f"{OUTSIDE}/32"), permit(19, DST_IP=f"{OUTSIDE}/32")),
    "a permit in lower case": Case("OverWidePermit", {"ACL_RULE|RW_ISOLATE|X": {"priority": "900", "packet_action": "forward", "dst_ip": f"{BLUE}/32"}}, {"ACL_RULE|RW_ISOLATE|X": {"priority": "5", "packet_action": "forward", "dst_ip": f"{BLUE}/32"}}),
    "no final drop": Case("NoDefaultDeny", changed(None, PRIORITY="20", IP_TYPE="IPV4ANY"), changed(None, PRIORITY="100")),
    "no final drop of IPv6": Case("NoDefaultDeny", changed(None, PRIORITY="20", IP_TYPE="IPV6ANY"), {}),
    "a final drop that stays Inactive": Case("NoDefaultDeny", changed({"IP_TYPE": "IPV4"}, PRIORITY="20", IP_TYPE="IPV4ANY"), changed({"PRIORITY": "21"}, PRIORITY="20")),
    "a final drop that a sender can avoid": Case("NoDefaultDeny", changed({"IP_PROTOCOL": "17"}, PRIORITY="20"), {}),
    "a final drop in octal": Case("NoDefaultDeny", changed({"PRIORITY": "020"}, PRIORITY="20"), {}),
    "a type that aclorch discards": Case("MissingDrop", {"ACL_TABLE_TYPE|RW_V4_3": {"BIND_POINTS": ["VLAN"]}}, {"ACL_TABLE_TYPE|RW_V4_3": {"BIND_POINTS": ["PORT", "PORTCHANNEL"]}}),
    "no guard against IP-in-IP": Case("TunnelOpen", changed(None, IP_PROTOCOL="4", IP_TYPE="IPV4ANY"), changed(None, IP_PROTOCOL="4", IP_TYPE="IPV6ANY")),
    "no guard against GRE": Case("TunnelOpen", changed(None, IP_PROTOCOL="47"), {}),
    "no guard against VXLAN": Case("TunnelOpen", changed(None, L4_DST_PORT="4789"), {}),
    "guards below the permits": Case("TunnelOpen", changed({"PRIORITY": "999"}, **GUARD), changed({"PRIORITY": "1001"}, **GUARD)),
    "a tunnel behind an extension header": Case("TunnelOpen", permit(1000, "RW_ISOLATE6", IN_PORTS="Ethernet0", DST_IPV6="fd00::/127"), permit(1000, "RW_ISOLATE6", IN_PORTS="Ethernet0", DST_IPV6="fd00::/127", IP_PROTOCOL="132")),
    "a forged source to a service": Case("ForgedSource", changed({"SRC_IP": None}, PRIORITY="80"), changed({"PRIORITY": "81"}, PRIORITY="80")),
    "discovery to any address": Case("OverWidePermit", changed({"DST_IPV6": None}, PRIORITY="1500", SRC_IPV6="fd00::/127"), {}),
    "discovery from any address": Case("ForgedSource", changed({"SRC_IPV6": None}, PRIORITY="1500", SRC_IPV6="::/128"), changed(None, SRC_IPV6="::/128")),
    "discovery from a peer's subnet": Case("ForgedSource", changed({"IN_PORTS": "Ethernet0,Ethernet4"}, PRIORITY="1500", SRC_IPV6="fd00::/127"), {}),
    "a forged solicitation to the gateway": Case("ForgedSource", changed(None, ICMPV6_TYPE="135"), changed({"PRIORITY": "1001"}, ICMPV6_TYPE="135")),
    "a forged router solicitation": Case("ForgedSource", changed({"PRIORITY": "999"}, ICMPV6_TYPE="133"), {}),
    "a permit that another table overrules": Case("MembersCut", site("Ethernet0", DROP | {"DST_IP": "10.128.0.4/31"}), site("Ethernet0", FORWARD | {"IP_TYPE": "IPV4ANY"})),
    "a doubtful drop": Case("MembersCut", site("Ethernet0", DROP | {"DSCP": "26"}), site("Ethernet0", DROP | {"L4_DST_PORT": "23"})),
    "BGP dropped on a link": Case("MembersCut", site("Ethernet256", DROP | {"L4_DST_PORT": "179"}), site("Ethernet256", DROP | {"L4_DST_PORT": "23"})),
    "no neighbour discovery": Case("FirstHopCut", changed(None, PRIORITY="1500", SRC_IPV6="fd00::/127"), changed(None, SRC_IPV6="::/128")),
    "an IPv6 table's drop that names no version": Case("MembersCut", {"ACL_RULE|RW_ISOLATE6|X": {"PRIORITY": "5", "L4_DST_PORT": "4791", **DROP}}, {"ACL_RULE|RW_ISOLATE6|X": {"PRIORITY": "5", "L4_DST_PORT": "4791", "IP_TYPE": "IPV6ANY", **DROP}}),
    "the switch's ARP dropped on its way to a host": Case("FirstHopCut", site("Ethernet0", DROP | {"IP_TYPE": "ARP"}, stage="egress"), site("Ethernet0", DROP | {"L4_DST_PORT": "23"}, stage="egress")),
    "BGP dropped on its way to a link": Case("MembersCut", site("Ethernet256", DROP | {"L4_DST_PORT": "179"}, stage="egress"), site("Ethernet256", DROP | {"L4_DST_PORT": "23"}, stage="egress")),
    "a service's ARP dropped": Case("ServiceCut", site("Ethernet16", DROP | {"IP_TYPE": "ARP"}), site("Ethernet16", DROP | {"ETHER_TYPE": "0x8847"}), "spine-0"),
    "a service's port in a VLAN with no address": Case("ServiceCut", vlan("Ethernet16") | STORAGE_UNROUTED, vlan("Ethernet16", address="192.0.2.1/24") | STORAGE_UNROUTED, "spine-0"),
    "no permit to a service": Case("ServiceCut", changed(None, PRIORITY="80"), {}),
    "a service's port shut": Case("ServiceCut", {"PORT|Ethernet16": {"admin_status": "down"}}, {"PORT|Ethernet16": {"description": "storage"}}, "spine-0"),
    "a service's answers dropped": Case("ServiceCut", site("Ethernet16", DROP | {"SRC_IP": "192.0.2.0/25"}), site("Ethernet16", DROP | {"SRC_IP": "192.0.3.0/25"}), "spine-0"),
    "no route to a service's spine": Case("Unreachable", {f"PORT|Ethernet{n}": {"admin_status": "down"} for n in (0, 4)}, {"PORT|Ethernet0": {"admin_status": "down"}}, "spine-0"),
    "a service not advertised": Case("Unreachable", {"ROUTE_REDISTRIBUTE|default|connected|bgp|ipv4": None}, {}, "spine-0"),
    "hosts on an undeclared VLAN": Case("UnboundPort", vlan("Ethernet32", address="10.129.0.1/24"), vlan("Ethernet32")),
    "the same, outside the protected prefixes": Case("UnboundPort", vlan("Ethernet32", address="172.16.0.1/24"), vlan(address="172.16.0.1/24")),
    "an undeclared routed port": Case("UnboundPort", SPARE | {"INTERFACE|Ethernet32": {}}, SPARE),
    "an undeclared sub-interface": Case("UnboundPort", SPARE | {"VLAN_SUB_INTERFACE|Eth32.9": {"vlan": "9"}}, {"VLAN_SUB_INTERFACE|Eth32.9": {"vlan": "9"}}),
    "two tenants in one VLAN": Case("NotRouted", vlan("Ethernet0", "Ethernet8"), vlan()),
    "a host in a port channel": Case("NotRouted", {"PORTCHANNEL_MEMBER|PortChannel1|Ethernet0": {}}, {"PORTCHANNEL_MEMBER|PortChannel1|Ethernet32": {}}),
    "a sub-interface on a host's port": Case("NotRouted", {"VLAN_SUB_INTERFACE|Ethernet0.9": UP}, {}),
    "a host in another VRF": Case("NotRouted", {"VRF|Vrf1": {}, "INTERFACE|Ethernet0": {"vrf_name": "Vrf1"}}, {"VRF|Vrf1": {}}),
    "a host's address on a spine's loopback": Case("AddressMismatch", {f"LOOPBACK_INTERFACE|Loopback0|{RED}/32": {}}, {"LOOPBACK_INTERFACE|Loopback0|10.0.9.9/32": {}}, "spine-1"),
    "a host's subnet on another's port": Case("AddressMismatch", {"INTERFACE|Ethernet8|10.128.0.2/31": {}}, {}),
    "a gateway at the host's address": Case("AddressMismatch", {"INTERFACE|Ethernet0|10.128.0.0/31": None, f"INTERFACE|Ethernet0|{RED}/31": {}}, {"INTERFACE|Ethernet4|fd00::4/127": None, "INTERFACE|Ethernet4|FD00::4/127": {}}),
    "management at a host's address": Case("AddressMismatch", {f"MGMT_INTERFACE|eth0|{RED}/8": {}}, {"MGMT_INTERFACE|eth0|10.9.9.9/8": {}}),
    "a redirect on an uplink": Case("Redirect", site("Ethernet256", {"REDIRECT_ACTION": "Ethernet8", "DST_IP": f"{RED}/32"}), site("Ethernet256", FORWARD | {"DST_IP": f"{RED}/32"})),
    "a redirect on a spine": Case("Redirect", site("Ethernet0", {"PACKET_ACTION": "REDIRECT:Ethernet8", "DST_IP": f"{RED}/32"}), {}, "spine-1"),
    "a copy to the CPU": Case("Unmodelled", site("Ethernet256", {"PACKET_ACTION": "COPY", "DST_IP": f"{RED}/32"}), {}),
    "rules in a table of another type": Case("Unmodelled", site("Ethernet0", DROP | {"TC": "3"}, kind="PFCWD"), site("Ethernet0", kind="PFCWD")),
    "SPAN to another tenant's port": Case("Mirrored", span("Ethernet8"), span("Ethernet32")),
    "SPAN to a link": Case("Mirrored", span("Ethernet256"), {}),
    "ERSPAN to a host": Case("Mirrored", erspan(BLUE), erspan(OUTSIDE) | site("Ethernet0", {"MIRROR_INGRESS_ACTION": "m", "IP_TYPE": "ANY"}, kind="MIRROR")),
    "ERSPAN from a spine to a host": Case("Mirrored", erspan(BLUE), erspan("192.0.2.9"), "spine-1"),
    "sFlow to a host": Case("Mirrored", sflow(BLUE), sflow(OUTSIDE)),
    "a static route that steals an address": Case("StaticRoute", route(f"{RED}/32", nexthop=BLUE), route(f"{OUTSIDE}/32", nexthop=SPINE)),
    "a default route to a host": Case("StaticRoute", route("0.0.0.0/0", nexthop="0.0.0.0", ifname="Ethernet8"), route("0.0.0.0/0", nexthop=SPINE)),
    "one next hop of several": Case("StaticRoute", route("::/0", nexthop="2001:db8::1,fd00::9"), route("::/0", nexthop="2001:db8::1")),
    "a host's address sent outside": Case("StaticRoute", route("10.128.0.0/31", nexthop="192.0.2.9"), route("10.0.0.0/8", nexthop="192.0.2.9"), "spine-0"),
    "a host's address discarded": Case("StaticRoute", route("10.128.0.2/31", blackhole="true"), route("10.128.0.0/9", blackhole="true")),
    "a service discarded": Case("StaticRoute", route("192.0.2.0/25", blackhole="true"), route("192.0.3.0/25", blackhole="true")),
    "a host's address announced": Case("StaticRoute", {"BGP_GLOBALS_AF_NETWORK|default|ipv4_unicast|10.128.0.3/32": {}}, {"BGP_GLOBALS_AF_NETWORK|default|ipv4_unicast|10.128.0.0/31": {}}),
    "a link's far end discarded": Case("StaticRoute", route(f"{SPINE}/32", blackhole="true"), route("10.1.9.1/32", blackhole="true")),
    "a link's far end on a loopback": Case("AddressMismatch", {f"LOOPBACK_INTERFACE|Loopback0|{SPINE}/32": {}}, {}),
    "a control-plane table with no services": Case("Unmodelled", {"ACL_TABLE|MGMT": {"type": "CTRLPLANE"}}, {"ACL_TABLE|MGMT": {"type": "CTRLPLANE", "services": ["NTP"]}}),
    "a pinned neighbour": Case("StaticNeighbour", {f"NEIGH|Ethernet8|{RED}": {"neigh": "02:00:00:00:00:01"}}, {f"NEIGH|Vlan9|{OUTSIDE}": {"neigh": "02:00:00:00:00:01"}}),
    "BGP with a host": Case("HostPeering", peer(BLUE), peer(OUTSIDE)),
    "BGP with a host, from a spine": Case("HostPeering", peer(BLUE), peer("192.0.2.9"), "spine-0"),
    "unnumbered BGP with a host": Case("HostPeering", peer("Ethernet8"), peer("Ethernet256")),
    "a range of peers": Case("HostPeering", {"BGP_PEER_RANGE|r": {"ip_range": ["10.0.0.0/8"]}}, {"BGP_PEER_RANGE|r": {"ip_range": ["10.255.0.0/25"]}}),
    "listening to link-local peers": Case("HostPeering", {"BGP_GLOBALS_LISTEN_PREFIX|default|fe80::/64": {}}, {"BGP_GLOBALS_LISTEN_PREFIX|default|2001:db8::/64": {}}),
    "a route map that sets a next hop": Case("Unmodelled", route_map(set_next_hop=BLUE), route_map(set_med="5")),
    "a route map that denies": Case("Unmodelled", route_map(route_operation="deny"), route_map(route_operation="deny", match_interface="eth0")),
    "routes leaked from a VRF": Case("Unmodelled", {"BGP_GLOBALS_AF|default|ipv4_unicast": {"import_vrf": "Vrf1"}}, {"BGP_GLOBALS_AF|default|ipv4_unicast": {"max_ibgp_paths": "8"}}),
    "NAT": Case("Unmodelled", {"NAT_GLOBAL|Values": {"admin_mode": "enabled"}}, {"NAT_GLOBAL|Values": {"admin_mode": "disabled"}}),
    "a static translation": Case("Unmodelled", {f"STATIC_NAT|{RED}": {"local_ip": BLUE}}, {}),
    "MPLS on a host's port": Case("Unmodelled", {"INTERFACE|Ethernet0": {"mpls": "enable"}}, {"INTERFACE|Ethernet0": {"mpls": "disable"}}),
    "a VXLAN tunnel's end": Case("Unmodelled", {"VXLAN_TUNNEL|t": {"src_ip": "10.0.0.1"}}, {"PBH_RULE|t|r": {"priority": "1", "hash": "h"}}),
    "decapsulation of a subnet": Case("Unmodelled", {"SUBNET_DECAP|d": {"status": "enable"}}, {"SUBNET_DECAP|d": {"status": "disable"}}),
    "SRv6": Case("Unmodelled", {"SRV6_MY_LOCATORS|l": {"prefix": "fd00::"}}, {}),
    "a table of no model": Case("UnknownTable", {"PBR_MAP|m": {"to": "Ethernet8"}}, {"NTP_SERVER|192.0.2.5": {"any": "thing"}}),
    "a field of no model": Case("UnknownField", {"INTERFACE|Ethernet0": {"policy_map": "m"}}, {"INTERFACE|Ethernet0": {"NULL": "NULL"}}),
    "an action of no model": Case("UnknownField", site("Ethernet256", {"POLICER_ACTION": "p", "IP_TYPE": "ANY"}), {"POLICER|p": {"cir": "1"}}),
    "SSH accepted from hosts": Case("LoginsOpen", login("ACCEPT", "10.0.0.0/8"), login("ACCEPT", "10.9.0.0/16")),
    "no drop of logins": Case("LoginsOpen", without_login_rules("RW_SSH", "RW_SSH6", "RW_GNMI", "RW_GNMI6", "RW_OTHER", "RW_OTHER6"), without_login_rules("RW_SSH", "RW_GNMI")),
    "gNMI left to the last drop, which neighbours pass": Case("LoginsOpen", without_login_rules("RW_GNMI", "RW_OTHER"), without_login_rules("RW_SSH", "RW_OTHER")),
    "gNMI open at the link-local address": Case("LoginsOpen", changed(None, SRC_IPV6="fe80::/10"), {}),
    "gNMI moved from under its rules": Case("LoginsOpen", lambda: without_login_rules("RW_OTHER")() | {"GNMI|gnmi": {"port": "9339"}}, {"GNMI|gnmi": {"port": "9339"}}),
    "SSH on a second port": Case("LoginsOpen", lambda: without_login_rules("RW_OTHER")() | {"SSH_SERVER|POLICIES": {"ports": "22,2222"}}, without_login_rules("RW_OTHER")),
    "an accept that sorts first as text": Case("LoginsOpen", {"ACL_RULE|RW_SSH|X": {"PRIORITY": "99999", "PACKET_ACTION": "ACCEPT", "SRC_IP": "0.0.0.0/0"}}, {"ACL_RULE|RW_SSH|X": {"PRIORITY": "10000", "PACKET_ACTION": "ACCEPT", "SRC_IP": "0.0.0.0/0"}}),
}  # fmt: skip

MAPS = "PORT_QOS_MAP|Ethernet0"
LOSSLESS = {
    "ecn_none on a lossless queue": Case("LossyClass", {WRED: {"ecn": "ecn_none"}}, {WRED: {"green_drop_probability": "9"}}),
    "a colour that is dropped, not marked": Case("LossyClass", {WRED: {"ecn": "ecn_green"}}, {WRED: {"ecn": "ecn_green", "wred_red_enable": "false", "wred_yellow_enable": "false"}}),
    "no WRED profile": Case("NoEcn", {"QUEUE|Ethernet0|3": {"wred_profile": None}}, {"QUEUE|Ethernet0|1": None}),
    "thresholds out of order": Case("NoEcn", {WRED: {"green_min_threshold": "99999999"}}, {WRED: {"green_min_threshold": "9999"}}),
    "a WRED profile that is not there": Case("LossyClass", {WRED: None}, {}),
    "a queue bound twice": Case("LossyClass", {"QUEUE|Ethernet0|2-3": {"scheduler": "RW_Q3"}}, {"QUEUE|Ethernet0|1-2": {"scheduler": "RW_Q3"}}),
    "a removed headroom pool": Case("LossyClass", {POOL: {"xoff": None}}, {POOL: {"xoff": "9000000"}}),
    "a removed pool": Case("LossyClass", {POOL: None}, {}),
    "an empty pool": Case("LossyClass", {POOL: {"size": "0"}}, {POOL: {"size": "100000000"}}),
    "a removed egress pool": Case("LossyClass", {"BUFFER_POOL|egress_lossless_pool": None}, {}),
    "too little headroom": Case("LossyClass", headroom(xoff="200000"), headroom(xoff="900000")),
    "headroom in an egress pool": Case("LossyClass", headroom(pool="egress_lossless_pool"), {}),
    "a lossless queue with a lossy profile": Case("LossyClass", {"BUFFER_QUEUE|Ethernet0|3": {"profile": "RW_EGRESS_LOSSY"}}, {"BUFFER_QUEUE|Ethernet0|1": {"profile": "RW_EGRESS_LOSSLESS"}}),
    "a lossless queue with no profile": Case("LossyClass", {"BUFFER_QUEUE|Ethernet0|3": None}, {"BUFFER_QUEUE|Ethernet0|1": None}),
    "a lossless queue that trims": Case("LossyClass", {"BUFFER_PROFILE|RW_EGRESS_LOSSLESS": {"packet_discard_action": "trim"}}, {"BUFFER_PROFILE|RW_EGRESS_LOSSY": {"packet_discard_action": "trim"}}),
    "a starved port": Case("LossyClass", {"BUFFER_PROFILE|zero": {"pool": "ingress_lossless_pool", "size": "0", "dynamic_th": "-8"}, "BUFFER_PORT_INGRESS_PROFILE_LIST|Ethernet4": {"profile_list": "zero"}}, {"BUFFER_PORT_INGRESS_PROFILE_LIST|Ethernet4": {"profile_list": "RW_INGRESS_LOSSY"}}),
    "a map that is not there": Case("LossyClass", {MAPS: {"pfc_to_queue_map": "GONE"}}, {MAPS: {"pfc_to_queue_map": None}}),
    "a pause for another group": Case("LossyClass", {"PFC_PRIORITY_TO_PRIORITY_GROUP_MAP|m": {"3": "4"}, MAPS: {"pfc_to_pg_map": "m"}}, {"PFC_PRIORITY_TO_PRIORITY_GROUP_MAP|m": {"3": "3"}, MAPS: {"pfc_to_pg_map": "m"}}),
    "a DSCP rewritten": Case("LossyClass", {"TC_TO_DSCP_MAP|m": {"3": "0"}, MAPS: {"tc_to_dscp_map": "m"}}, {"TC_TO_DSCP_MAP|m": {"3": "26"}, MAPS: {"tc_to_dscp_map": "m"}}),
    "a scheduler that qosorch refuses": Case("Unmodelled", {"SCHEDULER|RW_Q3": {"priority": "1"}}, {}),
    "no watchdog": Case("NoWatchdog", {"PFC_WD|Ethernet4": None}, {"PFC_WD|Ethernet4": {"detection_time": "900"}}),
    "a watchdog of no priority": Case("NoWatchdog", {MAPS: {"pfcwd_sw_enable": "4"}}, {}),
    "a watchdog with no counters": Case("NoWatchdog", {"FLEX_COUNTER_TABLE|PFCWD": {"FLEX_COUNTER_STATUS": "disable"}}, {"FLEX_COUNTER_TABLE|ACL": {"FLEX_COUNTER_STATUS": "disable"}}),
    "a host's small MTU": Case("MtuMismatch", {"PORT|Ethernet0": {"mtu": "1500"}}, {"PORT|Ethernet0": {"mtu": "9000"}}),
}  # fmt: skip
CASES = ISOLATION | LOSSLESS


@pytest.mark.parametrize("name", CASES)
def test_a_fault_is_named_on_its_switch_and_its_control_is_proved(name):
    kind, fault, control, switch = CASES[name]
    assert (kind, switch) in {(f.kind, f.switch) for f in proof(fault, switch).findings}
    assert proof(control, switch).findings == []


@pytest.mark.parametrize(
    ("edits", "words"),
    [
        (erspan(OUTSIDE), f"on leaf-0, MIRROR_SESSION|m copies packets to a collector at {OUTSIDE}"),
        (span("Ethernet32"), "on leaf-0, MIRROR_SESSION|m copies packets to a collector on Ethernet32"),
        (sflow(OUTSIDE), "copies sampled headers to a collector"),
        (route("0.0.0.0/0", nexthop=SPINE), "on leaf-0, a default route leads to no host port"),
        (peer(OUTSIDE), "on leaf-0, BGP peers outside the fabric are trusted"),
    ],
)  # fmt: skip
def test_what_an_ordinary_site_adds_is_stated_and_fails_nothing(edits, words):
    found = proof(edits)
    (added,) = set(found.exceptions) - set(proof({}).exceptions)
    assert (found.findings, words in added) == ([], True)


def test_a_port_that_declares_bgp_may_peer_and_no_other_may():
    found = proof(peer(RED), bgp=True)
    assert found.findings == []
    assert any("the host on Ethernet0 may speak BGP" in line for line in found.exceptions)
    assert [f.kind for f in proof(peer(BLUE), bgp=True).findings] == ["HostPeering"]


def test_what_remains_of_forged_icmp_errors_is_stated():
    def unchecked(edits):
        return [line for line in proof(edits).exceptions if "do not check the source" in line]

    assert any("hands a packet to its CPU" in line for line in proof({}).exceptions)
    # Blue's three ports are not one prefix. Without its permits, only red's are left on leaf-0.
    assert unchecked({})[0].startswith("on leaf-0, leaf-1,")
    blue = {key: None for key in rules() if "|RW_blue" in key}
    assert unchecked(blue)[0].startswith("on leaf-1,")


def test_default_deny_is_proved_by_content_and_not_by_name():
    held = example()[1][LEAF]["ACL_RULE"]
    renamed = {f"ACL_RULE|{n.partition('|')[0]}|r{i}": held[n] for i, n in enumerate(held)}
    assert proof(dict.fromkeys(rules()) | renamed).findings == []


def test_a_drop_in_one_table_makes_up_for_another():
    ports = [f"Ethernet{n}" for n in (0, 4, 8, 12)]
    unguarded = dict.fromkeys(rules(IP_PROTOCOL="47", IP_TYPE="IPV4ANY"))
    guard = site("", DROP | {"IP_PROTOCOL": "47"}) | {
        "ACL_TABLE|SITE": {"type": "L3", "ports": ports}
    }
    assert proof(unguarded | guard).findings == []


def test_a_rule_that_only_state_db_shows_proves_nothing():
    status = {
        name: dict.fromkeys([*config["ACL_TABLE"], *config["ACL_RULE"]], "Active")
        for name, config in example()[1].items()
    }
    assert proof({}, status=status).findings == []
    status[LEAF]["RW_ISOLATE|FROM_APPL_DB"] = "Active"
    assert [f.kind for f in proof({}, status=status).findings] == ["UnknownRule"]


@pytest.mark.parametrize("name", ["no watchdog", "a lossless queue with a lossy profile"])
def test_a_sites_own_choice_of_qos_is_only_a_warning(name):
    found = proof(CASES[name].fault, qos="Adopt", tuning="Disabled")
    assert (found.findings, {w.kind for w in found.warnings}) == ([], {CASES[name].kind})


@pytest.mark.parametrize(
    "edits", [route("10.128.0.2/31", nexthop=SPINE), CASES["a route map that denies"].fault]
)
def test_a_sites_own_routing_between_switches_is_stated(edits):
    found = proof(edits, underlay="External")
    assert found.findings == []
    assert len(found.exceptions) == len(proof({}, underlay="External").exceptions) + 1
    assert proof(edits).findings
