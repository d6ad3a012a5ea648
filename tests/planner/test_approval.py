"""What an approval covers, and what a change to the base waits for even so."""

import pytest

from railwright.api.rollout import RolloutPolicy
from railwright.lab.twin.timing import SET_LIMIT_SECONDS
from railwright.planner.approval import Approval, Risk
from railwright.planner.model import Unknown
from tests.fabrics import clos, spec_of, stock
from tests.fabrics import two_tiers as fabric
from tests.planner.rig import Rig
from tests.planner.simulation import set_ops


def approved(rig):
    rig.read_all()
    proposal = rig.batches.proposal("")
    rig.batches.approve(proposal)
    return proposal


def test_approval_spares_the_ports_of_running_jobs_until_they_end():
    rig = Rig(fabric(), operator=True)
    rig.claim("a", "red", [0])
    rig.converge()
    rig.update_topology(fabric(cnp=5))
    approved(rig)
    rig.converge()
    assert {name for name, _ in rig.flaps} == {"leaf-1-0", "leaf-2-0", "leaf-3-0"}
    for name in ("leaf-0-0", "spine-0"):
        condition = rig.planner.switch_status(name)
        assert condition.message.startswith("the qos change waits for a to end")
    rig.planner.set_claims({"a": None})
    rig.converge()
    assert {name for name, _ in rig.flaps} == set(rig.twins)


def test_interrupt_jobs_is_part_of_what_is_approved():
    rig = Rig(fabric(), operator=True)
    rig.claim("a", "red", [0])
    rig.converge()
    rig.update_topology(fabric(cnp=5))
    careful = approved(rig)
    rig.update_topology(fabric(cnp=5, interruptJobs=True))
    rig.converge()
    assert ("leaf-0-0", "Ethernet0") not in rig.flaps
    assert approved(rig).hash != careful.hash
    rig.converge()
    assert ("leaf-0-0", "Ethernet0") in rig.flaps


def test_no_job_starts_on_a_port_that_the_open_batch_will_take_down():
    rig = Rig(fabric(), operator=True)
    rig.converge()
    rig.update_topology(fabric(cnp=5))
    approved(rig)
    rig.batches.open(rig.batches.choose())
    rig.claim("near", "red", [0])
    rig.claim("far", "blue", [1])
    while rig.round():
        pass
    assert (rig.reason("near"), rig.reason("far")) == ("BaseRollout", "Isolated")
    rig.converge()
    assert rig.reason("near") == "Isolated"


def test_approval_covers_only_what_was_shown_and_only_once():
    rig = Rig(fabric(), operator=True)
    rig.converge()
    rig.update_topology(fabric(cnp=5))
    approved(rig)
    rig.update_topology(fabric(cnp=4))
    assert rig.converge() == []
    first = approved(rig)
    rig.converge()
    flaps = rig.flaps
    rig.update_topology(fabric(cnp=5))
    rig.converge()
    assert rig.flaps == flaps
    assert rig.batches.proposal(first.hash).hash != rig.batches.proposal("").hash


@pytest.mark.parametrize("version", ["202511", "202605"])
def test_every_set_on_a_full_switch_takes_under_half_of_the_server_s_limit(version):
    documents = clos(64, rails=1, per_leaf=64, spines=0, version=version)
    found = stock(documents)
    spec_of(documents, "f")["underlay"] = "External"
    rig = Rig(documents, found, allow_disruption=True)
    twin, seconds = rig.twins["leaf-0-0"], []

    def timed(ops):
        pending = twin.submit(ops)
        while twin.step():
            pass
        assert pending.error is None
        seconds.append(pending.seconds)

    twin.set = timed
    rig.converge()
    assert rig.planner.switch_status("leaf-0-0").reason == "Converged"
    assert max(seconds) < SET_LIMIT_SECONDS / 2 < sum(seconds)


def test_taking_interrupt_jobs_away_stops_what_it_allowed():
    rig = Rig(fabric(), operator=True)
    rig.claim("a", "red", [0])
    rig.converge()
    rig.update_topology(fabric(cnp=5, interruptJobs=True))
    approved(rig)
    rig.update_topology(fabric(cnp=5))
    assert rig.converge() == []


def test_a_change_to_an_idle_port_lets_no_other_through_under_a_job():
    documents = clos(3, rails=1)
    rig = Rig(documents, operator=True)
    rig.claim("a", "red", [0, 1])
    rig.converge()
    spec_of(documents, "leaf-0-0")["asn"] = 64999
    spec_of(documents, "leaf-0-0")["ports"][2]["cableMeters"] = 300
    rig.update_topology(documents)
    approved(rig)
    assert {stage for _, stage in rig.converge()} == {"qos"}
    assert rig.flaps == [("leaf-0-0", "Ethernet8")]


def test_a_port_is_busy_until_its_last_permit_is_gone():
    rig, leaf = Rig(fabric(nodes=1, spines=0), operator=True), "leaf-0-0"
    rig.claim("a", "red", [0])
    rig.converge()
    rig.update_topology(fabric(nodes=1, spines=0, cnp=5))
    approved(rig)
    rig.planner.set_claims({"a": None})
    revocation = rig.planner.begin(leaf)
    assert rig.batches.choose() == {}
    rig.claim("next", "red", [0])
    rig.twins["leaf-0-0"].set(set_ops(revocation))
    rig.converge()
    assert (rig.reason("next"), rig.flaps) == ("Isolated", [])


def test_moving_a_class_to_another_dscp_needs_approval():
    rig, documents = Rig(fabric(), operator=True), fabric()
    rig.converge()
    spec_of(documents, "f")["classes"][0]["dscp"] = 24
    rig.update_topology(documents)
    assert rig.converge() == []
    assert "would interrupt DSCP 26;" in rig.planner.switch_status("leaf-0-0").message


@pytest.mark.parametrize(
    ("switch", "setting", "unshown"),
    [
        ("leaf-1-0", {"mode": "Observe"}, {"leaf-1-0"}),
        ("spine-0", {"state": "Maintenance"}, {"spine-0", "spine-1"}),
    ],
)
def test_the_hash_covers_no_switch_that_the_plan_leaves_out(switch, setting, unshown):
    rig, documents = Rig(fabric(), operator=True), fabric(cnp=5)
    rig.converge()
    spec_of(documents, switch).update(setting)
    rig.update_topology(documents)
    rig.converge()
    assert {name for name, _ in approved(rig).features} == rig.twins.keys() - unshown
    rig.converge()
    rig.update_topology(fabric(cnp=5))
    rig.converge()
    assert unshown.isdisjoint(name for name, _ in rig.flaps)


def test_each_change_gets_a_canary_although_a_switch_stays_behind():
    rig = Rig(fabric(), operator=True)
    rig.converge()
    for weight in (70, 60):
        documents = fabric(weight=weight)
        spec_of(documents, "leaf-3-0")["mode"] = "Observe"
        rig.update_topology(documents)
        rig.opened.clear()
        rig.converge()
        assert [len(batch) for batch in rig.opened] == [1, 4]


def test_a_canary_that_was_never_written_proves_nothing():
    rig = Rig(fabric())
    rig.update_topology(fabric(weight=60))
    rig.read_all()
    rig.batches.open(rig.batches.choose())
    rig.planner.observe("leaf-0-0", Unknown("no answer"))
    rig.batches.close()
    assert rig.batches.choose() == {"leaf-1-0": False}


def test_a_change_stops_between_sets_if_the_partner_is_lost():
    rig, documents = Rig(fabric(), allow_disruption=True), fabric()
    spec_of(documents, "spine-0")["asn"] = 64999
    rig.update_topology(documents)
    rig.read_all()
    rig.batches.open({"spine-0": True})
    assert rig.planner.next_change("spine-0").disruptive
    rig.planner.observe("spine-1", Unknown("no answer"))
    assert rig.planner.next_change("spine-0") is None


def test_a_change_that_stops_halfway_keeps_its_batch_open_and_jobs_off_its_ports():
    rig = Rig(fabric(rails=2), operator=True)
    rig.converge()
    rig.update_topology(fabric(rails=2, cnp=5))
    approved(rig)
    rig.batches.open(rig.batches.choose())
    rig.round()
    rig.planner.observe("leaf-0-1", Unknown("no answer"))
    rig.claim("a", "red", [0])
    assert (rig.batches.is_written, rig.reason("a")) == (False, "BaseRollout")
    assert rig.batches.left_halfway().startswith("leaf-0-0: left halfway: the qos change waits")


def test_an_approval_is_void_if_interrupt_jobs_changed_while_it_was_recorded():
    rig = Rig(fabric(), operator=True)
    rig.converge()
    rig.update_topology(fabric(cnp=5, interruptJobs=True))
    proposal = rig.batches.proposal("")
    rig.update_topology(fabric(cnp=5))
    rig.batches.approve(proposal)
    assert rig.converge() == []


def test_a_switch_that_was_busy_for_a_while_belongs_to_the_same_rollout():
    rig = Rig(fabric(nodes=2, spines=0))
    rig.update_topology(fabric(nodes=2, spines=0, weight=60))
    rig.read_all()
    rig.batches.open(rig.batches.choose())
    busy = rig.twins["leaf-1-0"]
    busy.auto_program = False
    rig.claim("a", "red", [1])
    rig.converge()
    busy.catch_up()
    rig.read_all()
    assert (rig.batches.choose(), rig.batches.is_new_rollout) == ({"leaf-1-0": False}, False)


def test_a_flag_accepts_its_own_risk_for_any_plan():
    approval = Approval.from_flags(repair=True)
    assert approval.missing([Risk.REPAIR, Risk.DISRUPTION], "plan-1") == [Risk.DISRUPTION]


@pytest.mark.parametrize(
    ("given", "plan", "is_accepted"),
    [
        ("plan-1", "plan-1", True),
        ("plan-1", "plan-2", False),
        ("", "plan-1", False),
        ("", None, False),
        ("plan-1", None, False),
    ],
)
def test_a_hash_approves_only_its_own_plan(given, plan, is_accepted):
    approval = Approval.from_rollout(RolloutPolicy(approve=given))
    assert approval.accepts(Risk.DISRUPTION, plan) == is_accepted
    assert not approval.accepts(Risk.INTERRUPT_JOBS, plan)
