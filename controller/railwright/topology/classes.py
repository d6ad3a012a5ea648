"""Looks up a fabric's traffic classes."""

from railwright.api.fabric import FabricSpec, TrafficClass


def class_named(fabric: FabricSpec, name: str) -> TrafficClass | None:
    return next((c for c in fabric.classes if c.name == name), None)


def default_class(fabric: FabricSpec) -> TrafficClass | None:
    if name := fabric.hosts.default_class:
        return class_named(fabric, name)
    return max(fabric.lossless_classes, key=lambda c: c.weight, default=None)
