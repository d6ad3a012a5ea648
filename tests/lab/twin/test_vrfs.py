"""VRFs and their interfaces, from CONFIG_DB through the kernel to the ASIC."""

from random import Random

import pytest

from railwright.lab.twin import SetOps, TwinSwitch
from railwright.lab.twin.layer3.zebra import Hop
from tests.lab.twin.leaf import leaf

PORT, ADDRESS, ADDRESS6 = "Ethernet0", "Ethernet0|10.0.0.0/31", "Ethernet0|fd00::/127"


def switch_in(vrf, **options):
    config = leaf() | {"VRF": {"VrfA": {}, "VrfB": {}}}
    bound = {"vrf_name": vrf} if vrf else {}
    config["INTERFACE"] = {"Ethernet16": {}, PORT: bound, ADDRESS: {}, ADDRESS6: {}}
    return TwinSwitch("leaf", config, **options)


def remove(switch):
    switch.set(SetOps([("INTERFACE", key.replace("/", "~1")) for key in (ADDRESS, ADDRESS6, PORT)]))


def bind(switch, vrf):
    switch.set(SetOps(updates=[(("INTERFACE", PORT), {"vrf_name": vrf})]))


def vrfs(switch):
    """The port's VRF in STATE_DB and in the ASIC."""
    state = switch.read_table("STATE_DB", "INTERFACE_TABLE").get(PORT, {})
    return state.get("vrf"), getattr(switch.asic.interfaces.get(PORT), "vrf", None)


@pytest.mark.parametrize("old", ["", "VrfA"])
def test_an_edit_of_the_vrf_is_accepted_and_ignored_until_a_restart(old):
    switch = switch_in(old)
    bind(switch, "VrfB")
    switch.load("INTERFACE", "Ethernet0|10.1.0.0/31", {})
    assert vrfs(switch) == (old, old)
    assert (old, "10.1.0.0/31") in switch.asic.routes
    switch.restart()
    assert vrfs(switch) == ("VrfB", "VrfB")


@pytest.mark.parametrize("seed", range(10))
def test_two_sets_with_a_wait_between_them_move_a_port_in_any_order(seed):
    switch = switch_in("VrfA", auto_program=False, shuffle=Random(seed))
    assert switch.hear(PORT, "10.0.0.1")
    assert switch.hear(PORT, "fd00::1")
    switch.catch_up()
    seen = [vrfs(switch)]
    switch.on_move = lambda _: seen.append(vrfs(switch))
    remove(switch)
    switch.catch_up()
    bind(switch, "VrfB")
    switch.catch_up()
    expected = [("VrfA", "VrfA"), (None, "VrfA"), (None, None), ("VrfB", None), ("VrfB", "VrfB")]
    assert [*dict.fromkeys(seen)] == expected


def test_without_the_wait_a_move_can_end_well_or_stick_or_lose_the_interface():
    ends = set()
    for seed in range(60):
        switch = switch_in("VrfA", auto_program=False, shuffle=Random(seed))
        remove(switch)
        for _ in range(seed % 6):
            switch.program()
        bind(switch, "VrfB")
        switch.load("INTERFACE", ADDRESS, {})
        switch.catch_up()
        ends.add(vrfs(switch))
    assert ends >= {("VrfB", "VrfB"), ("VrfB", "VrfA"), (None, None)}


def test_an_interfaces_deletion_waits_for_its_addresses():
    switch = switch_in("VrfA")
    for key in (PORT, ADDRESS, ADDRESS6):
        assert vrfs(switch) == ("VrfA", "VrfA")
        switch.load("INTERFACE", key, None)
    assert vrfs(switch) == (None, None)


def test_an_address_waits_for_its_interface_and_that_for_its_vrf():
    switch, address = switch_in(""), "Ethernet8|10.2.0.0/31"
    for table, key, entry in (
        ("INTERFACE", address, {}),
        ("INTERFACE", "Ethernet8", {"vrf_name": "VrfC"}),
        ("VRF", "VrfC", {}),
    ):
        assert address not in switch.read_table("STATE_DB", "INTERFACE_TABLE")
        switch.load(table, key, entry)
    assert address in switch.asic.addresses["VrfC"]


def test_an_ipv6_neighbour_keeps_a_router_interface_in_the_default_vrf_until_the_port_is_bound():
    switch = switch_in("")
    assert switch.hear(PORT, "10.0.0.1")
    assert switch.hear(PORT, "fd00::1")
    remove(switch)
    assert (vrfs(switch), switch.asic.neighbours) == ((None, ""), {(PORT, "fd00::1")})
    bind(switch, "VrfB")
    assert (vrfs(switch), switch.asic.neighbours) == (("VrfB", "VrfB"), set())


def test_a_route_through_a_port_keeps_its_router_interface():
    switch = switch_in("")
    switch.load("STATIC_ROUTE", "default|10.9.0.0/16", {"ifname": PORT})
    remove(switch)
    assert vrfs(switch) == (None, "")
    switch.load("STATIC_ROUTE", "default|10.9.0.0/16", None)
    assert vrfs(switch) == (None, None)


def test_a_leaked_route_lasts_while_its_interface_is_in_the_vrf_that_it_names():
    switch = switch_in("VrfA")
    switch.load("STATIC_ROUTE", "default|10.0.0.0/31", {"ifname": PORT, "nexthop-vrf": "VrfA"})
    assert switch.asic.routes["", "10.0.0.0/31"] == (Hop("VrfA", PORT),)
    remove(switch)
    bind(switch, "VrfB")
    assert ("", "10.0.0.0/31") not in switch.asic.routes


@pytest.mark.parametrize(("vrf", "overlaps"), [("VrfA", True), ("VrfB", False)])
def test_an_address_that_overlaps_another_of_its_vrf_reads_ok_but_waits(vrf, overlaps):
    switch, address = switch_in("VrfA"), "Ethernet8|10.0.0.0/24"
    switch.load("INTERFACE", "Ethernet8", {"vrf_name": vrf})
    switch.load("INTERFACE", address, {})
    assert switch.read_table("STATE_DB", "INTERFACE_TABLE")[address] == {"state": "ok"}
    assert (address not in switch.asic.addresses[vrf]) == overlaps
    remove(switch)
    assert address in switch.asic.addresses[vrf]


def test_a_vrfs_deletion_waits_for_its_interfaces():
    switch = switch_in("VrfA")
    switch.load("VRF", "VrfA", None)
    assert [*switch.read_table("STATE_DB", "VRF_TABLE")] == ["VrfB"]
    assert [*switch.read_table("STATE_DB", "VRF_OBJECT_TABLE")] == ["VrfA", "VrfB"]
    for key in (ADDRESS, ADDRESS6, PORT):
        switch.load("INTERFACE", key, None)
    assert [*switch.read_table("STATE_DB", "VRF_OBJECT_TABLE")] == ["VrfB"]


def test_the_name_map_needs_rif_counters_and_follows_the_asic_late():
    switch = switch_in("VrfA", auto_program=False)
    assert "COUNTERS_RIF_NAME_MAP" not in switch.read_database("COUNTERS_DB")
    switch.load("FLEX_COUNTER_TABLE", "RIF", {"FLEX_COUNTER_STATUS": "enable"})
    switch.catch_up()
    switch.load("INTERFACE", "Ethernet8", {})
    while "Ethernet8" not in switch.asic.interfaces:
        assert switch.program()
    assert switch.read_table("COUNTERS_DB", "COUNTERS_RIF_NAME_MAP")[""].keys() == {
        *(PORT, "Ethernet16")
    }
    switch.catch_up()
    assert "Ethernet8" in switch.read_table("COUNTERS_DB", "COUNTERS_RIF_NAME_MAP")[""]
