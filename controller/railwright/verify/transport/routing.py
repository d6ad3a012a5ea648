"""Computes eBGP's routes: every shortest AS path that no switch rejects as a loop.

Switches with the same links and policy route alike, so each such `NodeSet` is computed once. A
three-tier Clos then has one destination for each pod.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from railwright.topology.topology import Group
from railwright.verify.transport.network import Bundle, Node, islands

_COST = {"Full": 1, "LastResort": 1 << 20}


@dataclass(eq=False)
class NodeSet:
    """Nodes that are equivalent for routing. No two of them are linked."""

    members: list[Node]
    shared_as: frozenset[int]
    """Their AS, if several nodes use it. A unique AS cannot recur on a shortest path."""
    links: dict["NodeSet", Bundle] = field(default_factory=dict, repr=False)
    """The links from each member of this set to each member of another."""

    @cached_property
    def first(self) -> Node:
        return self.members[0]

    @cached_property
    def groups(self) -> set[Group]:
        return {group for node in self.members for group in node.groups}

    @property
    def is_endpoint(self) -> bool:
        return bool(self.groups) or self.first.has_services

    def talks_to(self, other: "NodeSet") -> bool:
        return (
            not self.groups.isdisjoint(other.groups)
            or (self.first.has_services and bool(other.groups))
            or (other.first.has_services and bool(self.groups))
        )


@dataclass
class Routes:
    """The routes to any one member of `target`.

    As a next hop, `target` means that member. As a key, it means each of the other members.
    """

    target: NodeSet
    next_hops: dict[NodeSet, list[NodeSet]]
    """Nearest first. Sets with no route are absent."""
    costs: dict[NodeSet, int]
    refusals: dict[NodeSet, NodeSet]
    """The sets that found their own AS in a route, each with the set that offered it."""

    def members(self, hop: NodeSet) -> list[Node]:
        return hop.members[:1] if hop is self.target else hop.members

    @cached_property
    def in_use(self) -> dict[NodeSet, list[NodeSet]]:
        """The next hops of the sets where traffic to the target starts or passes."""
        passed: set[NodeSet] = set()
        used = {}
        for node_set, hops in reversed(self.next_hops.items()):
            if node_set in passed or (node_set.is_endpoint and node_set.talks_to(self.target)):
                used[node_set] = hops
                passed.update(hop for hop in hops if hop is not self.target)
        return used

    def beyond(self, hop: NodeSet) -> set[NodeSet]:
        """Returns `hop` and every set on its routes to the target."""
        passed, frontier = {hop, self.target}, [hop]
        for node_set in frontier:
            fresh = [far for far in self.next_hops.get(node_set, ()) if far not in passed]
            passed.update(fresh)
            frontier += fresh
        return passed


class Routing:
    def __init__(self, nodes: list[Node]) -> None:
        self.island_of = islands(nodes)
        users = Counter((self.island_of[node], node.asn) for node in nodes)
        alike: dict[Hashable, NodeSet] = {}
        self.node_set_of: dict[Node, NodeSet] = {}
        for node in nodes:
            is_shared = users[self.island_of[node], node.asn] > 1
            shared = frozenset([node.asn] if node.asn and is_shared else [])
            serves = node.role, node.plane, bool(node.groups), node.has_services
            key = serves, node.policy, shared, node.asn is None, frozenset(node.links.items())
            node_set = self.node_set_of[node] = alike.setdefault(key, NodeSet([], shared))
            node_set.members.append(node)
        self.node_sets = [*alike.values()]
        for each in self.node_sets:
            each.links = {self.node_set_of[far]: bundle for far, bundle in each.first.links.items()}

    def __iter__(self) -> Iterator[Routes]:
        """Yields the routes to each set that has hosts or services."""
        return (self.toward(node_set) for node_set in self.node_sets if node_set.is_endpoint)

    def toward(self, target: NodeSet) -> Routes:
        """Returns every set's routes to `target`.

        A switch advertises one of its best paths, and no configuration says which. So a route
        counts as rejected only if all of them contain the receiver's AS.
        """
        routes = Routes(target, {}, {}, {})
        paths = {target: target.shared_as}
        offers: dict[int, dict[NodeSet, list[NodeSet]]] = defaultdict(lambda: defaultdict(list))

        def advertise(sender: NodeSet, cost: int) -> None:
            path = paths[sender]
            for far in sender.links:
                if far in routes.next_hops or (far is target and len(target.members) == 1):
                    continue
                if far.shared_as & path and not far.first.policy.accepts_own_as:
                    routes.refusals.setdefault(far, sender)
                else:
                    offers[cost][far].append(sender)

        advertise(target, 1)
        while offers:
            cost = min(offers)
            fresh = {t: hops for t, hops in offers.pop(cost).items() if t not in routes.next_hops}
            routes.next_hops |= fresh
            routes.costs |= dict.fromkeys(fresh, cost)
            for node_set, hops in fresh.items():
                if node_set is not target and (step := _COST.get(node_set.first.policy.transit)):
                    common = frozenset.intersection(*map(paths.__getitem__, hops))
                    paths[node_set] = node_set.shared_as | common
                    advertise(node_set, cost + step)
        return routes
