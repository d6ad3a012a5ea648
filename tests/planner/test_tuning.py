import pytest

from railwright.planner.status import tuned as tuning
from tests.fabrics import clos, spec_of
from tests.planner.rig import Rig
from tests.planner.simulation import set_ops

DEFAULT, BULK, BRISK = ("1048576", "0"), ("1000000", "1"), ("100000", "0")


def thresholds(rig, switch="leaf-0-0", colour="green"):
    config = rig.twins[switch].config
    minimum = config["WRED_PROFILE"]["RW_Q3_400G"][f"{colour}_min_threshold"]
    return minimum, config["BUFFER_PROFILE"]["RW_PG3_445770_18796"]["dynamic_th"]


def tuned(rig, key):
    condition = tuning.of_tuning(rig.planner, key)
    return condition.reason, condition.message


def test_the_higher_precedence_wins_and_an_idle_shared_profile_returns_to_the_default():
    rig = Rig(clos())
    rig.claim("older", "blue", [0, 3], "brisk")
    rig.claim("higher", "red", [1], "bulk")
    rig.converge()
    assert [thresholds(rig, s) for s in ("leaf-0-0", "leaf-1-0", "spine-0")] == [
        BULK,
        BRISK,
        DEFAULT,
    ]
    assert tuned(rig, "older") == ("Outranked", "leaf-0-0 follows bulk, the profile of higher")
    assert tuned(rig, "higher") == ("Tuned", "bulk sets class rdma on 2 switches")
    for key, expected in (("higher", BRISK), ("older", DEFAULT)):
        rig.planner.set_claims({key: None})
        rig.converge()
        assert thresholds(rig) == expected
    assert rig.flaps == []


def test_at_equal_precedence_the_older_job_wins():
    documents = clos()
    spec_of(documents, "bulk")["precedence"] = 0
    rig = Rig(documents)
    rig.claim("z", "blue", [0], "brisk")
    rig.claim("a", "red", [1], "bulk")
    rig.converge()
    assert thresholds(rig) == BRISK


@pytest.mark.parametrize("neighbour", ["brisk", None])
def test_when_alone_tunes_only_a_leaf_that_no_other_job_shares(neighbour):
    rig = Rig(clos(tuning="WhenAlone"))
    rig.claim("a", "red", [0, 3], "bulk")
    rig.claim("b", "blue", [1], neighbour)
    rig.converge()
    assert (thresholds(rig, "leaf-0-0"), thresholds(rig, "leaf-1-0")) == (DEFAULT, BULK)
    assert tuned(rig, "a")[0] == "Shared"


def test_disabled_tuning_sends_only_permits():
    rig = Rig(clos(tuning="Disabled"))
    rig.claim("a", "red", [0], "bulk")
    assert {stage for _, stage in rig.converge()} == {"permits"}
    assert tuned(rig, "a")[0] == "TuningDisabled"


def test_202505_is_tuned_for_green_alone_and_says_so():
    rig = Rig(clos(version="202505"))
    rig.claim("a", "red", [0], "bulk")
    rig.converge()
    assert (thresholds(rig), thresholds(rig, colour="red")[0]) == (BULK, DEFAULT[0])
    assert tuned(rig, "a") == (
        "Tuned",
        "bulk sets class rdma on 2 switches; on 202505 only for green packets",
    )


def test_a_load_balancing_mode_that_the_switches_lack_is_named():
    documents = clos()
    spec_of(documents, "bulk")["loadBalancing"] = ["Packet", "Flowlet"]
    rig = Rig(documents)
    rig.claim("a", "red", [0], "bulk")
    rig.converge()
    assert tuned(rig, "a")[1].endswith("but leaf-0-0 lacks Packet or Flowlet, and uses Hash")


def test_failed_tuning_holds_neither_its_job_nor_the_next():
    rig, leaf = Rig(clos(rails=1)), "leaf-0-0"
    rig.read_all()
    rig.claim("a", "red", [0], "bulk")
    rig.twins["leaf-0-0"].set(set_ops(rig.planner.begin(leaf)))
    rig.read(leaf)
    assert rig.planner.begin(leaf).stage == "tune"
    rig.read(leaf, error="refused")
    assert (rig.reason("a"), tuned(rig, "a")) == ("Isolated", ("SetFailed", "leaf-0-0: refused"))
    rig.claim("b", "blue", [1])
    assert rig.converge() == [("leaf-0-0", "permits")]
    rig.planner.retry(leaf)
    assert (rig.converge(), tuned(rig, "a")[0]) == ([("leaf-0-0", "tune")], "Tuned")
