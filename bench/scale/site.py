"""A running site, as the measures see it: its processes, and ways to wait for them."""

import asyncio
import json
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from time import perf_counter, process_time
from typing import Any

from bench.scale import twins, usage
from bench.scale.figures import Figure
from bench.scale.jobs import Jobs
from bench.scale.operator_process import OperatorProcess
from bench.scale.progress import progress
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import NODE
from railwright.k8s.store import INTENT
from railwright.lab.cluster import ControlPlane
from railwright.sonic.credentials import Credentials
from railwright.topology.locality import LABEL_DOMAIN

BACKGROUND = "running-"
"""The start of the names of the intents that fill half of the nodes."""
OPERATOR = "operator"
_TIMEOUT_SECONDS = 1800
_PROGRESS_SECONDS = 15
_LEAST_FREE_MEGABYTES = 1000
_SWITCHES_SCRAPED_PER_SECOND = 400
"""A scrape costs the operator CPU for each switch, so a larger fabric is asked less often."""


@dataclass
class Site:
    folder: Path
    cluster: ControlPlane
    client: KubeClient
    jobs: Jobs
    replicas: list[OperatorProcess]
    twins: Any
    """Calls a function of `bench.scale.twins`."""
    twins_pid: int
    switches: dict
    """Each Switch, as JSON."""
    credentials: Credentials
    tenants: list
    free_nodes: list

    def __post_init__(self):
        self.names = (f"job-{number}" for number in count())

    @property
    def running(self):
        return [replica for replica in self.replicas if replica.process]

    def spec_of(self, switch):
        return json.loads(self.switches[switch])["spec"]

    async def start(self, pause=None):
        """Starts the replicas, and returns their calls once every switch is Converged."""
        await self.twins(twins.record)
        for replica in self.replicas:
            replica.start()
        # Asking the switches first spares the operator most scrapes.
        await self._until_all(lambda: self.twins(twins.count_called), "read", 0.1)
        await self.converged(pause)
        return await self.twins(twins.recorded)

    async def serving(self):
        if not self.running:
            await self.start()
            await self.at_rest()

    async def stop(self):
        await asyncio.gather(*(replica.stop() for replica in self.replicas))

    async def converged(self, pause=None):
        """Goes by the metrics, since a Switch's status may be an earlier process's."""

        async def count_converged():
            return sum(await self.metric("switches", reason="Converged"))

        pause = pause or max(0.2, len(self.switches) / _SWITCHES_SCRAPED_PER_SECOND)
        await self._until_all(count_converged, "Converged", pause)

    async def at_rest(self):
        """Waits until no job's intent is left, and no Set has been sent for a second."""

        async def is_at_rest():
            before = await self.twins(twins.counts)
            intents = await self.client.list(replace(INTENT, metadata_only=True))
            await asyncio.sleep(1)
            is_empty = all(each["metadata"]["name"].startswith(BACKGROUND) for each in intents)
            return is_empty and before == await self.twins(twins.counts)

        await self.until(is_at_rest, 0)
        await self.converged()

    async def labelled(self):
        """Waits until the operator has labelled the Nodes, which it does slowly on purpose."""

        async def are_labelled():
            nodes = await self.client.list(NODE.metadata)
            return all(LABEL_DOMAIN in str(node["metadata"]["labels"]) for node in nodes)

        await self.until(are_labelled, 2)

    async def until(self, test, pause):
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            while not await test():
                self.check()
                await asyncio.sleep(pause)

    async def _until_all(self, count_switches, state, pause):
        said = perf_counter()

        async def are_all():
            nonlocal said
            number = await count_switches()
            if perf_counter() > said + _PROGRESS_SECONDS:
                said = perf_counter()
                progress(f"{number:,.0f} of {len(self.switches):,} switches are {state}")
                progress(self.describe())
            return number == len(self.switches)

        await self.until(are_all, pause)

    def check(self):
        self.cluster.check()
        for replica in self.replicas:
            replica.check()
        if usage.available_megabytes() < _LEAST_FREE_MEGABYTES:
            raise MemoryError(f"The machine is nearly out of memory: {self.describe()}")

    async def metric(self, name, **labels):
        """Returns a metric's sum in each running replica."""
        return await asyncio.gather(*(replica.metric(name, **labels) for replica in self.running))

    def of_replicas(self, read):
        """Applies a function of `bench.scale.usage` to each running replica."""
        return [read(replica.process.pid) for replica in self.running]

    def of_processes(self, read):
        pids = self.cluster.pids
        return {
            OPERATOR: sum(self.of_replicas(read)),
            "simulated switches": read(self.twins_pid),
            "API server": read(pids.pop("kube-apiserver")),
            "etcd": read(pids.pop("etcd")),
            "controllers and scheduler": sum(map(read, pids.values())),
        }

    def cpu_seconds(self):
        return self.of_processes(usage.cpu_seconds) | {"benchmark": process_time()}

    def cpu_since(self, before):
        return {name: seconds - before[name] for name, seconds in self.cpu_seconds().items()}

    def describe(self):
        cpu, memory = self.cpu_seconds(), self.of_processes(usage.megabytes)
        return "; ".join(f"{name} {cpu[name]:.0f} s, {memory[name]:,.0f} MB" for name in memory)


def by_process(what, values, unit=""):
    return (Figure(f"{what}: {name}", value, unit) for name, value in values.items())
