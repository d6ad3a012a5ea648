import copy
import json
import random

import pytest
import yaml

from railwright.common.errors import UserError
from railwright.importers.cover import cover
from railwright.importers.switches.resources import import_switches
from railwright.importers.switches.survey import Survey
from railwright.planner.render import render
from railwright.topology.addresses import AddressSet, subnet
from railwright.topology.inputs import from_files
from railwright.topology.platforms import INTENTS
from tests.configdb.oracle import REAL, changed, mutations, real, small
from tests.fabrics import HWSKU, clos, intent, load, rendered, spec_of
from tests.planner.samples import ALLOW, RED, RED6, with_prefixes
from tests.shared import SHARED, needs_shared


class Imported:
    """The result as a user gets it: printed, read again and validated."""

    def __init__(self, configs, *external):
        surveys = [Survey(name, config) for name, config in configs.items()]
        drafts = import_switches(surveys, "f", external)
        self.text = "\n---\n".join(draft.as_yaml() for draft in drafts)
        self.documents = [*yaml.load_all(self.text, yaml.CSafeLoader)]
        assert self.documents == [draft.resource for draft in drafts]
        self.topology = load(self.documents).topologies["f"]
        self.fabric = spec_of(self.documents, "f")
        self.unknown, self.refused, self.invalid = (
            "\n".join(line for draft in drafts for line in draft.listing(heading))
            for heading in ("TODO", "Refused", "Invalid")
        )
        assert self.text.count("# TODO: ") >= len(self.unknown.splitlines())

    def ports(self, switch):
        return {port["name"]: port for port in spec_of(self.documents, switch)["ports"]}

    def peers(self, switch):
        return {name: port["peer"] for name, port in self.ports(switch).items()}


def switch(name, addresses=(), **tables):
    """A switch that Railwright has never touched, with addresses on Ethernet0, 4 and so on."""
    ports = {
        f"Ethernet{4 * n}": {"lanes": str(n), "speed": "100000", "alias": f"etp{n + 1}"}
        for n in range(max(len(addresses), 4))
    }
    interfaces = {
        key: {}
        for port, address in zip(ports, addresses, strict=False)
        for key in ((port, f"{port}|{address}") if address else ())
    }
    metadata = {"localhost": {"hostname": name, "hwsku": "Acme-1", "type": "LeafRouter"}}
    return {"DEVICE_METADATA": metadata, "PORT": ports, "INTERFACE": interfaces, **tables}


def told_by_configuration(topology):
    def port(key, spec):
        return (
            spec.addresses,
            topology.speed(key),
            bool(spec.peer.node),
            topology.far_end(key),
            topology.headroom(key).xoff,
        )

    specs = {name: switch.spec for name, switch in topology.switches.items()}
    return (
        {name: (s.role, s.hwsku, s.asn, s.loopbacks) for name, s in specs.items()},
        {key: port(key, spec) for key, spec in topology.ports.items()},
        topology.protected,
        [(c.dscp, c.pfc_priority, c.lossless, c.strict, c.weight, c.ecn.bytes_at(400)) for c in topology.fabric.spec.classes],
    )  # fmt: skip


@pytest.mark.parametrize(
    "source",
    [None, INTENTS / "example/fabric", pytest.param(SHARED / "example/fabric", marks=needs_shared)],
)
def test_a_rendered_fabric_comes_back(source):
    inputs = from_files([source]) if source else load(clos(spines=2, ipv6=True))
    (topology,) = inputs.topologies.values()
    configs = dict(render(topology, {}))
    result = Imported(configs)
    assert told_by_configuration(result.topology) == told_by_configuration(topology)
    assert [result.fabric[field] for field in ("mode", "qos", "underlay")] == [
        "Observe",
        "Adopt",
        "External",
    ]
    assert not result.refused + result.invalid
    assert "Platform" not in result.text
    result.fabric.update(mode="Enforce", qos="Managed", underlay="Managed")
    for peer in (peer for name in configs for peer in result.peers(name).values()):
        if "node" in peer:
            peer["node"] = peer["node"].removesuffix(".invalid")
    assert rendered(result.documents, configs) == configs


def test_a_leaf_alone_keeps_its_uplinks_and_storage_out_of_the_hosts():
    documents = clos()
    storage = {"name": "Ethernet40", "addresses": ["10.9.0.0/31"], "peer": {"external": "nas"}}
    spec_of(documents, "leaf-0-0")["ports"].append(storage)
    alone = {"leaf-0-0": rendered(documents)["leaf-0-0"]}
    assert [*Imported(alone).ports("leaf-0-0")] == ["Ethernet0", "Ethernet4", "Ethernet8"]
    result = Imported(alone, "spine-*", "leaf-0-0:Ethernet40")
    peers = result.peers("leaf-0-0")
    assert peers["Ethernet0"] == {"node": "ethernet0.leaf-0-0.invalid", "nic": "unknown"}
    assert (peers["Ethernet12"], peers["Ethernet40"]) == (
        {"external": "spine-0"},
        {"external": "unknown"},
    )
    assert "spec.ports[4]: confirm that it is trusted" in result.unknown
    assert spec_of(result.documents, "leaf-0-0")["management"] == {"address": "leaf-0-0.invalid"}


def test_hosts_are_told_from_routers():
    leaf = switch(
        "leaf",
        [f"10.1.0.{2 * n}/31" for n in range(6)],
        DEVICE_NEIGHBOR={"etp1": {"name": "GPU_1", "port": "mlx5_0"}, "Ethernet20": {"name": "core", "port": "x"}},
        DEVICE_NEIGHBOR_METADATA={"GPU_1": {"type": "Server"}, "core": {"type": "SpineRouter"}},
        BGP_NEIGHBOR={"10.1.0.1": {"name": "GPU_1"}, "default|10.1.0.7": {"name": "edge"}},
        STATIC_ROUTE={"0.0.0.0/0": {"nexthop": "10.1.0.9"}},
        MGMT_INTERFACE={"eth0|192.168.7.2/24": {}},
        VERSIONS={"DATABASE": {"VERSION": "version_202511_01"}},
    )  # fmt: skip
    leaf["PORT"]["Ethernet4"]["description"] = "gpu-2:mlx5_0"
    result = Imported({"leaf": leaf})
    assert [*result.peers("leaf").values()] == [
        {"node": "gpu-1", "nic": "mlx5_0"},
        {"node": "gpu-2", "nic": "mlx5_0"},
        {"node": "ethernet8.leaf.invalid", "nic": "unknown"},
        {"external": "core"},
    ]
    assert "Ethernet12 (edge): it may face a host, though its names suggest" in result.refused
    assert "Ethernet16: it may face a host, though a default route" in result.refused
    assert result.fabric["isolation"]["protectedPrefixes"] == ["10.1.0.0/30", "10.1.0.4/31"]
    spec = spec_of(result.documents, "leaf")
    assert (spec["role"], spec["sonicVersion"], spec["management"]) == (
        "Leaf",
        "202511",
        {"address": "192.168.7.2"},
    )
    for field in ("role", "sonicVersion", "management", "ports[2]", "isolation.protectedPrefixes"):
        assert f"spec.{field}: " in result.unknown


def test_links_pair_by_subnet_and_by_neighbour():
    leaf = switch(
        "leaf",
        ["10.0.0.0/31", "", "10.0.0.4/31", "10.1.0.0/31"],
        DEVICE_NEIGHBOR={"Ethernet4": {"name": "TOP", "port": "etp4"}},
    )
    spine = switch("Top", ["10.0.0.1/31", "10.0.0.5/31"])
    spine["PORT"]["Ethernet4"]["speed"] = "40000"
    spine["INTERFACE"]["Ethernet0|fd00::1/127"] = {}
    result = Imported({"leaf": leaf, "spine": spine})
    assert result.peers("spine") == {
        "Ethernet0": {"switch": "leaf", "port": "Ethernet0"},
        "Ethernet12": {"switch": "leaf", "port": "Ethernet4"},
    }
    assert "it seems linked to leaf Ethernet8, which has another speed" in result.refused
    assert "fd00::1/127 is left out: leaf Ethernet0 does not match it" in result.unknown
    assert spec_of(result.documents, "spine")["role"] == "Spine"


def test_hosts_that_cannot_be_isolated_are_named_and_left_out():
    leaf = switch(
        "leaf",
        ["", "", "", "10.1.0.0/32", "192.168.0.2/31", "10.1.0.8/30", "10.1.1.0/31", "10.1.1.0/31", "10.1.2.0/31"],
        VLAN_MEMBER={"Vlan10|Ethernet0": {}},
        VLAN_INTERFACE={"Vlan10|192.168.0.1/24": {}},
        VXLAN_TUNNEL_MAP={"vtep|map": {"vlan": "Vlan10", "vni": "10"}},
        PORTCHANNEL_MEMBER={"PortChannel1|Ethernet4": {}},
        DEVICE_NEIGHBOR={"Ethernet8": {"name": "gpu", "port": "eth0"}},
        VLAN_SUB_INTERFACE={"Eth32.5": {}},
    )  # fmt: skip
    result = Imported({"leaf": leaf})
    assert [*result.ports("leaf")] == ["Ethernet24"]
    assert [
        line.removeprefix("Switch leaf: ").partition(";")[0] for line in result.refused.splitlines()
    ] == [
        "Ethernet0: VXLAN bridges Vlan10 to other switches",
        "Ethernet4: PortChannel1 has no address, so the host's is unknown",
        "Ethernet8 (gpu): it has no address, so the host's is unknown",
        "Ethernet12: 10.1.0.0/32 leaves no address for the host",
        "Ethernet16: its subnet 192.168.0.2/31 overlaps 192.168.0.0/24 on leaf Vlan10",
        "Ethernet20: 10.1.0.8/30 is its subnet's network or broadcast address",
        "Ethernet28: its subnet 10.1.1.0/31 overlaps 10.1.1.0/31 on leaf Ethernet24",
        "Ethernet32: it carries Ethernet32, Eth32.5, and a host port has one interface",
    ]


def test_a_switch_that_disagrees_is_named():
    configs = rendered(clos())
    configs["leaf-0-1"] = changed(configs["leaf-0-1"], "SCHEDULER", "RW_Q3", "weight", "7")
    configs["leaf-1-0"] = changed(
        configs["leaf-1-0"], "PORT_QOS_MAP", "Ethernet4", "pfc_enable", "3,4"
    )
    result = Imported(configs)
    assert [c.get("weight") for c in result.fabric["classes"]] == [80, None]
    assert "priority 3 differs on leaf-0-1: its weight is 7" in result.unknown
    assert (
        "priority 4 differs on leaf-1-0 Ethernet4: only there is it a lossless class"
        in result.unknown
    )


def test_another_breakout_gets_a_platform_that_keeps_the_buffers():
    leaf = rendered(clos())["leaf-0-0"]
    leaf["PORT"]["Ethernet502"] = {"lanes": "1,2", "speed": "200000"}
    platform = spec_of(Imported({"leaf-0-0": leaf}).documents, HWSKU.lower())
    assert {"name": "Ethernet502", "lanes": [1, 2], "speedGbps": 200} in platform["ports"]
    assert platform["buffers"]["headroom"]


@needs_shared
def test_the_real_configurations_import_alone_and_together():
    alone = {name: Imported({name: real(name)}) for name in REAL}
    tor = alone["s6000-t0-running"]
    ecn = {"min": 1048576, "max": 2097152, "markPercent": 5}
    assert tor.fabric["classes"] == [
        {"name": f"lossless-{n}", "dscp": n, "pfcPriority": n, "lossless": True, "weight": 15, "ecn": ecn} for n in (3, 4)
    ]  # fmt: skip
    assert "Vlan1000 bridges 24 nodes, so they have one owner at a time" in tor.unknown
    assert "PORTCHANNEL|PortChannel0001 members" in tor.invalid
    assert tor.ports("s6000-t0-running")["Ethernet112"] == {"name": "Ethernet112", "addresses": ["10.0.0.56/31", "fc00::71/126"], "portChannel": "PortChannel0001", "speedGbps": 40, "cableMeters": 40, "peer": {"external": "ARISTA01T1"}}  # fmt: skip
    assert alone["7800r3a-voq-linecard"].fabric["classes"][0]["ecn"]["max"] == 10_000_000
    assert [len(result.topology.hosts) for result in alone.values()] == [96, 0, 24, 24, 0, 0]
    together = Imported({name: real(name) for name in REAL})
    assert (
        "10.1.0.32/32 is left out: it overlaps 10.1.0.32/32 on 7060x6-t0-qos Loopback0"
        in together.unknown
    )
    assert not any(port.peer.switch for port in together.topology.ports.values())


def test_the_cover_is_tight_and_avoids_other_subnets():
    def covered(hosts, avoided=()):
        return [
            *map(str, cover(*(AddressSet.of(map(subnet, texts)) for texts in (hosts, avoided))))
        ]

    assert covered(["10.1.0.0/31", "10.1.0.4/31", "172.16.0.0/31"]) == [
        "10.1.0.0/29",
        "172.16.0.0/31",
    ]
    assert covered(["10.1.0.0/31", "10.1.0.4/31"], ["10.1.0.2/32"]) == [
        "10.1.0.0/31",
        "10.1.0.4/31",
    ]
    assert covered([f"10.1.{n}.0/31" for n in range(64)] + [f"fd00:0:0:{n:x}::/127" for n in range(64)]) == ["10.1.0.0/18", "fd00::/58"]  # fmt: skip


def test_hosts_between_many_other_subnets_are_refused_with_the_cause():
    sessions = {f"10.1.0.{4 * n + 3}": {} for n in range(40)}
    leaf = switch("leaf", [f"10.1.0.{2 * n}/31" for n in range(80)], BGP_NEIGHBOR=sessions)
    with pytest.raises(UserError, match="it takes 40 prefixes to protect them"):
        Imported({"leaf": leaf})


def test_whatever_a_field_holds_the_result_is_valid_and_plain_text():
    nasty = ["x\n---\nkind: Evil #", '"\x1b[2J\u2028\x85\ud800\U0001f600', "no", "1e3", "a: {b}", "٣", ["a", "b"], "9" * 5000]  # fmt: skip
    base = small() | {"TACPLUS": {"global": {"passkey": "hunter2"}}, "BGP_NEIGHBOR": {"10.9.9.9": {"auth_password": "hunter2"}}}  # fmt: skip
    base["DEVICE_NEIGHBOR_METADATA"]["two"]["type"] = "Server"
    base["TC_TO_QUEUE_MAP"] = base["TC_TO_PRIORITY_GROUP_MAP"] = {"AZURE": {"3": "3"}}
    base["PORT_QOS_MAP"]["Ethernet0"] |= {"tc_to_queue_map": "AZURE", "tc_to_pg_map": "AZURE"}
    configs, chance = [*mutations(base)], random.Random(1)
    for _ in range(200):
        config = copy.deepcopy(base)
        for rows in config.values():
            for key, entry in [*rows.items()]:
                entry |= {field: chance.choice(nasty) for field in entry if chance.random() < 0.2}
                if chance.random() < 0.1:
                    rows[f"{key}|{chance.choice(nasty)}"] = entry
        configs.append(config)
    imported = 0
    for config in configs:
        try:
            result = Imported({"one": config})
        except UserError as error:
            assert "no usable hwsku" in str(error)  # noqa: PT017
            continue
        imported += 1
        assert result.text.isascii()
        assert result.text.replace("\n", "").isprintable()
        assert "hunter2" not in result.text + json.dumps(result.documents)
    assert imported > 400


def test_a_tenants_addresses_are_left_out_and_its_prefixes_are_named():
    documents = with_prefixes(clos(1, rails=1, spines=0, ipv6=True), red=[RED, RED6])
    imported = Imported(rendered([*documents, intent("red/a", [0])]))
    assert imported.ports("leaf-0-0")["Ethernet0"]["addresses"] == ["10.128.0.0/31", "fd00::/127"]
    assert all(f"give Tenant red the prefix {p}," in imported.unknown for p in (RED, RED6))


@pytest.mark.parametrize("allow", [None, [], ALLOW])
def test_allowed_traffic_is_read_back(allow):
    imported = Imported(rendered(clos(1, rails=1, spines=0, ipv6=True, isolation={"allow": allow})))
    assert imported.fabric["isolation"].get("allow") == (allow or None)


def test_traffic_that_only_some_leaves_allow_is_to_be_confirmed():
    some, none = (rendered(clos(1, spines=0, isolation={"allow": a})) for a in (ALLOW[:1], []))
    imported = Imported(none | {"leaf-0-0": some["leaf-0-0"]})
    assert "allow[0]: confirm this, which leaf-0-1 did not allow" in imported.unknown
