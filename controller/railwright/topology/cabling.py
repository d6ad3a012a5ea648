"""A fabric's switches and the cables between them, as declared and not yet checked."""

from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

from railwright.api.fabric import Fabric
from railwright.api.platform import HeadroomRow, PlatformPort, PlatformSpec
from railwright.api.scalars import Mode
from railwright.api.switch import Port, Switch
from railwright.configdb.config import natural
from railwright.topology.addresses import AddressSet, subnet
from railwright.topology.breakout import broken_out
from railwright.topology.chassis import System, by_chassis
from railwright.topology.headroom import headroom, long_headroom
from railwright.topology.longhaul import is_beyond_pfc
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


class Cabling:
    """A fabric's switches as written, whether or not they agree with each other."""

    def __init__(
        self, fabric: Fabric, switches: Iterable[Switch], platforms: Mapping[str, PlatformSpec]
    ) -> None:
        self.fabric = fabric
        self.switches = {switch.name: switch for switch in switches}
        self.ports: dict[PortId, Port] = {}
        for switch in self.switches.values():
            for port in switch.spec.ports:
                self.ports.setdefault(PortId(switch.name, port.name), port)
        self._far_ends = _paired(self.ports)
        self.protected = AddressSet.of(map(subnet, fabric.spec.isolation.protected_prefixes))
        self.platforms = platforms
        self._headrooms: dict[tuple[object, ...], HeadroomRow | None] = {}
        """A cache by kind of port, of which a fabric has few."""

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
        default = self.platform_port(port)
        return self.ports[port].speed_gbps or (default.speed_gbps if default else None)

    def far_end(self, port: PortId) -> PortId | None:
        """Returns the other end of a link between switches, if each end names the other."""
        return self._far_ends.get(port)

    def links_of(self, switch: str) -> list[tuple[Port, PortId]]:
        """Returns each of a switch's ports that has a far end, with that end."""
        ports = self.switches[switch].spec.ports
        return [(port, far) for port in ports if (far := self.far_end(PortId(switch, port.name)))]

    def cable_meters(self, port: PortId) -> float:
        """Returns the longer of the two ends' lengths, since too little headroom drops packets."""
        far = self._far_ends.get(port, port)
        return max(self.ports[port].cable_meters, self.ports[far].cable_meters)

    @cached_property
    def long_links(self) -> dict[PortId, PortId]:
        """The far end of each port whose link joins two sites."""
        sites = {name: s.spec.site for name, s in self.switches.items() if s.spec.site}
        leaving = (
            port
            for port, spec in (self.ports.items() if sites else ())
            if (here := sites.get(port.switch)) and sites.get(spec.peer.switch or "", here) != here
        )
        return {port: far for port in leaving if (far := self.far_end(port))}

    def is_long(self, port: PortId) -> bool:
        return port in self.long_links

    @cached_property
    def lossy_ports(self) -> set[PortId]:
        """Both ends of each link that either end declares lossy, or that is too long for PFC."""
        ends = [port for port, spec in self.ports.items() if spec.lossy]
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


def _paired(ports: Mapping[PortId, Port]) -> dict[PortId, PortId]:
    far_ends: dict[PortId, PortId] = {}
    waiting: dict[object, PortId] = {}
    for port, spec in ports.items():
        if (named := (spec.peer.switch, spec.peer.port))[0]:
            if far := waiting.pop((named, port), None):
                far_ends[port], far_ends[far] = far, port
            else:
                waiting[port, named] = port
    return far_ends
