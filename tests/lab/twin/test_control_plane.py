"""caclmgrd, as it is simulated and as the product reads it."""

from random import Random

import pytest

from railwright.configdb.control_plane import control_rules
from railwright.lab.twin import TwinSwitch

OPERATOR, HOST = "192.0.2.1", "10.128.0.1"


def switch(services, *rules):
    table = {"type": "CTRLPLANE", "services": services}
    named = {f"SITE|R{n}": rule for n, rule in enumerate(rules)}
    config = {"ACL_TABLE": {"SITE": table}} | ({"ACL_RULE": named} if named else {})
    return TwinSwitch("leaf", config)


def rule(priority, action, source, **more):
    field = "SRC_IPV6" if ":" in source else "SRC_IP"
    return {"PRIORITY": str(priority), "PACKET_ACTION": action, field: source, **more}


def test_a_table_without_rules_shuts_out_nothing():
    assert switch(["SSH"]).control_plane.accepts(HOST, 8080)


def test_the_first_rule_shuts_out_every_other_service_in_both_families():
    accepts = switch(["SSH"], rule(9, "ACCEPT", "192.0.2.0/24")).control_plane.accepts
    assert accepts(OPERATOR, 22)
    assert not accepts(OPERATOR, 8080)
    assert not accepts(OPERATOR, 161, protocol="udp")
    assert not accepts("2001:db8::1", 22)


def test_a_neighbour_reaches_gnmi_unless_a_rule_drops_it():
    accept = rule(9, "ACCEPT", "192.0.2.0/24", L4_DST_PORT="8080")
    assert switch(["EXTERNAL_CLIENT"], accept).control_plane.accepts(HOST, 8080, ttl=1)
    closed = switch(["EXTERNAL_CLIENT"], accept, rule(1, "DROP", "0.0.0.0/0"))
    assert not closed.control_plane.accepts(HOST, 8080, ttl=1)


def test_priorities_sort_as_text():
    twin = switch(["SSH"], rule(100, "ACCEPT", "192.0.2.0/24"), rule(9, "DROP", "0.0.0.0/0"))
    assert not twin.control_plane.accepts(OPERATOR, 22)


def test_a_rule_that_goes_after_its_table_crashes_it():
    twin = switch(["SSH"], rule(9, "ACCEPT", "192.0.2.0/24"))
    twin.load("ACL_TABLE", "SITE", None)
    assert not twin.control_plane.has_crashed
    twin.load("ACL_RULE", "SITE|R0", None)
    assert twin.control_plane.has_crashed


@pytest.mark.parametrize("seed", range(200))
def test_the_product_and_the_twin_agree_on_whether_a_switch_has_rules(seed):
    die = Random(seed)
    rules = [
        rule(die.choice([1, 20]), "DROP", die.choice(["10.0.0.0/8", "fd00::/8"]), L4_DST_PORT="80")
        for _ in range(die.randint(0, 3))
    ]
    rules = [{f: v for f, v in entry.items() if die.random() < 0.7} for entry in rules]
    twin = switch([die.choice(["SSH", "EXTERNAL_CLIENT", "TELNET", "ANY"])], *rules)
    is_closed = not twin.control_plane.accepts(OPERATOR, 9100)
    assert any(control_rules(twin.config)) == is_closed
