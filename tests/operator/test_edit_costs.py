"""What an edit of one Switch costs the operator, by counting."""

import asyncio

from railwright.operator.reconcilers.intents import Intents
from railwright.operator.reconcilers.job_intents import JobIntents
from railwright.operator.reconcilers.node_labels import NodeLabels
from railwright.operator.reconcilers.pod_keeper import PodKeeper
from railwright.operator.reconcilers.switches import Switches
from railwright.planner.static import compiled
from tests.fabrics import clos
from tests.operator.test_job_costs import NO_REREADS, spy


async def test_an_edit_reconciles_only_what_is_on_that_switch(site, monkeypatch):
    switches = spy(monkeypatch, Switches, "_reconcile", lambda ref: ref.name)
    intents = spy(monkeypatch, Intents, "_reconcile", lambda key: key.partition("-")[0])
    jobs = spy(monkeypatch, JobIntents, "_reconcile", lambda job: job.namespace.partition("-")[0])
    pods = spy(monkeypatch, PodKeeper, "_reconcile", lambda uid: uid)
    nodes = spy(monkeypatch, NodeLabels, "_reconcile", lambda node: node)
    compiles = spy(monkeypatch, compiled, "compile_static", lambda switch, *_: switch)
    counts = switches, intents, jobs, pods, nodes, compiles

    async def quiet():
        last = None
        while last != (last := [*map(len, counts)]):
            await asyncio.sleep(3)

    await site.running(clos(nodes=9, rails=1), timing=NO_REREADS)
    for tenant, node in (("red", 0), ("blue", 3)):
        await site.submit(tenant, "job", [node])
        await site.expect_running_pods(tenant, 1)
        await site.expect_intents(tenant, {"job": ([node], "Isolated")})
    await quiet()
    for count in counts:
        count.clear()

    await site.patch("Switch", "leaf-0-0", {"mode": "Enforce"})
    await site.expect("Switch", "leaf-0-0", "Converged")
    await quiet()
    assert ({*switches}, compiles) == ({"leaf-0-0"}, ["leaf-0-0"])
    assert {*intents} == {*jobs} == {"red"}
    assert pods == nodes == []
