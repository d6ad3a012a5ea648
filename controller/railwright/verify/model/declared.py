"""The address and packet sets that a fabric's resources imply, computed once per topology."""

from functools import cached_property
from weakref import WeakKeyDictionary

from railwright.topology.addresses import AddressSet, Span, host_part, subnet
from railwright.topology.topology import Topology
from railwright.verify.model import traffic
from railwright.verify.model.packets import Packets, sent_from, sent_to


class Declared:
    def __init__(self, topology: Topology) -> None:
        isolation, ports = topology.fabric.spec.isolation, topology.ports.values()
        subnets = [subnet(text) for port in ports if port.peer.node for text in port.addresses]
        self.subnets = AddressSet.of(subnets)
        self.hosts = topology.in_use
        """Every address at which a host is reached."""
        self._widest = {
            v: max((span.size for span in subnets if span.version == v), default=0) for v in (4, 6)
        }
        self.services = AddressSet.of(subnet(p) for s in isolation.services for p in s.prefixes)
        external = (subnet(text) for port in ports if port.peer.external for text in port.addresses)
        self.attached = [span for span in external if self.services.overlaps(span)]
        """The subnets of ports that are cabled directly to a service."""
        self.loopbacks = {
            subnet(host_part(address)): name
            for name, switch in topology.switches.items()
            for address in switch.spec.loopbacks
        }
        self.allowed = traffic.allowed(isolation.allow or ()) & sent_to(topology.protected)
        encapsulated = traffic.ENCAPSULATED
        if self.allowed & traffic.VXLAN:
            encapsulated -= traffic.VXLAN
        self.tunnels = encapsulated | traffic.IPV6_EXTENSIONS
        self.open_to_all = (self.allowed - self.tunnels) | traffic.FIRST_HOP
        """What any host port may send, even without an owner."""

    def outranks_a_host(self, prefix: Span) -> bool:
        """Whether a route to `prefix` may be as specific as the route to some host's subnet."""
        return prefix.size <= self._widest[prefix.version] and self.hosts.overlaps(prefix)

    def outranks_a_service(self, prefix: Span) -> bool:
        is_inside = any(s.overlaps(prefix) and prefix.size <= s.size for s in self.attached)
        return is_inside and self.services.overlaps(prefix)

    def outranks_a_port(self, prefix: Span) -> bool:
        return self.outranks_a_host(prefix) or self.outranks_a_service(prefix)

    @cached_property
    def in_transit(self) -> Packets:
        """What a link must carry. Routes are not known here, so that is every job's traffic."""
        out = sent_to(self.hosts | self.services, sent_from(self.hosts))
        return traffic.JOB & (out | sent_to(self.hosts, sent_from(self.services)))


_declared: WeakKeyDictionary[Topology, Declared] = WeakKeyDictionary()


def declared_by(topology: Topology) -> Declared:
    if topology not in _declared:
        _declared[topology] = Declared(topology)
    return _declared[topology]
