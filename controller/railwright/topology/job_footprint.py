"""A digest of a job's ports, addresses and reachability, small enough for its status."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from railwright.topology.cabling import PortId
from railwright.topology.topology import Topology


def digest(items: Iterable[PortId | str]) -> str:
    return hashlib.sha256("\n".join(sorted(map(str, items))).encode()).hexdigest()[:12]


class Footprint(NamedTuple):
    """Three digests. The last two start with a count, and are empty while a port is invalid."""

    ports: str
    addresses: str = ""
    """Covers the ports' addresses and BGP sessions."""
    groups: str = ""
    """Covers which ports reach each other."""

    @classmethod
    def of(cls, topology: Topology, ports: frozenset[PortId]) -> "Footprint":
        if not all(port in topology.hosts for port in ports):
            return cls(digest(ports))
        addresses, groups = [], defaultdict(list)
        for port in ports:
            spec = topology.ports[port]
            addresses += [f"{port} {what}" for what in (*spec.addresses, *["bgp"] * spec.bgp)]
            groups[topology.hosts[port].group].append(port)
        pairs = sum(len(group) ** 2 for group in groups.values())
        grouping = digest(map(digest, groups.values()))
        return cls(digest(ports), f"{len(addresses)}:{digest(addresses)}", f"{pairs}:{grouping}")

    @classmethod
    def parse(cls, text: str) -> "Footprint":
        return cls(*text.split(".")[:3])

    def __str__(self) -> str:
        return ".".join(filter(None, self))

    def lacks_addresses_of(self, earlier: "Footprint") -> bool:
        return _changed_without_growing(earlier.addresses, self.addresses)

    def separates_ports_of(self, earlier: "Footprint") -> bool:
        return _changed_without_growing(earlier.groups, self.groups)


def _changed_without_growing(before: str, after: str) -> bool:
    if not (before and after) or before == after:
        return False
    return int(after.partition(":")[0]) <= int(before.partition(":")[0])
