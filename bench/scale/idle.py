"""What a converged fabric costs while no job starts or ends."""

import asyncio

from bench.scale import twins, usage
from bench.scale.figures import Figure
from bench.scale.progress import progress
from bench.scale.site import by_process

_SECONDS = 75
"""Longer than the operator takes to reread each switch of the usual fabric."""


async def measure(site):
    progress(f"Waiting for {_SECONDS} s")
    before, cpu = await site.twins(twins.counts), site.cpu_seconds()
    await asyncio.sleep(_SECONDS)
    cpu, after = site.cpu_since(cpu), await site.twins(twins.counts)
    return [
        Figure("Sets once converged", sum(after[n][0] - before[n][0] for n in after), at_most=0),
        *by_process("Cores when idle", {name: used / _SECONDS for name, used in cpu.items()}),
        *by_process("Memory", site.of_processes(usage.megabytes), "MB"),
        Figure("Operator's peak memory", *site.of_replicas(usage.peak_megabytes), "MB"),
    ]
