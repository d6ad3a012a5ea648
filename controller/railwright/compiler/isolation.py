"""The isolation tables and their rules: drops at the bottom, and only permits above them."""

import hashlib
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from itertools import count, islice
from typing import NamedTuple

from railwright.configdb.config import Config, Edits, Entry, Key, items_of, lookup, natural
from railwright.fabric.addresses import Span
from railwright.fabric.identity import memberships
from railwright.fabric.topology import PortId, Topology

PERMIT_PRIORITY = "1000"
DROP_PRIORITY = "100"
AUDIT_PRIORITY = "50"
DROP_OWNER, AUDIT_OWNER = "DROP", "AUDIT"  # No tenant's name has capitals.
NO_TENANT = (DROP_OWNER, AUDIT_OWNER)
FEWER_RULES = (
    "place jobs on nodes with adjacent addresses, set isolation.rails to Same, "
    "or raise isolation.ruleBudget if the ASIC has room"
)


class Family(NamedTuple):
    """Few ASICs match both IP versions in one table, so each has its own."""

    table: str
    type: str
    """Versioned, because SONiC ignores a redefinition."""
    match: str


FAMILIES = {
    4: Family("RW_ISOLATE", "RW_V4_1", "DST_IP"),
    6: Family("RW_ISOLATE6", "RW_V6_1", "DST_IPV6"),
}
TABLES = tuple(family.table for family in FAMILIES.values())


class Permit(NamedTuple):
    owner: str
    ports: frozenset[str]
    prefix: Span

    def entry(self) -> Entry:
        return {
            "PRIORITY": PERMIT_PRIORITY,
            "PACKET_ACTION": "FORWARD",
            "IN_PORTS": ",".join(sorted(self.ports, key=natural)),
            FAMILIES[self.prefix.version].match: str(self.prefix),
        }


class Drop(NamedTuple):
    prefix: Span
    audit: bool = False
    """Whether it only counts. It then lies below the real drop, which can come and go over it."""

    @property
    def owner(self) -> str:
        return AUDIT_OWNER if self.audit else DROP_OWNER

    def entry(self) -> Entry:
        priority, action = (AUDIT_PRIORITY, "FORWARD") if self.audit else (DROP_PRIORITY, "DROP")
        match = FAMILIES[self.prefix.version].match
        return {"PRIORITY": priority, "PACKET_ACTION": action, match: str(self.prefix)}


def as_edits(rules: Iterable[Permit | Drop], taken: Container[str] = ()) -> Edits:
    """Names each rule after its owner and content.

    SONiC edits a rule by deleting it first, so a name is never used again while the switch
    still knows it: not for a rule that was tampered with, nor for one still leaving the ASIC.
    """
    edits: Edits = {}
    for rule in rules:
        entry = rule.entry()
        edits[Key("ACL_RULE", next(n for n in _names(rule, entry) if n not in taken))] = entry
    return edits


def _names(rule: Permit | Drop, entry: Entry) -> Iterator[str]:
    table, content = FAMILIES[rule.prefix.version].table, " ".join(map(str, entry.values()))
    digests = (hashlib.sha256(f"{n} {content}".encode()).hexdigest()[:12] for n in count())
    return (f"{table}|RW_{rule.owner}_{digest}" for digest in digests)


def is_named_for(name: str, rule: Permit | Drop) -> bool:
    """Whether it still has the content that it was named after."""
    return name in islice(_names(rule, rule.entry()), 16)


def owner_in(rule_key: str) -> str:
    """The owner that a rule's name gives. A name in any other form is its own owner."""
    name = rule_key.partition("|")[2]
    owner = name.removeprefix("RW_").rpartition("_")[0]
    return owner if owner and name.startswith("RW_") else rule_key


def drops(topology: Topology, switch: str) -> set[Drop]:
    audit = topology.mode_of(switch) == "Audit"
    return {Drop(prefix, audit) for prefix in topology.protected.prefixes()}


def intact_tables(config: Config) -> set[str]:
    """A table that is removed, or given another type or stage, loses its rules in the ASIC."""
    tables = config.get("ACL_TABLE", {})
    return {
        family.table
        for family in FAMILIES.values()
        if {"type": family.type, "stage": "ingress"}.items() <= tables.get(family.table, {}).items()
    }


def compile_tables(topology: Topology, switch: str, found: Config) -> Edits:
    """Binds the tables to every host port, owned or not, so that no job ever edits them."""
    declared = topology.switches[switch].spec.ports
    in_doubt = (topology.unsound, topology.link_ends)  # Binding an uplink would drop all hosts.
    hosts = {
        port.name
        for port in declared
        if port.peer.node and not any(PortId(switch, port.name) in ports for ports in in_doubt)
    } - memberships(found).keys()
    # Unbinding opens a port to every host, so it takes a Switch without a fault.
    others = {p.name for p in declared if not p.peer.node and switch not in topology.stalled}
    edits: Edits = {}
    for version in sorted({span.version for span in topology.protected.spans}):
        family = FAMILIES[version]
        key = Key("ACL_TABLE", family.table)
        bound = items_of((lookup(found, key) or {}).get("ports"))
        # A port dropped from the Switch may still have its host, so it stays bound.
        ports = (hosts & found.get("PORT", {}).keys()) | (set(bound) - others)
        if ports:
            edits[Key("ACL_TABLE_TYPE", family.type)] = {
                "MATCHES": ["IN_PORTS", family.match],
                "ACTIONS": ["PACKET_ACTION", "COUNTER"],
                "BIND_POINTS": ["PORT"],
            }
            edits[key] = {
                "policy_desc": "Railwright tenant isolation",
                "type": family.type,
                "stage": "ingress",
                "ports": bound if set(bound) == ports else sorted(ports, key=natural),
            }
    return edits


class Reach:
    """The permits that let a set of one owner's ports reach each other and nothing else."""

    def __init__(self, topology: Topology, owner: str, ports: Iterable[PortId]) -> None:
        self._topology = topology
        self._owner = owner
        self.ports = frozenset(ports)
        self.addresses = topology.addresses_of(self.ports)

    @cached_property
    def sources(self) -> dict[str, dict[int, frozenset[str]]]:
        """Port names by leaf and group."""
        leaves: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
        for port in self.ports:
            leaves[port.switch][self._topology.hosts[port].group].add(port.name)
        return {
            leaf: {group: frozenset(names) for group, names in groups.items()}
            for leaf, groups in leaves.items()
        }

    @cached_property
    def _prefixes(self) -> dict[int, list[Span]]:
        return {group: addresses.prefixes() for group, addresses in self.addresses.items()}

    def permits(self, leaf: str) -> set[Permit]:
        return {
            Permit(self._owner, names, prefix)
            for group, names in self.sources.get(leaf, {}).items()
            for prefix in self._prefixes[group]
        }
