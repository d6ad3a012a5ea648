"""The rules for traffic that may pass between any two hosts, whoever owns them."""

from typing import NamedTuple

from railwright.api.isolation import ROCE_PORT
from railwright.configdb.config import Entry
from railwright.fabric.topology import Topology

ALLOW_OWNER = "ALLOW"
ALLOW_PRIORITY = "500"
ALLOW_MATCHES = ("IP_PROTOCOL", "L4_DST_PORT", "L4_SRC_PORT", "TCP_FLAGS")

_ICMP = {4: 1, 6: 58}
_TCP, _UDP = 6, 17
_ACK = "0x10/0x10"


class Allow(NamedTuple):
    """It names no address: its table forwards all but the protected prefixes anyway."""

    version: int
    protocol: int
    port: int | None = None
    is_reply: bool = False
    """Only for TCP. A sender picks its own source port, so UDP's replies would let RoCE in."""

    @property
    def owner(self) -> str:
        return ALLOW_OWNER

    @property
    def traffic(self) -> tuple[str, int | None]:
        """The protocol and port, as a Fabric gives them."""
        return {_TCP: "TCP", _UDP: "UDP"}.get(self.protocol, "ICMP"), self.port

    def entry(self) -> Entry:
        entry: Entry = {
            "PRIORITY": ALLOW_PRIORITY,
            "PACKET_ACTION": "FORWARD",
            "IP_PROTOCOL": str(self.protocol),
        }
        if self.is_reply:
            return entry | {"L4_SRC_PORT": str(self.port), "TCP_FLAGS": _ACK}
        return entry | {"L4_DST_PORT": str(self.port)} if self.port else entry


def allows(topology: Topology) -> set[Allow]:
    rules = set()
    for traffic in topology.fabric.spec.isolation.allow or ():
        for version in {span.version for span in topology.protected.spans}:
            protocol = {"ICMP": _ICMP[version], "TCP": _TCP, "UDP": _UDP}[traffic.protocol]
            rules.add(Allow(version, protocol, traffic.port))
            if protocol == _TCP and traffic.port:
                rules.add(Allow(version, protocol, traffic.port, is_reply=True))
    return rules


def read_allow(version: int, entry: Entry) -> Allow | None:
    """If some Fabric could have asked for just this, so that it passes no RoCE."""
    try:
        port = int(str(entry.get("L4_DST_PORT") or entry.get("L4_SRC_PORT") or 0)) or None
        rule = Allow(version, int(str(entry.get("IP_PROTOCOL"))), port, "L4_SRC_PORT" in entry)
    except ValueError:
        return None
    is_other_udp = rule.protocol == _UDP and not rule.is_reply and port not in (None, ROCE_PORT)
    is_harmless = rule.protocol in (_ICMP[version], _TCP) or is_other_udp
    return rule if is_harmless and rule.entry() == entry else None
