"""The routes that a switch learns over BGP, as fpmsyncd writes them to APPL_DB.

A peer that is another simulated switch advertises its own subnets and no others. Any other peer
advertises a default route. Route maps are not applied.
"""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from railwright.lab.twin import links
from railwright.lab.twin.config import Config, Entry, metadata, text
from railwright.lab.twin.subnets import Address, parse_address

if TYPE_CHECKING:
    from railwright.lab.twin.switch import TwinSwitch

ADDRESS_TABLES = (*links.ADDRESSED, "LOOPBACK_INTERFACE", "VOQ_INBAND_INTERFACE")
_DEFAULTS = {4: "0.0.0.0/0", 6: "::/0"}


class _Hop(NamedTuple):
    address: str
    interface: str
    prefixes: Collection[str]


class AddressIndex:
    """Finds the simulated switches that have an IP address."""

    def __init__(self, switches: Iterable["TwinSwitch"]) -> None:
        self.changed = set(switches)
        """The switches whose addresses must be indexed again."""
        self._owners: dict[str, list[TwinSwitch]] = defaultdict(list)
        self._owned: dict[TwinSwitch, list[str]] = {}
        for switch in self.changed:
            switch.routes.address_index = self

    def owners(self, ip: str) -> Collection["TwinSwitch"]:
        while self.changed:
            switch = self.changed.pop()
            for old in self._owned.get(switch, ()):
                self._owners[old].remove(switch)
            self._owned[switch] = [*{address.ip for _, address in _addresses(switch.config)}]
            for new in self._owned[switch]:
                self._owners[new].append(switch)
        return self._owners.get(ip, ())


class Routes:
    """One switch's routes, computed on demand because a large fabric has millions."""

    def __init__(self, switch: "TwinSwitch") -> None:
        self.advertised: dict[str, Collection[str]] = {}
        """Overrides the route keys that a peer advertises."""
        self.address_index: AddressIndex | None = None
        self.groups: dict[str, Entry] = {}
        """The NEXTHOP_GROUP_TABLE entries of the routes that have been read so far."""
        self._switch = switch
        self._own: tuple[object, dict[int, set[str]]] = None, {}
        self._peers: tuple[object, list[tuple[str, Address | None, str]]] = None, []

    def notice(self, tables: Iterable[str]) -> None:
        if self.address_index and any(table in ADDRESS_TABLES for table in tables):
            self.address_index.changed.add(self._switch)

    def table(self, keys: Collection[str] | None = None) -> dict[str, Entry]:
        """Builds ROUTE_TABLE, or only its entries for `keys`."""
        found, keys = defaultdict(list), None if keys is None else set(keys)
        for hop in self._hops():
            for key in hop.prefixes if keys is None else keys.intersection(hop.prefixes):
                found[key].append(hop)
        routes = {key: self._route(hops) for key, hops in found.items()}
        for name, address in _addresses(self._switch.config):
            if keys is None or address.subnet in keys:
                nowhere = _DEFAULTS[address.version].removesuffix("/0")
                routes[address.subnet] = {"protocol": "kernel", "nexthop": nowhere, "ifname": name}
        return routes

    def usage(self) -> Entry:
        """Returns CRM's route counts. A route with several next hops may count more than once."""
        used = dict.fromkeys(_DEFAULTS, 0)
        for hop in self._hops():
            used[6 if ":" in hop.address else 4] += len(hop.prefixes)
        return {f"crm_stats_ipv{version}_route_used": str(n) for version, n in used.items()}

    def originated(self, version: int) -> Collection[str]:
        """Returns the prefixes to advertise. bgpcfgd sends only the loopback (IPv6 as a /64)."""
        switch, config = self._switch, self._switch.config
        if self._own[0] != (state := (config, {*switch.dead_links})):
            own: dict[int, set[str]] = {4: set(), 6: set()}
            down = links.interfaces_down(config, links.live_ports(config, switch.dead_links))
            for name, address in _addresses(config):
                source = f"default|connected|bgp|ipv{address.version}"
                if links.runs_frrcfgd(config):
                    if name not in down and source in config.get("ROUTE_REDISTRIBUTE", ()):
                        own[address.version].add(address.subnet)
                elif name == "Loopback0":
                    wide = parse_address(f"{address.ip}/64") or address
                    own[address.version].add(wide.subnet)
            self._own = state, own
        return self._own[1][version]

    def _hops(self) -> Iterable[_Hop]:
        for peer, address, interface in self._established():
            far = self.address_index.owners(peer) if self.address_index else ()
            hop, version = (address.ip, address.version) if address else ("fe80::1", 4)
            if peer in self.advertised:
                yield _Hop(hop, interface, self.advertised[peer])
            elif far:
                yield from (_Hop(hop, interface, each.routes.originated(version)) for each in far)
            else:
                yield _Hop(hop, interface, [_DEFAULTS[version]])

    def _established(self) -> list[tuple[str, Address | None, str]]:
        """Returns each established peer, its address unless it is unnumbered, and its interface."""
        switch, config = self._switch, self._switch.config
        if self._peers[0] != (state := (config, {*switch.dead_links}, {*switch.dead_sessions})):
            subnets = {address.subnet: name for name, address in _addresses(config)}
            lengths = {subnet.partition("/")[2] for subnet in subnets} - {""}
            inband = next(iter(config.get("VOQ_INBAND_INTERFACE", ())), "").partition("|")[0]
            peers: list[tuple[str, Address | None, str]] = []
            for peer in (p for p, e in switch.sessions().items() if e["state"] == "Established"):
                near = (a.subnet for n in lengths if (a := parse_address(f"{peer}/{n}")))
                interface = next((subnets[s] for s in near if s in subnets), inband)
                if not (address := parse_address(peer)):
                    peers.append((peer, None, peer))
                elif interface:
                    peers.append((peer, address, interface))
            self._peers = state, peers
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
