"""Decides whether a new pod is gated, rejected or left alone."""

import hashlib
from dataclasses import dataclass, field
from uuid import uuid4

from railwright.api.base import Ref, as_name, is_name
from railwright.api.fabric_names import alike_in_keys
from railwright.api.gate import Gate
from railwright.api.profile import TrafficProfile
from railwright.api.tenant import Tenant
from railwright.common.text import listed
from railwright.hosts.job_settings import job_settings
from railwright.k8s.kinds import Json
from railwright.k8s.store import Store
from railwright.operator.reconcilers import taints
from railwright.operator.sources.owners import Workload
from railwright.operator.sources.pods import FABRICS_ANNOTATION, reduce_pod
from railwright.operator.sources.workloads import Workloads
from railwright.operator.webhook import injection
from railwright.operator.webhook.release_tokens import ReleaseTokens
from railwright.topology import profiles
from railwright.topology.owners import NO_OWNER
from railwright.workloads.templates import PROFILE_ANNOTATION, profile_named


@dataclass(frozen=True)
class Decision:
    patch: list[Json] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    refusal: str = ""


@dataclass(eq=False)
class Admission:
    store: Store
    workloads: Workloads
    image: str
    tokens: ReleaseTokens | None = None

    async def review(self, asked_for: str, namespace: str, body: Json) -> Decision:
        """Reviews a pod, editing `body`. Raises `KubeError` if its job cannot be read just now.

        `asked_for` is the fabric whose webhook entry matched. Another replica may have written that
        entry from a newer cache than ours, so it is trusted: a needless gate is soon released.
        """
        body["metadata"]["namespace"] = namespace
        inventory, pod = self.store.inventory, reduce_pod(body)
        if not pod or pod.is_static:
            return Decision()
        if (ref := Ref("Fabric", asked_for)) in inventory.resources.broken:
            return Decision(refusal=f"{ref} is invalid, so no port can be isolated; fix it")
        # The webhook is called once for each fabric, and no call may remove what another added.
        # A pod's author can also write its annotation, so the names in it are validated.
        others = {asked_for} - inventory.topologies.keys() | {*filter(is_name, pod.gated_by)}
        job, devices = await self.workloads.describe(pod)
        tenant = self._tenant_of(namespace)
        fabrics = {
            name: topology.fabric.spec
            for name, topology in sorted(inventory.topologies.items())
            if (topology.gates or name == asked_for)
            and not topology.fabric.spec.workloads.exempts(
                namespace, is_tenants=tenant is not None, has_only_gpus=pod.has_only_gpus
            )
            and devices.may_use(topology.fabric.spec.workloads, is_tenants=tenant is not None)
        }
        if alike := alike_in_keys(sorted({*fabrics, *others})):
            pair = " and ".join(alike.popitem())
            problem = f"the Fabrics {pair} begin alike, so either would release this pod from both"
            return Decision(refusal=f"{problem}; rename one, or remove {FABRICS_ANNOTATION}")
        if not fabrics:
            if others:
                injection.add_gate(body, sorted(others), self.image, Gate())
            return Decision(_patch(body) if others else [])
        allowed, asked = (tenant.spec.profiles, job.profile or pod.profile) if tenant else ([], "")
        name = profile_named(asked) if asked else next(iter(allowed), "")
        profile, warnings = profiles.named(inventory.resources, name, fabrics.values()), []
        if tenant and asked and name not in allowed:
            choice = f"use {listed(allowed)}" if allowed else "remove the annotation"
            # The webhook's caller may be anyone, so the Tenant is not named.
            problem = f"{PROFILE_ANNOTATION}: this namespace may not use {name}; {choice}"
            # Withdrawing a profile must not stop a running job from replacing its pods. A built-in
            # profile belongs to no other tenant, so naming one earns only a warning.
            is_anothers = inventory.resources.get(TrafficProfile, name)
            is_enforced = any(inventory.topologies[fabric].enforces for fabric in fabrics)
            if is_anothers and is_enforced and job.id not in self.workloads.pods_of:
                return Decision(refusal=problem)
            profile, warnings = None, [problem]

        gate = max((spec.gate for spec in fabrics.values()), key=lambda g: g.timeout_seconds)
        env = self.tokens.variables() if self.tokens else ()
        injection.add_gate(body, sorted({*fabrics, *others}), self.image, gate, env)
        used = [inventory.topologies[name] for name in fabrics]
        # A pod has addresses in the tenant's prefixes only through network attachments.
        is_attached = pod.has_attachments and not pod.host_network
        settings = job_settings(used, profile, tenant if is_attached else None)
        injection.add_nccl(body, settings, [spec.workloads for spec in fabrics.values()])
        injection.tolerate(body, taints.tolerations(tenant, used) if tenant else ())
        if apart := [spec.workloads for spec in fabrics.values() if spec.gate.keep_apart]:
            takes_whole_node = not all(map(devices.has_only_its_own_nics, apart))
            injection.keep_apart(body, _owner(tenant, job), takes_whole_node=takes_whole_node)
        if not tenant:
            warnings.append(f"no Tenant has namespace {namespace}, so its NICs will reach nothing")
        return Decision(_patch(body), warnings)

    def _tenant_of(self, namespace: str) -> Tenant | None:
        """Finds a namespace's Tenant, including one that the inventory does not have yet."""
        store = self.store
        resources = () if store.is_at_rest else (s.resource for s in store.objects.values())
        newer = (r for r in resources if isinstance(r, Tenant) and namespace in r.spec.namespaces)
        return next(newer, None) or store.inventory.tenants.get(namespace)


def _patch(pod: Json) -> list[Json]:
    return [{"op": "add", "path": f"/{part}", "value": pod[part]} for part in ("metadata", "spec")]


def _owner(tenant: Tenant | None, job: Workload) -> str:
    """Returns the pod's owner as a label value. A bare pod has no UID yet, so gets a random one."""
    if not tenant:
        return NO_OWNER.lstrip("_")
    unit = "" if tenant.spec.scope == "Tenant" else job.id.uid or uuid4().hex
    digest = hashlib.sha256(f"{tenant.name} {unit}".encode()).hexdigest()[:16]
    return f"{as_name(tenant.name, 40)}-{digest}"
