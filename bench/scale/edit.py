"""Measures the operator's CPU for one Switch's edit, against compiling every switch.

The whole operator runs against a control plane, with pods on half of the nodes. Its switches are
in memory and its telemetry is off, so that the process is otherwise idle. An edit counts from the
API server's event until nothing is left to do but send Sets. After Maintenance, the paths are
proved and the jobs predicted again in the background, which counts only until it first rests.
"""

import asyncio
import json
import logging
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median
from time import monotonic, process_time
from unittest import mock

import yaml

from bench.scale.apart import apart
from bench.scale.fabrics import FABRIC, GPUS_PER_NODE, TENANTS, designed
from bench.scale.figures import Figure
from bench.scale.jobs import Jobs
from bench.scale.progress import progress
from railwright.api.crds import crds_yaml
from railwright.configdb.config import edited
from railwright.executor.executor import Executor
from railwright.executor.fan_out import map_bounded
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import NAMESPACE, NODE
from railwright.k8s.store import API_KINDS
from railwright.lab.cluster import ControlPlane
from railwright.lab.cluster.nodes import ready_node
from railwright.operator import controller
from railwright.operator.manager import Operator
from railwright.planner.model import Observed
from railwright.planner.render import render
from railwright.planner.static.compiled import compiled

RUNS = 2
"""How often each edit is made and undone."""
JOB_NODES = 32
QUIET_SECONDS = 3
"""Longer than any pause between an edit and the work that follows it."""
_BUSY_SECONDS = 0.004
"""More CPU than an idle operator uses in a quarter of a second."""

EDITS = {
    "A leaf's label": ("/metadata/labels", {"rack": "a"}),
    "A leaf's cable to a host": ("/spec/ports/0/cableMeters", 3),
    "A leaf's cable to a spine": ("/spec/ports/127/cableMeters", 300),
    "A leaf in Maintenance": ("/spec/state", "Maintenance"),
}


def measure(scratch, sizes):
    whole, edits = apart(run, scratch, sizes.usual)
    yield Figure(f"Compiling every switch of {sizes.usual:,} GPUs", whole, "s")
    for name, seconds in edits.items():
        yield Figure(name, 1000 * seconds, "ms")
        yield Figure(f"{name}, against compiling", 100 * seconds / whole, "%", 2)


def run(scratch, gpus):
    logging.disable(logging.WARNING)  # With no webhook, each pod is reported as ungated.
    with mock.patch.object(controller, "Executor", InMemory):
        return asyncio.run(_run(scratch, gpus))


class InMemory(Executor):
    """Converges switches in memory. From then on it plans each Set that is due, and sends none."""

    def __init__(self, planner, *arguments, **options):
        super().__init__(planner, *arguments, **options)
        self.planner, self.due, self.woken = planner, set(), asyncio.Event()

    def wake(self, switches):
        super().wake(switches)
        self.due.update(switches)
        self.woken.set()

    async def run(self):
        planner = self.planner
        for name, config in render(planner.topology, planner.allocator.claims):
            await asyncio.sleep(0)
            planner.observe(name, Observed.at_rest(config))
            while change := planner.begin(name):
                planner.observe(name, Observed.at_rest(edited(change.before, change.edits)))
        self.started.set()
        while True:
            await self.woken.wait()
            self.woken.clear()
            while self.due:
                planner.next_change(self.due.pop())
            self.batches.choose()


async def _run(scratch, gpus):
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=scratch)))
        cluster = stack.enter_context(ControlPlane(folder))
        cluster.kubectl("apply", "--server-side", "-f", "-", input=crds_yaml())
        cluster.wait_for_crds()
        client = await stack.enter_async_context(KubeClient.connect(cluster.kubeconfig))
        await _fill(client, designed(scratch, gpus), gpus)
        operator = Operator(client, controller.Settings(lease_seconds=600))
        running = asyncio.create_task(operator.run())
        stack.push_async_callback(_stop, running)
        ready = {}
        while ready.get("reason") != "Converged":
            assert not running.done(), running.exception()
            await asyncio.sleep(1)
            status = (await client.get(API_KINDS["Fabric"], FABRIC)).get("status", {})
            ready = next((c for c in status.get("conditions", ()) if c["type"] == "Ready"), {})
        progress("The fabric has converged")
        await _at_rest()
        [planner] = (each.planner for each in operator.controllers)
        leaf = planner.topology.nodes["node-00000"][0].switch
        edits = {name: await _edit(cluster, leaf, *edit) for name, edit in EDITS.items()}
        assert not running.done(), running.exception()
        began = process_time()
        for name, view in planner.views.items():
            compiled(planner.topology, name, view, planner.goal)
        return process_time() - began, edits


async def _fill(client, fabric, gpus):
    nodes = [f"node-{number:05}" for number in range(gpus // GPUS_PER_NODE)]
    for name in (controller.Settings.namespace, *TENANTS):
        await client.create(NAMESPACE, {"metadata": {"name": name}})
    await map_bounded(lambda name: client.create(NODE, ready_node(name, GPUS_PER_NODE)), nodes)
    for path in sorted(fabric.glob("*.yaml")):
        for document in yaml.load_all(path.read_text(), yaml.CSafeLoader):
            if document["kind"] == "Fabric":
                document["spec"] |= {"mode": "Enforce", "telemetry": {"enabled": False}}
            await client.create(API_KINDS[document["kind"]], document)
    jobs = Jobs(client)
    watching = asyncio.create_task(jobs.watch.run())
    for number, first in enumerate(range(0, len(nodes) // 2, JOB_NODES)):
        tenant, job = TENANTS[number % len(TENANTS)], f"job-{number}"
        await jobs.create(tenant, job, JOB_NODES)
        await jobs.bind(tenant, job, nodes[first : first + JOB_NODES])
    await _stop(watching)


async def _stop(task):
    task.cancel()
    await asyncio.wait([task])


async def _edit(cluster, switch, path, value):
    """Returns the median CPU time of making and undoing an edit. Another process makes it."""
    found = json.loads(
        await asyncio.to_thread(cluster.kubectl, "get", "rwswitch", switch, "-ojson")
    )
    for step in path.split("/")[1:]:
        found = found[int(step)] if step.isdigit() else found.get(step, {})
    times = []
    for new in (value, found) * RUNS:
        patch = json.dumps([{"op": "add", "path": path, "value": new}])
        command = "patch", "rwswitch", switch, "--type=json", "--patch", patch
        began = process_time()
        await asyncio.to_thread(cluster.kubectl, *command)
        times.append(process_time() - began + await _cpu_until_quiet())
    return median(times)


async def _at_rest():
    """Waits for the first proofs and predictions, which rest for nine tenths of the time."""
    while True:
        began = process_time()
        await asyncio.sleep(20)
        if process_time() - began < 0.2:
            return


async def _cpu_until_quiet():
    """Waits until the process has been idle for a while, and returns the CPU time used."""
    began = last = process_time()
    busy_at = monotonic()
    while monotonic() - busy_at < QUIET_SECONDS:
        await asyncio.sleep(0.25)
        if (now := process_time()) - last > _BUSY_SECONDS:
            busy_at = monotonic()
        last = now
    return last - began
