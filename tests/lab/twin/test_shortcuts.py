"""The simulated switch's quick paths give the answers of its plain ones."""

from itertools import permutations, product

from railwright.lab.twin import TwinSwitch
from railwright.lab.twin.gnmi.counter_reads import CounterReader
from railwright.lab.twin.model import Validator
from railwright.lab.twin.release import Release
from railwright.lab.twin.routes import Routes
from railwright.lab.twin.subnets import _parse_any, _parse_ipv4

PORTS = {"Ethernet0": {"lanes": "0", "speed": "400000"}}


def test_an_ipv4_prefix_is_parsed_as_ipaddress_parses_it():
    octets = ["0", "00", "01", "9", "199", "255", "256", "", "1.1"]
    lengths = ["", "/", "/0", "/08", "/24", "/31", "/32", "/33", "/255.0.0.0"]
    prefixes = [f"{a}.0.7.{b}{length}" for a, b, length in product(octets, octets, lengths)]
    quick = {prefix: found for prefix in prefixes if (found := _parse_ipv4(prefix))}
    assert quick == {prefix: _parse_any(prefix) for prefix in quick}
    assert len(quick) == 4 * 4 * 5


def test_entries_with_equal_fields_are_judged_as_each_is_alone():
    keys = ["Ethernet0|0", "Ethernet0|1", "Ethernet0|x", "Ethernet4|0", "a|asic0|b|0"]
    entries = [{}, {"scheduler": "S"}, {"scheduler": "T"}, {"scheduler": ["S"]}]
    verdicts = set()
    for pair, fields in product(permutations(keys, 2), product(entries, entries)):
        queues = dict(zip(pair, fields, strict=True))
        config = {"PORT": PORTS, "SCHEDULER": {"S": {"type": "STRICT"}}, "QUEUE": queues}
        validator = Validator(Release("202605"))
        alone = (validator.entry_error(config, ("QUEUE", key), e) for key, e in queues.items())
        error = validator.error(config)
        assert error == next(filter(None, alone), None)
        verdicts.add(error is None)
    assert verdicts == {True, False}


def test_routes_are_counted_only_for_the_key_that_reports_them(monkeypatch):
    counted = []
    monkeypatch.setattr(Routes, "usage", lambda routes: counted.append(routes) or {"used": "1"})
    reader = CounterReader(TwinSwitch("leaf", {"PORT": PORTS, "BGP_NEIGHBOR": {"10.0.0.1": {}}}))
    assert "Ethernet0" in reader.get("COUNTERS_PORT_NAME_MAP")
    assert not counted
    assert reader.get("CRM", "STATS") == {"used": "1"}


def test_references_are_found_alike_with_and_without_an_index():
    config = {
        "PORT": PORTS | {"Ethernet4": {"lanes": "4", "speed": "400000"}, "Ethernet": {}},
        "SCHEDULER": {"S": {"type": "STRICT"}, "unused": {"type": "STRICT"}},
        "QUEUE": {"Ethernet0|0": {"scheduler": "S"}},
        "CABLE_LENGTH": {"AZURE": {"Ethernet4": "5m"}},
        "ACL_TABLE": {"T": {"type": "L3", "ports": ["Ethernet4"]}},
    }
    indexed = Validator(Release("202605"))
    for table in config:
        indexed._index(config, table)
    entry_ids = [(table, key) for table in config for key in config[table]]
    found = {at: Validator(Release("202605")).references(config, at) for at in entry_ids}
    assert found == {at: indexed.references(config, at) for at in entry_ids}
    assert sorted(map(len, filter(None, found.values()))) == [1, 1, 2]
