"""What a pod's DRA claims ask for, and which NICs they were given."""

import asyncio
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from railwright.api.workloads import Workloads
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import Json, Kind
from railwright.operator.sources.pods import DeviceClaim, Pod
from railwright.operator.sources.references import ignoring_permanent_errors, read_referenced
from railwright.workloads.fields import Field, Malformed
from railwright.workloads.kinds import DRA_GROUP, DRA_PLURALS
from railwright.workloads.templates import (
    CLAIM,
    CLAIM_TEMPLATE,
    ClaimSource,
    Template,
    device_requests,
)

SLICE = Kind(f"{DRA_GROUP}/v1", "ResourceSlice", "resourceslices", namespaced=False)
MOST_CLAIMS = 64
"""How many of a job's claims are read."""


class DeviceId(NamedTuple):
    driver: str
    pool: str
    name: str


class Device(NamedTuple):
    device_class: str
    attributes: Mapping[str, str]
    """String attributes by qualified name. Empty until the device is allocated and published."""


Wanted = list[tuple[str, DeviceId | None]]
"""The class of each device of a claim, and its identity once it is allocated."""


@dataclass(frozen=True)
class Devices:
    devices: tuple[Device, ...] = ()
    is_complete: bool = True
    """False if a claim or its template could not be read, and so may ask for anything."""
    resources: frozenset[str] = frozenset()
    """The pod's extended resources."""
    reaches_any_nic: bool = False
    host_network: bool = False

    @property
    def classes(self) -> frozenset[str]:
        return frozenset(device.device_class for device in self.devices)

    def may_use(self, fabric: Workloads, *, is_tenants: bool = False) -> bool:
        """Whether the pod may use the fabric. Host networking counts only for a tenant's pod."""
        if is_tenants and self.host_network and fabric.host_network:
            return True
        classes = self.classes if self.is_complete else fabric.all_device_classes
        return fabric.are_used_by(self.resources, classes)

    def has_only_its_own_nics(self, fabric: Workloads) -> bool:
        """Whether DRA gives it NICs on this fabric, and it has no way to any other."""
        return (
            self.is_complete
            and not self.reaches_any_nic
            and self.resources.isdisjoint(fabric.all_rdma_resources)
            and not self.classes.isdisjoint(fabric.rdma_device_classes)
        )

    def nics(self, fabric: Workloads) -> frozenset[str] | None:
        """Returns the names of the pod's NICs on this fabric, or None unless DRA names them all."""
        names = frozenset(
            next(filter(None, map(device.attributes.get, fabric.nic_name_attributes)), "")
            for device in self.devices
            if device.device_class in fabric.rdma_device_classes
        )
        return names if all(names) and self.has_only_its_own_nics(fabric) else None


async def devices_of(client: KubeClient, pod: Pod) -> Devices:
    """Reads a pod's DRA devices. Raises `KubeError` only if a retry may help."""
    claims = await asyncio.gather(*(_of_pod(client, pod, claim) for claim in pod.device_claims))
    wanted = [device for claim in claims for device in claim or ()]
    published: dict[DeviceId | None, dict[str, str]] = {}
    reaches_any_nic = pod.host_network or pod.has_attachments
    if pod.node and not reaches_any_nic and any(device for _, device in wanted):
        with ignoring_permanent_errors():
            slices = await client.list(SLICE, fields=f"spec.nodeName={pod.node}")
            published = dict(_published(slices))
    devices = tuple(Device(name, published.get(device, {})) for name, device in wanted)
    return Devices(devices, None not in claims, pod.resources, reaches_any_nic, pod.host_network)


async def devices_wanted(client: KubeClient, namespace: str, template: Template) -> Devices:
    """Reads what a pod from this template will ask for. Its devices are not yet chosen."""
    claims = [await wanted_by(client, namespace, one) for one in template.claims[:MOST_CLAIMS]]
    devices = tuple(Device(name, {}) for claim in claims for name, _ in claim or ())
    is_complete = None not in claims and len(claims) == len(template.claims)
    reaches_any_nic = template.host_network or template.has_attachments
    resources = frozenset(template.resources)
    return Devices(devices, is_complete, resources, reaches_any_nic, template.host_network)


async def wanted_by(client: KubeClient, namespace: str, source: ClaimSource) -> Wanted | None:
    """Reads a claim's devices. Returns None if it is unreadable, as in a cluster without DRA."""
    kind = Kind(SLICE.api_version, source.kind, DRA_PLURALS[source.kind], namespaced=True)
    claim = await read_referenced(client, kind, namespace, source.name)
    try:
        classes = {r.name: r.device_class for r in device_requests(source.kind, claim)}
        allocated: Wanted = [
            (classes[result["request"].text()], _device_of(result))
            for result in claim["status"]["allocation"]["devices"]["results"]
        ]
    except (Malformed, KeyError):
        return None
    return (allocated or [(name, None) for name in classes.values()]) if claim else None


def _device_of(result: Field) -> DeviceId:
    return DeviceId(result["driver"].text(), result["pool"].text(), result["device"].text())


async def _of_pod(client: KubeClient, pod: Pod, claim: DeviceClaim) -> Wanted | None:
    """Reads the claim, or else its template: a generated claim exists only while its pod runs."""
    for kind, name in ((CLAIM, claim.name), (CLAIM_TEMPLATE, claim.template)):
        wanted = await wanted_by(client, pod.namespace, ClaimSource(kind, name)) if name else None
        if wanted is not None:
            return wanted
    return None


def _published(slices: list[Json]) -> Iterator[tuple[DeviceId, dict[str, str]]]:
    """Yields devices' attributes. Only a pool's newest generation counts, even if it omits one."""
    newest: dict[tuple[str, str], int] = {}
    for spec in sorted((s["spec"] for s in slices), key=lambda s: -s["pool"].get("generation", 0)):
        driver, generation = spec["driver"], spec["pool"].get("generation", 0)
        if newest.setdefault((driver, spec["pool"]["name"]), generation) != generation:
            continue
        for device in spec.get("devices") or ():
            attributes = {
                name if "/" in name else f"{driver}/{name}": value["string"]
                for name, value in device.get("attributes", {}).items()
                if "string" in value
            }
            yield DeviceId(driver, spec["pool"]["name"], device["name"]), attributes
