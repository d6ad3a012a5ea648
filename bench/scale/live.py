"""The measurements that need the operator. They share one site, which is slow to start."""

import asyncio

from bench.scale import churn, gate, restart
from bench.scale.fabrics import GPUS_PER_NODE
from bench.scale.testbed import running_site


def measure(scratch, sizes):
    return asyncio.run(_measure(scratch, sizes))


async def _measure(scratch, sizes):
    async with running_site(scratch, sizes.usual) as site:
        nodes = site.free_nodes[: sizes.job // GPUS_PER_NODE]
        by_operator, starts = await gate.measure_operator(site, nodes)
        restarted = await restart.measure(site)
        figures = [*by_operator, *await gate.measure_others(site, nodes, starts), *restarted]
        if sizes.trace:
            site.operator.start()
            await site.at_rest()
            figures += await churn.measure(site, sizes.trace // 2, sizes.pace)
    return figures
