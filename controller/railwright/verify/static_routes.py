"""Checks that no static route or neighbour takes an address from its port, or leads to a host."""

from collections.abc import Iterator

from railwright.configdb.config import Entry, items_of
from railwright.topology.addresses import IPV4_SPACE, IPV6_SPACE, Span, subnet
from railwright.verify.findings import Caveat, Finding
from railwright.verify.subject import Subject, span_in

_DEFAULTS = (IPV4_SPACE, IPV6_SPACE)
_UNSPECIFIED = (subnet("0.0.0.0/32"), subnet("::/128"))


def check_static_routes(subject: Subject) -> Iterator[Finding | Caveat]:
    for key, entry in subject.table("STATIC_ROUTE").items():
        yield _route(subject, f"STATIC_ROUTE|{key}", entry)
    for key in subject.table("NEIGH"):
        yield _neighbour(subject, f"NEIGH|{key}")


def _route(subject: Subject, cause: str, entry: Entry) -> Finding | Caveat:
    declared, prefix = subject.declared, span_in(cause.rpartition("|")[2])
    given = [span_in(text) for text in items_of(entry.get("nexthop"))]
    if prefix is None or None in given:
        return subject.unmodelled(cause, "its prefix or a next hop is no address")
    hops = [hop for hop in given if hop and hop not in _UNSPECIFIED]
    ports = {port for name in items_of(entry.get("ifname")) for port in subject.ports_behind(name)}
    if hosts := [*sorted(ports & subject.hosts.keys()), *filter(subject.has_hosts_in, hops)]:
        message = f"{cause} sends {prefix} to a host, at {hosts[0]}"
        return subject.finding("StaticRoute", cause, message, "remove it")
    discards = "true" in items_of(entry.get("blackhole"))
    is_underlay = not discards and _is_underlay(subject, prefix, hops, ports)
    if (declared.outranks_a_port(prefix) or prefix in subject.link_subnets) and not is_underlay:
        message = f"{cause} takes {prefix} from the port that has it"
        return subject.finding("StaticRoute", cause, message, "remove it")
    is_attached = any(map(prefix.overlaps, declared.attached))
    if discards and prefix in declared.services and not is_attached:
        return subject.finding("ServiceCut", cause, f"{cause} discards a service", "remove it")
    what = "a default route" if prefix in _DEFAULTS else f"a static route to {prefix}"
    return subject.caveat(f"{what} leads to no host port, and is not followed further")


def _is_underlay(subject: Subject, prefix: Span, hops: list[Span], ports: set[str]) -> bool:
    """Whether a site that does its own routing sends another switch's subnet down its links."""
    if subject.topology.fabric.spec.underlay == "Managed":
        return False
    links = subject.link_subnets
    is_local = any(prefix.overlaps(span) for own in subject.routed.values() for span in own)
    return not is_local and ports <= subject.links.keys() and all(hop in links for hop in hops)


def _neighbour(subject: Subject, cause: str) -> Finding | Caveat:
    """Each is a route to one address, and no resource says which MAC address is right."""
    _, interface, *rest = cause.split("|")
    ports, address = subject.ports_behind(interface), span_in("|".join(rest))
    inside = sorted(ports & (subject.hosts.keys() | subject.links.keys()))
    is_taken = address and (subject.has_hosts_in(address) or address in subject.declared.services)
    if inside or is_taken or not address:
        message = f"{cause} pins an address to a port and a MAC address, whoever has them"
        return subject.finding("StaticNeighbour", cause, message, "remove it", *inside)
    return subject.caveat(f"a neighbour on {interface} has a pinned MAC address")
