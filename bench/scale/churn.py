"""A seeded trace of jobs, each submitted on time whether or not the last has started."""

import asyncio
import os
import random
from collections import deque
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter

from bench.scale import twins
from bench.scale.fabrics import TENANTS
from bench.scale.figures import Figure

SEED = 1
_NODES = {1: 30, 2: 25, 4: 20, 8: 15, 16: 7, 32: 3}
"""Job sizes and their weights: most are small."""
_RUNNING_SECONDS = (5, 30)
_GRACE_SECONDS = 360
_QUIET_SECONDS = 75
"""Longer than the operator takes to reread each switch."""


async def measure(site, count, per_minute):
    try:
        async with asyncio.timeout(count / per_minute * 60 + _GRACE_SECONDS):
            return await _replay(site, count, per_minute)
    except TimeoutError:
        return [Figure("The trace fell behind, and was stopped", 1, at_most=0)]


async def _replay(site, count, per_minute):
    rng, free = random.Random(SEED), deque(site.free_nodes)
    waits, memory = {}, []

    async def run(number, tenant, nodes, seconds):
        job = next(site.names)
        await site.jobs.create(tenant, job, len(nodes))
        await site.jobs.bind(tenant, job, nodes)
        await site.jobs.released(job)
        waits[number] = site.jobs.last_released[job] - site.jobs.last_bound[job]
        await asyncio.sleep(seconds)
        await site.jobs.end(tenant, job)
        free.extend(nodes)

    began, due, late = perf_counter(), 0.0, 0.0
    cpu, busy = site.operator.cpu_seconds(), _busy_seconds()
    async with asyncio.TaskGroup() as group:
        for number in range(count):
            [size] = rng.choices([*_NODES], [*_NODES.values()])
            due += rng.expovariate(per_minute / 60)
            await asyncio.sleep(began + due - perf_counter())
            while len(free) < size:
                await asyncio.sleep(0.1)
            late = max(late, perf_counter() - began - due)
            nodes = [free.popleft() for _ in range(size)]
            seconds = rng.uniform(*_RUNNING_SECONDS)
            group.create_task(run(number, rng.choice(TENANTS), nodes, seconds))
            site.operator.check()
            memory.append(site.operator.megabytes())
        took = perf_counter() - began
        cpu, busy = site.operator.cpu_seconds() - cpu, _busy_seconds() - busy
    await site.at_rest()
    before = await site.twins(twins.counts)
    await asyncio.sleep(_QUIET_SECONDS)
    after = await site.twins(twins.counts)

    fifth, times = count // 5, [waits[number] for number in range(count)]
    first, last = median(times[:fifth]), median(times[-fifth:])
    growth = median(memory[-fifth:]) / median(memory[fifth : 2 * fifth])
    return [
        Figure(f"Gate time over {count:,} jobs, median", median(times), "s"),
        Figure("The same, 99th percentile", quantiles(times, n=100, method="inclusive")[-1], "s"),
        Figure("Backlog: the last fifth's median against the first's", last / first, "x", 1.5),
        Figure("The latest that a job was submitted", late, "s", 1),
        Figure("Cores in use, by the operator", cpu / took),
        Figure("Cores in use, by the whole machine", busy / took),
        Figure("Memory: the last fifth's against the second's", growth, "x", 1.05),
        Figure("Sets once converged", sum(after[n][0] - before[n][0] for n in after), at_most=0),
    ]


def _busy_seconds():
    """Returns the whole machine's busy CPU time."""
    user, nice, system, _, _, irq, soft_irq = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + irq + soft_irq) / os.sysconf("SC_CLK_TCK")
