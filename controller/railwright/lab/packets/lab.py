"""The packet lab's interface: it mirrors simulated switches in Linux, and sends probes."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from ipaddress import ip_address
from itertools import count
from typing import NamedTuple

from railwright.common.text import listed
from railwright.lab.packets.errors import CannotExpress, LabError
from railwright.lab.packets.host import NIC, Nic
from railwright.lab.packets.kernel import Kernel
from railwright.lab.packets.network import Network
from railwright.lab.packets.packet import Arrival, Packet
from railwright.lab.packets.rdma import End, Rdma, reached
from railwright.lab.packets.wiring import Wiring
from railwright.lab.twin import TwinSwitch

_MARK = re.compile(rb"<probe (\d+)>")


@dataclass
class Delivery:
    """Where a packet arrived, including copies of it and replies or errors that quote it."""

    sender: str
    arrivals: list[Arrival] = field(default_factory=list)
    cpus: set[str] = field(default_factory=set)
    """The switches whose control-plane rules let it in. Only TCP and UDP are detected."""

    @property
    def hosts(self) -> set[str]:
        """The hosts that received it, except the sender, which may get an error."""
        return {arrival.host for arrival in self.arrivals} - {self.sender}


class Login(NamedTuple):
    host: str
    address: str
    port: int
    ttl: int = 64
    source: str | None = None


class Write(NamedTuple):
    completed: bool
    arrived: bool
    """Whether any data reached the receiver, which it can even if no acknowledgement returns."""
    strays: frozenset[str] = frozenset()
    """The other hosts that any of its data or acknowledgements reached."""


@dataclass
class Flood:
    """What a flood's packets did, filled in when it stops."""

    rounds: int = 0
    heard: list[dict[str, list[int]]] = field(default_factory=list)
    """For each packet, the hosts that received it, except the sender, and in which rounds."""


@dataclass
class Stream:
    """A stream's counts, filled in when it stops."""

    sent: int = 0
    lost: list[int] = field(default_factory=list)


class PacketLab:
    """Mirrors each move of its switches at once, and any other change before the next probe.

    The lab lasts as long as its kernel. Hosts and switches are given by name.
    """

    def __init__(
        self,
        kernel: Kernel,
        wiring: Wiring,
        twins: Iterable[TwinSwitch],
        *,
        drops_reach_cpu: bool = False,
        frr_confs: Mapping[str, str] | None = None,
    ) -> None:
        """`frr_confs` has the text of each switch's own frr.conf, if it has one."""
        self.kernel, self.wiring = kernel, wiring
        self.drops_reach_cpu = drops_reach_cpu
        """As on Broadcom, a deny rule does not stop the CPU's copy. May be set at any time."""
        self.twins: dict[str, TwinSwitch] = {}
        twins = list(twins)
        self.network = Network(kernel, wiring, (twin.name for twin in twins), frr_confs or {})
        self._observers: dict[str, Callable[[TwinSwitch], None] | None] = {}
        self._rdma, self._marks = Rdma(kernel), count()
        self._following = threading.RLock()
        self._changes = self._settled = 0
        self._has_timers = False
        self.attach(twins)

    def attach(self, twins: Iterable[TwinSwitch]) -> None:
        """Mirrors these switches instead, which is far quicker than building another lab.

        A switch's existing `on_move` is called after the lab has mirrored the move.
        """
        self.detach()
        self.twins = {twin.name: twin for twin in twins}
        if missing := self.twins.keys() ^ self.network.switches.keys():
            raise LabError(f"The given switches and the lab's differ in {listed(sorted(missing))}")
        for name, twin in self.twins.items():
            self._observers[name], twin.on_move = twin.on_move, self._on_move
        for nic in self.network.nics.values():
            nic.assigned.clear()
        self.settle()

    def detach(self) -> None:
        while self._observers:
            name, observer = self._observers.popitem()
            self.twins[name].on_move = observer

    def follow(self) -> None:
        """Mirrors changes that do not call `on_move`, such as `load` or a dead link."""
        for twin in self.twins.values():
            self._follow(twin)

    def settle(self) -> None:
        """Mirrors all changes, and waits for routes to converge. Every probe calls this first."""
        self.follow()
        while (changes := self._changes) != self._settled:
            has_timers, self._has_timers = self._has_timers, False
            self.network.converge(after_timers=has_timers)
            # Otherwise Linux waits out its last unanswered ARP or ND request.
            self.network.forget_neighbours("incomplete", "failed")
            self._settled = changes

    def address(self, host: str, version: int = 4) -> str:
        """Returns a host's source address: assigned, else tenant-prefix, else its port's."""
        self.follow()
        return self._nic(host).address(version)

    def addresses(self, name: str) -> list[str]:
        """Returns the addresses of a host or a switch."""
        self.follow()
        if switch := self.network.switches.get(name):
            return [a.partition("/")[0] for own in switch.addresses.values() for a in own]
        return self._nic(name).addresses

    def mac(self, name: str) -> str:
        """Returns the MAC address of a host or a switch."""
        return (self.network.switches.get(name) or self._nic(name)).mac

    def assign(self, host: str, address: str, gateway: str | None = None) -> None:
        """Gives a host one more address, with its prefix length, until the next `attach`."""
        nic = self._nic(host)
        nic.assigned[address] = gateway
        self._follow(self.twins[nic.host.port.switch])

    def listen(self, host: str, *ports: int) -> None:
        """Makes a host accept TCP connections on these ports, as a storage service would."""
        self.kernel.call("listen", self._nic(host).namespace, ports)

    def run(self, name: str, *command: str) -> str:
        """Runs a program on a host or a switch."""
        place = self.network.switches.get(name) or self._nic(name)
        return self.kernel.run(place.namespace, *command)

    def reaches(self, sender: str, receiver: str, version: int = 4) -> bool:
        """Whether a UDP datagram with the sender's true address reaches the receiver."""
        packet = Packet(self.address(sender, version), self.address(receiver, version))
        return receiver in self.send(sender, packet).hosts

    def send(self, host: str, packet: Packet) -> Delivery:
        return self.send_all([(host, packet)])[0]

    def send_all(self, packets: Iterable[tuple[str, Packet]]) -> list[Delivery]:
        """Sends packets, and returns once none is in flight: what has not arrived never will."""
        deliveries, frames = dict[int, Delivery](), []
        for host, packet in packets:
            deliveries[mark := next(self._marks)] = Delivery(host)
            frames.append((host, packet.marked(b"<probe %d>" % mark)))

        def marked_in(data: bytes) -> list[Delivery]:
            return [deliveries[m] for m in map(int, _MARK.findall(data)) if m in deliveries]

        arrivals, trapped = self._exchange(frames)
        for arrival in arrivals:
            for delivery in marked_in(arrival.frame):
                delivery.arrivals.append(arrival)
        for switch, data in trapped:
            for delivery in marked_in(data):
                delivery.cpus.add(switch)
        return list(deliveries.values())

    def exchange(self, frames: Iterable[tuple[str, Packet | bytes]]) -> list[Arrival]:
        """Sends packets or raw frames, and returns all that any host receives, ARP included."""
        return self._exchange(frames)[0]

    def connects(self, host: str, address: str, port: int, *, ttl: int = 64) -> bool:
        """Whether a TCP handshake completes."""
        return self.connect_all([Login(host, address, port, ttl)])[0]

    def connect_all(self, logins: Iterable[Login]) -> list[bool]:
        self.settle()
        attempts = []
        for host, written, port, ttl, source in logins:
            nic, address = self._nic(host), ip_address(written)
            if address.version == 6 and address.is_link_local:
                written, source = f"{address}%{nic.device}", source or "::"
            source = source or nic.address(address.version)
            attempts.append((nic.namespace, source, written, port, ttl))
        return list(self.kernel.call("connect", attempts))

    @contextmanager
    def stream(self, sender: str, receiver: str, version: int = 4) -> Iterator[Stream]:
        """Streams numbered datagrams: 200 a second, and one more after each change to the lab."""
        self.settle()
        ends = [(self._nic(h).namespace, self.address(h, version)) for h in (sender, receiver)]
        stream, number = Stream(), self.kernel.call("start_stream", *ends[0], *ends[1])
        try:
            yield stream
        finally:
            stream.sent, stream.lost = self.kernel.call("stop_stream", number)

    @contextmanager
    def flood(self, packets: Sequence[tuple[str, Packet]]) -> Iterator[Flood]:
        """Sends the packets in rounds: five a second, and one after each change to the lab.

        Every NIC is tapped meanwhile. Nothing waits for routes to converge.
        """
        self.settle()
        marks = [b"<flood %d>" % next(self._marks) for _ in packets]
        frames = [
            (mark.decode(), self._frames([(host, packet.marked(mark))]))
            for mark, (host, packet) in zip(marks, packets, strict=True)
        ]
        names = {nic.namespace: name for name, nic in self.network.nics.items()}
        flood, number = Flood(), self.kernel.call("start_flood", dict(frames), [*names], NIC)
        try:
            yield flood
        finally:
            flood.rounds, heard = self.kernel.call("stop_stream", number)
            for (mark, _), (host, _) in zip(frames, packets, strict=True):
                received = ((names[namespace], rounds) for namespace, rounds in heard[mark].items())
                flood.heard.append({name: rounds for name, rounds in received if name != host})

    def rdma_write(self, sender: str, receiver: str, version: int = 4) -> Write:
        return self.rdma_write_all([(sender, receiver)], version)[0]

    def rdma_write_all(self, pairs: Sequence[tuple[str, str]], version: int = 4) -> list[Write]:
        """Runs `ib_write_bw` between each pair, several at a time."""

        def end(host: str) -> End:
            return End(self._nic(host), self.address(host, version), self._gateway_mac(host))

        self.settle()
        ends = [(end(sender), end(receiver)) for sender, receiver in pairs]
        self.kernel.call("discard")
        completed = self._rdma.write(ends)
        frames = self.kernel.call("collect", 128)[0]
        names = {nic.namespace: name for name, nic in self.network.nics.items()}
        writes = []
        for done, (sender, receiver) in zip(completed, ends, strict=True):
            there, back = reached(frames, sender, receiver), reached(frames, receiver, sender)
            strays = (there - {receiver.nic.namespace}) | (back - {sender.nic.namespace})
            arrived = receiver.nic.namespace in there
            writes.append(Write(done, arrived, frozenset(names[n] for n in strays)))
        return writes

    def _exchange(
        self, frames: Iterable[tuple[str, Packet | bytes]]
    ) -> tuple[list[Arrival], list[tuple[str, bytes]]]:
        self.settle()
        arrived, trapped = self.kernel.call("exchange", self._frames(frames))
        names = {switch.namespace: name for name, switch in self.network.switches.items()}
        return self._arrivals(arrived), [(names[n], bytes.fromhex(data)) for n, data in trapped]

    def _frames(self, frames: Iterable[tuple[str, Packet | bytes]]) -> list[tuple[str, str]]:
        sent: list[tuple[str, str]] = []
        for host, frame in frames:
            nic = self._nic(host)
            if isinstance(frame, Packet):
                if frame.needs_guest and not self.kernel.is_guest:
                    raise CannotExpress("IP-in-IP or GRE in plain namespaces", "use the guest")
                tagged = replace(frame, vlan=nic.host.tag) if frame.vlan is None else frame
                parts = tagged.frames(nic.mac, self._gateway_mac(host))
            else:
                parts = [frame]
            sent += ((nic.namespace, part.hex()) for part in parts)
        return sent

    def _arrivals(self, frames: Iterable[tuple[str, str]]) -> list[Arrival]:
        names = {nic.namespace: name for name, nic in self.network.nics.items()}
        return [Arrival(names[tap], bytes.fromhex(frame)) for tap, frame in frames if tap in names]

    def _gateway_mac(self, host: str) -> str:
        return self.mac(self._nic(host).host.port.switch)

    def _nic(self, host: str) -> Nic:
        if host not in (nics := self.network.nics):
            raise LabError(f"The packet lab has no host {host}, only {listed(nics)}")
        return nics[host]

    def _on_move(self, twin: TwinSwitch) -> None:
        self._follow(twin)
        if observer := self._observers.get(twin.name):
            observer(twin)

    def _follow(self, twin: TwinSwitch) -> None:
        with self._following:
            switch = self.network.switches[twin.name]
            before = switch.live, switch.routing, switch.devices.added, switch.asic.vrfs
            changed = switch.follow(twin, drops_reach_cpu=self.drops_reach_cpu)
            for nic in self.network.nics.values():
                if nic.host.port.switch == twin.name:
                    interface = nic.host.interface or nic.host.port.name
                    changed |= nic.follow(switch.addresses.get(interface, ()))
            after = switch.live, switch.routing, switch.devices.added, switch.asic.vrfs
            self._has_timers |= before != after
            self._changes += changed
