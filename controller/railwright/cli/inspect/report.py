"""Works out what each job would claim, and what each fabric would give it."""

from collections.abc import Iterator
from dataclasses import dataclass

from railwright.api.base import API_VERSION
from railwright.api.intent import FabricIntent
from railwright.api.profile import TrafficProfile
from railwright.api.reasons import Reason
from railwright.api.workloads import Workloads
from railwright.cli.inspect.manifests import Manifest
from railwright.topology.inventory import Inventory
from railwright.topology.topology import Topology
from railwright.workloads.sizing import SizedJob, SizedRole
from railwright.workloads.templates import profile_named


@dataclass(frozen=True)
class RoleReport:
    name: str
    pods: int | None
    gpus_per_pod: int


@dataclass(frozen=True)
class RoleClaim:
    role: str
    nics_per_pod: int | None
    """None if each pod claims its whole node."""


@dataclass(frozen=True)
class FabricReport:
    name: str
    claims: list[RoleClaim]
    held: bool
    refused: bool
    """Whether the webhook would reject the job's pods."""
    profile: str | None
    notes: list[str]


@dataclass(frozen=True)
class JobReport:
    kind: str
    name: str
    gpu_pods: int | None
    gpus_per_pod: int
    """The most that any pod has."""
    gpus: int | None
    api_version: str
    namespace: str
    roles: list[RoleReport]
    suspended: bool
    queue: str | None
    requested_profile: str | None
    tenant: str | None
    fabrics: list[FabricReport]
    notes: list[str]


def report(manifest: Manifest, job: SizedJob, inventory: Inventory) -> JobReport:
    namespace = manifest.ref.namespace or ""
    fabrics = {name: t.fabric.spec.workloads for name, t in inventory.topologies.items()}
    known = [Workloads(), *fabrics.values()]
    roles = [RoleReport(r.name, r.pods, r.gpus(known)) for r in job.roles]
    with_gpus = [role for role in roles if role.gpus_per_pod and role.pods != 0]
    is_counted = all(role.pods is not None for role in with_gpus)
    tenant = inventory.tenants.get(namespace)
    names = (name for name in fabrics if _users(job, [fabrics[name]], is_tenants=bool(tenant)))
    used = [inventory.topologies[name] for name in names]
    notes = list(job.notes)
    if fabrics and not used:
        notes.append("It asks for nothing that a Fabric's workloads list, so it claims nothing.")
    elif used and not tenant:
        notes.append(f"No Tenant has namespace {namespace}, so its NICs will reach nothing.")
    elif used and not all(role.is_complete for role in job.roles):
        notes.append("A claim that cannot be read may ask for anything, so it counts as a use.")
    return JobReport(
        kind=manifest.ref.kind,
        name=manifest.ref.name,
        gpu_pods=sum(role.pods or 0 for role in with_gpus) if is_counted else None,
        gpus_per_pod=max((role.gpus_per_pod for role in with_gpus), default=0),
        gpus=job.gpus(known),
        api_version=manifest.api_version,
        namespace=namespace,
        roles=roles,
        suspended=job.is_suspended,
        queue=job.queue,
        requested_profile=_requested(job, known),
        tenant=tenant.name if tenant else None,
        fabrics=[_on(topology, job, namespace, inventory) for topology in used],
        notes=notes,
    )


def _users(job: SizedJob, fabrics: list[Workloads], *, is_tenants: bool = False) -> list[SizedRole]:
    return [role for role in job.roles if any(role.uses(f, is_tenants=is_tenants) for f in fabrics)]


def _requested(job: SizedJob, fabrics: list[Workloads]) -> str | None:
    of_pods = (role.template.profile for role in _users(job, fabrics))
    return job.profile or next(filter(None, of_pods), None)


def _on(topology: Topology, job: SizedJob, namespace: str, inventory: Inventory) -> FabricReport:
    name, workloads = topology.fabric.name, topology.fabric.spec.workloads
    is_tenants = namespace in inventory.tenants
    users = _users(job, [workloads], is_tenants=is_tenants)
    has_only_gpus = all(role.template.has_only_gpus for role in users)
    if workloads.exempts(namespace, is_tenants=is_tenants, has_only_gpus=has_only_gpus):
        return FabricReport(name, [], False, False, None, [f"{namespace} is a system namespace."])
    claims = [RoleClaim(role.name, role.named_nics(workloads) or None) for role in users]
    asked = _requested(job, [workloads])
    wanted = asked and profile_named(asked)
    spec: dict[str, object] = {"fabric": name, "profile": wanted, "members": []}
    metadata = {"name": "inspected", "namespace": namespace}
    intent = FabricIntent.model_validate(
        {"apiVersion": API_VERSION, "kind": "FabricIntent", "metadata": metadata, "spec": spec}
    )
    resolution = inventory.resolve(intent)
    profile = resolution.claim.profile if resolution.claim else None
    notes, refused = [*_why_not_held(topology)], False
    if error := resolution.profile_error:
        notes.append(f"{error.problem}; {error.hint}.")
        exists = inventory.resources.get(TrafficProfile, intent.spec.profile or "") is not None
        refused = topology.enforces and exists and error.reason == Reason.PROFILE_NOT_ALLOWED
    if profile and topology.fabric.spec.tuning == "Disabled":
        notes.append("Tuning is Disabled, so the profile sets no switch's thresholds.")
    held = topology.enforces and not refused
    return FabricReport(name, claims, held, refused, profile.name if profile else None, notes)


def _why_not_held(topology: Topology) -> Iterator[str]:
    if topology.is_open:
        yield "Isolation is open."
    elif not topology.enforces:
        yield f"No leaf enforces: the Fabric's mode is {topology.fabric.spec.mode}."
