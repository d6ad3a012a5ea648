"""Time the start gate under real kubelets, with the operator as pods and simulated switches.

It needs root. Exit status 1 means that a target was missed. docs/performance.md has the method.
"""

import argparse
import asyncio
import itertools
import json
import math
import random
import sys
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from railwright.common.errors import UserError
from railwright.k8s.kinds import JOB, POD
from railwright.k8s.watch import Watch
from railwright.lab.cluster.start_gate import gate_files, is_held
from railwright.lab.kubelet_site import GPU, TRAINER, job, kubelet_site, pods_of
from railwright.lab.twin_fabric.boot import SECRET
from railwright.operator.sources.pods import GATE
from tests.fabrics import clos, load

LATEST_RELEASE_SECONDS = 5.0
MOST_ADDED_SECONDS = 1.0
PODS_PER_JOB, GPUS_PER_POD = 2, 4
TURNS_PER_UNGATED_JOB = 2
OTHER_RESOURCE = "example.com/gpu"
"""Ungated pods ask for this instead, and differ in nothing else."""
UNGATED, NEW_OWNER, SAME_OWNER = "ungated", "new owner", "same owner"


@dataclass(frozen=True)
class Start:
    """When each thing happened to one pod, in seconds from its Job's creation."""

    case: str
    bound: float
    running: float
    released: float = math.nan
    gate_began: float = math.nan
    gate_ended: float = math.nan


class Bench:
    def __init__(self, site, releases):
        self.site, self.starts, self._remaining = site, [], releases
        self._seen = defaultdict(dict)
        self._numbers = itertools.count()
        self._changed = asyncio.Event()
        self.pods = Watch(site.client, POD, lambda pod: pod, self._on_pod)

    def _on_pod(self, _, pod):
        if pod and "nodeName" in pod["spec"]:
            seen = self._seen[pod["metadata"]["uid"]]
            seen.setdefault("bound", time.time())
            if gate_files(pod) and not is_held(pod):
                seen.setdefault("released", time.time())
        self._changed.set()
        self._changed = asyncio.Event()

    async def _until(self, namespace, name, count):
        """Waits until the Job has that many bound pods."""
        async with asyncio.timeout(120):
            while True:
                pods = pods_of([*self.pods.items.values()], namespace, name)
                if len(pods) == count and all("nodeName" in pod["spec"] for pod in pods):
                    return pods
                await self._changed.wait()

    async def rotate_tenants(self, nodes, tenants):
        """Hands the nodes from tenant to tenant. Each runs its Jobs one after another."""
        for node in nodes:
            await asyncio.to_thread(self.site.kubelets.offer, node, OTHER_RESOURCE, GPUS_PER_POD)
        for turn, tenant in enumerate(itertools.cycle(tenants)):
            if self._remaining <= 0:
                return
            self._remaining -= 2 * len(nodes)
            cases = [NEW_OWNER, SAME_OWNER]
            if turn % TURNS_PER_UNGATED_JOB == 0:
                cases.insert(random.randint(0, len(cases)), UNGATED)
            names = [await self._start(case, tenant, nodes) for case in cases]
            for name in names:
                await self.site.client.delete(JOB, name, tenant)
            for name in names:
                await self._until(tenant, name, 0)
            print(f"\r{max(self._remaining, 0):,} to come ", end="", file=sys.stderr, flush=True)

    async def _start(self, case, tenant, nodes):
        name = f"job-{next(self._numbers)}"
        manifest = job(tenant, name, nodes, GPUS_PER_POD)
        spec = manifest["spec"]["template"]["spec"]
        one_each = {"labelSelector": {"matchLabels": {"job-name": name}}}
        one_each["topologyKey"] = "kubernetes.io/hostname"
        required = {"requiredDuringSchedulingIgnoredDuringExecution": [one_each]}
        spec["affinity"]["podAntiAffinity"] = required
        if case == UNGATED:
            limits = spec["containers"][0]["resources"]["limits"]
            limits[OTHER_RESOURCE] = limits.pop(GPU)
        # Add jitter, so that Jobs do not all arrive at one point of the kubelet's one-second cycle.
        await asyncio.sleep(random.random())
        created = time.time()
        await self.site.client.create(JOB, manifest)
        for pod in await self._until(tenant, name, len(nodes)):
            running = await self.site.line_from(pod, TRAINER)
            times = self._seen[pod["metadata"]["uid"]] | {"running": running.time}
            if case != UNGATED:
                lines = self.site.kubelets.log_of(pod, GATE)
                times |= {"gate_began": lines[0].time, "gate_ended": lines[-1].time}
            self.starts.append(Start(case, **{what: at - created for what, at in times.items()}))
        return name

    def set_seconds(self):
        """Returns each Set's duration, as the operator logged it."""
        return [
            entry["seconds"]
            for pod in self.pods.items.values()
            if pod["metadata"]["namespace"] == SECRET["namespace"]
            for line in self.site.kubelets.log_of(pod, "operator")
            if line.text.startswith("{") and "stage" in (entry := json.loads(line.text))
        ]


def cpu_ticks():
    """Returns the whole machine's idle and total CPU ticks."""
    ticks = [int(count) for count in Path("/proc/stat").read_text().split()[1:9]]
    return ticks[3] + ticks[4], sum(ticks)


def quantile(values, share):
    ordered = sorted(values)
    return ordered[min(int(share * len(ordered)), len(ordered) - 1)]


def show(what, values):
    figures = (f"{quantile(values, share):8.2f}" for share in (0.5, 0.9, 0.99, 1))
    print(f"{what:44}{len(values):6,}", *figures, sep="")


def report(starts, set_seconds):
    """Returns whether both targets were met."""
    print(f"\n{'Seconds':44} count  median     90%     99%    most")
    ungated = [start.running for start in starts if start.case == UNGATED]
    gated = [start for start in starts if start.case != UNGATED]
    usual = quantile(ungated, 0.5)
    show("Ungated: Job created to container running", ungated)
    show("A Set, as the operator saw it", set_seconds)
    for case, title in ((NEW_OWNER, "The ports have a new owner"), (SAME_OWNER, "No Set is due")):
        ours = [start for start in gated if start.case == case]
        added = quantile([start.running for start in ours], 0.5) - usual
        print(f"{title}: the gate adds {added:.2f} s to the median")
        show("  Job created to container running", [s.running for s in ours])
        show("  Job created to pod bound", [s.bound for s in ours])
        show("  Bound to release stored", [s.released - s.bound for s in ours])
        show("  Bound to gate running", [s.gate_began - s.bound for s in ours])
        show("  Release stored to gate ended", [s.gate_ended - s.released for s in ours])
        show("  Gate ended to container running", [s.running - s.gate_ended for s in ours])
    latest = max(start.gate_ended - start.released for start in gated)
    added = quantile([start.running for start in gated], 0.5) - usual
    targets = (
        (f"The latest of {len(gated):,} releases took", latest, LATEST_RELEASE_SECONDS),
        ("The gate adds to the median pod's start", added, MOST_ADDED_SECONDS),
    )
    for what, seconds, most in targets:
        print(f"{what} {seconds:.2f} s: {'within' if seconds <= most else 'OVER'} {most:g} s.")
    return all(seconds <= most for _, seconds, most in targets)


async def run(options):
    inputs = load(clos(nodes=options.nodes, rails=2, per_leaf=4))
    nodes = [f"n{number}" for number in range(options.nodes)]
    clone = Path(__file__).parents[1]
    async with kubelet_site(clone, inputs, print, delays=options.delays) as site:
        bench, began = Bench(site, options.releases), time.monotonic()
        before = cpu_ticks()
        watching = asyncio.create_task(bench.pods.run())
        async with asyncio.TaskGroup() as group:
            for first in range(0, len(nodes), PODS_PER_JOB):
                tenants = random.sample(["red", "blue"], 2)
                group.create_task(
                    bench.rotate_tenants(nodes[first : first + PODS_PER_JOB], tenants)
                )
        watching.cancel()
        idle, in_all = (now - then for now, then in zip(cpu_ticks(), before, strict=True))
        took = f"{time.monotonic() - began:.0f} s on {len(nodes)} nodes"
        print(f"\nIt took {took}, with the machine's CPUs {1 - idle / in_all:.0%} busy.")
        return report(bench.starts, bench.set_seconds())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--releases", type=int, default=1000, help="default: 1000")
    parser.add_argument("--nodes", type=int, default=6, help="default: 6")
    parser.add_argument("--delays", action="store_true", help="Sets take as long as SONiC's")
    options = parser.parse_args()
    if options.releases < 1 or options.nodes not in range(2, 33, PODS_PER_JOB):
        parser.error("--releases must be at least 1, and --nodes an even number from 2 to 32")
    try:
        sys.exit(0 if asyncio.run(run(options)) else 1)
    except UserError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
