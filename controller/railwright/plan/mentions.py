"""Whose rules may mention each port, on any switch. This is what the barrier consults."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

from railwright.fabric.addresses import Span
from railwright.fabric.topology import PortId, Topology
from railwright.plan.model import Record
from railwright.plan.rules import EVERYWHERE, Rule

K = TypeVar("K", bound=Hashable)
V = TypeVar("V", bound=Hashable)


class Tally(Generic[K, V]):
    """Counts pairs, and holds nothing for a pair that is back at zero."""

    def __init__(self) -> None:
        self._counts: dict[K, Counter[V]] = {}

    def add(self, key: K, value: V, step: int) -> bool:
        """Returns whether the pair came or went."""
        counts = self._counts.setdefault(key, Counter())
        counts[value] += step
        now = counts[value]
        if not now:
            del counts[value]
            if not counts:
                del self._counts[key]
        return now in (0, step)

    def __getitem__(self, key: K) -> set[V]:
        return set(self._counts.get(key, ()))


class Mentions:
    """Mutators return the ports whose answer may have changed."""

    def __init__(self, topology: Topology, *, has_records: bool) -> None:
        self._topology = topology
        self._has_records = has_records
        self.sources: Tally[PortId, str] = Tally()
        """The owners with a rule from each port."""
        self.leaves: Tally[str, str] = Tally()
        """The switches with a rule of each owner."""
        self._destinations: Tally[PortId, str] = Tally()
        # Every leaf of an owner has the same prefixes, so each is expanded into ports only once.
        self._prefixes: Tally[str, Span] = Tally()
        self.records: dict[str, Record] = {}
        self.recorded: Tally[PortId, str] = Tally()
        """The intents that have recorded each port."""
        self.recorded_on: Tally[str, str] = Tally()
        self._known: set[str] = set()
        self._unknown_leaves: Tally[str, str] = Tally()

    def count(self, switch: str, rules: Iterable[Rule], step: int) -> set[PortId]:
        touched: set[PortId] = set()
        for rule in rules:
            if not rule.forwards:
                continue
            self.leaves.add(rule.owner, switch, step)
            if rule.unread and self._has_records:
                self._unknown_leaves.add(rule.owner, switch, step)
                touched |= self._recorded_ports({rule.owner})
                continue
            for name in rule.ports:
                if self.sources.add(PortId(switch, name), rule.owner, step):
                    touched.add(PortId(switch, name))
            prefix = rule.prefix if rule.ports else EVERYWHERE
            if self._prefixes.add(rule.owner, prefix, step):
                for port in self._topology.hosts_in(prefix):
                    if self._destinations.add(port, rule.owner, step):
                        touched.add(port)
        return touched

    def record(self, key: str, record: Record | None) -> set[PortId]:
        old = self.records.pop(key, None)
        if record:
            self.records[key] = record
        for entry, step in ((old, -1), (record, 1)):
            if entry:
                for port in entry.ports:
                    self.recorded.add(port, key, step)
                for switch in {port.switch for port in entry.ports}:
                    self.recorded_on.add(switch, key, step)
                    if switch not in self._known:
                        self._unknown_leaves.add(entry.owner, switch, step)
        owners = {entry.owner for entry in (old, record) if entry}
        return self._recorded_ports(owners) | (old.ports if old else set())

    def set_known(self, switch: str) -> set[PortId]:
        """From now on the switch's own rules speak for it, and not the records."""
        if switch in self._known:
            return set()
        self._known.add(switch)
        owners = [self.records[key].owner for key in self.recorded_on[switch]]
        for owner in owners:
            self._unknown_leaves.add(owner, switch, -1)
        return self._recorded_ports({o for o in owners if not self._unknown_leaves[o]})

    def _recorded_ports(self, owners: set[str]) -> set[PortId]:
        return {port for r in self.records.values() if r.owner in owners for port in r.ports}

    def is_known(self, switch: str) -> bool:
        return switch in self._known

    def recorders(self, port: PortId) -> set[str]:
        return {self.records[key].owner for key in self.recorded[port]}

    def unknown_leaves(self, owner: str) -> set[str]:
        """Such a leaf may hold any rule that the owner's records allow."""
        return self._unknown_leaves[owner] - self._known

    def owners(self, port: PortId) -> set[str]:
        suspects = {owner for owner in self.recorders(port) if self._unknown_leaves[owner]}
        return self.sources[port] | self._destinations[port] | suspects
