"""The fabric as a graph of forwarding nodes, and of the links that routes can use."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from railwright.api.layout import Role
from railwright.common.grouping import multimap
from railwright.configdb.config import Config, natural, whole
from railwright.topology.addresses import host_part, subnet
from railwright.topology.cabling import PortId
from railwright.topology.redundancy import TIERS
from railwright.topology.topology import Group, Topology
from railwright.verify.model.bgp import Policy, Speaker
from railwright.verify.model.declared import declared_by
from railwright.verify.model.treatment import Treatments


class Bundle(NamedTuple):
    """The parallel links between two nodes. ECMP treats each as a separate next hop."""

    speeds: tuple[int, ...]
    paused: frozenset[str]
    """The priorities that are lossless on any of them."""


@dataclass(eq=False)
class Node:
    """A switch, or all the ASICs of a chassis."""

    name: str
    role: Role
    plane: int = 0
    asn: int | None = None
    policy: Policy = field(default_factory=Policy)
    switches: list[str] = field(default_factory=list)
    groups: Counter[Group] = field(default_factory=Counter)
    """The number of host ports in each group. Hosts communicate only within a group."""
    has_services: bool = False
    """Whether it has a service, or is a leaf with external peers. Any host may reach those."""
    links: dict["Node", Bundle] = field(default_factory=dict, repr=False)

    @property
    def tier(self) -> int:
        return TIERS.index(self.role)


class Link(NamedTuple):
    near: PortId
    far: PortId
    gbps: int
    is_read: bool
    """Whether both switches are in service, so that their configurations were read."""
    blocked_by: tuple[PortId, str] | None
    """The end that keeps routes off the link, and why."""


class Network:
    def __init__(
        self, topology: Topology, configs: Mapping[str, Config], treatments: Treatments
    ) -> None:
        self.topology, self.configs = topology, configs
        self.is_managed = topology.fabric.spec.underlay == "Managed"
        self.speakers = {name: Speaker(c, self._family(name)) for name, c in configs.items()}
        self.node_of: dict[str, Node] = {}
        self.nodes = self._nodes()
        self.links = [*self._links()]
        self.unused = {link: link.blocked_by for link in self.links if link.blocked_by}
        self._join(treatments)

    def gbps(self, port: PortId) -> int:
        entry = self.configs.get(port.switch, {}).get("PORT", {}).get(port.name, {})
        return (whole(entry.get("speed")) or 0) // 1000 or self.topology.speed(port) or 0

    def carries(self, link: Link) -> bool:
        return link.is_read and not link.blocked_by

    def ends(self, link: Link) -> tuple[Node, Node]:
        return self.node_of[link.near.switch], self.node_of[link.far.switch]

    def ports(self, node: Node, toward: Collection[Node]) -> tuple[str, tuple[str, ...]]:
        """Returns the node's first switch that is cabled to any of `toward`, and those ports."""
        for switch in node.switches:
            ports = self.topology.switches[switch].spec.ports
            if names := [p.name for p in ports if self.node_of.get(p.peer.switch or "") in toward]:
                return switch, tuple(sorted(names, key=natural))
        return node.switches[0], ()

    def _family(self, switch: str) -> str:
        links = (port for port in self.topology.switches[switch].spec.ports if port.peer.switch)
        return "ipv6" if ":" in _peering(next((port.addresses for port in links), [])) else "ipv4"

    def _nodes(self) -> list[Node]:
        nodes: dict[tuple[bool, str], Node] = {}
        attached = declared_by(self.topology).attached
        for name, speaker in self.speakers.items():
            spec = self.topology.switches[name].spec
            key = bool(spec.chassis), spec.chassis.name if spec.chassis else name
            fresh = Node(key[1], spec.role, spec.plane, speaker.asn, speaker.policy)
            node = nodes.setdefault(key, fresh)
            if spec.chassis:
                _add_asic(node, fresh, sum(bool(port.peer.switch) for port in spec.ports))
            elif spec.state == "Maintenance" and node.policy.transit == "Full":
                node.policy = node.policy._replace(transit="LastResort")
            node.switches.append(name)
            external = [port for port in spec.ports if port.peer.external]
            serves = any(subnet(a) in attached for port in external for a in port.addresses)
            node.has_services |= serves or (spec.role == "Leaf" and bool(external))
            self.node_of[name] = node
        for port, host in self.topology.hosts.items():
            if port.switch in self.node_of:
                self.node_of[port.switch].groups[host.group] += 1
        return [*nodes.values()]

    def _links(self) -> Iterator[Link]:
        for port, spec in self.topology.ports.items():
            is_first = (peer := spec.peer.switch) and port < (peer, spec.peer.port or "")
            if is_first and (far := self.topology.far_end(port)):
                is_read = port.switch in self.configs and far.switch in self.configs
                block = (self._blocker(port, far) or self._blocker(far, port)) if is_read else None
                # A speed mismatch is reported separately, and should cause no further finding.
                gbps = self.gbps(port)
                gbps = gbps if gbps == self.gbps(far) else self.topology.speed(port) or gbps
                yield Link(port, far, gbps, is_read, block)

    def _blocker(self, port: PortId, far: PortId) -> tuple[PortId, str] | None:
        config, ports = self.configs[port.switch], self.topology.ports
        if config.get("PORT", {}).get(port.name, {}).get("admin_status") != "up":
            return port, "is shut"
        interfaces, theirs = config.get("INTERFACE", {}), ports[far].addresses
        if self.is_managed:
            for own in ports[port].addresses or [""]:
                if port.name not in interfaces or f"{port.name}|{own}" not in interfaces:
                    return port, f"lacks the address {own}"
            if (vrf := interfaces[port.name].get("vrf_name", "default")) != "default":
                return port, f"is in the VRF {vrf}, away from its BGP session"
        speaker, asn = self.speakers[port.switch], self.speakers[far.switch].asn
        for address in (theirs if self.is_managed else ()) or [_peering(theirs)]:
            if why := speaker.why_no_session(host_part(address), asn, required=self.is_managed):
                return port, why
        return None

    def _join(self, treatments: Treatments) -> None:
        @cache
        def widened(bundle: Bundle, gbps: int, here: frozenset[str], far: frozenset[str]) -> Bundle:
            return Bundle(tuple(sorted((*bundle.speeds, gbps))), bundle.paused | here & far)

        empty = Bundle((), frozenset())
        for link in filter(self.carries, self.links):
            near, far = self.ends(link)
            if near is not far:
                paused = treatments.of(link.near).paused, treatments.of(link.far).paused
                bundle = widened(near.links.get(far, empty), link.gbps, *paused)
                near.links[far] = far.links[near] = bundle
        forget_internal_as(self.nodes)


def forget_internal_as(nodes: list[Node]) -> None:
    """Clears the AS of neighbours that share one, since iBGP is not modelled."""
    for node in [n for n in nodes if any(far.asn == n.asn for far in n.links)]:
        node.asn = None


def _add_asic(chassis: Node, asic: Node, links: int) -> None:
    """Merges an ASIC's policy. Each runs its own BGP, whose path limit covers only its links."""
    own, before = asic.policy, chassis.policy if chassis.switches else Policy()
    limits = [before.most_paths, own.most_paths if links > (own.most_paths or 0) else None]
    chassis.asn = chassis.asn or asic.asn
    chassis.policy = Policy(
        min(filter(None, limits), default=None),
        before.mixes_neighbours and (own.mixes_neighbours or not links),
        before.accepts_own_as or own.accepts_own_as,
    )


def _peering(addresses: list[str]) -> str:
    """Returns the address whose session represents the link, preferring IPv4."""
    return min(addresses, key=lambda address: ":" in address, default="")


def islands(nodes: list[Node], extra: Collection[tuple[Node, Node]] = ()) -> dict[Node, Node]:
    """Maps each node to the first node of its connected component, counting `extra` links."""
    more = multimap(pair for ends in extra for pair in (ends, ends[::-1]))
    first: dict[Node, Node] = {}
    for start in nodes:
        frontier = [] if start in first else [start]
        first.setdefault(start, start)
        for node in frontier:
            fresh = {far: start for far in (*node.links, *more.get(node, ())) if far not in first}
            first |= fresh
            frontier += fresh
    return first
