"""What a fabric's classes are to a NIC."""

from railwright.api.fabric import FabricSpec, TrafficClass

_ECN_CAPABLE = 0b10


def tos(traffic: TrafficClass) -> int:
    """The whole traffic-class byte, which is what NCCL and the RDMA stack take."""
    return traffic.dscp << 2 | _ECN_CAPABLE


def class_named(fabric: FabricSpec, name: str) -> TrafficClass | None:
    return next((c for c in fabric.classes if c.name == name), None)


def default_class(fabric: FabricSpec) -> TrafficClass | None:
    return _chosen(fabric, fabric.hosts.default_class, fabric.lossless_classes)


def notification_class(fabric: FabricSpec) -> TrafficClass | None:
    return _chosen(fabric, fabric.hosts.notification_class, notification_candidates(fabric))


def notification_candidates(fabric: FabricSpec) -> list[TrafficClass]:
    return [c for c in fabric.classes if c.strict and not c.lossless]


def _chosen(
    fabric: FabricSpec, name: str | None, candidates: list[TrafficClass]
) -> TrafficClass | None:
    if name:
        return class_named(fabric, name)
    return candidates[0] if len(candidates) == 1 else None
