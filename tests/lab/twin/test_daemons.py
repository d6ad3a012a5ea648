"""orchagent and the buffer manager, which act on CONFIG_DB after the GCU has written it."""

from random import Random

import pytest

from railwright.lab.twin import TwinSwitch, parse_headroom_rows
from tests.lab.twin.leaf import DROP, change, grant, leaf, permit

ROWS = parse_headroom_rows(
    """
    # speed cable size xon xoff threshold
    400000  5m    100  10  90   0
    400000  40m   200  10  190  0
    """
)
GENERATED = "pg_lossless_400000_5m_profile"


def statuses(switch, table="ACL_RULE_TABLE"):
    return {key: entry["status"] for key, entry in switch.read_state()[table].items()}


def held(switch):
    return list(switch.programmed().get("ACL_RULE", ()))


@pytest.mark.parametrize("seed", range(5))
def test_a_switch_boots_programmed(seed):
    switch = TwinSwitch("leaf", leaf(), auto_program=False, shuffle=Random(seed))
    assert switch.read_state() == {
        "ACL_TABLE_TABLE": {"T": {"status": "Active"}},
        "ACL_RULE_TABLE": {"T|DROP": {"status": "Active"}},
    }
    assert (switch.programmed(), switch.program()) == (leaf(), False)


def test_creation_and_removal_both_lag():
    switch = TwinSwitch("leaf", leaf(), auto_program=False)
    switch.set(change(delete=["ACL_RULE/T|DROP"], update={"ACL_RULE/T|P1": permit(1)}))
    seen = [(held(switch), statuses(switch))]
    switch.on_move = lambda _: seen.append((held(switch), statuses(switch)))
    switch.catch_up()

    assert seen == [(["T|DROP"], {"T|DROP": "Active"}), ([], {}), (["T|P1"], {"T|P1": "Active"})]


def test_an_edit_leaves_a_gap_that_the_status_hides():
    switch = TwinSwitch("leaf", leaf(), auto_program=False)
    switch.set(change(update={"ACL_RULE/T|DROP/PRIORITY": "5"}))
    switch.program()
    assert (held(switch), statuses(switch)) == ([], {"T|DROP": "Active"})
    switch.program()
    assert switch.programmed() == switch.config


def test_a_removal_is_carried_out_even_if_the_rule_is_back_by_then():
    switch = TwinSwitch("leaf", leaf(), auto_program=False)
    switch.load("ACL_RULE", "T|DROP", None)
    switch.load("ACL_RULE", "T|DROP", DROP)
    switch.program()
    assert (held(switch), statuses(switch)) == ([], {})
    switch.catch_up()
    assert held(switch) == ["T|DROP"]


@pytest.mark.parametrize(
    "rule",
    [
        permit(1) | {"SRC_IP": "10.0.0.0/8"},
        permit(1) | {"PACKET_ACTION": "ACCEPT"},
        permit(1) | {"IN_PORTS": "Ethernet0,Ethernet1"},
        permit(1) | {"INNER_SRC_MAC_REWRITE_ACTION": "02:00:00:00:00:01"},
        {"PRIORITY": "1", "PACKET_ACTION": "DROP"},
    ],
)
def test_a_valid_rule_that_cannot_be_installed_is_inactive(rule):
    switch = TwinSwitch("leaf", leaf())
    switch.set(change(update={"ACL_RULE/T|P1": rule}))
    assert (statuses(switch)["T|P1"], held(switch)) == ("Inactive", ["T|DROP"])


def test_the_built_in_type_does_not_match_in_ports():
    switch = TwinSwitch("leaf", leaf())
    switch.set(change(update={"ACL_TABLE/U": {"type": "L3"}, "ACL_RULE/U|P1": permit(1)}))
    assert statuses(switch)["U|P1"] == "Inactive"


def test_redefining_a_type_is_ignored():
    switch = TwinSwitch("leaf", leaf())
    switch.set(change(update={"ACL_TABLE_TYPE/V4/MATCHES/-": "DSCP"}))
    switch.set(change(update={"ACL_TABLE/U": {"type": "V4"}, "ACL_RULE/U|R": DROP | {"DSCP": "1"}}))
    assert statuses(switch)["U|R"] == "Inactive"


def test_a_rule_beyond_the_capacity_waits_for_room():
    switch = TwinSwitch("leaf", leaf(), acl_capacity=2)
    switch.set(grant(1, 2))
    assert statuses(switch) == {"T|DROP": "Active", "T|P1": "Active", "T|P2": "Pending creation"}

    switch.set(change(delete=["ACL_RULE/T|P1"]))
    assert statuses(switch) == {"T|DROP": "Active", "T|P2": "Active"}


def test_a_new_stage_loses_the_tables_rules_but_new_ports_do_not():
    switch = TwinSwitch("leaf", leaf())
    switch.set(change(update={"ACL_TABLE/T/ports": ["Ethernet0"]}))
    assert switch.programmed() == switch.config

    switch.set(change(update={"ACL_TABLE/T/stage": "egress"}))
    assert (held(switch), statuses(switch, "ACL_TABLE_TABLE")) == ([], {"T": "Active"})


@pytest.mark.parametrize("seed", range(10))
def test_a_first_installation_converges_in_any_order(seed):
    bare = {name: table for name, table in leaf().items() if not name.startswith("ACL")}
    switch = TwinSwitch("leaf", bare, auto_program=False, shuffle=Random(seed))
    switch.set(change(update={name: leaf()[name] for name in leaf().keys() - bare}))
    switch.catch_up()
    assert switch.programmed() == leaf()


def cabled(length, version="202605", config=None):
    switch = TwinSwitch("leaf", config or leaf(), version, headroom_rows=ROWS)
    switch.set(change(update={"CABLE_LENGTH/AZURE/Ethernet0": length}))
    return switch


def test_the_buffer_manager_overwrites_a_custom_group():
    switch = cabled("5m")
    assert switch.config["BUFFER_PG"]["Ethernet0|3"] == {"profile": GENERATED}
    assert switch.config["BUFFER_PROFILE"][GENERATED] == {
        "pool": "ingress_lossless_pool",
        "size": "100",
        "xon": "10",
        "xoff": "90",
        "dynamic_th": "0",
    }

    # It wins again as soon as the GCU brings the port back up.
    switch.set(change(update={"BUFFER_PG/Ethernet0|3/profile": "lossless_1"}))
    assert switch.config["BUFFER_PG"]["Ethernet0|3"] == {"profile": GENERATED}


@pytest.mark.parametrize(
    ("length", "version"), [("0m", "202605"), ("7m", "202605"), ("5m", "202505")]
)
def test_the_buffer_manager_leaves_a_port_alone(length, version):
    assert cabled(length, version).config["BUFFER_PG"] == leaf()["BUFFER_PG"]


def test_the_dynamic_model_has_no_second_writer():
    config = leaf()
    config["DEVICE_METADATA"]["localhost"]["buffer_model"] = "dynamic"
    assert cabled("5m", config=config).config["BUFFER_PG"] == leaf()["BUFFER_PG"]


def test_the_buffer_manager_adds_runs_of_priorities_and_keeps_old_keys():
    switch = cabled("5m", config=leaf("Arista-7060X6-64PE-B-O128"))
    switch.set(change(update={"PORT_QOS_MAP/Ethernet0/pfc_enable": "2,3,4,6"}))
    groups = {key for key in switch.config["BUFFER_PG"] if key.startswith("Ethernet0|")}
    assert groups == {"Ethernet0|3", "Ethernet0|2-4", "Ethernet0|6"}


def test_an_nvidia_port_loses_its_generated_group_while_down():
    switch = cabled("5m")
    switch.set(change(update={"PORT/Ethernet0/admin_status": "down"}))
    assert "Ethernet0|3" not in switch.config["BUFFER_PG"]


def test_the_buffer_manager_runs_at_boot():
    config = leaf() | {"CABLE_LENGTH": {"AZURE": {"Ethernet8": "5m"}}}
    switch = TwinSwitch("leaf", config, "202505", headroom_rows=ROWS)
    assert switch.config["BUFFER_PG"]["Ethernet8|3"] == {"profile": GENERATED}
