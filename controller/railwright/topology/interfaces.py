"""Checks how ports are attached: in port channels or VLANs, by sub-interfaces, or unnumbered.

Each check yields the port's field that is wrong, the problem and a hint.
"""

from collections.abc import Iterator

from railwright.api.switch import Port
from railwright.common.text import listed
from railwright.configdb.interfaces import is_vlan, parent_of, tag_of
from railwright.topology.addresses import subnet
from railwright.topology.cabling import Cabling, PortId

Problem = tuple[str, str, str]
_TAGS = range(1, 4095)


def port_problems(cabling: Cabling, port: PortId) -> Iterator[Problem]:
    """Of the ports of one interface or port channel, each is compared with the first."""
    own = cabling.ports_on[port.switch]
    spec = own.by_name[port.name]
    if spec.unnumbered:
        yield from _of_unnumbered(spec)
    if spec.interface:
        yield from _of_name(spec, spec.interface)
    if cabling.fabric.spec.underlay == "Managed":
        yield from _of_managed(spec, is_in_chassis=bool(own.spec.chassis))
    if spec.port_channel and (first := own.port_channels[spec.port_channel][0]) != port:
        yield from _of_member(cabling, port, first)
    if (ports := cabling.ports_with(port))[0] != port:
        yield from _of_sharer(cabling, port, ports[0])
    elif spec.peer.node and len(ports) > 1:
        yield from _of_room(spec, len({own.by_name[name].link for _, name in ports}))


def link_problems(cabling: Cabling, port: PortId, far: PortId) -> Iterator[Problem]:
    """Yields what differs between the two ends of a link."""
    here, there = cabling.ports[port], cabling.ports[far]
    if here.unnumbered != there.unnumbered:
        problem = f"only {port if here.unnumbered else far} is unnumbered, of {port} and {far}"
        yield "unnumbered", problem, "set it at both ends or neither"
    if bool(here.port_channel) != bool(there.port_channel):
        member, other = (port, far) if here.port_channel else (far, port)
        problem = f"{member} is in a port channel, and {other} is not"
        yield "portChannel", problem, "set it at both ends or neither"
    # Only a Managed underlay is known to take the tag from the name, and to leave VLANs untagged.
    if cabling.fabric.spec.underlay == "Managed" and _wire_tag(here) != _wire_tag(there):
        problem = f"{here.routed_by} has another tag than {there.routed_by} on {far.switch}"
        yield "interface", problem, "give both ends a sub-interface with one tag, or neither"


def _wire_tag(port: Port) -> str:
    return tag_of(port.routed_by) if parent_of(port.routed_by) else ""


def _of_unnumbered(spec: Port) -> Iterator[Problem]:
    if not spec.peer.switch:
        yield "unnumbered", "applies only to a link between switches", "give it addresses instead"
    elif spec.addresses:
        yield "unnumbered", f"the port has {listed(spec.addresses)} too", "remove one or the other"
    elif parent_of(spec.routed_by):
        problem = "SONiC runs no unnumbered session on a sub-interface"
        yield "unnumbered", problem, "give it addresses instead"


def _of_name(spec: Port, interface: str) -> Iterator[Problem]:
    tag, parent = tag_of(interface), parent_of(interface)
    if int(tag) not in _TAGS or tag.startswith("0"):
        yield "interface", f"{interface} has no valid VLAN ID", "use one from 1 to 4094"
    elif parent and parent != spec.link:
        yield "interface", f"{interface} belongs to {parent}, not to {spec.link}", "correct it"


def _of_managed(spec: Port, *, is_in_chassis: bool) -> Iterator[Problem]:
    external = "or set the Fabric's underlay to External"
    if spec.interface == "Vlan1":
        yield "interface", "SONiC's models refuse VLAN 1", f"use another, {external}"
    if spec.peer.switch and parent_of(spec.routed_by) and any(":" in a for a in spec.addresses):
        problem = "IPv6 routes lead to link-local neighbours, which a sub-interface ignores"
        yield "interface", problem, f"route the link itself, {external}"
    if is_in_chassis and (spec.unnumbered or is_vlan(spec.routed_by)):
        problem = "the other ASICs of a chassis need a routed, numbered next hop"
        field = "unnumbered" if spec.unnumbered else "interface"
        yield field, problem, f"give the link addresses of its own, {external}"


def _of_member(cabling: Cabling, port: PortId, first: PortId) -> Iterator[Problem]:
    spec, other = cabling.ports[port], cabling.ports[first]
    beside = f"{first.name} of {spec.port_channel}"
    if spec.interface != other.interface:
        problem = f"is {spec.interface or 'missing'}, but {beside} has {other.interface or 'none'}"
        yield "interface", problem, "make them equal"
    speed, its_speed = cabling.speed(port), cabling.speed(first)
    if speed and its_speed and speed != its_speed:
        yield "speedGbps", f"runs at {speed}G, but {beside} at {its_speed}G", "make them equal"
    ours, theirs = _far_side(cabling, port), _far_side(cabling, first)
    if ours and theirs and ours != theirs:
        problem = f"leads to {ours}, but {beside} to {theirs}"
        yield "peer", problem, "a port channel has one far end, so correct it or use another"


def _far_side(cabling: Cabling, port: PortId) -> str:
    """Returns the node or port channel at the far end, or "" where another check has the error."""
    far = cabling.far_end(port)
    if far and (channel := cabling.ports[far].port_channel):
        return f"{far.switch} {channel}"
    return cabling.ports[port].peer.node or ""


def _of_sharer(cabling: Cabling, port: PortId, first: PortId) -> Iterator[Problem]:
    spec, other = cabling.ports[port], cabling.ports[first]
    beside = f"{first.name} of {spec.routed_by}"
    apart = "give each an interface of its own"
    if _kind(spec) != _kind(other):
        yield "peer", f"is {_kind(spec)}, but {beside} has {_kind(other)}", apart
    elif spec.peer.switch and spec.link != other.link:
        problem = f"{spec.routed_by} would bridge this link and that of {first.name}"
        yield "interface", problem, f"{apart}, or make them one port channel"
    if {*spec.addresses} != {*other.addresses}:
        ours, theirs = listed(spec.addresses) or "none", listed(other.addresses) or "none"
        yield "addresses", f"has {ours}, but {beside} has {theirs}", "list the interface's on each"
    for field in ("unnumbered", "lossy", "bgp"):
        if getattr(spec, field) != getattr(other, field) and spec.link == other.link:
            yield field, f"differs from that of {beside}", "make them equal"
    if cabling.fabric.spec.isolation.rails == "Same" and spec.peer.rail != other.peer.rail:
        problem = f"is on rail {spec.peer.rail}, which {beside} would join to {other.peer.rail}"
        yield "peer", problem, f"{apart}, or set the Fabric's isolation.rails to Any"
    if cabling.is_scale_up and spec.peer.domain != other.peer.domain:
        yield "peer", f"is in another scale-up domain than {beside}", apart


def _kind(port: Port) -> str:
    return "a host" if port.peer.node else "a switch" if port.peer.switch else "an external peer"


def _of_room(spec: Port, hosts: int) -> Iterator[Problem]:
    for span in map(subnet, spec.addresses):
        reserved = 3 if span.version == 4 and span.size > 2 else 1
        if 0 < span.size - reserved < hosts:
            problem = f"{span} is too small for the {hosts} hosts of {spec.routed_by}"
            yield "addresses", problem, "use a larger subnet"
