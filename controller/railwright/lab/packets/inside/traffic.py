"""Sends frames, connections and streams. Loss is proved by draining, never by a timeout."""

import errno
import socket
import struct
import threading
from collections import deque
from contextlib import ExitStack, suppress

from .netns import entered, family_of, received, socket_in

_EVERY_PROTOCOL = 3
_SOL_PACKET, _PACKET_STATISTICS, _PACKET_IGNORE_OUTGOING = 263, 6, 23
_TCP_ESTABLISHED = 1
_MOST_HOPS = 128
_BURST = 32
_STREAM_SECONDS = 0.005

Frames = list[tuple[str, str]]
"""Each frame's namespace, and its bytes in hexadecimal."""


class Traffic:
    def __init__(self) -> None:
        self._taps: dict[str, socket.socket] = {}
        self._listeners: dict[tuple[str, int], socket.socket] = {}
        self._cpu_taps: list[tuple[str, socket.socket]] = []
        self.streams: list[Stream] = []
        self._echo = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)

    def tap(self, namespace: str, interface: str) -> None:
        tap = self._taps[namespace] = socket_in(namespace, socket.AF_PACKET, socket.SOCK_RAW)
        tap.setsockopt(_SOL_PACKET, _PACKET_IGNORE_OUTGOING, 1)
        tap.bind((interface, _EVERY_PROTOCOL))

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
            try:
                self._taps[namespace].send(bytes.fromhex(frame))
            except OSError as error:
                if error.errno != errno.ENOBUFS:  # The cable's far end is down.
                    raise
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
        self.streams.append(Stream(sender, source, receiver, destination))
        return len(self.streams) - 1

    def stop_stream(self, number: int) -> tuple[int, list[int]]:
        """Stops a stream, and returns how many datagrams it sent and the numbers of those lost."""
        stream = self.streams[number]
        stream.stop()
        self.drain()
        return stream.sent, stream.lost()

    def discard(self) -> None:
        for tap in (*self._taps.values(), *(tap for _, tap in self._cpu_taps)):
            deque(received(tap), maxlen=0)
        self._missed()

    def collect(self, length: int | None = None) -> tuple[Frames, Frames]:
        """Returns what the hosts, and what the switches' CPUs, received since the last call."""
        arrived, trapped = (
            [(namespace, data[:length].hex()) for namespace, tap in taps for data in received(tap)]
            for taps in (self._taps.items(), self._cpu_taps)
        )
        if missed := self._missed():
            raise OSError(f"the hosts' taps missed {missed} frames")
        return arrived, trapped

    def _missed(self) -> int:
        figures = (t.getsockopt(_SOL_PACKET, _PACKET_STATISTICS, 8) for t in self._taps.values())
        return sum(struct.unpack("II", figure)[1] for figure in figures)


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


class Stream:
    """Sends numbered UDP datagrams until it is stopped."""

    def __init__(self, sender: str, source: str, receiver: str, destination: str) -> None:
        self.sent = 0
        self._out = socket_in(sender, family_of(source), socket.SOCK_DGRAM)
        self._in = socket_in(receiver, family_of(destination), socket.SOCK_DGRAM)
        self._out.bind((source, 0))
        self._in.bind((destination, 0))
        self._arrived: set[int] = set()
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def send(self) -> None:
        with self._lock:
            if self._stopped.is_set():
                return
            with suppress(OSError):  # It then counts as lost.
                self._out.sendto(b"%d" % self.sent, self._in.getsockname())
            self.sent += 1
            self._arrived.update(map(int, received(self._in)))

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def lost(self) -> list[int]:
        with self._in, self._out:
            return sorted({*range(self.sent)} - self._arrived - {*map(int, received(self._in))})

    def _run(self) -> None:
        while not self._stopped.wait(_STREAM_SECONDS):
            self.send()
