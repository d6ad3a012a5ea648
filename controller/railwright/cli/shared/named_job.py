"""Finds the job that a command's argument names."""

from dataclasses import dataclass

from railwright.api.intent import FabricIntent
from railwright.common.errors import UserError
from railwright.common.text import listed, suggest
from railwright.topology.claims import Claim
from railwright.topology.inputs import Inputs
from railwright.topology.topology import Topology


@dataclass(frozen=True)
class NamedJob:
    intent: FabricIntent
    claim: Claim
    topology: Topology

    @property
    def key(self) -> str:
        return self.intent.ref.key


def jobs_of(inputs: Inputs, fabric: str | None = None) -> list[NamedJob]:
    """Returns the jobs, and leaves out the static claims of dedicated and idle nodes."""
    if fabric and fabric not in inputs.topologies:
        hint = suggest(fabric, inputs.topologies, f"use {listed(inputs.topologies)}")
        raise UserError(f"There is no Fabric {fabric}; {hint}")
    return [
        NamedJob(intent, claim, inputs.topologies[intent.spec.fabric])
        for intent in inputs.resources.all(FabricIntent)
        if fabric in (None, intent.spec.fabric)
        and (claim := inputs.claims.get(intent.spec.fabric, {}).get(intent.ref.key))
        and not claim.standing
    ]


def find_job(inputs: Inputs, name: str, fabric: str | None = None) -> NamedJob:
    """Finds a job by its Slurm ID, or its workload's or intent's name, and any `NAMESPACE/`."""
    jobs = jobs_of(inputs, fabric)
    found = [job for job in jobs if name == job.key] or [j for j in jobs if name in _names(j)]
    if not jobs:
        raise UserError("There is no job; add a FabricIntent with -f, or use --from-cluster")
    if not found:
        known = {known for job in jobs for known in _names(job)}
        hint = suggest(name, known, f"use {listed(job.key for job in jobs)}")
        raise UserError(f"There is no job {name}; {hint}")
    if len(found) > 1:
        choices = listed(f"{job.key} (on {job.intent.spec.fabric})" for job in found)
        raise UserError(f"{name} names several; use one of {choices}")
    return found[0]


def backend_fabrics(inputs: Inputs) -> list[str]:
    """Returns the fabrics that a job is on by default: the backends, or all if there is none."""
    layouts = {name: topology.fabric.spec.layout for name, topology in inputs.topologies.items()}
    backends = [n for n, layout in layouts.items() if not layout or layout.purpose == "Backend"]
    return backends or [*layouts]


def _names(job: NamedJob) -> set[str]:
    intent = job.intent
    own = {intent.name, intent.spec.workload.name} if intent.spec.workload else {intent.name}
    own |= {str(intent.spec.slurm.job)} if intent.spec.slurm else set()
    return own | {f"{intent.metadata.namespace}/{name}" for name in own}


def scheduled_fabric(inputs: Inputs, fabric: str | None) -> Topology:
    """Returns the named fabric, or else the backend, since a scheduler follows only one tree."""
    topologies = inputs.topologies
    if fabric in topologies:
        return topologies[fabric]
    choices = f"use --fabric with one of {listed(topologies)}"
    if fabric:
        raise UserError(f"There is no Fabric {fabric}; {suggest(fabric, topologies, choices)}")
    name, *others = backend_fabrics(inputs)
    if others:
        raise UserError(f"There are several Fabrics; {choices}")
    return topologies[name]
