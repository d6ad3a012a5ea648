"""A switch's BGP sessions, by the interface that each runs over."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from railwright.configdb.config import Config, entries, items_of, whole
from railwright.topology.addresses import AddressSet, Span, spans_in

_TABLES = (
    "BGP_GLOBALS_LISTEN_PREFIX",
    "BGP_INTERNAL_NEIGHBOR",
    "BGP_NEIGHBOR",
    "BGP_VOQ_CHASSIS_NEIGHBOR",
)

_Addresses = Mapping[str, Mapping[Span, str]]


class Session(NamedTuple):
    name: str = ""
    asn: int | None = None
    group: str = ""


def sessions_of(config: Config, addresses: _Addresses) -> dict[str, Session]:
    """Returns a session for each interface, merging several such as one per IP version."""
    merged: dict[str, Session] = {}
    for interface, session in by_interface([*_peers(config)], addresses):
        known = merged.get(interface, session)
        merged[interface] = Session(
            known.name or session.name, known.asn or session.asn, known.group or session.group
        )
    return merged


def by_interface(
    peers: list[tuple[str, Session]], addresses: _Addresses
) -> Iterator[tuple[str, Session]]:
    """Finds each peer's interface. A peer is an address, a prefix or an unnumbered interface."""
    numbered: dict[Span, list[Session]] = defaultdict(list)
    for peer, session in peers:
        if spans := [*spans_in([peer])]:
            numbered[spans[0]].append(session)
        else:
            yield peer, session
    reached = AddressSet.of(numbered)
    for interface, subnets in addresses.items():
        for part in (part for subnet in subnets for part in reached.within(subnet)):
            around = [numbered[s] for p in part.prefixes() for s in p.supernets() if s in numbered]
            yield from ((interface, s) for sessions in around or [[Session()]] for s in sessions)


def _peers(config: Config) -> Iterator[tuple[str, Session]]:
    """Yields each peer. frrcfgd's keys start with the VRF, and bgpcfgd's need not."""
    groups = config.get("BGP_PEER_GROUP", {})
    for key, entry in entries(config, *_TABLES):
        vrf, _, peer = key.name.rpartition("|")
        group = str(entry.get("peer_group_name") or entry.get("peer_group", ""))
        shared = groups.get(f"{vrf or 'default'}|{group}", {})
        if peer.lower().startswith("fe80:"):
            peer = peer.partition("%")[2] or str(entry.get("local_addr", ""))
        asn = whole(entry.get("asn")) or whole(shared.get("asn"))
        yield peer, Session(str(entry.get("name", "")), asn, group)
    for key, entry in entries(config, "BGP_PEER_RANGE"):
        for prefix in items_of(entry.get("ip_range")):
            yield prefix, Session(group=key.name.rpartition("|")[2])
