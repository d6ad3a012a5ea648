import pytest

from railwright.api.profile import Dcqcn
from railwright.cli.shared.profiles import in_use
from railwright.topology import profiles
from railwright.topology.platforms import built_in
from railwright.verify.lossless.dcqcn import marking_probability, queue_bytes
from railwright.verify.lossless.thresholds import early_pauses, equilibria
from tests.compiler.test_platforms import fabric
from tests.fabrics import intent, load, spec_of

PAPER = Dcqcn(additiveMbps=40, packetBytes=1000)
SMALL = "Force10-S6000"


def checked(documents, check=equilibria):
    inputs = load(documents)
    topology = inputs.topologies["f"]
    return list(check(topology, in_use(inputs.resources, topology), inputs.claims["f"]))


def of(documents, subject):
    return next(b for b in checked(documents) if subject in b.incast.subject)


def with_bulk(bulk, ports=3, **options):
    documents = fabric(SMALL, ports, **options)
    spec_of(documents, "bulk").update(bulk)
    return documents


@pytest.mark.parametrize(
    ("flows", "percent", "kilobytes"), [(2, 0.0777, 20.2), (10, 0.603, 122.6), (20, 1.435, 200)]
)
def test_the_fixed_point_is_that_of_the_papers_sender(flows, percent, kilobytes):
    p = marking_probability(flows, 40, PAPER)
    assert 100 * p == pytest.approx(percent, rel=5e-4)
    assert round(queue_bytes(p, 5000, 200_000, 0.01) / 1000, 1) == kilobytes
    ramp = {"min": "5k", "max": "200k", "markPercent": 1}
    bulk = {"ecn": ramp, "incast": flows, "dcqcn": {"packetBytes": 1000}}
    equilibrium = of(with_bulk(bulk), "bulk")
    assert (equilibrium.marked, round(equilibrium.queue_bytes / 1000, 1)) == (p, kilobytes)
    assert equilibrium.outcome == ("Swings" if flows == 20 else "Settles")


def test_more_flows_need_more_marks_at_any_extreme_and_the_step_follows_the_port():
    hasty = Dcqcn(additiveMbps=100_000, notificationMicroseconds=100_000, increaseMicroseconds=1)
    for sender in (Dcqcn(), hasty, Dcqcn(increaseBytes=10**12, fastRecoverySteps=0)):
        for speed in (1, 1600):
            found = [marking_probability(flows, speed, sender) for flows in (2, 64, 2**21)]
            assert 0 < found[0] <= found[1] <= found[2] <= 1
    assert marking_probability(8, 400, Dcqcn()) == marking_probability(
        8, 400, Dcqcn(additiveMbps=400)
    )


def test_a_queue_that_marks_in_time_but_settles_past_the_pause_is_warned_of():
    def warnings(**bulk):
        ecn = {"min": "100k", "max": "1M", "markPercent": 5}
        settings = {"ecn": ecn, "pfc": {"alphaLog2": -7}, "incast": 4}
        return checked(with_bulk(settings | bulk), early_pauses)

    assert warnings() == []
    start = (
        "TrafficProfile bulk: at 4-to-1 incast on Force10-S6000 at 40G, PFC pauses at 386,854 bytes"
    )
    (settled,), (swinging,) = (warnings(nic={"queuePairs": count}) for count in (2, 16))
    assert settled.startswith(f"{start}, before DCQCN's 8 flows settle at 432,0")
    assert swinging.startswith(f"{start}, before DCQCN's 64 flows are held at ecn.max, 1,000,000")
    assert warnings(nic={"queuePairs": 2}, dcqcn={"additiveMbps": 5}) == []
    assert warnings(nic={"queuePairs": 16}, pfc={"alphaLog2": -5}) == []


def test_an_all_to_all_is_checked_at_the_size_of_its_job():
    documents = with_bulk({"collective": "AllToAll"}, ports=12)
    documents += [intent("red/big", range(10)), intent("red/small", [10, 11])]
    jobs = [b.incast for b in checked(documents) if "FabricIntent" in b.incast.subject]
    assert [(job.subject, job.senders) for job in jobs] == [("FabricIntent red/big (bulk)", 9)]
    spec_of(documents, "bulk")["incast"] = 3
    assert [b.incast.senders for b in checked(documents) if "bulk" in b.incast.subject] == [3]


def test_only_thresholds_that_would_be_in_force_are_checked():
    untuned = with_bulk({"nic": {"queuePairs": 4}}, tuning="Disabled")
    assert [(b.incast.flows, b.min_bytes) for b in checked(untuned)] == [(8, 2**20), (32, 2**20)]
    adopted = checked(with_bulk({}, qos="Adopt"))
    assert [(b.incast.subject, b.outcome) for b in adopted] == [
        ("TrafficProfile bulk", "Unknown"),
        ("TrafficProfile brisk", "Unknown"),
    ]


def test_senders_are_the_fabrics_unless_stated_and_share_the_ports_that_a_switch_has():
    documents = with_bulk({"incast": 1000}, hosts={"dcqcn": {"packetBytes": 1000}}, incast=10)
    assert of(documents, "class rdma").marked == marking_probability(10, 40, PAPER)
    assert of(documents, "bulk").pause_bytes == int(12_766_208 * 62 / 63)
    assert of(with_bulk({"incast": 1, "nic": {"queuePairs": 16}}), "bulk").queue_bytes == 0


@pytest.mark.parametrize("hwsku", sorted(built_in()))
def test_every_built_in_profile_holds_its_incast_on_every_built_in_platform(hwsku):
    documents = fabric(hwsku)
    spec_of(documents, "red")["profiles"] = [*profiles.files()]
    found = {b.incast.subject.split()[1]: b.outcome for b in checked(documents)}
    assert {found[name] for name in profiles.files()} <= {"Settles", "Swings"}
