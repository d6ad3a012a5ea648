"""The hosts' side of a fabric."""

from fnmatch import fnmatchcase
from typing import Annotated, Literal

from pydantic import Field

from railwright.api.base import Label, Model
from railwright.api.constraints import named_list
from railwright.api.profile import Dcqcn
from railwright.api.switch import NicName
from railwright.api.workloads import ResourceName

Vendor = Literal["Nvidia", "Broadcom", "Other"]
NodePattern = Annotated[str, Field(pattern=r"^[-a-z0-9.*?!\[\]]+$", max_length=253)]


class NodeGroup(Model):
    nodes: list[NodePattern] = Field(min_length=1, max_length=1024)
    """Node names, or patterns such as `mi300-*`."""
    vendor: Vendor
    """The vendor of their NICs on this fabric."""


class AttachedNic(Model):
    name: NicName
    """The NIC's name, as in the Switches' ports."""
    interface: str | None = Field(default=None, min_length=1, max_length=15)
    """Its network interface, if `name` is an RDMA device. `Macvlan` uses it."""
    resource: ResourceName | None = None
    """The device plugin's resource that holds its virtual functions. `Sriov` needs it."""


class Attachment(Model):
    plugin: Literal["Macvlan", "Sriov"] = "Macvlan"
    """The CNI plugin that gives a pod its interface on a NIC."""
    ipam_namespace: Label = "kube-system"
    """The namespace in which nv-ipam looks for its pools."""
    nics: list[AttachedNic] = named_list(max_length=64)
    """The plugin's settings for each NIC."""


class Hosts(Model):
    vendor: Vendor = "Nvidia"
    """The NIC vendor of nodes in no group. `Other` NICs are neither configured nor checked."""
    groups: list[NodeGroup] = Field(default=[], max_length=64)
    """Nodes with another vendor. The first group that matches applies."""
    default_class: Label | None = None
    """The class of RDMA traffic with no profile. Defaults to the heaviest lossless class."""
    notification_class: Label | None = None
    """The class of congestion notifications. Defaults to the highest strict lossy class."""
    dcqcn: Dcqcn | None = None
    """How the NICs react to ECN marks. Only the ECN check uses it: it configures no NIC."""
    attachment: Attachment = Attachment()
    """How pods get their addresses in a tenant's prefixes."""

    def vendor_of(self, node: str) -> Vendor:
        groups = (g for g in self.groups if any(fnmatchcase(node, p) for p in g.nodes))
        return next((group.vendor for group in groups), self.vendor)
