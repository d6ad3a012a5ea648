"""Which pods use a fabric."""

from collections.abc import Collection, Iterable
from typing import Annotated

from pydantic import Field

from railwright.api.base import Label, Model
from railwright.api.shared_gpus import AMD_GPU, NVIDIA_GPU, SHARES, Share, share_named

ResourceName = Annotated[str, Field(min_length=1, max_length=253)]

CLASS_RESOURCE_PREFIX = "deviceclass.resource.kubernetes.io/"
"""Followed by a DeviceClass's name, it requests that class's devices without a claim."""
RESERVATION_NAMESPACES = ("kai-resource-reservation", "runai-reservation")
"""Where KAI and Run:ai run the pods that reserve each GPU that they share out."""
SLICE_CLASSES = {"gpu.nvidia.com": "mig.nvidia.com"}
"""Maps the DeviceClass of whole GPUs to that of their slices."""


def class_resources(device_classes: Iterable[str]) -> set[str]:
    return {CLASS_RESOURCE_PREFIX + name for name in device_classes}


class Workloads(Model):
    resources: list[ResourceName] = Field(default=[NVIDIA_GPU, AMD_GPU], max_length=32)
    """GPU resources. A pod that requests any of these uses this fabric."""
    rdma_resources: list[ResourceName] = Field(default=[], max_length=32)
    """This fabric's NIC resources, such as `rdma/shared_ib`. A pod that requests any uses it."""
    device_classes: list[ResourceName] = Field(
        default=["gpu.nvidia.com", "gpu.amd.com"], max_length=32
    )
    """The DeviceClasses of GPUs that pods request with DRA claims. They act like `resources`."""
    rdma_device_classes: list[ResourceName] = Field(default=[], max_length=32)
    """The DeviceClasses of NICs. A pod with such a claim gets those NICs, not its whole node."""
    nic_name_attributes: list[ResourceName] = Field(default=["dra.net/ifName"], max_length=8)
    """The device attributes that may hold a NIC's name, as in the Switches' ports."""
    shared_gpus: bool = True
    """Whether a pod with a slice or a fraction of one of those GPUs uses this fabric too."""
    host_network: bool = True
    """Whether a Tenant's pod with `hostNetwork` uses this fabric, whatever it requests."""
    system_namespaces: list[Label] = Field(default=["kube-system"], max_length=256)
    """Namespaces whose pods are never held and own no port, even if a Tenant lists them."""

    def exempts(self, namespace: str, *, is_tenants: bool, has_only_gpus: bool) -> bool:
        """Whether a pod is neither held nor given ports.

        A scheduler's GPU reservation belongs to no Tenant, so it would block the pod that it is
        for. Anyone may have created its namespace, so it is exempt only if it requests no NIC.
        """
        is_reservation = namespace in RESERVATION_NAMESPACES and has_only_gpus and not is_tenants
        return is_reservation or namespace in self.system_namespaces

    @property
    def shares(self) -> list[Share]:
        return [share for share in SHARES if self._has(share)]

    @property
    def gpu_classes(self) -> set[str]:
        slices = (SLICE_CLASSES.get(name) for name in self.device_classes if self.shared_gpus)
        return {*self.device_classes, *filter(None, slices)}

    @property
    def all_resources(self) -> set[str]:
        """Every resource name that counts, except `shares`, whose names are patterns."""
        return {*self.resources, *class_resources(self.gpu_classes), *self.all_rdma_resources}

    @property
    def all_rdma_resources(self) -> set[str]:
        return {*self.rdma_resources, *class_resources(self.rdma_device_classes)}

    @property
    def all_device_classes(self) -> set[str]:
        return {*self.gpu_classes, *self.rdma_device_classes}

    def is_gpu(self, resource: str) -> bool:
        """Whether the resource is a GPU or part of one."""
        return (
            resource in self.resources
            or self._has(share_named(resource))
            or resource in class_resources(self.gpu_classes)
        )

    def are_used_by(self, resources: Collection[str], device_classes: Collection[str]) -> bool:
        return (
            any(map(self.is_gpu, resources))
            or not self.all_rdma_resources.isdisjoint(resources)
            or not self.all_device_classes.isdisjoint(device_classes)
        )

    def _has(self, share: Share | None) -> bool:
        return share is not None and self.shared_gpus and share.gpu in self.resources
