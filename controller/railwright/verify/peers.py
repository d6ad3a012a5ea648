"""Checks who may give a switch routes. A host that peers can announce any other's address."""

from collections.abc import Iterator

from railwright.common.text import listed
from railwright.configdb.config import items_of
from railwright.topology.addresses import AddressSet
from railwright.verify.findings import Caveat, Finding
from railwright.verify.interfaces import INNER
from railwright.verify.subject import Subject, span_in
from railwright.verify.traffic import LINK_LOCAL

_INTERNAL = ("BGP_INTERNAL_NEIGHBOR", "BGP_VOQ_CHASSIS_NEIGHBOR")
_REMEDY = "remove it, or set bgp on the port and filter its routes"
_OUTSIDERS = "BGP peers outside the fabric are trusted to announce no host's address"


def check_peers(subject: Subject) -> Iterator[Finding | Caveat]:
    speakers = [name for name, port in subject.hosts.items() if port.bgp]
    if speakers:
        yield subject.caveat(
            f"the host on {listed(speakers)} may speak BGP, and can take any address that your "
            "filters let it announce"
        )
    declared = AddressSet.of(span for name in speakers for span in subject.routed.get(name, ()))
    silent = subject.hosts.keys() - speakers
    inside = fabric_peers(subject)
    for table, cause, peer in _peers(subject):
        if span := span_in(peer):
            is_host = any(part not in declared for part in subject.host_addresses.within(span))
            is_host = is_host or (bool(silent) and any(LINK_LOCAL.within(span)))
            found = subject.topology.hosts_in(span) if is_host else ()
            ports = [port.name for port in found if port.switch == subject.name]
            is_known = span in inside or span in declared
        else:
            behind = subject.ports_behind(peer)
            is_host, ports = bool(behind & silent), sorted(behind)
            is_known = behind <= subject.links.keys() | subject.hosts.keys()
        if is_host:
            message = f"{cause} lets a host peer, and so announce any other's address"
            yield subject.finding(
                "HostPeering", cause, message, _REMEDY, *silent.intersection(ports)
            )
        elif not is_known and table not in _INTERNAL:
            yield subject.caveat(_OUTSIDERS)


def fabric_peers(subject: Subject) -> AddressSet:
    """The addresses of the switches at the ends of its links, and of its chassis's other ASICs."""
    inband = (
        span for name, own in subject.routed.items() if name.startswith(INNER) for span in own
    )
    local, sessions = AddressSet.of(inband), subject.table("BGP_NEIGHBOR").items()
    asics = (
        span_in(key.rpartition("|")[2])
        for key, entry in (sessions if local else ())
        if (source := span_in(entry.get("local_addr"))) and source in local
    )
    return AddressSet.of((*subject.link_subnets.spans, *filter(None, asics)))


def _peers(subject: Subject) -> Iterator[tuple[str, str, str]]:
    """The table and entry of each address, range or interface that may open a session."""
    for table in ("BGP_NEIGHBOR", "BGP_MONITORS", "BGP_GLOBALS_LISTEN_PREFIX", *_INTERNAL):
        for key in subject.table(table):
            yield table, f"{table}|{key}", key.rpartition("|")[2]
    for table in ("BGP_PEER_RANGE", "BGP_SENTINELS"):
        for key, entry in subject.table(table).items():
            yield from ((table, f"{table}|{key}", r) for r in items_of(entry.get("ip_range")))
