"""The allow rules, which hold whoever owns a port: first-hop traffic and `isolation.allow`."""

from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from railwright.api.isolation import ROCE_PORT
from railwright.compiler.acl import ICMP, LINK_LOCAL, LINK_SCOPES, SPACES, TCP, UDP, rule_entry
from railwright.configdb.config import Entry, whole
from railwright.isolation.names import ALLOW_OWNER
from railwright.topology.addresses import Span, host_part, subnet
from railwright.topology.topology import Topology

ALLOW_PRIORITY, FIRST_HOP_PRIORITY = 500, 1500

_ACK = "0x10/0x10"
_BGP_PORT = 179


class Allow(NamedTuple):
    version: int
    protocol: int
    port: int | None = None
    is_reply: bool = False
    """Only for TCP. A sender picks its own source port, so UDP's replies would let RoCE in."""
    prefix: Span | None = None
    is_first_hop: bool = False
    source: Span | None = None
    in_port: str = ""

    @property
    def owner(self) -> str:
        return ALLOW_OWNER

    @property
    def traffic(self) -> tuple[str, int | None]:
        """The protocol and port, as a Fabric gives them."""
        return {TCP: "TCP", UDP: "UDP"}.get(self.protocol, "ICMP"), self.port

    def entry(self) -> Entry:
        return rule_entry(
            FIRST_HOP_PRIORITY if self.is_first_hop else ALLOW_PRIORITY,
            "FORWARD",
            self.version,
            ports=self.in_port,
            source=self.source,
            destination=self.prefix,
            IP_PROTOCOL=self.protocol,
            L4_DST_PORT=None if self.is_reply else self.port,
            L4_SRC_PORT=self.port if self.is_reply else None,
            TCP_FLAGS=_ACK if self.is_reply else None,
        )


def _discovery(source: Span, destinations: Iterable[Span], port: str = "") -> Iterator[Allow]:
    for to in destinations:
        yield Allow(6, ICMP[6], prefix=to, is_first_hop=True, source=source, in_port=port)


# No switch routes these destinations. ARP, LLDP and LACP are not IP, and so match no rule.
ON_LINK = frozenset(
    {
        Allow(4, UDP, 67, prefix=subnet("255.255.255.255/32"), is_first_hop=True),
        Allow(6, UDP, 547, prefix=subnet("ff02::1:2/128"), is_first_hop=True),
        *_discovery(LINK_LOCAL, LINK_SCOPES),
        *_discovery(subnet("::/128"), LINK_SCOPES[1:]),
    }
)


def first_hop(
    topology: Topology, switch: str, bound: Container[str] | None = None
) -> frozenset[Allow]:
    """Returns the rules for DHCP, neighbour discovery and declared BGP, on the `bound` ports.

    A switch routes a solicitation's source to the port that it came by, wherever that address
    belongs. So each port may solicit only from its own subnet.
    """
    has_ipv6 = any(topology.protected.within(SPACES[6]))
    ports = topology.host_ports(switch) if has_ipv6 else topology.bgp_hosts(switch)
    rules: list[Allow] = []
    for port in (topology.ports[p] for p in ports if bound is None or p.name in bound):
        for address in port.addresses:
            if (own := subnet(address)).version == 6:
                rules += _discovery(own, (*LINK_SCOPES, own), port.name)
            if port.bgp:
                rules += _bgp(port.name, subnet(host_part(address)))
    return ON_LINK.union(rules) if rules else ON_LINK


def _bgp(port: str, gateway: Span) -> tuple[Allow, Allow]:
    rule = Allow(gateway.version, TCP, _BGP_PORT, prefix=gateway, is_first_hop=True, in_port=port)
    return rule, rule._replace(is_reply=True)


def allows(topology: Topology) -> set[Allow]:
    rules = set()
    for traffic in topology.fabric.spec.isolation.allow or ():
        for prefix in topology.protected.prefixes():
            protocol = {"ICMP": ICMP[prefix.version], "TCP": TCP, "UDP": UDP}[traffic.protocol]
            rules.add(Allow(prefix.version, protocol, traffic.port, prefix=prefix))
            if protocol == TCP and traffic.port:
                rules.add(Allow(prefix.version, protocol, traffic.port, True, prefix))
    return rules


def possible_allows(
    version: int, source: Span | None, destination: Span | None, entry: Entry
) -> Iterator[Allow]:
    """Yields the allow rules that Railwright could have written as this entry. None passes RoCE."""
    protocol = whole(entry.get("IP_PROTOCOL"))
    port = whole(entry.get("L4_DST_PORT") or entry.get("L4_SRC_PORT"))
    yield from (rule for rule in ON_LINK if rule.prefix == destination)
    if destination and "IN_PORTS" in entry:
        yield from _bgp(str(entry["IN_PORTS"]), destination)
    if source and destination and destination in (*LINK_SCOPES, source) and "IN_PORTS" in entry:
        yield from _discovery(source, [destination], str(entry["IN_PORTS"]))
    if protocol == TCP and port:
        yield Allow(version, TCP, port, True, destination)
    if protocol in (ICMP[version], TCP) or (protocol == UDP and port and port != ROCE_PORT):
        yield Allow(version, protocol, port, prefix=destination)
