"""Translates the tables that frrcfgd reads into FRR's configuration."""

from collections.abc import Collection, Iterator, Mapping
from ipaddress import ip_address, ip_network
from typing import NamedTuple

from railwright.lab.packets.derive.tables import refuse_other_fields, rows
from railwright.lab.packets.errors import CannotExpress
from railwright.lab.packets.steps import Step
from railwright.lab.twin.config import Config, Entry, items, lookup, metadata, text

# Each field's command. A command with no placeholder is issued if the field is true.
_GLOBALS = {
    "router_id": "bgp router-id {}",
    "load_balance_mp_relax": "bgp bestpath as-path multipath-relax",
    "graceful_shutdown": "bgp graceful-shutdown",
    "always_compare_med": "bgp always-compare-med",
    "external_compare_router_id": "bgp bestpath compare-routerid",
    "log_nbr_state_changes": "bgp log-neighbor-changes",
}
_FAMILY = {"max_ebgp_paths": "maximum-paths {}", "max_ibgp_paths": "maximum-paths ibgp {}"}
_NEIGHBOUR = {
    "local_addr": "update-source {}",
    "passive_mode": "passive",
    "capability_ext_nexthop": "capability extended-nexthop",
}
# In frrcfgd's order, which activates a family before it has a policy.
_NEIGHBOUR_FAMILY = {
    "allow_as_in": "allowas-in",
    "admin_status": "activate",
    "send_default_route": "default-originate",
    "route_map_in": "route-map {} in",
    "route_map_out": "route-map {} out",
    "soft_reconfiguration_in": "soft-reconfiguration inbound",
    "rrclient": "route-reflector-client",
    "as_override": "as-override",
    "filter_list_in": "filter-list {} in",
    "filter_list_out": "filter-list {} out",
    "nhself": "next-hop-self",
}
_ROUTE_MAP = {
    "match_interface": "match interface {}",
    "set_ipv6_next_hop_prefer_global": "set ipv6 next-hop prefer-global",
    "set_local_pref": "set local-preference {}",
    "set_med": "set metric {}",
}
_FAMILIES = ("ipv4_unicast", "ipv6_unicast")
DEFAULT_VRF = "default"
_UP = ("up", "true")
# Not from SONiC: these make the lab converge sooner.
_FAST_TIMERS = ("coalesce-time 0", "bgp route-map delay-timer 1")
_STATIC = ("nexthop", "ifname", "distance", "blackhole", "nexthop-vrf")


class Peer(NamedTuple):
    vrf: str
    name: str
    """Its address or, if it is unnumbered, the interface to it."""


class Routing(NamedTuple):
    steps: dict[str, list[Step]]
    """By daemon."""
    asns: dict[str, str]
    """The switch's AS number in each VRF."""
    peers: dict[Peer, str]
    """The AS number of each active neighbour."""


def as_applied(config: Config, before: Config) -> Config:
    """Returns what FRR applies: it rejects an emptied route map list, and keeps the old map."""
    families = {}
    for key, entry in config.get("BGP_NEIGHBOR_AF", {}).items():
        emptied = {f for f in ("route_map_in", "route_map_out") if entry.get(f) in ([], [""])}
        kept = (lookup(before, "BGP_NEIGHBOR_AF", key) or {}).items()
        families[key] = {f: v for f, v in entry.items() if f not in emptied}
        families[key] |= {f: v for f, v in kept if f in emptied}
    return config | {"BGP_NEIGHBOR_AF": families}


def routing(config: Config, dead_sessions: Collection[str]) -> Routing:
    found = Routing({"zebra": [], "staticd": [*_static_routes(config)], "bgpd": []}, {}, {})
    if metadata(config, "frr_mgmt_framework_config") != "true":
        if "BGP_NEIGHBOR" in config:
            raise CannotExpress("BGP under bgpcfgd", "use `underlay: Managed`, which uses frrcfgd")
        return found
    for vrf, entry in config.get("VRF", {}).items():
        if (vni := text(entry, "vni")) not in ("", "0"):
            found.steps["zebra"].append(_step((f"vrf {vrf}",), f"vni {vni}"))
    found.steps["bgpd"] += [*_path_sets(config), *_route_maps(config)]
    # FRR removes the default VRF's router only after the others.
    for vrf in sorted(config.get("BGP_GLOBALS", ()), key=lambda name: (name != DEFAULT_VRF, name)):
        # frrcfgd ignores every row of a VRF that has no AS number.
        if asn := text(lookup(config, "BGP_GLOBALS", vrf), "local_asn"):
            bgp = _Bgp(config, vrf, asn, dead_sessions)
            found.steps["bgpd"] += bgp.steps()
            found.asns[vrf] = asn
            found.peers.update(bgp.peers)
    return found


def _step(context: tuple[str, ...], command: str, parent: object = None) -> Step:
    """Builds a step that runs a command in a context, and undoes it by toggling a leading `no`."""
    undo = command.removeprefix("no ") if command.startswith("no ") else f"no {command}"
    entered = ("configure terminal", *context)
    return Step((*entered, command, "end"), (*entered, undo, "end"), parent)


def _commands(name: str, entry: Entry, known: Mapping[str, str], *others: str) -> Iterator[str]:
    refuse_other_fields(name, entry, [*known, *others])
    for field, command in known.items():
        for value in items(entry.get(field, []))[:1]:
            if "{}" in command or value in _UP:
                yield command.format(value)


def _path_sets(config: Config) -> Iterator[Step]:
    """Yields AS path lists. frrcfgd permits every member, and rewrites a changed set whole."""
    for (name,), entry in rows(config, "AS_PATH_SET"):
        refuse_other_fields(f"AS_PATH_SET|{name}", entry, ["action", "as_path_set_member"])
        access_list = f"bgp as-path access-list {name}"
        if members := sorted(items(entry.get("as_path_set_member", []))):
            permits = (f"{access_list} permit {member}" for member in members)
            undo = _step((), access_list).undo
            yield Step(("configure terminal", *permits, "end"), undo)


def _route_maps(config: Config) -> Iterator[Step]:
    for (name, number), entry in rows(config, "ROUTE_MAP"):
        if not (operation := text(entry, "route_operation")):
            continue  # frrcfgd skips it too.
        header = f"route-map {name} {operation} {number}"
        yield _step((), header)
        commands = _commands(f"ROUTE_MAP|{name}|{number}", entry, _ROUTE_MAP, "route_operation")
        yield from (_step((header,), command) for command in commands)


class _Bgp:
    """One VRF's router."""

    def __init__(self, config: Config, vrf: str, asn: str, dead_sessions: Collection[str]) -> None:
        self._config, self._vrf, self._dead_sessions = config, vrf, dead_sessions
        self._router = f"router bgp {asn} vrf {vrf}"
        self.peers: dict[Peer, str] = {}

    def steps(self) -> Iterator[Step]:
        yield _step((), self._router)
        yield from (_step((self._router,), c)._replace(undo=()) for c in _FAST_TIMERS)
        yield _step((self._router,), "no bgp default ipv4-unicast")
        for name, _, entry in self._rows("BGP_GLOBALS"):
            commands = _commands(name, entry, _GLOBALS, "local_asn")
            yield from (_step((self._router,), command) for command in commands)
        for family, command in self._family_commands():
            yield _step(self._in_family(family), command)
        for name, key, entry in self._rows("BGP_NEIGHBOR"):
            yield from self._neighbour(name, key[0], entry)

    def _rows(self, table: str) -> Iterator[tuple[str, list[str], Entry]]:
        for key, entry in rows(self._config, table):
            if key[0] == self._vrf:
                yield "|".join([table, *key]), key[1:], entry

    def _in_family(self, family: str) -> tuple[str, str]:
        if family not in _FAMILIES:
            raise CannotExpress(f"BGP's address family {family}")
        return self._router, f"address-family {family.replace('_', ' ')}"

    def _family_commands(self) -> Iterator[tuple[str, str]]:
        for name, (family,), entry in self._rows("BGP_GLOBALS_AF"):
            yield from ((family, command) for command in _commands(name, entry, _FAMILY))
        for name, (source, _, family), entry in self._rows("ROUTE_REDISTRIBUTE"):
            options = _commands(name, entry, {"metric": "metric {}", "route_map": "route-map {}"})
            yield f"{family}_unicast", " ".join(["redistribute", source, *options])
        for name, (family, prefix), entry in self._rows("BGP_GLOBALS_AF_NETWORK"):
            options = _commands(name, entry, {"policy": "route-map {}", "backdoor": "backdoor"})
            yield family, " ".join(["network", prefix, *options])
        for name, (family, prefix), entry in self._rows("BGP_GLOBALS_AF_AGGREGATE_ADDR"):
            options = _commands(name, entry, {"as_set": "as-set", "summary_only": "summary-only"})
            yield family, " ".join(["aggregate-address", prefix, *options])

    def _neighbour(self, name: str, written: str, entry: Entry) -> Iterator[Step]:
        try:
            peer = str(ip_address(written))
        except ValueError:
            peer = written
            yield _step((self._router,), f"neighbor {peer} interface")
        if not (asn := text(entry, "asn") or text(entry, "peer_type")):
            return
        own = "asn", "peer_type", "name", "admin_status", "keepalive", "holdtime"
        commands = ["timers connect 1", *_commands(name, entry, _NEIGHBOUR, *own)]
        if "keepalive" in entry and "holdtime" in entry:
            commands.append(f"timers {entry['keepalive']} {entry['holdtime']}")
        is_dead = any(name in self._dead_sessions for name in (peer, f"{self._vrf}|{peer}"))
        is_shut = (text(entry, "admin_status") or "up") not in _UP or is_dead
        yield _step((self._router,), f"neighbor {peer} remote-as {asn}")
        for command in [*commands, *["shutdown"] * is_shut]:
            yield _step((self._router,), f"neighbor {peer} {command}", asn)
        for row, (other, family), fields in self._rows("BGP_NEIGHBOR_AF"):
            if other == written:
                commands = [*_commands(row, fields, _NEIGHBOUR_FAMILY)]
                if "activate" in commands and not is_shut:
                    self.peers[Peer(self._vrf, peer)] = asn
                context = self._in_family(family)
                yield from (_step(context, f"neighbor {peer} {c}", asn) for c in commands)


def _static_routes(config: Config) -> Iterator[Step]:
    for (*vrf, written), entry in rows(config, "STATIC_ROUTE"):
        name = "|".join(["STATIC_ROUTE", *vrf, written])
        refuse_other_fields(name, entry, [*_STATIC, "advertise", "bfd"])
        prefix = ip_network(written, strict=False)
        context = tuple(f"vrf {own}" for own in vrf if own != DEFAULT_VRF)
        columns = {field: items(entry[field]) for field in _STATIC if entry.get(field)}
        if len({len(column) for column in columns.values()}) > 1:
            continue  # frrcfgd skips it too.
        for values in zip(*columns.values(), strict=True):
            hop = dict(zip(columns, values, strict=True))
            if target := _next_hop(hop, prefix.version):
                yield _step(
                    context, f"{'ip' if prefix.version == 4 else 'ipv6'} route {prefix} {target}"
                )


def _next_hop(hop: Mapping[str, str], version: int) -> str:
    """Returns the end of a static route's command, or nothing if frrcfgd skips the next hop."""
    distance = str(int(hop.get("distance") or 0) or 1)
    if hop.get("blackhole") == "true":
        return f"blackhole {distance}"
    address = ip_address(hop["nexthop"]) if hop.get("nexthop") else None
    gateway = "" if not address or address.is_unspecified else str(address)
    if (address and address.version != version) or not (gateway or hop.get("ifname")):
        return ""
    leak = f"nexthop-vrf {far}" if (far := hop.get("nexthop-vrf")) else ""
    return " ".join(filter(None, [gateway, hop.get("ifname"), distance, leak]))
