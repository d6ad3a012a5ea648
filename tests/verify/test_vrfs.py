"""Faults planted in fabrics whose tenants are kept apart by VRFs."""

from dataclasses import replace

import pytest

from railwright.configdb.facts import Interfaces
from tests.fabrics import intent, load, rendered, spec_of
from tests.verify.vrf_fabrics import (
    JOBS,
    SHARED,
    SPINE,
    STORAGE,
    A,
    B,
    assert_found,
    documents,
    evpn,
    proof,
    vrf_lite,
    with_vni,
)

SMALL = "10.200.0.0/30"
SUB = "VLAN_SUB_INTERFACE"
RED_UPLINK = f"{SUB}|Ethernet12.101"
RED_LEAK, RED_RETURN = f"STATIC_ROUTE|VrfRed|{STORAGE}", "STATIC_ROUTE|default|10.128.0.1/32"
TO_SPINE = {"nexthop": "10.64.0.1", "nexthop-vrf": "default"}


def moved(port, vrf):
    return {f"INTERFACE|{port}": {"vrf_name": vrf}}


def back(prefix, vrf, **fields):
    return {f"STATIC_ROUTE|default|{prefix}": {"nexthop-vrf": vrf, **fields}}


def imports(vrf, origin, *prefixes):
    family = {"import_vrf": origin, "import_vrf_route_map": "LEAK" if prefixes else None}
    clause = {"route_operation": "permit", "match_prefix_set": "LEAK"}
    lists = {f"PREFIX|LEAK|{n}|{p}|exact": {"action": "permit"} for n, p in enumerate(prefixes)}
    return {f"BGP_GLOBALS_AF|{vrf}|ipv4_unicast": family, "ROUTE_MAP|LEAK|1": clause, **lists}


def rules(change, **fields):
    found = vrf_lite()[1][A]["ACL_RULE"].items()
    names = [name for name, rule in found if fields.items() <= rule.items()]
    assert names
    return {f"ACL_RULE|{name}": change for name in names}


def without(*starts, switch=A):
    config = vrf_lite()[1][switch]
    keys = [f"{table}|{name}" for table, rows in config.items() for name in rows]
    return dict.fromkeys(key for key in keys if key.startswith(starts))


def retagged():
    address = f"{SUB}|Ethernet12.109|10.64.0.0/31"
    return without(RED_UPLINK) | {f"{SUB}|Ethernet12.109": {"vrf_name": "VrfRed"}, address: {}}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"prefix": None, "ipv6": True},
        {"prefix": "10.200.0.0/29"},
        {"spines": 0, "nodes": 5, "per_leaf": 5},
        {"underlay": "External"},
    ],
    ids=str,
)
def test_what_is_rendered_is_proved(options):
    found = proof(evpn() if "underlay" in options else vrf_lite(**options))
    assert [*map(str, found.findings)] == []
    assert {warning.kind for warning in found.warnings} <= {"Oversubscribed"}
    assert found.vrfs == ["VrfBlue", "VrfRed"]
    assert [line for line in found.exceptions if "static route" in line] == []


def test_a_service_may_cover_the_next_hops_that_lead_to_it():
    found = documents()
    spec_of(found, "f")["isolation"]["services"].append(
        {"name": "web", "prefixes": ["192.0.0.0/23"]}
    )
    assert [*map(str, proof((load(found), rendered(found))).findings)] == []


ON_A_LEAF = {
    "a port in another's VRF": (lambda: moved("Ethernet4", "VrfRed"), "WrongVrf", "it belongs to blue, but is in VrfRed, the VRF of red"),
    "an unowned port in a VRF": (lambda: moved("Ethernet8", "VrfRed"), "WrongVrf", "it has no owner, but is in VrfRed"),
    "a permitted port in no VRF": (lambda: moved("Ethernet0", None), "WrongVrf", "it is not in VrfRed, on which RW_ISOLATE|"),
    "a job in two VRFs": (lambda: {"VRF|VrfOld": {}} | moved("Ethernet0", "VrfOld"), "WrongVrf", "two ports of one job of red cannot reach each other"),
    "two owners in a VRF of neither": (lambda: {"VRF|VrfOld": {}} | moved("Ethernet0", "VrfOld") | moved("Ethernet4", "VrfOld"), "WrongVrf", "is in VrfOld, with leaf-0-0 Ethernet0 of red"),
    "a VRF that is not there": (lambda: {"VRF|VrfRed": None}, "MembersCut", "it names VrfRed, which the switch lacks"),
    "an undeclared port in a VRF": (lambda: {"PORT|Ethernet32": {"admin_status": "up"}} | moved("Ethernet32", "VrfRed"), "UnboundPort", "is not in the Switch"),
    "a link that joins two VRFs": (lambda: {RED_UPLINK: {"vrf_name": "VrfBlue"}}, "VrfMismatch", "Ethernet12.101 is in VrfBlue, but Ethernet0.101 of spine-0 is in VrfRed"),
    "a link that joins a VRF to the default": (lambda: {RED_UPLINK: {"vrf_name": None}}, "VrfMismatch", "is in no tenant's VRF, but"),
    "an untagged link in a VRF": (lambda: moved("Ethernet12", "VrfRed"), "VrfMismatch", "Ethernet12 is in VrfRed"),
    "another tag at one end": (retagged, "VrfMismatch", "it tags VrfRed with 109, but spine-0 Ethernet0 with 101"),
    "a leaked default route": (lambda: {"STATIC_ROUTE|VrfRed|0.0.0.0/0": TO_SPINE}, "RouteLeak", "leaks 0.0.0.0/0 out of VrfRed"),
    "a leak wider than its service": (lambda: {"STATIC_ROUTE|VrfRed|192.0.2.0/23": TO_SPINE}, "RouteLeak", "no service has all of it"),
    "a leak by an interface alone": (lambda: {"STATIC_ROUTE|VrfRed|10.128.0.4/31": {"ifname": "Ethernet8"}}, "RouteLeak", "out of VrfRed"),
    "a leak to a host": (lambda: {RED_LEAK: {"nexthop": "10.128.0.5"}}, "RouteLeak", "sends a service's traffic to a host, at Ethernet8"),
    "a leak into another's VRF": (lambda: {RED_LEAK: {"nexthop-vrf": "VrfBlue"}}, "RouteLeak", "from the VRF of red into VrfBlue"),
    "a return route to another's port": (lambda: {RED_RETURN: {"ifname": "Ethernet4", "nexthop": "10.128.0.3", "nexthop-vrf": "VrfBlue"}}, "RouteLeak", "returns 10.128.0.1/32 to Ethernet4, which does not have all of it"),
    "a return route through the wrong VRF": (lambda: {RED_RETURN: {"nexthop-vrf": "VrfBlue"}}, "RouteLeak", "to Ethernet0, which is not in VrfBlue"),
    "a return route for a shared prefix": (lambda: back(SHARED, "VrfRed", nexthop="10.64.0.1"), "RouteLeak", "another tenant's port may have that address too"),
    "a return route for every host": (lambda: back("10.128.0.0/9", "VrfRed", nexthop="10.64.0.1"), "RouteLeak", "whose ports do not have all of it"),
    "another's routes imported": (lambda: imports("VrfRed", "VrfBlue"), "RouteLeak", "so red can reach blue"),
    "all the default VRF imported": (lambda: imports("VrfRed", "default"), "RouteLeak", "imports more than the services"),
    "hosts imported with a service": (lambda: imports("VrfRed", "default", STORAGE, "10.128.0.0/9"), "RouteLeak", "imports more than the services"),
    "a shared prefix exported": (lambda: imports("default", "VrfRed"), "RouteLeak", "whose addresses another tenant has too"),
    "any source to a service": (lambda: rules({"SRC_IP": None}, PRIORITY="60"), "ForgedSource", "from another's address"),
    "a shared prefix as the source": (lambda: rules({"SRC_IP": SHARED}, SRC_IP="10.200.0.0/31"), "ForgedSource", "from another's address"),
    "no guard": (lambda: rules(None, IP_PROTOCOL="4"), "TunnelOpen", "can send IP-in-IP"),
    "no login rule": (lambda: without("ACL_RULE|RW_GNMI", "ACL_RULE|RW_OTHER"), "LoginsOpen", "can reach its gNMI"),
    "BGP with a host in its VRF": (lambda: {"BGP_NEIGHBOR|VrfRed|10.200.0.1": {"asn": "1"}}, "HostPeering", "lets a host peer"),
    "a VNI that Railwright does not render": (lambda: {"VRF|VrfRed": {"vni": "7"}}, "Unmodelled", "its vni is not 0"),
    "no leak": (lambda: {RED_LEAK: None}, "ServiceCut", "VrfRed has no route to its service"),
    "a leak that leads nowhere": (lambda: {RED_LEAK: {"nexthop": "198.51.100.1"}}, "ServiceCut", "which no other switch advertises"),
    "a leak that discards": (lambda: {RED_LEAK: {"blackhole": "true"}}, "ServiceCut", "VrfRed has no route to its service"),
    "a return route to no host": (lambda: {RED_RETURN: {"ifname": None, "nexthop": "10.64.0.1"}}, "ServiceCut", "no route returns"),
    "no return route": (lambda: {RED_RETURN: None}, "ServiceCut", "no route returns its services' replies to 10.128.0.1/32"),
    "a return route kept local": (lambda: {"BGP_GLOBALS_AF_NETWORK|default|ipv4_unicast|10.200.0.1/32": None}, "ServiceCut", "no network statement"),
    "hosts not advertised": (lambda: without("ROUTE_REDISTRIBUTE|VrfRed"), "Unreachable", "hosts of VrfRed"),
    "no session in a VRF": (lambda: without("BGP_NEIGHBOR|VrfRed"), "Unreachable", "in VrfRed, it has no route to"),
    "no BGP in a VRF": (lambda: without("BGP_GLOBALS|VrfRed"), "Unreachable", "has no AS"),
    "no sub-interfaces": (lambda: without(RED_UPLINK, f"{SUB}|Ethernet16.101"), "Unreachable", "has no interface in VrfRed"),
}  # fmt: skip


@pytest.mark.parametrize("name", ON_A_LEAF)
def test_a_fault_is_found_with_its_remedy(name):
    edits, kind, words = ON_A_LEAF[name]
    findings = proof(vrf_lite(), {A: edits()}).findings
    # Of two leaves that cannot reach each other, either may be named.
    assert_found(findings, kind, B if kind == "Unreachable" and "hosts" not in words else A, words)


@pytest.mark.parametrize(
    ("change", "kind"), [(None, "MembersCut"), ({"DST_IP": "10.0.0.0/8"}, "OverWidePermit")]
)
def test_the_permit_must_cover_the_members_and_stay_within_the_protected_prefixes(change, kind):
    edits = rules(change, PRIORITY="800", IN_PORTS="Ethernet0")
    assert [(f.kind, f.ports) for f in proof(vrf_lite(), {A: edits}).findings] == [
        (kind, ("Ethernet0",))
    ]


@pytest.mark.parametrize(
    ("edits", "kind", "words"),
    [
        (lambda: without(RED_UPLINK), "LinkUnused", "has no interface in VrfRed"),
        (lambda: {RED_UPLINK: {"admin_status": "down"}}, "LinkUnused", "has Ethernet12.101 shut"),
        (lambda: without(f"{RED_UPLINK}|"), "LinkUnused", "has no IPv4 address on Ethernet12.101"),
        (lambda: {"BGP_NEIGHBOR|VrfRed|10.64.0.1": {"asn": "64000"}}, "LinkUnused", "expects AS 64000"),
        (lambda: {"BGP_GLOBALS_AF|VrfRed|ipv4_unicast": {"max_ebgp_paths": "1"}}, "MultipathLimit", "in VrfRed, it has 2"),
    ],
)  # fmt: skip
def test_a_vrf_with_fewer_paths_is_a_warning(edits, kind, words):
    found = proof(vrf_lite(), {A: edits()})
    assert found.findings == []
    assert_found(found.warnings, kind, A, words)


def test_a_link_that_is_shut_is_reported_once_for_all_vrfs():
    found = proof(vrf_lite(), {A: {"PORT|Ethernet12": {"admin_status": "down"}}})
    assert [w.kind for w in found.warnings if w.kind != "Oversubscribed"] == ["LinkUnused"]


def test_ipv6_over_a_sub_interface_needs_global_next_hops():
    found = documents(None, ipv6=True)
    for spec in (document["spec"] for document in found if document["kind"] == "Switch"):
        for port in (port for port in spec["ports"] if "switch" in port["peer"]):
            last = port["addresses"][0].removesuffix("/31").rpartition(".")[2]
            port["addresses"].append(f"fd01::{int(last):x}/127")
    fabric = load(found), rendered(found)
    assert proof(fabric).findings == []
    edits = {"BGP_NEIGHBOR_AF|VrfRed|fd01::1|ipv6_unicast": {"route_map_in": None}}
    assert_found(proof(fabric, {A: edits}).findings, "Unreachable", A, "link-local next hops")


def test_an_address_that_two_tenants_have_at_once_reaches_no_service():
    jobs = [intent("red/a", [0, 3]), intent("blue/b", [2, 5])]
    found = documents(SMALL, jobs=jobs)
    _, configs = fabric = load(found), rendered(found)
    assert {"Ethernet0|10.200.0.0/31", "Ethernet8|10.200.0.0/31"} <= configs[A]["INTERFACE"].keys()
    assert proof(fabric).findings == []
    edits = back("10.200.0.1/32", "VrfBlue", ifname="Ethernet8", nexthop="10.200.0.1")
    assert_found(proof(fabric, {A: edits}).findings, "RouteLeak", A, "may have that address too")


def test_a_tenants_neighbour_entry_for_anothers_address_diverts_nothing():
    heard = {A: [("Ethernet0", "10.128.0.3"), ("Ethernet0", "10.200.0.3")], B: []}
    assert proof(vrf_lite(), neighbours=heard).findings == []
    heard[A].append(("Ethernet0", "10.128.0.7"))
    assert [f.kind for f in proof(vrf_lite(), neighbours=heard).findings] == ["NeighbourLingers"]


BY_THE_SITE = {
    "one VNI for two VRFs": (A, {"VRF|VrfBlue": {"vni": "5101"}}, "VrfMismatch", "VrfBlue has VNI 5101, as VrfRed has on"),
    "VNIs swapped on a leaf": (A, with_vni("VrfRed", 102) | with_vni("VrfBlue", 101), "VrfMismatch", "so EVPN joins them"),
    "another VNI on a leaf": (A, with_vni("VrfRed", 109), "VrfMismatch", "VrfRed has VNI 5109, but 5101 on"),
    "no VNI on a leaf": (A, {"VRF|VrfRed": {"vni": None}}, "VrfMismatch", "VrfRed has no VNI"),
    "a VNI's VLAN in another VRF": (A, {"VLAN_INTERFACE|Vlan101": {"vrf_name": "VrfBlue"}}, "VrfMismatch", "delivers VNI 5101 of VrfRed to Vlan101"),
    "a stretched VLAN": (A, {"VXLAN_TUNNEL_MAP|vtep|l2": {"vlan": "Vlan9", "vni": "9"}}, "Unmodelled", "it bridges Vlan9"),
    "a port in a VNI's VLAN": (A, {"VLAN_MEMBER|Vlan101|Ethernet32": {}}, "Unmodelled", "it bridges Vlan101"),
    "a static tunnel": (A, {"VXLAN_TUNNEL|vtep": {"dst_ip": "10.9.9.9"}}, "Unmodelled", "it has dst_ip"),
    "a default route leaked on a spine": (SPINE, {"STATIC_ROUTE|VrfRed|0.0.0.0/0": {"nexthop": "192.0.2.9", "nexthop-vrf": "default"}}, "RouteLeak", "leaks 0.0.0.0/0"),
}  # fmt: skip


@pytest.mark.parametrize("name", BY_THE_SITE)
def test_a_fault_in_the_sites_evpn_tables_is_found(name):
    switch, edits, kind, words = BY_THE_SITE[name]
    assert_found(proof(evpn(), {switch: edits}).findings, kind, switch, words)


def test_a_site_may_import_its_services_and_keep_them_in_a_vrf():
    store = {"VRF|VrfStore": {}} | moved("Ethernet64", "VrfStore")
    edits = store | imports("VrfRed", "VrfStore", "192.0.2.0/25")
    edits |= {
        f"STATIC_ROUTE|VrfBlue|{STORAGE}": {"ifname": "Ethernet64", "nexthop-vrf": "VrfStore"}
    }
    assert proof(evpn(), {SPINE: edits}).findings == []


def test_only_an_external_underlay_is_taken_on_trust():
    apart, carried, served = proof(evpn()).on_trust
    assert "keep VrfBlue, VrfRed apart between the leaves" in apart
    assert "carry each VRF to every leaf" in carried
    assert "leak only the services" in served
    assert proof(vrf_lite()).on_trust == []


def test_no_return_route_may_lead_from_a_prefix_that_a_tenant_uses_outside_its_vrf():
    by_address = documents(None, "Acl", [intent("red/a", [0])])
    spec_of(by_address, "red")["fabrics"][0]["prefixes"] = [SHARED]
    in_vrfs = documents(jobs=[intent("blue/b", [4])])
    inputs = load([*in_vrfs, intent("red/a", [0])])
    findings = proof((inputs, rendered(in_vrfs) | {A: rendered(by_address)[A]})).findings
    assert_found(findings, "RouteLeak", B, "from the prefix of red, which has ports in no VRF")


def live(**changes):
    """Each change gives some interfaces of the first leaf another value, or with None removes it."""
    states = {name: Interfaces.at_rest(config) for name, config in vrf_lite()[1].items()}
    for field, values in changes.items():
        merged = values and {k: v for k, v in (getattr(states[A], field) | values).items() if v}
        states[A] = replace(states[A], **{field: merged})
    return proof(vrf_lite(), states=states)


@pytest.mark.parametrize(
    ("changes", "port", "words"),
    [
        ({"vrfs": {"Ethernet4": "VrfRed"}}, "Ethernet4", "in VrfBlue, but STATE_DB has it in VrfRed"),
        ({"vrfs": {"Ethernet8": "VrfRed"}}, "Ethernet8", "in default, but STATE_DB has it in VrfRed"),
        ({"routers": {"Ethernet4": "VrfRed"}}, "Ethernet4", "the ASIC has it in the router of VrfRed"),
        ({"routers": {"Ethernet0": "default"}}, "Ethernet0", "the ASIC has it in the router of default"),
        ({"routers": {"Ethernet8": "VrfBlue"}}, "Ethernet8", "the ASIC has it in the router of VrfBlue"),
        ({"routers": {"Ethernet0": "oid:0x9"}}, "Ethernet0", "in another router than"),
        ({"routers": {"Ethernet0": None}}, "Ethernet0", "the ASIC has no such interface"),
    ],
)  # fmt: skip
def test_an_interface_that_forwards_in_another_vrf_than_config_db_says(changes, port, words):
    (finding,) = live(**changes).findings
    assert_found([finding], "VrfNotApplied", A, words)
    assert finding.ports == (port,)


def test_files_say_that_the_asic_is_not_checked_and_a_live_switch_must_show_it():
    def is_stated(found):
        return any("SONiC ignores an edit of vrf_name" in line for line in found.exceptions)

    assert (is_stated(proof(vrf_lite())), is_stated(live()), live().findings) == (True, False, [])
    assert_found(live(routers=None).findings, "VrfsUnread", A, "did not show")


def test_vrfs_are_proved_from_the_switches_whatever_the_back_end():
    inputs, configs = load(documents(None, "Acl", JOBS)), vrf_lite(prefix=None)[1]
    found = proof((inputs, configs))
    assert (found.findings, found.vrfs) == ([], ["VrfBlue", "VrfRed"])
    assert (
        "red keeps 2 ports in VrfRed, apart from any that it has in the default VRF"
        in found.exceptions
    )
    findings = proof((inputs, configs), {B: moved("Ethernet4", "VrfRed")}).findings
    assert_found(findings, "NotRouted", B, "is in VrfRed, with leaf-0-0 Ethernet0 of red")
    findings = proof((inputs, configs), {SPINE: imports("VrfRed", "VrfBlue")}).findings
    assert_found(findings, "RouteLeak", SPINE, "so red can reach blue")
