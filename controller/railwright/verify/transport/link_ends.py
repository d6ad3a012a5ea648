"""Checks that both ends of each link have the same speed, MTU, MACsec, PFC and classes."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from railwright.api.fabric import TrafficClass
from railwright.verify.findings import Finding, Report
from railwright.verify.model.treatment import DscpMapping, Treatment
from railwright.verify.transport.network import Link, Network
from railwright.verify.transport.switch_links import IN_CLEAR, Settings


class _Aspect(NamedTuple):
    kind: str
    title: str
    table: str
    fails: bool = True


_MTU = _Aspect("MtuMismatch", "MTU", "PORT")
_SPEED = _Aspect("SpeedMismatch", "speed", "PORT")
_MACSEC = _Aspect("MacsecMismatch", "MACsec", "PORT")
_PFC = _Aspect("PfcMismatch", "PFC", "PORT_QOS_MAP")
_MAPS = _Aspect("ClassMismatch", "class", "PORT_QOS_MAP")
_STRICTNESS = _Aspect("ClassMismatch", "scheduling", "SCHEDULER")
_OTHER_MAPS = _MAPS._replace(fails=False)
_WEIGHTS = _STRICTNESS._replace(fails=False)

_Difference = tuple[_Aspect, str, str]
"""An aspect, and what each end does, as phrases that follow the port's name."""


def check_link_ends(network: Network, report: Report) -> None:
    """Reports each mismatch at the end whose settings are rarer, or that has more mismatches."""
    topology = network.topology
    classes, lossy = topology.fabric.spec.classes, topology.lossy_ports
    alike: dict[tuple[tuple[Settings, Settings], bool], list[Link]] = defaultdict(list)
    for link in network.links:
        if link.settings:
            alike[link.settings, link.near in lossy].append(link)
    ends = Counter[Settings]()
    for ((near, far), _), links in alike.items():
        if topology.fabric.spec.long_haul.macsec and near.macsec == far.macsec == IN_CLEAR:
            message, remedy = "a link between sites has no MACsec", "apply the static configuration"
            for switch, name in filter(topology.is_long, (link.near for link in links)):
                report.add(Finding("Unencrypted", switch, (name,), message, remedy=remedy))
        ends[near] += len(links)
        ends[far] += len(links)
    for ((near, far), is_lossy), links in alike.items():
        here, there = near.treatment, far.treatment
        differences = [*_of_ports(near, far), *_of_qos(classes, here, there, is_lossy)]
        if not differences:
            continue
        involved = Counter(port.switch for link in links for port in (link.near, link.far))
        for link in links:
            odd = ends[far], -involved[link.far.switch]
            is_far = odd < (ends[near], -involved[link.near.switch])
            port, other = (link.far, link.near) if is_far else (link.near, link.far)
            for aspect, *does in differences:
                ours, theirs = reversed(does) if is_far else does
                detail = f"it {ours}, but {other} {theirs}"
                message = f"{aspect.title} mismatch across the link: {detail}"
                remedy = f"make {aspect.table} agree at both ends"
                finding = Finding(aspect.kind, port.switch, (port.name,), message, remedy=remedy)
                report.add(finding, fails=aspect.fails, like=(ours, theirs))


def _of_ports(near: Settings, far: Settings) -> Iterator[_Difference]:
    if near.mtu != far.mtu:
        yield _MTU, f"has MTU {near.mtu}", f"has MTU {far.mtu}"
    if near.gbps and far.gbps and near.gbps != far.gbps:
        yield _SPEED, f"runs at {near.gbps}G", f"runs at {far.gbps}G"
    if near.macsec != far.macsec:
        yield _MACSEC, near.macsec, far.macsec


def _of_qos(
    classes: list[TrafficClass], here: Treatment, there: Treatment, is_lossy: bool
) -> Iterator[_Difference]:
    """Yields QoS differences, except those that the per-port lossless check reports."""
    if here is there:
        return
    if here.paused != there.paused and not is_lossy:
        ours, theirs = (",".join(sorted(end.paused)) or "nothing" for end in (here, there))
        yield _PFC, f"pauses {ours}", f"pauses {theirs}"
    services = [*zip(classes, here.classes, there.classes, strict=True)]
    reported = {c.dscp for c, a, b in services if (a.why_lossy or b.why_lossy) and not is_lossy}
    declared = {c.dscp: f" ({c.name})" for c in classes}
    moved: dict[_Aspect, list[int]] = defaultdict(list)
    for dscp, (one, other) in enumerate(zip(here.by_dscp, there.by_dscp, strict=True)):
        if dscp not in reported and _where(one, is_lossy) != _where(other, is_lossy):
            matters = dscp in declared or one.is_paused or other.is_paused
            moved[_MAPS if matters else _OTHER_MAPS].append(dscp)
    for aspect, dscps in moved.items():
        dscp = min(dscps, key=lambda dscp: dscp not in declared)
        what = f"puts DSCP {dscp}{declared.get(dscp, '')} in"
        ours, theirs = (f"{what} {_where(end.by_dscp[dscp], is_lossy)}" for end in (here, there))
        yield aspect, ours, theirs
    for wanted, near, far in services:
        is_in_place = here.by_dscp[wanted.dscp].queue == there.by_dscp[wanted.dscp].queue
        if is_in_place and near.schedule != far.schedule:
            ours, theirs = (f"schedules {wanted.name} {end.schedule}" for end in (near, far))
            yield _STRICTNESS if near.is_strict != far.is_strict else _WEIGHTS, ours, theirs


def _where(mapping: DscpMapping, is_lossy: bool) -> str:
    """Describes a DSCP's mapping. Without PFC, the ends' priority groups need not agree."""
    group = "" if is_lossy else f", priority group {mapping.group}"
    return f"traffic class {mapping.traffic_class}{group} and queue {mapping.queue}"
