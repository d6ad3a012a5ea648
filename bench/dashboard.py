"""Times the dashboard's answers on a designed fabric that is full of jobs, in memory.

There is no cluster and no switch. The Planner has read nothing, so no diff or counter is timed.
"""

import argparse
import asyncio
import gc
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import aiohttp

sys.path.insert(0, str(Path(__file__).parents[1]))

from railwright.operator.dashboard import views
from railwright.planner.planner import Planner
from tests.design.blueprints import designed, documents
from tests.fabrics import resource
from tests.operator.dashboard.fabric import TOKEN, Reviews, reported, serving, store_of

TENANTS = 24


def resources(gpus, jobs):
    found = [document for document in documents(designed(gpus)) if document["kind"] != "Tenant"]
    ports = (port for document in found for port in document["spec"].get("ports", ()))
    nodes = sorted({port["peer"]["node"] for port in ports if "node" in port["peer"]})
    size = len(nodes) // jobs
    found += (
        resource("Tenant", f"team-{n}", {"namespaces": [f"team-{n}"]}) for n in range(TENANTS)
    )
    for n in range(jobs):
        spec = {
            "fabric": "backend",
            "members": [{"node": node} for node in nodes[n * size :][:size]],
        }
        found.append(
            resource("FabricIntent", f"job-{n}", spec, namespace=f"team-{n * TENANTS // jobs}")
        )
    return [reported(document, "Converged") for document in found]


@contextmanager
def timed_steps():
    """Records the CPU time of each event loop callback, during which the loop is blocked."""
    steps, run = [], asyncio.Handle._run

    def timed(handle):
        began = time.thread_time()
        run(handle)
        steps.append(time.thread_time() - began)

    with patch.object(asyncio.Handle, "_run", timed):
        yield steps


async def main(gpus, jobs):
    views.SHARED_SECONDS = 0
    store = await store_of(resources(gpus, jobs))
    topology = store.inventory.topologies["backend"]
    monitor = SimpleNamespace(switches={}, totals=lambda key: None)
    led = [SimpleNamespace(planner=Planner(topology, operator=True), monitor=monitor)]
    leaf = next(iter(topology.hosts)).switch
    print(f"{len(topology.switches):,} switches, {len(topology.hosts):,} host ports, {jobs:,} jobs")
    gc.collect()
    paths = {"First overview": "", "Overview": "", "Jobs": "/jobs", "A leaf": f"/switches/{leaf}"}
    headers = {"Authorization": f"Bearer {TOKEN}"}
    async with (
        serving(store, led, Reviews()) as url,
        aiohttp.ClientSession(headers=headers, auto_decompress=False) as session,
    ):

        async def size_of(path):
            async with session.get(f"{url}api/v1/fabrics{path}", raise_for_status=True) as answer:
                return len(await answer.read())

        await size_of("")
        for name, path in paths.items():
            with timed_steps() as steps:
                began = time.process_time()
                size = await size_of(f"/backend{path}")
            took = (time.process_time() - began) * 1000
            longest = f"{max(steps) * 1000:.0f} ms at a time on the loop"
            print(f"{name}: {took:,.0f} ms of CPU, {longest}, {size / 1000:.1f} kB compressed")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpus", type=int, default=65536)
    parser.add_argument("--jobs", type=int, default=1000)
    asyncio.run(main(**vars(parser.parse_args())))
