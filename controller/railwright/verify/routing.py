"""The routes that eBGP would take: every shortest AS path that no switch refuses as a loop.

Switches with the same links and the same policy route alike, so each set of such twins is
worked out once. A three-tier Clos then has one destination for each pod.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from railwright.topology.topology import Group
from railwright.verify.network import Bundle, Node, islands

_COST = {"Full": 1, "LastResort": 1 << 20}


@dataclass(eq=False)
class Twins:
    """Nodes that no route can tell apart. No two of them are linked."""

    members: list[Node]
    shared_as: frozenset[int]
    """Their AS, if two nodes have it. Any other cannot come up twice on a shortest path."""
    links: dict["Twins", Bundle] = field(default_factory=dict, repr=False)
    """From each member here to each member there."""

    @cached_property
    def first(self) -> Node:
        return self.members[0]

    @cached_property
    def groups(self) -> set[Group]:
        return {group for node in self.members for group in node.groups}

    @property
    def is_endpoint(self) -> bool:
        return bool(self.groups) or self.first.has_services

    def talks_to(self, other: "Twins") -> bool:
        return (
            not self.groups.isdisjoint(other.groups)
            or (self.first.has_services and bool(other.groups))
            or (other.first.has_services and bool(self.groups))
        )


@dataclass
class Routes:
    """The routes to any one member of `home`.

    As a next hop, `home` is that member. As a key, it is each of the others.
    """

    home: Twins
    next_hops: dict[Twins, list[Twins]]
    """Nearest first. Twins with no route are absent."""
    costs: dict[Twins, int]
    refusals: dict[Twins, Twins]
    """Twins that found their own AS in a route, and who offered it."""

    def members(self, hop: Twins) -> list[Node]:
        return hop.members[:1] if hop is self.home else hop.members

    @cached_property
    def in_use(self) -> dict[Twins, list[Twins]]:
        """The next hops of those that traffic starts from or passes."""
        passed: set[Twins] = set()
        used = {}
        for twins, hops in reversed(self.next_hops.items()):
            if twins in passed or (twins.is_endpoint and twins.talks_to(self.home)):
                used[twins] = hops
                passed.update(hop for hop in hops if hop is not self.home)
        return used

    def beyond(self, hop: Twins) -> set[Twins]:
        """This next hop, and all that its routes pass."""
        passed, frontier = {hop, self.home}, [hop]
        for twins in frontier:
            fresh = [far for far in self.next_hops.get(twins, ()) if far not in passed]
            passed.update(fresh)
            frontier += fresh
        return passed


class Routing:
    def __init__(self, nodes: list[Node]) -> None:
        self.island_of = islands(nodes)
        users = Counter((self.island_of[node], node.asn) for node in nodes)
        alike: dict[Hashable, Twins] = {}
        self.twins_of: dict[Node, Twins] = {}
        for node in nodes:
            is_shared = users[self.island_of[node], node.asn] > 1
            shared = frozenset([node.asn] if node.asn and is_shared else [])
            serves = node.role, node.plane, bool(node.groups), node.has_services
            key = serves, node.policy, shared, node.asn is None, frozenset(node.links.items())
            twins = self.twins_of[node] = alike.setdefault(key, Twins([], shared))
            twins.members.append(node)
        self.twins = [*alike.values()]
        for twins in self.twins:
            twins.links = {self.twins_of[far]: bundle for far, bundle in twins.first.links.items()}

    def __iter__(self) -> Iterator[Routes]:
        """The routes to each set of twins that has hosts or services."""
        return (self.toward(twins) for twins in self.twins if twins.is_endpoint)

    def toward(self, home: Twins) -> Routes:
        """A switch passes on one of its best paths, and no configuration says which.

        So a route counts as refused only if every one of them has the receiver's AS.
        """
        routes = Routes(home, {}, {}, {})
        paths = {home: home.shared_as}
        offers: dict[int, dict[Twins, list[Twins]]] = defaultdict(lambda: defaultdict(list))

        def advertise(sender: Twins, cost: int) -> None:
            path = paths[sender]
            for far in sender.links:
                if far in routes.next_hops or (far is home and len(home.members) == 1):
                    continue
                if far.shared_as & path and not far.first.policy.accepts_own_as:
                    routes.refusals.setdefault(far, sender)
                else:
                    offers[cost][far].append(sender)

        advertise(home, 1)
        while offers:
            cost = min(offers)
            fresh = {t: hops for t, hops in offers.pop(cost).items() if t not in routes.next_hops}
            routes.next_hops |= fresh
            routes.costs |= dict.fromkeys(fresh, cost)
            for twins, hops in fresh.items():
                if twins is not home and (step := _COST.get(twins.first.policy.transit)):
                    paths[twins] = twins.shared_as | frozenset.intersection(
                        *map(paths.__getitem__, hops)
                    )
                    advertise(twins, cost + step)
        return routes
