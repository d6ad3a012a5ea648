"""Grades each port of a switch: down, linked, or routed by a BGP session."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Set
from contextlib import suppress
from enum import IntEnum

from railwright.configdb.config import Config
from railwright.configdb.interfaces import GROUPS, interface_key, ports_under
from railwright.configdb.limits import is_up
from railwright.configdb.vrfs import marked_vrfs, vrf_of
from railwright.topology.addresses import subnet
from railwright.topology.identity import routed_subnets


class Path(IntEnum):
    DOWN = 0
    LINK = 1
    ROUTED = 2
    """The link is up, and has a BGP session."""


def peers_of(config: Config) -> set[str]:
    """Returns a switch's BGP neighbours, as FRR names them."""
    return {name.rpartition("|")[2].lower() for name in config.get("BGP_NEIGHBOR", {})}


def sessions_by_port(config: Config) -> dict[str, set[str]]:
    """Returns the sessions that each physical port carries."""
    under, sessions = ports_under(config), defaultdict[str, set[str]](set)
    for interface, peers in sessions_by_interface(config).items():
        for port in under.get(interface, [interface]):
            sessions[port] |= peers
    return sessions


def sessions_by_interface(config: Config) -> dict[str, set[str]]:
    ports = {name.lower(): name for table in ("PORT", *GROUPS) for name in config.get(table, ())}
    subnets = routed_subnets(config)
    if vrfs := marked_vrfs(config):  # Their sub-interfaces repeat each link's subnets.
        subnets = {n: s for n, s in subnets.items() if vrf_of(config, interface_key(n)) not in vrfs}
    routed = sorted((span, port) for port, spans in subnets.items() for span in spans)
    sessions = defaultdict(set)
    for peer in peers_of(config):
        if peer in ports:  # Unnumbered.
            sessions[ports[peer]].add(peer)
        with suppress(ValueError):
            address = subnet(peer).first
            place = bisect_right(routed, address, key=lambda row: row[0].first)
            if place and address <= routed[place - 1][0].last:
                sessions[routed[place - 1][1]].add(peer)
    return sessions


def paths_of(config: Config, dead: Set[str] = frozenset()) -> dict[str, Path]:
    """Returns the grade of each port that is up."""
    sessions = sessions_by_port(config)
    return {
        port: Path.ROUTED if sessions[port] - dead else Path.LINK
        for port in config.get("PORT", {})
        if is_up(config, port) and port not in dead
    }
