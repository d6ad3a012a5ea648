"""Links that the job should have, and that are down or carry no route."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from railwright.common.text import counted, listed
from railwright.configdb.limits import is_up
from railwright.diagnose.findings import Cause, Finding, Note
from railwright.diagnose.rules_of_thumb import IDLE
from railwright.diagnose.scene import Scene
from railwright.topology.addresses import host_part
from railwright.topology.cabling import PortId
from railwright.verify.model.treatment import Treatments
from railwright.verify.transport.network import Network

_CABLE = "check the cable and its optics; see `show interfaces status`"
_START = "apply the base, or run `config interface startup`"


def check_links(scene: Scene) -> Iterator[Finding | Note]:
    job = scene.job
    for port in job.hosts:
        if why := _why_down(scene, port):
            evidence = f"the link to {job.peer(port)} is down"
            yield Finding(Cause.HOST_LINK_DOWN, port, evidence, why)
    yield from _by_switch(scene, dict(_missing(scene)))
    if drained := [name for name in job.switches if job.is_drained(name) and job.tier(name)]:
        yield Note(f"In Maintenance, so the job has fewer paths: {listed(drained)}.")


def _missing(scene: Scene) -> Iterator[tuple[PortId, Finding]]:
    """By each link's lower end."""
    job = scene.job
    network = Network(scene.topology, scene.configs, Treatments([], scene.configs))
    unused = {end: link.blocked_by for link in network.unused for end in (link.near, link.far)}
    for port, far in job.links.items():
        is_lower = (job.tier(port.switch), port) < (job.tier(far.switch), far)
        if not is_lower or job.is_drained(far.switch):
            continue
        link = f"the link to {far}"
        if remedy := _why_down(scene, port) or _why_down(scene, far):
            yield port, Finding(Cause.UPLINK_DOWN, port, f"{link} is down", remedy)
        elif fault := unused.get(port):
            evidence = f"{link} carries no route: {fault[0]} {fault[1]}"
            remedy = "apply the base, or correct BGP by hand where the underlay is External"
            yield port, Finding(Cause.UPLINK_UNROUTED, port, evidence, remedy)
        elif _lacks_session(scene, port, far) or _lacks_session(scene, far, port):
            evidence = f"{link} is up, but its BGP session is not Established"
            remedy = "see `show ip bgp summary` at both ends"
            yield port, Finding(Cause.UPLINK_UNROUTED, port, evidence, remedy)


def _why_down(scene: Scene, port: PortId) -> str:
    """As a remedy."""
    if not (reading := scene.readings.get(port.switch)):
        return ""
    if not is_up(reading.config, port.name):
        return f"{port} is shut; {_START}"
    return _CABLE if reading.health and port.name not in reading.health.links else ""


def _lacks_session(scene: Scene, port: PortId, far: PortId) -> bool:
    """What a switch shows of a session can lag by 15 s, so traffic has the last word."""
    reading = scene.readings.get(port.switch)
    if not (reading and reading.health) or scene.load(port) >= IDLE:
        return False
    # An unnumbered session goes by its port.
    names = (port.name, *map(host_part, scene.topology.ports[far].addresses))
    sessions = reading.config.get("BGP_NEIGHBOR", {})
    configured = {name for name in names if name in sessions or f"default|{name}" in sessions}
    possible = reading.health.sessions | reading.health.unseen
    return bool(configured) and {name.lower() for name in configured}.isdisjoint(
        map(str.lower, possible)
    )


def _by_switch(scene: Scene, missing: dict[PortId, Finding]) -> Iterator[Finding]:
    """Where a switch has lost every link, it is the switch that failed."""
    job, ends = scene.job, defaultdict(list)
    for port, far in job.links.items() if missing else ():
        ends[port.switch].append(port if port in missing else far)
    for switch in sorted(ends, key=job.tier, reverse=True):
        if len(ends[switch]) > 1 and all(end in missing for end in ends[switch]):
            lost = tuple(missing.pop(end) for end in ends[switch])
            evidence = f"none of its {counted(len(lost), 'link')} on the job's path carries routes"
            remedy = "check its power and its BGP; set `state: Fenced` if it is out of service"
            yield Finding(
                Cause.SWITCH_CUT_OFF, PortId(switch, ""), evidence, remedy, consequences=lost
            )
    for port, finding in missing.items():
        uplinks = job.uplinks.get(port.switch, [])
        left = sum(uplink not in missing for uplink in uplinks)
        rest = f", which leaves {left} of {counted(len(uplinks), 'uplink')}" * (port in uplinks)
        figures = {"uplinks": len(uplinks), "working": left}
        yield replace(finding, evidence=finding.evidence + rest, figures=figures)
