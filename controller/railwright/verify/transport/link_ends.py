"""Checks that both ends of each link have the same speed, MTU, MACsec, PFC and classes."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from railwright.api.fabric import TrafficClass
from railwright.configdb.config import Config, Entry
from railwright.topology.cabling import PortId
from railwright.topology.identity import memberships
from railwright.verify.findings import Finding, Report
from railwright.verify.model.treatment import DscpMapping, Treatment, Treatments
from railwright.verify.transport.network import Link, Network

_DEFAULT_MTU = "9100"
_DEFAULT_CIPHER = "GCM-AES-128"
_IN_CLEAR = "sends in the clear"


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


class _End(NamedTuple):
    mtu: str
    gbps: int | None
    macsec: str
    treatment: int
    """The `id` of the port's `Treatment`, which is cheaper to hash."""


def check_link_ends(network: Network, treatments: Treatments, report: Report) -> None:
    """Reports each mismatch at the end whose settings are rarer, or that has more mismatches."""
    topology = network.topology
    classes = topology.fabric.spec.classes
    channels = {name: _channels(network, name) for name in network.configs}

    def end(port: PortId) -> _End:
        config = network.configs[port.switch]
        entry = config.get("PORT", {}).get(port.name, {})
        mtu = channels[port.switch].get(port.name, entry).get("mtu", _DEFAULT_MTU)
        gbps = None if entry.get("autoneg") == "on" else network.gbps(port)
        return _End(str(mtu), gbps, _macsec(config, entry), id(treatments.of(port)))

    alike: dict[tuple[_End, _End, bool], list[Link]] = defaultdict(list)
    for link in network.links:
        if link.is_read:
            alike[end(link.near), end(link.far), topology.is_lossy(link.near)].append(link)
    ends = Counter[_End]()
    for (near, far, _), links in alike.items():
        if topology.fabric.spec.long_haul.macsec and near.macsec == far.macsec == _IN_CLEAR:
            message, remedy = "a link between sites has no MACsec", "apply the static configuration"
            for switch, name in filter(topology.is_long, (link.near for link in links)):
                report.add(Finding("Unencrypted", switch, (name,), message, remedy=remedy))
        ends[near] += len(links)
        ends[far] += len(links)
    for (near, far, is_lossy), links in alike.items():
        here, there = treatments.of(links[0].near), treatments.of(links[0].far)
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


def _macsec(config: Config, port: Entry) -> str:
    """Describes MACsec by cipher and key name. Keys have many encodings, so are not compared."""
    if not (profile := config.get("MACSEC_PROFILE", {}).get(str(port.get("macsec")))):
        return _IN_CLEAR
    cipher = profile.get("cipher_suite", _DEFAULT_CIPHER)
    return f"uses {cipher} with the key named {str(profile.get('primary_ckn')).lower()}"


def _channels(network: Network, switch: str) -> dict[str, Entry]:
    """Returns each member's port channel, which sets the member's MTU."""
    config = network.configs[switch]
    channels = config.get("PORTCHANNEL", {})
    return {port: channels[name] for port, name in memberships(config).items() if name in channels}


def _of_ports(near: _End, far: _End) -> Iterator[_Difference]:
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
