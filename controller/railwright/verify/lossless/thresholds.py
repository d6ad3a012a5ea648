"""Checks that ECN holds an incast's queue below the depth at which PFC pauses its senders.

With dynamic thresholds, each of n ports that feed one queue is paused once it holds alpha times the
free buffer. The queue then holds n * alpha / (1 + n * alpha) of the pool. The model takes the
pool's size from the Platform, and assumes that nothing else uses it.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from railwright.api.fabric import FabricSpec, TrafficClass
from railwright.api.profile import Dcqcn, Ecn, Pfc, TrafficProfile, TrafficProfileSpec
from railwright.common.grouping import group_by
from railwright.topology.cabling import PortId
from railwright.topology.claims import Claim
from railwright.topology.topology import Topology
from railwright.verify.lossless.dcqcn import marking_probability, queue_bytes


class Outcome(StrEnum):
    SETTLES = "Settles"
    SWINGS = "Swings"
    """The ramp cannot mark enough, so the queue oscillates around `max`, below the PFC pause."""
    PAUSES = "Pauses"
    UNKNOWN = "Unknown"
    """The depth at which the switch pauses is not known."""


class PortKind(NamedTuple):
    hwsku: str
    speed_gbps: int
    alpha_log2: int
    ports: int


@dataclass(frozen=True)
class Incast:
    """Several senders that fill one port, and the thresholds that apply there."""

    subject: str
    class_name: str
    senders: int
    queue_pairs: int
    dcqcn: Dcqcn
    ecn: Ecn
    pfc: Pfc | None
    is_untuned: bool = False
    """Whether the profile's own thresholds are ignored, because tuning is Disabled."""

    @property
    def flows(self) -> int:
        """DCQCN controls the rate of each queue pair separately."""
        return self.senders * self.queue_pairs


@dataclass(frozen=True)
class Equilibrium:
    """The steady state of an incast's queue on one kind of port."""

    incast: Incast
    hardware: PortKind
    min_bytes: int
    max_bytes: int
    marked: float
    """The share of packets that must be marked."""
    queue_bytes: int
    pause_bytes: int | None

    @property
    def is_on_ramp(self) -> bool:
        return self.marked <= self.incast.ecn.mark_percent / 100

    @property
    def outcome(self) -> Outcome:
        if self.pause_bytes is None:
            return Outcome.UNKNOWN
        if self.pause_bytes < max(self.min_bytes, self.queue_bytes):
            return Outcome.PAUSES
        return Outcome.SETTLES if self.is_on_ramp else Outcome.SWINGS

    @property
    def warning(self) -> str:
        if self.pause_bytes is None or self.outcome is not Outcome.PAUSES:
            return ""
        incast, (hwsku, speed, *_) = self.incast, self.hardware
        flows = f"DCQCN's {incast.flows:,} flows"
        if self.pause_bytes < self.min_bytes:
            late, remedy = f"ECN marks at {self.min_bytes:,}", "lower ecn.min or"
        elif self.is_on_ramp:
            late = f"{flows} settle at {self.queue_bytes:,}"
            remedy = "lower ecn.max, raise ecn.markPercent or"
        else:
            need = f"they need {self.marked:.1%} marked, more than ecn.markPercent"
            late = f"{flows} are held at ecn.max, {self.max_bytes:,} ({need})"
            remedy = "lower ecn.max or"
        whose = f" of class {incast.class_name}, since tuning is Disabled" * incast.is_untuned
        return (
            f"{incast.subject}: at {incast.senders}-to-1 incast on {hwsku} at {speed}G, PFC pauses "
            f"at {self.pause_bytes:,} bytes, before {late}; {remedy} raise pfc.alphaLog2{whose}"
        )


def depth_at_pause(pool_bytes: int, alpha_log2: int, incast: int) -> int:
    share = incast * 2.0**alpha_log2
    return int(pool_bytes * share / (1 + share))


def early_pauses(
    topology: Topology, profiles: Iterable[TrafficProfile], claims: Mapping[str, Claim] = {}
) -> Iterator[str]:
    """Yields a warning for each class, profile or job that triggers PFC before ECN can act."""
    pausing = (each for each in equilibria(topology, profiles, claims) if each.warning)
    for first, *_ in group_by(pausing, lambda each: each.incast.subject).values():
        yield first.warning


def equilibria(
    topology: Topology,
    profiles: Iterable[TrafficProfile],
    claims: Mapping[str, Claim],
    senders: int | None = None,
) -> Iterator[Equilibrium]:
    """Yields the steady state of each class, profile and large all-to-all, per kind of port.

    `senders` overrides every incast that the resources declare.
    """
    fabric = topology.fabric.spec

    def on(hardware: Iterable[PortKind], incast: Incast | None) -> Iterator[Equilibrium]:
        if incast:
            incast = replace(incast, senders=senders or incast.senders)
            yield from (_equilibrium(topology, incast, kind) for kind in sorted(hardware))

    alike = group_by(topology.switches, topology.headroom_inputs).values()
    kinds = [(_kinds(topology, topology.ports_on[same[0]].ids.values()), same) for same in alike]
    if fabric.qos == "Managed":
        for c in fabric.lossless_classes:
            subject = f"Fabric {topology.fabric.name}, class {c.name}"
            yield from on({kind for own, _ in kinds for kind in own}, _of_class(subject, fabric, c))
    of_leaves = {kind for own, same in kinds if any(map(topology.host_ports, same)) for kind in own}
    for profile in profiles:
        yield from on(of_leaves, _of_profile(str(profile.ref), fabric, profile.spec))
    for key, claim in claims.items():
        if not senders and claim.profile and (peers := _peers(topology, claim)) > fabric.incast:
            spec = claim.profile.spec.model_copy(update={"incast": peers})
            subject = f"FabricIntent {key} ({claim.profile.name})"
            own = _kinds(topology, (port for port in claim.ports if port in topology.ports))
            yield from on(own, _of_profile(subject, fabric, spec))


def _kinds(topology: Topology, ports: Iterable[PortId]) -> set[PortKind]:
    """Leaves out long-haul links, whose thresholds follow from their length, not a profile."""
    return {
        PortKind(platform.hwsku, row.speed_gbps, row.alpha_log2, len(platform.ports))
        for port in ports
        if (row := topology.headroom(port))
        and (platform := topology.platform(port.switch))
        and not topology.is_long(port)
    }


def _peers(topology: Topology, claim: Claim) -> int:
    """Returns an all-to-all job's incast: one NIC of each other node may send at once."""
    spec = claim.profile and claim.profile.spec
    if not spec or spec.incast or spec.collective != "AllToAll":
        return 0
    return len({topology.hosts[port].node for port in claim.ports if port in topology.hosts}) - 1


def _of_class(subject: str, fabric: FabricSpec, c: TrafficClass) -> Incast:
    return Incast(subject, c.name, fabric.incast, 1, fabric.hosts.dcqcn or Dcqcn(), c.ecn, c.pfc)


def _of_profile(subject: str, fabric: FabricSpec, profile: TrafficProfileSpec) -> Incast | None:
    """Returns None if the profile has nothing to check, or adds nothing to its class."""
    c, tunes = fabric.class_named(profile.class_name), fabric.tuning != "Disabled"
    # An adopted switch keeps its own ECN thresholds, except while a job tunes it.
    if not c or not c.lossless or not (fabric.qos == "Managed" or (tunes and profile.ecn)):
        return None
    usual = _of_class(subject, fabric, c)
    incast = replace(
        usual,
        senders=profile.incast or usual.senders,
        queue_pairs=profile.nic.queue_pairs if profile.nic else 1,
        dcqcn=profile.dcqcn or usual.dcqcn,
    )
    if tunes:
        return replace(incast, ecn=profile.ecn or c.ecn, pfc=profile.pfc or c.pfc)
    return None if incast == usual else replace(incast, is_untuned=True)


def _equilibrium(topology: Topology, incast: Incast, hardware: PortKind) -> Equilibrium:
    low, high = incast.ecn.bytes_at(hardware.speed_gbps)
    marked, queue = 0.0, 0
    if incast.senders > 1:  # One sender cannot outrun a port as fast as its own.
        marked = marking_probability(incast.flows, hardware.speed_gbps, incast.dcqcn)
        queue = queue_bytes(marked, low, high, incast.ecn.mark_percent / 100)
    buffers = topology.platforms[hardware.hwsku].buffers
    pool = next((p.size for p in buffers.pools if p.name == buffers.lossless_pool), 0)
    pause = None
    if pool and topology.fabric.spec.qos == "Managed":
        alpha_log2 = incast.pfc.alpha_log2 if incast.pfc else hardware.alpha_log2
        # Senders that come in by the same port share its threshold.
        pause = depth_at_pause(pool, alpha_log2, min(incast.senders, max(hardware.ports - 1, 1)))
    return Equilibrium(incast, hardware, low, high, marked, queue, pause)
