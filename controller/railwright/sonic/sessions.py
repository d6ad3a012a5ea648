"""Finds which of a switch's BGP sessions are up, from whatever its management protocol shows.

A shell asks FRR. gNMI has STATE_DB, except under frrcfgd, and from 202511 FRR's summary for IPv6. A
session that neither lists is up if a BGP route leads through its peer.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from railwright.compiler.device import keeps_frr_files, runs_frrcfgd
from railwright.configdb.config import Config, metadata_of
from railwright.configdb.interfaces import ROUTED, ports_under
from railwright.planner.switches.paths import sessions_by_interface
from railwright.sonic.routes import NextHop, all_next_hops, next_hops_to
from railwright.sonic.switch import SwitchClient, SwitchError
from railwright.topology.addresses import IPV4_SPACE, IPV6_SPACE, Span, spans_in, subnet
from railwright.topology.neighbours import Neighbour

_LINK_LOCAL = subnet("fe80::/10")


class Sessions(NamedTuple):
    up: frozenset[str]
    unseen: frozenset[str] = frozenset()


class _Peer(NamedTuple):
    name: str
    address: Span | None
    """None if it is unnumbered."""
    interface: str


async def read_sessions(
    client: SwitchClient, config: Config, links: Collection[str], neighbours: Sequence[Neighbour]
) -> Sessions:
    """`links` are the ports that are up. Raises SwitchError if no session's state can be found."""
    metadata, peers = metadata_of(config), _peers(config)
    reported: dict[str, bool] = {}
    if not (client.asks_frr or runs_frrcfgd(metadata)):
        # Only bgpmon writes this. Beside frrcfgd it does not run, and what it left is stale.
        table = await client.read_table("STATE_DB", "NEIGH_STATE_TABLE")
        reported = {peer: entry.get("state") == "Established" for peer, entry in table.items()}
    elif client.asks_frr or any(":" in peer.name or not peer.address for peer in peers):
        vrfs = {key.rpartition("|")[0] for key in config.get("BGP_NEIGHBOR", ())}
        reported = await client.read_bgp_summary(all_vrfs=bool(vrfs - {"", "default"}))
    # CONFIG_DB may spell an IPv6 address otherwise than FRR does.
    spelt = {peer.address or peer.name: peer.name for peer in peers}
    reported = {spelt.get(_address(name) or name, name): is_up for name, is_up in reported.items()}
    up = frozenset(name for name, is_up in reported.items() if is_up)
    if client.asks_frr:
        return Sessions(up)
    if keeps_frr_files(metadata) and runs_frrcfgd(metadata) and not peers:
        peers = _possible_peers(config, neighbours)
    down_ports = config.get("PORT", {}).keys() - links
    down_ports |= {name for name, ports in ports_under(config).items() if down_ports >= {*ports}}
    unreported = [p for p in peers if p.name not in reported and p.interface not in down_ports]
    return await _by_routes(client, unreported, neighbours, up) if unreported else Sessions(up)


async def _by_routes(
    client: SwitchClient, peers: list[_Peer], neighbours: Sequence[Neighbour], up: frozenset[str]
) -> Sessions:
    """Infers sessions from routes: to loopbacks, then if need be to subnets, and then all."""
    by_name = {_address(name) or name: each for each in neighbours for name in each.peers}
    far = {peer: by_name[key] for peer in peers if (key := peer.address or peer.name) in by_name}

    def unshown(hops: set[NextHop], among: Iterable[_Peer]) -> list[_Peer]:
        shown = _shown_by(hops, peers)
        return [peer for peer in among if peer not in shown]

    loopbacks = (span for peer in far for span in _of_family(peer, far[peer].loopbacks))
    left = unshown(await next_hops_to(client, loopbacks), peers)
    subnets = {p: far[p].subnets if p in far else (IPV4_SPACE, IPV6_SPACE) for p in left}
    others = (span for peer in left for span in _of_family(peer, subnets[peer]))
    left = unshown(await next_hops_to(client, others), left)
    # A managed neighbour always advertises its loopback, and the direct route is the shortest.
    down = {p for p in left if p in far and far[p].is_managed and _of_family(p, far[p].loopbacks)}
    unseen = [peer for peer in left if peer not in down]
    if unseen and (hops := await all_next_hops(client)) is not None:
        unseen = unshown(hops, unseen)
    elif unseen and len(left) == len(peers) and not up:
        raise SwitchError(
            "gNMI shows none of its BGP sessions, nor a route to a neighbour's loopback; "
            "advertise the loopbacks, or set management.protocol to Ssh"
        )
    names = frozenset(peer.name for peer in unseen)
    return Sessions(up | {peer.name for peer in peers if peer not in down} - names, names)


def _shown_by(hops: set[NextHop], peers: list[_Peer]) -> set[_Peer]:
    """Returns the peers that are next hops. A link-local hop counts for a port's only IPv6 peer."""
    addresses, interfaces = {hop.address for hop in hops}, {hop.interface for hop in hops}
    link_local = {hop.interface for hop in hops if _LINK_LOCAL.holds(hop.address)}
    sixes = [peer.interface for peer in peers if ":" in peer.name]
    return {
        peer
        for peer in peers
        if (peer.address in addresses if peer.address else peer.interface in interfaces)
        or (":" in peer.name and peer.interface in link_local and sixes.count(peer.interface) == 1)
    }


def _peers(config: Config) -> list[_Peer]:
    """Returns the BGP peers that are configured and not shut down."""
    places = {peer: at for at, peers in sessions_by_interface(config).items() for peer in peers}
    peers = {}
    for key, entry in config.get("BGP_NEIGHBOR", {}).items():
        if entry.get("admin_status") not in ("down", "false"):
            name = key.rpartition("|")[2]
            address = _address(name)
            name = name.lower() if address else name
            peers[name] = _Peer(name, address, places.get(name, "") if address else name)
    return [*peers.values()]


def _possible_peers(config: Config, neighbours: Sequence[Neighbour]) -> list[_Peer]:
    """Assumes a peer on each routed interface, for a switch whose peers are only in FRR's files."""
    routed = {name for table in ROUTED for name in config.get(table, ()) if "|" not in name}
    cabled = {name for neighbour in neighbours for name in neighbour.peers}
    return [_Peer(name, None, name) for name in sorted(routed & cabled or routed)]


def _of_family(peer: _Peer, spans: Iterable[Span]) -> list[Span]:
    return [span for span in spans if not peer.address or span.version == peer.address.version]


def _address(name: str) -> Span | None:
    is_port = "." not in name and ":" not in name  # Failing to parse one is slow.
    return None if is_port else next(spans_in([name]), None)
