"""The routes that a switch learns over BGP, as fpmsyncd writes them to APPL_DB.

A peer that is another simulated switch advertises its own subnets in the VRF of the same name, and
no others. Any other peer advertises a default route. Route maps are not applied.
"""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from railwright.lab.twin import links
from railwright.lab.twin.config import Config, Entry, metadata, text
from railwright.lab.twin.layer3.zebra import RouteKey, local_routes
from railwright.lab.twin.subnets import Address, parse_address

if TYPE_CHECKING:
    from railwright.lab.twin.switch import TwinSwitch

ADDRESS_TABLES = (*links.ADDRESSED, "LOOPBACK_INTERFACE", "VOQ_INBAND_INTERFACE")
_DEFAULTS = {4: "0.0.0.0/0", 6: "::/0"}


class _Session(NamedTuple):
    vrf: str
    peer: str
    address: Address | None
    """None if it is unnumbered."""
    interface: str


class _Hop(NamedTuple):
    vrf: str
    version: int
    address: str
    interface: str
    prefixes: Collection[str]


class AddressIndex:
    """Finds the simulated switches that have an IP address or a host name."""

    def __init__(self, switches: Iterable["TwinSwitch"]) -> None:
        self.changed = set(switches)
        """The switches whose addresses must be indexed again."""
        self._owners: dict[str, list[TwinSwitch]] = defaultdict(list)
        self._owned: dict[TwinSwitch, list[str]] = {}
        for switch in self.changed:
            switch.routes.address_index = self

    def owners(self, name: str) -> Collection["TwinSwitch"]:
        while self.changed:
            switch = self.changed.pop()
            for old in self._owned.get(switch, ()):
                self._owners[old].remove(switch)
            ips = {address.ip for _, address in _addresses(switch.config)}
            self._owned[switch] = [*ips, metadata(switch.config, "hostname") or "sonic"]
            for new in self._owned[switch]:
                self._owners[new].append(switch)
        return self._owners.get(name, ())


class Routes:
    """One switch's routes, computed on demand because a large fabric has millions."""

    def __init__(self, switch: "TwinSwitch") -> None:
        self.advertised: dict[str, Collection[str]] = {}
        """Overrides the route keys that a peer advertises."""
        self.address_index: AddressIndex | None = None
        self.groups: dict[str, Entry] = {}
        """The NEXTHOP_GROUP_TABLE entries of the routes that have been read so far."""
        self._switch = switch
        self._own: tuple[object, dict[tuple[str, int], set[str]]] = None, {}
        self._peers: tuple[object, list[_Session]] = None, []

    def notice(self, tables: Iterable[str]) -> None:
        if self.address_index and any(table in ADDRESS_TABLES for table in tables):
            self.address_index.changed.add(self._switch)

    def table(self, keys: Collection[str] | None = None) -> dict[str, Entry]:
        """Builds ROUTE_TABLE, or only its entries for `keys`. A VRF's begin with `VRF:`."""
        wanted = None if keys is None else _by_vrf(keys)
        found = defaultdict(list)
        for hop in self._hops():
            prefixes = (
                hop.prefixes if wanted is None else wanted[hop.vrf].intersection(hop.prefixes)
            )
            for prefix in prefixes:
                found[_route_key(hop.vrf, prefix)].append(hop)
        routes = {key: self._route(hops) for key, hops in found.items()}
        vrfs = self._switch.interfaces.vrfs
        for name, address in _addresses(self._switch.config):
            vrf = vrfs.get(name, "")
            if wanted is None or address.subnet in wanted[vrf]:
                nowhere = _DEFAULTS[address.version].removesuffix("/0")
                route: Entry = {"protocol": "kernel", "nexthop": nowhere, "ifname": name}
                routes[_route_key(vrf, address.subnet)] = route
        return routes

    def usage(self) -> Entry:
        """Returns CRM's route counts. A route with several next hops may count more than once."""
        used = dict.fromkeys(_DEFAULTS, 0)
        for hop in self._hops():
            used[hop.version] += len(hop.prefixes)
        return {f"crm_stats_ipv{version}_route_used": str(n) for version, n in used.items()}

    def originated(self, vrf: str, version: int) -> Collection[str]:
        """Returns the prefixes to advertise in a VRF, where "" is the default one."""
        switch = self._switch
        if self._own[0] != (
            state := (switch.config, {*switch.dead_links}, {**switch.interfaces.vrfs})
        ):
            own = defaultdict(set)
            for own_vrf, address in self._own_prefixes():
                own[own_vrf, address.version].add(address.subnet)
            self._own = state, own
        return self._own[1].get((vrf, version), ())

    def _own_prefixes(self) -> Iterator[tuple[str, Address]]:
        """bgpcfgd sends only the loopback (IPv6 as a /64). A `network` needs its route."""
        switch, config = self._switch, self._switch.config
        if not links.runs_frrcfgd(config):
            loopbacks = (address for name, address in _addresses(config) if name == "Loopback0")
            yield from (("", parse_address(f"{own.ip}/64") or own) for own in loopbacks)
            return
        down = links.interfaces_down(config, links.live_ports(config, switch.dead_links))
        for name, address in _addresses(config):
            vrf = switch.interfaces.vrfs.get(name, "")
            source = f"{vrf or 'default'}|connected|bgp|ipv{address.version}"
            if name not in down and source in config.get("ROUTE_REDISTRIBUTE", ()):
                yield vrf, address
        local = local_routes(config, switch.interfaces.vrfs, switch.interfaces.addresses)
        for key in config.get("BGP_GLOBALS_AF_NETWORK", ()):
            vrf, network = (
                links.vrf_of(key.partition("|")[0]),
                parse_address(key.rpartition("|")[2]),
            )
            if network and RouteKey(vrf, network.subnet) in local:
                yield vrf, network

    def _hops(self) -> Iterable[_Hop]:
        for session in self._established():
            vrf, peer, address, interface = session
            far, gateway = self._far_ends(session), address.ip if address else "fe80::1"
            versions = links.versions_of(self._switch.config, vrf, peer)
            if peer in self.advertised:
                yield _Hop(vrf, versions[0], gateway, interface, self.advertised[peer])
                continue
            for version in versions:
                own = [each.routes.originated(vrf, version) for each in far]
                for prefixes in own or [[_DEFAULTS[version]]]:
                    yield _Hop(vrf, version, gateway, interface, prefixes)

    def _far_ends(self, session: _Session) -> Collection["TwinSwitch"]:
        """An unnumbered session's is the LLDP neighbour of its port, or of one of its members."""
        if not self.address_index:
            return ()
        if session.address:
            return self.address_index.owners(session.address.ip)
        switch = self._switch
        members = (key.partition("|") for key in switch.config.get("PORTCHANNEL_MEMBER", ()))
        ports = (session.peer, *(port for channel, _, port in members if channel == session.peer))
        heard = next((switch.lldp[port] for port in ports if port in switch.lldp), None)
        return self.address_index.owners(text(heard, "lldp_rem_sys_name"))

    def _established(self) -> list[_Session]:
        switch, config = self._switch, self._switch.config
        if self._peers[0] != (state := (config, {*switch.dead_links}, {*switch.dead_sessions})):
            subnets = links.Subnets(config)
            inband = next(iter(config.get("VOQ_INBAND_INTERFACE", ())), "").partition("|")[0]
            sessions = []
            for (vrf, peer), status in switch.sessions_by_vrf().items():
                address = None if links.has_device(config, peer) else parse_address(peer)
                near = (name for its_vrf, name in subnets.holding(peer) if its_vrf == vrf)
                interface = next(near, inband) if address else peer
                if interface and status == links.ESTABLISHED:
                    sessions.append(_Session(vrf, peer, address, interface))
            self._peers = state, sessions
        return self._peers[1]

    def _route(self, hops: list[_Hop]) -> Entry:
        config = self._switch.config
        fields: Entry = {
            "nexthop": ",".join(_next_hop(config, hop) for hop in hops),
            "ifname": ",".join(hop.interface for hop in hops),
        }
        if len(hops) > 1 and metadata(config, "nexthop_group") == "enabled":
            group = str(zlib.crc32(repr(fields).encode()))
            self.groups[group], fields = fields, {"nexthop_group": group}
        return {"protocol": "bgp", **fields}


def _route_key(vrf: str, prefix: str) -> str:
    return f"{vrf}:{prefix}" if vrf else prefix


def _by_vrf(keys: Iterable[str]) -> dict[str, set[str]]:
    prefixes = defaultdict(set)
    for key in keys:
        vrf, prefix = key.partition(":")[::2] if key.startswith("Vrf") else ("", key)
        prefixes[vrf].add(prefix)
    return prefixes


def _next_hop(config: Config, hop: _Hop) -> str:
    """FRR prefers an IPv6 neighbour's link-local address, unless a route map says otherwise."""
    if ":" not in hop.address or hop.interface.startswith("Ethernet-IB"):
        return hop.address
    maps: Mapping[str, Entry] = config.get("ROUTE_MAP", {})
    is_global = any(text(e, "set_ipv6_next_hop_prefer_global") == "true" for e in maps.values())
    return hop.address if is_global else "fe80::1"


def _addresses(config: Config) -> Iterable[tuple[str, Address]]:
    for table in ADDRESS_TABLES:
        for key in config.get(table, ()):
            name, _, prefix = key.partition("|")
            if prefix and (address := parse_address(prefix)):
                yield name, address
