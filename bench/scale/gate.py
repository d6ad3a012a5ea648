"""Times one job's start under the operator, the floor and the script."""

import asyncio
import json
import subprocess
import sys
from collections import defaultdict
from statistics import median
from typing import NamedTuple

from bench.scale import floor, twins
from bench.scale.fabrics import PREFIXES, TENANTS, UNPREFIXED
from bench.scale.figures import Figure
from bench.scale.progress import progress
from bench.scale.site import OPERATOR, by_process
from railwright.k8s.kinds import POD

RUNS = 5
_TENANT = TENANTS[0]


class Start(NamedTuple):
    seconds: float
    cpu_seconds: dict
    """Each process's, from the first binding to the last release."""
    admission_cpu_seconds: float
    """The operator's, from the Job's creation to the first binding."""
    moves: int
    """The most on any leaf."""
    flaps: int
    changes: dict
    pod: dict
    """One of its pods, as the webhook left it."""


async def by_operator(site, nodes, tenant=_TENANT):
    await site.twins(twins.save)
    jobs, job = site.jobs, next(site.names)
    before, cpu = await site.twins(twins.counts), site.cpu_seconds()
    await jobs.create(tenant, job, len(nodes))
    pod = await site.client.get(POD, next(iter(jobs.pods[job])), tenant)
    await asyncio.sleep(1)
    admission, cpu = site.cpu_since(cpu)[OPERATOR], site.cpu_seconds()
    await jobs.bind(tenant, job, nodes)
    await jobs.released(job)
    cpu = site.cpu_since(cpu)
    after, changes = await site.twins(twins.counts), await site.twins(twins.differences)
    seconds = jobs.gate_seconds(job)
    progress(f"{job} waited {seconds:.2f} s, and took {cpu[OPERATOR]:.2f} s of the operator's CPU")
    await jobs.end(tenant, job)
    await site.at_rest()
    moves = max(after[name][1] - before[name][1] for name in after)
    flaps = sum(after[name][2] - before[name][2] for name in after)
    return Start(seconds, cpu, admission, moves, flaps, changes, pod)


async def by_floor(site, nodes, start):
    seconds = await floor.gate_seconds(site, nodes, start.changes, start.pod)
    await _check_and_undo(site, start)
    return seconds


async def by_script(site, start):
    """Runs the script, and returns the CPU seconds of its work and of its whole process."""
    command = [sys.executable, "-m", "bench.scale.script", site.folder]
    seconds = json.loads(await asyncio.to_thread(subprocess.check_output, command))
    await _check_and_undo(site, start)
    return seconds


def _write_inventory(site, nodes):
    folder, login = site.folder, site.credentials
    for name, content in (("root", login.ca), ("cert", login.certificate), ("key", login.key)):
        (folder / f"script.{name}").write_bytes(content)
    leaves, cables = {}, defaultdict(list)
    for name in site.switches:
        spec = site.spec_of(name)
        for port in (port for port in spec["ports"] if "node" in port["peer"]):
            place = spec["management"]
            leaves[name] = {"hostname": place["address"], "port": place["port"]}
            cables[port["peer"]["node"]].append((name, port["name"], port["addresses"][0]))
    (folder / "inventory.json").write_text(json.dumps({"leaves": leaves, "cables": cables}))
    job = {"tenant": _TENANT, "prefix": PREFIXES[_TENANT], "nodes": nodes}
    (folder / "job.json").write_text(json.dumps(job))


async def _check_and_undo(site, start):
    made = await site.twins(twins.differences)
    assert _unnamed(made) == _unnamed(start.changes), "it is not the same change"
    await site.twins(twins.restore)


def _unnamed(changes):
    """Leaves out the rules' names, which vary by writer."""
    return {
        switch: sorted(
            str((table, "" if table == "ACL_RULE" else key, entry and sorted(entry.items())))
            for (table, key), entry in entries.items()
        )
        for switch, entries in changes.items()
    }


async def timed_starts(site, nodes):
    """Returns the figures for a converged fabric's first job and its next ones, and those runs."""
    # The first job also stores each leaf's original configuration.
    first = await by_operator(site, nodes)
    await site.labelled()
    starts = [await by_operator(site, nodes) for _ in range(RUNS)]
    cpu = {name: median(s.cpu_seconds[name] for s in starts) for name in first.cpu_seconds}
    admission = median(start.admission_cpu_seconds for start in starts)
    figures = [
        Figure("Gate time of the first job after convergence", first.seconds, "s"),
        Figure("Gate time", median(start.seconds for start in starts), "s"),
        *by_process("CPU from binding to release", cpu, "s"),
        Figure("Operator's CPU before that, from the Job's creation", admission, "s"),
    ]
    return figures, starts


async def measure(site, nodes):
    """Leaves the operator stopped, since it would remove the floor's and the script's rules."""
    figures, starts = await timed_starts(site, nodes)
    for figure in figures:
        yield figure
    gate = median(start.seconds for start in starts)
    await site.twins(twins.set_delays, True)
    delayed = await by_operator(site, nodes)
    await site.twins(twins.set_delays, False)
    yield Figure("Gate time with the GCU's delays modelled", delayed.seconds, "s")
    yield Figure("Moves per leaf, tenant prefixes", max(s.moves for s in starts), at_most=2)
    unprefixed = await by_operator(site, nodes, UNPREFIXED)
    yield Figure("Gate time with port addresses", unprefixed.seconds, "s")
    yield Figure("Moves per leaf, port addresses", unprefixed.moves, at_most=1)
    yield Figure("Port flaps", sum(s.flaps for s in (*starts, delayed, unprefixed)), at_most=0)

    await site.stop()
    await site.twins(twins.save)
    least = median([await by_floor(site, nodes, start) for start in starts])
    yield Figure("The floor", least, "s")
    yield Figure("Gate time against the floor", gate / least, "x", 1.3)
    _write_inventory(site, nodes)
    work, whole = map(median, zip(*[await by_script(site, s) for s in starts], strict=True))
    yield Figure("Script's CPU, without its start-up", work, "s")
    yield Figure("Script's CPU, whole process", whole, "s")
    cpu = median(start.cpu_seconds[OPERATOR] for start in starts)
    yield Figure("Operator's CPU against the script's, without its start-up", cpu / work, "x", 2)
