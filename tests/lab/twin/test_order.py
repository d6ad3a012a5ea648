"""The order of moves, beyond the recorded cases."""

from itertools import pairwise
from random import Random

import pytest

from railwright.lab.twin import VERSIONS, Cause, TwinSwitch
from railwright.lab.twin.config import diff, is_up, lookup
from railwright.lab.twin.live_ports import PORT_BOUND
from railwright.lab.twin.model import Validator
from tests.lab.twin.leaf import PORTS, change, grant, leaf, permit, refusal


def steps(start, ops, version="202605", **options):
    """The switch after the Set, and the keys that each move wrote."""
    switch = TwinSwitch("leaf", start, version, record=True, **options)
    switch.set(ops)
    moves = [diff(*pair) for pair in pairwise([start, *switch.history])]
    return switch, [" ".join(map("|".join, move)) for move in moves]


def test_a_port_that_is_down_stays_down_and_is_not_flapped():
    start = leaf()
    start["PORT"]["Ethernet0"]["admin_status"] = "down"
    switch, order = steps(start, change(update={"QUEUE/Ethernet0|3/wred_profile": "B"}))
    assert (order, switch.flaps) == (["QUEUE|Ethernet0|3"], [])


def test_a_new_port_comes_up_after_its_queues():
    port = {"admin_status": "up", "lanes": "9", "speed": "400000"}
    switch, order = steps(
        leaf(), change(update={"PORT/Ethernet24": port, "QUEUE/Ethernet24|3": {}})
    )
    assert order == ["PORT|Ethernet24", "QUEUE|Ethernet24|3", "PORT|Ethernet24"]
    assert switch.flaps == []


def test_a_profile_outlives_the_queues_that_use_it_but_loses_its_fields_first():
    rebinding = {f"QUEUE/{port}|3/wred_profile": "B" for port in PORTS}
    switch, order = steps(leaf(), change(delete=["WRED_PROFILE/A"], update=rebinding))
    assert (switch.flaps, len(order)) == (PORTS, 12)
    assert switch.history[1]["WRED_PROFILE"]["A"] == {}
    assert order[-3:] == ["QUEUE|Ethernet16|3", "WRED_PROFILE|A", "PORT|Ethernet16"]


def test_a_create_only_field_takes_its_entrys_dependants_with_it():
    ops = change(update={"BGP_NEIGHBOR/default|10.0.0.1/asn": "65002"})
    _, order = steps(leaf(), ops, "202505")
    neighbour, family = "BGP_NEIGHBOR|default|10.0.0.1", "BGP_NEIGHBOR_AF|default|10.0.0.1"
    assert order == [f"{family}|ipv4_unicast", neighbour, neighbour, f"{family}|ipv4_unicast"]


def test_thresholds_cross_in_the_order_that_keeps_them_valid():
    raised = {"green_min_threshold": "3000", "green_max_threshold": "4000"}
    switch, _ = steps(leaf(), change(update={"WRED_PROFILE/A": raised}), "202505")
    assert switch.history[0]["WRED_PROFILE"]["A"] == raised | {"green_min_threshold": "1000"}


def test_a_list_is_added_in_two_moves_and_removed_a_member_at_a_time():
    switch, _ = steps(leaf(), change(delete=["ACL_TABLE/T/ports"]))
    switch.set(change(update={"ACL_TABLE/T/ports": PORTS}))
    sizes = [len(config["ACL_TABLE"]["T"].get("ports", ())) for config in switch.history]
    assert sizes == [2, 1, 0, 1, 3]


@pytest.mark.parametrize(
    ("version", "states"), [("202505", [["SSH", "NONE"], ["SSH"]]), ("202605", [["SSH"]])]
)
def test_before_202605_a_lists_only_member_is_replaced_by_adding_the_new_one_first(version, states):
    start = leaf()
    start["ACL_TABLE"]["S"] = {"type": "CTRLPLANE", "services": ["NONE"]}
    switch, _ = steps(start, change(update={"ACL_TABLE/S/services": ["SSH"]}), version)
    assert [config["ACL_TABLE"]["S"]["services"] for config in switch.history] == states


def test_202605_finds_no_way_to_re_create_a_switchs_only_neighbour():
    ops = change(update={"BGP_NEIGHBOR/default|10.0.0.1/asn": "65002"})
    assert refusal(TwinSwitch("leaf", leaf()), ops).cause == Cause.UNFINISHED


@pytest.mark.parametrize(("version", "moves"), [("202505", 3), ("202511", 3), ("202605", 1)])
def test_only_202605_batches(version, moves):
    assert steps(leaf(), grant(1, 2, 3), version)[0].moves == moves


def test_shuffling_reaches_every_order_and_a_seed_repeats_its_own():
    ops = change(
        delete=["ACL_RULE/T|DROP"], update={"ACL_RULE/T|P1": permit(1), "ACL_RULE/T|P2": permit(2)}
    )

    def orders():
        return [tuple(steps(leaf(), ops, shuffle=Random(seed))[1]) for seed in range(40)]

    assert len(set(orders())) == 6
    assert orders() == orders()


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("seed", [None, *range(10)])
def test_every_state_of_a_tangled_change_is_valid(version, seed):
    updates = {
        "PORT/Ethernet0/lanes": "7",
        "SCHEDULER/new": {"type": "WRR"},
        "BGP_NEIGHBOR/default|10.0.0.1/holdtime": "9",
        "ACL_TABLE/U": {"type": "V4", "ports": ["Ethernet0"]},
        "ACL_RULE/U|P1": permit(1),
        **{f"QUEUE/{port}|3/scheduler": "new" for port in PORTS},
    }
    ops = change(delete=["SCHEDULER/strict", "ACL_TABLE/T", "ACL_RULE/T|DROP"], update=updates)

    switch, _ = steps(leaf(), ops, version, shuffle=None if seed is None else Random(seed))

    assert sorted(switch.flaps) == sorted(PORTS)
    assert any("Ethernet0" not in config["PORT"] for config in switch.history)
    for before, after in pairwise([leaf(), *switch.history]):
        assert Validator(switch.release).error(after) is None
        ports = [key.split("|")[0] for table, key in diff(before, after) if table in PORT_BOUND]
        assert not any(is_up(lookup(before, "PORT", port)) for port in ports)
