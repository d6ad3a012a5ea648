"""What an ACL table does with a port's packets.

Within a table the highest priority decides, and a packet that matches nothing is forwarded.
Every table bound to the port applies, and a drop in any of them wins.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby, islice

from railwright.topology.addresses import AddressSet, Span
from railwright.verify.acl import AclRule, AclTable
from railwright.verify.packets import IP, NONE, Packets, sent_to, union

_MOST_NAMED = 16
"""Of the rules at fault on one port. Each costs a pass over the packets that are left."""

_Run = tuple[bool, tuple[tuple[Packets, tuple[Span, ...]], ...]]
"""Rules in a row that all drop or all permit, as their headers and destinations."""


def passes(tables: Iterable[AclTable], port: str) -> Packets:
    """The IP packets that may get in by a port."""
    passed = IP
    for table in tables:
        if table.is_ingress and port in table.ports:
            passed -= surely_drops(table, port)
    return passed


def surely_drops(table: AclTable, port: str) -> Packets:
    """Ties and doubts go to the permit."""
    rules = (r for r in table.rules_for(port) if not r.drops or (r.is_exact and r.certain))
    return _dropped(_runs(sorted(rules, key=lambda rule: (-rule.priority, rule.drops))))


def may_drop(table: AclTable, port: str) -> Packets:
    """Ties and doubts go to the drop."""
    rules = (r for r in table.rules_for(port) if r.drops or (r.is_exact and r.certain))
    return _dropped(_runs(sorted(rules, key=lambda rule: (-rule.priority, not rule.drops))))


def permits_of(table: AclTable, port: str, passed: Packets) -> Iterator[tuple[AclRule, Packets]]:
    """The rules that let these through, each with its share. The rest match no rule."""
    rules = (rule for rule in table.rules_for(port) if not rule.drops)
    return islice(_shares(rules, passed), _MOST_NAMED)


def drops_of(table: AclTable, port: str, wanted: Packets) -> Iterator[tuple[AclRule, Packets]]:
    """The rules that may drop some of these, each with its share."""
    if lost := may_drop(table, port) & wanted:
        rules = (rule for rule in table.rules_for(port) if rule.drops)
        yield from islice(_shares(rules, lost), _MOST_NAMED)


def _shares(rules: Iterable[AclRule], left: Packets) -> Iterator[tuple[AclRule, Packets]]:
    for rule in sorted(rules, key=lambda rule: -rule.priority):
        if not left:
            return
        if share := rule.packets & left:
            yield rule, share
            left -= share


def _runs(rules: list[AclRule]) -> tuple[_Run, ...]:
    return tuple(
        (drops, tuple((rule.headers, rule.destinations.spans) for rule in run))
        for drops, run in groupby(rules, key=lambda rule: rule.drops)
    )


@lru_cache(maxsize=256)
def _dropped(runs: tuple[_Run, ...]) -> Packets:
    """An owner has the same rules on many leaves, but for their ports."""
    return _decided(runs)[0] if runs else NONE


def _decided(runs: tuple[_Run, ...]) -> tuple[Packets, Packets]:
    """What they drop, and what any of their permits matches.

    By halves, since taking each run from what the others left would cost the square of them.
    """
    if len(runs) == 1:
        drops, rules = runs[0]
        alike: dict[Packets, list[Span]] = defaultdict(list)
        for headers, spans in rules:
            alike[headers] += spans
        matched = union([sent_to(AddressSet.of(spans), h) for h, spans in alike.items()])
        return (matched, NONE) if drops else (NONE, matched)
    half = len(runs) // 2
    (dropped, permitted), (below, more) = _decided(runs[:half]), _decided(runs[half:])
    return dropped | (below - permitted), permitted | more
