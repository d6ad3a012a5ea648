"""Hosts on port channels, VLANs and sub-interfaces, and links that change form, on twins."""

from dataclasses import replace

import pytest
from grpc import StatusCode

from railwright.api.errors import InvalidInput
from railwright.configdb.config import Key, edited
from railwright.configdb.facts import Health
from railwright.configdb.interfaces import attached_ports
from railwright.isolation.backends import BACKEND
from railwright.lab.twin import SetError
from railwright.planner.stages import BIND
from railwright.planner.static.compiled import Goal
from railwright.planner.static.reversal import Undo
from railwright.planner.switches.paths import Path, paths_of
from tests.fabrics import (
    FORMS,
    claim,
    clos,
    host_channels,
    host_vlans,
    intent,
    isolation_rules,
    load,
    rendered,
    spec_of,
    sub_interfaces,
    unnumbered,
    uplink_channels,
)
from tests.planner.rig import Rig
from tests.planner.simulation import acl_status, interfaces

LEAF = "leaf-0-0"
DENIED = (None, "10.128.0.0/9")
VLAN10 = ("Ethernet0,Ethernet4", "10.129.0.0/24")


def small(nodes=2, **fabric):
    return clos(nodes, rails=1, per_leaf=nodes, **fabric)


def in_vlans(**fabric):
    """Vlan10 has n0 and n1, and Vlan11 has n2."""
    return host_vlans(small(3, **fabric))


def message(rig, key):
    return rig.planner.claim_status(key).message


@pytest.mark.parametrize("operator", [False, True])
def test_a_vlan_goes_to_one_owner_only_when_it_has_named_every_host(operator):
    rig = Rig(in_vlans(), operator=operator)
    rig.claim("red/a", "red", [0])
    rig.claim("blue/b", "blue", [1])
    rig.converge()
    assert (rig.reason("red/a"), rig.reason("blue/b")) == ("SharedInterface",) * 2
    assert "does not claim leaf-0-0 Ethernet4 (n1 nic0)" in message(rig, "red/a")
    assert "`railwright split-vlan leaf-0-0 Vlan10`" in message(rig, "red/a")
    assert rig.rules(LEAF) == {DENIED}
    rig.planner.set_claims({"blue/b": None})
    rig.claim("red/c", "red", [1])
    rig.converge()
    assert (rig.reason("red/a"), rig.reason("red/c")) == ("Isolated",) * 2
    assert rig.rules(LEAF) == {DENIED, VLAN10}


def test_a_shrinking_job_keeps_its_vlan_and_hands_it_over_whole():
    rig = Rig(in_vlans(), operator=True)
    rig.claim("red/a", "red", [0, 1])
    rig.converge()
    rig.claim("red/a", "red", [0])
    rig.claim("blue/b", "blue", [0, 1])
    assert rig.converge() == []
    assert (rig.reason("red/a"), rig.reason("blue/b")) == ("Isolated", "PortConflict")
    rig.planner.set_claims({"red/a": None})
    while rig.round():
        owners = {
            *map(rig.planner.allocator.granted.owner_of.get, rig.topology.host_ports(LEAF)[:2])
        }
        assert len(owners) == 1
    assert rig.reason("blue/b") == "Isolated"
    assert not any("_red_" in name for name in isolation_rules(rig.configs[LEAF]))


def test_part_of_a_vlan_takes_nothing_from_the_idle_owner():
    rig = Rig(in_vlans())
    idle = replace(claim(rig.topology, "red", [0, 1]), standing="Idle")
    rig.planner.set_claims({"red/idle": idle})
    rig.converge()
    rig.claim("blue/b", "blue", [1])
    rig.claim("red/a", "red", [0])
    assert rig.converge() == []
    assert (rig.reason("red/a"), rig.reason("blue/b")) == ("Isolated", "SharedInterface")


def test_files_with_part_of_an_interface_are_refused():
    bonded = intent("red/a", [0])
    bonded["spec"]["members"][0]["nics"] = ["nic0"]
    with pytest.raises(InvalidInput, match=r"PortChannel1 of leaf-0-0 .*all of the port channel's"):
        load([*host_channels(small()), bonded])
    with pytest.raises(InvalidInput, match="split-vlan leaf-0-0 Vlan10"):
        load([*in_vlans(), intent("red/a", [0]), intent("blue/b", [1, 2])])
    documents = [*in_vlans(), intent("red/a", [0])]
    spec_of(documents, "red")["fabrics"] = [{"name": "f", "nodes": ["n0", "n1"]}]
    assert len(load(documents).claims["f"]["red/a"].ports) == 2


def test_a_prefix_outside_a_vrf_is_refused_on_anything_but_a_routed_port():
    documents = [*sub_interfaces(small()), intent("red/a", [0])]
    spec_of(documents, "red")["fabrics"] = [{"name": "f", "prefixes": ["10.200.0.0/16"]}]
    with pytest.raises(InvalidInput, match=r"is on Ethernet0\.100, which gets addresses"):
        load(documents)


@pytest.mark.parametrize(
    ("form", "edits", "words"),
    [
        (host_vlans, {"VLAN_MEMBER|Vlan10|Ethernet8": {}}, "Vlan10 also has Ethernet8"),
        (host_vlans, {"VLAN_MEMBER|Vlan10|Ethernet64": {}}, "Vlan10 also has Ethernet64"),
        (host_vlans, {"VLAN_MEMBER|Vlan10|Ethernet4": None}, "does not have it in Vlan10"),
        (host_vlans, {"VLAN_MEMBER|Vlan7|Ethernet4": {}}, "is in Vlan7, which its Switch does not"),
        (host_vlans, {"VXLAN_TUNNEL_MAP|t|m": {"vlan": "Vlan10"}}, "bridges Vlan10 to other"),
        (host_vlans, {"NVGRE_TUNNEL_MAP|t|m": {"vlan_id": "10"}}, "bridges Vlan10 to other"),
        (host_channels, {"PORTCHANNEL_MEMBER|PortChannel1|Ethernet64": {}}, "also has Ethernet64"),
        (host_channels, {"VLAN_SUB_INTERFACE|Po1.7": {}}, "it has Po1.7, which"),
        (sub_interfaces, {"INTERFACE|Ethernet0": {}}, "routes Ethernet0 itself"),
        (sub_interfaces, {"VLAN_SUB_INTERFACE|Eth0.7": {}}, "it has Eth0.7, which"),
    ],
)
def test_what_the_switch_does_not_declare_makes_the_whole_interface_unusable(form, edits, words):
    configs = rendered(form(small()))
    configs[LEAF] = edited(configs[LEAF], {Key.parse(key): e for key, e in edits.items()})
    rig = Rig(form(small(underlay="External")), configs)
    rig.claim("red/a", "red", [0, 1])
    rig.read_all()
    assert rig.reason("red/a") == "PortUnusable"
    assert words in message(rig, "red/a")
    first = rig.topology.ports_with(rig.topology.host_ports(LEAF)[0])
    assert not any(map(rig.planner.allocator.is_usable, first))


def converge_closed(rig):
    """Converges, and after every Set checks that no host forwards unfiltered."""
    send = rig._send

    def checked(change):
        send(change)
        twin = rig.twins[LEAF]
        status, rules = acl_status(twin), isolation_rules(twin.config)
        assert "Inactive" not in status.values()
        final = (n.partition("|")[0] for n, rule in rules.items() if rule["PRIORITY"] == "20")
        tables = {name: twin.config["ACL_TABLE"][name] for name in final if "6" not in name}
        filtered = BACKEND.isolated_ports(twin.config | {"ACL_TABLE": tables})
        hosts = {port.name for port in rig.topology.host_ports(LEAF)}
        assert attached_ports(twin.config) & hosts <= filtered, change.edits

    rig._send = checked
    sent = rig.converge()
    del rig._send
    assert not any(view.failures for view in rig.planner.views.values())
    return sent


def routing(config):
    tables = [t for t in config if t.startswith(("VLAN", "PORTCH", "BGP_NEI")) or t == "INTERFACE"]
    return {table: {*config[table]} for table in tables}


@pytest.mark.parametrize(
    ("form", "version"), [*((form, "202605") for form in FORMS), ("channels in VLANs", "202505")]
)
def test_a_live_link_changes_form_and_back_with_one_approval_each(form, version):
    def fabric():
        return small(version=version)

    rig = Rig(fabric(), operator=True)
    rig.converge()
    for documents in (FORMS[form](fabric()), fabric()):
        before = routing(rig.configs[LEAF])
        rig.update_topology(documents)
        converge_closed(rig)
        assert routing(rig.configs[LEAF]) == before
        assert rig.planner.switch_status(LEAF).reason in ("NeedsConsent", "PortUnusable")
        rig.batches.approve(rig.batches.proposal(""))
        converge_closed(rig)
        for name, config in rendered(documents).items():
            assert routing(rig.configs[name]) == routing(config)
        rig.claim("red/a", "red", [0, 1])
        converge_closed(rig)
        assert rig.reason("red/a") == "Isolated"
        rig.planner.set_claims({"red/a": None})
        rig.converge()


def test_a_running_job_keeps_its_permits_while_its_leaf_gets_tables_for_a_port_channel():
    documents = small(3)
    rig = Rig(documents, allow_disruption=True)
    rig.claim("red/a", "red", [0, 1])
    rig.converge()
    assert rig.reason("red/a") == "Isolated"
    spec_of(documents, LEAF)["ports"][2]["portChannel"] = "PortChannel3"
    rig.update_topology(documents)
    rig.read_all()
    while rig.round():
        assert rig.reason("red/a") == "Isolated"
    tables = rig.configs[LEAF]["ACL_TABLE"]
    assert "RW_ISOLATE" not in tables
    assert tables["RW_ISOLATE_B"]["type"] == "RW_V4_3_LAG"


def test_unmanaging_puts_back_the_form_that_was_found():
    found = rendered(small())
    rig = Rig(host_vlans(host_channels(small())), found, allow_disruption=True)
    rig.converge()
    assert "VLAN" in rig.configs[LEAF]
    rig.restart(goal=Goal(to_unmanage={*rig.twins}), allow_disruption=True)
    rig.read_all(in_flight=True)
    rig.converge()
    assert routing(rig.configs[LEAF]) == routing(found[LEAF])


@pytest.mark.parametrize("form", [uplink_channels, lambda d: unnumbered(uplink_channels(d))])
def test_a_port_channels_members_share_its_session(form):
    config = rendered(form(small()))["spine-0"]
    [peer] = (name.partition("|")[2].lower() for name in config["BGP_NEIGHBOR"])
    assert paths_of(config, {"Ethernet0"}) == {"Ethernet256": Path.ROUTED}
    assert paths_of(config, {peer}) == dict.fromkeys(["Ethernet0", "Ethernet256"], Path.LINK)


def test_no_port_joins_a_port_channel_while_its_tables_cannot_be_bound():
    rig = Rig(small(), allow_disruption=True)
    rig.converge()
    send = rig._send

    def refusing_to_bind(change):
        if change.stage == BIND:
            raise SetError(StatusCode.UNKNOWN, "refused")
        send(change)

    rig._send = refusing_to_bind
    rig.update_topology(host_channels(small()))
    rig.read_all()
    rig.batches.open(rig.batches.choose())
    while rig.round():
        assert "PORTCHANNEL_MEMBER" not in rig.configs[LEAF]
    assert "Ethernet0" in rig.configs[LEAF]["INTERFACE"]


def test_a_port_channel_that_lacp_leaves_down_fails_the_health_check():
    rig = Rig(uplink_channels(small()))
    rig.read_all()
    ports = frozenset({"Ethernet8", "Ethernet264"})
    rig.planner.views[LEAF].unchecked = Health(ports | {"PortChannel3", "PortChannel9"})
    assert rig.batches.lost(LEAF, Health(ports)) == ["PortChannel3"]


@pytest.mark.parametrize("form", ["channels in VLANs", "tagged channels", "host channels"])
def test_an_interface_goes_from_one_tenants_vrf_and_prefix_to_anothers(form):
    documents = FORMS[form](small(isolation={"backend": "Vrf"}))[:-1]
    for tag, tenant in enumerate(("red", "blue"), 101):
        own = {"vrf": f"Vrf{tenant}", "vlan": tag, "prefixes": ["10.200.0.0/16"]}
        spec_of(documents, tenant)["fabrics"] = [{"name": "f", **own}]
    rig = Rig(documents, operator=True)
    interface = rig.topology.ports[rig.topology.host_ports(LEAF)[0]].routed_by
    for tenant in ("red", "blue"):
        rig.planner.set_claims({"red/a": None})
        rig.claim(f"{tenant}/a", tenant, [0, 1])
        rig.converge()
        assert rig.reason(f"{tenant}/a") == "Isolated"
        found = interfaces(rig.twins[LEAF])
        assert found.vrfs[interface] == f"Vrf{tenant}"
        assert any(name.startswith(f"{interface}|10.200.") for name in found.addresses)


def test_undoing_a_hosts_port_channel_binds_its_port_before_routing_it():
    found = rendered(small())
    documents = small()
    spec_of(documents, LEAF)["ports"][0]["portChannel"] = "PortChannel1"
    rig = Rig(documents, found, allow_disruption=True)
    rig.converge()
    steps = {}
    for change in (c for c in rig.sent if (c.switch, c.stage) == (LEAF, "underlay")):
        steps |= change.steps
    rig.restart(goal=Goal(undo=Undo("r", {LEAF: steps})), allow_disruption=True)
    converge_closed(rig)
    assert routing(rig.configs[LEAF]) == routing(found[LEAF])


def test_a_templates_vlan_and_the_underlays_leave_each_other_alone():
    template = "VLAN: {Vlan99: {vlanid: '99'}}"
    rig = Rig(small(), allow_disruption=True)
    for documents, vlans in (
        (host_vlans(small(overlays=[{"name": "nas", "template": template}])), {"Vlan10", "Vlan99"}),
        (host_vlans(small(underlay="External")), {"Vlan10"}),
    ):
        rig.update_topology(documents)
        rig.converge()
        assert rig.configs[LEAF]["VLAN"].keys() == vlans
        assert len(rig.configs[LEAF]["VLAN_MEMBER"]) == 2
        assert rig.converge() == []


def test_a_port_that_left_a_vlan_does_not_return_to_it_when_it_leaves_the_switch():
    documents = small()
    rig = Rig(documents, rendered(host_vlans(small())), allow_disruption=True)
    rig.converge()
    del spec_of(documents, LEAF)["ports"][0]
    rig.update_topology(documents)
    converge_closed(rig)
    assert not [table for table in rig.configs[LEAF] if table.startswith("VLAN")]


@pytest.mark.parametrize("port", ["Ethernet0", "Ethernet8"], ids=["host", "uplink"])
def test_a_templates_sub_interface_on_a_routed_port_comes_and_goes_with_the_template(port):
    template = f"VLAN_SUB_INTERFACE: {{{port}.7: {{admin_status: up}}}}"
    overlays = [{"name": "site", "template": template}]
    rig = Rig(small(), allow_disruption=True)
    for documents, names in ((small(overlays=overlays), [f"{port}.7"]), (small(), [])):
        rig.converge()
        rig.update_topology(documents)
        assert {stage for _, stage in rig.converge()} == {"overlays"}
        assert [*rig.configs[LEAF].get("VLAN_SUB_INTERFACE", ())] == names
