"""Reads what carries a switch's VRFs to other switches: tagged interfaces on links, and VNIs."""

from typing import NamedTuple

from railwright.common.grouping import multimap
from railwright.configdb.config import Config
from railwright.topology.addresses import AddressSet, Span, spans_in, subnet
from railwright.topology.topology import Topology
from railwright.verify.model.bgp import Policy, Session, Speaker
from railwright.verify.model.declared import declared_by
from railwright.verify.model.interfaces import (
    DEFAULT_VRF,
    ROUTERS,
    InterfaceMap,
    host_vrfs,
    underlay_vrfs,
    vnis_of,
)
from railwright.verify.model.routes import read_route


class Peering(NamedTuple):
    """One address of an interface on a link, and the sessions that it has within its subnet."""

    address: str
    sessions: dict[str, Session]
    """By the peer's address."""


class Tagged(NamedTuple):
    """The interface that receives one tag on a link."""

    name: str
    vrf: str
    """Empty for a VRF that all owners share, and for a VLAN that is only bridged."""
    why_down: str
    peerings: tuple[Peering, ...]
    """Read only under a Managed underlay."""


class Router(NamedTuple):
    asn: int | None
    policy: Policy
    advertises_hosts: bool


class SwitchVrfs(NamedTuple):
    tags: dict[str, dict[int, Tagged]]
    """By port and tag."""
    vnis: dict[str, str]
    routers: dict[str, Router]
    """BGP in each VRF that the switch defines."""
    undeclared: frozenset[str]
    """The VRFs that have host ports, and are no Tenant's."""
    leaks_by: frozenset[Span]
    """The next hops of its routes out of tenants' VRFs that it must learn from another switch."""
    originates: frozenset[Span]
    """The static routes within the default VRF that it advertises."""


def read_vrfs(
    topology: Topology, switch: str, config: Config, interfaces: InterfaceMap, speaker: Speaker
) -> SwitchVrfs:
    underlay = underlay_vrfs(topology, switch, interfaces, {})
    speakers = {vrf: speaker.in_vrf(vrf) for vrf in config.get("VRF", ())}
    is_managed = topology.fabric.spec.underlay == "Managed"
    peerings = _peerings(config, interfaces, speakers) if is_managed else {}
    tags: dict[str, dict[int, Tagged]] = {}
    for port, _ in topology.links_of(switch):
        tags[port.name] = {}
        wanted = {subnet(a).version for a in port.addresses} & declared_by(topology).versions
        for tag, name in interfaces.by_tag(interfaces.link_of(port.name)).items():
            is_shared = interfaces.entry(name) is None or interfaces.vrf_of(name) in underlay
            vrf = "" if is_shared else interfaces.vrf_of(name)
            why, own = interfaces.why_down(port.name, name), (*peerings.get(name, ()),)
            if lacking := wanted.difference(subnet(peering.address).version for peering in own):
                why = why or f"has no IPv{min(lacking)} address on {name}"
            tags[port.name][tag] = Tagged(name, vrf, why, own)
    routers = {vrf: Router(s.asn, s.policy, s.advertises_hosts) for vrf, s in speakers.items()}
    hosted = frozenset(host_vrfs(topology, switch, interfaces, underlay).values())
    undeclared = hosted.difference(vrf.name for vrf in topology.vrfs.values())
    statics = (
        _static_routes(topology, config, interfaces) if is_managed else (frozenset[Span](),) * 2
    )
    return SwitchVrfs(tags, vnis_of(config), routers, undeclared.intersection(routers), *statics)


def _static_routes(
    topology: Topology, config: Config, interfaces: InterfaceMap
) -> tuple[frozenset[Span], frozenset[Span]]:
    """Returns `leaks_by` and `originates`."""
    rows = config.get("STATIC_ROUTE", {}).items()
    found = filter(None, (read_route(*row, interfaces) for row in rows))
    routes = [route for route in found if route.next_vrfs == {DEFAULT_VRF}]
    tenants = {vrf.name for vrf in topology.vrfs.values()}
    hops = {hop for route in routes if route.vrf in tenants for hop in route.hops}
    own = (own for name, own in interfaces.subnets.items() if hops and name not in interfaces.vrfs)
    known = AddressSet.of(span for spans in own for span in spans) | declared_by(topology).services
    keys = (key.split("|") for key in config.get("BGP_GLOBALS_AF_NETWORK", ()))
    named = {*spans_in(key[-1] for key in keys if key[0] == DEFAULT_VRF)}
    originates = named.intersection(route.prefix for route in routes if route.vrf == DEFAULT_VRF)
    return frozenset(hop for hop in hops if hop not in known), frozenset(originates)


def _peerings(
    config: Config, interfaces: InterfaceMap, speakers: dict[str, Speaker]
) -> dict[str, list[Peering]]:
    """Returns those of each interface in a VRF."""
    keys = (key.partition("|")[::2] for table in ROUTERS for key in config.get(table, ()))
    addressed = [(name, a) for name, a in keys if a and interfaces.vrfs.get(name) in speakers]
    subnets: dict[tuple[str, Span], dict[str, Session]] = {
        (interfaces.vrfs[name], span): {} for name, a in addressed for span in spans_in([a])
    }
    sizes = {(span.version, span.size) for _, span in subnets}
    for vrf, peer in (key.partition("|")[::2] for key in config.get("BGP_NEIGHBOR", ())):
        for at in spans_in([peer]) if vrf in speakers else ():
            for size in (size for version, size in sizes if version == at.version):
                home = Span(at.first & -size, at.first | size - 1)
                if (sessions := subnets.get((vrf, home))) is not None:
                    sessions[peer] = speakers[vrf].session(peer, required=True)
    return multimap(
        (name, Peering(address, subnets[interfaces.vrfs[name], span]))
        for name, address in addressed
        for span in spans_in([address])
    )
