"""What the switch says outside CONFIG_DB, and what it does to a packet."""

import pytest

from railwright.lab.twin import TwinSwitch
from tests.lab.twin.client import failure, serving
from tests.lab.twin.leaf import PORTS, change, grant, leaf, permit, refusal

COUNTING = {"FLEX_COUNTER_TABLE": {"ACL": {"FLEX_COUNTER_STATUS": "enable"}}}


def links_up(switch):
    ports = switch.read_database("APPL_DB")["PORT_TABLE"]
    return [name for name, port in ports.items() if port.get("oper_status") == "up"]


def sessions(switch):
    peers = switch.read_database("STATE_DB")["NEIGH_STATE_TABLE"]
    return {name: peer["state"] for name, peer in peers.items()}


def hits(switch):
    database = switch.read_database("COUNTERS_DB")
    return {
        rule: int(database["COUNTERS"][oid]["SAI_ACL_COUNTER_ATTR_PACKETS"])
        for rule, oid in database["ACL_COUNTER_RULE_MAP"][""].items()
    }


def test_a_link_is_up_unless_it_is_shut_or_dead():
    switch = TwinSwitch("leaf", leaf())
    assert links_up(switch) == PORTS
    switch.set(change(update={"PORT/Ethernet0/admin_status": "down"}))
    switch.dead_links.add("Ethernet8")
    assert links_up(switch) == ["Ethernet16"]


def test_a_session_follows_its_neighbour_and_whatever_carries_it():
    switch = TwinSwitch(
        "leaf",
        leaf()
        | {
            "PORTCHANNEL": {"PortChannel1": {"admin_status": "up"}},
            "PORTCHANNEL_MEMBER": {"PortChannel1|Ethernet8": {}, "PortChannel1|Ethernet16": {}},
            "PORTCHANNEL_INTERFACE": {"PortChannel1": {}, "PortChannel1|FC00::1/126": {}},
            "BGP_NEIGHBOR": {"default|10.0.0.1": {}, "FC00::2": {}},
        },
    )

    def down():
        return {peer for peer, state in sessions(switch).items() if state != "Established"}

    assert down() == set()
    switch.dead_links = {"Ethernet0", "Ethernet8"}
    assert down() == {"10.0.0.1"}
    switch.dead_links = {"Ethernet8", "Ethernet16"}
    assert down() == {"fc00::2"}
    switch.dead_links, switch.dead_sessions = set(), {"10.0.0.1"}
    switch.load("BGP_NEIGHBOR", "FC00::2", {"admin_status": "down"})
    assert down() == {"10.0.0.1", "fc00::2"}


def test_limits_are_absent_unless_given():
    silent = TwinSwitch("leaf", leaf())
    assert not silent.read_database("STATE_DB").keys() & {
        "SWITCH_CAPABILITY",
        "BUFFER_MAX_PARAM_TABLE",
    }
    assert list(silent.read_database("COUNTERS_DB")) == [
        "COUNTERS_PORT_NAME_MAP",
        "ACL_COUNTER_RULE_MAP",
        "CRM",
    ]
    assert list(silent.read_table("COUNTERS_DB", "CRM")) == ["STATS"]


def test_the_highest_rule_in_the_asic_decides_and_counts():
    switch = TwinSwitch("leaf", leaf() | COUNTING, auto_program=False)
    switch.set(grant(1))
    assert not switch.send("Ethernet0", "10.128.1.1")
    switch.catch_up()
    assert switch.send("Ethernet0", "10.128.1.1", packets=5)
    assert not switch.send("Ethernet8", "10.128.1.1")
    assert not switch.send("Ethernet0", "10.128.2.1")
    assert switch.send("Ethernet0", "192.0.2.1")
    assert switch.send("Ethernet0", "fc00::1")
    assert hits(switch) == {"T:DROP": 3, "T:P1": 5}


def test_a_drop_in_any_table_on_the_port_wins():
    switch = TwinSwitch("leaf", leaf() | COUNTING)
    switch.load("ACL_TABLE", "U", {"type": "V4", "stage": "ingress", "ports": ["Ethernet0"]})
    switch.load("ACL_RULE", "U|P", permit(1))
    assert not switch.send("Ethernet0", "10.128.1.1")
    switch.load("ACL_TABLE", "T", leaf()["ACL_TABLE"]["T"] | {"ports": ["Ethernet8"]})
    assert switch.send("Ethernet0", "10.128.1.1")
    switch.dead_links.add("Ethernet0")
    assert not switch.send("Ethernet0", "10.128.1.1")
    assert hits(switch) == {"T:DROP": 1, "U:P": 2}


def test_an_edited_rule_counts_from_zero():
    switch = TwinSwitch("leaf", leaf() | COUNTING)
    switch.send("Ethernet0", "10.128.1.1")
    switch.set(change(update={"ACL_RULE/T|DROP/PRIORITY": "101"}))
    assert hits(switch) == {"T:DROP": 0}


def test_hashing_and_trimming_outlast_their_entries_until_a_restart():
    hashing = {"ecmp_hash": ["SRC_IP"], "ecmp_hash_algorithm": "CRC"}
    held = {"SWITCH_HASH": {"GLOBAL": hashing}, "SWITCH_TRIMMING": {"GLOBAL": {"size": "256"}}}
    switch = TwinSwitch("leaf", leaf() | held)
    switch.set(change(delete=["SWITCH_HASH/GLOBAL/ecmp_hash", "SWITCH_TRIMMING"]))
    # The missing field also blocks those after it.
    switch.set(change(update={"SWITCH_HASH/GLOBAL/ecmp_hash_algorithm": "XOR"}))
    assert switch.programmed() == leaf() | held
    switch.restart()
    assert switch.programmed() == leaf() | {
        "SWITCH_HASH": {"GLOBAL": {"ecmp_hash_algorithm": "XOR"}}
    }


def test_what_the_asic_cannot_do_is_accepted_and_skipped():
    switch = TwinSwitch("leaf", leaf(), capabilities={"SWITCH_TRIMMING_CAPABLE": "false"})
    switch.set(change(update={"SWITCH_TRIMMING/GLOBAL": {"size": "256"}}))
    assert switch.programmed() == leaf() != switch.config


@pytest.mark.parametrize(
    "update",
    [
        {"ARS_PROFILE/p": {"algorithm": "ewma"}},
        {"SWITCH_HASH/GLOBAL": {"ecmp_hash": ["SRC_IP", "RDMA_BTH_DEST_QP"]}},
        {"SWITCH_HASH/GLOBAL": {"ecmp_hash_ipv4_rdma": ["SRC_IP", "RDMA_BTH_DEST_QP"]}},
    ],
)
def test_only_an_image_that_declares_a_vendor_extension_takes_it(update):
    extended = TwinSwitch(
        "leaf",
        leaf(),
        extra_tables=["ARS_PROFILE"],
        extra_hash_fields=["RDMA_BTH_DEST_QP", "ecmp_hash_ipv4_rdma"],
    )
    extended.set(change(update=update))
    assert extended.programmed() == extended.config != leaf()
    refusal(extended, change(update={"SWITCH_HASH/GLOBAL": {"ecmp_hash": ["RDMA_OTHER"]}}))
    refusal(TwinSwitch("leaf", leaf()), change(update=update))


async def test_the_version_is_served_with_sonics_prefix():
    async with serving(version="202511") as (server, client):
        reply = await client.get("osversion", "build", target="OTHERS")
        assert reply == {"build_version": "SONiC.202511.0-twin", "error": ""}
        server.switches["leaf"].build_version = None
        reply = await client.get("osversion", "build", target="OTHERS")
        assert reply["build_version"] == "sonic.NA"
        assert (await failure(client.get("osversion", target="OTHERS")))[0] == "NOT_FOUND"
