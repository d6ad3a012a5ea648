"""A fabric of four planes under one trace, served by one replica and then by four.

Telemetry is off. Each replica gives it a fixed share of its core, so four would do more of it.
"""

import signal
from statistics import median
from typing import NamedTuple

from bench.scale import churn, usage
from bench.scale.fabrics import FABRIC
from bench.scale.figures import Figure
from bench.scale.progress import progress
from bench.scale.site import by_process
from bench.scale.testbed import running_site
from railwright.k8s.store import API_KINDS

PLANES = 4
_TARGET = 0.35
_TRACE_SHARE = 6
"""How many times shorter than the whole trace this one is."""
_SLOWER = 2
"""How many times slower its pace is, since each job touches four times the leaves."""


class Costs(NamedTuple):
    """Each is the highest of any replica."""

    start: float
    trace: float
    both: float
    megabytes: float


_NAMES = Costs("CPU for start-up", "CPU for the trace", "CPU for both", "peak memory")
_UNITS = Costs("s", "s", "s", "MB")


async def measure(scratch, sizes):
    costs = {}
    for count, who in ((1, "One replica"), (PLANES, "Four replicas")):
        # Each has a new site, so that neither finds the other's statuses and stored state.
        async with running_site(scratch, sizes.sharded, PLANES, count, seeded=True) as site:
            costs[count], trace = await _serve(site, sizes)
            whose = f"{who}: the busiest's" if count > 1 else f"{who}:"
            for name, cost, unit in zip(_NAMES, costs[count], _UNITS, strict=True):
                yield Figure(f"{whose} {name}", cost, unit)
            yield Figure(f"{who}: median gate time", median(trace.waits), "s")
            yield Figure(f"{who}: longest gate time", max(trace.waits), "s")
            for figure in by_process(f"{who}: cores", trace.cores):
                yield figure
            if count > 1:
                for name, four, one in zip(_NAMES, costs[count], costs[1], strict=True):
                    yield Figure(
                        f"The busiest of four against one: {name}", four / one, "x", _TARGET
                    )
                async for figure in _after_a_kill(site):
                    yield figure


async def _serve(site, sizes):
    async def is_balanced():
        return set(await site.metric("shards")) == {PLANES / len(site.replicas)}

    spec = {"telemetry": {"enabled": False}}
    await site.client.patch(API_KINDS["Fabric"], FABRIC, {"spec": spec})
    await site.start()
    if len(site.replicas) > 1:
        await site.until(is_balanced, 1)
    await site.at_rest()
    progress(f"{len(site.switches):,} switches are served: {site.describe()}")
    started = site.of_replicas(usage.cpu_seconds)
    trace = await churn.replay(site, max(sizes.trace // 2 // _TRACE_SHARE, 5), sizes.pace / _SLOWER)
    ended = site.of_replicas(usage.cpu_seconds)
    in_trace = max(after - before for before, after in zip(started, ended, strict=True))
    memory = max(site.of_replicas(usage.peak_megabytes))
    return Costs(max(started), in_trace, max(ended), memory), trace


async def _after_a_kill(site):
    """Kills a replica that the webhook does not need, and at once starts a job on every plane."""
    jobs, job, tenant = site.jobs, next(site.names), site.tenants[0]
    await jobs.create(tenant, job, 1)
    await site.replicas[-1].stop(signal.SIGKILL)
    await jobs.bind(tenant, job, site.free_nodes[:1])
    await jobs.released(job)
    yield Figure("Gate time just after a replica is killed", jobs.gate_seconds(job), "s")
    await jobs.end(tenant, job)
    await site.at_rest()
    memory = max(site.of_replicas(usage.peak_megabytes))
    yield Figure("Peak memory of the replica that then leads two planes", memory, "MB")
