"""Several operators in this process, on a fabric with planes."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from functools import partial

from railwright.executor.events import Read, Sending
from railwright.k8s import kinds
from railwright.k8s.client import KubeClient
from railwright.k8s.names import lease_name
from railwright.operator.controller import Settings
from railwright.operator.manager import Endpoints, Operator
from tests.fabrics import clos
from tests.operator.chart import NAMESPACE
from tests.operator.site import TIMING, eventually

LEASE_SECONDS = 3


def in_planes(planes=2, nodes=4, **fabric):
    return clos(nodes=nodes, rails=planes, per_leaf=2, planes=True, **fabric)


class Split:
    """Replica `a` is the Site's own, and serves the webhook."""

    def __init__(self, site):
        self.site, self.operators, self.events = site, {}, defaultdict(list)
        self.timing = TIMING
        self.in_order = []
        """Every replica's events."""
        self.deaf_to = defaultdict(set)
        """By replica, the kinds whose watches deliver nothing."""
        self._tasks = {}

    async def running(self, documents=None, others="b", **endpoints):
        """Returns once each replica leads a plane."""
        await self.site.build(documents or in_planes())
        self.start_first(**endpoints.get("a", {}))
        for name in others:
            self.start(name, **endpoints.get(name, {}))
        await self.site.expect_gate()
        await self.expect_leaders("a" + others)
        await self.expect_converged()
        return self

    def start_first(self, sharding=True, **endpoints):
        settings = {
            "identity": "a",
            "lease_seconds": LEASE_SECONDS,
            "sharding": sharding,
            "timing": self.timing,
        }
        settings["on_event"] = self.in_order.append
        self.site.start(endpoints=endpoints, **settings)

    def start(self, name, **endpoints):
        async def run():
            settings = Settings(
                lease_seconds=LEASE_SECONDS,
                timing=self.timing,
                on_event=partial(self._on_event, name),
                identity=name,
                sharding=True,
            )
            async with KubeClient.connect(self.site.release.kubeconfig) as client:
                client.events = self._unless_deaf(name, client.events)
                self.operators[name] = Operator(client, settings, Endpoints(**endpoints))
                await self.operators[name].run()

        self._tasks[name] = asyncio.create_task(run())

    def _on_event(self, name, event):
        self.events[name].append(event)
        self.in_order.append(event)

    def controllers(self):
        return [one for name in self._tasks for one in self.operators[name].controllers]

    async def two_reads_of_each_switch(self):
        self.forget_events()

        async def probe():
            reads = [event.switch for event in self.in_order if isinstance(event, Read)]
            return all(reads.count(name) >= 2 for name in self.site.twins)

        await eventually(probe)

    def _unless_deaf(self, name, events):
        async def held_back(kind, *args, **options):
            async for event in events(kind, *args, **options):
                while kind.kind in self.deaf_to[name]:
                    await asyncio.sleep(0.02)
                yield event

        return held_back

    async def stop(self, name):
        task = self._tasks.pop(name)
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task

    async def stop_all(self):
        for name in [*self._tasks]:
            await self.stop(name)

    async def leaders(self):
        """The holder for each plane that the Fabric's status lists."""
        for task in self._tasks.values():
            if task.done():
                task.result()
        fabric, found = await self.site.get("Fabric", "f"), {}
        planes = [report["plane"] for report in fabric["status"].get("planes", ())]
        for plane in planes:
            name = lease_name("f", None if plane == planes[0] else plane)
            lease = await self.site.kube.find(kinds.LEASE, name, NAMESPACE)
            found[plane] = lease and lease["spec"].get("holderIdentity")
        return found

    async def expect_leaders(self, names):
        async def probe():
            return sorted(holder or "" for holder in (await self.leaders()).values())

        await eventually(probe, sorted(names))

    async def expect_converged(self):
        """Waits until each plane's present leader has reported, and all is well."""

        async def probe():
            reports = (await self.site.get("Fabric", "f"))["status"]["planes"]
            reported = {report["plane"]: report["replica"] for report in reports}
            return reported == await self.leaders() and len({r["layout"] for r in reports}) == 1

        await eventually(probe)
        await self.site.expect("Fabric", "f", "Converged")

    async def plane_of(self, name):
        return next(plane for plane, holder in (await self.leaders()).items() if holder == name)

    def written_by(self, name):
        return {event.change.switch for event in self._events(name, Sending)}

    def read_by(self, name):
        return {event.switch for event in self._events(name, Read)}

    def _events(self, name, kind):
        events = self.site.sent if name == "a" else self.events[name]
        return (event for event in events if isinstance(event, kind))

    def forget_events(self):
        for events in (self.site.sent, self.in_order, *self.events.values()):
            events.clear()
