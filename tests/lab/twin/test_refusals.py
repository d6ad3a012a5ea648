"""Invalid targets and forbidden transitions."""

import pytest

from railwright.lab.twin import VERSIONS, Cause, TwinSwitch
from tests.lab.twin.leaf import DROP, LOSSLESS, TIMERS, change, grant, leaf, refusal


@pytest.mark.parametrize(
    ("path", "value", "reason"),
    [
        ("QUEUE/Ethernet0|3/wred_profile", "C", "'C' is not in WRED_PROFILE"),
        ("QUEUE/Ethernet1|3", {}, "'Ethernet1' is not in PORT"),
        ("QUEUE/Ethernet0", {}, "wrong number of parts"),
        ("QUEUE/card|asic0|Ethernet0|3", {}, "four parts on a VOQ switch"),
        ("BUFFER_PG/Ethernet0|8", {}, "'8' is not allowed"),
        ("BUFFER_PROFILE/new", {"size": "0"}, "pool is mandatory"),
        ("BUFFER_PROFILE/lossless_1/dynamic_th", "8", "'8' is not allowed"),
        ("PORT_QOS_MAP/Ethernet0/dscp_to_tc_map", "M", "'M' is not in DSCP_TO_TC_MAP"),
        ("DSCP_TO_TC_MAP/M", {"64": "1"}, "'64' is not allowed"),
        ("CABLE_LENGTH/AZURE/Ethernet0", "2.5m", "'2.5m' is not allowed"),
        ("WRED_PROFILE/A/green_min_threshold", "2001", "must be at least green_min_threshold"),
        ("WRED_PROFILE/" + "n" * 33, {}, "is not allowed"),
        ("SCHEDULER/strict/pir", "5", "pir needs cir"),
        ("PFC_WD/GLOBAL/POLL_INTERVAL", "400", "detection_time must be at least POLL_INTERVAL"),
        ("PFC_WD/Ethernet0/restoration_time", "100", "must be at least POLL_INTERVAL"),
        ("PORT/Ethernet0/colour", "red", "colour is not a known field"),
        ("PORT/Ethernet0/lanes", "1", "lane 1 is also used by"),
        ("PORT/Ethernet0/mtu", 9100, "a value is a string"),
        ("ACL_TABLE/T/ports", [], "a list of distinct strings"),
        ("ACL_TABLE/T/ports", ["Ethernet0", "Ethernet0"], "a list of distinct strings"),
        ("ACL_TABLE/T/ports", "Ethernet0", "ports must be a list"),
        ("ACL_TABLE/T/type", "V5", "'V5' is not in ACL_TABLE_TYPE"),
        ("ACL_RULE/U|R", DROP, "'U' is not in ACL_TABLE"),
        ("ACL_RULE/T|DROP/DST_IP", "10.0.0.1", "is not allowed"),
        ("ACL_RULE/T|DROP/DST_IPV6", "fc00::/7", "both IPv4 and IPv6"),
        ("ACL_RULE/T|DROP", "text", "tables, keys and fields"),
        ("INTERFACE/Ethernet8|10.0.1.0~131", {}, "'Ethernet8' is not in INTERFACE"),
        ("BGP_NEIGHBOR/Vrf1|10.0.0.3", {}, "'Vrf1' is not in BGP_GLOBALS"),
        ("BGP_NEIGHBOR_AF/default|10.0.0.3|ipv4_unicast", {}, "is not in BGP_NEIGHBOR"),
        ("BGP_GLOBALS/default/asn", "1", "asn is not a known field"),
        ("DEVICE_METADATA/localhost/owner", "x", "owner is not a known field"),
        ("ARS_PROFILE/default", {"algorithm": "ewma"}, "ARS_PROFILE has no YANG model"),
    ],
)
def test_an_invalid_value_is_refused(path, value, reason):
    switch = TwinSwitch("leaf", leaf())
    switch.set(grant(1))  # From here on, the validator looks only at differences.

    error = refusal(switch, change(update={path: value}))

    assert error.cause == Cause.INVALID
    assert reason in error.reason


@pytest.mark.parametrize(
    "path", ["WRED_PROFILE/A", "PORT/Ethernet8", "INTERFACE/Ethernet0", "BGP_GLOBALS", "ACL_TABLE"]
)
def test_what_is_referred_to_cannot_be_removed(path):
    switch = TwinSwitch("leaf", leaf())
    switch.set(grant(1))
    assert refusal(switch, change(delete=[path])).message.startswith("Error: Failed validating")


def test_an_error_anywhere_blocks_every_set_and_even_the_one_that_would_fix_it():
    switch = TwinSwitch("leaf", leaf())
    switch.set(grant(1))
    switch.load("SCHEDULER", "strict", {"type": "STRICT", "a": "1", "b": "2"})
    assert refusal(switch, grant(2)).reason == "SCHEDULER|strict: a is not a known field"

    for ops in (
        change(update={"SCHEDULER/strict": {"type": "STRICT"}}),
        change(delete=["SCHEDULER/strict/a", "SCHEDULER/strict/b"]),
    ):
        assert refusal(switch, ops).cause == Cause.UNLOADABLE

    switch.load("SCHEDULER", "strict", {"type": "STRICT"})
    switch.set(grant(2))
    assert "T|P2" in switch.config["ACL_RULE"]


@pytest.mark.parametrize("version", VERSIONS)
def test_one_addition_can_fix_a_configuration(version):
    switch = TwinSwitch("leaf", leaf(), version)
    switch.load("SCHEDULER", "strict", None)
    switch.set(change(update={"SCHEDULER/strict": {"type": "STRICT"}}))
    assert switch.config == leaf()


def test_a_lane_that_two_ports_share_can_be_fixed_since_the_models_allow_it():
    switch = TwinSwitch("leaf", leaf())
    switch.load("PORT", "Ethernet24", {"lanes": "0", "speed": "400000"})
    assert refusal(switch, grant(1)).cause == Cause.INVALID
    switch.set(change(delete=["PORT/Ethernet24"]))
    assert switch.config == leaf()


def test_a_table_without_a_model_is_ignored_while_nobody_touches_it():
    switch = TwinSwitch("leaf", leaf() | {"VENDOR": {"a": {"b": "c"}}})
    switch.set(grant(1))
    assert switch.config["VENDOR"] == {"a": {"b": "c"}}


ALPHA = change(update={"BUFFER_PROFILE/lossless_1/dynamic_th": "1"})
XOFF = change(update={"BUFFER_PROFILE/lossless_1/xoff": "2000"})
TRIM = change(update={"BUFFER_PROFILE/lossless_1/packet_discard_action": "trim"})
NEW_PROFILE = change(update={"BUFFER_PROFILE/new": LOSSLESS})
WATCH = change(update={"PFC_WD/Ethernet8": TIMERS})
ECN = change(update={"WRED_PROFILE/A/green_min_threshold": "1"})


@pytest.mark.parametrize(
    ("hwsku", "version", "allowed", "refused"),
    [
        ("ACS-SN5600", "202505", [ALPHA, XOFF, WATCH, ECN], [TRIM, NEW_PROFILE]),
        ("ACS-SN5600", "202511", [ALPHA, XOFF, WATCH, ECN, TRIM, NEW_PROFILE], []),
        ("Arista-7060X6-64PE-B-O128", "202505", [ALPHA, XOFF, WATCH, ECN], [TRIM]),
        ("Arista-7060X6-64PE-B-O128", "202605", [ALPHA, XOFF, WATCH, TRIM], []),
        ("Mellanox-SN4700-O32", "202605", [ALPHA, XOFF], [TRIM]),
        ("Mellanox-SN5640-O128X2", "202505", [], [ALPHA, WATCH, ECN]),
        ("Mellanox-SN5640-O128X2", "202511", [ALPHA, WATCH, TRIM], []),
        ("Force10-S6000", "202605", [ALPHA, WATCH], [XOFF]),
        ("Dell-Z9864f-O64", "202605", [NEW_PROFILE, ECN], [ALPHA, XOFF, WATCH]),
        ("Arista-7800R3A-36D2-D36", "202605", [], [ALPHA, WATCH]),
    ],
)
def test_the_hwsku_and_release_decide_what_may_be_edited(hwsku, version, allowed, refused):
    switch = TwinSwitch("leaf", leaf(hwsku), version)
    for ops in refused:
        assert refusal(switch, ops).cause == Cause.RESTRICTED
    for ops in allowed:
        switch.set(ops)
    assert switch.moves == len(allowed)


@pytest.mark.parametrize(
    "ops",
    [
        change(delete=["LOOPBACK_INTERFACE/Loopback0"]),
        change(delete=["PFC_WD/Ethernet0"], update={"PFC_WD/Ethernet8": TIMERS}),
        change(update={"BUFFER_POOL/ingress_lossless_pool/size": "1"}),
        change(update={"ACL_TABLE/T/type": "L3", "ACL_RULE/T|DROP/PRIORITY": "1"}),
    ],
)
def test_a_forbidden_transition_is_refused(ops):
    assert refusal(TwinSwitch("leaf", leaf()), ops).cause == Cause.RESTRICTED


@pytest.mark.parametrize("table", ["PFC_WD", "BUFFER_POOL", "BUFFER_PROFILE"])
def test_a_restricted_table_cannot_be_created(table):
    config = {name: keys for name, keys in leaf().items() if name not in (table, "BUFFER_PG")}
    if table == "BUFFER_POOL":
        del config["BUFFER_PROFILE"]
    ops = change(update={table: leaf()[table]})
    assert refusal(TwinSwitch("leaf", config), ops).cause == Cause.RESTRICTED


@pytest.mark.parametrize("route_map", ["M", ["M"]])
def test_202505_takes_no_route_map_on_a_neighbour(route_map):
    switch = TwinSwitch("leaf", leaf() | {"ROUTE_MAP_SET": {"M": {}}}, "202505")
    path = "BGP_NEIGHBOR_AF/default|10.0.0.1|ipv4_unicast/route_map_in"
    error = refusal(switch, change(update={path: route_map}))
    assert "route_map_in is not a known field" in error.reason


MEMBER = {"tagging_mode": "untagged"}
COLLECTOR = {"collector_ip": "192.0.2.1"}


@pytest.mark.parametrize(
    ("update", "reason"),
    [
        ({"INTERFACE/Ethernet8": {}}, "Ethernet8 is a routed interface"),
        ({"PORTCHANNEL_MEMBER/PortChannel1|Ethernet8": {}}, "Ethernet8 is in a port channel"),
        ({"VLAN_MEMBER/Vlan3|Ethernet8": MEMBER}, "untagged in another VLAN"),
        ({"SFLOW_COLLECTOR/c": COLLECTOR}, "at most 2"),
        ({"ACL_TABLE/M/type": "L3"}, "need a table of type L2"),
        ({"ACL_RULE/M|R/DST_IP": "10.0.0.0/8"}, "both MAC and IP"),
        ({"ACL_RULE/T|DROP/IP_TYPE": "IPV6ANY"}, "contradicts"),
        ({"DEVICE_METADATA/localhost/switch_type": "voq"}, "need an asic_name"),
    ],
)
def test_a_sound_value_is_refused_where_it_breaks_a_condition_elsewhere(update, reason):
    config = leaf() | {
        "VLAN": {"Vlan2": {}, "Vlan3": {}},
        "VLAN_MEMBER": {"Vlan2|Ethernet8": MEMBER},
        "PORTCHANNEL": {"PortChannel1": {"admin_status": "up"}},
        "SFLOW_COLLECTOR": {"a": COLLECTOR, "b": COLLECTOR},
    }
    config["ACL_TABLE"]["M"] = {"type": "L2"}
    config["ACL_RULE"]["M|R"] = {"PRIORITY": "1", "SRC_MAC": "02:00:00:00:00:01"}
    switch = TwinSwitch("leaf", config)
    switch.set(grant(1))
    assert reason in refusal(switch, change(update=update)).reason
