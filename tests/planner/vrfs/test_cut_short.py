"""Moves that a failed Set, or a switch's own state, leaves half done."""

import pytest

from railwright.planner.ports.records import to_record
from railwright.topology.cabling import PortId
from tests.fabrics import clos, host_channels, rendered, spec_of
from tests.planner.rig import Rig
from tests.planner.samples import RED, with_sites_vrfs, with_vrfs
from tests.planner.vrfs.site import A, B, addresses, enforcing, external, site_configs
from tests.planner.vrfs.test_moves import ADDRESS, PORT, SMALL


def test_an_unowned_port_gets_back_the_address_that_a_removal_had_taken():
    rig = enforcing()
    rig.claim("job", "red", [0])
    assert rig.planner.begin(A)
    rig.twins[A].load(*ADDRESS, None)
    rig.planner.set_claims({"job": None})
    rig.read(A, error="it failed after one move")
    rig.planner.retry(A)
    rig.converge()
    assert addresses(rig, A, "Ethernet0") == {"10.128.0.0/31"}


def test_no_job_starts_on_a_port_that_has_its_permit_but_not_its_address():
    rig = enforcing()
    rig.claim("job", "red", [0])
    rig.round()
    for _ in range(6):
        edits = rig.planner.begin(A).edits
        for key in edits.keys() - {ADDRESS}:
            rig.twins[A].load(*key, edits[key])
        rig.read(A, error="it failed before the address" if ADDRESS in edits else "")
        rig.planner.retry(A)
        assert rig.reason("job") != "Isolated"
    assert "RW_red_" in str(rig.configs[A]["ACL_RULE"])
    rig.converge()
    assert rig.reason("job") == "Isolated"


@pytest.mark.parametrize("sets", [0, 1], ids=["removal", "addition"])
def test_a_port_channel_that_is_left_with_only_its_addresses_returns(sets):
    documents = host_channels(external(prefixes={"red": RED}))
    rig = enforcing(documents, with_sites_vrfs(documents, "VrfRed"))
    before = rig.configs[A]["PORTCHANNEL_INTERFACE"]
    rig.claim("job", "red", [0])
    for _ in range(sets):
        rig.round()
    for key, entry in rig.planner.begin(A).edits.items():
        if (key.name == key.head) == (entry is None):
            rig.twins[A].load(*key, entry)
    rig.planner.set_claims({"job": None})
    rig.read(A, error="it failed halfway")
    rig.planner.retry(A)
    rig.converge()
    assert rig.configs[A]["PORTCHANNEL_INTERFACE"] == before
    assert rig.twins[A].interfaces.addresses.keys() >= {key for key in before if "|" in key}


def removed_with_an_ipv6_neighbour():
    rig = enforcing(external(ipv6=True), site_configs(ipv6=True))
    assert rig.twins[A].hear("Ethernet0", "fd00::1")
    rig.claim("job", "red", [0])
    rig.round()
    assert "Ethernet0" in rig.twins[A].asic.interfaces.keys() - rig.configs[A]["INTERFACE"].keys()
    return rig


def test_an_ipv6_neighbour_does_not_keep_a_port_out_of_its_vrf():
    rig = removed_with_an_ipv6_neighbour()
    assert [*rig.planner.next_change(A).edits.values()] == [{"vrf_name": "VrfRed"}]
    rig.converge()
    assert rig.reason("job") == "Isolated"
    assert ("VrfRed", "fd00::/127") in rig.twins[A].asic.routes


@pytest.mark.parametrize("unmanages", [False, True])
def test_nor_does_it_keep_a_port_from_returning(unmanages):
    rig = removed_with_an_ipv6_neighbour()
    rig.planner.set_claims({"job": None})
    rig.unmanage(allow_disruption=True) if unmanages else rig.converge()
    assert rig.twins[A].asic.interfaces["Ethernet0"].vrf == ""
    assert "Ethernet0|fd00::/127" in rig.twins[A].asic.addresses[""]


@pytest.mark.parametrize(("spines", "reason"), [(1, "BaseRollout"), (2, "Isolated")])
@pytest.mark.parametrize("unreachable", [set(), {"spine-0"}], ids=["paused", "never read"])
def test_a_job_waits_while_no_spine_carries_its_vrf(spines, reason, unreachable):
    by_address, by_vrf = clos(rails=1, spines=spines), with_vrfs(clos(rails=1, spines=spines))
    rig = Rig(
        by_vrf, rendered(by_vrf) | {"spine-0": rendered(by_address)["spine-0"]}, operator=True
    )
    rig.unreachable = unreachable
    rig.planner.rollout_state.pause("a Set failed")
    rig.claim("job", "red", [0, 3])
    rig.converge()
    assert rig.reason("job") == reason


@pytest.mark.parametrize("operator", [False, True])
def test_a_new_leader_gives_no_port_an_address_that_a_leaf_it_has_yet_to_read_has(operator):
    rig = enforcing(external(prefixes=SMALL), operator=operator)
    rig.claim("running", "red", [4])
    rig.converge()
    records = dict(rig.planner.allocator.references.records)
    rig.planner.set_claims({"running": None})
    rig.claim("next", "red", [0])
    rig.restart(operator=operator)
    for key, record in records.items():
        rig.planner.set_record(key, record)
    for leaf in (A, B):
        rig.read(leaf)
        rig.planner.set_record("next", to_record("next", rig.planner.allocator))
        assert PortId(A, PORT.name) not in rig.planner.allocator.granted.owner_of
    rig.converge()
    assert rig.reason("next") == "Isolated"


def test_a_new_leader_waits_for_a_port_that_is_returning_to_the_default_vrf():
    rig = enforcing()
    rig.claim("job", "red", [0])
    rig.converge()
    rig.planner.set_claims({"job": None})
    rig.round()
    rig.twins[A].auto_program = False
    rig.round()
    rig.restart()
    rig.read(A)
    assert [one.name for one in rig.planner.views[A].vrfs.pending()] == [PORT.name]


def test_apply_does_not_call_a_job_isolated_in_a_vrf_that_was_never_finished():
    first, renamed = (with_vrfs(clos(rails=1)) for _ in range(2))
    spec_of(renamed, "red")["fabrics"][0]["vrf"] = "VrfSpare"
    rig = Rig(renamed, rendered(renamed) | {"spine-0": rendered(first)["spine-0"]})
    rig.claim("job", "red", [0, 3])
    rig.converge()
    assert rig.reason("job") == "BaseRollout"
    rig.update_topology(first)
    rig.converge()
    assert rig.reason("job") != "Isolated"
