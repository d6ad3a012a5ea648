"""Ports join and leave their tenants' VRFs."""

from dataclasses import replace

import pytest

from railwright.configdb.config import Key
from railwright.planner.model import Observed, Ready
from tests.fabrics import clos, host_rules, intent, spec_of
from tests.planner.rig import Rig
from tests.planner.samples import RED, RED6, SERVICES, with_vrfs
from tests.planner.simulation import acl_status, interfaces
from tests.planner.vrfs.site import (
    A,
    B,
    addresses,
    enforcing,
    external,
    places,
    rendered_with,
    site_configs,
)

PORT, ADDRESS = Key("INTERFACE", "Ethernet0"), Key("INTERFACE", "Ethernet0|10.128.0.0/31")
EVERY_HOST = "10.128.0.0/9"


def sets_on(rig, leaf):
    start = len(rig.sent)
    rig.converge()
    return [change.edits for change in rig.sent[start:] if change.switch == leaf]


def test_a_port_is_removed_then_added_to_its_vrf_and_only_then_permitted():
    rig = enforcing()
    rig.claim("job", "red", [0, 3])
    removal, addition, permit = sets_on(rig, A)
    assert removal == {PORT: None, ADDRESS: None}
    assert addition == {PORT: {"vrf_name": "VrfRed"}, ADDRESS: {}}
    assert [(rule["IN_PORTS"], rule["DST_IP"]) for rule in permit.values()] == [
        ("Ethernet0", EVERY_HOST)
    ]
    assert places(rig, A) == places(rig, B) == ["VrfRed", "", ""]
    assert rig.reason("job") == "Isolated"
    assert "in VrfRed" in rig.planner.claim_status("job").message


def test_a_job_that_ends_leaves_the_switch_as_it_was():
    rig = enforcing(external(prefixes={"red": RED}))
    before = rig.configs
    rig.claim("job", "red", [0, 1, 3])
    rig.converge()
    assert addresses(rig, A, "Ethernet4") == {"10.128.0.2/31", "10.200.0.2/31"}
    rig.planner.set_claims({"job": None})
    rig.converge()
    assert rig.configs == before
    assert places(rig, A) == ["", "", ""]
    assert not any(key.table == "INTERFACE" for key in rig.kept[A][0])


@pytest.mark.parametrize("operator", [False, True])
def test_a_handover_goes_straight_to_the_next_vrf(operator):
    rig = enforcing(external(prefixes={"red": RED, "blue": RED}), operator=operator)
    rig.claim("first", "red", [0])
    rig.converge()
    rig.planner.set_claims({"first": None})
    rig.claim("second", "blue", [0])
    assert rig.reason("second") == "Handover"
    added = [edits[PORT] for edits in sets_on(rig, A) if edits.get(PORT) is not None]
    assert added == [{"vrf_name": "VrfBlue"}]
    assert addresses(rig, A, "Ethernet0") == {"10.128.0.0/31", "10.200.0.0/31"}
    assert rig.reason("second") == "Isolated"


def test_a_job_that_grows_writes_only_to_the_leaf_that_it_gains():
    rig = enforcing()
    rig.claim("job", "red", [0, 2])
    rig.converge()
    assert rig.claim("job", "red", [0, 2, 4]) <= {A, B}
    assert {switch for switch, _ in rig.converge()} == {B}
    assert len([rule for rule in host_rules(rig.configs[A]).values() if "IN_PORTS" in rule]) == 1


def test_nothing_is_added_while_the_old_router_interface_stays():
    rig = enforcing()
    rig.claim("job", "red", [0])
    old = interfaces(rig.twins[A]).routers["Ethernet0"]
    rig.round()
    twin = rig.twins[A]
    lingering = replace(now := interfaces(twin), routers={**now.routers, "Ethernet0": old})
    rig.planner.observe(A, Observed(twin.read_config(), acl_status(twin), interfaces=lingering))
    assert rig.planner.next_change(A) is None
    assert "router interface of Ethernet0 has yet to go" in rig.planner.claim_status("job").message


def test_no_permit_is_added_while_the_asic_has_the_port_in_another_router():
    rig = enforcing()
    rig.claim("job", "red", [0])
    rig.round()
    rig.round()
    twin = rig.twins[A]
    now = interfaces(twin)
    wrong = replace(now, routers={**now.routers, "Ethernet0": now.routers["Ethernet12"]})
    rig.planner.observe(A, Observed(twin.read_config(), acl_status(twin), interfaces=wrong))
    assert rig.planner.next_change(A).edits == {PORT: None, ADDRESS: None}
    assert not isinstance(rig.planner.claim_status("job"), Ready)


def test_a_login_that_cannot_read_the_asic_moves_no_port_and_keeps_running_jobs():
    rig = enforcing()
    rig.claim("old", "red", [0])
    rig.converge()
    assert rig.reason("old") == "Isolated"
    rig.claim("new", "blue", [1])
    twin = rig.twins[A]
    denied = replace(interfaces(twin), routers=None)
    rig.planner.observe(A, Observed(twin.read_config(), acl_status(twin), interfaces=denied))
    assert rig.planner.next_change(A) is None
    assert (rig.reason("old"), rig.reason("new")) == ("Isolated", "ReadDenied")
    assert rig.planner.switch_status(A).reason == "ReadDenied"


def test_a_restart_between_the_two_sets_restores_what_the_site_had_on_the_port():
    configs = site_configs()
    configs[A]["INTERFACE"] |= {"Ethernet0": {"mpls": "disable"}, "Ethernet0|198.51.100.0/31": {}}
    rig = enforcing(configs=configs)
    before = rig.configs[A]["INTERFACE"]
    rig.claim("job", "red", [0])
    rig.round()
    assert "Ethernet0" not in rig.configs[A]["INTERFACE"]
    rig.restart()
    rig.converge()
    in_vrf = {"mpls": "disable", "vrf_name": "VrfRed"}
    assert rig.configs[A]["INTERFACE"] == before | {"Ethernet0": in_vrf}


@pytest.mark.parametrize("edited", [{}, {"vrf_name": "VrfBlue"}])
def test_an_edit_of_vrf_name_is_a_breach_and_is_repaired(edited):
    rig = enforcing()
    rig.claim("job", "red", [0, 1])
    rig.converge()
    assert rig.reason("job") == "Isolated"
    rig.twins[A].load(*PORT, edited)
    rig.read(A)
    assert rig.planner.switch_status(A).reason == "IsolationBroken"
    assert not isinstance(rig.planner.claim_status("job"), Ready)
    rig.converge()
    assert rig.configs[A]["INTERFACE"]["Ethernet0"] == {"vrf_name": "VrfRed"}
    assert rig.reason("job") == "Isolated"


def test_ports_that_are_found_in_the_right_vrf_do_not_move_and_unowned_ones_leave():
    configs = site_configs()
    for port in ("Ethernet0", "Ethernet4"):
        configs[A]["INTERFACE"][port] = {"vrf_name": "VrfRed"}
    rig = Rig(external(), configs)
    rig.claim("job", "red", [0])
    assert not any(PORT in edits for edits in sets_on(rig, A))
    assert places(rig, A) == ["VrfRed", "", ""]
    assert rig.reason("job") == "Isolated"


def test_a_leaf_without_the_vrf_is_named_and_its_port_stays_routed():
    configs = site_configs()
    del configs[B]["VRF"]["VrfRed"]
    rig = enforcing(configs=configs)
    rig.claim("job", "red", [0, 3])
    assert sets_on(rig, B) == []
    assert rig.reason("job") == "NoVrf"
    assert f"{B}: it has no VrfRed" in rig.planner.claim_status("job").message


def test_a_port_that_the_sites_route_uses_is_refused_before_it_is_removed():
    configs = site_configs()
    configs[A]["STATIC_ROUTE"] = {"default|203.0.113.0/24": {"nexthop": "10.128.0.1"}}
    rig = enforcing(configs=configs)
    rig.claim("job", "red", [0])
    assert sets_on(rig, A) == []
    assert "STATIC_ROUTE|default|203.0.113.0/24 uses it" in rig.planner.claim_status("job").message


SMALL = {"red": "10.200.0.0/30", "blue": "10.200.0.0/30"}


def test_two_tenants_have_the_same_addresses_at_once():
    rig = enforcing(external(prefixes=SMALL))
    rig.claim("one", "red", [0, 3])
    rig.claim("two", "blue", [2, 5])
    rig.converge()
    assert rig.reason("one") == rig.reason("two") == "Isolated"
    for leaf, address in ((A, "10.200.0.0/31"), (B, "10.200.0.2/31")):
        assert address in addresses(rig, leaf, "Ethernet0") & addresses(rig, leaf, "Ethernet8")


def test_a_job_is_told_when_a_new_prefix_is_too_small_for_its_ports():
    rig = enforcing()
    rig.claim("job", "red", [0, 4])
    rig.converge()
    assert rig.reason("job") == "Isolated"
    rig.update_topology(external(prefixes=SMALL))
    assert rig.converge() == []
    condition = rig.planner.claim_status("job")
    assert isinstance(condition, Ready)
    assert "gain no address, since leaf-0-0 Ethernet0 and leaf-1-0 Ethernet4" in condition.message


def test_one_tenant_never_has_an_address_on_two_ports():
    rig = enforcing(external(prefixes=SMALL))
    rig.claim("one", "red", [0])
    rig.converge()
    rig.claim("two", "red", [4])
    assert rig.converge() == []
    assert "would both have 10.200.0.0/31" in rig.planner.claim_status("two").message
    rig.planner.set_claims({"one": None})
    assert rig.reason("two") == "Handover"
    rig.converge()
    assert rig.reason("two") == "Isolated"


@pytest.mark.parametrize(
    ("prefix", "sources"),
    [(RED, {"10.128.0.0/31", "10.200.0.0/31"}), (SMALL["red"], {"10.128.0.0/31"})],
)
def test_a_service_is_reached_only_from_addresses_that_no_other_port_can_have(prefix, sources):
    documents = clos(rails=1, isolation={"services": SERVICES})
    rig = Rig(with_vrfs(documents, red=prefix, blue=prefix))
    rig.converge()
    rig.claim("job", "red", [0])
    rig.converge()
    assert rig.reason("job") == "Isolated"
    rules = rig.configs[A]["ACL_RULE"].values()
    assert {rule["SRC_IP"] for rule in rules if rule.get("DST_IP") == "192.0.2.0/24"} == sources
    routes = rig.configs[A]["STATIC_ROUTE"].items()
    assert len([key for key, route in routes if route.get("ifname") == "Ethernet0"]) == len(sources)
    rig.planner.set_claims({"job": None})
    rig.converge()
    assert "Ethernet0" not in str(rig.configs[A].get("STATIC_ROUTE"))
    assert "BGP_GLOBALS_AF_NETWORK" not in rig.configs[A]


@pytest.mark.parametrize(
    ("key", "entry"),
    [
        ("STATIC_ROUTE|default|10.128.0.1/32", {"blackhole": "true"}),
        ("BGP_GLOBALS_AF_NETWORK|default|ipv4_unicast|10.128.0.1/32", {"backdoor": "true"}),
    ],
)
def test_no_return_route_replaces_the_sites_entry(key, entry):
    rig = Rig(with_vrfs(clos(rails=1, isolation={"services": SERVICES})))
    rig.twins[A].load(*Key.parse(key), entry)
    rig.converge()
    before = rig.configs[A]
    rig.claim("job", "red", [0])
    rig.converge()
    assert rig.reason("job") == "Isolated"
    rig.planner.set_claims({"job": None})
    rig.converge()
    assert not any(Key.parse(key) in sent.edits for sent in rig.sent)
    assert rig.configs[A] == before


def test_a_vrf_passes_to_another_tenant_only_once_the_first_has_left_it():
    rig = enforcing()
    rig.claim("old", "red", [0])
    rig.converge()
    swapped = external()
    spec_of(swapped, "red")["fabrics"][0]["vrf"] = "VrfBlue"
    spec_of(swapped, "blue")["fabrics"][0]["vrf"] = "VrfRed"
    rig.update_topology(swapped)
    rig.converge()
    rig.restart()
    rig.claim("new", "blue", [3])
    rig.converge()
    assert (places(rig, A)[0], places(rig, B)[0]) == ("VrfRed", "")
    assert rig.reason("old") == "Isolated"
    condition = rig.planner.claim_status("new")
    assert "red may still be using VrfRed" in condition.message
    assert "red " not in condition.as_told_to_tenant.message
    rig.planner.set_claims({"old": None})
    rig.converge()
    assert (places(rig, A)[0], places(rig, B)[0]) == ("", "VrfRed")


@pytest.mark.parametrize("ipv6", [False, True])
def test_render_gives_what_the_sets_do_and_can_be_rendered_over(ipv6):
    def documents(*intents):
        prefixes = {"red": [RED, RED6] if ipv6 else RED}
        return [*external(prefixes=prefixes, ipv6=ipv6, isolation={"services": SERVICES}), *intents]

    def isolation(configs):
        return {name: (c["INTERFACE"], host_rules(c)) for name, c in configs.items()}

    found = site_configs(ipv6=ipv6)
    rig = enforcing(documents(), found)
    rig.claim("job", "red", [0, 1, 4])
    rig.converge()
    assert rig.reason("job") == "Isolated"
    assert isolation(rendered_with(documents(intent("red/a", [0, 1, 4])), found)) == isolation(
        rig.configs
    )
    other = documents(intent("blue/b", [1, 2]))
    assert isolation(rendered_with(other, rig.configs)) == isolation(rendered_with(other, found))


@pytest.mark.parametrize("rounds", [1, 2, 9])
def test_unmanage_puts_every_port_back_where_it_was_found(rounds):
    configs = site_configs()
    configs[A]["INTERFACE"]["Ethernet4"] = {"vrf_name": "VrfRed"}
    rig = enforcing(external(prefixes={"blue": RED}), configs)
    rig.claim("job", "blue", [0, 1])
    for _ in range(rounds):
        rig.round()
    rig.unmanage(allow_disruption=True)
    assert rig.configs == configs
    assert places(rig, A) == ["", "VrfRed", ""]
