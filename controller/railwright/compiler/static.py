"""A switch's static configuration, and the interface of the features that compile it.

The static configuration is everything that changes with the fabric and not with its jobs.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from railwright.api.profile import LoadBalancing, TrafficProfileSpec
from railwright.compiler.device import Device
from railwright.compiler.features.qos.shared_profiles import SharedProfiles
from railwright.configdb.config import Edits
from railwright.configdb.limits import Gcu
from railwright.topology.topology import Topology


@dataclass(frozen=True)
class StaticConfig:
    features: dict[str, Edits] = field(default_factory=dict)
    """The entries that each stage wants, in the order in which they are applied."""
    startup_metadata: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each stage, the DEVICE_METADATA fields that it lacks. SONiC reads them at start-up."""
    shared_profiles: SharedProfiles = field(default_factory=dict)
    gcu: Gcu | None = None
    problem: str = ""
    """Why no feature was compiled."""
    leaders: Mapping[str, str] = field(default_factory=dict)
    """For classes that share a profile, the class under whose name they are all tuned."""
    balancing: Mapping[LoadBalancing, Edits] = field(default_factory=dict)
    """The entries that put the switch in each load-balancing mode that it supports."""
    unsupported: list[str] = field(default_factory=list)
    """What the Fabric asks for and the switch cannot do, each with its cause and a hint."""
    open_logins: str = ""
    """Why hosts may still be able to log in once the configuration is applied."""
    fixed_ecn: str = ""
    """Why jobs cannot tune the switch's ECN thresholds."""

    @property
    def problems(self) -> list[str]:
        """Why the switch cannot have all that the resources ask for."""
        return [self.problem] if self.problem else self.unsupported

    def with_stage(self, stage: str, edits: Edits | None, unsupported: Iterable[str] = ()) -> Self:
        """Adds a feature's result. With None for `edits`, the switch has no such stage."""
        features = self.features if edits is None else self.features | {stage: edits}
        return replace(self, features=features, unsupported=[*self.unsupported, *unsupported])

    def tuned_as(self, profile: TrafficProfileSpec) -> str:
        return self.leaders.get(profile.class_name, profile.class_name)


@dataclass(frozen=True, kw_only=True)
class Feature:
    """One part of the static configuration. `compiler.features` explains how to add one."""

    stage: str
    """Its name in plans, history and metrics, so it never changes once released."""
    compile: Callable[[Device, StaticConfig], StaticConfig]
    """Adds the feature to what the earlier ones compiled."""
    can_refuse: bool = True
    """False if `compile` reports no problem and nothing unsupported, so `validate` may skip it."""
    check: Callable[[Device], str] = lambda device: ""
    """Returns why no feature can be compiled for the switch, or "" if nothing is wrong."""
    tables: tuple[str, ...] = ()
    """The tables that it owns, which no template may write."""
    setting: str = ""
    """What controls those tables, as named in the error for a template that writes one."""
    fabric_fields: tuple[str, ...] = ()
    """The fields of FabricSpec that it reads, for the inputs digest."""
    switch_fields: tuple[str, ...] = ()
    """The fields of SwitchSpec that it reads, for the inputs digest."""
    other_inputs: Callable[[Topology, str], Iterable[str]] = lambda topology, switch: ()
    """Returns whatever else it reads from the resources for a switch, for the inputs digest."""
    listed_before: str = ""
    """An earlier feature's stage that plans list after this one. It does not affect applying."""
