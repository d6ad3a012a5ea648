"""The addresses and ARP/ND entries that one switch has, or may have, in tenants' prefixes.

An address does not say whose it is, but its prefix does. So a switch's ledger lists the prefixes
that it has used, and they stay known when a Tenant changes or the switch cannot be read.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from railwright.configdb.config import Config, Edits, Key, Originals
from railwright.configdb.facts import Interfaces
from railwright.isolation.backend import Reference
from railwright.isolation.prefixes import (
    INTERFACE,
    TenantPrefix,
    address_names,
    declared_prefixes,
    is_at_offset,
    subnet_in,
)
from railwright.topology.addresses import AddressSet, Span, subnet
from railwright.topology.cabling import PortId
from railwright.topology.identity import ADDRESSED
from railwright.topology.topology import Topology


class Trace(NamedTuple):
    """An address or a neighbour entry, by which its prefix's owner can reach a port."""

    port: str
    name: str
    """An address's key in INTERFACE, or a neighbour's IP address."""
    prefix: TenantPrefix

    @property
    def span(self) -> Span:
        return subnet(self.name.rpartition("|")[2])


class TenantAddresses:
    def __init__(self) -> None:
        self.is_recalled = False
        """Whether the ledger has been read."""
        self.prefixes: set[TenantPrefix] = set()
        self.in_rules: set[TenantPrefix] = set()
        """The prefixes that a rule leads to. The others may have only a stale neighbour."""
        self.reported: Interfaces | None = None
        self.possible: set[Trace] = set()
        """Railwright's addresses that are in CONFIG_DB, in flight, or still in the kernel."""
        self.configured: dict[str, list[Trace]] = {}
        """The addresses in CONFIG_DB, by port."""
        self.names: frozenset[str] = frozenset()
        """Their INTERFACE keys. It is replaced whole, since another thread may be compiling."""
        self.staying: set[Trace] = set()
        """The addresses in CONFIG_DB that no Set is removing."""
        self.stale_neighbours: set[Trace] = set()
        """ARP/ND entries that have outlasted the port's address."""
        self.clearing_error = ""
        self.displaced: set[Trace] = set()
        """Addresses and neighbours that lie at another port's offset since a prefix was resized."""
        self.foreign: set[TenantPrefix] = set()
        """Subnets that someone else put in a prefix, each with its entry's name as the owner."""
        self._leaving: set[str] = set()
        self._arriving: set[str] = set()

    @property
    def is_programming(self) -> bool:
        """Whether the kernel has yet to catch up with CONFIG_DB."""
        if not (self.possible and self.reported):
            return False
        return self.names != {trace.name for trace in self.possible} & self.reported.addresses

    def staying_on(self, port: str) -> list[Trace]:
        return [trace for trace in self.configured.get(port, ()) if trace in self.staying]

    def confirms(self, name: str) -> bool:
        staying = (trace.name for trace in self.staying_on(name.partition("|")[0]))
        return name in staying and self.is_in_kernel(name)

    def is_in_kernel(self, name: str) -> bool:
        return self.reported is not None and name in self.reported.addresses

    def recall(self, prefixes: Collection[TenantPrefix]) -> None:
        self.is_recalled = True
        self.prefixes.update(prefixes)

    def note_clearing(self, error: str) -> None:
        """Records why a stale neighbour could not be cleared, or "" once one was."""
        self.clearing_error = error

    def begin(self, edits: Edits) -> None:
        for key, entry in edits.items():
            if key.table == INTERFACE:
                (self._leaving if entry is None else self._arriving).add(key.name)

    def observe(self, reported: Interfaces | None, *, is_settled: bool) -> None:
        """`is_settled` says that no Set can land any more."""
        self.reported = reported
        if is_settled:
            self._leaving, self._arriving = set(), set()

    def locate(
        self,
        topology: Topology,
        switch: str,
        config: Config,
        originals: Originals,
        rules: Collection[Reference],
        ever_used: Collection[TenantPrefix],
        *,
        is_settled: bool,
    ) -> None:
        """Works out whose each address is. A prefix is forgotten once nothing is left in it."""
        self.in_rules = {TenantPrefix(r.owner, r.prefix) for r in rules if r.is_tenant_prefix}
        in_rules = self.in_rules
        present = config.get(INTERFACE, {}).keys()
        known = in_rules | {
            home
            for name, span, home in _within(sorted(ever_used), present)
            if Key(INTERFACE, name) not in originals
            and is_at_offset(topology, switch, config, name, home.span)
            and not any(span.overlaps(prefix.span) for prefix in in_rules)
        }
        self.prefixes |= known
        self.possible, self.configured, self.staying = set(), {}, set()
        self.stale_neighbours, self.foreign, self.displaced = set(), set(), set()
        if not (self.prefixes or topology.prefixes):
            self.names = frozenset()
            return
        # An address belongs to the first match: used prefixes, narrowest first, then declared.
        used = sorted(self.prefixes, key=lambda prefix: (prefix.span.size, prefix))
        homes = [*used, *declared_prefixes(topology)]
        tables = {name: table for table in ADDRESSED for name in config.get(table, ())}
        names = {*tables, *self._arriving, *(self.reported.addresses if self.reported else ())}

        def is_tenant_address(name: str) -> bool:
            """An address in a prefix that the switch never used is the site's, wherever it lies."""
            return any(is_at_offset(topology, switch, config, name, p.span) for p in known)

        routed = defaultdict(list)
        for name, span, home in _within(homes, names):
            port = name.partition("|")[0]
            routed[port].append(span)
            if span in _own_subnets(topology, PortId(switch, port)):
                continue
            was_added = home in used and originals.get(Key(INTERFACE, name), {}) is None
            if name not in tables and (was_added or PortId(switch, port) in topology.hosts):
                self.possible.add(Trace(port, name, home))
            elif name in present and (was_added or is_tenant_address(name)):
                self.possible.add(trace := Trace(port, name, home))
                self.configured.setdefault(port, []).append(trace)
                self.staying.update([trace] if name not in self._leaving else ())
            else:
                entry = f"{tables.get(name, 'INTERFACE_TABLE')}|{name}"
                parts = AddressSet.of(prefix.span for prefix in homes).within(span)
                self.foreign.update(TenantPrefix(entry, part) for part in parts)
        self.names = frozenset(trace.name for trace in self.possible if trace.name in present)
        neighbours = [f"{p}|{ip}" for p, ip in self.reported.neighbours] if self.reported else []
        for name, span, home in _within(homes, neighbours):
            port, _, ip = name.partition("|")
            if span not in AddressSet.of(routed[port]):
                self.stale_neighbours.add(Trace(port, ip, home))
        if is_settled and self.reported:
            unread = {rule.owner for rule in rules if rule.is_unread}
            self.prefixes = in_rules | {prefix for prefix in used if prefix.owner in unread}
        self.prefixes |= {trace.prefix for trace in self.possible | self.stale_neighbours}
        traces = (*self.possible, *self.stale_neighbours, *self._unseen(topology, switch))
        self.displaced = {trace for trace in traces if _is_displaced(topology, switch, trace)}

    def _unseen(self, topology: Topology, switch: str) -> Iterator[Trace]:
        """Until a switch shows its addresses, each port may have one in each former prefix."""
        former = () if self.reported else self.prefixes.difference(declared_prefixes(topology))
        for prefix in former:
            for port in topology.host_ports(switch):
                for name in address_names(topology, port, prefix.span):
                    yield Trace(port.name, name, prefix)


def _is_displaced(topology: Topology, switch: str, trace: Trace) -> bool:
    span = trace.span
    own = _own_subnets(topology, PortId(switch, trace.port))
    for prefix in filter(span.overlaps, topology.prefixes.get(trace.prefix.owner, ())):
        places = [s.moved_into(prefix) for s in own if s.version == span.version]
        if span not in places and span not in AddressSet.of(places):
            return True
    return False


def _within(
    homes: list[TenantPrefix], names: Collection[str]
) -> Iterator[tuple[str, Span, TenantPrefix]]:
    """Yields each key that lies in a prefix, with its subnet and the first such prefix."""
    bounds = [(*home.span, home) for home in homes]
    lowest = min((home.span.first for home in homes), default=0)
    highest = max((home.span.last for home in homes), default=0)
    for name in names if homes else ():
        # Most are the ports' own subnets, which lie outside every prefix.
        if (span := subnet_in(name)) and lowest <= span.last and span.first <= highest:
            low, high = span
            for first, last, home in bounds:
                if first <= high and low <= last:
                    yield name, span, home
                    break


def _own_subnets(topology: Topology, port: PortId) -> list[Span]:
    return [*map(subnet, topology.ports[port].addresses)] if port in topology.ports else []
