"""The isolation tables and their rules: drops at the bottom, and only permits above them."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import count, islice
from typing import NamedTuple

from railwright.compiler.addressing import Addressing
from railwright.compiler.allowed import ALLOW_MATCHES, ALLOW_OWNER, Allow
from railwright.configdb.config import Config, Edits, Entry, Key, items_of, lookup, natural
from railwright.fabric.addresses import AddressSet, Span
from railwright.fabric.identity import memberships
from railwright.fabric.topology import Group, PortId, Topology

PERMIT_PRIORITY = "1000"
TENANT_PRIORITY = "900"
DROP_PRIORITY = "100"
AUDIT_PRIORITY = "50"
DROP_OWNER, AUDIT_OWNER = "DROP", "AUDIT"  # No tenant's name has capitals.
NO_TENANT = (DROP_OWNER, AUDIT_OWNER, ALLOW_OWNER)
FEWER_RULES = (
    "place jobs on nodes with adjacent addresses, give the Tenant a prefix, "
    "or raise isolation.ruleBudget if the ASIC has room"
)


class Family(NamedTuple):
    """Few ASICs match both IP versions in one table, so each has its own."""

    table: str
    type: str
    """Versioned, because SONiC ignores a redefinition."""
    match: str
    wide_type: str
    """The type that also has the matches for `isolation.allow`."""


FAMILIES = {
    4: Family("RW_ISOLATE", "RW_V4_1", "DST_IP", "RW_V4_2"),
    6: Family("RW_ISOLATE6", "RW_V6_1", "DST_IPV6", "RW_V6_2"),
}
TABLES = tuple(family.table for family in FAMILIES.values())
_WIDE = "w"
_NAME = re.compile(f"RW_.+_({_WIDE}?)[0-9a-f]{{12}}")


class Permit(NamedTuple):
    owner: str
    ports: frozenset[str]
    prefix: Span
    is_tenants: bool = False
    """Whether the prefix is a tenant's. Its priority says so to whoever reads the switch later."""

    @property
    def version(self) -> int:
        return self.prefix.version

    def entry(self) -> Entry:
        return {
            "PRIORITY": TENANT_PRIORITY if self.is_tenants else PERMIT_PRIORITY,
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

    @property
    def version(self) -> int:
        return self.prefix.version

    def entry(self) -> Entry:
        priority, action = (AUDIT_PRIORITY, "FORWARD") if self.audit else (DROP_PRIORITY, "DROP")
        match = FAMILIES[self.prefix.version].match
        return {"PRIORITY": priority, "PACKET_ACTION": action, match: str(self.prefix)}


Exact = Permit | Drop | Allow


def as_edits(rules: Iterable[Exact], config: Config, taken: Container[str] = ()) -> Edits:
    """Names each rule after its owner and content.

    SONiC edits a rule by deleting it first, so a name is never used again while the switch
    still knows it: not for a rule that was tampered with, nor for one still leaving the ASIC.
    """
    edits: Edits = {}
    for rule in rules:
        entry = rule.entry()
        names = _names(rule, entry, wide=is_wide(config, rule.version))
        edits[Key("ACL_RULE", next(name for name in names if name not in taken))] = entry
    return edits


def _names(rule: Exact, entry: Entry, *, wide: bool) -> Iterator[str]:
    table, content = FAMILIES[rule.version].table, " ".join(map(str, entry.values()))
    digests = (hashlib.sha256(f"{n} {content}".encode()).hexdigest()[:12] for n in count())
    return (f"{table}|RW_{rule.owner}_{_WIDE * wide}{digest}" for digest in digests)


@lru_cache(maxsize=1 << 14)
def is_named_for(name: str, rule: Exact) -> bool:
    """Whether it still has the content that it was named after."""
    return name in islice(_names(rule, rule.entry(), wide=bool(_is_named_wide(name))), 16)


def _is_named_wide(name: str) -> bool | None:
    """None for a name that Railwright did not give."""
    found = _NAME.fullmatch(name.partition("|")[2])
    return bool(found[1]) if found else None


def owner_in(rule_key: str) -> str:
    """The owner that a rule's name gives. A name in any other form is its own owner."""
    name = rule_key.partition("|")[2]
    owner = name.removeprefix("RW_").rpartition("_")[0]
    return owner if owner and name.startswith("RW_") else rule_key


def drops(topology: Topology, switch: str) -> set[Drop]:
    audit = topology.mode_of(switch) == "Audit"
    return {Drop(prefix, audit) for prefix in topology.protected.prefixes()}


def _table(config: Config, family: Family) -> Entry:
    return config.get("ACL_TABLE", {}).get(family.table, {})


def is_wide(config: Config, version: int) -> bool:
    return _table(config, FAMILIES[version]).get("type") == FAMILIES[version].wide_type


def intact_versions(config: Config) -> set[int]:
    """A table that is removed, or given another type or stage, loses its rules in the ASIC."""
    return {
        version
        for version, family in FAMILIES.items()
        if _table(config, family).get("type") in (family.type, family.wide_type)
        and _table(config, family).get("stage") == "ingress"
    }


def orphaned(config: Config, names: Iterable[str]) -> set[str]:
    """The rules whose table is not the one that they were written to. Our names tell its type."""
    wide = {FAMILIES[v].table: is_wide(config, v) for v in intact_versions(config)}
    return {
        name
        for name in names
        if (table := name.partition("|")[0]) not in wide
        or _is_named_wide(name) not in (None, wide[table])
    }


def table_type(family: Family, more_matches: Iterable[str]) -> Entry:
    return {
        "MATCHES": ["IN_PORTS", family.match, *more_matches],
        "ACTIONS": ["PACKET_ACTION", "COUNTER"],
        "BIND_POINTS": ["PORT"],
    }


def compile_tables(
    topology: Topology, switch: str, found: Config, *, for_reload: bool = False
) -> Edits:
    """Binds the tables to every host port, owned or not, so that no job ever edits them.

    A table keeps its type but for a reload, since a new one would leave its ports open.
    """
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
        may_widen = for_reload or version not in intact_versions(found)
        wide = is_wide(found, version) or (
            may_widen and topology.fabric.spec.isolation.allow is not None
        )
        kind = family.wide_type if wide else family.type
        if ports:
            if wide and for_reload:
                edits[Key("ACL_TABLE_TYPE", family.type)] = None
            edits[Key("ACL_TABLE_TYPE", kind)] = table_type(family, ALLOW_MATCHES if wide else ())
            edits[key] = {
                "policy_desc": "Railwright tenant isolation",
                "type": kind,
                "stage": "ingress",
                "ports": bound if set(bound) == ports else sorted(ports, key=natural),
            }
    return edits


class _Destination(NamedTuple):
    group: Group
    span: Span
    is_tenants: bool


class _Share(NamedTuple):
    """What one leaf's ports add to a reach."""

    sources: dict[Group, frozenset[str]]
    destinations: frozenset[_Destination]


class Reach:
    """The permits that let a set of one owner's ports reach each other and nothing else."""

    def __init__(
        self,
        topology: Topology,
        owner: str,
        ports: Iterable[PortId],
        addressing: Mapping[PortId, Addressing],
        others: Mapping[str, _Share] = {},
    ) -> None:
        """A port that `addressing` lacks is reached at its own subnets."""
        self._topology, self._owner, self._addressing = topology, owner, addressing
        by_leaf = defaultdict(list)
        for port in ports:
            by_leaf[port.switch].append(port)
        self._shares = {**others, **{leaf: self._share(own) for leaf, own in by_leaf.items()}}
        self.sources = {leaf: share.sources for leaf, share in self._shares.items()}
        """Port names by leaf and group."""
        self._destinations = frozenset[_Destination]().union(
            *(share.destinations for share in self._shares.values())
        )
        self._permits: dict[str, frozenset[Permit]] = {}

    def _share(self, ports: list[PortId]) -> _Share:
        names, places = defaultdict(list), set[tuple[Group, tuple[Span, ...], bool]]()
        for port in ports:
            host, numbered = self._topology.hosts[port], self._addressing.get(port)
            names[host.group].append(port.name)
            places.add((host.group, (numbered or host).subnets, False))
            places.add((host.group, numbered.prefixes if numbered else (), True))
        return _Share(
            {group: frozenset(own) for group, own in names.items()},
            frozenset(_Destination(g, span, lent) for g, spans, lent in places for span in spans),
        )

    def replacing(self, leaves: Container[str], ports: Iterable[PortId]) -> "Reach":
        """With these ports in place of all that it has on those leaves, which alone it visits."""
        others = {leaf: share for leaf, share in self._shares.items() if leaf not in leaves}
        return Reach(self._topology, self._owner, ports, self._addressing, others)

    def leads_as(self, other: "Reach") -> bool:
        """Whether both permit the same addresses, so that a leaf with the same ports is alike."""
        return self._destinations == other._destinations

    def leaves_unlike(self, other: "Reach") -> set[str]:
        """Those on which the two may have different permits."""
        leaves = self._shares.keys() | other._shares.keys()
        if not self.leads_as(other):
            return leaves
        return {leaf for leaf in leaves if self.sources.get(leaf) != other.sources.get(leaf)}

    @cached_property
    def ports(self) -> frozenset[PortId]:
        return frozenset(
            PortId(leaf, name)
            for leaf, groups in self.sources.items()
            for names in groups.values()
            for name in names
        )

    def _spans(self, *kinds: bool) -> dict[Group, list[Span]]:
        spans: dict[Group, list[Span]] = {g: [] for groups in self.sources.values() for g in groups}
        for group, span, is_tenants in self._destinations:
            if is_tenants in kinds:
                spans[group].append(span)
        return spans

    @cached_property
    def addresses(self) -> dict[Group, AddressSet]:
        return {group: AddressSet.of(spans) for group, spans in self._spans(False, True).items()}

    @cached_property
    def _aggregates(self) -> dict[Group, list[Span]]:
        return {g: AddressSet.of(spans).prefixes() for g, spans in self._spans(False).items()}

    @cached_property
    def _tenant_prefixes(self) -> dict[Group, list[Span]]:
        return self._spans(True)

    def permits(self, leaf: str) -> frozenset[Permit]:
        if leaf not in self._permits:
            self._permits[leaf] = frozenset(self._permits_on(leaf))
        return self._permits[leaf]

    def _permits_on(self, leaf: str) -> Iterator[Permit]:
        # A tenant's prefix holds all its rails, so one rule serves them all.
        senders: dict[Span, frozenset[str]] = defaultdict(frozenset)
        for group, names in self.sources.get(leaf, {}).items():
            yield from (Permit(self._owner, names, prefix) for prefix in self._aggregates[group])
            for prefix in self._tenant_prefixes[group]:
                senders[prefix] |= names
        for prefix, names in senders.items():
            yield Permit(self._owner, names, prefix, is_tenants=True)
