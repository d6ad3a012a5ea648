"""Reads what carries a switch's VRFs to other switches: tagged interfaces on links, and VNIs."""

from typing import NamedTuple

from railwright.common.grouping import multimap
from railwright.configdb.config import Config
from railwright.topology.addresses import Span, spans_in
from railwright.topology.topology import Topology
from railwright.verify.model.bgp import Policy, Session, Speaker
from railwright.verify.model.interfaces import (
    ROUTERS,
    InterfaceMap,
    host_vrfs,
    underlay_vrfs,
    vnis_of,
)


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
        for tag, name in interfaces.by_tag(interfaces.link_of(port.name)).items():
            is_shared = interfaces.entry(name) is None or interfaces.vrf_of(name) in underlay
            vrf = "" if is_shared else interfaces.vrf_of(name)
            why = interfaces.why_down(port.name, name)
            tags[port.name][tag] = Tagged(name, vrf, why, (*peerings.get(name, ()),))
    routers = {vrf: Router(s.asn, s.policy, s.advertises_hosts) for vrf, s in speakers.items()}
    hosted = frozenset(host_vrfs(topology, switch, interfaces, underlay).values())
    undeclared = hosted.difference(vrf.name for vrf in topology.vrfs.values())
    return SwitchVrfs(tags, vnis_of(config), routers, undeclared.intersection(routers))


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
