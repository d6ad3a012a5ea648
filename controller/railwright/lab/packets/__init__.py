"""Simulated switches that forward real packets. See docs/reference/packet-lab.md."""

from railwright.lab.packets.errors import CannotExpress, LabError
from railwright.lab.packets.guest import guest
from railwright.lab.packets.kernel import Kernel, namespaces
from railwright.lab.packets.lab import Delivery, Login, PacketLab, Stream, Write
from railwright.lab.packets.packet import Arrival, Packet
from railwright.lab.packets.wiring import Host, Wiring

__all__ = [
    "Arrival",
    "CannotExpress",
    "Delivery",
    "Host",
    "Kernel",
    "LabError",
    "Login",
    "Packet",
    "PacketLab",
    "Stream",
    "Wiring",
    "Write",
    "guest",
    "namespaces",
]
