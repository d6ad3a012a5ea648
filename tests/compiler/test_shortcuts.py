"""Sharing results between switches, and checking without rendering, change no outcome."""

import random

import pytest

from railwright.api.errors import InvalidInput
from railwright.compiler import recent
from railwright.compiler.features.qos import lossless
from railwright.compiler.registry import compile_static
from railwright.planner.render import Rendered, Unrenderable
from tests.chassis.systems import chassis
from tests.fabrics import ADOPTED, clos, intent, load, rendered, spec_of, stock, topology_of
from tests.sites import encrypted, sites

LEAF = "leaf-0-0"
LOSSLESS = [{"name": f"c{n}", "dscp": n, "pfcPriority": n, "lossless": True} for n in range(1, 8)]
RDMA = {"name": "rdma", "dscp": 26, "pfcPriority": 3, "lossless": True}
FABRICS = [
    *(clos, clos, lambda: clos(ipv6=True), lambda: clos(version="202505"), chassis, encrypted),
    *(lambda: sites(1), lambda: sites(1, lossy=True), lambda: sites(2, links=30)),
    lambda: [*clos(isolation={"ruleBudget": 19}), intent("red/a", [3, 5])],
    lambda: [*clos(ipv6=True, isolation={"ruleBudget": 25}), intent("red/a", [0])],
]
SETTINGS = [
    {},
    ADOPTED,
    {"mode": "Audit"},
    {"underlay": "External"},
    {"classes": [RDMA | {"weight": 50}]},
    {"classes": [RDMA, *LOSSLESS[3:]]},
    {"balancing": {"weightedEcmp": True}},
    {"balancing": {"dialects": ["QueuePair"]}},
    {"balancing": {"trimming": {"dscp": 26}}},
    {"overlays": [{"name": "ntp", "template": "NTP: {global: {vrf: mgmt}}"}]},
    {"overlays": [{"name": "port", "template": "PORT: {Ethernet0: {mtu: '1'}}"}]},
]
PORT_EDITS = [{}, {"cableMeters": 150}, {"speedGbps": 200}, {"bgp": True}, {"name": "Ethernet400"}]


def generated(seed):
    """Yields fabrics that differ a little, each with nothing or its stock configurations."""
    rng = random.Random(seed)
    for _ in range(30):
        documents = rng.choice(FABRICS)()
        is_clos = any(document["metadata"]["name"] == "spine-0" for document in documents)
        has_current = is_clos and documents[-1]["kind"] == "Tenant" and rng.random() < 0.4
        current = stock(documents) if has_current else {}
        spec_of(documents, "f").update(rng.choice(SETTINGS))
        ports = (port for d in documents if d["kind"] == "Switch" for port in d["spec"]["ports"])
        rng.choice([port for port in ports if "node" in port["peer"]]).update(
            rng.choice(PORT_EDITS)
        )
        try:
            inputs = load(documents)
        except InvalidInput:
            continue
        yield Rendered(inputs.topologies["f"], inputs.claims["f"], current)


def outcome(step, switch):
    try:
        return step(switch)
    except Unrenderable as error:
        return [(type(problem), problem) for problem in error.problems]


@pytest.mark.parametrize("seed", range(3))
def test_a_switch_renders_the_same_whatever_was_compiled_before(monkeypatch, seed):
    def outcomes():
        return [outcome(each.__getitem__, switch) for each in generated(seed) for switch in each]

    shared = outcomes()
    monkeypatch.setattr(recent.Recent, "get", lambda _, inputs, compute: compute())
    assert shared == outcomes()


@pytest.mark.parametrize("seed", range(3))
def test_checking_finds_the_problems_that_rendering_does(seed):
    kinds = set()
    for each in generated(seed):
        for switch in each:
            whole = outcome(each.__getitem__, switch)
            assert outcome(each.check, switch) == (whole if isinstance(whole, list) else None)
            kinds.add(type(whole))
    assert kinds == {list, dict}


def test_switches_with_equal_headroom_inputs_have_equal_headroom():
    first, compared = {}, 0
    for topology in (each._topology for seed in range(3) for each in generated(seed)):
        for switch, ports in topology.ports_on.items():
            rows = [(p.name, topology.headroom(p), topology.is_long(p)) for p in ports.ids.values()]
            seen = first.setdefault(topology.headroom_inputs(switch), rows)
            assert seen == rows
            compared += seen is not rows
    assert compared > 100


def test_qos_is_compiled_again_only_for_a_switch_whose_own_inputs_changed(monkeypatch):
    compiled, compile_qos = [], lossless._compile
    monkeypatch.setattr(lossless, "_recent", recent.Recent())
    monkeypatch.setattr(lossless, "_compile", lambda d: compiled.append(d.name) or compile_qos(d))
    documents = clos()
    rendered(documents)
    assert compiled == [LEAF, "spine-0"]
    spec_of(documents, "leaf-1-0")["ports"][0]["cableMeters"] = 150
    rendered(documents)
    assert compiled == [LEAF, "spine-0", "leaf-1-0"]


def test_switches_of_one_kind_share_their_qos_tables():
    configs = Rendered(topology_of(clos()), {})
    assert configs[LEAF]["QUEUE"] is configs["leaf-1-0"]["QUEUE"]


def test_a_converged_switchs_sessions_are_not_stored_twice():
    topology, found = topology_of(clos()), rendered(clos())[LEAF]
    underlay = compile_static(topology, LEAF, found).features["underlay"]
    sessions = {key: entry for key, entry in underlay.items() if "NEIGHBOR" in key.table}
    assert sessions
    assert all(entry is found[key.table][key.name] for key, entry in sessions.items())


def test_only_the_most_recently_used_results_are_kept():
    results, computed = recent.Recent(), []
    for inputs in [0, *range(1, recent.MOST_RESULTS), 0, recent.MOST_RESULTS, 0, 1]:
        results.get(inputs, lambda inputs=inputs: computed.append(inputs))
    assert computed == [*range(recent.MOST_RESULTS + 1), 1]
