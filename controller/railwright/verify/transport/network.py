"""The fabric as a graph of forwarding nodes, and of the links that routes can use."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from railwright.api.layout import Role
from railwright.common.grouping import multimap
from railwright.configdb.config import natural
from railwright.topology.addresses import subnet
from railwright.topology.cabling import PortId
from railwright.topology.redundancy import TIERS
from railwright.topology.topology import Group, Topology
from railwright.verify.model.bgp import Policy
from railwright.verify.model.declared import declared_by
from railwright.verify.model.treatment import Treatment
from railwright.verify.transport.switch_links import (
    LinkEnd,
    Settings,
    SwitchLinks,
    peer_addresses,
)


class Bundle(NamedTuple):
    """The parallel links between two nodes. To ECMP each is a next hop, as is a port channel."""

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
    settings: tuple[Settings, Settings] | None
    """None unless both switches are in service, so that their configurations were read."""
    blocked_by: tuple[PortId, str] | None
    """The end that keeps routes off the link, and why."""


class Network:
    def __init__(
        self, topology: Topology, switches: Mapping[str, SwitchLinks], vrf: str = ""
    ) -> None:
        """With a `vrf`, it is the graph that carries that tenant's VRF, which has no services."""
        self.topology, self.switches, self.vrf = topology, switches, vrf
        self.is_managed = topology.fabric.spec.underlay == "Managed"
        self.node_of: dict[str, Node] = {}
        self.nodes = self._nodes()
        self.links = [*self._links()]
        self.unused = {link: link.blocked_by for link in self.links if link.blocked_by}
        self._join()

    def ends(self, link: Link) -> tuple[Node, Node]:
        return self.node_of[link.near.switch], self.node_of[link.far.switch]

    def ports(self, node: Node, toward: Collection[Node]) -> tuple[str, tuple[str, ...]]:
        """Returns the node's first switch that is cabled to any of `toward`, and those ports."""
        for switch in node.switches:
            ports = self.topology.switches[switch].spec.ports
            if names := [p.name for p in ports if self.node_of.get(p.peer.switch or "") in toward]:
                return switch, tuple(sorted(names, key=natural))
        return node.switches[0], ()

    def _nodes(self) -> list[Node]:
        nodes: dict[tuple[bool, str], Node] = {}
        attached, hosts = declared_by(self.topology).attached, self.topology.hosts
        for name, read in self.switches.items():
            spec = self.topology.switches[name].spec
            key = bool(spec.chassis), spec.chassis.name if spec.chassis else name
            fresh = Node(key[1], spec.role, spec.plane, read.asn, read.policy)
            node = nodes.setdefault(key, fresh)
            if spec.chassis:
                _add_asic(node, fresh, sum(bool(port.peer.switch) for port in spec.ports))
            elif spec.state == "Maintenance" and node.policy.transit == "Full":
                node.policy = node.policy._replace(transit="LastResort")
            node.switches.append(name)
            ports = spec.ports if self.topology.ports_on[name].other_peers and not self.vrf else ()
            external = [port for port in ports if port.peer.external]
            serves = any(subnet(a) in attached for port in external for a in port.addresses)
            node.has_services |= serves or (spec.role == "Leaf" and bool(external))
            self.node_of[name] = node
            node.groups.update(hosts[port].group for port in self.topology.host_ports(name))
        return [*nodes.values()]

    def _links(self) -> Iterator[Link]:
        topology, switches = self.topology, self.switches
        pairs: dict[tuple[Settings, Settings], tuple[Settings, Settings]] = {}
        for port in topology.ports:
            if not (far := topology.far_end(port)) or far <= port:
                continue
            here, there = switches.get(port.switch), switches.get(far.switch)
            if not (here and there):
                yield Link(port, far, self._speed_of_unread(port, far), None, None)
                continue
            ours, theirs = here.ends[port.name], there.ends[far.name]
            block = self._blocker(port, ours, far, here.asn, there.asn)
            block = block or self._blocker(far, theirs, port, there.asn, here.asn)
            if not block and bool(ours.channel) != bool(theirs.channel):
                block = (far if ours.channel else port), "is in no port channel, unlike its far end"
            # A speed mismatch is reported separately, and should cause no further finding.
            gbps = ours.gbps if ours.gbps == theirs.gbps else topology.speed(port) or ours.gbps
            settings = ours.settings, theirs.settings
            yield Link(port, far, gbps, pairs.setdefault(settings, settings), block)

    def _speed_of_unread(self, near: PortId, far: PortId) -> int:
        def speed(port: PortId) -> int:
            read = self.switches.get(port.switch)
            return read.ends[port.name].gbps if read else self.topology.speed(port) or 0

        gbps = speed(near)
        return gbps if gbps == speed(far) else self.topology.speed(near) or gbps

    def _blocker(
        self, port: PortId, end: LinkEnd, far: PortId, own_as: int | None, peer_as: int | None
    ) -> tuple[PortId, str] | None:
        if end.why_unrouted:
            return port, end.why_unrouted
        for session in end.sessions:
            if why := session.why_no_routes(own_as, peer_as):
                addresses = end.peers or peer_addresses(
                    self.topology, far, is_managed=self.is_managed
                )
                return port, why.format(address=addresses[end.sessions.index(session)])
        return None

    def _next_hops(self) -> Iterator[Link]:
        """Yields the links in use. The members of a port channel count as one, of their speed."""
        channels: dict[tuple[str, str, str], Link] = {}
        for link in self.links:
            if link.blocked_by or not link.settings:
                continue
            switch, name = link.near
            if not (channel := self.switches[switch].ends[name].channel):
                yield link
            elif (
                first := channels.setdefault(key := (switch, channel, link.far.switch), link)
            ) is not link:
                channels[key] = first._replace(gbps=first.gbps + link.gbps)
        yield from channels.values()

    def _join(self) -> None:
        @cache
        def widened(bundle: Bundle, gbps: int, here: Treatment, there: Treatment) -> Bundle:
            speeds = tuple(sorted((*bundle.speeds, gbps)))
            return Bundle(speeds, bundle.paused | here.paused & there.paused)

        empty, node_of = Bundle((), frozenset()), self.node_of
        for port, far_port, gbps, settings, _ in self._next_hops():
            if settings:
                near, far = node_of[port.switch], node_of[far_port.switch]
                if near is not far:
                    ours, theirs = settings
                    bundle = near.links.get(far, empty)
                    bundle = widened(bundle, gbps, ours.treatment, theirs.treatment)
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
