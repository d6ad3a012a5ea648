"""Counts the rules on the fullest leaf, against how scattered the tenants' nodes are."""

import random
from bisect import bisect_left
from collections import Counter

from bench.scale.apart import apart
from bench.scale.fabrics import FABRIC, GPUS_PER_NODE, TENANTS, designed
from bench.scale.figures import Figure
from railwright.isolation.acl.allow_rules import first_hop
from railwright.isolation.acl.deny_rules import deny_rules
from railwright.isolation.acl.permit_rules import permits
from railwright.isolation.prefixes import declared_addressing
from railwright.isolation.reach import Reach
from railwright.topology.inputs import from_files

SEED = 1
RUNS = (128, 32, 8, 2, 1)
"""How many adjacent nodes go to a tenant at a time."""
_STEP_NODES = 16


def measure(scratch, sizes):
    return apart(run, designed(scratch, sizes.usual))


def run(folder):
    topology = from_files([folder]).topologies[FABRIC]
    nodes, leaf = sorted(topology.nodes), next(iter(topology.hosts)).switch
    budget = topology.rule_budget(leaf)
    room = budget - budget * topology.fabric.spec.isolation.reserve_percent // 100
    figures = [Figure("Rules that jobs may use", room)]
    for length in RUNS:
        for mode, has_prefixes in (("tenant prefixes", True), ("port addresses", False)):
            peak = _peak(topology, nodes, length, has_prefixes)
            figures.append(Figure(f"Rules in runs of {length} nodes, {mode}", peak))
    counts = range(_STEP_NODES, len(nodes) + 1, _STEP_NODES)
    for length in RUNS:
        fitting = bisect_left(
            counts, True, key=lambda n, length=length: _peak(topology, nodes[:n], length) > room
        )
        if fitting < len(counts):
            name = f"Port addresses in runs of {length} nodes stop fitting at"
            figures.append(Figure(name, counts[fitting] * GPUS_PER_NODE, "GPUs"))
    return figures


def _peak(topology, nodes, length, has_prefixes=False):
    """Returns the fullest leaf's rule count, with the nodes shared equally at random."""
    runs = [nodes[first : first + length] for first in range(0, len(nodes), length)]
    random.Random(SEED).shuffle(runs)
    rules = Counter()
    for turn, tenant in enumerate(TENANTS):
        own = (node for run in runs[turn :: len(TENANTS)] for node in run)
        ports = [port for node in own for port in topology.nodes[node]]
        prefix_addresses = {
            p: declared_addressing(topology, tenant, p) for p in ports if has_prefixes
        }
        reach = Reach(topology, tenant, ports, prefix_addresses)
        rules.update({leaf: len(permits(reach, leaf)) for leaf in reach.sources})
    return max(
        n + len(deny_rules(topology, leaf) | first_hop(topology, leaf)) for leaf, n in rules.items()
    )
