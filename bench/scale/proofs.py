"""Times `verify` against the number of rules on a leaf."""

import random
from ipaddress import IPv4Address
from time import process_time

from bench.scale.apart import apart
from bench.scale.figures import Figure
from railwright.planner.render import render
from railwright.verify.proof import verify
from tests.fabrics import claim, clos, topology_of

LEAF, PER_LEAF, OWNERS = "leaf-0-0", 32, 16
RULES = (500, 5000)


def measure(scratch, sizes):
    for name, build in SHAPES.items():
        few, many = (apart(run, build, count) for count in RULES)
        yield Figure(f"{name}: {RULES[0]:,} on a leaf", few, "s")
        yield Figure(f"{name}: {RULES[1]:,} on a leaf", many, "s")
        yield Figure(f"{name}: {RULES[1]:,} against {RULES[0]:,}", many / few, "x", 15)


def run(build, count):
    topology, claims, configs = build(count)
    began = process_time()
    verify(topology, claims, configs)
    return process_time() - began


def scattered(count):
    """Builds a leaf whose owners' nodes alternate, so that each node takes a rule."""
    documents = clos(count, rails=1, per_leaf=PER_LEAF, spines=0, isolation={"ruleBudget": 100_000})
    topology = topology_of(documents)
    claims = {f"t{n}": claim(topology, f"t{n}", range(n, count, OWNERS)) for n in range(OWNERS)}
    return topology, claims, dict([next(render(topology, claims))])


def site_acl(count):
    """Builds a leaf with a site ACL of alternating deny and permit rules that match no host."""
    topology, claims, configs = scattered(PER_LEAF)
    config, rng = configs[LEAF], random.Random(count)
    ports = [port.name for port in topology.host_ports(LEAF)]
    config["ACL_TABLE"]["SITE"] = {"type": "L3", "stage": "ingress", "ports": ports}
    for number, offset in enumerate(rng.sample(range(1 << 16), count)):
        config["ACL_RULE"][f"SITE|{number}"] = {
            "PRIORITY": str(number + 1),
            "PACKET_ACTION": ("DROP", "FORWARD")[number % 2],
            "DST_IP": f"{IPv4Address('172.16.0.0') + 2 * offset}/32",
        }
    return topology, claims, configs


SHAPES = {"Owners' rules": scattered, "The site's rules": site_acl}
