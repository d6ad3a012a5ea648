"""The address and packet sets that a fabric's resources imply, computed once per topology."""

from bisect import bisect_left
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

from railwright.api.isolation import Isolation
from railwright.topology.addresses import AddressSet, Span, host_part, subnet
from railwright.topology.cabling import SwitchPorts
from railwright.topology.topology import Topology
from railwright.verify.model import traffic
from railwright.verify.model.packets import Packets, sent_from, sent_to


class _OfSwitch(NamedTuple):
    hosts: AddressSet
    sizes: set[tuple[int, int]]
    """The IP versions and sizes of its hosts' subnets."""
    external: list[Span]
    loopbacks: list[Span]


class Declared:
    def __init__(
        self,
        isolation: Isolation,
        protected: AddressSet,
        in_use: AddressSet,
        switches: Mapping[str, _OfSwitch],
    ) -> None:
        self.inputs = isolation, protected, in_use, switches
        self.subnets = AddressSet.union(own.hosts for own in switches.values())
        self.hosts = in_use
        """Every address at which a host is reached."""
        sizes = sorted({size for own in switches.values() for size in own.sizes})
        self._widest = {4: 0, 6: 0} | dict(sizes)
        self._least_sizes: dict[int, int] = {}
        self.versions = {version for version, _ in sizes}
        """The IP versions that hosts use."""
        self.services = AddressSet.of(subnet(p) for s in isolation.services for p in s.prefixes)
        external = (span for own in switches.values() for span in own.external)
        self.attached = [span for span in external if self.services.overlaps(span)]
        """The subnets of ports that are cabled directly to a service."""
        self.loopbacks = {span: name for name, own in switches.items() for span in own.loopbacks}
        self.allowed = traffic.allowed(isolation.allow or ()) & sent_to(protected)
        encapsulated = traffic.ENCAPSULATED
        if self.allowed & traffic.VXLAN:
            encapsulated -= traffic.VXLAN
        self.tunnels = encapsulated | traffic.IPV6_EXTENSIONS
        self.open_to_all = (self.allowed - self.tunnels) | traffic.FIRST_HOP
        """What any host port may send, even without an owner."""

    def distinct_offsets(self, version: int) -> int:
        """Returns the least size of prefix in which no two host subnets have the same offset."""
        if version not in self._least_sizes:
            spans = [prefix for prefix in self.subnets.prefixes() if prefix.version == version]
            total = sum(span.size for span in spans)

            def fits(bits: int) -> bool:
                moved = AddressSet.of(span.moved_into(Span(0, 2**bits - 1)) for span in spans)
                return total <= 2**bits and sum(span.size for span in moved.spans) == total

            self._least_sizes[version] = 2 ** bisect_left(range(129), True, key=fits)
        return self._least_sizes[version]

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
_of_switches: WeakKeyDictionary[SwitchPorts, _OfSwitch] = WeakKeyDictionary()


def declared_by(topology: Topology) -> Declared:
    """It covers every plane, and is worked out again only if an edit changes its inputs."""
    if topology not in _declared:
        whole = topology.whole
        switches = {name: _of_switch(ports) for name, ports in whole.ports_on.items()}
        inputs = whole.fabric.spec.isolation, whole.protected, whole.in_use, switches
        _declared[topology] = whole.memo.get("declared", Declared, *inputs)
    return _declared[topology]


def _of_switch(switch: SwitchPorts) -> _OfSwitch:
    if switch not in _of_switches:
        hosts = (text for port in switch.hosts for text in switch.by_name[port.name].addresses)
        kinds = {(":" in text, text.partition("/")[2]): text for text in hosts}
        ports = switch.by_name.values() if switch.other_peers else ()
        _of_switches[switch] = _OfSwitch(
            switch.host_subnets,
            {(span.version, span.size) for span in map(subnet, kinds.values())},
            [subnet(text) for port in ports if port.peer.external for text in port.addresses],
            [subnet(host_part(address)) for address in switch.spec.loopbacks],
        )
    return _of_switches[switch]
