"""Times a clean restart on a converged fabric, against the time that reading it takes."""

import asyncio
from time import perf_counter

from bench.scale import usage
from bench.scale.figures import Figure
from bench.scale.floor import SECONDS, channels_to
from bench.scale.site import by_process
from railwright.executor.fan_out import map_bounded
from railwright.k8s.kinds import NODE, SECRET
from railwright.k8s.store import API_KINDS


async def measure(site):
    """Leaves the operator stopped."""
    await site.stop()
    began, cpu = perf_counter(), site.cpu_seconds()
    calls = await site.start(pause=0.5)
    ready, cpu = perf_counter() - began, site.cpu_since(cpu)
    yield Figure("Restart, to every switch Converged", ready, "s")
    for figure in by_process("CPU for the restart", cpu, "s"):
        yield figure
    yield Figure("Operator's memory after the restart", *site.of_replicas(usage.megabytes), "MB")
    await site.stop()
    sets = sum(method == "Set" for of_one in calls.values() for method, _ in of_one)
    yield Figure("Sets after a clean restart", sets, at_most=0)
    read = await _reading_seconds(site, calls)
    yield Figure("Reading the resources and the switches", read, "s")
    yield Figure("Restart against that reading", ready / read, "x", 1.3)


async def _reading_seconds(site, calls):
    """Lists the resources, and sends each switch each distinct Get once, decoding no answer."""
    gets = {name: {sent for method, sent in calls[name] if method == "Get"} for name in calls}
    async with channels_to(site, gets) as channels:

        async def read(switch):
            get = channels[switch].unary_unary("/gnmi.gNMI/Get")
            sent = (get(request, timeout=SECONDS) for request in gets[switch])
            # A Get of an absent key fails, for the operator too.
            await asyncio.gather(*sent, return_exceptions=True)

        began = perf_counter()
        ledgers = site.client.list(SECRET, fields="type=railwright.dev/ledger")
        await asyncio.gather(ledgers, *map(site.client.list, (*API_KINDS.values(), NODE.metadata)))
        await map_bounded(read, gets)
        return perf_counter() - began
