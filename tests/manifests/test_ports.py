"""A port and its peer are dataclasses, and are as strict as every model."""

import json
from itertools import combinations

import pytest

from railwright.manifests.parse import parse
from tests.fabrics import clos

PEER = {"node": "n", "nic": "e", "rail": 0, "domain": "d"}
PEER |= {"switch": "s", "port": "Ethernet0", "external": "x"}


def with_port(**fields):
    switch = next(document for document in clos() if document["kind"] == "Switch")
    switch["spec"]["ports"] = [{"name": "Ethernet0", "peer": {"external": "x"}} | fields]
    return switch


def test_a_peer_has_exactly_one_form():
    subsets = (names for size in range(len(PEER) + 1) for names in combinations(PEER, size))
    valid = {" ".join(s) for s in subsets if parse(with_port(peer={n: PEER[n] for n in s}))[0]}
    hosts = {"node nic", "node nic rail", "node nic domain", "node nic rail domain"}
    assert valid == {*hosts, "switch port", "external"}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"cableMeters": "5"}, "cableMeters: '5' is not a number"),
        ({"lossy": 1}, "lossy: 1 is not true or false"),
        ({"cable_meters": 5}, "cable_meters: unknown field; did you mean cableMeters"),
        ({"peer": "n"}, "peer: 'n' is not a mapping"),
        ({"peer": {"node": "n", "nic": "e", "rail": "0"}}, "peer.rail: '0' is not a whole number"),
        ({"peer": {"external": "x", "rial": 0}}, "peer.rial: unknown field"),
        ({"peer": {"rail": 0, "external": "x"}}, "peer: has external, rail; give node and nic"),
    ],
)
def test_a_wrong_field_is_named(fields, message):
    (error,) = parse(with_port(**fields))[1]
    assert f"spec.ports[0].{message}" in str(error)


def test_switches_that_are_parsed_apart_share_their_names():
    text = json.dumps(with_port(peer={"switch": "spine-0", "port": "Ethernet8"}))
    one, other = (parse(json.loads(text))[0].spec.ports[0] for _ in range(2))
    assert one.name is other.name
    assert one.peer.switch is other.peer.switch


def test_a_switch_is_written_again_without_what_it_left_out():
    document = with_port(speedGbps=100)
    assert parse(document)[0].as_given()["spec"]["ports"] == document["spec"]["ports"]
