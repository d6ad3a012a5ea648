"""The ACL tables that hold the isolation rules, and how a new one replaces an old one.

SONiC ignores a type's redefinition, and empties a table whose type changes. So types have
generations, and each IP version has two table names: a new table is built beside the old.
A leaf with a host on a port channel needs a type that can be bound to one, and gets it likewise.
"""

from typing import NamedTuple

from railwright.compiler.acl import DESTINATION, SOURCE
from railwright.configdb.config import Config, Edits, Entry, Key, entries, items_of, lookup, natural
from railwright.configdb.interfaces import CHANNEL_MEMBERS, member_of
from railwright.configdb.limits import Gcu
from railwright.isolation.names import TABLE_NAMES, TABLES, VERSION_OF
from railwright.topology.cabling import PortId
from railwright.topology.identity import memberships
from railwright.topology.topology import Topology

PORTS_ONLY, WITH_PROTOCOLS, CURRENT = 1, 2, 3
"""The first matches ports and destinations, and the second adds what `isolation.allow` needs."""


_KINDS = ((CURRENT, True), (CURRENT, False), (WITH_PROTOCOLS, False), (PORTS_ONLY, False))
"""Each type's generation and whether it can be bound to a port channel, newest first."""


def type_name(version: int, generation: int, binds_channels: bool = False) -> str:
    return f"RW_V{version}_{generation}{'_LAG' * binds_channels}"


_TYPES = [type_name(version, *kind) for version in TABLE_NAMES for kind in reversed(_KINDS)]
DEFINITIONS = (*(Key("ACL_TABLE", n) for n in TABLES), *(Key("ACL_TABLE_TYPE", n) for n in _TYPES))


class Table(NamedTuple):
    name: str
    generation: int = CURRENT
    binds_channels: bool = False

    @property
    def version(self) -> int:
        return VERSION_OF[self.name]

    @property
    def key(self) -> Key:
        return Key("ACL_TABLE", self.name)

    @property
    def type(self) -> str:
        return type_name(self.version, self.generation, self.binds_channels)


class Tables(NamedTuple):
    """A switch's isolation tables. One with a foreign type or stage has lost its rules."""

    current: tuple[Table, ...] = ()
    outgoing: tuple[Table, ...] = ()

    @classmethod
    def of(cls, config: Config) -> "Tables":
        found = [
            table
            for name in VERSION_OF
            if (entry := config.get("ACL_TABLE", {}).get(name, {})).get("stage") == "ingress"
            for kind in _KINDS
            if entry.get("type") == (table := Table(name, *kind)).type
        ]
        current: dict[int, Table] = {}
        for table in sorted(found, key=lambda table: not table.binds_channels):
            if table.generation == CURRENT:
                current.setdefault(table.version, table)
        in_use = tuple(table for table in found if table in current.values())
        return cls(in_use, tuple(table for table in found if table not in in_use))

    @property
    def all(self) -> tuple[Table, ...]:
        return self.current + self.outgoing

    @property
    def replaced(self) -> tuple[Table, ...]:
        """The outgoing tables that already have a current table beside them."""
        versions = {table.version for table in self.current}
        return tuple(table for table in self.outgoing if table.version in versions)


def table_type(version: int, binds_channels: bool = False) -> Entry:
    addresses = [SOURCE[version], DESTINATION[version]]
    transport = ["IP_PROTOCOL", "L4_DST_PORT", "L4_SRC_PORT", "TCP_FLAGS"]
    matches = ["IN_PORTS", "IP_TYPE", *addresses, *transport, *["ICMPV6_TYPE"] * (version == 6)]
    points = ["PORT", *["PORTCHANNEL"] * binds_channels]
    return {"MATCHES": matches, "ACTIONS": ["PACKET_ACTION", "COUNTER"], "BIND_POINTS": points}


def compile_tables(
    topology: Topology, switch: str, found: Config, *, for_reload: bool = False
) -> Edits:
    """Binds the tables to every host's link, owned or not, so that no job ever edits them."""
    links, tables = links_to_bind(topology, switch, found), Tables.of(found)
    if not links:
        return {}
    channels = links & found.get("PORTCHANNEL", {}).keys()
    # Before the port channel exists, so that its host never waits for a table to be replaced.
    is_declared = any(topology.ports[port].port_channel for port in topology.host_ports(switch))
    binds_channels = is_declared or bool(channels) or any(t.binds_channels for t in tables.current)
    wanted = [
        Table(TABLE_NAMES[version][0], CURRENT, binds_channels)
        if for_reload
        else _current_table(found, tables, version, binds_channels)
        for version in TABLE_NAMES
    ]
    edits: Edits = dict.fromkeys(DEFINITIONS) if for_reload else {}
    for table in (*(() if for_reload else tables.outgoing + tables.current), *wanted):
        own = links if table.binds_channels else links - channels
        bound = items_of((lookup(found, table.key) or {}).get("ports"))
        edits[table.key] = {
            "policy_desc": "Railwright tenant isolation",
            "type": table.type,
            "stage": "ingress",
            # 202505 refuses an empty list.
            **({"ports": bound if set(bound) == own else sorted(own, key=natural)} if own else {}),
        }
    types = {Key("ACL_TABLE_TYPE", t.type): table_type(t.version, t.binds_channels) for t in wanted}
    return edits | types


def _current_table(found: Config, tables: Tables, version: int, binds_channels: bool) -> Table:
    """Returns the current table, or a new one under a name that no other table has."""
    own = [table for table in tables.all if table.version == version]
    for table in (table for table in own if table in tables.current):
        # With both names taken, one replacement must end before the next begins.
        if table.binds_channels == binds_channels or len(own) > 1:
            return table
    names, taken = TABLE_NAMES[version], {table.name for table in own}
    free = [name for name in names if name not in taken] or [names[-1]]
    used = {key.head for key, _ in entries(found, "ACL_TABLE", "ACL_RULE")}
    return Table(min(free, key=lambda name: name not in used), CURRENT, binds_channels)


def links_to_bind(topology: Topology, switch: str, found: Config) -> set[str]:
    """Returns the hosts' ports, with a port channel in place of its members."""
    declared = topology.switches[switch].spec.ports
    cabled = (PortId(switch, port.name) for port in declared if port.peer.node)
    # Binding an uplink would cut off hosts.
    sure = (port for port in cabled if not (port in topology.unsound or topology.is_link_end(port)))
    # So would binding a port in a group that its Switch does not know of, as it can get no permit.
    groups = memberships(found)
    hosts = {
        name
        for name, spec in ((port.name, topology.ports[port]) for port in sure)
        if groups.get(name, spec.link) in (spec.link, spec.routed_by)
    }
    # Unbinding opens a port to every host, so it is done only for a valid Switch.
    others = {p.name for p in declared if not p.peer.node and switch not in topology.stalled}
    # A port dropped from the Switch may still have its host, so it stays bound.
    ports = (hosts & found.get("PORT", {}).keys()) | (bound_ports(found) - others)
    channels = {member_of(key): key.head for key, _ in entries(found, CHANNEL_MEMBERS)}
    uplinks = {channels[name] for name in others if name in channels}
    return {channels.get(name, name) for name in ports} - uplinks


def ports_to_bind(topology: Topology, switch: str, found: Config) -> set[str]:
    return _physical(found, links_to_bind(topology, switch, found))


def bound_ports(config: Config) -> set[str]:
    """Returns the physical ports that a table filters, by themselves or by their port channel."""
    found = config.get("ACL_TABLE", {})
    links = {link for name in TABLES for link in items_of(found.get(name, {}).get("ports"))}
    return _physical(config, links)


def _physical(config: Config, links: set[str]) -> set[str]:
    members = (member_of(key) for key, _ in entries(config, CHANNEL_MEMBERS) if key.head in links)
    return {link for link in links if not link.startswith("PortChannel")}.union(members)


def unused_definitions(config: Config, tables: Tables, with_rules: set[str]) -> Edits:
    """Removes the replaced tables that have no rule left, and the types that nothing uses."""
    kept = {table.name for table in tables.current} | with_rules
    found = config.get("ACL_TABLE", {}).items()
    used = {str(entry.get("type")) for name, entry in found if name in kept or name not in TABLES}
    unused = (key for key in DEFINITIONS if key.name not in kept and key.name not in used)
    return {key: None for key in unused if lookup(config, key) is not None}


def to_put_back(topology: Topology, switch: str, found: Config, gcu: Gcu) -> Edits:
    """Restores the tables that were removed from under their rules, if a Set can do that.

    The GCU's first move must leave the configuration valid. So a table gets a type that exists,
    and several tables can come back only in a single move.
    """
    tables, types = found.get("ACL_TABLE", {}), found.get("ACL_TABLE_TYPE", {})
    names = {key.head for key, _ in entries(found, "ACL_RULE")}.intersection(TABLES) - {*tables}
    if not names or (len(names) > 1 and tables and not gcu.batches_moves):
        return {}
    wanted, edits = compile_tables(topology, switch, found), Edits()
    for table in map(Table, sorted(names)):
        usable = [t for kind in _KINDS if (t := type_name(table.version, *kind)) in types]
        if not (usable and (entry := wanted.get(table.key))):
            return {}
        edits[table.key] = entry | {"type": usable[0]}
    return edits
