"""A seeded trace of jobs, each submitted on time whether or not the last has started."""

import asyncio
import random
from collections import deque
from statistics import median, quantiles
from time import perf_counter
from typing import NamedTuple

from bench.scale import usage
from bench.scale.figures import Figure
from bench.scale.progress import progress
from bench.scale.site import by_process

SEED = 1
_NODES = {1: 30, 2: 25, 4: 20, 8: 15, 16: 7, 32: 3}
"""Job sizes and their weights: most are small."""
_RUNNING_SECONDS = (5, 30)
_PROGRESS_JOBS = 30


class Trace(NamedTuple):
    waits: list
    """Each job's gate time, in order of submission."""
    megabytes: list
    """The replicas' memory as each job was submitted."""
    late_seconds: float
    cores: dict
    """What each process used, until the last job was submitted."""


async def measure(site, count, per_minute):
    waits, memory, late, cores = await replay(site, count, per_minute)
    fifth, usual = count // 5, median(waits)
    first, last = median(waits[:fifth]), median(waits[-fifth:])
    worst = quantiles(waits, n=100, method="inclusive")[-1]
    growth = median(memory[-fifth:]) / median(memory[fifth : 2 * fifth])
    return [
        Figure(f"Gate time over {count:,} jobs at {per_minute} a minute, median", usual, "s"),
        Figure("The same, 99th percentile", worst, "s"),
        Figure("The 99th percentile against the median", worst / usual, "x", 3),
        Figure("Backlog: the last fifth's median against the first's", last / first, "x", 1.2),
        Figure("The latest that a job was submitted", late, "s", 1),
        *by_process("Cores in the trace", cores),
        Figure("Memory: the last fifth's against the second's", growth, "x", 1.05),
    ]


async def replay(site, count, per_minute):
    """Runs the trace, and waits until the site is at rest."""
    rng, free = random.Random(SEED), deque(site.free_nodes)
    waits, memory = {}, []

    async def run(number, tenant, nodes, seconds):
        job = next(site.names)
        await site.jobs.create(tenant, job, len(nodes))
        await site.jobs.bind(tenant, job, nodes)
        await site.jobs.released(job)
        waits[number] = site.jobs.gate_seconds(job)
        if len(waits) % _PROGRESS_JOBS == 0:
            recent = [*waits.values()][-_PROGRESS_JOBS:]
            times = f"a median of {median(recent):.2f} s, and up to {max(recent):.2f} s"
            progress(f"{len(waits)} of {count} jobs have started; the latest waited {times}")
        await site.jobs.start(tenant, job)
        await asyncio.sleep(seconds)
        await site.jobs.end(tenant, job)
        free.extend(nodes)

    began, due, late, cpu = perf_counter(), 0.0, 0.0, site.cpu_seconds()
    async with asyncio.TaskGroup() as group:
        for number in range(count):
            [size] = rng.choices([*_NODES], [*_NODES.values()])
            size = min(size, len(site.free_nodes))
            due += rng.expovariate(per_minute / 60)
            await asyncio.sleep(began + due - perf_counter())
            while len(free) < size:
                await asyncio.sleep(0.1)
            late = max(late, perf_counter() - began - due)
            nodes = [free.popleft() for _ in range(size)]
            seconds = rng.uniform(*_RUNNING_SECONDS)
            group.create_task(run(number, rng.choice(site.tenants), nodes, seconds))
            site.check()
            memory.append(sum(site.of_replicas(usage.megabytes)))
        took = perf_counter() - began
        cores = {name: seconds / took for name, seconds in site.cpu_since(cpu).items()}
    await site.at_rest()
    return Trace([waits[number] for number in range(count)], memory, late, cores)
