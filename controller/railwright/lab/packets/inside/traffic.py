"""Sends frames, connections and streams. Loss is proved by draining, never by a timeout."""

import socket
import struct
from collections import deque
from contextlib import ExitStack, suppress

from .netns import entered, family_of, received, socket_in
from .streams import Datagrams, Flood, Stream
from .taps import Frames, missed, open_tap, require_none_missed, send_frame

_TCP_ESTABLISHED = 1
_MOST_HOPS = 128
_BURST = 32


class Traffic:
    def __init__(self) -> None:
        self._taps: dict[str, socket.socket] = {}
        self._listeners: dict[tuple[str, int], socket.socket] = {}
        self._cpu_taps: list[tuple[str, socket.socket]] = []
        self.streams: list[Stream] = []
        self._echo = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)

    def tap(self, namespace: str, device: str, name: str = "") -> None:
        """Taps a device. By default the tap has its namespace's name."""
        self._taps[name or namespace] = open_tap(namespace, device)

    def tap_cpu(self, namespace: str) -> None:
        """Taps a switch's CPU: a raw socket gets a copy of whatever passes the input chain."""
        for family in (socket.AF_INET, socket.AF_INET6):
            for protocol in (socket.IPPROTO_TCP, socket.IPPROTO_UDP):
                tap = socket_in(namespace, family, socket.SOCK_RAW, protocol)
                self._cpu_taps.append((namespace, tap))

    def listen(self, namespace: str, ports: list[int]) -> None:
        for port in ports:
            if (namespace, port) not in self._listeners:
                server = socket_in(namespace, socket.AF_INET6, socket.SOCK_STREAM)
                server.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
                server.bind(("::", port))
                server.listen(socket.SOMAXCONN)
                self._listeners[namespace, port] = server

    def drain(self, hops: int = _MOST_HOPS) -> None:
        """Returns once every packet in flight has moved `hops` hops further or ended.

        Each hop puts a packet at the back of one CPU's queue, and so does each of these echoes.
        """
        if not self._echo.getsockname()[1]:
            self._echo.bind(("127.0.0.1", 0))
            self._echo.connect(self._echo.getsockname())
        for _ in range(hops):
            self._echo.send(b".")
            self._echo.recv(1)

    def exchange(self, frames: Frames) -> tuple[Frames, Frames]:
        """Sends frames from taps, and returns every frame that then arrives at any tap."""
        self.discard()
        for number, (namespace, frame) in enumerate(frames, 1):
            send_frame(self._taps[namespace], bytes.fromhex(frame))
            if number % _BURST == 0:
                self.drain(hops=8)
        self.drain()
        return self.collect()

    def connect(self, attempts: list[tuple[str, str, str, int, int]]) -> list[bool]:
        """Returns whether each TCP handshake completes."""
        results = []
        for start in range(0, len(attempts), _BURST):
            with ExitStack() as stack:
                burst = attempts[start : start + _BURST]
                clients = [stack.enter_context(_dial(*attempt)) for attempt in burst]
                self.drain()
                states = (c.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1) for c in clients)
                results += [state[0] == _TCP_ESTABLISHED for state in states]
        for listener in self._listeners.values():
            with suppress(BlockingIOError):
                while True:
                    listener.accept()[0].close()
        return results

    def start_stream(self, sender: str, source: str, receiver: str, destination: str) -> int:
        self.streams.append(Datagrams(sender, source, receiver, destination))
        return len(self.streams) - 1

    def start_flood(self, marked: dict[str, Frames], namespaces: list[str], device: str) -> int:
        self.streams.append(Flood(marked, namespaces, device))
        return len(self.streams) - 1

    def stop_stream(self, number: int) -> tuple[int, object]:
        """Stops a stream, and returns how many rounds it sent and what became of them."""
        stream = self.streams[number]
        stream.stop()
        self.drain()
        return stream.rounds, stream.outcome()

    def discard(self) -> None:
        for tap in (*self._taps.values(), *(tap for _, tap in self._cpu_taps)):
            deque(received(tap), maxlen=0)
        missed(self._taps.values())

    def collect(self, length: int | None = None) -> tuple[Frames, Frames]:
        """Returns what the hosts, and what the switches' CPUs, received since the last call."""
        arrived, trapped = (
            [(namespace, data[:length].hex()) for namespace, tap in taps for data in received(tap)]
            for taps in (self._taps.items(), self._cpu_taps)
        )
        require_none_missed(self._taps.values())
        return arrived, trapped


def _dial(namespace: str, source: str, destination: str, port: int, ttl: int) -> socket.socket:
    client = socket_in(namespace, family_of(destination), socket.SOCK_STREAM)
    # Reset on close, so that nothing is retransmitted later.
    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    if client.family == socket.AF_INET6:
        client.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_UNICAST_HOPS, ttl)
    else:
        client.setsockopt(socket.IPPROTO_IP, socket.IP_TTL, ttl)
    with entered(namespace):  # A link-local address names its interface.
        ours, theirs = (
            socket.getaddrinfo(address.encode(), number, flags=socket.AI_NUMERICHOST)[0][4]
            for address, number in ((source, 0), (destination, port))
        )
    client.bind(ours)
    client.connect_ex(theirs)
    return client
