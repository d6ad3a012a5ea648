"""Times one job's start under the operator, the floor and the script."""

import asyncio
import json
import subprocess
import sys
from statistics import median
from time import perf_counter
from typing import NamedTuple

from bench.scale import twins
from bench.scale.fabrics import FABRIC, PREFIXES, TENANTS, UNPREFIXED
from bench.scale.figures import Figure
from bench.scale.floor import replaying
from bench.scale.testbed import EXEMPT
from railwright.k8s.kinds import POD
from railwright.k8s.work_queue import CONCURRENT_REQUESTS
from railwright.operator.sources.pods import release_patch

RUNS = 5
_TENANT = TENANTS[0]


class Start(NamedTuple):
    seconds: float
    cpu_seconds: float
    moves: int
    """The most on any leaf."""
    flaps: int
    calls: dict
    changes: dict
    pod: dict
    """One of its pods, as the webhook left it."""


async def by_operator(site, nodes, tenant=_TENANT):
    await site.twins(twins.save)
    jobs, job = site.jobs, next(site.names)
    await jobs.create(tenant, job, len(nodes))
    pod = await site.client.get(POD, next(iter(jobs.pods[job])), tenant)
    await asyncio.sleep(1)
    before, cpu = await site.twins(twins.counts), site.operator.cpu_seconds()
    await site.twins(twins.record)
    await jobs.bind(tenant, job, nodes)
    await jobs.released(job)
    cpu = site.operator.cpu_seconds() - cpu
    calls, after = await site.twins(twins.recorded), await site.twins(twins.counts)
    changes = await site.twins(twins.differences)
    await jobs.end(tenant, job)
    await site.at_rest()
    return Start(
        jobs.last_released[job] - jobs.last_bound[job],
        cpu,
        max(after[name][1] - before[name][1] for name in after),
        sum(after[name][2] - before[name][2] for name in after),
        {switch: _up_to_its_read(calls[switch]) for switch in changes},
        changes,
        pod,
    )


def _up_to_its_read(calls):
    """Returns the calls from the Set on, leaving out any drift check that came just before."""
    return calls[[method for method, _ in calls].index("Set") :]


async def by_floor(site, nodes, start):
    jobs, job = site.jobs, next(site.names)
    marks = {
        part: {k: v for k, v in start.pod["metadata"][part].items() if "railwright" in k}
        for part in ("labels", "annotations")
    }
    await jobs.create(EXEMPT, job, len(nodes), marks, like=start.pod["spec"])
    await jobs.bind(EXEMPT, job, nodes)
    patches = iter([(pod.name, release_patch(pod.uid, FABRIC)) for pod in jobs.pods[job].values()])

    async def patch():
        for name, body in patches:
            await site.client.patch(POD, name, body, EXEMPT)

    async with replaying(site, start.calls) as replay:
        await asyncio.sleep(1)
        began = perf_counter()
        await replay()
        await asyncio.gather(*(patch() for _ in range(CONCURRENT_REQUESTS)))
        await jobs.released(job)
    await _check_and_undo(site, start)
    await jobs.end(EXEMPT, job)
    return jobs.last_released[job] - began


async def by_script(site, nodes, start):
    """Runs the script, and returns the CPU seconds of its work and of its whole process."""
    folder, login = site.folder, site.credentials
    for name, content in (("root", login.ca), ("cert", login.certificate), ("key", login.key)):
        (folder / f"script.{name}").write_bytes(content)
    leaves = {n: _inventory(spec) for n, spec in site.switches.items() if spec["role"] == "Leaf"}
    (folder / "leaves.json").write_text(json.dumps(leaves))
    job = {"tenant": _TENANT, "prefix": PREFIXES[_TENANT], "nodes": nodes}
    (folder / "job.json").write_text(json.dumps(job))
    command = [sys.executable, "-m", "bench.scale.script", folder]
    seconds = json.loads(await asyncio.to_thread(subprocess.check_output, command))
    await _check_and_undo(site, start)
    return seconds


def _inventory(spec):
    ports = [
        {"name": port["name"], "address": port["addresses"][0], "node": port["peer"]["node"]}
        for port in spec["ports"]
        if "node" in port["peer"]
    ]
    place = spec["management"]
    return {"hostname": place["address"], "port": place["port"], "data": {"ports": ports}}


async def _check_and_undo(site, start):
    assert await site.twins(twins.differences) == start.changes, "it is not the same change"
    await site.twins(twins.restore)


async def measure_operator(site, nodes):
    """Returns the figures, and the runs that the others are compared with."""
    # A warm-up: the first run also stores each leaf's original configuration.
    await by_operator(site, nodes)
    starts = [await by_operator(site, nodes) for _ in range(RUNS)]
    await site.twins(twins.set_delays, True)
    delayed = await by_operator(site, nodes)
    await site.twins(twins.set_delays, False)
    unprefixed = await by_operator(site, nodes, UNPREFIXED)
    figures = [
        Figure("Gate time", median(start.seconds for start in starts), "s"),
        Figure("Gate time with the GCU's delays modelled", delayed.seconds, "s"),
        Figure("Moves per leaf, tenant prefixes", max(start.moves for start in starts), at_most=2),
        Figure("Gate time with port addresses", unprefixed.seconds, "s"),
        Figure("Moves per leaf, port addresses", unprefixed.moves, at_most=1),
        Figure("Port flaps", sum(s.flaps for s in (*starts, delayed, unprefixed)), at_most=0),
    ]
    return figures, starts


async def measure_others(site, nodes, starts):
    """Measures the floor and script. Stop the operator first, or it would remove their rules."""
    await site.twins(twins.save)
    floor = median([await by_floor(site, nodes, start) for start in starts])
    scripts = [await by_script(site, nodes, start) for start in starts]
    work, whole = map(median, zip(*scripts, strict=True))
    gate, cpu = median(s.seconds for s in starts), median(s.cpu_seconds for s in starts)
    return [
        Figure("The floor", floor, "s"),
        Figure("Gate time against the floor", gate / floor, "x", 2),
        Figure("Operator's CPU, first pod bound to last released", cpu, "s"),
        Figure("Script's CPU, once loaded", work, "s"),
        Figure("Script's CPU, whole process", whole, "s"),
        Figure("Operator's CPU against the loaded script's", cpu / work, "x", 0.2),
        Figure("Operator's CPU against the whole script's", cpu / whole, "x", 0.2),
    ]
