"""How a static change crosses a fabric: canary, batches, health checks and approval."""

import asyncio
from dataclasses import replace

import pytest

from railwright.executor.events import BatchEnded, BatchStarted, Sent
from tests.executor.lab import TIMING, lab_of
from tests.fabrics import claim, host_rules, intent, rendered, spec_of, topology_of
from tests.fabrics import two_tiers as fabric
from tests.operator.site import eventually
from tests.planner.simulation import release_if_ready
from tests.witness import ports_down


def changed(lab):
    return {change.switch for change in lab.sent}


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
        assert (lab.planner.rollout_state.paused, changed(lab)) == (message, {"leaf-0-0"})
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


@pytest.mark.parametrize("comes_back", [False, True])
async def test_a_health_check_that_a_restart_cut_short_is_made_by_the_next_run(comes_back):
    async with lab_of(fabric()) as lab:
        dead = lab.twins["leaf-0-0"].dead_sessions
        at_first_move(lab.twins["leaf-0-0"], lambda: dead.add("10.64.0.1"))

        async def is_checking():
            return changed(lab) == {"leaf-0-0"} and lab.rollout.batches.is_written

        async with lab.applying(fabric(weight=60, healthTimeoutSeconds=600)):
            await eventually(is_checking)
        lab.twins["leaf-0-0"].on_move = lambda _: None
        if not comes_back:
            await lab.apply(fabric(weight=60))
            paused = "leaf-0-0: BGP to 10.64.0.1 did not come back"
            assert (lab.planner.rollout_state.paused, lab.batches) == (paused, [])
        else:
            dead.clear()
        await lab.apply(fabric(weight=60))
        assert set(lab.reasons.values()) == {"Converged"}
        lab.twins["spine-1"].dead_links.add("Ethernet0")
        await lab.apply(fabric(weight=60))
        assert not lab.planner.rollout_state.paused, "a check that was made is not made again"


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
        assert lab.planner.rollout_state.paused.startswith("leaf-0-0: ")


async def test_a_slow_batch_delays_no_job_on_another_switch():
    async with lab_of(fabric()) as lab:
        hold = lab.faults["leaf-0-0"].hold_next(after_moves=0)
        async with lab.applying(fabric(weight=60)):
            await hold.reached.wait()
            planner = lab.planner
            lab.rollout.wake(planner.set_claims({"a": claim(planner.topology, "red", [1, 2])}))

            async def reason():
                return release_if_ready(planner, "a").reason

            await eventually(reason, "Isolated")
            assert [e.batch for e in lab.events if isinstance(e, BatchStarted)] == [
                {"leaf-0-0": False}
            ]
            hold.release()


async def test_a_partner_whose_links_stayed_down_holds_back_the_next_attempt():
    async with lab_of(fabric(nodes=2)) as lab:
        spine = lab.twins["spine-0"]
        at_first_move(spine, lambda: spine.dead_links.add("Ethernet4"))
        for _ in range(2):
            await lab.apply(fabric(nodes=2, cnp=5), allow_disruption=True)
        verdict = lab.planner.switch_status("spine-1")
        assert verdict.message.endswith("spine-0, which also serves leaf-1-0, is unavailable to it")
        assert lab.twins["spine-1"].flaps == []


@pytest.mark.parametrize("change", ["base", "drain"])
async def test_a_partner_is_asked_afresh_before_it_is_relied_on(change):
    documents = fabric(nodes=1, cnp=5 if change == "base" else 6)
    spec_of(documents, "spine-0")["state"] = "Maintenance" if change == "drain" else "Active"
    async with lab_of(fabric(nodes=1)) as lab:
        lab.prepare(documents, allow_disruption=True)
        await lab.rollout.read_all()
        lab.twins["spine-1"].dead_sessions.add("10.64.0.2")
        await lab.rollout.converge()
        assert "spine-0" not in changed(lab)
        assert lab.reasons["spine-0"] == ("LastPath" if change == "drain" else "PartnerUnavailable")


async def test_one_run_moves_maintenance_from_one_spine_to_the_other():
    async with lab_of(fabric()) as lab:
        for resting in ("spine-0", "spine-1"):
            documents = fabric()
            spec_of(documents, resting)["state"] = "Maintenance"
            await lab.apply(documents)
        assert (lab.reasons["spine-0"], lab.reasons["spine-1"]) == ("Converged", "Maintenance")


async def test_a_switch_whose_rules_never_settle_is_passed_over():
    async with lab_of([*fabric(), intent("red/a", [0])]) as lab:
        lab.faults["leaf-0-0"].programming_lag = 1000
        await lab.apply(fabric(weight=60), timing=replace(TIMING, programming=0.01))
        assert {name for name, why in lab.reasons.items() if why != "Converged"} == {"leaf-0-0"}


@pytest.mark.parametrize("cause", ["Observe", "its rules never settle"])
async def test_a_switch_that_cannot_finish_its_batch_pauses_the_rollout_by_name(cause):
    after = fabric(cnp=5)
    async with lab_of(fabric()) as lab:
        twin = lab.twins["leaf-0-0"]

        def get_in_the_way(event):
            if isinstance(event, Sent) and len(lab.sent) == 1:
                if cause == "Observe":
                    spec_of(after, "leaf-0-0")["mode"] = "Observe"
                    lab.planner.update_topology(topology_of(after), {})
                else:
                    twin.auto_program = False
                    twin.load("ACL_RULE", next(iter(host_rules(twin.config))), None)

        lab.on_event = get_in_the_way
        timing = replace(TIMING, stalled_batch=0.5, programming=0.01)
        await lab.apply(after, allow_disruption=True, timing=timing)
        assert lab.planner.rollout_state.paused.startswith("leaf-0-0: left halfway: ")
        assert (changed(lab), lab.planner.allocator.reserved) == ({"leaf-0-0"}, set())
