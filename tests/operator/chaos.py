"""Kills the leading operator again and again while jobs come and go, under a witness.

The seed fixes the choices. What they meet depends on timing, so a run does not repeat exactly.
"""

import asyncio
import itertools
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from random import Random

from railwright.kube import client as k8s
from railwright.kube.store import INTENT
from railwright.lab.cluster import ClusterError
from railwright.lab.cluster.nodes import ENDED, is_held
from tests.fabrics import clos, topology_of
from tests.operator.chaos_witness import Witness
from tests.operator.replicas import running_replicas
from tests.operator.site import eventually
from tests.witness import without_markers

NODES = 9
TENANTS = ("red", "blue", "green")
"""Green's jobs are each an owner."""
USERS = ({0, 3}, {1, 6}, {4, 7}, {2, 5})
"""The nodes that each starts with."""
MOST_TICKS = 300
DURING_A_SET, SET_IN_TRANSIT = "during a Set", "with a Set on its way"
AT_A_RELEASE, AT_ANY_TIME = "as a release was being stored", "at any time"
AIMS = {AT_A_RELEASE: 5, DURING_A_SET: 15, SET_IN_TRANSIT: 6, AT_ANY_TIME: 50}
"""The moments that kills aim at, and how many of each may pass first. A count, unlike a delay,
lets a leader get as far on a slow machine as on a fast one."""


def states_of(twin):
    return without_markers(twin.config), without_markers(twin.programmed())


@dataclass
class Report:
    seen: Counter
    kills: Counter
    """How many met each circumstance. One kill can meet several."""
    violations: list[str]


class Chaos:
    def __init__(self, site, replicas, witness, seed):
        self.site, self.replicas, self.witness = site, replicas, witness
        self.random, self.kills = Random(seed), Counter()
        self._jobs = itertools.count()
        self._aim = self._leader = None
        self._to_spare = self._in_transit = 0
        self._free = set(range(NODES)).difference(*USERS)
        self._has_leader, self._is_churning = asyncio.Event(), True
        witness.on_release = lambda: self._reach(AT_A_RELEASE)

    async def pause(self, most):
        await asyncio.sleep(self.random.uniform(0, most))

    async def every(self, kind):
        namespaces = map(self.site.namespace, TENANTS)
        return [item for name in namespaces for item in await self.site.kube.list(kind, name)]

    async def kill_one(self, aim):
        await self.await_leader()
        self._aim, self._to_spare = aim, self.random.randint(0, AIMS[aim])
        for tick in itertools.count():
            await asyncio.sleep(0.1)
            self._leader = await self.replicas.leader()
            self._reach(AT_ANY_TIME)
            if not self._aim:
                break
            if tick == MOST_TICKS:
                self._aim, self._to_spare = AT_ANY_TIME, 0
                self.kills["after waiting in vain for the moment"] += 1
        self.replicas.start()
        pods, intents = await self.every(k8s.POD), await self.every(INTENT)
        bound = [p for p in pods if "nodeName" in p["spec"] and p["status"]["phase"] not in ENDED]
        self.kills["with pods held"] += any(map(is_held, bound))
        self.kills["with pods running"] += not all(map(is_held, bound))
        self.kills["with a revocation due"] += any(not i["spec"]["members"] for i in intents)

    async def await_leader(self):
        async def probe():
            self._leader = await self.replicas.leader()
            return self._leader is not None

        await eventually(probe)
        self._has_leader.set()

    def _reach(self, moment):
        """It kills without yielding, so that nothing happens between the moment and the kill."""
        if moment != self._aim or not self._leader:
            return
        if self._to_spare:
            self._to_spare -= 1
            return
        self.replicas.kill(self._leader)
        self._aim = None
        self._has_leader.clear()
        self.kills["in all"] += 1
        self.kills[DURING_A_SET] += any(twin.has_checkpoint for twin in self.site.twins.values())
        self.kills[SET_IN_TRANSIT] += self._in_transit > 0
        self.kills[AT_A_RELEASE] += moment == AT_A_RELEASE

    async def slow_down(self, faults, tasks):
        """Stops each of a switch's Sets for a while: on its way, or before or after a move."""
        faults.programming_lag = 0.1
        while True:
            hold = faults.hold_next(self.random.choice([None, 0, 1]))
            stages = [tasks.create_task(event.wait()) for event in (hold.reached, hold.finished)]
            try:
                await asyncio.wait(stages, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for stage in stages:
                    stage.cancel()
            if hold.reached.is_set():
                tasks.create_task(self._delay(hold))

    async def _delay(self, hold):
        in_transit = hold.after_moves is None
        self._in_transit += in_transit
        try:
            self._reach(SET_IN_TRANSIT if in_transit else DURING_A_SET)
            await self.pause(0.3)
            self._in_transit -= in_transit
            if not self._has_leader.is_set() and (in_transit or self.random.random() < 0.5):
                await self._outlive_leader(releases=self.random.randint(0, 20) * in_transit)
        finally:
            hold.release()

    async def _outlive_leader(self, releases):
        """A Set that waits for releases lands once the nodes in it have changed hands."""
        seen = self.witness.seen
        due = seen["releases"] + releases
        await self._has_leader.wait()
        while self._is_churning and seen["releases"] < due:
            await asyncio.sleep(0.1)
        await self.pause(1)
        seen["Sets that outlived their leader"] += 1

    async def submit(self, tenant, nodes):
        name = f"job{next(self._jobs)}"
        self.witness.owners[name] = f"green's {name}" if tenant == "green" else tenant
        self.witness.seen["jobs"] += 1
        await self.site.submit(tenant, name, nodes)
        return name

    async def pods_of(self, tenant, job):
        labels = f"batch.kubernetes.io/job-name={job}"
        return await self.site.kube.list(k8s.POD, self.site.namespace(tenant), labels=labels)

    async def has_started(self, tenant, job, size):
        phases = [pod["status"]["phase"] for pod in await self.pods_of(tenant, job)]
        return phases.count("Running") == size

    async def use(self, nodes):
        """Each job is queued before the last ends, and takes some of its nodes at once."""
        random, last = self.random, None
        while True:
            choice = sorted(self._free | nodes)
            nodes = set(random.sample(choice, min(len(choice), random.randint(2, 3))))
            self._free = set(choice) - nodes
            tenant = random.choice(TENANTS)
            job = await self.submit(tenant, sorted(nodes))
            if last:
                await self.pause(0.5)
                await self.end(*last)
            last, is_patient = (tenant, job), random.random() < 0.8
            while is_patient and not await self.has_started(tenant, job, len(nodes)):
                await asyncio.sleep(0.2)
            await self.pause(2)

    async def end(self, tenant, job):
        kube, namespace = self.site.kube, self.site.namespace(tenant)
        ending = self.random.choice(["Succeeded", "Failed", "deleted", "forced"])
        if ending in ENDED:
            await self.site.nodes.finish(namespace, job, phase=ending)
            await self.pause(0.5)
        await kube.delete(k8s.JOB, job, namespace)
        for pod in await self.pods_of(tenant, job) if ending == "forced" else ():
            with suppress(k8s.NotFound):
                await kube.delete(k8s.POD, pod["metadata"]["name"], namespace, gracePeriodSeconds=0)

    async def delete_jobs(self):
        for job in await self.every(k8s.JOB):
            with suppress(k8s.NotFound):
                metadata = job["metadata"]
                await self.site.kube.delete(k8s.JOB, metadata["name"], metadata["namespace"])

    async def serve_every_node(self):
        """Holding every pod for ever would break no other rule."""
        await self.delete_jobs()
        job = await self.submit("red", range(NODES))
        await self.insist(lambda: self.has_started("red", job, NODES), "the last job never started")
        await self.delete_jobs()

    async def leftovers(self, configs):
        found = []
        for kind in (k8s.POD, INTENT):
            found += [f"{kind.kind} {item['metadata']['name']}" for item in await self.every(kind)]
        for node in await self.site.kube.list(k8s.NODE):
            found += [f"taint {taint['key']}" for taint in node["spec"].get("taints", ())]
        for name, twin in self.site.twins.items():
            for now, was in zip(states_of(twin), configs[name], strict=True):
                found += [
                    f"{name} {t}" for t in now.keys() | was.keys() if now.get(t) != was.get(t)
                ]
        return found

    async def insist(self, probe, violation, expected=True):
        try:
            await eventually(probe, expected)
        except AssertionError:
            self.witness.report(f"{violation}: {await probe()}")

    def report(self):
        return Report(self.witness.seen, self.kills, self.witness.violations)

    async def run(self, kills, on_kill):
        site = self.site
        async with asyncio.TaskGroup() as tasks:
            chores = [tasks.create_task(self.replicas.probe())]
            await site.expect("Fabric", "f", "Converged")
            await site.expect_gate()
            configs = {name: states_of(twin) for name, twin in site.twins.items()}
            for faults in site.server.faults.values():
                chores.append(tasks.create_task(self.slow_down(faults, tasks)))

            users = [tasks.create_task(self.use(nodes)) for nodes in USERS]
            for aim in itertools.islice(itertools.cycle(AIMS), kills):
                await self.kill_one(aim)
                on_kill(self.report())
            for user in users:
                user.cancel()
            await asyncio.wait(users)

            await self.await_leader()
            await self.serve_every_node()
            self._is_churning = False
            await site.server.settle()
            await self.insist(lambda: self.leftovers(configs), "left behind", [])
            for chore in chores:
                chore.cancel()


async def run_chaos(site, logs, *, kills, seed, on_kill=lambda report: None):
    """The operators' logs go in the folder `logs`."""
    documents = clos(nodes=NODES, rails=1)
    await site.build(documents)
    witness = Witness(topology_of(documents), site.twins)
    namespaces = [site.namespace(tenant) for tenant in TENANTS]
    async with (
        witness.reviewing(site.kube, site.release.certs, namespaces),
        running_replicas(site, logs) as replicas,
    ):
        chaos = Chaos(site, replicas, witness, seed)
        try:
            await chaos.run(kills, on_kill)
        except* ClusterError as crashes:
            witness.report(str(crashes.exceptions[0]))
    return chaos.report()
