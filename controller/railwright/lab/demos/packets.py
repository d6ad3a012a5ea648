"""The script of `lab packets`: two tenants' jobs and a handover, probed with real packets."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractContextManager, AsyncExitStack, ExitStack, asynccontextmanager
from itertools import permutations, product
from time import monotonic
from typing import Protocol, TypeVar

from railwright.common.errors import UserError
from railwright.common.text import counted, listed
from railwright.k8s.kinds import Json
from railwright.lab.cluster import ensure_programs
from railwright.lab.cluster.start_gate import is_held
from railwright.lab.demos.packet_jobs import DemoJob, JobLayout, place_jobs
from railwright.lab.demos.two_tenants import Narrator, SetLog, is_at_rest, is_ready
from railwright.lab.packets.guest import guest
from railwright.lab.packets.lab import PacketLab
from railwright.lab.packets.trials import Member, Trial, farthest_pair, trials, versions_of
from railwright.lab.sandbox import Sandbox, sandbox, uninterrupted
from railwright.operator.controller import Settings
from railwright.topology.inputs import Inputs

T = TypeVar("T")


class Reporter(Narrator, Protocol):
    def trial(self, trial: Trial) -> None: ...


async def run_packets(reporter: Reporter, inputs: Inputs) -> bool:
    """Runs the script, and returns whether every packet arrived exactly where it should."""
    layout, began, sent = place_jobs(inputs), monotonic(), SetLog()
    reporter.heading("Starting a Linux guest, Kubernetes, simulated switches and the operator")
    async with AsyncExitStack() as stack:
        kernel = await stack.enter_async_context(_in_thread(guest(reporter.say)))
        await asyncio.to_thread(ensure_programs, reporter.say)
        settings = Settings(on_event=sent.on_event)
        box = await stack.enter_async_context(sandbox(inputs, settings, delays=False))
        twins = box.twins.server.switches.values()
        lab = await asyncio.to_thread(PacketLab, kernel, layout.wiring, twins, drops_reach_cpu=True)
        switches, nics = counted(len(twins), "switch"), counted(len(lab.wiring.hosts), "host NIC")
        reporter.say(f"BGP has converged, with {switches} and {nics}.")
        reporter.say("Each simulated switch forwards with FRR and nftables. No ASIC is involved.")
        script = _Script(box, lab, layout, reporter, sent)
        await script.run()
    reporter.heading(f"Done in {monotonic() - began:.0f} s")
    if script.failed:
        reporter.say(f"{script.failed} of {counted(script.tried, 'trial')} failed.")
    else:
        reporter.say(f"All {script.tried} trials passed: each owner reached only itself.")
    return not script.failed


class _Script:
    def __init__(
        self, box: Sandbox, lab: PacketLab, layout: JobLayout, reporter: Reporter, sent: SetLog
    ) -> None:
        self._box, self._lab, self._layout = box, lab, layout
        self._reporter, self._sent = reporter, sent
        self.tried = self.failed = 0

    async def run(self) -> None:
        box, layout, reporter = self._box, self._layout, self._reporter
        ending, successor = layout.ending, layout.successor
        before, after = [ending, *layout.staying], [successor, *layout.staying]

        reporter.heading(f"Tenants {ending.tenant.name} and {successor.tenant.name} submit Jobs")
        names = ({"name": job.namespace} for job in (ending, successor))
        await box.apply([{"apiVersion": "v1", "kind": "Namespace", "metadata": n} for n in names])
        # The input's own intents would hold the nodes that the jobs need.
        await box.apply([m for m in box.twins.manifests if m["kind"] != "FabricIntent"])
        await box.until("Fabric", lambda found: all(map(is_ready, found)), "the fabric is Ready")
        self._sent.clear()
        await self._submit(before)
        await self._served(before)
        await self._try(before, "before")

        nodes = listed(successor.nodes)
        reporter.heading(f"{ending.name} ends, and {successor.tenant.name} takes over {nodes}")
        async with AsyncExitStack() as stack:
            streams = {
                f"{a} to {b}": await stack.enter_async_context(
                    _in_thread(self._lab.stream(a.host, b.host, self._versions([a, b])[0]))
                )
                for a, b in self._staying_pairs()
            }
            await self._submit([successor])
            await box.nodes.finish(ending.namespace, ending.name)
            await self._served(after)
        for ends, stream in streams.items():
            summary = f"A stream throughout, {ends}: {len(stream.lost):,} of {stream.sent:,} lost"
            self._report(Trial(summary, [summary] if stream.lost else []))
        await self._try(after, "after")

    async def _submit(self, jobs: Sequence[DemoJob]) -> None:
        await self._box.apply([job.manifest() for job in jobs])
        for job in jobs:
            self._reporter.say(f"Job {job.namespace}/{job.name} asks for {listed(job.nodes)}.")

    async def _served(self, jobs: Sequence[DemoJob]) -> None:
        box, wanted = self._box, {(job.name, node) for job in jobs for node in job.nodes}

        def are_running(pods: list[Json]) -> bool:
            running = (p for p in pods if p["status"]["phase"] == "Running" and not is_held(p))
            placed = {(p["metadata"]["labels"]["job-name"], p["spec"]["nodeName"]) for p in running}
            return placed == wanted

        await box.until("Pod", are_running, "the jobs' pods are released")
        await box.until("FabricIntent", is_at_rest, "the fabric is at rest")
        self._reporter.sets(self._sent)
        self._sent.clear()

    async def _try(self, running: Sequence[DemoJob], when: str) -> None:
        for fabric in self._layout.inputs.topologies:
            self._reporter.heading(f"Real packets on {fabric}, {when} the handover")
            if not (members := self._layout.members(fabric, running)):
                self._reporter.say("None of the jobs' nodes is on it.")
                continue
            for version in self._versions(members):
                coming = trials(self._lab, members, version)
                while trial := await asyncio.to_thread(next, coming, None):
                    self._report(trial)

    def _report(self, trial: Trial) -> None:
        self.tried += 1
        self.failed += bool(trial.failures)
        self._reporter.trial(trial)

    def _versions(self, members: Sequence[Member]) -> list[int]:
        if not (versions := versions_of(self._lab, members)):
            raise UserError(
                f"{listed(member.host for member in members)} share no IP version; "
                "give each of their ports `addresses` of the same one"
            )
        return versions

    def _staying_pairs(self) -> list[tuple[Member, Member]]:
        """Returns a pair of hosts for each job that stays, on each fabric."""
        layout, chosen = self._layout, []
        for fabric, job in product(layout.inputs.topologies, layout.staying):
            members = [member for member in layout.members(fabric, [job]) if member.job]
            if pairs := [(a, b) for a, b in permutations(members, 2) if a.must_reach(b)]:
                chosen.append(farthest_pair(self._lab, pairs))
        return chosen


@asynccontextmanager
async def _in_thread(manager: AbstractContextManager[T]) -> AsyncIterator[T]:
    """Enters a context manager in a thread, so that the switches and operator keep running."""
    with ExitStack() as stack:
        yield await uninterrupted(asyncio.to_thread(stack.enter_context, manager))
