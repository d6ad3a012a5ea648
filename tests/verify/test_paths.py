"""Equal paths, reachability and buffer cycles, each with a planted fault."""

from dataclasses import replace

import pytest

from railwright.cli.shared.proof_output import show_proof
from tests.verify.networks import Net, beyond_the_usual, kinds, said, sites, three_tiers, two_tiers

CLOS = two_tiers(layout={})
UPLINKS = "Ethernet4, Ethernet8, Ethernet12, Ethernet16"
SESSION = "default|10.64.0.1"


@pytest.mark.parametrize(
    "build",
    [
        two_tiers,
        three_tiers,
        lambda: Net().host("l0", "n0").host("l0", "n1"),
        lambda: sites("abcd", "ab ac ad bc bd cd"),
        lambda: two_tiers(but={(f"l{n}", "s0"): 1 for n in range(3)}),
        lambda: two_tiers().storage("ls").mesh("ls", "s0", 1),
    ],
    ids=["two tiers", "three", "one switch", "a mesh of sites", "in proportion", "storage"],
)
def test_a_healthy_fabric_has_no_findings(build):
    proof = build().verify(layout={"rails": "Aligned"})
    assert proof.findings + proof.warnings == []
    storage = "external peers are trusted, and can send to any host: storage"
    assert beyond_the_usual(proof) == [storage] * ("ls" in build().specs)


@pytest.mark.parametrize(
    ("build", "but", "start"),
    [
        (two_tiers, {("l0", "s0"): 1}, "s0 Ethernet0: it has 400G onward to l0, where s1 has 800G"),
        (
            two_tiers,
            {("l0", "s0"): 0},
            "s0 Ethernet8, Ethernet12: it has 0G onward to l0, where s1",
        ),
        (three_tiers, {("sb0", "t00"): 0}, "t00 Ethernet4: it has 0G onward to sb0 and so to lb0"),
        (three_tiers, {("sb0", "t00"): 2}, "t01 Ethernet4: it has 400G onward to sb0 and so to"),
        (three_tiers, {("lb0", "sb0"): 0}, "sb0 Ethernet0: it has 0G onward to lb0, where sb1"),
    ],
)
def test_one_odd_link_is_one_finding_and_fails_only_a_declared_layout(build, but, start):
    net = build(but=but)
    [found] = net.verify(layout={}).findings
    assert str(found).startswith(f"UnequalPaths: {start}")
    undeclared = net.verify()
    assert (undeclared.findings, found in undeclared.warnings) == ([], True)


def test_two_odd_links_are_two_findings():
    proof = three_tiers(but={("lb0", "sb0"): 0, ("sa1", "t11"): 0}, layout={}).verify()
    assert [finding.switch for finding in proof.findings] == ["sb0", "t11"]


def test_a_spine_with_no_uplinks_is_blamed_and_not_its_counterpart_in_another_pod():
    [found] = three_tiers(but={("sb0", "t00"): 0, ("sb0", "t01"): 0}, layout={}).verify().findings
    assert (found.switch, found.remedy) == ("sb0", "cable it toward la0 as sb1 is")


def test_a_link_between_leaves_that_draws_traffic_off_their_uplinks_is_named():
    [found] = two_tiers(layout={}).link("l0", "l1").verify().findings
    assert found.message == (
        "all its traffic to l0 takes the 400G that joins them, and none its 1,600G of uplinks"
    )


def test_links_out_of_proportion_to_what_lies_beyond_are_named():
    uneven = three_tiers(but={(f"la{n}", "sa0"): 2 for n in "01"}, layout={})
    [found] = uneven.verify().findings
    assert found.message.startswith("it splits traffic over 1 link to sa1 and 2 to sa0, which have")


def test_a_slow_link_among_fast_ones_is_named_with_what_it_costs():
    slow = {"speed": "100000"}
    proof = CLOS.verify({("l0", "PORT", "Ethernet4"): slow, ("s0", "PORT", "Ethernet0"): slow})
    [found] = proof.findings
    assert found.message.endswith(
        "at 100G to l0 and at up to 400G, so they carry 200G of their 500G"
    )


@pytest.mark.parametrize(
    ("table", "name", "change", "why"),
    [
        ("PORT", "Ethernet4", {"admin_status": "down"}, "is shut"),
        ("INTERFACE", "Ethernet4|10.64.0.0/31", None, "lacks the address 10.64.0.0/31"),
        ("INTERFACE", "Ethernet4", None, "lacks the address 10.64.0.0/31"),
        ("INTERFACE", "Ethernet4", {"vrf_name": "Vrf1"}, "is in the VRF Vrf1, away from its BGP session"),
        ("BGP_NEIGHBOR", SESSION, None, "has no BGP session with 10.64.0.1"),
        ("BGP_NEIGHBOR", SESSION, {"admin_status": "down"}, "has its BGP session with 10.64.0.1 shut"),
        ("BGP_NEIGHBOR", SESSION, {"asn": "7"}, "expects AS 7 at 10.64.0.1, which is in AS 65000"),
        ("BGP_NEIGHBOR_AF", f"{SESSION}|ipv4_unicast", None, "has not activated ipv4_unicast with 10.64.0.1"),
    ],
)  # fmt: skip
def test_a_link_that_the_configuration_does_not_use_is_named_and_its_effects_are_not(
    table, name, change, why
):
    assert said(CLOS.verify({("l0", table, name): change}).findings) == [
        f"LinkUnused: l0 Ethernet4: no route uses its 400G link to s0 Ethernet0: it {why}"
    ]


def test_a_multipath_limit_on_many_leaves_is_one_finding():
    family = "BGP_GLOBALS_AF", "default|ipv4_unicast"
    [found] = CLOS.verify({(f"l{n}", *family): {"max_ebgp_paths": "3"} for n in range(3)}).findings
    assert (str(found), found.also) == (
        f"MultipathLimit: l0 {UPLINKS}: it has 4 equal next hops, and BGP installs at most 3",
        ("l1", "l2"),
    )
    assert CLOS.verify({("l0", *family): {"max_ebgp_paths": "4"}}).findings == []


def test_spines_in_different_ases_need_multipath_relax_and_allow_valleys():
    strict = {("l0", "BGP_GLOBALS", "default"): {"load_balance_mp_relax": "false"}}
    assert CLOS.verify(strict).findings == []
    proof = two_tiers(layout={}).switch("s1", asn=65001).verify(strict)
    assert said(proof.findings) == [
        f"MultipathLimit: l0 {UPLINKS}: its equal next hops are in AS 65000, 65001, "
        "and it uses only those in one AS"
    ]
    [note] = proof.warnings
    assert (note.kind, note.switch, note.also) == ("ValleyPossible", "l0", ("l1", "l2"))


def test_pods_that_share_an_as_cannot_reach_each_other_unless_they_allow_it():
    net = three_tiers().switch("sb0", asn=65000).switch("sb1", asn=65000)
    [found] = net.verify().findings
    assert found.message == (
        "it has no route to la0: sb0 refuses it, as it has already been through AS 65000"
    )
    allowing = {
        (spine, "BGP_NEIGHBOR_AF", name): {"allow_as_in": "true"}
        for spine in ("sa0", "sa1", "sb0", "sb1")
        for name in net.configs[spine]["BGP_NEIGHBOR_AF"]
    }
    proof = net.verify(allowing)
    assert (proof.findings, kinds(proof.warnings)) == ([], ["ValleyPossible"])


def test_a_leaf_with_every_uplink_shut_fails_any_fabric():
    shut = {("l0", "PORT", port): {"admin_status": "down"} for port in UPLINKS.split(", ")}
    assert said(CLOS.verify(shut, layout=None, underlay="External").findings) == [
        f"Unreachable: l0 {UPLINKS}: it has no route to l1: every link that joins them is out "
        "of use, as l0 Ethernet4 is shut"
    ]


def test_leaves_that_run_no_bgp_are_one_finding():
    [found] = CLOS.verify({(n, "BGP_GLOBALS", "default"): None for n in ("l1", "l2")}).findings
    assert (found.kind, found.switch, found.also) == ("Unreachable", "l1", ("l2",))
    assert found.message.endswith("l1 Ethernet4 has no AS, so it runs no BGP")


def test_a_leaf_of_storage_must_advertise_it():
    net = two_tiers().storage("ls").mesh("ls", "s0 s1")
    [found] = net.verify(
        {("ls", "ROUTE_REDISTRIBUTE", "default|connected|bgp|ipv4"): None}
    ).findings
    assert (found.kind, found.switch) == ("Unreachable", "ls")


def test_a_leaf_in_maintenance_may_have_its_uplinks_shut():
    shut = {("l0", "PORT", port): {"admin_status": "down"} for port in UPLINKS.split(", ")}
    proof = two_tiers(layout={}).switch("l0", state="Maintenance").verify(shut)
    assert (proof.findings, kinds(proof.warnings)) == ([], ["Unreachable"])


def test_a_leaf_that_advertises_no_hosts_is_named():
    proof = CLOS.verify({("l1", "ROUTE_REDISTRIBUTE", "default|connected|bgp|ipv4"): None})
    assert [(f.kind, f.switch) for f in proof.findings] == [("Unreachable", "l1")]


@pytest.mark.parametrize("add", [lambda net: net.leaves("lx"), lambda net: net.storage("lx")])
def test_a_leaf_with_no_uplink_fails_unless_its_uplinks_may_be_undeclared(add):
    net = add(two_tiers())
    assert said(net.verify(layout={}).findings) == [
        "Unreachable: lx: it has no route to l0: no links between switches in service join them"
    ]
    adopted = net.verify(underlay="External")
    assert (adopted.findings, kinds(adopted.warnings)) == ([], ["Unreachable"])


def test_an_external_underlay_is_read_in_bgpcfgds_form_or_taken_on_trust():
    net = two_tiers(underlay="External")
    net.configs = {
        name: {table: rows for table, rows in config.items() if not table.startswith("BGP")}
        for name, config in two_tiers().render().configs.items()
    }
    unread = net.verify(layout={})
    (stated,) = beyond_the_usual(unread)
    assert unread.findings == []
    assert stated.startswith("routes are taken to be the shortest")
    stock = {
        (name, "DEVICE_METADATA", "localhost"): {
            "frr_mgmt_framework_config": "false",
            "bgp_asn": str(spec["asn"]),
        }
        for name, spec in net.specs.items()
    }
    assert beyond_the_usual(net.verify(stock, layout={})) == []
    shut = {("l0", "BGP_NEIGHBOR", "10.64.0.1"): {"admin_status": "down"}}
    assert kinds(net.verify(stock | shut, layout={}).findings) == ["LinkUnused"]


def test_planes_need_not_reach_each_other_and_the_proof_says_so(capsys):
    net = Net(layout={})
    for plane in range(2):
        net.host(f"l{plane}a", "n0").host(f"l{plane}b", "n1").mesh(
            f"l{plane}a l{plane}b", f"s{plane}"
        )
        for name in (f"l{plane}a", f"l{plane}b", f"s{plane}"):
            net.switch(name, plane=plane)
    proof = net.verify()
    assert (proof.findings, proof.warnings, proof.confines) == ([], [], ["plane"])
    show_proof(replace(proof, owners={"red": 4}))
    assert "reach each other within a plane, and no other host" in capsys.readouterr().out


@pytest.mark.parametrize("state", ["Planned", "Fenced", "Maintenance"])
def test_a_switch_out_of_service_fails_no_layout(state):
    net = three_tiers(layout={"oversubscription": {"spine": "1:1"}}).switch("t00", state=state)
    proof = net.verify()
    assert (proof.findings, kinds(proof.warnings)) == ([], ["UnequalPaths", "Oversubscribed"])


def test_a_drained_spine_is_a_last_resort():
    net = Net().leaves("l0 l1").mesh("l0 l1", "s0").switch("s0", state="Maintenance")
    assert net.verify().findings == []


def test_a_lossless_ring_is_a_cycle_until_one_link_is_lossy():
    [found] = sites("abcde", "ab bc cd de ea").verify().findings
    assert str(found) == (
        "BufferCycle: be Ethernet8: PFC can deadlock priority 3, as each link waits on the next: "
        "be Ethernet8 -> ba (for la), ba Ethernet4 -> bb (for lb), bb Ethernet8 -> bc (for lc), "
        "bc Ethernet8 -> bd (for ld), bd Ethernet8 -> be (for le)"
    )
    assert sites("abcde", "ab bc cd de ea", lossy=["cd"]).verify().findings == []


def test_routes_that_go_down_and_up_again_can_close_a_cycle():
    net = Net().leaves("l0 l1 l2")
    for n in range(3):
        net.link(f"l{n}", f"s{n}").link(f"l{n}", f"s{(n + 1) % 3}")
    assert "BufferCycle" not in kinds(net.verify().findings)
    wider = Net().leaves("l0 l1 l2 l3")
    for n in range(4):
        wider.link(f"l{n}", f"s{n}").link(f"l{n}", f"s{(n + 1) % 4}")
    [found] = wider.verify().findings
    assert (found.kind, found.message.count("->")) == ("BufferCycle", 8)


def test_a_managed_link_needs_a_session_for_each_ip_version():
    net = Net().leaves("l0 l1").link("l0", "l1")
    for number, spec in enumerate(net.specs.values()):
        spec["ports"][1]["addresses"].append(f"fd01::{number}/127")
    assert net.verify().findings == []
    (found,) = net.verify({("l0", "BGP_NEIGHBOR", "default|fd01::1"): None}).findings
    assert (found.kind, "has no BGP session with fd01::1" in found.message) == ("Unreachable", True)
