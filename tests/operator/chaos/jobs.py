"""Chaos's users: jobs that come and go on shared nodes, and Tenants that do."""

import asyncio
import itertools
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from railwright.k8s import kinds
from railwright.k8s.store import API_KINDS
from railwright.k8s.transport import NotFound
from railwright.k8s.watch import Watch
from railwright.lab.cluster.nodes import ENDED, is_held
from tests.operator.chaos.checker import Owner

NODES = 9
RED_PREFIX, GUEST_PREFIX = "10.200.0.0/24", "10.201.0.0/24"
GUEST_VRF = "VrfGuest"
"""With VRFs, one Tenant after another has it, and has red's prefix in it."""
GUEST, NO_TENANT = "guest", "nobody"
"""Namespaces. One Tenant after another has the first, with the same prefix."""
NAMESPACES = ("red", "blue", "green", GUEST, NO_TENANT)
_USERS, _GUESTS_NODES = ({0, 3}, {1, 6}, {4, 7}), {2, 5}
"""The nodes that each starts with."""
PATIENCE = 500
"""In renewals of the Lease. A job whose pods met a dead webhook backs off for up to a minute."""
_TENANT = API_KINDS["Tenant"]


class Pod(NamedTuple):
    namespace: str
    name: str
    job: str
    phase: str
    is_bound: bool
    is_held: bool


def _reduced(pod):
    metadata, is_bound = pod["metadata"], "nodeName" in pod["spec"]
    names = metadata["namespace"], metadata["name"], metadata["name"].rpartition("-")[0]
    return Pod(*names, pod["status"]["phase"], is_bound, is_held(pod))


class Jobs:
    def __init__(self, chaos):
        self.site, self.witness, self.random = chaos.site, chaos.witness, chaos.random
        self._chaos, self._pause = chaos, chaos.pause
        self._has_vrfs = chaos.backend == "Vrf"
        self.ending = asyncio.Lock()
        """Whoever holds it keeps every job from being ended."""
        self.pods = Watch(self.site.kube, kinds.POD, _reduced, lambda old, new: None)
        self._numbers = itertools.count()
        self._free = set(range(NODES)).difference(*_USERS, _GUESTS_NODES)

    def users(self):
        return [
            *map(self._use, _USERS, (NO_TENANT, "red", "green")),
            self._host_guests(_GUESTS_NODES),
        ]

    async def submit(self, namespace, nodes, owner=None):
        name = f"job{next(self._numbers)}"
        lasting = {
            "red": Owner("red", RED_PREFIX),
            "blue": Owner("blue"),
            "green": Owner("green" if self._has_vrfs else f"green's {name}"),
        }
        if self._has_vrfs:
            lasting = {name: replace(o, vrf=f"Vrf{name.title()}") for name, o in lasting.items()}
        self.witness.owners[name] = lasting.get(namespace, owner)
        self.witness.seen["jobs"] += 1
        await self.site.submit(namespace, name, sorted(nodes))
        return name

    def _pods_of(self, namespace, job=None):
        pods = (
            p for p in self.pods.items.values() if p.namespace == self.site.namespace(namespace)
        )
        return [pod for pod in pods if job in (None, pod.job)]

    async def await_start(self, namespace, job, nodes):
        """Holding every pod for ever would break no other rule."""

        def has_started():
            phases = [pod.phase for pod in self._pods_of(namespace, job)]
            return phases.count("Running") == len(nodes)

        await self._chaos.insist(has_started, f"{job} did not start", renewals=PATIENCE)

    def _swap(self, nodes):
        choice = sorted(self._free | nodes)
        nodes = set(self.random.sample(choice, min(len(choice), self.random.randint(2, 3))))
        self._free = set(choice) - nodes
        return nodes

    async def _let_run(self, namespace, job, nodes, patience):
        if self.random.random() < patience:
            await self.await_start(namespace, job, nodes)
        await self._pause(2)

    async def _use(self, nodes, namespace):
        """Each job is queued before the last ends, and takes some of its nodes at once."""
        last = None
        while True:
            nodes = self._swap(nodes)
            job = await self.submit(namespace, nodes)
            if last:
                await self._pause(0.5)
                await self._end(*last)
            await self._let_run(namespace, job, nodes, patience=0.8 if last else 1)
            last = namespace, job
            namespace = self.random.choice([*("red", "blue", "green") * 2, NO_TENANT])

    async def _host_guests(self, nodes):
        """A job follows its Tenant's creation with no wait, and another its deletion."""
        kube, seen = self.site.kube, self.witness.seen
        prefix, vrf = (RED_PREFIX, {"vrf": GUEST_VRF}) if self._has_vrfs else (GUEST_PREFIX, {})
        spec = {
            "namespaces": [self.site.namespace(GUEST)],
            "fabrics": [{"name": "f", "prefixes": [prefix], **vrf}],
        }
        for number in itertools.count():
            nodes, owner = self._swap(nodes), Owner(f"guest{number}", prefix, **vrf)
            await kube.create(_TENANT, {"metadata": {"name": owner.name}, "spec": spec})
            first = await self.submit(GUEST, nodes, owner)
            seen["Tenants added"] += 1
            await self._let_run(GUEST, first, nodes, patience=0.8 if number else 1)

            self.witness.deleted.add(owner)
            await kube.delete(_TENANT, owner.name)
            late = await self.submit(GUEST, nodes, owner)
            await self._pause(2)
            await self._end(GUEST, first)
            await self._let_run(GUEST, late, nodes, patience=0.5)
            await self._end(GUEST, late)

            async def is_gone(tenant=owner.name):
                return not (self._pods_of(GUEST) or await self.site.get("Tenant", tenant))

            await self._chaos.insist(is_gone, f"{owner.name} did not go", renewals=PATIENCE)
            seen["Tenants deleted"] += 1

    async def _end(self, namespace, job):
        kube, name = self.site.kube, self.site.namespace(namespace)
        async with self.ending:
            ending = self.random.choice(["Succeeded", "Failed", "deleted", "forced"])
        if ending in ENDED:
            await self.site.nodes.finish(name, job, phase=ending)
            await self._pause(0.5)
        await kube.delete(kinds.JOB, job, name)
        for pod in self._pods_of(namespace, job) if ending == "forced" else ():
            with suppress(NotFound):
                await kube.delete(kinds.POD, pod.name, name, gracePeriodSeconds=0)

    async def delete_all(self):
        for job in await self.site.kube.list(kinds.JOB):
            with suppress(NotFound):
                metadata = job["metadata"]
                await self.site.kube.delete(kinds.JOB, metadata["name"], metadata["namespace"])

    async def clear_neighbours(self):
        """As an administrator would, a while after an address has gone."""
        while True:
            await self._pause(1)
            for twin in self.site.twins.values():
                for port, ip in [*twin.interfaces.neighbours]:
                    twin.forget(ip)
                    twin.hear(port, ip)  # It is answered only if the port still has the subnet.
