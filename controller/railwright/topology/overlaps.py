"""Finds the subnets that overlap among a fabric's ports and loopbacks.

Each switch's subnets are first merged into a few ranges. Only where those overlap are the
subnets compared one by one.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from railwright.api.base import FieldPath
from railwright.api.switch import Port, Switch
from railwright.topology.addresses import AddressSet, Span, subnet
from railwright.topology.cabling import Cabling, PortId


class Subnets(NamedTuple):
    """One switch's subnets."""

    addresses: AddressSet
    overlap: bool
    """Whether they overlap each other."""

    @classmethod
    def of(cls, switch: Switch, *, every_end: bool = False) -> "Subnets":
        """Unless `every_end` is set, a link counts only on the switch whose name comes first."""
        name, seen = "" if every_end else switch.name, set[tuple[str, str]]()
        ports = (port for port in switch.spec.ports if (port.peer.switch or name) >= name)
        spans = [subnet(address) for port in ports for address in _new_addresses(port, seen)]
        spans += map(subnet, switch.spec.loopbacks)
        addresses = AddressSet.of(spans)
        return cls(addresses, _size(spans) > _size(addresses.spans))


class Use(NamedTuple):
    subnet: Span
    order: int
    """Its place in the input."""
    port: PortId
    path: FieldPath


def overlaps(cabling: Cabling, subnets: Mapping[str, Subnets]) -> Iterator[tuple[Use, Use]]:
    """Yields each use that is likely to be a mistake, with a use that it overlaps."""

    def blame(use: Use) -> tuple[bool, str, int, int]:
        """Puts the likelier mistake last: the newer switch, or the wider subnet."""
        switch = cabling.switches[use.port.switch]
        newness = not switch.spec.forwards, switch.metadata.creation_timestamp
        return *newness, use.subnet.size, use.order

    uses = _uses(cabling, cabling.memo.get("contested", _contested, dict(subnets)), subnets)
    # Subnets nest or are disjoint, so those still open form a chain from wide to narrow.
    around: list[Use] = []
    blamed = set()
    for use in sorted(uses, key=lambda use: (use.subnet.first, -use.subnet.last, use.order)):
        around = [other for other in around if other.subnet.overlaps(use.subnet)]
        for other in around:
            first, later = sorted((other, use), key=blame)
            if later.order not in blamed and not _may_share(cabling, first.port, later.port):
                blamed.add(later.order)
                yield later, first
        around.append(use)


def _new_addresses(port: Port, seen: set[tuple[str, str]]) -> list[str]:
    """Returns a port's addresses, less those that earlier ports of its interface have listed."""
    if not (port.port_channel or port.interface):
        return port.addresses
    new = [address for address in port.addresses if (port.routed_by, address) not in seen]
    seen.update((port.routed_by, address) for address in new)
    return new


def _size(spans: Iterable[Span]) -> int:
    return sum(last - first + 1 for first, last in spans)


def _contested(subnets: Mapping[str, Subnets]) -> AddressSet:
    """Returns addresses that include every one that is in two subnets."""
    contested = [span for own in subnets.values() if own.overlap for span in own.addresses.spans]
    end = -1
    for first, last in sorted(span for own in subnets.values() for span in own.addresses.spans):
        if first <= end:
            contested.append(Span(first, min(last, end)))
        end = max(end, last)
    return AddressSet.of(contested)


def _uses(cabling: Cabling, contested: AddressSet, subnets: Mapping[str, Subnets]) -> list[Use]:
    """Returns the uses of contested addresses. A link's other end is on a neighbour."""
    holders = [name for name, own in subnets.items() if contested and contested & own.addresses]
    near = {*holders, *(far for name in holders for far in cabling.ports_on[name].neighbours)}
    uses: list[Use] = []
    for name in filter(near.__contains__, cabling.switches):
        for port, path, address in _addresses(cabling.switches[name]):
            if any(contested.within(span := subnet(address))):
                uses.append(Use(span, len(uses), PortId(name, port), path))
    return uses


def _addresses(switch: Switch) -> Iterator[tuple[str, FieldPath, str]]:
    for index, address in enumerate(switch.spec.loopbacks):
        yield "Loopback0", ("loopbacks", index), address
    seen: set[tuple[str, str]] = set()
    for position, port in enumerate(switch.spec.ports):
        new = _new_addresses(port, seen)
        for index, address in enumerate(port.addresses):
            if address in new:
                yield port.name, ("ports", position, "addresses", index), address


def _may_share(cabling: Cabling, one: PortId, other: PortId) -> bool:
    """Whether two ports are ends of one link. Another check sees that they really pair."""
    ports = cabling.ports
    return any(
        a in ports
        and b in ports
        and b != a
        and (ports[a].peer.switch, ports[a].peer.port) in cabling.ports_with(b)
        for a, b in ((one, other), (other, one))
    )
