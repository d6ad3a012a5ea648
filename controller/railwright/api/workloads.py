"""Which pods use a fabric."""

from collections.abc import Collection, Iterable
from typing import Annotated

from pydantic import Field

from railwright.api.base import Label, Model

ResourceName = Annotated[str, Field(min_length=1, max_length=253)]

CLASS_RESOURCE_PREFIX = "deviceclass.resource.kubernetes.io/"
"""With a DeviceClass's name, the extended resource that asks for its devices without a claim."""


def class_resources(device_classes: Iterable[str]) -> set[str]:
    return {CLASS_RESOURCE_PREFIX + name for name in device_classes}


class Workloads(Model):
    resources: list[ResourceName] = Field(default=["nvidia.com/gpu", "amd.com/gpu"], max_length=32)
    """GPUs. A pod that requests any of these uses this fabric."""
    rdma_resources: list[ResourceName] = Field(default=[], max_length=32)
    """This fabric's NICs, such as `rdma/shared_ib`. A pod that requests any uses it too."""
    device_classes: list[ResourceName] = Field(
        default=["gpu.nvidia.com", "gpu.amd.com"], max_length=32
    )
    """The same as `resources`, for GPUs that come as DRA claims."""
    rdma_device_classes: list[ResourceName] = Field(default=[], max_length=32)
    """The same for NICs. A pod with such a claim claims only those NICs, and not its node."""
    nic_name_attributes: list[ResourceName] = Field(default=["dra.net/ifName"], max_length=8)
    """The device attributes that may hold a NIC's name, as the Switches give it."""
    host_network: bool = True
    """Whether a Tenant's pod with `hostNetwork` uses this fabric, though it requests nothing."""
    system_namespaces: list[Label] = Field(default=["kube-system"], max_length=256)
    """Their pods are never held and own no port, even where a Tenant lists the namespace."""

    @property
    def all_resources(self) -> set[str]:
        return {*self.resources, *class_resources(self.device_classes), *self.all_rdma_resources}

    @property
    def all_rdma_resources(self) -> set[str]:
        return {*self.rdma_resources, *class_resources(self.rdma_device_classes)}

    @property
    def all_device_classes(self) -> set[str]:
        return {*self.device_classes, *self.rdma_device_classes}

    def are_used_by(self, resources: Collection[str], device_classes: Collection[str]) -> bool:
        return not (
            self.all_resources.isdisjoint(resources)
            and self.all_device_classes.isdisjoint(device_classes)
        )
