"""Other jobs, storage and distance. One uplink a leaf leaves nothing to chance."""

import pytest

from railwright.predict.predictor import Predictor
from railwright.predict.results import Trial
from tests.chassis.systems import chassis
from tests.compiler.test_balancing import platform
from tests.fabrics import clos, intent, resource, spec_of
from tests.predict.asking import JOB, NIC, asked, predicted
from tests.sites import sites

CROSSING = [0, 4, 1, 5, 2, 6, 3, 7]


def shared(*others, spines=1, **other_class):
    """Each job has a node on each of two leaves."""
    documents = clos(6, rails=1, per_leaf=3, spines=spines)
    rdma, _ = classes = spec_of(documents, "f")["classes"]
    rdma["weight"] = 60
    classes.append({"name": "storage", "dscp": 10, "pfcPriority": 1, **other_class})
    documents.append(resource("TrafficProfile", "other", {"class": "storage"}))
    spec_of(documents, "blue")["profiles"].append("other")
    return [*documents, intent(JOB, [0, 3]), *others]


def with_storage(documents):
    peer = {"external": "filer"}
    port = {"name": "Ethernet400", "addresses": ["10.99.0.0/31"], "peer": peer}
    spec_of(documents, "leaf-1-0")["ports"].append(port)
    return documents


@pytest.mark.parametrize("count", [1, 2])
def test_jobs_of_one_class_share_a_link_equally(count):
    others = [intent(f"blue/{n}", [n, n + 3]) for n in range(1, count + 1)]
    p = predicted(shared(*others, weight=20))
    assert (p.alone, p.bus_bandwidth) == pytest.approx((NIC, NIC / (count + 1)))
    assert (p.bottleneck.cause, p.bottleneck.port.name) == ("Neighbours", "Ethernet12")
    advice = {c.names: c.bus_bandwidth for c in p.changes if c.kind == "Neighbour"}
    assert advice["blue/1",] == pytest.approx(NIC / count)
    assert advice[tuple(f"blue/{n}" for n in range(1, count + 1))] == pytest.approx(NIC)
    assert not any("blue" in advice.change for advice in p.changes)


@pytest.mark.parametrize(("other", "share"), [({"weight": 20}, 0.75), ({"strict": True}, 0)])
def test_classes_share_by_weight_and_a_strict_one_goes_first(other, share):
    p = predicted(shared(intent("blue/1", [1, 4], profile="other"), **other))
    assert p.bus_bandwidth == pytest.approx(NIC * share, abs=1e-6)


def test_a_neighbour_that_stays_on_its_leaf_costs_nothing():
    assert predicted(shared(intent("blue/1", [1, 2]), weight=20)).share == pytest.approx(1)


@pytest.mark.parametrize(("gbps", "left"), [(40, NIC - 40 / 8), (300, NIC * 0.75)])
def test_storage_takes_what_it_asks_up_to_its_weight(gbps, left):
    p = predicted(with_storage(shared(weight=20)), storage_gbps=gbps)
    assert (p.bus_bandwidth, p.bottleneck.cause) == (pytest.approx(left), "Storage")


def test_an_answer_does_not_depend_on_what_was_asked_before():
    documents = shared(intent("blue/1", [1, 4]), intent("blue/2", [2, 5]), spines=2, weight=20)
    used, claims = asked(documents)
    fewer = {key: claim for key, claim in claims.items() if key != "blue/2"}
    for others, key in ((claims, "blue/1"), (fewer, JOB), (claims, "blue/2")):
        used.predict(others, key, Trial("AllToAll", 8))
    again, fresh = (p.predict(claims, JOB) for p in (used, Predictor(used.topology)))
    assert again.bus_bandwidth == pytest.approx(fresh.bus_bandwidth)
    assert again.bus_bandwidth < again.alone


def test_a_long_round_trip_holds_a_ring_to_its_buffers_until_they_are_sized_for_it():
    """Two channels of 4 MiB, once in the 10.1 ms that light needs for 1,000 km and back."""
    documents = [*sites(1000, lossy=True), intent(JOB, [0, 1])]
    p = predicted(documents)
    assert (p.bus_bandwidth, p.bottleneck.cause) == (
        pytest.approx(2**23 / (2e6 / 1.98e8) / 1e9),
        "Window",
    )
    assert "Losses there are not modelled" in p.notes[0]
    spec_of(documents, "bulk")["spansSites"] = True
    assert (p.advice.kind, p.advice.bus_bandwidth) == ("Window", predicted(documents).bus_bandwidth)


def test_a_chassis_neither_blocks_nor_hashes():
    p = predicted([*chassis(2, hosts=2), intent(JOB, range(8))], order=CROSSING)
    assert (p.low, p.high) == pytest.approx((NIC, NIC))


def test_a_leaf_sprays_only_where_its_image_and_the_fabric_both_allow():
    def with_(*more, **options):
        documents = [*clos(8, 1, 4, 4, **options), *more, intent(JOB, range(8))]
        spec_of(documents, "bulk")["loadBalancing"] = ["Packet", "Hash"]
        return predicted(documents, order=CROSSING)

    stock, able = with_(), with_(platform("Packet"))
    sprayed = with_(platform("Packet"), balancing={"dialects": ["Packet"]})
    assert (stock.balancing, able.balancing, sprayed.balancing) == ("Hash", "Hash", "Packet")
    assert sprayed.bus_bandwidth == pytest.approx(NIC)
    assert "do not use Packet" in stock.notes[0]
    assert "Spraying" in {change.kind for change in able.changes} - {c.kind for c in stock.changes}
