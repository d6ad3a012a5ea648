"""A fabric's switches and the cables between them, as declared and not yet checked."""

from collections.abc import Hashable, ItemsView, Iterable, Iterator, Mapping, Sequence, ValuesView
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

from railwright.api.fabric import Fabric
from railwright.api.platform import HeadroomRow, PlatformPort, PlatformSpec
from railwright.api.scalars import Mode
from railwright.api.switch import Port, Switch, SwitchSpec
from railwright.configdb.config import natural
from railwright.topology.addresses import AddressSet, subnet
from railwright.topology.breakout import broken_out
from railwright.topology.chassis import System, by_chassis
from railwright.topology.headroom import headroom, long_headroom
from railwright.topology.longhaul import is_beyond_pfc
from railwright.topology.memo import Memo
from railwright.topology.spans import Sites


class PortId(NamedTuple):
    switch: str
    name: str

    def __str__(self) -> str:
        return f"{self.switch} {self.name}"


def in_order(ports: Iterable[PortId]) -> list[PortId]:
    return sorted(ports, key=_place_of)


@lru_cache(maxsize=1 << 14)
def _place_of(port: PortId) -> list[str | int]:
    return natural(str(port))


class SwitchPorts:
    """One Switch's ports, indexed. Nothing else goes into it, so no other edit outdates it."""

    def __init__(self, switch: str, spec: SwitchSpec) -> None:
        self.spec = spec
        self.by_name: dict[str, Port] = {}
        """Of a port that is listed twice, this has the first."""
        for port in spec.ports:
            self.by_name.setdefault(port.name, port)
        self.ids = {name: PortId(switch, name) for name in self.by_name}
        ports = self.by_name.values()
        self.hosts = [self.ids[port.name] for port in ports if port.peer.node]
        self.nodes = [node for port in ports if (node := port.peer.node)]
        """The node on each of `hosts`."""
        links = [port.peer.switch for port in ports if port.peer.switch]
        self.link_count = len(links)
        self.neighbours = tuple(dict.fromkeys(links))
        """The switches that its ports name, whether or not those agree."""
        others = (p.peer for p in spec.ports if p.peer.external or self.by_name[p.name] is not p)
        self.other_peers = tuple({peer.external or peer.node or peer.switch for peer in others})
        """Its external peers, and those of ports that are listed twice."""
        self.lossy = [self.ids[port.name] for port in ports if port.lossy]
        self.port_channels: dict[str, list[PortId]] = {}
        """The members of each port channel."""
        self.interfaces: dict[str, list[PortId]] = {}
        """The ports of each routed port channel, VLAN and sub-interface."""
        for port in ports:
            if port.port_channel:
                self.port_channels.setdefault(port.port_channel, []).append(self.ids[port.name])
            if port.port_channel or port.interface:
                self.interfaces.setdefault(port.routed_by, []).append(self.ids[port.name])

    @cached_property
    def host_subnets(self) -> AddressSet:
        return AddressSet.of(subnet(a) for p in self.hosts for a in self.by_name[p.name].addresses)


class FabricPorts(Mapping[PortId, Port]):
    """Every switch's ports as one mapping. It is a view, so that an edit copies none of them."""

    def __init__(self, switches: Mapping[str, SwitchPorts]) -> None:
        self._switches = switches.values()
        self._by_name = {name: ports.by_name for name, ports in switches.items()}

    def __getitem__(self, port: PortId) -> Port:
        return self._by_name[port[0]][port[1]]

    def __contains__(self, port: object) -> bool:
        return isinstance(port, tuple) and port[1] in self._by_name.get(port[0], ())

    def __iter__(self) -> Iterator[PortId]:
        return chain.from_iterable(ports.ids.values() for ports in self._switches)

    def __len__(self) -> int:
        return sum(map(len, self._by_name.values()))

    def values(self) -> ValuesView[Port]:
        return _Values(self)

    def items(self) -> ItemsView[PortId, Port]:
        return _Items(self)


# The inherited views would look up every key, which takes five times as long.
class _Values(ValuesView[Port]):
    _mapping: FabricPorts

    def __iter__(self) -> Iterator[Port]:
        return chain.from_iterable(map(dict.values, self._mapping._by_name.values()))


class _Items(ItemsView[PortId, Port]):
    _mapping: FabricPorts

    def __iter__(self) -> Iterator[tuple[PortId, Port]]:
        return zip(self._mapping, self._mapping.values(), strict=True)


class Cabling:
    """A fabric's switches as written, whether or not they agree with each other."""

    def __init__(
        self,
        fabric: Fabric,
        switches: Iterable[Switch],
        platforms: Mapping[str, PlatformSpec],
        last: "Cabling | None" = None,
    ) -> None:
        """It shares with `last` the indexes of the Switches that have the very same spec."""
        self.fabric = fabric
        self.switches = {switch.name: switch for switch in switches}
        self.platforms = platforms
        self.protected = AddressSet.of(map(subnet, fabric.spec.isolation.protected_prefixes))
        self.memo: Memo = last.memo if last else Memo()
        known = last.ports_on if last else {}
        self.ports_on: dict[str, SwitchPorts] = {}
        for name, switch in self.switches.items():
            is_known = name in known and known[name].spec is switch.spec
            self.ports_on[name] = known[name] if is_known else SwitchPorts(name, switch.spec)
        self.ports: Mapping[PortId, Port] = FabricPorts(self.ports_on)
        self._far_ends: dict[str, dict[str, PortId]] = {}
        """By switch and port."""
        self._pair(known, last._far_ends if last else {})
        self._headrooms: dict[tuple[object, ...], HeadroomRow | None] = {}
        """A cache by kind of port, of which a fabric has few."""
        self._kind_of_switch: dict[str, Hashable] = {}
        self._switch_kinds: dict[Hashable, Hashable] = {}
        """Each distinct value of `headroom_inputs`, so that it is stored once."""

    def _pair(self, known: Mapping[str, SwitchPorts], was: Mapping[str, dict[str, PortId]]) -> None:
        """Pairs the ports of each edited switch, and of each neighbour whose links changed."""
        outdated = {
            far for name in known.keys() - self.ports_on.keys() for far in known[name].neighbours
        }
        for name, ports in self.ports_on.items():
            is_known = known.get(name) is ports
            self._far_ends[name] = now = was[name] if is_known else self._paired(name)
            if known and not is_known:
                outdated.update(far.switch for _, far in now.items() ^ was.get(name, {}).items())
        for name in outdated & self.ports_on.keys():
            self._far_ends[name] = self._paired(name)

    def _paired(self, switch: str) -> dict[str, PortId]:
        far_ends = {}
        for name, port in self.ports_on[switch].by_name.items():
            peer = port.peer
            there = self.ports_on.get(peer.switch or "")
            if there and (far := there.by_name.get(peer.port or "")) and far is not port:
                back = far.peer
                if back.switch == switch and back.port == name:
                    far_ends[name] = there.ids[far.name]
        return far_ends

    @cached_property
    def planes(self) -> tuple[int, ...]:
        return tuple(sorted({switch.spec.plane for switch in self.switches.values()}))

    @cached_property
    def nodes(self) -> dict[str, list[PortId]]:
        """The ports that each node is cabled to."""
        hosts = [(ports.hosts, ports.nodes) for ports in self.ports_on.values() if ports.hosts]
        return self.memo.get(("nodes", self.planes), _by_node, hosts)

    @cached_property
    def one_sided(self) -> dict[PortId, PortId]:
        """The ports whose peer is a switch that does not name them, each with that peer."""
        return {
            ports.ids[name]: PortId(port.peer.switch, port.peer.port or "")
            for switch, ports in self.ports_on.items()
            if ports.link_count > len(self._far_ends[switch])
            for name, port in ports.by_name.items()
            if port.peer.switch and name not in self._far_ends[switch]
        }

    @cached_property
    def _variants(self) -> dict[tuple[str, int], PlatformSpec]:
        """The platforms in use, by hwsku and breakout."""
        used = {switch.spec.hardware for switch in self.switches.values()}
        known = self.platforms
        return {(sku, ways): broken_out(known[sku], ways) for sku, ways in used if sku in known}

    @cached_property
    def _platform_ports(self) -> dict[str, dict[str, PlatformPort]]:
        """Each switch's platform ports, by name."""
        kinds = {kind: {p.name: p for p in spec.ports} for kind, spec in self._variants.items()}
        return {name: kinds.get(s.spec.hardware, {}) for name, s in self.switches.items()}

    @cached_property
    def systems(self) -> dict[str, System]:
        """Each chassis, by name."""
        found = by_chassis(self.switches.values())
        return {name: System(members, self.platforms) for name, members in found.items()}

    @cached_property
    def sites(self) -> Sites:
        return Sites(self)

    @property
    def is_scale_up(self) -> bool:
        layout = self.fabric.spec.layout
        return layout is not None and layout.purpose == "ScaleUp"

    def mode_of(self, switch: str) -> Mode:
        fabric = self.fabric.spec.mode
        return fabric if fabric == "Observe" else self.switches[switch].spec.mode or fabric

    def platform(self, switch: str) -> PlatformSpec | None:
        """Returns the switch's platform, with its breakout applied."""
        return self._variants.get(self.switches[switch].spec.hardware)

    def platform_port(self, port: PortId) -> PlatformPort | None:
        return self._platform_ports[port.switch].get(port.name)

    def speed(self, port: PortId) -> int | None:
        switch, name = port
        default = self._platform_ports[switch].get(name)
        declared = self.ports_on[switch].by_name[name].speed_gbps
        return declared or (default.speed_gbps if default else None)

    def far_end(self, port: PortId) -> PortId | None:
        """Returns the other end of a link between switches, if each end names the other."""
        ends = self._far_ends.get(port.switch)
        return ends.get(port.name) if ends else None

    def links_of(self, switch: str) -> list[tuple[Port, PortId]]:
        """Returns each of a switch's ports that has a far end, with that end."""
        ports, ends = self.switches[switch].spec.ports, self._far_ends[switch]
        return [(port, ends[port.name]) for port in ports if port.name in ends]

    def ports_with(self, port: PortId) -> Sequence[PortId]:
        """Returns the ports that share its interface, itself included, in the Switch's order."""
        own = self.ports_on.get(port.switch)
        spec = own.by_name.get(port.name) if own and own.interfaces else None
        return own.interfaces.get(spec.routed_by, (port,)) if own and spec else (port,)

    def whole_interfaces(self, ports: Iterable[PortId]) -> set[PortId]:
        """Returns the ports, and every other that shares an interface with one of them."""
        found = set(ports)
        if not self.has_shared_interfaces:
            return found
        return found.union(*{own[0]: own for own in map(self.ports_with, found)}.values())

    @cached_property
    def has_shared_interfaces(self) -> bool:
        return any(own.interfaces for own in self.ports_on.values())

    def cable_meters(self, port: PortId) -> float:
        """Returns the longer of the two ends' lengths, since too little headroom drops packets."""
        switch, name = port
        meters = self.ports_on[switch].by_name[name].cable_meters
        if far := self._far_ends[switch].get(name):
            return max(meters, self.ports_on[far.switch].by_name[far.name].cable_meters)
        return meters

    def headroom_inputs(self, switch: str) -> Hashable:
        """Returns a value that is equal for switches whose ports have the same `headroom`."""
        if switch not in self._kind_of_switch:
            kind = self._headroom_inputs(switch)
            self._kind_of_switch[switch] = self._switch_kinds.setdefault(kind, kind)
        return self._kind_of_switch[switch]

    def _headroom_inputs(self, switch: str) -> Hashable:
        own, ends, others = self.ports_on[switch], self._far_ends[switch], self.ports_on
        ports, ids = own.by_name.values(), own.ids.values()
        return (
            tuple([others[name].by_name[port].cable_meters for name, port in ends.values()]),
            tuple([port.cable_meters for port in ports]),
            tuple([port.speed_gbps for port in ports]),
            tuple(own.by_name),
            tuple(ends),
            tuple(p.name for p in ids if p in self.long_links) if self.long_links else (),
            tuple(p.name for p in ids if p in self.lossy_ports) if self.lossy_ports else (),
            own.spec.hardware,
        )

    @cached_property
    def long_links(self) -> dict[PortId, PortId]:
        """The far end of each port whose link joins two sites."""
        sites = {name: s.spec.site for name, s in self.switches.items() if s.spec.site}
        if len({*sites.values()}) < 2:
            return {}
        return {
            self.ports_on[switch].ids[name]: far
            for switch, here in sites.items()
            if {*map(sites.get, self.ports_on[switch].neighbours)} - {here, None}
            for name, far in self._far_ends[switch].items()
            if sites.get(far.switch, here) != here
        }

    def is_long(self, port: PortId) -> bool:
        return port in self.long_links

    @cached_property
    def lossy_ports(self) -> set[PortId]:
        """Both ends of each link that either end declares lossy, or that is too long for PFC."""
        ends = [port for ports in self.ports_on.values() for port in ports.lossy]
        for port in self.long_links:
            platform = self.platform(port.switch)
            if platform and is_beyond_pfc(platform, self.cable_meters(port)):
                ends.append(port)
        return {end for port in ends if (far := self.far_end(port)) for end in (port, far)}

    def is_lossy(self, port: PortId) -> bool:
        """Whether its link runs without PFC, whatever the classes say."""
        return port in self.lossy_ports

    def headroom(self, port: PortId, *, shared: bool = False) -> HeadroomRow | None:
        """Returns the port's headroom, or None if it is lossy or its platform has none for it."""
        platform, hardware = self.platform(port.switch), self.platform_port(port)
        speed = self.speed(port)
        if not (platform and hardware and speed) or self.is_lossy(port):
            return None
        lanes, meters = len(hardware.lanes), self.cable_meters(port)
        rule = long_headroom if self.is_long(port) else headroom
        kind = self.switches[port.switch].spec.hardware, speed, lanes, meters, rule, shared
        if kind not in self._headrooms:
            self._headrooms[kind] = rule(platform.buffers, speed, lanes, meters, shared=shared)
        return self._headrooms[kind]


def _by_node(switches: list[tuple[list[PortId], list[str]]]) -> dict[str, list[PortId]]:
    nodes: dict[str, list[PortId]] = {}
    for ports, names in switches:
        for port, node in zip(ports, names, strict=True):
            nodes.setdefault(node, []).append(port)
    return nodes
