"""Cases whose answer can be worked out by hand, and published figures."""

import itertools
from collections import Counter

import numpy as np
import pytest

from railwright.predict.collectives import bus_bandwidth
from railwright.predict.forwarding import FailureState, Forwarding
from railwright.predict.hashing import Flows, deviations
from railwright.predict.predictor import NoCollective
from railwright.predict.wiring import Wiring
from tests.fabrics import clos, intent, spec_of, topology_of
from tests.predict.asking import JOB, NIC, predicted

COLLECTIVES = ["AllReduce", "AllGather", "ReduceScatter", "AllToAll"]


def test_bus_bandwidth_is_that_of_a_real_nccl_tests_row():
    assert bus_bandwidth("AllReduce", 8, 8_589_934_592, 63_896e-6) == pytest.approx(
        235.26, abs=0.01
    )
    for collective in COLLECTIVES[1:]:
        assert bus_bandwidth(collective, 8, 8e9, 1) == 7


@pytest.mark.parametrize(("flows", "ratio"), [(16, 3.09), (64, 1.97), (256, 1.47), (1000, 1.23)])
def test_the_busiest_of_sixteen_links_is_as_far_above_the_mean_as_published(flows, ratio):
    topology = topology_of(clos(2, rails=1, per_leaf=1, spines=16))
    wiring = Wiring(topology)
    source, target = (np.full(flows, wiring.box_of[f"leaf-{n}-0"]) for n in (0, 1))
    hashed = Flows(source, target, np.full(flows, 16 / flows), np.full(flows, -1))
    links = np.flatnonzero(wiring.tail != wiring.head)
    forwarding, chance = Forwarding(wiring, FailureState.of(topology)), np.random.default_rng(0)
    busiest = 1 + deviations(forwarding, hashed, links, 2000, chance).max(axis=1)
    assert busiest.mean() == pytest.approx(ratio, rel=0.02)


@pytest.mark.parametrize(("queue_pairs", "ratio"), [(2, 1.97), (8, 1.47)])
def test_a_whole_prediction_slows_by_that_ratio(queue_pairs, ratio):
    """The ranks alternate between two leaves, so each sends 16 NICs' flows over 16 uplinks.

    The busier of the two directions is a little above either's.
    """
    documents = [*clos(32, rails=1, per_leaf=16, spines=16), intent(JOB, range(32))]
    order = [node + leaf for node in range(16) for leaf in (0, 16)]
    p = predicted(documents, "AllReduce", queue_pairs, order)
    drawn = np.random.default_rng(1).multinomial(32 * queue_pairs, [1 / 16] * 16, (20_000, 2))
    assert drawn[:, 0].max(axis=1).mean() / (2 * queue_pairs) == pytest.approx(ratio, rel=0.02)
    assert 1 / p.share == pytest.approx(drawn.max(axis=(1, 2)).mean() / (2 * queue_pairs), rel=0.02)
    assert (p.bottleneck.cause, p.even) == ("Collisions", pytest.approx(NIC))
    assert p.low < p.bus_bandwidth < p.high < NIC


def test_a_few_flows_collide_as_often_as_counting_every_outcome_says():
    """Two NICs each way have two channels each. A link of two carries 1, 1.5 or 2 NICs' worth."""
    outcomes = itertools.product(itertools.product(range(2), repeat=4), repeat=2)
    worst = [max(max(Counter(way).values()) for way in both) / 2 for both in outcomes]
    documents = [*clos(4, rails=1, per_leaf=2, spines=2), intent(JOB, range(4))]
    p = predicted(documents, "AllReduce", 1, [0, 2, 1, 3], outcomes=20_000)
    assert p.bus_bandwidth == pytest.approx(NIC / np.mean(worst), rel=0.005)
    assert (p.low, p.high) == pytest.approx((NIC / 2, NIC))


@pytest.mark.parametrize("rails", [1, 2, 8])
@pytest.mark.parametrize("collective", COLLECTIVES)
def test_on_one_leaf_a_rail_only_the_nics_limit_it(collective, rails):
    """A ring leaves a node on every NIC. All-to-all sends what is not for its own node."""
    p = predicted([*clos(4, rails, per_leaf=4), intent(JOB, range(4))], collective)
    ranks = 4 * rails
    expected = NIC * ((ranks - 1) / (ranks - rails) if collective == "AllToAll" else rails)
    assert (p.low, p.bus_bandwidth, p.high, p.ideal) == pytest.approx([expected] * 4)
    assert (p.ranks, p.bottleneck.cause, p.changes) == (ranks, "Nic", ())


@pytest.mark.parametrize(
    ("collective", "order", "expected"),
    [
        ("AllReduce", range(8), NIC),
        ("AllReduce", [0, 4, 1, 5, 2, 6, 3, 7], NIC / 4),
        ("AllGather", [0, 1, 4, 5, 2, 3, 6, 7], NIC / 2),
        ("AllToAll", range(8), NIC * 7 / 16),
    ],
)
def test_one_uplink_is_shared_by_all_that_cross_it(collective, order, expected):
    documents = [*clos(8, rails=1, per_leaf=4, spines=1), intent(JOB, range(8))]
    p = predicted(documents, collective, order=order)
    assert (p.low, p.bus_bandwidth, p.high) == pytest.approx([expected] * 3)
    if expected < NIC:
        assert (p.bottleneck.cause, p.bottleneck.port.name) == ("Capacity", "Ethernet16")


def test_nics_that_spray_lose_nothing_to_collisions():
    documents = [*clos(8, rails=1, per_leaf=4, spines=4), intent(JOB, range(8))]
    order = [0, 4, 1, 5, 2, 6, 3, 7]
    assert predicted(documents, order=order).share < 0.7
    assert predicted(documents, order=order, nic_spraying=True).bus_bandwidth == pytest.approx(NIC)


def test_without_pxn_all_to_all_crosses_rails_on_the_spine():
    """Of each NIC's seven peers three are on the other leaf: 12/7 of a NIC on the one uplink."""
    documents = [*clos(4, rails=2, per_leaf=4), intent(JOB, range(4))]
    assert predicted(documents, "AllToAll", pxn=False).bus_bandwidth == pytest.approx(NIC * 7 / 12)


def test_a_job_in_one_scale_up_domain_stays_off_the_fabric():
    documents = [*clos(4, rails=2, per_leaf=1), intent(JOB, [0, 1])]
    for leaf in ("leaf-0-0", "leaf-0-1", "leaf-1-0", "leaf-1-1"):
        spec_of(documents, leaf)["ports"][0]["peer"]["domain"] = "rack"
    p = predicted(documents, scale_up_gbps=7200)
    assert (p.bus_bandwidth, p.bottleneck.cause) == (900, "ScaleUp")


def test_small_messages_pay_for_latency_and_large_ones_do_not():
    p = predicted([*clos(4, 1, per_leaf=4), intent(JOB, range(4))])
    assert p.at_size(8) == pytest.approx(
        bus_bandwidth("AllReduce", 4, 8, p.latency_seconds), rel=1e-3
    )
    assert p.at_size(2**40) == pytest.approx(NIC, rel=1e-3)


def test_one_gpu_runs_no_collective():
    with pytest.raises(NoCollective, match="red/job has fewer than two GPUs"):
        predicted([*clos(rails=1), intent(JOB, [0])])
