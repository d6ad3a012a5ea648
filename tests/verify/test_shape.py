"""Oversubscription, rails and scale-up domains, and how `verify` shows them."""

import json

import pytest
from typer.testing import CliRunner

from railwright.cli.main import app
from railwright.cli.shared.config_folder import write_folder
from tests.fabrics import write
from tests.verify.networks import Net, kinds, said, sites, three_tiers


def crowded(**fabric):
    """Two leaves, with three hosts to each uplink."""
    net = Net(**fabric)
    for node in range(6):
        net.host(f"l{node // 3}", f"n{node}")
    return net.mesh("l0 l1", "s0")


def rails(*, spines, swapped=False, **fabric):
    """Two rails of two leaves each. Swapped, n0 has each NIC on the other's leaf."""
    net = Net(**fabric)
    for node in range(6):
        for rail in range(2):
            net.host(f"l{rail ^ (swapped and node == 0)}{node // 3}", f"n{node}", rail)
    for rail, spine in enumerate(spines):
        net.mesh(f"l{rail}0 l{rail}1", spine, 3)
    return net


def test_each_tier_is_measured_at_its_worst_switch():
    ratios = three_tiers().host("lb1", "extra").verify().shape.ratios
    assert [(r.role, r.switch, str(r)) for r in ratios] == [
        ("Leaf", "lb1", "1:1"),
        ("Spine", "sa0", "1:1"),
    ]


def test_a_ratio_fails_only_beyond_a_declared_limit():
    net = crowded()
    assert (net.verify().findings, kinds(net.verify().warnings)) == ([], ["Oversubscribed"])
    allowed = net.verify(layout={"oversubscription": {"leaf": "3:1"}})
    assert allowed.findings + allowed.warnings == []
    [found] = net.verify(layout={"oversubscription": {"leaf": "3:2"}}).findings
    assert (str(found), found.also) == (
        "Oversubscribed: l0 Ethernet12: it has 1,200G down and 400G up, which is 3:1, "
        "and the layout allows 3:2",
        ("l1",),
    )
    assert found.remedy.startswith("add 400G of uplinks")


def test_a_borders_links_up_are_those_to_other_sites():
    net = sites("ab", "ab").link("la", "ba")
    assert net.verify().warnings == []
    [found] = net.verify(layout={"oversubscription": {"border": "1:1"}}).findings
    assert str(found).startswith("Oversubscribed: ba Ethernet4: it has 800G down and 400G up")


def test_swapped_cables_fail_only_where_rails_are_declared_aligned():
    net = rails(spines=["s0", "s0"], swapped=True)
    [found] = net.verify(layout={"rails": "Aligned"}).findings
    assert (str(found), found.also) == (
        "RailMisaligned: l10 Ethernet0: it serves rail 1 on 2 ports and others on 1, "
        "such as n0 nic0 of rail 0",
        ("l00",),
    )
    undeclared, mixed = net.verify(), net.verify(layout={"rails": "Mixed"})
    assert (undeclared.findings, undeclared.warnings) == ([], [found])
    assert (mixed.findings + mixed.warnings, mixed.shape.aligned_leaves) == ([], 2)


def test_swapped_cables_fail_where_no_route_joins_the_rails():
    same = {"isolation": {"rails": "Same"}}
    healthy = rails(spines=["s0", "s1"], **same).verify()
    assert (healthy.findings + healthy.warnings, healthy.confines) == ([], ["rail"])
    [found] = rails(spines=["s0", "s1"], swapped=True, **same).verify().findings
    assert found.kind == "RailMisaligned"
    assert found.message.endswith("which has no route to the rest of that rail")


def test_a_rail_only_fabric_that_permits_any_rail_is_told_to_say_so():
    proof = rails(spines=["s0", "s1"]).verify()
    [warning] = proof.warnings
    assert (proof.findings, warning.kind) == ([], "Unreachable")
    assert warning.remedy.endswith("isolation.rails to Same")


def test_aligned_rails_need_every_host_to_name_one():
    proof = Net(layout={"rails": "Aligned"}).host("l0", "n0", None).verify()
    assert [finding.remedy for finding in proof.findings] == ["add peer.rail"]


def racks(last_leaf="lb1", last_domain="b"):
    """Racks a and b, each of three nodes and two planes. The last port may be elsewhere."""
    net = Net(layout={"purpose": "ScaleUp"})
    ports = [(f"l{r}{p}", f"{r}{n}", r) for r in "ab" for n in range(3) for p in (0, 0, 1)]
    for leaf, node, domain in [*ports[:-1], (last_leaf, "b2", last_domain)]:
        net.host(leaf, node, domain=domain).switch(leaf, plane=int(leaf[2]))
    return net.verify()


def test_each_scale_up_domain_is_one_hop_and_needs_no_other():
    proof = racks()
    assert (proof.findings + proof.warnings, proof.shape.domains) == ([], 2)
    assert said(racks(last_leaf="la1").findings) == [
        "DomainSplit: la1 Ethernet12: domain b is not one hop across in plane 1: "
        "it has 2 ports on lb1, and more on la1"
    ]
    assert said(racks(last_domain="a").findings) == [
        "DomainMismatch: lb1 Ethernet8: it puts b2 in domain a, but 2 other ports put it in b"
    ]


def test_the_asics_of_a_chassis_are_one_node():
    net = Net(layout={}).leaves("l0 l1 l2").link("l0", "s0").link("l1", "s1").mesh("l2", "s0 s1")
    net.switch("s0", asn=65000).switch("s1", asn=65000)
    assert "Unreachable" in kinds(net.verify().findings)
    proof = net.verify(chassis={"l0": "c", "l1": "c"})
    assert proof.findings + proof.warnings == []
    assert [(ratio.switch, str(ratio)) for ratio in proof.shape.ratios] == [("c", "1:1")]


def test_a_chassis_has_a_multipath_limit_for_each_asic():
    net = Net(layout={}).leaves("l0 l1 l2").mesh("l0 l1 l2", "s0", 2)
    chassis = {"l0": "c", "l1": "c"}
    for most, expected in (("2", []), ("1", ["MultipathLimit"])):
        limit = {("l1", "BGP_GLOBALS_AF", "default|ipv4_unicast"): {"max_ebgp_paths": most}}
        assert kinds(net.verify(limit, chassis).findings) == expected


@pytest.mark.parametrize(("limit", "status"), [(None, 0), ("1:1", 1)])
def test_the_command_shows_the_shape_and_fails_only_against_a_layout(tmp_path, limit, status):
    net = crowded(**{"layout": {"oversubscription": {"leaf": limit}}} if limit else {}).render()
    write_folder(tmp_path / "now", net.configs.items())
    command = [
        "verify",
        "-f",
        str(write(tmp_path / "f.yaml", net.documents)),
        "--current",
        str(tmp_path / "now"),
    ]
    text = CliRunner().invoke(app, command)
    assert text.exit_code == status
    assert "Oversubscription, at worst: Leaf 3:1" in text.stdout
    assert "  Likewise on l1.\n  To fix it, add 800G of uplinks" in text.stdout
    assert ("Warning: Oversubscribed" in text.stdout) == (status == 0)
    document = json.loads(CliRunner().invoke(app, [*command, "-o", "json"]).stdout)
    assert (len(document["findings"]), len(document["warnings"])) == (status, 1 - status)
    assert document["ratios"] == [
        {"fabric": "f", "role": "Leaf", "ratio": "3:1", "limit": limit, "switch": "l0", "downGbps": 1200, "upGbps": 400}
    ]  # fmt: skip
