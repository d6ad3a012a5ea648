"""Time a job's start with and without Kueue's admission check, on a real control plane.

Kueue's CRDs are real, and tests/operator/kueue/queue.py stands in for its controller.
docs/performance.md has the method.
"""

import argparse
import asyncio
import sys
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median
from time import monotonic

sys.path.insert(0, str(Path(__file__).parents[1]))

from railwright.executor.shared import Timing
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import POD
from railwright.k8s.watch import Watch
from railwright.lab.cluster import ControlPlane
from railwright.lab.cluster.start_gate import gate_files, is_held
from railwright.operator.sources.kueue import WORKLOAD
from tests.fabrics import clos
from tests.operator.chart import install
from tests.operator.kueue.queue import CHECK, Queue
from tests.operator.site import Site
from tests.operator.test_kinds import DATA

NODES, RAILS, NODES_PER_LEAF = 16, 4, 4
TENANT = "green"
"""Its scope is Job, so each job is a new owner."""


class Bench:
    def __init__(self, site, queue):
        self.site, self.queue = site, queue
        self.bound, self.released, self.passed = {}, {}, set()
        self._changed = asyncio.Event()
        self.watches = [
            Watch(site.kube, POD, lambda pod: pod, self._on_pod),
            Watch(site.kube, WORKLOAD, lambda workload: workload, self._on_workload),
        ]

    def _on_pod(self, _, pod):
        if pod and "nodeName" in pod["spec"] and pod["status"]["phase"] == "Pending":
            self.bound.setdefault(pod["metadata"]["uid"], monotonic())
            if gate_files(pod) and not is_held(pod):
                self.released.setdefault(pod["metadata"]["uid"], monotonic())
        self._changed.set()

    def _on_workload(self, _, workload):
        checks = (workload or {}).get("status", {}).get("admissionChecks", ())
        if any(check["state"] == "Ready" for check in checks):
            self.passed.add(workload["metadata"]["name"])
        self._changed.set()

    async def _until(self, holds):
        async with asyncio.timeout(120):
            while not holds():
                self._changed.clear()
                await self._changed.wait()

    async def start(self, name, *, has_check):
        """Returns the time in the check, at the gate and in all, and the Sets once admitted."""
        site = self.site
        queued = await self.queue.submit(TENANT, name, NODES, checks=[CHECK] * has_check)
        self.bound.clear()
        self.released.clear()
        began = monotonic()
        await queued.reserve(range(NODES))
        await self._until(lambda: name in self.passed or not has_check)
        admitted, sets = monotonic(), sum(site.sets().values())
        await queued.admit()
        await self._until(lambda: len(self.released) == NODES)
        bound, released = max(self.bound.values()), max(self.released.values())
        sets = sum(site.sets().values()) - sets
        await site.expect_running_pods(TENANT, NODES)
        await site.nodes.finish(queued.namespace, name)
        await queued.change(Finished=True)
        await site.expect_intents(TENANT, {})
        return admitted - began, released - bound, released - began, sets


async def measure(control_plane, release, runs, *, delays):
    async with KubeClient.connect(control_plane.kubeconfig) as kube, AsyncExitStack() as stack:
        site = Site(kube, release, stack)
        queue = await Queue(site).ready()
        await site.build(clos(NODES, RAILS, NODES_PER_LEAF), delays=delays)
        site.start(timing=Timing(), lease_seconds=15)
        await site.expect("Fabric", "f", "Converged")
        await site.expect_gate(TENANT)
        bench, found = Bench(site, queue), {False: [], True: []}
        for watch in bench.watches:
            stack.callback(asyncio.create_task(watch.run()).cancel)
        for number in range(2 * runs):
            has_check = bool(number % 2)
            found[has_check].append(await bench.start(f"job-{number}", has_check=has_check))
    for has_check, starts in found.items():
        case = ("With" if has_check else "Without") + " the check" + ", GCU's delays" * delays
        checked, gate, in_all, sets = map(median, zip(*starts, strict=True))
        print(f"{case:34}{checked:8.2f}{gate:8.2f}{in_all:8.2f}{sets:16.0f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="jobs in each case; default: 3")
    runs = parser.parse_args().runs
    if runs < 1:
        parser.error("--runs must be at least 1")
    if not DATA.is_dir():
        sys.exit(f"Kueue's CRDs are needed in {DATA / 'crds'}")
    with tempfile.TemporaryDirectory() as folder, ControlPlane(Path(folder, "cluster")) as cluster:
        release = install(cluster, Path(folder, "release"))
        print(f"{'Median seconds':34}{'check':>8}{'gate':>8}{'in all':>8}{'Sets after it':>16}")
        for delays in (False, True):
            asyncio.run(measure(cluster, release, runs, delays=delays))


if __name__ == "__main__":
    main()
