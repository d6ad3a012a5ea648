"""A fabric's links between sites, switch by switch."""

from collections import defaultdict
from collections.abc import Iterator

from railwright.api.switch import DEFAULT_CABLE_METERS
from railwright.common.text import counted, listed
from railwright.topology.cabling import Cabling, PortId, in_order
from railwright.topology.longhaul import Assessment, Link, is_beyond_pfc, judge, taken_by
from railwright.topology.topology import Topology


def assessments(cabling: Cabling, switch: str) -> Iterator[tuple[list[PortId], Assessment]]:
    """Yields the ports and assessment of each speed and length of its lossless inter-site links."""
    platform, groups = cabling.platform(switch), len(cabling.fabric.spec.lossless_classes)
    if not platform:
        return
    kinds = defaultdict(list)
    for declared in cabling.switches[switch].spec.ports:
        port = PortId(switch, declared.name)
        hardware, speed = cabling.platform_port(port), cabling.speed(port)
        if hardware and speed and not cabling.is_lossy(port):
            link = Link(speed, len(hardware.lanes), cabling.cable_meters(port))
            kinds[link, cabling.is_long(port)].append(port)
    takes = {
        (link, is_long): len(ports) * taken_by(platform, link, groups=groups, is_long=is_long)
        for (link, is_long), ports in kinds.items()
    }
    for (link, is_long), ports in kinds.items():
        if is_long:
            taken = sum(takes.values()) - takes[link, is_long]
            yield ports, judge(platform, link, links=len(ports), groups=groups, taken=taken)


def alternatives(assessment: Assessment) -> str:
    if assessment.alternative:
        deeper = f"use a deep-buffer platform, such as {assessment.alternative}"
    elif assessment.fits:
        deeper = "spread the links over more switches"
    else:
        deeper = "write a Platform with the headroom for it"
    return f"{deeper}, or set lossy: true on the links to run them with ECN and no PFC"


def if_long(cabling: Cabling, port: PortId) -> tuple[str, str] | None:
    """For a link too long for one site, returns how it would fare between two sites, and a hint."""
    platform, hardware = cabling.platform(port.switch), cabling.platform_port(port)
    if not (platform and hardware and (speed := cabling.speed(port)) and cabling.far_end(port)):
        return None
    meters, groups = cabling.cable_meters(port), len(cabling.fabric.spec.lossless_classes)
    assessment = judge(platform, Link(speed, len(hardware.lanes), meters), groups=groups)
    placed, lossy = "give its ends different sites", "set lossy: true to run it with ECN and no PFC"
    hints = {
        "Lossless": f"{placed} to keep it lossless, or {lossy}",
        "NeedsDeepBuffer": f"{placed} and {alternatives(assessment)}",
        "Lossy": lossy,
    }
    return f"Between sites, {assessment.reason}", hints[assessment.outcome]


def cautions(topology: Topology) -> Iterator[str]:
    """Yields warnings about inter-site links that are valid but may be unexpected."""
    fabric, name = topology.fabric.spec, topology.fabric.ref
    if fabric.qos == "Managed" and fabric.lossless_classes:
        yield from _implicitly_lossy(topology)
    usual = DEFAULT_CABLE_METERS
    if unmeasured := [p for p in topology.long_links if topology.cable_meters(p) == usual]:
        yield (
            f"{name}: links between sites are sized for the default of {usual} m at "
            f"{listed(in_order(unmeasured), 2)}; give each its cableMeters"
        )
    if fabric.qos == "Adopt" and topology.lossy_ports:
        ports = listed(in_order(topology.lossy_ports), 2)
        yield (
            f"{name} has qos: Adopt, so PFC stays as it is on its lossy links ({ports}); "
            "turn it off there, or set qos to Managed"
        )
    if fabric.long_haul.macsec and not topology.long_links:
        yield f"{name} has longHaul.macsec, and no link to encrypt; give each Switch its site"
    if fabric.long_haul.macsec and isinstance(why := topology.macsec_key, str):
        yield f"{name} cannot be rendered without its MACsec key: {why}"
    borders = {port.switch for port in topology.long_links} if fabric.long_haul.macsec else set()
    platforms = filter(None, map(topology.platform, borders))
    if unknown := sorted({platform.hwsku for platform in platforms if not platform.macsec}):
        yield (
            f"{name}: MACsec is not known to work on {listed(unknown)}, and a port without it "
            "sends in the clear; if it does work, set macsec in the Platform"
        )


def _implicitly_lossy(cabling: Cabling) -> Iterator[str]:
    found: dict[tuple[str, int, float], set[frozenset[PortId]]] = defaultdict(set)
    reasons = {}
    for port, far in cabling.long_links.items():
        platform, speed = cabling.platform(port.switch), cabling.speed(port)
        meters = cabling.cable_meters(port)
        is_asked = cabling.ports[port].lossy or cabling.ports[far].lossy
        if platform and speed and not is_asked and is_beyond_pfc(platform, meters):
            sites = sorted(str(cabling.switches[end.switch].spec.site) for end in (port, far))
            kind = " and ".join(sites), speed, meters
            found[kind].add(frozenset((port, far)))
            if kind not in reasons:
                reasons[kind] = judge(platform, Link(speed, 1, meters)).reason
    for kind, links in found.items():
        yield (
            f"{cabling.fabric.ref}, {counted(len(links), 'link')} between {kind[0]}: "
            f"{reasons[kind]}; set lossy: true to say that you expect that"
        )
