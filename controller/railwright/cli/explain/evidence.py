"""Reads the evidence about one job. A switch that fails is recorded as a gap."""

from asyncio import sleep
from collections.abc import Callable, Collection
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import replace
from pathlib import Path

from railwright.cli.shared.config_folder import read_folder
from railwright.cli.shared.named_job import find_job
from railwright.cli.shared.output import progress
from railwright.common.errors import UserError
from railwright.common.text import counted
from railwright.counters.difference import activity_between
from railwright.counters.sample import PRIORITIES, UNKNOWN, Sample
from railwright.diagnose.diagnosis import switches_to_read_next
from railwright.diagnose.evidence import DiagnosedJob, Evidence, Reading
from railwright.executor.connections import Connections
from railwright.executor.fan_out import map_bounded
from railwright.sonic.counters import take_sample
from railwright.sonic.readings import read_health, read_interfaces
from railwright.sonic.switch import SwitchClient, SwitchError
from railwright.topology.identity import check_identity
from railwright.topology.inputs import Inputs
from railwright.topology.neighbours import neighbours_of

_MOST_HOPS_BEYOND = 3
"""How far to follow pauses. A super-spine is two hops from a leaf, and each costs a wait."""


def job_to_diagnose(inputs: Inputs, name: str, fabric: str | None) -> DiagnosedJob:
    job = find_job(inputs, name, fabric)
    return DiagnosedJob(job.topology, inputs.claims[job.topology.fabric.name], job.intent)


def saved_evidence(job: DiagnosedJob, folder: Path) -> Evidence:
    configs = read_folder(folder, job.topology, job.switches)
    return Evidence({name: Reading(config) for name, config in configs.items()}, is_live=False)


class EvidenceReader:
    def __init__(self, job: DiagnosedJob, connections: Connections, seconds: float) -> None:
        self._job, self._connections = job, connections
        self._seconds = seconds
        self._evidence = Evidence()

    async def evidence(self) -> Evidence:
        """Reads the job's own switches, and then any switches that send them pauses."""
        try:
            await self._read_switches(self._job.switches)
            for _ in range(_MOST_HOPS_BEYOND):
                if not (further := switches_to_read_next(self._job, self._evidence)):
                    break
                await self._read_switches(further)
        finally:
            await self._connections.close()
        readings, failures = self._evidence.readings, self._evidence.failures
        order = [name for name in self._job.topology.switches if name in readings | failures]
        return Evidence(
            {name: readings[name] for name in order if name in readings},
            {name: failures[name] for name in order if name in failures},
        )

    async def _read_switches(self, switches: Collection[str]) -> None:
        """Reads all configurations first, so that the switches' counters are sampled together."""
        with progress(f"Reading {counted(len(switches), 'switch')}", len(switches)) as step:
            await map_bounded(lambda name: self._read(name, step), switches)
        read = [name for name in switches if name in self._evidence.readings]
        with progress(f"Counting for {self._seconds:g} s", len(read)) as step:
            before = await map_bounded(self._sample, read)
            if any(before):
                await sleep(self._seconds)
            await map_bounded(lambda at: self._count(read[at], before[at], step), range(len(read)))

    def _client(self, switch: str) -> AbstractAsyncContextManager[SwitchClient]:
        management = self._job.topology.switches[switch].spec.management
        return self._connections.briefly(switch, management)

    async def _read(self, switch: str, step: Callable[[], None]) -> None:
        try:
            async with self._client(switch) as client:
                config = await client.read_config()
                check_identity(self._job.topology, switch, config)
                status = await client.read_acl_status() if switch in self._job.leaves else None
                self._evidence.readings[switch] = reading = Reading(config, status)
                with suppress(SwitchError):
                    neighbours = neighbours_of(self._job.topology, switch)
                    health = await read_health(client, config, neighbours)
                    self._evidence.readings[switch] = reading = replace(reading, health=health)
                if switch in self._job.leaves and "VRF" in config:
                    with suppress(SwitchError):
                        interfaces = await read_interfaces(client, routers=True)
                        self._evidence.readings[switch] = replace(reading, interfaces=interfaces)
        except UserError as error:
            self._evidence.failures[switch] = str(error)
        step()

    async def _sample(self, switch: str, watermarks: Collection[int] = ()) -> Sample | None:
        ports = [port.name for port in self._job.ports_of(switch)]
        try:
            async with self._client(switch) as client:
                return await take_sample(client, ports, watermarks=watermarks)
        except UserError as error:
            self._evidence.failures[switch] = str(error)
            return None

    async def _count(self, switch: str, before: Sample | None, step: Callable[[], None]) -> None:
        # Only a leaf's watermarks are useful: they show which class each NIC sends in.
        watermarks = PRIORITIES if switch in self._job.leaves else ()
        if before and (after := await self._sample(switch, watermarks)):
            activity, readings = activity_between(before, after), self._evidence.readings
            readings[switch] = replace(readings[switch], activity=activity, blank=_blank(after))
        step()


def _blank(sample: Sample) -> frozenset[str]:
    groups = {"PORT": sample.ports, "QUEUE": sample.queues, "PG_DROP": sample.groups}
    return frozenset(name for name, group in groups.items() if (group.values == UNKNOWN).all())
