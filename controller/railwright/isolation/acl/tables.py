"""The ACL tables that hold the isolation rules, and how a new one replaces an old one.

SONiC ignores a type's redefinition, and empties a table whose type changes. So types have
generations, and each IP version has two table names: a new table is built beside the old.
"""

from typing import NamedTuple

from railwright.compiler.acl import DESTINATION, SOURCE
from railwright.configdb.config import Config, Edits, Entry, Key, entries, items_of, lookup, natural
from railwright.configdb.limits import Gcu
from railwright.isolation.names import TABLE_NAMES, TABLES, VERSION_OF
from railwright.topology.cabling import PortId
from railwright.topology.identity import memberships
from railwright.topology.topology import Topology

GENERATIONS = PORTS_ONLY, WITH_PROTOCOLS, CURRENT = 1, 2, 3
"""The first matches ports and destinations, and the second adds what `isolation.allow` needs."""


def type_name(version: int, generation: int) -> str:
    return f"RW_V{version}_{generation}"


_TYPES = [type_name(version, generation) for version in TABLE_NAMES for generation in GENERATIONS]
DEFINITIONS = (*(Key("ACL_TABLE", n) for n in TABLES), *(Key("ACL_TABLE_TYPE", n) for n in _TYPES))


class Table(NamedTuple):
    name: str
    generation: int = CURRENT

    @property
    def version(self) -> int:
        return VERSION_OF[self.name]

    @property
    def key(self) -> Key:
        return Key("ACL_TABLE", self.name)


class Tables(NamedTuple):
    """A switch's isolation tables. One with a foreign type or stage has lost its rules."""

    current: tuple[Table, ...] = ()
    outgoing: tuple[Table, ...] = ()

    @classmethod
    def of(cls, config: Config) -> "Tables":
        current: dict[int, Table] = {}
        outgoing = []
        for name, version in VERSION_OF.items():
            entry = config.get("ACL_TABLE", {}).get(name, {})
            for generation in GENERATIONS if entry.get("stage") == "ingress" else ():
                if entry.get("type") != type_name(version, generation):
                    continue
                if generation == CURRENT and version not in current:
                    current[version] = Table(name)
                else:
                    outgoing.append(Table(name, generation))
        return cls(tuple(current.values()), tuple(outgoing))

    @property
    def all(self) -> tuple[Table, ...]:
        return self.current + self.outgoing

    @property
    def replaced(self) -> tuple[Table, ...]:
        """The outgoing tables that already have a current table beside them."""
        versions = {table.version for table in self.current}
        return tuple(table for table in self.outgoing if table.version in versions)


def table_type(version: int) -> Entry:
    addresses = [SOURCE[version], DESTINATION[version]]
    transport = ["IP_PROTOCOL", "L4_DST_PORT", "L4_SRC_PORT", "TCP_FLAGS"]
    matches = ["IN_PORTS", "IP_TYPE", *addresses, *transport, *["ICMPV6_TYPE"] * (version == 6)]
    return {"MATCHES": matches, "ACTIONS": ["PACKET_ACTION", "COUNTER"], "BIND_POINTS": ["PORT"]}


def compile_tables(
    topology: Topology, switch: str, found: Config, *, for_reload: bool = False
) -> Edits:
    """Binds the tables to every host port, owned or not, so that no job ever edits them."""
    ports, tables = ports_to_bind(topology, switch, found), Tables.of(found)
    if not ports:
        return {}
    wanted = [
        Table(TABLE_NAMES[v][0]) if for_reload else _current_table(found, tables, v)
        for v in TABLE_NAMES
    ]
    edits: Edits = dict.fromkeys(DEFINITIONS) if for_reload else {}
    for table in (*(() if for_reload else tables.outgoing), *wanted):
        bound = items_of((lookup(found, table.key) or {}).get("ports"))
        edits[table.key] = {
            "policy_desc": "Railwright tenant isolation",
            "type": type_name(table.version, table.generation),
            "stage": "ingress",
            "ports": bound if set(bound) == ports else sorted(ports, key=natural),
        }
    types = {Key("ACL_TABLE_TYPE", type_name(v, CURRENT)): table_type(v) for v in TABLE_NAMES}
    return edits | types


def _current_table(found: Config, tables: Tables, version: int) -> Table:
    """Returns the current table, or a new one under a name that no outgoing table has."""
    if current := [table for table in tables.current if table.version == version]:
        return current[0]
    names, taken = TABLE_NAMES[version], {table.name for table in tables.outgoing}
    free = [name for name in names if name not in taken] or [names[-1]]
    used = {key.head for key, _ in entries(found, "ACL_TABLE", "ACL_RULE")}
    return Table(min(free, key=lambda name: name not in used))


def ports_to_bind(topology: Topology, switch: str, found: Config) -> set[str]:
    declared = topology.switches[switch].spec.ports
    cabled = (PortId(switch, port.name) for port in declared if port.peer.node)
    # Binding an uplink would cut off hosts.
    sure = (port for port in cabled if not (port in topology.unsound or topology.is_link_end(port)))
    hosts = {port.name for port in sure} - memberships(found).keys()
    # Unbinding opens a port to every host, so it is done only for a valid Switch.
    others = {p.name for p in declared if not p.peer.node and switch not in topology.stalled}
    # A port dropped from the Switch may still have its host, so it stays bound.
    return (hosts & found.get("PORT", {}).keys()) | (bound_ports(found) - others)


def bound_ports(config: Config) -> set[str]:
    found = config.get("ACL_TABLE", {})
    return {port for name in TABLES for port in items_of(found.get(name, {}).get("ports"))}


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
        usable = [t for g in GENERATIONS if (t := type_name(table.version, g)) in types]
        if not (usable and (entry := wanted.get(table.key))):
            return {}
        edits[table.key] = entry | {"type": usable[-1]}
    return edits
