"""What a Managed underlay renders for each form of link."""

import pytest

from railwright.compiler.registry import compile_static
from railwright.planner.render import Unrenderable
from tests.fabrics import (
    FORMS,
    clos,
    host_channels,
    host_vlans,
    rendered,
    spec_of,
    sub_interfaces,
    topology_of,
    unnumbered,
    uplink_channels,
)
from tests.sites import MACSEC, secret, sites
from tests.yang import models

LEAF = "leaf-0-0"


def small(**fabric):
    return clos(nodes=2, rails=1, per_leaf=2, **fabric)


@pytest.mark.parametrize("release", ["202505", "202605"])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_valid_and_renders_the_same_over_itself(form, release):
    documents = FORMS[form](small(version=release, ipv6=True))
    configs = rendered(documents)
    assert [*models(release).errors(configs[LEAF])] == []
    assert rendered(documents, configs) == configs


def test_an_unnumbered_session_carries_both_ip_versions_over_its_port_channel():
    spine = rendered(unnumbered(uplink_channels(small())))["spine-0"]
    assert spine["PORTCHANNEL_INTERFACE"] == {
        "PortChannel1": {"ipv6_use_link_local_only": "enable"}
    }
    assert [*spine["PORTCHANNEL_MEMBER"]] == ["PortChannel1|Ethernet0", "PortChannel1|Ethernet256"]
    assert spine["BGP_NEIGHBOR"] == {
        "default|PortChannel1": {
            "admin_status": "up",
            "capability_ext_nexthop": "true",
            "name": LEAF,
            "peer_type": "external",
        }
    }
    families = ["ipv4_unicast", "ipv6_unicast"]
    assert [*spine["BGP_NEIGHBOR_AF"]] == [f"default|PortChannel1|{each}" for each in families]
    assert [*spine["BGP_GLOBALS_AF"]] == [f"default|{each}" for each in families]
    assert "INTERFACE" not in spine


def test_tables_bind_to_a_port_channel_and_qos_stays_on_its_members():
    leaf = rendered(host_vlans(host_channels(small())))[LEAF]
    table = leaf["ACL_TABLE"]["RW_ISOLATE"]
    assert table["ports"] == ["PortChannel1", "PortChannel2"]
    assert leaf["ACL_TABLE_TYPE"][table["type"]]["BIND_POINTS"] == ["PORT", "PORTCHANNEL"]
    assert [*leaf["VLAN_MEMBER"]] == ["Vlan10|PortChannel1", "Vlan10|PortChannel2"]
    assert [*leaf["VLAN_INTERFACE"]] == ["Vlan10", "Vlan10|10.129.0.1/24"]
    assert {"Ethernet0", "Ethernet256"} <= leaf["PORT_QOS_MAP"].keys()


def test_a_short_sub_interface_name_gets_its_tag():
    leaf = rendered(sub_interfaces(host_channels(small())))[LEAF]
    assert leaf["VLAN_SUB_INTERFACE"]["Po1.100"] == {"admin_status": "up", "vlan": "100"}


@pytest.mark.parametrize("form", [form for form in FORMS if form != "unnumbered"])
def test_rendering_routed_ports_over_another_form_leaves_nothing_of_it(form):
    plain, leaf = rendered(small())[LEAF], rendered(small(), rendered(FORMS[form](small())))[LEAF]
    assert leaf.keys() == plain.keys()
    assert all(leaf[table] == plain[table] for table in ("INTERFACE", "BGP_NEIGHBOR"))
    assert leaf["ACL_TABLE"]["RW_ISOLATE"]["ports"][:2] == ["Ethernet0", "Ethernet4"]


def test_the_sites_own_settings_and_other_ports_groups_are_kept():
    documents = host_vlans(host_channels(small()))
    spec_of(documents, LEAF)["ports"].append({"name": "Ethernet64", "peer": {"external": "nas"}})
    found = rendered(documents)
    found[LEAF]["PORTCHANNEL"]["PortChannel1"] |= {"min_links": "2", "admin_status": "down"}
    found[LEAF]["VLAN_MEMBER"]["Vlan10|PortChannel1"] = {"tagging_mode": "tagged"}
    found[LEAF]["VLAN"]["Vlan99"] = {"vlanid": "99"}
    found[LEAF]["VLAN_MEMBER"]["Vlan99|Ethernet64"] = {"tagging_mode": "untagged"}
    assert rendered(documents, found) == found


def test_the_sites_unnumbered_session_stays_beside_a_numbered_one_and_ours_does_not():
    found = rendered(small())
    assert [*found[LEAF]["BGP_NEIGHBOR"]] == ["default|10.64.0.1"]
    numbered = rendered(small(), rendered(unnumbered(small())))[LEAF]
    assert numbered["BGP_NEIGHBOR"] == found[LEAF]["BGP_NEIGHBOR"]
    found[LEAF]["BGP_NEIGHBOR"]["default|Ethernet8"] = {"peer_type": "external"}
    found[LEAF]["BGP_NEIGHBOR_AF"]["default|Ethernet8|ipv6_unicast"] = {"admin_status": "up"}
    assert rendered(small(), found) == found


def test_a_subnet_that_would_stay_on_the_sites_vlan_is_refused():
    found, documents = rendered(host_vlans(small())), small()
    found[LEAF]["VLAN_MEMBER"]["Vlan10|Ethernet64"] = {"tagging_mode": "untagged"}
    spec_of(documents, LEAF)["ports"][0]["addresses"] = ["10.129.0.0/31"]
    with pytest.raises(Unrenderable, match=r"Vlan10 has 10\.129\.0\.0/24, which overlaps"):
        rendered(documents, found)


@pytest.mark.parametrize("is_in_use", [True, False])
def test_routing_waits_for_macsec_only_on_a_port_channel_that_is_not_yet_in_use(is_in_use):
    found = rendered(uplink_channels(sites(1)))["a0"]
    if not is_in_use:
        del found["PORTCHANNEL_MEMBER"]["PortChannel2|Ethernet4"]
    topology = topology_of([*uplink_channels(sites(1, longHaul=MACSEC)), secret()])
    features = compile_static(topology, "a0", found).features
    assert "macsec" in features
    assert ("underlay" in features) == is_in_use
