"""Computes which of a port's packets an ACL table drops.

Within a table the highest priority wins, and a packet that matches no rule is forwarded. Every
table bound to the port applies, and a drop in any of them wins.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby, islice

from railwright.topology.addresses import AddressSet, Span
from railwright.verify.model.acl import AclRule, AclTable
from railwright.verify.model.packets import IP, NONE, Packets, sent_to, union

_MOST_NAMED = 16
"""The most rules to report for one port. Each costs a pass over the remaining packets."""

_RuleRun = tuple[bool, tuple[tuple[Packets, tuple[Span, ...]], ...]]
"""Consecutive rules with the same action, as their headers and destinations."""


def passes(tables: Iterable[AclTable], port: str) -> Packets:
    """Returns the IP packets that may enter by a port."""
    passed = IP
    for table in tables:
        if table.is_ingress and port in table.ports:
            passed -= surely_drops(table, port)
    return passed


def surely_drops(table: AclTable, port: str) -> Packets:
    """Returns the packets that are certainly dropped: ties and uncertainty favour the permit."""
    rules = (r for r in table.rules_for(port) if not r.drops or (r.is_exact and r.certain))
    return _dropped(_runs(sorted(rules, key=lambda rule: (-rule.priority, rule.drops))))


def may_drop(table: AclTable, port: str) -> Packets:
    """Returns the packets that may be dropped: ties and uncertainty favour the deny rule."""
    rules = (r for r in table.rules_for(port) if r.drops or (r.is_exact and r.certain))
    return _dropped(_runs(sorted(rules, key=lambda rule: (-rule.priority, not rule.drops))))


def permits_of(table: AclTable, port: str, passed: Packets) -> Iterator[tuple[AclRule, Packets]]:
    """Yields the permits that match any of `passed`, each with the packets that it matches."""
    rules = (rule for rule in table.rules_for(port) if not rule.drops)
    return islice(_shares(rules, passed), _MOST_NAMED)


def drops_of(table: AclTable, port: str, wanted: Packets) -> Iterator[tuple[AclRule, Packets]]:
    """Yields the deny rules that may drop any of `wanted`, each with the packets that it drops."""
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


def _runs(rules: list[AclRule]) -> tuple[_RuleRun, ...]:
    return tuple(
        (drops, tuple((rule.headers, rule.destinations.spans) for rule in run))
        for drops, run in groupby(rules, key=lambda rule: rule.drops)
    )


@lru_cache(maxsize=256)
def _dropped(runs: tuple[_RuleRun, ...]) -> Packets:
    """Cached, because an owner has the same rules on many leaves, apart from their ports."""
    return _decided(runs)[0] if runs else NONE


def _decided(runs: tuple[_RuleRun, ...]) -> tuple[Packets, Packets]:
    """Returns the packets that the rules drop, and those that any of their permits matches.

    It recurses on halves, since subtracting the runs one by one takes quadratic time.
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
