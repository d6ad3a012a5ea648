"""Port channels, VLANs, sub-interfaces and unnumbered links: as rendered, and with faults."""

from functools import cache

import pytest

from railwright.topology.claims import Claim
from railwright.verify.proof import verify
from tests.fabrics import (
    FORMS,
    clos,
    intent,
    load,
    rendered,
    spec_of,
    unnumbered,
    uplink_channels,
)
from tests.planner.samples import with_prefixes, with_vrfs
from tests.verify.vrf_fabrics import SPINE, A, B, assert_found, proof

JOBS = [intent("red/a", [0, 1, 4, 5]), intent("blue/b", [2, 3])]
PREFIX = "10.200.0.0/16"
UP, DOWN = {"admin_status": "up"}, {"admin_status": "down"}


@cache
def fabric(form, dress=lambda documents, **_: documents, **options):
    """Each leaf has four nodes, and then Ethernet16 to spine-0 and Ethernet20 to spine-1."""
    documents = dress(FORMS[form](clos(8, 1, 4, spines=2, **options)), red=PREFIX) + JOBS
    return load(documents), rendered(documents)


@pytest.mark.parametrize("form", FORMS)
def test_what_is_rendered_is_proved(form):
    found = proof(fabric(form, ipv6=form != "tagged uplinks"))
    assert [*map(str, found.findings)] == []
    assert {warning.kind for warning in found.warnings} <= {"Oversubscribed"}


@pytest.mark.parametrize(
    ("form", "dress"),
    [
        ("uplink channels", with_prefixes),  # With ACLs, only a routed host port takes a prefix.
        ("uplink channels", with_vrfs),
        ("channels in VLANs", with_vrfs),
        ("tagged channels", with_vrfs),
    ],
)
def test_so_it_is_with_a_prefix_or_in_vrfs(form, dress):
    assert [*map(str, proof(fabric(form, dress)).findings)] == []


def member(group, port):
    table = "VLAN_MEMBER" if group.startswith("Vlan") else "PORTCHANNEL_MEMBER"
    return f"{table}|{group}|{port}"


SPARE = {"PORT|Ethernet64": UP}
BOUND = "ACL_TABLE|RW_ISOLATE"
HOSTS = {
    "an undeclared member of a VLAN": ("host VLANs", SPARE | {member("Vlan10", "Ethernet64"): {}}, "UnboundPort", "it is in Vlan10, is not in the Switch"),
    "an undeclared member of a port channel": ("host channels", SPARE | {member("PortChannel1", "Ethernet64"): {}}, "UnboundPort", "it is in PortChannel1, is not in the Switch"),
    "a host in a second VLAN": ("host VLANs", {member("Vlan10", "Ethernet8"): {"tagging_mode": "tagged"}}, "NotRouted", "it is a member of Vlan10"),
    "a host out of its VLAN": ("host VLANs", {member("Vlan10", "Ethernet0"): None}, "NotRouted", "it does not carry Vlan10"),
    "a host's VLAN on an uplink": ("host VLANs", {member("Vlan10", "Ethernet16"): {"tagging_mode": "tagged"}}, "SharedInterface", "Vlan10 joins these hosts to Ethernet16"),
    "a host in another's port channel": ("host channels", {member("PortChannel3", "Ethernet8"): None, member("PortChannel1", "Ethernet8"): {}}, "NotRouted", "it is a member of PortChannel1"),
    "a host out of its port channel": ("host channels", {member("PortChannel1", "Ethernet0"): None}, "NotRouted", "it is not in PortChannel1"),
    "a second sub-interface": ("tagged hosts", {"VLAN_SUB_INTERFACE|Ethernet0.7": UP}, "NotRouted", "it carries Ethernet0.7"),
    "one on a port channel": ("host channels", {"VLAN_SUB_INTERFACE|Po1.7": {"vlan": "7"}}, "NotRouted", "it carries Po1.7"),
    "a short name with no tag": ("tagged channels", {"VLAN_SUB_INTERFACE|Po1.100": {"vlan": None}}, "NotRouted", "it does not carry Po1.100"),
    "a routed parent": ("tagged hosts", {"INTERFACE|Ethernet0": {}, "INTERFACE|Ethernet0|10.130.0.0/31": {}}, "NotRouted", "Ethernet0 is routed as well as Ethernet0.100"),
    "a small MTU on a port channel": ("host channels", {"PORTCHANNEL|PortChannel1": {"mtu": "1500"}}, "MtuMismatch", "its MTU of 1500"),
    "a small MTU on a VLAN": ("host VLANs", {"VLAN|Vlan10": {"mtu": "1500"}}, "MtuMismatch", "its MTU of 1500"),
    "a member that is lossy": ("host channels", {"PORT_QOS_MAP|Ethernet256": {"pfc_enable": "4"}}, "LossyClass", "class rdma is lossy"),
    "BGP with a VLAN's hosts": ("host VLANs", {"BGP_NEIGHBOR|default|Vlan10": {"peer_type": "external"}}, "HostPeering", "lets a host peer"),
    "a port channel's MTU at one end": ("uplink channels", {"PORTCHANNEL|PortChannel5": {"mtu": "9000"}}, "MtuMismatch", "has MTU 9000"),
}  # fmt: skip


@pytest.mark.parametrize("name", HOSTS)
def test_a_fault_is_found_with_its_remedy(name):
    form, edits, kind, words = HOSTS[name]
    assert_found(proof(fabric(form), {A: edits}).findings, kind, A, words)


@pytest.mark.parametrize(
    ("form", "edits", "kind", "ports"),
    [
        ("host channels", {BOUND: {"ports": ["PortChannel2", "PortChannel3", "PortChannel4"]}}, "UnboundPort", ("Ethernet0", "Ethernet256")),
        ("host channels", {"PORTCHANNEL|PortChannel1": DOWN}, "MembersCut", ("Ethernet0", "Ethernet256")),
        ("tagged hosts", {"VLAN_SUB_INTERFACE|Ethernet0.100": DOWN}, "MembersCut", ("Ethernet0",)),
        ("host VLANs", {"VLAN_INTERFACE|Vlan10|10.129.1.1/24": {}}, "AddressMismatch", ("Ethernet0", "Ethernet4")),
    ],
)  # fmt: skip
def test_a_fault_of_an_interface_names_all_its_ports(form, edits, kind, ports):
    assert [(f.kind, f.ports) for f in proof(fabric(form), {A: edits}).findings] == [(kind, ports)]


def test_a_table_that_sonic_cannot_bind_to_a_port_channel_drops_nothing():
    channels = fabric("host channels")
    table = channels[1][A]["ACL_TABLE"]["RW_ISOLATE"]
    for edits in (
        {BOUND: {"ports": [*table["ports"], "Ethernet0"]}},
        {f"ACL_TABLE_TYPE|{table['type']}": {"BIND_POINTS": ["PORT"]}},
    ):
        assert "MissingDrop" in {finding.kind for finding in proof(channels, {A: edits}).findings}


def test_a_parent_outside_its_sub_interfaces_vrf_is_a_way_out():
    edits = {"PORTCHANNEL_INTERFACE|PortChannel1": {}}
    findings = proof(fabric("tagged channels", with_vrfs), {A: edits}).findings
    assert_found(findings, "NotRouted", A, "PortChannel1 is routed as well as Po1.100")
    assert proof(fabric("tagged channels"), {A: edits}).findings == []


@pytest.mark.parametrize("other", [None, "blue"])
def test_a_vlan_is_proved_only_while_it_has_one_owner_or_none(other):
    inputs, configs = fabric("host VLANs")
    topology, claims = inputs.topologies["f"], inputs.claims["f"]
    assert any(
        "on leaf-1-0, unowned hosts of one VLAN" in e for e in proof((inputs, configs)).exceptions
    )
    last = frozenset(topology.nodes["n5"])
    claims = claims | {"red/a": Claim("red", claims["red/a"].ports - last)}
    claims |= {"c": Claim(other, last)} if other else {}
    findings = verify(topology, claims, configs).findings
    assert_found(findings, "SharedInterface", B, f"has ports of {other or 'no owner'}, red")


def test_a_neighbour_entry_on_a_vlan_is_checked_against_its_subnet():
    def found(address):
        heard = {A: [("Vlan10", address)], B: []}
        return [(f.kind, f.ports) for f in proof(fabric("host VLANs"), neighbours=heard).findings]

    assert found("10.129.0.7") == []
    assert found("10.129.1.7") == [("NeighbourLingers", ("Ethernet0", "Ethernet4"))]


SESSION, FAMILY = "BGP_NEIGHBOR|default|Ethernet16", "BGP_NEIGHBOR_AF|default|Ethernet16"
LINKS = {
    "no session": ("unnumbered", {SESSION: None}, "LinkUnused", "has no BGP session with Ethernet16"),
    "no link-local neighbours": ("unnumbered", {"INTERFACE|Ethernet16": {"ipv6_use_link_local_only": "disable"}}, "LinkUnused", "lacks ipv6_use_link_local_only"),
    "no remote AS": ("unnumbered", {SESSION: {"peer_type": None}}, "LinkUnused", "names neither an AS nor peer_type external"),
    "another remote AS": ("unnumbered", {SESSION: {"peer_type": None, "asn": "7"}}, "LinkUnused", "expects AS 7 at Ethernet16"),
    "IPv4 not activated": ("unnumbered", {f"{FAMILY}|ipv4_unicast": None}, "LinkUnused", "has not activated ipv4_unicast"),
    "no policy": ("unnumbered", {f"{FAMILY}|ipv4_unicast": {"filter_list_in": None}}, "LinkUnused", "has no inbound policy"),
    "a session on a member": ("unnumbered channels", {"BGP_NEIGHBOR|default|PortChannel5": None, SESSION: {"peer_type": "external"}}, "LinkUnused", "has no BGP session with PortChannel5"),
    "a member shut": ("uplink channels", {"PORT|Ethernet16": DOWN}, "LinkUnused", "no route uses its 400G link to spine-0 Ethernet0"),
    "a member left out": ("uplink channels", {member("PortChannel5", "Ethernet16"): None}, "LinkUnused", "is not in PortChannel5"),
    "too few members": ("uplink channels", {"PORTCHANNEL|PortChannel5": {"min_links": "3"}}, "LinkUnused", "fewer members up than its min_links"),
    "a sub-interface shut": ("tagged uplinks", {"VLAN_SUB_INTERFACE|Ethernet16.100": DOWN}, "LinkUnused", "has Ethernet16.100 shut"),
}  # fmt: skip


@pytest.mark.parametrize("name", LINKS)
def test_a_link_that_carries_less_than_it_should_is_named(name):
    form, edits, kind, words = LINKS[name]
    found = proof(fabric(form), {A: edits})
    assert_found([*found.findings, *found.warnings], kind, A, words)


def test_a_port_channel_is_one_next_hop_with_its_members_bandwidth():
    two_paths = {"BGP_GLOBALS_AF|default|ipv4_unicast": {"max_ebgp_paths": "2"}}
    found = proof(fabric("uplink channels"), {A: two_paths})
    assert (found.findings, found.warnings, str(found.shape.ratios[0])) == ([], [], "1:1")


def test_port_channels_of_different_widths_are_unequal_paths():
    documents = uplink_channels(clos(8, 1, 4, spines=2))
    for switch, name in ((A, "Ethernet272"), (SPINE, "Ethernet256")):
        spec = spec_of(documents, switch)
        spec["ports"] = [port for port in spec["ports"] if port["name"] != name]
    warnings = proof((load(documents), rendered(documents))).warnings
    assert_found(warnings, "UnequalPaths", A, "run at 400G to spine-0 and at up to 800G")


def test_bgpcfgd_cannot_run_an_unnumbered_session():
    inputs = load(unnumbered(clos(8, 1, 4, spines=2, underlay="External")) + JOBS)
    configs = fabric("unnumbered")[1]
    assert proof((inputs, configs)).findings == []
    edits = {"DEVICE_METADATA|localhost": {"frr_mgmt_framework_config": None, "bgp_asn": "64001"}}
    found = proof((inputs, configs), {A: edits | {"BGP_GLOBALS|default": None}})
    assert_found(found.findings, "Unreachable", B, "runs bgpcfgd")


@pytest.mark.parametrize(
    ("form", "link", "match"),
    [
        ("unnumbered", "Ethernet0", {"L4_DST_PORT": "179"}),
        ("unnumbered channels", "PortChannel1", {"IP_PROTOCOL": "58", "ICMPV6_TYPE": "134"}),
    ],
)
def test_a_rule_that_keeps_an_unnumbered_session_down_is_found(form, link, match):
    drop = {"PRIORITY": "9", "PACKET_ACTION": "DROP", "SRC_IPV6": "fe80::/10", **match}
    edits = {"ACL_TABLE|SITE": {"type": "L3V6", "ports": [link]}, "ACL_RULE|SITE|1": drop}
    (finding,) = proof(fabric(form), {SPINE: edits}).findings
    assert (finding.kind, finding.cause) == ("MembersCut", "SITE|1")
