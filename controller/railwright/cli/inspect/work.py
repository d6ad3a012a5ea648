"""`inspect`: reads job manifests, and prints a report on each."""

import dataclasses
from collections.abc import Iterator
from typing import Any

from pydantic.alias_generators import to_camel

from railwright.cli.inspect import InspectCommand
from railwright.cli.inspect.manifests import Manifests
from railwright.cli.inspect.report import FabricReport, JobReport, RoleReport, report
from railwright.cli.shared.output import print_json, say
from railwright.common.text import counted, listed
from railwright.topology.inputs import checked
from railwright.topology.inventory import Inventory


async def run(command: InspectCommand) -> bool:
    files = command.files or []
    manifests = Manifests(files, command.namespace)
    has_resources = bool(manifests.resources.items)
    if command.from_cluster or not files:
        async with command.source.connect() as client:
            await manifests.add_from(client, jobs_too=not files)
    sized = manifests.sized()
    if has_resources:
        checked(manifests)
    inventory = Inventory(manifests.resources)
    jobs = [report(manifest, job, inventory) for manifest, job in sized]
    if not files:
        jobs = [job for job in jobs if job.gpus_per_pod or job.fabrics]
    if command.as_json:
        print_json({"jobs": _plain(jobs), "passedOver": manifests.passed_over})
        return True
    for job in jobs:
        say(f"{job.kind} {job.namespace}/{job.name}: {_size(job)}", "bold")
        for line, style in _details(job):
            say(f"  {line}", style)
    if not jobs:
        say("There is no job in the input." if files else "No job in the cluster uses a GPU.")
    if others := manifests.passed_over:
        say(f"Skipped {counted(others.total(), 'other object')}: {listed(others, 8)}.", "dim")
    if jobs and not inventory.topologies:
        say("Add the fabric, with -f or --from-cluster, to see what it would give each job.", "dim")
    return True


def _size(job: JobReport) -> str:
    if not job.gpus_per_pod:
        return "no GPUs"
    if job.gpus is None or job.gpu_pods is None:
        return f"{counted(job.gpus_per_pod, 'GPU')} on each node"
    return f"{counted(job.gpus, 'GPU')} in {counted(job.gpu_pods, 'pod')}"


def _details(job: JobReport) -> Iterator[tuple[str, str]]:
    yield f"Pods: {'; '.join(map(_role, job.roles)) or 'none'}", ""
    if job.queue:
        yield f"Kueue queue: {job.queue}", ""
    if job.suspended:
        yield "Suspended: it claims nothing until it has pods", ""
    if job.requested_profile:
        yield f"Asks for profile: {job.requested_profile}", ""
    if job.tenant:
        yield f"Tenant: {job.tenant}", ""
    for fabric in job.fabrics:
        yield f"Fabric {fabric.name}: {_outcome(fabric)}", ""
        yield from ((f"  {note}", "yellow") for note in fabric.notes)
    yield from ((note, "yellow") for note in job.notes)


def _role(role: RoleReport) -> str:
    pods = "1 per node" if role.pods is None else f"{role.pods:,}"
    gpus = f" with {counted(role.gpus_per_pod, 'GPU')}" if role.gpus_per_pod else ""
    return f"{pods} x {role.name or 'pod'}{gpus}"


def _outcome(fabric: FabricReport) -> str:
    if fabric.refused:
        return "its pods would be refused"
    claims = dict.fromkeys(
        f"{counted(claim.nics_per_pod, 'NIC')} per {claim.role}"
        if claim.nics_per_pod
        else "whole nodes"
        for claim in fabric.claims
    )
    profile = f"profile {fabric.profile}" if fabric.profile else "no profile"
    gate = "held until isolated" if fabric.held else "not held"
    return f"claims {' and '.join(claims) or 'nothing'}, {profile}, {gate}"


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {to_camel(name): _plain(item) for name, item in vars(value).items()}
    return [*map(_plain, value)] if isinstance(value, list) else value
