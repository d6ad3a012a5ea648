"""Traffic that keeps running while the lab changes."""

import re
import socket
import threading
from abc import ABC, abstractmethod
from contextlib import suppress

from .netns import family_of, received, socket_in
from .taps import Frames, open_tap, require_none_missed, send_frame

_MARK = re.compile(rb"<flood \d+>")


class Stream(ABC):
    """Sends a round at intervals, and whenever it is told to, until it is stopped."""

    def __init__(self, seconds: float) -> None:
        self.rounds = 0
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._run, args=[seconds], daemon=True)
        self._thread.start()

    def send(self) -> None:
        with self._lock:
            if not self._stopped.is_set():
                self._send_round()
                self.rounds += 1

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    @abstractmethod
    def outcome(self) -> object:
        """Closes the sockets, and returns what became of the packets."""

    @abstractmethod
    def _send_round(self) -> None: ...

    def _run(self, seconds: float) -> None:
        while not self._stopped.wait(seconds):
            self.send()


class Datagrams(Stream):
    """Numbered UDP datagrams, from one host's socket to another's."""

    def __init__(self, sender: str, source: str, receiver: str, destination: str) -> None:
        self._out = socket_in(sender, family_of(source), socket.SOCK_DGRAM)
        self._in = socket_in(receiver, family_of(destination), socket.SOCK_DGRAM)
        self._out.bind((source, 0))
        self._in.bind((destination, 0))
        self._arrived: set[int] = set()
        super().__init__(seconds=0.005)

    def outcome(self) -> list[int]:
        """Returns the numbers of those lost."""
        with self._in, self._out:
            return sorted({*range(self.rounds)} - self._arrived - {*map(int, received(self._in))})

    def _send_round(self) -> None:
        with suppress(OSError):  # It then counts as lost.
            self._out.sendto(b"%d" % self.rounds, self._in.getsockname())
        self._arrived.update(map(int, received(self._in)))


class Flood(Stream):
    """The same marked frames in each round, looked for at every host."""

    def __init__(self, marked: dict[str, Frames], namespaces: list[str], device: str) -> None:
        self._taps = {namespace: open_tap(namespace, device) for namespace in namespaces}
        frames = (frame for own in marked.values() for frame in own)
        self._frames = [(self._taps[sender], bytes.fromhex(frame)) for sender, frame in frames]
        self._heard: dict[str, dict[str, list[int]]] = {mark: {} for mark in marked}
        super().__init__(seconds=0.2)

    def outcome(self) -> dict[str, dict[str, list[int]]]:
        """Returns, for each mark, the rounds in which it arrived in each namespace."""
        self._listen()
        require_none_missed(self._taps.values())
        for tap in self._taps.values():
            tap.close()
        return self._heard

    def _send_round(self) -> None:
        for tap, frame in self._frames:
            send_frame(tap, frame)
        self._listen()

    def _listen(self) -> None:
        for namespace, tap in self._taps.items():
            for mark in map(bytes.decode, _MARK.findall(b"".join(received(tap)))):
                if mark in self._heard:
                    self._heard[mark].setdefault(namespace, []).append(self.rounds)
