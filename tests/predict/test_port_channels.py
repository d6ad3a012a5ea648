"""Port channels, against figures worked out by hand and a flow-by-flow simulation."""

import itertools
import random
from collections import Counter

import numpy as np
import pytest

from railwright.predict.forwarding import FailureState, Forwarding
from railwright.predict.hashing import deviations, flows_of
from railwright.predict.results import Trial
from railwright.predict.traffic import Demands
from railwright.predict.wiring import Wiring
from railwright.topology.cabling import PortId
from tests.fabrics import (
    clos,
    host_channels,
    host_vlans,
    intent,
    spec_of,
    sub_interfaces,
    topology_of,
    unnumbered,
    uplink_channels,
)
from tests.predict.asking import JOB, NIC, asked, predicted

ALTERNATING = [0, 4, 1, 5, 2, 6, 3, 7]
MEMBER = PortId("leaf-0-0", "Ethernet16")


def bundled(**options):
    """Two leaves of four nodes, each with two cables to each of two spines."""
    return [*uplink_channels(clos(8, 1, 4, 2, **options)), intent(JOB, range(8))]


def separate():
    documents = unnumbered(bundled())
    for switch in (d for d in documents if d["kind"] == "Switch"):
        for port in switch["spec"]["ports"]:
            port.pop("portChannel", None)
    return documents


def after(documents, *parts, **assumptions):
    predictor, claims = asked(documents, **assumptions)
    trial = Trial("AllReduce", 1, tuple(f"n{n}" for n in ALTERNATING))
    return predictor.fail(claims, JOB, parts, trial)


@pytest.mark.parametrize("form", [unnumbered, host_vlans, sub_interfaces])
def test_how_links_are_addressed_changes_nothing(form):
    plain = [*clos(8, 1, 4, 2), intent(JOB, range(8))]
    expected = predicted(plain, "AllToAll")
    assert predicted(form(plain), "AllToAll") == expected


@pytest.mark.parametrize(
    ("documents", "shares"), [(bundled, [1 / 4, 1 / 4, 1 / 2]), (separate, [1 / 3] * 3)]
)
def test_a_channel_that_lost_a_member_still_gets_its_whole_share(documents, shares):
    wiring = Wiring(topology_of(documents()))
    source, target = (np.array([wiring.box_of[f"leaf-{n}-0"]]) for n in (0, 1))
    forwarding = Forwarding(wiring, FailureState(cut=frozenset([wiring.cable_of(MEMBER)])))
    load = forwarding.spread(source, target, np.ones(1))
    assert sorted(load[(wiring.tail == source) & (load > 0)]) == pytest.approx(shares)


def test_a_leaf_that_sprays_over_channels_still_hashes_within_them():
    """Each of two spines gets half of both flows, whose halves share a member half the time."""
    wiring = Wiring(topology_of(bundled()))
    source, target = (np.array([wiring.box_of[f"leaf-{n}-0"]]) for n in (0, 1))
    forwarding = Forwarding(wiring, FailureState())
    demands = Demands(source, target, np.ones(1), np.full(1, 2.0), np.ones(1))
    flows = flows_of(forwarding, demands, {int(source[0]): "Packet"}, len(wiring))
    links = np.arange(len(wiring))
    above = deviations(forwarding, flows, links, 4000, np.random.default_rng(0))
    channel = above[:, wiring.channel == wiring.channel[wiring.ports.index(MEMBER)]]
    assert channel.sum(axis=1) == pytest.approx(0)
    assert (channel.max(axis=1) > 0.2).mean() == pytest.approx(1 / 2, abs=0.03)


def test_a_channel_with_no_member_left_is_no_next_hop():
    both = MEMBER, MEMBER._replace(name="Ethernet272")
    outage = after(bundled(), *both, nic_spraying=True)
    assert (outage.verdict, outage.kept) == ("Slowed", pytest.approx(1 / 2))


def simulated(documents, dead, flows, trials=4000):
    """Walks each flow from leaf to leaf over the documents: to a next hop, and then a member."""
    chance, hops = random.Random(0), {}
    for name in ("leaf-0-0", "leaf-1-0", "spine-0", "spine-1"):
        for port in spec_of(documents, name)["ports"]:
            here, far = (name, port["name"]), (port["peer"].get("switch"), port["peer"].get("port"))
            if far[0] and dead.isdisjoint([here, far]):
                hops.setdefault(name, {}).setdefault(far[0], []).append(here)
    worst = []
    for _ in range(trials):
        load = Counter()
        for source, target in itertools.permutations(("leaf-0-0", "leaf-1-0")):
            for _ in range(4 * flows):
                spine = chance.choice([s for s in hops[source] if target in hops[s]])
                load.update(
                    [chance.choice(hops[source][spine]), chance.choice(hops[spine][target])]
                )
        worst.append(max(*load.values(), flows) / flows)
    return NIC / np.mean(worst)


@pytest.mark.parametrize("dead", [[], [MEMBER], [MEMBER, PortId("leaf-1-0", "Ethernet20")]])
def test_hashing_twice_agrees_with_a_simulation_of_each_flow(dead):
    model = after(bundled(), *dead, outcomes=8000)
    expected = simulated(bundled(), {*dead}, flows=2)
    assert model.after.bus_bandwidth == pytest.approx(expected, rel=0.015)


def bonded():
    return [*host_channels(clos(2, 1, 2, 0)), intent(JOB, range(2))]


def test_a_hosts_port_channel_is_one_nic_whose_flows_may_collide():
    """Each of four directions has two flows, which part with probability 1/2."""
    p = predicted(bonded(), "AllReduce", 1, outcomes=20_000)
    assert (p.ranks, p.ideal, p.even) == (2, pytest.approx(2 * NIC), pytest.approx(2 * NIC))
    assert p.bus_bandwidth == pytest.approx(2 * NIC / (1 / 16 + 2 * 15 / 16), rel=0.005)
    assert (p.bottleneck.cause, p.changes[0].kind) == ("Collisions", "QueuePairs")


def test_a_host_keeps_its_nic_until_the_last_member_fails():
    predictor, claims = asked(bonded(), nic_spraying=True)
    first, second = (PortId("leaf-0-0", name) for name in ("Ethernet0", "Ethernet256"))
    outage = predictor.fail(claims, JOB, [first])
    assert (outage.verdict, outage.kept) == ("Slowed", pytest.approx(1 / 2))
    assert predictor.fail(claims, JOB, [first, second]).verdict == "Cut"
