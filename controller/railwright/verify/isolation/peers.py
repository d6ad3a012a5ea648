"""Checks who may be a BGP peer. A host that peers can announce any other host's address."""

from collections.abc import Iterator

from railwright.common.text import listed
from railwright.configdb.config import items_of
from railwright.topology.addresses import AddressSet
from railwright.verify.findings import Caveat, Finding
from railwright.verify.isolation.interfaces import INTERNAL_PORT
from railwright.verify.isolation.switch import CheckedSwitch, span_in
from railwright.verify.model.traffic import LINK_LOCAL

_INTERNAL = ("BGP_INTERNAL_NEIGHBOR", "BGP_VOQ_CHASSIS_NEIGHBOR")
_REMEDY = "remove it, or set bgp on the port and filter its routes"
_OUTSIDERS = "BGP peers outside the fabric are trusted to announce no host's address"


def check_peers(switch: CheckedSwitch) -> Iterator[Finding | Caveat]:
    speakers = [name for name, port in switch.hosts.items() if port.bgp]
    if speakers:
        yield switch.caveat(
            f"the host on {listed(speakers)} may speak BGP, and can take any address that your "
            "filters let it announce"
        )
    declared = AddressSet.of(span for name in speakers for span in switch.subnets_of(name))
    silent = switch.hosts.keys() - speakers
    inside, hosts = fabric_peers(switch), switch.host_addresses
    for table, cause, peer in _peers(switch):
        if span := span_in(peer):
            is_host = hosts.overlaps(span) and any(p not in declared for p in hosts.within(span))
            is_host = is_host or (bool(silent) and LINK_LOCAL.overlaps(span))
            found = switch.topology.hosts_in(span) if is_host else ()
            ports = [port.name for port in found if port.switch == switch.name]
            is_known = span in inside or span in declared
        else:
            behind = switch.ports_behind(peer)
            is_host, ports = bool(behind & silent), sorted(behind)
            is_known = behind <= switch.links.keys() | switch.hosts.keys()
        if is_host:
            message = f"{cause} lets a host peer, and so announce any other's address"
            yield switch.finding("HostPeering", cause, message, _REMEDY, *(silent & {*ports}))
        elif not is_known and table not in _INTERNAL:
            yield switch.caveat(_OUTSIDERS)


def fabric_peers(switch: CheckedSwitch) -> AddressSet:
    """Returns the addresses of neighbouring switches, and of the chassis's other ASICs."""
    inband = (own for name, own in switch.routed.items() if name.startswith(INTERNAL_PORT))
    local = AddressSet.of(span for own in inband for span in own)
    if not local:
        return switch.all_link_subnets
    sessions = switch.table("BGP_NEIGHBOR").items()
    asics = (
        span_in(key.rpartition("|")[2])
        for key, entry in sessions
        if (source := span_in(entry.get("local_addr"))) and source in local
    )
    return AddressSet.of((*switch.link_subnets.spans, *filter(None, asics)))


def _peers(switch: CheckedSwitch) -> Iterator[tuple[str, str, str]]:
    """Yields the table, entry and address (or range, or interface) of each possible peer."""
    for table in ("BGP_NEIGHBOR", "BGP_MONITORS", "BGP_GLOBALS_LISTEN_PREFIX", *_INTERNAL):
        for key in switch.table(table):
            yield table, f"{table}|{key}", key.rpartition("|")[2]
    for table in ("BGP_PEER_RANGE", "BGP_SENTINELS"):
        for key, entry in switch.table(table).items():
            yield from ((table, f"{table}|{key}", r) for r in items_of(entry.get("ip_range")))
