"""The services that the importers propose."""

import json
import random

import pytest

from railwright.configdb.config import loads
from railwright.importers.cabling.resources import import_cabling
from railwright.topology.addresses import AddressSet, subnet
from tests.configdb.oracle import REAL, real
from tests.importers.test_switches import Imported, switch
from tests.shared import SHARED, needs_shared

HOST, STORAGE, UPLINK = "10.1.0.0/31", "10.9.0.1/24", "10.5.0.0/31"


def leaf(**tables):
    """A host on Ethernet0, storage on Ethernet4, and on Ethernet8 a router that is not imported."""
    config = switch("leaf", [HOST, STORAGE, UPLINK, "", "", ""], **tables)
    config["PORT"]["Ethernet4"]["description"] = "storage-1:eth0"
    return config | {
        "BGP_NEIGHBOR": {"10.5.0.1": {"name": "edge"}} | tables.get("BGP_NEIGHBOR", {}),
        "LOOPBACK_INTERFACE": {"Loopback0|10.0.0.1/32": {}, "Loopback3|10.3.0.1/32": {}},
        "MGMT_INTERFACE": {"eth0|192.168.7.2/24": {"forced_mgmt_routes": ["192.168.9.0/24"]}},
    }


def services(imported):
    return {s["name"]: s["prefixes"] for s in imported.fabric["isolation"]["services"]}


def routes(*prefixes, via="10.9.0.2"):
    return {prefix: {"nexthop": via} for prefix in prefixes}


def test_storage_is_proposed_and_a_link_to_a_router_is_not():
    imported = Imported({"leaf": leaf()})
    assert services(imported) == {"storage": ["10.9.0.0/24"]}
    assert "services[0]: confirm that every tenant may reach" in imported.unknown
    assert "anything not listed here is dropped" in imported.text
    assert "add what hosts must reach beyond leaf Ethernet8" in imported.unknown


@pytest.mark.parametrize(
    ("described", "proposed", "said"),
    [
        ("storage-7:eth0", True, "a subnet whose devices may be hosts (leaf {})"),
        ("", False, "or make it external, since nothing says that it faces a host"),
        ("gpu-7:eth0", False, "confirm that these are the node's name"),
    ],
)
@pytest.mark.parametrize(
    ("interface", "tables"),
    [
        ("Vlan7", {"VLAN_MEMBER": ["Vlan7|Ethernet12"], "VLAN_INTERFACE": ["Vlan7|10.7.0.1/24"]}),
        ("PortChannel7", {"PORTCHANNEL_MEMBER": ["PortChannel7|Ethernet12"], "PORTCHANNEL_INTERFACE": ["PortChannel7|10.7.0.1/24"]}),
        ("Vlan7", {"PORTCHANNEL_MEMBER": ["PortChannel7|Ethernet12"], "VLAN_MEMBER": ["Vlan7|PortChannel7"], "VLAN_INTERFACE": ["Vlan7|10.7.0.1/24"]}),
        ("Eth12.7", {"VLAN_SUB_INTERFACE": ["Eth12.7|10.7.0.1/24"]}),
    ],
)  # fmt: skip
def test_a_group_of_ports_is_judged_by_its_members(interface, tables, described, proposed, said):
    config = leaf(**{table: {key: {} for key in keys} for table, keys in tables.items()})
    config["PORT"]["Ethernet12"]["description"] = described
    imported = Imported({"leaf": config})
    assert (["10.7.0.0/24"] in services(imported).values()) == proposed
    assert said.format(interface) in imported.unknown
    assert ("10.7.0.0/24" in imported.fabric["isolation"]["protectedPrefixes"]) != proposed


def test_the_subnet_of_hosts_that_cannot_be_isolated_is_no_service():
    config = leaf(
        VLAN_MEMBER={"Vlan7|Ethernet12": {}},
        VLAN_INTERFACE={"Vlan7|10.7.0.1/24": {}},
        VXLAN_TUNNEL_MAP={"vtep|map": {"vlan": "Vlan7"}},
    )
    config["PORT"]["Ethernet12"]["description"] = "gpu-7:eth0"
    assert "hosts that cannot be isolated: 10.7.0.0/24" in Imported({"leaf": config}).unknown


def test_static_routes_that_leave_the_fabric_are_proposed():
    static = routes("172.20.0.0/16", "default|172.21.0.0/16") | {
        "172.30.0.0/24": {"nexthop": "10.5.0.1"},
        "fd77::/64": {"ifname": "Ethernet4"},
        "172.31.0.0/24": {"nexthop": "10.1.0.1"},
        "172.31.1.0/24": {"nexthop": "192.168.7.1"},
        "172.31.2.0/24": {"nexthop": "10.9.0.2", "blackhole": "true"},
        "mgmt|172.31.3.0/24": {"nexthop": "10.9.0.2"},
    }
    imported = Imported({"leaf": leaf(STATIC_ROUTE=static)})
    assert services(imported)["routed"] == ["172.20.0.0/15", "172.30.0.0/24", "fd77::/64"]


@pytest.mark.parametrize(
    ("prefix", "why"),
    [
        *((p, "being as wide as a default route") for p in ("0.0.0.0/0", "128.0.0.0/1", "::/0", "2000::/3")),
        ("10.1.0.0/16", "overlapping the protected prefixes"),
        ("192.168.7.128/25", "overlapping a management network"),
        ("192.168.9.9/32", "overlapping a management network"),
        ("10.0.0.0/24", "overlapping a switch's loopback"),
        ("10.3.0.1/32", "overlapping a switch's loopback"),
        ("10.6.0.0/24", "overlapping a link between switches"),
        ("10.5.0.0/24", "overlapping a link to a router"),
        ("ff02::/16", "overlapping unrouted addresses"),
    ],
)  # fmt: skip
def test_what_no_host_should_reach_is_left_out_by_name(prefix, why):
    config = leaf(STATIC_ROUTE=routes(prefix, via="10.5.0.1"))
    config["INTERFACE"]["Ethernet20|10.6.0.0/31"] = {}
    imported = Imported({"leaf": config, "spine": switch("spine", ["10.6.0.1/31"])})
    assert services(imported) == {"storage": ["10.9.0.0/24"]}
    assert f"left out for {why}: {prefix};" in imported.unknown


def test_what_the_sites_data_acls_permit_to_hosts_is_proposed():
    def rule(to, action="FORWARD", **more):
        return {"PACKET_ACTION": action, "DST_IPV6" if ":" in to else "DST_IP": to, **more}

    kinds = {"DATA": "L3", "DATA6": "L3V6", "SSH": "CTRLPLANE", "TAP": "MIRROR"}
    rules = {
        "DATA|dns": rule("172.16.0.53/32", L4_DST_PORT="53", SRC_IP="10.1.0.0/16"),
        "DATA|known": rule("10.9.0.7/32"),
        "DATA|hosts": rule(HOST),
        "DATA|others": rule("172.17.0.0/24", SRC_IP="10.9.0.0/24"),
        "DATA|dropped": rule("172.18.0.0/24", "DROP"),
        "DATA6|lower": {"packet_action": "forward", "dst_ipv6": "fd77::/64"},
        **{f"{table}|x": rule("172.19.0.0/24") for table in ("SSH", "TAP", "ABSENT")},
    }
    tables = {name: {"type": kind} for name, kind in kinds.items()}
    imported = Imported({"leaf": leaf(ACL_TABLE=tables, ACL_RULE=rules)})
    assert services(imported) == {
        "storage": ["10.9.0.0/24"],
        "data": ["172.16.0.53/32"],
        "data6": ["fd77::/64"],
    }
    assert "all ports and protocols" in imported.unknown
    assert "left out" not in imported.unknown


def permits(*grants):
    return {
        f"RW_ISOLATE|RW_{owner}_x{number:012x}": {
            "PRIORITY": ("80", "70")[number % 2],
            "PACKET_ACTION": "FORWARD",
            "IP_TYPE": "IPV4ANY",
            "IN_PORTS": "Ethernet0",
            "SRC_IP": HOST,
            "DST_IP": prefix,
        }
        for number, (owner, prefix) in enumerate(grants)
    }


def test_railwrights_own_rules_give_the_tenants_and_are_never_widened():
    rules = permits(("red", "10.9.0.0/25"), ("green_job_0123456789abcdef", "10.9.0.0/26"))
    imported = Imported({"leaf": leaf(ACL_RULE=rules)})
    assert imported.fabric["isolation"]["services"] == [
        {"name": "storage", "prefixes": ["10.9.0.0/26"], "tenants": ["green", "red"]},
        {"name": "storage-2", "prefixes": ["10.9.0.64/26"], "tenants": ["red"]},
    ]
    assert "overlapping a service of some tenants only: 10.9.0.0/24" in imported.unknown


def test_a_tenant_whose_name_was_shortened_is_asked_for():
    owner = f"{'a' * 40}_0123456789abcdef"
    imported = Imported({"leaf": leaf(ACL_RULE=permits((owner, "10.9.0.0/24")))})
    assert [service["tenants"] for service in imported.fabric["isolation"]["services"]] == [[]]
    assert f"add the tenants behind {owner}" in imported.unknown


def test_more_prefixes_than_a_fabric_holds_are_named():
    scattered = [f"172.20.{n // 64}.{n % 64 * 4}/32" for n in range(500)]
    imported = Imported({"leaf": leaf(STATIC_ROUTE=routes(*scattered))})
    kept = [p for name, own in services(imported).items() for p in own if name != "storage"]
    assert kept == scattered[:496]
    assert f"these are left out: {', '.join(scattered[496:])};" in imported.unknown


def test_whatever_overlaps_the_result_is_valid_and_holds_no_switch():
    chance = random.Random(13)

    def prefix():
        address = f"10.{chance.randrange(12)}.0.{chance.randrange(8)}"
        return str(subnet(f"{address}/{chance.choice([8, 14, 16, 24, 30, 31, 32])}"))

    proposed = 0
    for _ in range(100):
        own = permits(*((chance.choice(["red", "blue"]), prefix()) for _ in range(3)))
        static = routes(*(prefix() for _ in range(6)))
        found = services(Imported({"leaf": leaf(ACL_RULE=own, STATIC_ROUTE=static)}))
        reached = AddressSet.of(subnet(p) for prefixes in found.values() for p in prefixes)
        assert not reached & AddressSet.of(map(subnet, [HOST, "10.0.0.1", "10.3.0.1"]))
        proposed += len(found)
    assert proposed > 200


def test_only_a_hosts_own_session_sets_bgp():
    servers = {"DEVICE_NEIGHBOR": {"Ethernet0": {"name": "gpu", "port": "a", "type": "Server"}}}
    for tables, has_bgp in (
        ({"BGP_NEIGHBOR": {"default|10.1.0.1": {}}}, True),
        ({"BGP_NEIGHBOR": {"default|Ethernet0": {}}}, True),
        ({"BGP_PEER_RANGE": {"hosts": {"ip_range": ["10.1.0.0/24"]}}}, True),
        ({"STATIC_ROUTE": routes("0.0.0.0/0", via="10.1.0.1")}, False),
    ):
        imported = Imported({"leaf": leaf(**servers, **tables)})
        marked = [name for name, port in imported.ports("leaf").items() if "bgp" in port]
        assert marked == ["Ethernet0"] * has_bgp
        assert ("filter its routes" in imported.unknown) == has_bgp


def test_hosts_are_no_service_where_a_template_calls_every_switch_a_spine():
    configs = {"leaf": switch("leaf", [HOST, UPLINK]), "top": switch("top", ["10.5.0.1/31"])}
    for config in configs.values():
        config["DEVICE_METADATA"]["localhost"]["type"] = "SpineRouter"
    imported = Imported(configs)
    assert (services(imported), len(imported.topology.hosts)) == ({}, 1)


@needs_shared
def test_real_configurations_have_only_servers_and_routers_and_so_no_service():
    alone = {name: Imported({name: real(name)}) for name in REAL}
    assert [name for name, imported in alone.items() if services(imported)] == []
    assert alone["s6000-t0-running"].fabric["isolation"]["protectedPrefixes"] == ["192.168.0.0/21"]
    for case in ("hosts-on-vlan", "spine-router-type", "bgp-unnumbered", "hosts-on-portchannel"):
        paths = (SHARED / "data/field" / f"switches-{case}").glob("*.json")
        assert services(Imported({p.stem: loads(p.read_bytes()) for p in paths})) == {}


def test_a_sheets_external_ports_are_proposed(tmp_path):
    (tmp_path / "cables.csv").write_text(
        "A device,A port,A addresses,A management,B device,B port,B role\n"
        "leaf-1,Ethernet0,10.1.0.0/31,192.168.7.2,gpu-1,eth0,Host\n"
        "leaf-1,Ethernet4,10.9.0.0/31,,NAS-1,eth0,External\n"
        "leaf-1,Ethernet8,10.9.0.2/31,,NAS-2,eth0,External\n"
        "leaf-1,Ethernet12,192.168.7.1/24,,oob,eth0,External\n"
        "leaf-1,Ethernet16,10.5.0.0/31,,spine-1,Ethernet0,Spine\n"
    )
    fabric = import_cabling(tmp_path / "cables.csv")[0]
    assert fabric.spec["isolation"]["services"] == [{"name": "nas", "prefixes": ["10.9.0.0/30"]}]
    asked = json.dumps([*fabric.listing("TODO")])
    assert "external ports (leaf-1 Ethernet4, leaf-1 Ethernet8)" in asked
    assert "overlapping a management network: 192.168.7.0/24" in asked
