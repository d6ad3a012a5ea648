"""Failures, and advice. Each is checked against a fabric on which the change is really made."""

import pytest

from railwright.predict.results import Trial
from railwright.topology.cabling import PortId
from tests.fabrics import clos, intent, spec_of
from tests.predict.asking import JOB, NIC, asked, predicted

CROSSING = [0, 4, 1, 5, 2, 6, 3, 7]
ALL_TO_ALL = Trial("AllToAll")


def two_leaves(spines, nodes=range(8), rails=1, **options):
    return [*clos(8, rails, per_leaf=4, spines=spines, **options), intent(JOB, nodes)]


def advice(prediction, kind):
    return next(change for change in prediction.changes if change.kind == kind)


@pytest.mark.parametrize(
    ("spines", "parts", "verdict", "kept"),
    [
        (4, ["spine-0"], "Kept", 1),
        (3, ["spine-0"], "Slowed", 2 * 7 / 16),
        (3, [PortId("leaf-0-0", "Ethernet16")], "Slowed", 2 * 7 / 16),
        (3, ["spine-0", PortId("spine-1", "Ethernet4")], "Slowed", 7 / 16),
        (2, [PortId("spine-0", "Ethernet0"), PortId("spine-1", "Ethernet4")], "Cut", 0),
        (2, [PortId("leaf-0-0", "Ethernet0")], "Cut", 0),
    ],
)
def test_a_failure_leaves_what_the_other_uplinks_can_carry(spines, parts, verdict, kept):
    """Each leaf sends 16/7 of a NIC to the other."""
    predictor, claims = asked(two_leaves(spines), nic_spraying=True)
    outage = predictor.fail(claims, JOB, parts, ALL_TO_ALL)
    assert (outage.verdict, outage.kept) == (verdict, pytest.approx(kept))
    assert outage.after.bus_bandwidth == pytest.approx(NIC * kept)


def test_a_lost_spine_is_predicted_as_a_fenced_one_is():
    documents = two_leaves(3)
    predictor, claims = asked(documents, outcomes=2000)
    lost = predictor.fail(claims, JOB, ["spine-1"], ALL_TO_ALL).after
    spec_of(documents, "spine-1")["state"] = "Fenced"
    fenced = predicted(documents, "AllToAll", outcomes=2000)
    assert lost.bus_bandwidth == pytest.approx(fenced.bus_bandwidth)
    assert advice(fenced, "Service").bus_bandwidth == pytest.approx(
        predictor.predict(claims, JOB, ALL_TO_ALL).bus_bandwidth
    )


def test_a_sweep_accounts_for_every_part_and_puts_the_worst_first():
    predictor, claims = asked(two_leaves(3, rails=2), nic_spraying=True)
    found = [(o.kind, o.alike, o.verdict) for o in predictor.sweep(claims, JOB, ALL_TO_ALL)]
    assert sorted(found[:2]) == [("host link", 16, "LosesPorts"), ("leaf", 4, "LosesPorts")]
    assert sorted(found[2:]) == [("leaf to spine link", 12, "Slowed"), ("spine", 3, "Slowed")]


def test_one_failure_stands_only_for_those_that_have_its_result():
    documents = [*clos(9, 1, per_leaf=3, spines=2), intent(JOB, [0, 1, 2, 3, 4, 6])]
    predictor, claims = asked(documents, nic_spraying=True)
    uplinks = [port for port in predictor.topology.ports if port.switch.startswith("spine")]
    each = [predictor.fail(claims, JOB, [port], ALL_TO_ALL).kept for port in uplinks]
    swept = [o for o in predictor.sweep(claims, JOB, ALL_TO_ALL) if o.kind == "leaf to spine link"]
    assert sorted(each) == pytest.approx(sorted(o.kept for o in swept for _ in range(o.alike)))


def test_advice_gives_what_the_change_would():
    p = predicted(two_leaves(4), order=CROSSING)
    assert (p.advice.kind, p.advice.share) == ("RankOrder", pytest.approx(1))
    assert p.advice.names == tuple(f"n{node}" for node in range(8))
    more = predicted(two_leaves(4), queue_pairs=16, order=CROSSING)
    assert advice(p, "QueuePairs").bus_bandwidth == more.bus_bandwidth
    thin = predicted(two_leaves(1), order=CROSSING, nic_spraying=True)
    assert (thin.share, advice(thin, "Uplinks").share) == pytest.approx((1 / 4, 1 / 2))


def test_packing_uses_only_nodes_that_are_free():
    documents = two_leaves(1, nodes=[0, 1, 4, 5])
    assert advice(predicted(documents, "AllToAll"), "Packing").names == ("n0", "n1", "n2", "n3")
    taken = [*documents, intent("blue/a", [2])]
    assert advice(predicted(taken, "AllToAll"), "Packing").names == ("n4", "n5", "n6", "n7")


def test_a_hash_without_the_source_port_wastes_queue_pairs():
    documents = two_leaves(4, balancing={"hashFields": ["SRC_IP", "DST_IP"]})
    few, many = (predicted(documents, queue_pairs=n, order=CROSSING) for n in (1, 16))
    assert few.bus_bandwidth == many.bus_bandwidth < advice(many, "HashFields").bus_bandwidth
