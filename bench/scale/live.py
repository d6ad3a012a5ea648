"""The operator on the usual fabric. The parts share one site, which is slow to start."""

from time import perf_counter

from bench.scale import churn, gate, idle, restart
from bench.scale.fabrics import GPUS_PER_NODE
from bench.scale.figures import Figure
from bench.scale.site import OPERATOR
from bench.scale.testbed import running_site


async def measure(scratch, sizes):
    async with running_site(scratch, sizes.usual) as site:
        async for figure in _parts(site, sizes):
            yield figure


async def _parts(site, sizes):
    for figure in await first_start(site):
        yield figure
    if "gate" in sizes.parts:
        async for figure in gate.measure(site, job_nodes(site, sizes)):
            yield figure
    if "restart" in sizes.parts:
        async for figure in restart.measure(site):
            yield figure
    if "trace" in sizes.parts:
        await site.serving()
        for figure in await churn.measure(site, sizes.trace // 2, sizes.pace):
            yield figure
    if "idle" in sizes.parts:
        await site.serving()
        for figure in await idle.measure(site):
            yield figure


async def first_start(site):
    began = perf_counter()
    await site.start()
    seconds, cpu = perf_counter() - began, site.cpu_seconds()[OPERATOR]
    await site.at_rest()
    return [
        Figure(f"First start, to {len(site.switches):,} switches Converged", seconds, "s"),
        Figure("Operator's CPU for the first start", cpu, "s"),
    ]


def job_nodes(site, sizes):
    return site.free_nodes[: sizes.job // GPUS_PER_NODE]
