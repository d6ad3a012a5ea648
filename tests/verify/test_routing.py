"""The routing model and its buffer graph, against a brute force that knows nothing of node sets."""

import random
from collections import Counter
from itertools import combinations

from railwright.topology.topology import Group
from railwright.verify.model.bgp import Policy
from railwright.verify.transport.deadlock import BufferDependencies
from railwright.verify.transport.network import Bundle, Node
from railwright.verify.transport.routing import Routing

LOSSLESS, LOSSY = Bundle((400,), frozenset("3")), Bundle((400,), frozenset())


def join(one, other, bundle=LOSSLESS):
    one.links[other] = other.links[one] = bundle


def random_nodes(seed):
    """A random graph in which each vertex is up to three nodes, less a few links."""
    rng = random.Random(seed)
    sets = []
    for number in range(rng.randint(2, 7)):
        asn, has_hosts = rng.choice([None, None, 1, 2]), rng.random() < 0.6
        transit = rng.choice(["Full"] * 8 + ["LastResort", "None"])
        policy = Policy(accepts_own_as=rng.random() < 0.1, transit=transit)
        sets.append(
            [
                Node(f"{number}{copy}", "Leaf", 0, asn or 100 + 10 * number + copy, policy)
                for copy in range(rng.choice([1, 1, 2, 3]))
            ]
        )
        for node in sets[-1] if has_hosts else ():
            node.groups[Group()] = 1
    for ones, others in combinations(sets, 2):
        if rng.random() < 0.45:
            bundle = LOSSY if rng.random() < 0.15 else LOSSLESS
            for one, other in ((a, b) for a in ones for b in others if rng.random() < 0.95):
                join(one, other, bundle)
    return [node for nodes in sets for node in nodes]


def best_paths(nodes, target):
    """Every node's best paths, by exchanging whole paths until nothing changes."""

    def cost(path):
        return sum(node.policy.transit == "LastResort" for node in path[1:-1]), len(path)

    best, before = {target: {(target,)}}, None
    while best != before:
        before, best = best, {target: {(target,)}}
        for node in (node for node in nodes if node is not target):
            heard = {
                (node, *path)
                for far in node.links
                if far is target or far.policy.transit != "None"
                if node.policy.accepts_own_as
                or any(node.asn not in [n.asn for n in path] for path in before.get(far, ()))
                for path in before.get(far, ())
                if node not in path
            }
            if heard:
                least = min(map(cost, heard))
                best[node] = {path for path in heard if cost(path) == least}
    return best


def has_cycle(turns):
    while stuck := {t for t in turns if any(t[1:] == u[:2] for u in turns)}:
        if stuck == turns:
            return True
        turns = stuck
    return False


def test_routes_and_cycles_are_those_that_brute_force_finds():
    seen = Counter()
    for seed in range(500):
        nodes = random_nodes(seed)
        routing, dependencies, turns = Routing(nodes), BufferDependencies(), set()
        best = {target: best_paths(nodes, target) for target in nodes if target.groups}
        for routes in routing:
            dependencies.observe(routes)
            target = routes.target.first
            for node in (node for node in nodes if node is not target):
                hops = routes.next_hops.get(routing.node_set_of[node], ())
                expected = {path[1] for path in best[target].get(node, ())}
                assert {far for hop in hops for far in routes.members(hop)} == expected, seed
            seen["refusals"] += any(
                node_set not in routes.next_hops for node_set in routes.refusals
            )
        for target, by_source in best.items():
            paths = (path for source in by_source if source.groups for path in by_source[source])
            for path in paths:
                for a, b, c in zip(path, path[1:], path[2:], strict=False):
                    if a.links[b].paused and b.links[c].paused:
                        turns.add((a, b, c, target))
        cycles = dependencies.cycles()
        assert bool(cycles) == has_cycle({turn[:3] for turn in turns}), seed
        for _, steps in cycles:
            for index, (node, target) in enumerate(steps):
                before, after = steps[index - 1][0], steps[(index + 1) % len(steps)][0]
                assert (before, node, after, target) in turns, seed
        seen["cycles" if cycles else "none"] += 1
        seen["twins"] += len(routing.node_sets) < len(nodes)
    assert min(seen[what] for what in ("cycles", "none", "twins", "refusals")) > 30, seen


def test_a_clos_has_one_destination_for_each_pod():
    nodes, tops = [], [[Node("t", "SuperSpine", asn=1) for _ in range(4)] for _ in range(8)]
    for pod in range(5):
        leaves = [
            Node("l", "Leaf", asn=100 + 8 * pod + n, groups=Counter([Group()])) for n in range(8)
        ]
        spines = [Node("s", "Spine", asn=10 + pod) for _ in tops]
        for spine, above in zip(spines, tops, strict=True):
            for far in (*leaves, *above):
                join(spine, far)
        nodes += leaves + spines
    routing = Routing(nodes + [top for group in tops for top in group])
    assert (len([*routing]), len(routing.node_sets)) == (5, 5 + 5 * 8 + 8)
