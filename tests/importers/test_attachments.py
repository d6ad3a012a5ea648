"""`import switches` on port channels, VLANs, sub-interfaces, unnumbered links and VRFs."""

import pytest

from tests.fabrics import (
    clos,
    host_channels,
    host_vlans,
    intent,
    load,
    rendered,
    spec_of,
    sub_interfaces,
    unnumbered,
    uplink_channels,
)
from tests.importers.test_switches import Imported
from tests.importers.test_wiring import Site
from tests.planner.rig import Rig
from tests.planner.vrfs.site import external, rendered_with, site_configs


def attached(topology):
    return {
        port: (spec.link, spec.routed_by, spec.unnumbered, spec.addresses, topology.far_end(port))
        for port, spec in topology.ports.items()
    }


@pytest.mark.parametrize(
    "forms",
    [
        [unnumbered, host_vlans],
        [uplink_channels, host_channels],
        [uplink_channels, unnumbered, host_channels, host_vlans],
        [uplink_channels, host_channels, sub_interfaces, lambda d: sub_interfaces(d, "switch")],
    ],
)
def test_a_rendered_fabric_comes_back_and_renders_the_same(forms):
    documents = clos(4, rails=1, per_leaf=2, spines=2)
    for form in forms:
        form(documents)
    configs = rendered(documents)
    result = Imported(configs)
    assert (attached(result.topology), result.refused) == (
        attached(load(documents).topologies["f"]),
        "",
    )
    result.fabric.update(mode="Enforce", qos="Managed", underlay="Managed")
    for peer in (peer for name in configs for peer in result.peers(name).values()):
        if "node" in peer:
            peer["node"] = peer["node"].removesuffix(".invalid")
    assert rendered(result.documents, configs) == configs


def leaf():
    site = Site(a=1, b=2)
    site.host("a", "n1:eth0")
    site.link("a", "b")
    return site


def test_a_port_channel_has_the_node_that_any_member_names():
    site = leaf()
    site.host("a", form="channel")
    site.add("a", "PORT", "Ethernet3", description="gpu-2:eth1")
    assert [peer.get("node") for peer in site.imported().peers("a").values()][2:] == ["gpu-2"] * 2
    site.add("a", "PORT", "Ethernet2", description="gpu-3:eth1")
    imported = site.imported()
    assert imported.refused.count("a port channel has one far end") == 2
    assert [*imported.ports("a")] == ["Ethernet0", "Ethernet1"]


def test_trusting_one_member_trusts_its_port_channel():
    site = leaf()
    site.host("a", "nas-1:eth0", "channel")
    imported = site.imported("a:Ethernet2")
    assert [port.get("portChannel") for port in imported.ports("a").values()][2:] == [
        "PortChannel2"
    ] * 2
    assert imported.fabric["isolation"]["services"][0]["prefixes"] == ["10.1.2.0/31"]


@pytest.mark.parametrize("other", ["Ethernet1", "Ethernet3"], ids=["a trunk", "storage"])
def test_a_vlan_that_bridges_hosts_to_anything_else_is_refused(other):
    site = leaf()
    vlan = site.attach("a", "vlan", "10.7.0.1/24", "gpu-2:eth0")
    site.add("a", "PORT", "Ethernet3", lanes="3", speed="100000", description="nas-1:eth0")
    site.add("a", "VLAN_MEMBER", f"{vlan}|{other}")
    imported = site.imported("nas-1")
    assert f"Ethernet2 (gpu-2): Vlan4 also has {other}, which cannot share it" in imported.refused
    assert imported.peers("a")["Ethernet1"] == {"switch": "b", "port": "Ethernet0"}
    assert imported.fabric["isolation"]["protectedPrefixes"] == ["10.1.0.0/31"]


def test_a_session_on_a_vlan_is_kept_for_each_of_its_hosts():
    site = leaf()
    vlan = site.attach("a", "vlan", "10.7.0.1/24", "gpu-2:eth0")
    site.add("a", "PORT", "Ethernet3", lanes="3", speed="100000", description="gpu-3:eth0")
    site.add("a", "VLAN_MEMBER", f"{vlan}|Ethernet3")
    site.add("a", "BGP_PEER_RANGE", "hosts", ip_range=["10.7.0.0/24"])
    assert [port.get("bgp") for port in site.imported().ports("a").values()] == [
        None,
        None,
        True,
        True,
    ]


def in_vrfs(**vrfs):
    site = Site(a=1, b=2)
    site.link("a", "b")
    for number, (name, vrf) in enumerate(vrfs.items(), 1):
        site.host("a", name.replace("_", ":"))
        site.add("a", "INTERFACE", f"Ethernet{number}", **({"vrf_name": vrf} if vrf else {}))
    return site.imported()


def test_hosts_in_several_vrfs_get_that_back_end_and_tenants_that_keep_them_there():
    imported = in_vrfs(n1_eth0="VrfRed", n2_eth0="Vrf_blue", n3_eth0="VrfRed", n4_eth0="", n5_eth0="VrfRed", n5_eth1="Vrf_blue")  # fmt: skip
    assert imported.fabric["isolation"]["backend"] == "Vrf"
    assert spec_of(imported.documents, "red")["fabrics"] == [
        {"name": "f", "vrf": "VrfRed", "nodes": ["n1", "n3"]}
    ]
    assert {owner: vrf.name for owner, vrf in imported.topology.vrfs.items()} == {
        "blue": "Vrf_blue",
        "red": "VrfRed",
    }
    for question in (
        "is one tenant's",
        "carries each VRF",
        "n5: a node's ports",
        "team's namespaces",
    ):
        assert question in imported.unknown


def test_enforcing_what_was_imported_moves_no_port_out_of_its_vrf():
    configs = site_configs()
    for leaf in ("leaf-0-0", "leaf-1-0"):
        for port, vrf in (
            ("Ethernet0", "VrfRed"),
            ("Ethernet4", "VrfBlue"),
            ("Ethernet8", "VrfRed"),
        ):
            configs[leaf]["INTERFACE"][port] = {"vrf_name": vrf}
            configs[leaf]["PORT"][port]["description"] = f"gpu-{leaf[5]}-{port[8:]}:eth0"
    imported = Imported(configs)
    imported.fabric["mode"] = "Enforce"
    rig = Rig(imported.documents, configs)
    twin, before = rig.twins["leaf-0-0"], dict(rig.twins["leaf-0-0"].asic.interfaces)
    rig.planner.set_claims(load(imported.documents).claims["f"])
    rig.converge()
    assert twin.asic.interfaces == before
    permits = [r for r in twin.config["ACL_RULE"].values() if r["PRIORITY"] == "800"]
    assert {rule["IN_PORTS"] for rule in permits} == {"Ethernet0,Ethernet8", "Ethernet4"}


def test_hosts_that_share_one_vrf_are_separated_by_rules():
    imported = in_vrfs(n1_eth0="VrfBackend", n2_eth0="VrfBackend")
    assert "backend" not in imported.fabric["isolation"]
    assert "every host is in VrfBackend" in imported.unknown


def test_hosts_that_speak_bgp_stay_in_their_vrfs():
    site = leaf()
    site.host("a", "n2:eth0", session={})
    site.add("a", "INTERFACE", "Ethernet2", vrf_name="VrfRed")
    imported = site.imported()
    assert "backend" not in imported.fabric["isolation"]
    assert "hosts that speak BGP cannot change VRF: n2" in imported.unknown


def test_ports_that_railwright_moved_keep_their_tenants_name():
    documents = [*external(), intent("red/a", range(6))]
    spec_of(documents, "red")["fabrics"][0]["vrf"] = "VrfBlue"
    spec_of(documents, "blue")["fabrics"][0]["vrf"] = "VrfRed"
    imported = Imported(rendered_with(documents, site_configs()))
    assert {owner: vrf.name for owner, vrf in imported.topology.vrfs.items()} == {"red": "VrfBlue"}
