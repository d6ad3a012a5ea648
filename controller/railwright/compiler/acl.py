"""Builds ACL_RULE entries, and names the address ranges and protocols that rules match."""

from railwright.configdb.config import Entry
from railwright.topology.addresses import IPV4_SPACE, IPV6_SPACE, Span, subnet

SPACES = {4: IPV4_SPACE, 6: IPV6_SPACE}
SOURCE = {4: "SRC_IP", 6: "SRC_IPV6"}
DESTINATION = {4: "DST_IP", 6: "DST_IPV6"}
TCP, UDP, ESP = 6, 17, 50
ICMP = {4: 1, 6: 58}
LINK_LOCAL = subnet("fe80::/10")
LINK_SCOPES = (LINK_LOCAL, subnet("ff02::/16"))
"""The destinations of neighbour discovery. No switch routes these."""


def rule_entry(
    priority: int,
    action: str,
    version: int,
    *,
    ports: str = "",
    source: Span | None = None,
    destination: Span | None = None,
    **matches: int | str | None,
) -> Entry:
    """Returns a rule's fields. Without IP_TYPE, some ASICs would also match ARP and LACP."""
    fields = {
        "PRIORITY": priority,
        "PACKET_ACTION": action,
        "IP_TYPE": f"IPV{version}ANY",
        "IN_PORTS": ports,
        SOURCE[version]: source,
        DESTINATION[version]: destination,
        **matches,
    }
    return {field: str(value) for field, value in fields.items() if value}
