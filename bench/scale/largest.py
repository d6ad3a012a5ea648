"""The operator on the largest fabric: the same job as in `live`, and what idling costs."""

from statistics import median

from bench.scale import gate, idle, live
from bench.scale.figures import Figure
from bench.scale.testbed import running_site


async def measure(scratch, sizes):
    async with running_site(scratch, sizes.largest, seeded=True) as site:
        for figure in await live.first_start(site):
            yield figure
        figures, starts = await gate.timed_starts(site, live.job_nodes(site, sizes))
        for figure in figures:
            yield figure
        for figure in await idle.measure(site):
            yield figure
    usual = await _usual_gate_time(scratch, sizes)
    yield Figure(f"Gate time among {sizes.usual:,} GPUs", usual, "s")
    ratio = median(start.seconds for start in starts) / usual
    yield Figure(f"Gate time, {sizes.largest:,} GPUs against {sizes.usual:,}", ratio, "x", 1.5)


async def _usual_gate_time(scratch, sizes):
    """Its site is seeded too, so that the two differ only in size."""
    async with running_site(scratch, sizes.usual, seeded=True) as site:
        await site.serving()
        _, starts = await gate.timed_starts(site, live.job_nodes(site, sizes))
    return median(start.seconds for start in starts)
