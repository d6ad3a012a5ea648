"""What a plan says of a switch's own limits, and of what cannot be taken back."""

from dataclasses import replace

from railwright.configdb.facts import Facts
from railwright.executor.planning import notes, plan_fabric, problems
from railwright.executor.state_folder import StateFolder
from railwright.planner.model import Observed
from railwright.planner.static.compiled import Goal
from tests.executor.lab import lab_of
from tests.fabrics import clos, rendered, topology_of

FABRIC = clos(1, rails=1, spines=0)
LEAF = "leaf-0-0"


async def plan_for(folder, config, facts=Facts(), *, state_store=None, goal=Goal()):
    found, state = (
        {LEAF: replace(Observed.at_rest(config), facts=facts)},
        StateFolder(folder),
    )
    return await plan_fabric(topology_of(FABRIC), {}, found, state, state_store or state, goal)


async def test_a_hash_that_stays_in_the_asic_is_named_before_it_is_set_and_when_undone(tmp_path):
    config = rendered(FABRIC)[LEAF]
    del config["SWITCH_HASH"]
    (before,) = (await plan_for(tmp_path, config)).cautions
    async with lab_of(FABRIC, {LEAF: config}) as lab:
        await lab.apply(FABRIC)
        goal = await lab.undoing(lab.planner.rollout_state.rollout_id)
        (after,) = (
            await plan_for(tmp_path, lab.configs[LEAF], state_store=lab.state_store, goal=goal)
        ).cautions
    assert (before.reason, after.reason) == ("NoUndo", "StaysInAsic")
    assert after.message == "SWITCH_HASH|GLOBAL stays in the ASIC until a reload"


async def test_a_version_other_than_the_declared_one_is_noted(tmp_path):
    plan = await plan_for(tmp_path, rendered(FABRIC)[LEAF], Facts("202511.7-abc"))
    assert [*map(str, notes(plan.dry_run.outcome))] == [
        f"Switch {LEAF}: OtherVersion: it runs 202511.7-abc, so the limits of 202511 apply"
    ]


async def test_headroom_past_what_a_port_says_it_may_have_holds_the_static_configuration(tmp_path):
    facts = Facts(most_headroom={"Ethernet0": 1000})
    plan = await plan_for(tmp_path, rendered(FABRIC)[LEAF], facts)
    (problem,) = problems(plan.dry_run.outcome)
    assert problem.reason == "BaseHeld"
    assert (
        "Ethernet0 reserves 18,796 bytes of headroom, and says it may have 1,000" in problem.message
    )
