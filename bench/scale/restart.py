"""Times a clean restart on a converged fabric, against the time that reading it takes."""

import asyncio
from time import perf_counter

from bench.scale import twins
from bench.scale.figures import Figure
from bench.scale.floor import replaying
from railwright.k8s.kinds import NODE, SECRET
from railwright.k8s.store import API_KINDS


async def measure(site):
    """Leaves the operator stopped."""
    await site.operator.stop()
    await site.twins(twins.record)
    began = perf_counter()
    site.operator.start()
    await site.converged(pause=1)
    ready = perf_counter() - began
    calls = await site.twins(twins.recorded)
    await asyncio.sleep(5)
    memory = site.operator.megabytes()
    await site.operator.stop()
    sets = sum(method == "Set" for of_one in calls.values() for method, _ in of_one)
    gets = {name: [*dict.fromkeys(c for c in cs if c[0] == "Get")] for name, cs in calls.items()}

    began = perf_counter()
    for kind in (*API_KINDS.values(), NODE, SECRET):
        await site.client.list(kind)
    async with replaying(site, gets) as replay:
        await replay()
    read = perf_counter() - began
    return [
        Figure("Sets after a clean restart", sets, at_most=0),
        Figure("Restart, to every switch Converged", ready, "s"),
        Figure("Reading the resources and the switches", read, "s"),
        Figure("Restart against that reading", ready / read, "x", 2),
        Figure("Operator's memory", memory, "MB"),
    ]
