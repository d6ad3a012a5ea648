"""Works out whether the permits in force let an owner's ports reach all that they must."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from railwright.compiler.acl import SPACES
from railwright.isolation.acl.installed import Installed
from railwright.isolation.acl.parsing import Rule
from railwright.isolation.acl.permit_rules import PROTOCOLS, Permit, permits
from railwright.isolation.acl.tables import Table
from railwright.isolation.reach import InVrf, Peers, Reach, Senders
from railwright.topology.addresses import AddressSet, Span


def serves_job(leaf: Installed, owner: str, own: Reach, peers: Reach, *, is_running: bool) -> bool:
    outward = own.sources.get(leaf.switch, {})
    inward = peers.sources.get(leaf.switch, {})
    pairs = [(ports, peers.addresses[group]) for group, ports in outward.items()]
    pairs += [(ports, own.addresses[g]) for g, ports in inward.items() if g in own.addresses]
    # An outgoing table lets anyone reach a service, and a running job waits for no new table.
    serving = () if is_running else set(leaf.tables.current) - leaf.successors
    discovery = [permit for permit in permits(own, leaf.switch) if permit.is_discovery]
    for version, table in _deciding_tables(leaf):
        found = [*leaf.permits_of(owner, table.name).values()] if table else []
        space = SPACES[version]
        senders = outward.values() if table in serving else ()
        needed = discovery if version == 6 and table not in leaf.tables.outgoing else ()
        if not (
            all(_covers(found, ports, addresses.within(space)) for ports, addresses in pairs)
            and all(_covers_services(found, ports, own.services.within(space)) for ports in senders)
            and all(_repeats(found, permit) for permit in needed)
        ):
            return False
    return True


def _deciding_tables(leaf: Installed) -> Iterator[tuple[int, Table | None]]:
    """A packet needs a permit in each table that denies, or else in the one that is going to."""
    for version in SPACES:
        own = [table for table in leaf.tables.all if table.version == version]
        for table in [*leaf.filtering.intersection(own)] or own[:1] or (None,):
            yield version, table


def removable(
    stale: Mapping[str, Rule], active: Mapping[str, Permit], members: Reach, leaf: str
) -> Iterator[str]:
    """Yields the stale rules whose remaining traffic is covered by Active rules that stay.

    One stale rule may cover another. Otherwise an owner that keeps changing would never shed any.
    Rules that refer to a port that has left go first, since its next owner may be waiting.
    """
    staying = dict(active)
    groups = members.sources.get(leaf, {})
    names = frozenset[str]().union(*groups.values())

    def is_harmless(rule: Rule) -> bool:
        return rule.ports <= names and any(rule.prefix in a for a in members.addresses.values())

    for key, rule in sorted(stale.items(), key=lambda item: (is_harmless(item[1]), item[0])):
        leads_to = rule.exact.destination if isinstance(rule.exact, Permit) else rule.prefix
        others = [p for k, p in staying.items() if k != key and p.destination.overlaps(leads_to)]
        if all(_is_replaced(rule, others, members, group, own) for group, own in groups.items()):
            staying.pop(key, None)
            yield key


def _is_replaced(
    rule: Rule, others: list[Permit], members: Reach, group: Peers, own: Senders
) -> bool:
    permit = rule.exact if isinstance(rule.exact, Permit) else None
    if permit and permit.in_vrf != isinstance(group, InVrf):
        return True  # These ports are changing VRF, which interrupts them anyway.
    senders = _matched(own, rule.ports, permit.source if permit else None)
    if not permit or not permit.service:
        return _covers(others, senders, members.addresses[group].within(rule.prefix))
    if permit.is_discovery:
        still = frozenset(port for port, spans in senders.items() if permit.prefix in spans)
        if permit.in_vrf and permit.prefix in members.aggregates[group]:
            still = frozenset(senders)
        return _repeats(others, permit._replace(ports=still))
    return _covers_services(others, senders, members.services.within(permit.service))


def _matched(senders: Senders, ports: frozenset[str], source: Span | None) -> Senders:
    """Returns the senders that a rule with these matches serves."""
    named = {port: own for port, own in senders.items() if port in ports or not ports}
    if not source:
        return named
    inside = {port: tuple(filter(source.overlaps, own)) for port, own in named.items()}
    return {port: own for port, own in inside.items() if own}


def _covers(rules: Iterable[Permit], senders: Senders, wanted: Iterable[Span]) -> bool:
    """Whether every one of these ports is permitted to all of these addresses of its owner."""
    return _passes([permit for permit in rules if not permit.service], senders, wanted)


def _covers_services(rules: Iterable[Permit], senders: Senders, services: Iterable[Span]) -> bool:
    """Whether each port is permitted to these services, in each IP version that it has."""
    served, services = [p for p in rules if p.service and not p.is_discovery], list(services)
    return all(
        _passes(
            served,
            {port: own for port, own in senders.items() if _of_version(own, version)},
            _of_version(services, version),
        )
        for version in {service.version for service in services}
    )


def _repeats(rules: Iterable[Permit], wanted: Permit) -> bool:
    """Whether each port of `wanted` has a permit that differs from it only in its ports."""
    alike = (p.ports for p in rules if p._replace(ports=wanted.ports) == wanted)
    return wanted.ports <= frozenset[str]().union(*alike)


def _passes(rules: Collection[Permit], senders: Senders, wanted: Iterable[Span]) -> bool:
    destinations = defaultdict(list)
    for permit in rules:
        destinations[permit.ports, permit.source, permit.protocol].append(permit.destination)
    wanted = list(wanted)
    for version in {span.version for span in wanted}:
        # Packets that meet the same rules have the same answer.
        for alike in {
            frozenset(
                (ports, checked, named)
                for ports, checked, named in destinations
                if port in ports
                and named in (None, protocol)
                and (not (checked and source) or checked.holds(source))
            )
            for port, own in senders.items()
            for source in _of_version(own, version) or (None,)
            for protocol in PROTOCOLS[version]
        }:
            reached = AddressSet.of(span for match in alike for span in destinations[match])
            if not all(span in reached for span in _of_version(wanted, version)):
                return False
    return True


def _of_version(spans: Iterable[Span], version: int) -> list[Span]:
    return [span for span in spans if span.version == version]
