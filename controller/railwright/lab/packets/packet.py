"""Builds packets as a host could forge them: with any source, and inside any tunnel."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from ipaddress import ip_address
from typing import Self
from zlib import crc32

ICMP, IPV4, TCP, UDP, IPV6, GRE, ICMPV6 = 1, 4, 6, 17, 41, 47, 58
HOP_BY_HOP, ROUTING, FRAGMENT, DESTINATION_OPTIONS = 0, 43, 44, 60
ROCE_PORT, VXLAN_PORT = 4791, 4789
_ETHER_TYPES = {4: 0x0800, 6: 0x86DD}
_TAG, _BRIDGED = 0x8100, 0x6558
_INNER_MAC = "02:00:00:00:00:01"
_SYN = 0x02
_DONT_FRAGMENT, _MORE_FRAGMENTS = 0x4000, 0x2000
_NO_OPERATION, _LOOSE_SOURCE_ROUTE, _SEGMENT_ROUTING = 1, 131, 4


@dataclass(frozen=True)
class Packet:
    """An IP packet, UDP by default. A TCP packet is a SYN, and an ICMP one an echo request."""

    source: str
    destination: str
    protocol: int = UDP
    port: int = 9
    source_port: int = 49152
    icmp_type: int | None = None
    ttl: int = 64
    dscp: int = 0
    extensions: tuple[int, ...] = ()
    """IPv6's extension headers, each of eight bytes and with no effect."""
    via: str | None = None
    """The first destination, through a loose source route or a segment routing header."""
    split_at: int | None = None
    """Splits IPv4 into two fragments, the first with this much data (a multiple of eight)."""
    payload: bytes = b""
    inner: "Packet | None" = None
    segment: int | None = None
    """The VNI or VSID, if `inner` is encapsulated as a frame."""
    mac: str | None = None
    """The frame's destination. By default, the switch that the sender is cabled to."""
    vlan: int | None = None
    """The frame's tag. By default, the one that its sender uses, if any."""

    @property
    def version(self) -> int:
        return ip_address(self.destination).version

    @property
    def needs_guest(self) -> bool:
        """Whether it uses a tunnel that only the guest's kernel is sure to decapsulate."""
        return self.protocol in (IPV4, IPV6, GRE) or bool(self.inner and self.inner.needs_guest)

    def in_ip(self, source: str, destination: str) -> "Packet":
        return Packet(source, destination, IPV4 if self.version == 4 else IPV6, inner=self)

    def in_vxlan(self, source: str, destination: str, vni: int) -> "Packet":
        """Encapsulates the packet in VXLAN. Its own `mac` becomes that of the inner frame."""
        return Packet(source, destination, UDP, VXLAN_PORT, inner=self, segment=vni)

    def in_nvgre(self, source: str, destination: str, vsid: int) -> "Packet":
        return Packet(source, destination, GRE, inner=self, segment=vsid)

    def marked(self, mark: bytes) -> Self:
        """Returns a copy with the mark appended to the innermost payload."""
        if self.inner:
            return replace(self, inner=self.inner.marked(mark))
        return replace(self, payload=self.payload + mark)

    def frame(self, source_mac: str, default_mac: str) -> bytes:
        macs = bytes.fromhex(f"{self.mac or default_mac}{source_mac}".replace(":", ""))
        tag = b"" if self.vlan is None else struct.pack("!HH", _TAG, self.vlan)
        return macs + tag + struct.pack("!H", _ETHER_TYPES[self.version]) + bytes(self)

    def frames(self, source_mac: str, default_mac: str) -> list[bytes]:
        whole = self.frame(source_mac, default_mac)
        if self.split_at is None:
            return [whole]
        link = whole[: 14 if self.vlan is None else 18]
        return [link + part for part in _fragments(whole[len(link) :], self.split_at)]

    def __bytes__(self) -> bytes:
        source, last = ip_address(self.source).packed, ip_address(self.destination).packed
        body, protocol = self._transport(source + last), self.protocol
        via = ip_address(self.via).packed if self.via else b""
        ends = source + (via or last)
        if self.version == 4:
            options = bytes([_NO_OPERATION, _LOOSE_SOURCE_ROUTE, 7, 4]) + last if via else b""
            size = 20 + len(options)
            header = struct.pack("!BBH", 0x40 | size // 4, self.dscp << 2, size + len(body))
            header += struct.pack("!IBBH", _DONT_FRAGMENT, self.ttl, protocol, 0)
            return _with_checksum(header + ends + options, 10) + body
        if via:
            segments = bytes([protocol, 4, _SEGMENT_ROUTING, 1, 1, 0, 0, 0]) + last + via
            body, protocol = segments + body, ROUTING
        for extension in reversed(self.extensions):
            body, protocol = bytes([protocol]) + bytes(7) + body, extension
        first = 6 << 28 | self.dscp << 22
        return struct.pack("!IHBB", first, len(body), protocol, self.ttl) + ends + body

    def _transport(self, ends: bytes) -> bytes:
        data = self._contents()
        ports = struct.pack("!HH", self.source_port, self.port)
        if self.protocol == UDP:
            header, place = ports + struct.pack("!HH", 8 + len(data), 0), 6
        elif self.protocol == TCP:
            header, place = ports + struct.pack("!IIBBHI", 1, 0, 5 << 4, _SYN, 65535, 0), 16
        elif self.protocol in (ICMP, ICMPV6):
            echo = 8 if self.protocol == ICMP else 128
            icmp_type = echo if self.icmp_type is None else self.icmp_type
            header, place = bytes([icmp_type]) + bytes(7), 2
        else:
            return data
        pseudo = ends + struct.pack("!HH", self.protocol, len(header + data))
        return _with_checksum(header + data, place, b"" if self.protocol == ICMP else pseudo)

    def _contents(self) -> bytes:
        if self.inner is None:
            return self.payload
        if self.segment is None:
            return bytes(self.inner)
        flags = (0x2000, _BRIDGED) if self.protocol == GRE else (0x0800, 0)
        header = struct.pack("!HHI", *flags, self.segment << 8)
        return header + self.inner.frame(_INNER_MAC, "ff:ff:ff:ff:ff:ff")


def _fragments(packet: bytes, split_at: int) -> Iterator[bytes]:
    size, identification = (packet[0] & 15) * 4, crc32(packet) & 0xFFFF
    header, data = packet[:size], packet[size:]
    for offset, part in ((_MORE_FRAGMENTS, data[:split_at]), (split_at // 8, data[split_at:])):
        fields = struct.pack("!HHH", size + len(part), identification, offset)
        yield _with_checksum(header[:2] + fields + header[8:10] + bytes(2) + header[12:], 10) + part


def _with_checksum(data: bytes, place: int, pseudo_header: bytes = b"") -> bytes:
    """Inserts the Internet checksum. It is never zero, which in UDP means no checksum."""
    total = int.from_bytes(pseudo_header + data + bytes(len(data) % 2)) % 0xFFFF
    return data[:place] + struct.pack("!H", 0xFFFF - total) + data[place + 2 :]


@dataclass(frozen=True)
class Arrival:
    """A frame that arrived at a host's NIC, whatever its destination."""

    host: str
    frame: bytes

    @property
    def packet(self) -> Packet | None:
        """The outermost IP header and its ports, or None if the frame is not IP."""
        ether_type, data = int.from_bytes(self.frame[12:14]), self.frame[14:]
        if ether_type == _ETHER_TYPES[4]:
            ends, ttl, protocol = (data[12:16], data[16:20]), data[8], data[9]
            body = data[(data[0] & 15) * 4 :]
        elif ether_type == _ETHER_TYPES[6]:
            ends, ttl, protocol, body = (data[8:24], data[24:40]), data[7], data[6], data[40:]
        else:
            return None
        source, destination = (str(ip_address(end)) for end in ends)
        ports = body[:4] if protocol in (TCP, UDP) else b""
        source_port, port = int.from_bytes(ports[:2]), int.from_bytes(ports[2:])
        icmp_type = body[0] if protocol in (ICMP, ICMPV6) and body else None
        return Packet(source, destination, protocol, port, source_port, icmp_type, ttl)
