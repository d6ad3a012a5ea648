"""Finds links on the job's path that are down or carry no routes."""

from collections.abc import Iterator
from dataclasses import replace

from railwright.common.grouping import group_by, multimap
from railwright.common.text import counted, listed
from railwright.configdb.limits import is_up
from railwright.diagnose.evidence import PathView
from railwright.diagnose.findings import Cause, Finding, Note
from railwright.diagnose.rules_of_thumb import IDLE
from railwright.diagnose.vrfs import carriers, vrf_of_job
from railwright.topology.addresses import host_part
from railwright.topology.cabling import PortId
from railwright.verify.model.treatment import QosReader
from railwright.verify.transport.network import Network
from railwright.verify.transport.switch_links import read_links

_CABLE = "check the cable and its optics; see `show interfaces status`"
_ROUTE = "apply the static configuration, or fix BGP by hand in an External underlay"
_START = "apply the static configuration, or run `config interface startup`"


def check_links(view: PathView) -> Iterator[Finding | Note]:
    job = view.job
    for port in job.hosts:
        if why := _why_down(view, port):
            evidence = f"the link to {job.peer(port)} is down{_rest_of_channel(view, port)}"
            yield Finding(Cause.HOST_LINK_DOWN, port, evidence, why)
    yield from _by_switch(view, dict(_missing(view)))
    if drained := [name for name in job.switches if job.is_drained(name) and job.tier(name)]:
        yield Note(f"In Maintenance, so the job has fewer paths: {listed(drained)}.")


def _missing(view: PathView) -> Iterator[tuple[PortId, Finding]]:
    """Yields a finding for each unusable link, at its lower end."""
    job = view.job
    topology, qos, configs = view.topology, QosReader([]), view.configs.items()
    network = Network(topology, {n: read_links(topology, n, c, qos.read(c)) for n, c in configs})
    unused = {end: why for link, why in network.unused.items() for end in (link.near, link.far)}
    vrf = vrf_of_job(view)
    carrying = carriers(view, vrf)
    # With no sub-interface, an External underlay carries the VRF otherwise, as by EVPN.
    is_vrf_lite = bool(carrying or (vrf and topology.fabric.spec.underlay == "Managed"))
    for port, far in job.links.items():
        is_lower = (job.tier(port.switch), port) < (job.tier(far.switch), far)
        if not is_lower or job.is_drained(far.switch):
            continue
        link = f"the link to {far}"
        if remedy := _why_down(view, port) or _why_down(view, far):
            evidence = f"{link} is down{_rest_of_channel(view, port)}"
            yield port, Finding(Cause.UPLINK_DOWN, port, evidence, remedy)
        elif blocked := unused.get(port):
            evidence = f"{link} carries no route: {blocked[0]} {blocked[1]}"
            yield port, Finding(Cause.UPLINK_UNROUTED, port, evidence, _ROUTE)
        elif is_vrf_lite and (
            bare := {e for e in (port, far) if e.switch in view.configs} - carrying
        ):
            evidence = (
                f"{link} does not carry {vrf}: {min(bare)} has no working sub-interface in it"
            )
            yield port, Finding(Cause.UPLINK_UNROUTED, port, evidence, _ROUTE)
        elif _lacks_session(view, port, far) or _lacks_session(view, far, port):
            evidence = f"{link} is up, but its BGP session is not Established"
            remedy = "see `show ip bgp summary` at both ends"
            yield port, Finding(Cause.UPLINK_UNROUTED, port, evidence, remedy)


def _why_down(view: PathView, port: PortId) -> str:
    """Returns a hint for fixing a port that is down, or "" if it is up."""
    if not (reading := view.readings.get(port.switch)):
        return ""
    if not is_up(reading.config, port.name):
        return f"{port} is shut; {_START}"
    return _CABLE if reading.health and port.name not in reading.health.links else ""


def _rest_of_channel(view: PathView, port: PortId) -> str:
    """Says what is left of its port channel, which is sent as much as before."""
    members = view.job.members(port)
    ends = ((member, view.job.links.get(member, member)) for member in members)
    if not (left := sum(not any(_why_down(view, end) for end in both) for both in ends)):
        return ""
    channel = view.topology.ports[port].port_channel
    return f", so {channel} carries all its traffic on {left} of {len(members)} members"


def _lacks_session(view: PathView, port: PortId, far: PortId) -> bool:
    """Whether BGP is down on an idle link. Its state can lag by 15 s, so traffic overrides it."""
    reading = view.readings.get(port.switch)
    if not (reading and reading.health) or max(map(view.load, view.job.members(port))) >= IDLE:
        return False
    # An unnumbered session is keyed by its interface.
    ports = view.topology.ports
    names = (ports[port].routed_by, *map(host_part, ports[far].addresses))
    sessions = reading.config.get("BGP_NEIGHBOR", {})
    configured = {n.lower() for n in names if n in sessions or f"default|{n}" in sessions}
    possible = reading.health.sessions | reading.health.unseen
    return bool(configured) and configured.isdisjoint(map(str.lower, possible))


def _by_switch(view: PathView, missing: dict[PortId, Finding]) -> Iterator[Finding]:
    """Merges the findings of a switch that has lost all its links into one about the switch."""
    job = view.job
    links = job.links.items() if missing else ()
    ends = multimap((port.switch, port if port in missing else far) for port, far in links)
    for switch in sorted(ends, key=job.tier, reverse=True):
        if len(ends[switch]) > 1 and all(end in missing for end in ends[switch]):
            lost = tuple(missing.pop(end) for end in ends[switch])
            evidence = f"none of its {counted(len(lost), 'link')} on the job's path carries routes"
            remedy = "check its power and its BGP; set `state: Fenced` if it is out of service"
            place = PortId(switch, "")
            yield Finding(Cause.SWITCH_CUT_OFF, place, evidence, remedy, consequences=lost)
    # The members of a port channel have one session, and so one finding.
    alike = group_by(missing, lambda port: (job.members(port)[0], missing[port].cause))
    for port, *others in alike.values():
        finding = replace(missing[port], also=tuple(others))
        uplinks = job.uplinks.get(port.switch, [])
        left = sum(uplink not in missing for uplink in uplinks)
        rest = f", which leaves {left} of {counted(len(uplinks), 'uplink')}" * (port in uplinks)
        figures = {"uplinks": len(uplinks), "working": left}
        yield replace(finding, evidence=finding.evidence + rest, figures=figures)
