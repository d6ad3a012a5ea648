"""How a change to the base crosses a fabric: canary, batches, health checks and consent."""

import asyncio

import pytest

from railwright.fabric.topology import Target
from railwright.lab.twin.timing import SET_LIMIT_SECONDS
from railwright.rollout.events import BatchEnded, BatchStarted
from tests.fabrics import claim, clos, intent, rendered, spec_of, stock
from tests.operator.site import eventually
from tests.plan.rig import Rig
from tests.rollout.lab import lab_of
from tests.witness import ports_down


def fabric(*, weight=80, cnp=6, nodes=4, rails=1, spines=2, **policy):
    """A new weight interrupts nothing. A new priority for CNP takes every port down."""
    rollout = {"soakSeconds": 0, "healthTimeoutSeconds": 0, **policy}
    documents = clos(nodes, rails, per_leaf=1, spines=spines, rollout=rollout)
    rdma, notices = spec_of(documents, "f")["classes"]
    rdma["weight"], notices["pfcPriority"] = weight, cnp
    return documents


def changed(lab):
    return {change.target.switch for change in lab.sent}


def at_first_move(twin, action):
    twin.on_move = lambda _: action()


async def test_a_canary_goes_first_and_then_batches_from_the_leaves_up():
    async with lab_of(fabric()) as lab:
        await lab.apply(fabric(weight=60, batchSize=3))
        assert lab.batches == [
            ["leaf-0-0"],
            ["leaf-1-0", "leaf-2-0", "leaf-3-0"],
            ["spine-0", "spine-1"],
        ]
        assert lab.configs == rendered(fabric(weight=60))


async def test_the_canary_is_a_leaf_with_no_job():
    jobs = [intent("red/a", [0, 1])]
    async with lab_of(fabric() + jobs) as lab:
        await lab.apply(fabric(weight=60) + jobs)
        assert lab.batches[0] == ["leaf-2-0"]


@pytest.mark.parametrize("budget", [1, 2, 100])
async def test_no_move_exceeds_the_budget_or_takes_both_of_a_redundant_pair(budget):
    partners = [{f"leaf-{node}-0", f"leaf-{node}-1"} for node in range(3)]
    partners.append({"spine-0", "spine-1"})
    async with lab_of(fabric(nodes=3, rails=2)) as lab:

        def check(_):
            down = {name for name, twin in lab.twins.items() if ports_down(twin)}
            assert len(down) <= budget
            assert not any(pair <= down for pair in partners)

        for twin in lab.twins.values():
            twin.on_move = check
        after = fabric(nodes=3, rails=2, cnp=5, maxUnavailable=budget)
        await lab.apply(after, allow_disruption=True)
        assert lab.configs == rendered(after)
        assert max(map(len, lab.batches)) == min(budget, 3)
        assert not any(pair <= set(batch) for pair in partners for batch in lab.batches)


async def test_a_dead_spine_holds_back_only_its_partner():
    async with lab_of(fabric()) as lab:
        lab.faults["spine-1"].unreachable = True
        await lab.apply(fabric(cnp=5), allow_disruption=True)
        assert lab.reasons == {
            **{f"leaf-{n}-0": "Converged" for n in range(4)},
            "spine-0": "PartnerUnavailable",
            "spine-1": "SwitchUnread",
        }
        assert lab.twins["spine-0"].flaps == []


@pytest.mark.parametrize(
    ("broken", "what", "message"),
    [
        ("dead_links", "Ethernet0", "leaf-0-0: Ethernet0 did not come back"),
        ("dead_sessions", "10.64.0.1", "leaf-0-0: BGP to 10.64.0.1 did not come back"),
    ],
)
async def test_what_does_not_come_back_pauses_the_rollout_at_its_canary(broken, what, message):
    async with lab_of(fabric()) as lab:
        canary = lab.twins["leaf-0-0"]
        at_first_move(canary, lambda: getattr(canary, broken).add(what))
        await lab.apply(fabric(cnp=5), allow_disruption=True)
        assert (lab.planner.staging.paused, changed(lab)) == (message, {"leaf-0-0"})
        assert lab.reasons["spine-0"] == "RolloutPaused"


async def test_the_health_check_waits_for_a_session_that_is_slow_to_return():
    async with lab_of(fabric(nodes=1)) as lab:
        dead = lab.twins["leaf-0-0"].dead_sessions
        at_first_move(lab.twins["leaf-0-0"], lambda: dead.add("10.64.0.1"))
        lab.prepare(fabric(nodes=1, weight=60, healthTimeoutSeconds=600))
        converging = asyncio.create_task(lab.rollout.converge())

        async def is_checking():
            return changed(lab) == {"leaf-0-0"} and lab.rollout.batches.is_written

        await eventually(is_checking)
        assert not any(isinstance(event, BatchEnded) for event in lab.events)
        dead.clear()
        await converging
        assert set(lab.reasons.values()) == {"Converged"}


async def test_what_was_already_down_and_a_host_that_reboots_pause_nothing():
    async with lab_of(fabric()) as lab:
        canary = lab.twins["leaf-0-0"]
        canary.dead_links.add("Ethernet4")
        at_first_move(canary, lambda: canary.dead_links.add("Ethernet0"))
        await lab.apply(fabric(weight=60))
        assert set(lab.reasons.values()) == {"Converged"}


async def test_a_switch_that_is_lost_after_its_set_pauses_the_rollout():
    async with lab_of(fabric()) as lab:
        faults = lab.faults["leaf-0-0"]
        at_first_move(lab.twins["leaf-0-0"], lambda: setattr(faults, "unreachable", True))
        await lab.apply(fabric(weight=60))
        assert changed(lab) == {"leaf-0-0"}
        assert lab.planner.staging.paused.startswith("leaf-0-0: ")


async def test_a_slow_batch_delays_no_job_on_another_switch():
    async with lab_of(fabric()) as lab:
        hold = lab.faults["leaf-0-0"].hold_next(after_moves=0)
        async with lab.applying(fabric(weight=60)):
            await hold.reached.wait()
            planner = lab.planner
            lab.rollout.wake(planner.claim("a", claim(planner.topology, "red", [1, 2])))

            async def reason():
                return planner.status("a").reason

            await eventually(reason, "Isolated")
            assert [e.batch for e in lab.events if isinstance(e, BatchStarted)] == [
                {"leaf-0-0": False}
            ]
            hold.release()


def approved(rig):
    rig.read_all()
    proposal = rig.batches.proposal("")
    rig.batches.approve(proposal)
    return proposal


def test_approval_spares_the_ports_of_running_jobs_until_they_end():
    rig = Rig(fabric(), operator=True)
    rig.claim("a", "red", [0])
    rig.converge()
    rig.rewire(fabric(cnp=5))
    approved(rig)
    rig.converge()
    assert {name for name, _ in rig.flaps} == {"leaf-1-0", "leaf-2-0", "leaf-3-0"}
    for name in ("leaf-0-0", "spine-0"):
        verdict = rig.planner.switch_status(Target(name))
        assert verdict.message.startswith("the qos change waits for a to end")
    rig.planner.claim("a", None)
    rig.converge()
    assert {name for name, _ in rig.flaps} == set(rig.twins)


def test_interrupt_jobs_is_part_of_what_is_approved():
    rig = Rig(fabric(), operator=True)
    rig.claim("a", "red", [0])
    rig.converge()
    rig.rewire(fabric(cnp=5))
    careful = approved(rig)
    rig.rewire(fabric(cnp=5, interruptJobs=True))
    rig.converge()
    assert ("leaf-0-0", "Ethernet0") not in rig.flaps
    rig.planner.staging.approved.clear()
    assert approved(rig).hash != careful.hash
    rig.converge()
    assert ("leaf-0-0", "Ethernet0") in rig.flaps


def test_no_job_starts_on_a_port_that_the_open_batch_will_take_down():
    rig = Rig(fabric(), operator=True)
    rig.converge()
    rig.rewire(fabric(cnp=5))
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
    rig.rewire(fabric(cnp=5))
    approved(rig)
    rig.rewire(fabric(cnp=4))
    assert rig.converge() == []
    first = approved(rig)
    rig.converge()
    flaps = rig.flaps
    rig.rewire(fabric(cnp=5))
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
    assert rig.planner.switch_status(Target("leaf-0-0")).reason == "Converged"
    assert max(seconds) < SET_LIMIT_SECONDS / 2 < sum(seconds)
