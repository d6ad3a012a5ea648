"""Proposes `isolation.services`: the prefixes that hosts may reach, for a person to confirm."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from railwright.api.base import as_name
from railwright.common.grouping import group_by
from railwright.common.text import listed
from railwright.manifests.draft import Draft
from railwright.topology.addresses import AddressSet, Span, subnet

AT = ("isolation", "services")
_MOST_SERVICES, _MOST_PREFIXES = 32, 16
_SHORTEST = {4: subnet("0.0.0.0/8").size, 6: subnet("::/16").size}
"""A wider prefix, such as 0.0.0.0/1 or 2000::/3, is in effect a default route."""
_UNROUTED = AddressSet.of(
    map(subnet, ("0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/3", "::/8", "fe00::/7"))
)

_Named = Mapping[str, AddressSet]


class Candidate(NamedTuple):
    name: str
    prefix: Span
    kind: str
    """A description of the prefix, which is shown with `place`."""
    place: str
    tenants: tuple[str, ...] | None = None
    """Set only if Railwright's own rules permit the prefix, in which case it is not a guess."""


def peer_candidate(peer: str, prefix: Span, place: str) -> Candidate:
    """Names a candidate after its peer, so that `nas-1` and `nas-2` become one service."""
    stem = re.sub("[-0-9]+$", "", as_name(peer).partition(".")[0])
    return Candidate(stem or "external", prefix, "the subnets of external ports", place)


def propose(draft: Draft, found: Iterable[Candidate], barred: _Named, unlikely: _Named) -> None:
    """Adds services to a Fabric. None overlaps `barred`, and no guess overlaps `unlikely`.

    No prefix is widened. If two candidates overlap, the earlier wins.
    """
    draft.todo("once it enforces, what hosts send to anything not listed here is dropped", *AT)
    isolation = draft.spec["isolation"]
    groups = group_by(_admitted(draft, found, barred, unlikely), lambda c: (c.name, c.tenants))
    services = [service for group in groups.values() for service in _services_of(group)]
    names = Counter[str]()
    isolation["services"] = []
    for index, (service, words) in enumerate(services[:_MOST_SERVICES]):
        stem = name = service["name"]
        while name in names:
            names[stem] += 1
            name = f"{stem}-{names[stem]}"
        names[name] = 1
        isolation["services"].append(service | {"name": name})
        draft.todo(words, *AT, index)
    if rest := [prefix for each, _ in services[_MOST_SERVICES:] for prefix in each["prefixes"]]:
        problem = f"{_MOST_SERVICES} services is the most, so these are left out"
        draft.todo(f"{problem}: {listed(rest, 64)}; merge prefixes to make room", *AT)


def _admitted(
    draft: Draft, found: Iterable[Candidate], barred: _Named, unlikely: _Named
) -> Iterator[Candidate]:
    protected = AddressSet.of(map(subnet, draft.spec["isolation"]["protectedPrefixes"]))
    barred = {"the protected prefixes": protected, **barred}
    unlikely = {"unrouted addresses": _UNROUTED, **unlikely}
    first: dict[Span, Candidate] = {}
    restricted = AddressSet()
    left_out: dict[str, dict[Span, None]] = defaultdict(dict)
    for candidate in found:
        prefix = candidate.prefix
        wider = next((first[span] for span in prefix.supernets() if span in first), None)
        if prefix in protected or (wider and wider[:3] != candidate[:3]):
            continue
        is_guess = candidate.tenants is None
        clashes = {**barred, **(unlikely if is_guess else {})}
        clashes |= {} if wider else {"a service of some tenants only": restricted}
        if is_guess and prefix.size > _SHORTEST[prefix.version]:
            left_out["being as wide as a default route"][prefix] = None
        elif what := next((what for what, a in clashes.items() if any(a.within(prefix))), ""):
            left_out[f"overlapping {what}"][prefix] = None
        else:
            first.setdefault(prefix, candidate)
            if not is_guess:
                restricted |= AddressSet.of([prefix])
            yield candidate
    for why, prefixes in left_out.items():
        draft.todo(f"left out for {why}: {listed(prefixes, 16)}; list any part hosts need", *AT)


def _services_of(group: list[Candidate]) -> Iterator[tuple[dict[str, Any], str]]:
    """Yields each service, with the TODO that asks for its confirmation."""
    name = as_name(group[0].name, 56).replace(".", "-") or "service"
    prefixes, tenants = AddressSet.of(each.prefix for each in group).prefixes(), group[0].tenants
    for start in range(0, len(prefixes), _MOST_PREFIXES):
        own = prefixes[start : start + _MOST_PREFIXES]
        places: dict[str, dict[str, None]] = defaultdict(dict)
        for each in (each for each in group if any(map(each.prefix.overlaps, own))):
            places[each.kind][each.place] = None
        source = "; ".join(f"{kind} ({listed(where)})" for kind, where in places.items())
        service: dict[str, Any] = {"name": name, "prefixes": [*map(str, own)]}
        if tenants is None:
            yield service, f"confirm that every tenant may reach {source}"
        else:
            hint = "add those that have no port now, or remove tenants to let all reach it"
            question = f"confirm the tenants of {source}; {hint}"
            yield service | {"tenants": [*tenants]}, question
