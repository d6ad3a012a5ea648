"""COUNTERS_DB's paths, as each release's gNMI server resolves them."""

import pytest

from railwright.lab.twin import VERSIONS, CounterReader, TwinSwitch
from railwright.lab.twin.gnmi.status import Rejected
from tests.lab.twin.leaf import counting, grant

OCTETS, ON = "SAI_PORT_STAT_IF_IN_OCTETS", {"FLEX_COUNTER_STATUS": "enable"}
every_release = pytest.mark.parametrize("version", VERSIONS)


def refusal(reader, *path, **options):
    with pytest.raises(Rejected) as caught:
        reader.get(*path, **options)
    assert caught.value.code.name == "NOT_FOUND"
    return caught.value.message


@every_release
def test_a_star_answers_by_alias_and_one_port_by_the_name_asked(version):
    reader = CounterReader(TwinSwitch("leaf", counting(), version))
    zeros = {alias: {OCTETS: "0"} for alias in ("etp0", "etp8", "etp16")}
    assert reader.get("COUNTERS", "Ethernet*", OCTETS) == zeros
    assert reader.get("COUNTERS", "Ethernet1*").keys() == zeros.keys()
    assert reader.get("COUNTERS", "Ethernet8", OCTETS) == "0"
    assert "etp8:3" in reader.get("COUNTERS", "Ethernet*", "Queues")
    queues = reader.get("COUNTERS", "Ethernet8", "Queues")
    assert queues["Ethernet8:3"]["PFC_WD_STATUS"] == "operational"
    assert ("Ethernet8:3:periodic" in queues) == (version != "202505")
    assert refusal(reader, "COUNTERS", "Ethernet9")
    assert refusal(reader, "COUNTERS", "etp8")
    absent = "No valid entry" if version == "202605" else "redis: nil"
    assert absent in refusal(reader, "COUNTERS", "oid:0x5")
    group = reader.get("COUNTERS_PG_NAME_MAP", "Ethernet8:3")
    assert reader.get("COUNTERS", group) == {"SAI_INGRESS_PRIORITY_GROUP_STAT_DROPPED_PACKETS": "0"}
    assert len(reader.get("PERIODIC_WATERMARKS", group)) == 2
    assert reader.get("PERIODIC_WATERMARKS") == {}


@every_release
def test_the_newer_paths_and_rules_added_after_the_first_request(version):
    switch = TwinSwitch("leaf", counting(), version)
    reader = CounterReader(switch)
    groups, rules = (
        ("PERIODIC_WATERMARKS", "Ethernet*", "PriorityGroups"),
        ("COUNTERS", "ACL_RULE*"),
    )
    if version == "202505":
        assert refusal(reader, *groups)
        assert refusal(reader, *rules)
        return
    assert len(reader.get(*groups)) == 24
    switch.set(grant(1))
    assert list(reader.get(*rules)) == ["T:DROP"]
    assert refusal(reader, "COUNTERS", "ACL_RULE:T:P1")
    assert reader.get("COUNTERS", reader.get("ACL_COUNTER_RULE_MAP")["T:P1"])
    switch.restart()
    assert reader.get("COUNTERS", "ACL_RULE:T:P1")["SAI_ACL_COUNTER_ATTR_PACKETS"] == "0"


@every_release
def test_only_202605_keeps_a_name_map_that_it_found_empty(version):
    switch = TwinSwitch("leaf", counting() | {"FLEX_COUNTER_TABLE": {}}, version)
    reader, is_newest = CounterReader(switch), version == "202605"
    unpolled = {} if is_newest else {"etp0": {}, "etp8": {}, "etp16": {}}
    assert reader.get("COUNTERS", "Ethernet*") == unpolled
    assert reader.get("COUNTERS_QUEUE_NAME_MAP") == {}
    switch.load("FLEX_COUNTER_TABLE", "QUEUE", ON)
    assert len(reader.get("COUNTERS", "Ethernet0", "Queues")) == (0 if is_newest else 8)
    first = reader.get("COUNTERS", reader.get("COUNTERS_QUEUE_NAME_MAP")["Ethernet0:0"])
    assert "SAI_QUEUE_STAT_BYTES" in first
    assert not any("WRED" in field for field in first)


@pytest.mark.parametrize(("name", "queues"), [("AZURE", ["etp8:3"]), ("OURS", [])])
def test_pfcwd_needs_a_map_named_azure(name, queues):
    maps = {"MAP_PFC_PRIORITY_TO_QUEUE": {name: {"3": "3"}}}
    reader = CounterReader(TwinSwitch("leaf", counting() | maps))
    assert list(reader.get("COUNTERS", "Ethernet*", "Pfcwd")) == queues


def test_on_a_line_card_virtual_paths_take_no_namespace_and_real_ones_need_it():
    other = counting() | {"PORT": {"Ethernet144": {"alias": "etp19"}}}
    switches = {"localhost": {}, "asic0": counting(), "asic1": other}
    reader = CounterReader({name: TwinSwitch(name, config) for name, config in switches.items()})
    assert list(reader.get("COUNTERS", "Ethernet*")) == ["etp0", "etp8", "etp16", "etp19"]
    assert "not supported for V2R" in refusal(reader, "COUNTERS", "Ethernet*", namespace="asic0")
    assert reader.get("COUNTERS_PORT_NAME_MAP") == reader.get("COUNTERS", "ACL_RULE*") == {}
    assert list(reader.get("COUNTERS_PORT_NAME_MAP", namespace="asic1")) == ["Ethernet144"]
