"""Maps a fabric's traffic classes to what a NIC needs."""

from collections.abc import Iterator

from railwright.api.errors import FieldError
from railwright.api.fabric import Fabric, FabricSpec, TrafficClass

_ECN_CAPABLE = 0b10


def tos(traffic: TrafficClass) -> int:
    """Returns the whole ToS byte (DSCP and ECN bits), which NCCL and the RDMA stack take."""
    return traffic.dscp << 2 | _ECN_CAPABLE


def notification_class(fabric: FabricSpec) -> TrafficClass | None:
    if name := fabric.hosts.notification_class:
        return fabric.class_named(name)
    strict = (c for c in fabric.classes if c.strict and not c.lossless)
    return max(strict, key=lambda c: c.pfc_priority, default=None)


def class_errors(fabric: Fabric) -> Iterator[FieldError]:
    """Yields the errors in the Fabric's classes that prevent working out NIC settings."""
    spec = fabric.spec
    data, path = spec.default_class, ("spec", "hosts", "defaultClass")
    if not data:
        hint = "name the class that carries RDMA, or add a lossless one to classes"
        yield FieldError(fabric.ref, path, "is missing, and no class is lossless", hint)
    if data and data == notification_class(spec):
        problem = f"class {data.name} also carries congestion notifications"
        yield FieldError(fabric.ref, path, problem, "give notificationClass a class of its own")
