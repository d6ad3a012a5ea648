"""A fabric's cables as arrays, regardless of the state of its switches."""

import copy
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from railwright.api.switch import SwitchSpec
from railwright.common.grouping import group_by
from railwright.configdb.config import natural
from railwright.predict.collectives import PAYLOAD_SHARE
from railwright.topology.cabling import PortId
from railwright.topology.redundancy import TIERS
from railwright.topology.topology import Topology

Ints = NDArray[np.intp]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
TierPairs = frozenset[tuple[int, int]]


class Lane(NamedTuple):
    plane: int
    rail: int


class Box(NamedTuple):
    """A switch, or a chassis, whose scheduled fabric neither blocks nor hashes."""

    name: str
    switches: list[str]
    spec: SwitchSpec


class Wiring:
    """Cable `c` is two directed links: `2c` leaves its first port, and `2c + 1` comes back.

    Cables to NICs and external peers come first, and both their ends count as the switch's.
    """

    def __init__(self, topology: Topology) -> None:
        self.topology = topology
        self.boxes, self.box_of = _boxes(topology)
        self.tier = np.array([TIERS.index(box.spec.role) for box in self.boxes], np.intp)
        self.switch_numbers = {name: number for number, name in enumerate(topology.switches)}
        outer = [port for port, spec in topology.ports.items() if not spec.peer.switch]
        self.end_of = {port: cable for cable, port in enumerate(outer)}
        """The cable of each port that has a NIC or an external peer."""
        self.externals = [c for c, port in enumerate(outer) if topology.ports[port].peer.external]
        self.ports = [port for port in outer for _ in range(2)]
        """By link, the port that sends on it, or else the one that a peer sends to."""
        for port, spec in topology.ports.items():
            is_first = (peer := spec.peer.switch) and port < (peer, spec.peer.port or "")
            if is_first and (far := topology.far_end(port)):
                self.ports += port, far
        self.switch = np.array([self.switch_numbers[p.switch] for p in self.ports], np.intp)
        self.tail = np.array([*self.box_of.values()], np.intp)[self.switch]
        self.head = self.tail[self.back]
        self.gbps = np.repeat([float(topology.speed(port) or 0) for port in self.ports[::2]], 2)
        self.channel = _channels(topology, self.ports)
        """By link, a number that the members of one port channel share, or -1."""
        self.meters = np.zeros(len(self.ports))
        """The length of each link between sites. Other links are too short to matter."""
        for link, port in enumerate(self.ports if topology.long_links else ()):
            if topology.is_long(port):
                self.meters[link] = topology.cable_meters(port)

    def __len__(self) -> int:
        return len(self.ports)

    @property
    def back(self) -> Ints:
        return np.arange(len(self)) ^ 1

    def is_end(self, link: int) -> bool:
        return link < 2 * len(self.end_of)

    def capacity(self, links: Ints) -> Floats:
        return np.asarray(self.gbps[links] * PAYLOAD_SHARE)

    def leaves(self, cables: Ints) -> Ints:
        return self.tail[2 * cables]

    def cable_of(self, port: PortId) -> int:
        return self.ports.index(port) // 2

    def peer(self, link: int) -> str:
        """Describes the link's direction and its other end."""
        peer = self.topology.ports[self.ports[link]].peer
        name = peer.external or f"{peer.node or peer.switch} {peer.nic or peer.port}"
        return f"{'from' if self.is_end(link) and link % 2 else 'to'} {name}"

    @cached_property
    def bonds(self) -> dict[int, list[int]]:
        """For each cable of a port channel to a host, all that channel's cables."""
        cables = np.flatnonzero(self.channel[: 2 * len(self.end_of) : 2] >= 0).tolist()
        members = group_by(cables, lambda cable: int(self.channel[2 * cable]))
        return {cable: mates for mates in members.values() for cable in mates}

    def nics(self, cables: Iterable[int]) -> list[int]:
        """Keeps the first of these cables from each port channel, which NCCL sees as one NIC."""
        if not self.bonds:
            return [*cables]
        first: dict[int, int] = {}
        for cable in cables:
            first.setdefault(self.bonds.get(cable, [cable])[0], cable)
        return [*first.values()]

    @cached_property
    def lanes(self) -> dict[int, Lane]:
        """Each host cable's plane and rail. NICs without a rail are numbered in name order."""
        ports, lanes = self.topology.ports, {}
        for cabled in self.topology.nodes.values():
            if any(ports[port].peer.rail is None for port in cabled):
                cabled = sorted(cabled, key=lambda port: natural(ports[port].peer.nic or ""))
            seen = Counter[int]()
            for cable in self.nics(self.end_of[port] for port in cabled):
                port = self.ports[2 * cable]
                plane, rail = self.topology.switches[port.switch].spec.plane, ports[port].peer.rail
                for member in self.bonds.get(cable, (cable,)):
                    lanes[member] = Lane(plane, seen[plane] if rail is None else rail)
                seen[plane] += 1
        return lanes

    @cached_property
    def adjacent(self) -> Flags:
        linked = np.zeros((len(self.boxes),) * 2, bool)
        linked[self.tail, self.head] = self.tail != self.head
        return linked

    def tiers_of(self, link: int) -> tuple[int, int]:
        low, high = sorted(self.tier[[self.tail[link], self.head[link]]].tolist())
        return low, high

    def doubled(self, tiers: TierPairs) -> "Wiring":
        """Returns a copy with the cables between these tiers doubled. Links keep their numbers."""
        near, far = self.tier[self.tail], self.tier[self.head]
        chosen = np.zeros((len(TIERS),) * 2, bool)
        for low, high in tiers:
            chosen[low, high] = chosen[high, low] = True
        between = chosen[near, far]
        links = np.r_[np.arange(len(self)), np.flatnonzero(between & (self.tail != self.head))]
        other = copy.copy(self)
        other.ports = [self.ports[link] for link in links.tolist()]
        other.switch, other.channel = self.switch[links], self.channel[links]
        other.tail, other.head = self.tail[links], self.head[links]
        other.gbps, other.meters = self.gbps[links], self.meters[links]
        return other


def _channels(topology: Topology, ports: list[PortId]) -> Ints:
    members = {port: name for port, spec in topology.ports.items() if (name := spec.port_channel)}
    numbers: dict[tuple[str, str], int] = {}
    channels = np.full(len(ports), -1, np.intp)
    for link, port in enumerate(ports if members else ()):
        if port in members:
            channels[link] = numbers.setdefault((port.switch, members[port]), len(numbers))
    return channels


def _boxes(topology: Topology) -> tuple[list[Box], dict[str, int]]:
    numbers: dict[tuple[bool, str], int] = {}
    boxes: list[Box] = []
    box_of = {}
    for name, switch in topology.switches.items():
        chassis = switch.spec.chassis
        key = bool(chassis), chassis.name if chassis else name
        box_of[name] = numbers.setdefault(key, len(boxes))
        if box_of[name] == len(boxes):
            boxes.append(Box(key[1], [], switch.spec))
        boxes[box_of[name]].switches.append(name)
    return boxes, box_of
