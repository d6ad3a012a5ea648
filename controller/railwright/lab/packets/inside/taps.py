"""Packet sockets, which send and see whole frames on a host's device."""

import errno
import socket
import struct
from collections.abc import Iterable

from .netns import socket_in

_EVERY_PROTOCOL = 3
_SOL_PACKET, _PACKET_STATISTICS, _PACKET_IGNORE_OUTGOING = 263, 6, 23

Frames = list[tuple[str, str]]
"""Each frame's tap, and its bytes in hexadecimal."""


def open_tap(namespace: str, device: str) -> socket.socket:
    tap = socket_in(namespace, socket.AF_PACKET, socket.SOCK_RAW)
    tap.setsockopt(_SOL_PACKET, _PACKET_IGNORE_OUTGOING, 1)
    tap.bind((device, _EVERY_PROTOCOL))
    return tap


def send_frame(tap: socket.socket, frame: bytes) -> None:
    try:
        tap.send(frame)
    except OSError as error:
        if error.errno != errno.ENOBUFS:  # The cable's far end is down.
            raise


def missed(taps: Iterable[socket.socket]) -> int:
    """Returns how many frames the taps have dropped since this was last asked."""
    figures = (tap.getsockopt(_SOL_PACKET, _PACKET_STATISTICS, 8) for tap in taps)
    return sum(struct.unpack("II", figure)[1] for figure in figures)


def require_none_missed(taps: Iterable[socket.socket]) -> None:
    if count := missed(taps):
        raise OSError(f"the hosts' taps missed {count} frames")
