"""Random sizes and options, judged from the resources alone."""

import math
import os
import random
from collections import Counter, defaultdict
from dataclasses import replace
from fractions import Fraction
from ipaddress import IPv4Interface, IPv4Network

import pytest

from railwright.design.bill import bill_of
from railwright.design.choice import Refusal, design
from railwright.design.request import Ratio, Request, TooLarge
from railwright.design.shape import most_nodes, shape_of
from railwright.topology.addresses import subnet
from railwright.topology.redundancy import TIERS
from tests.design.blueprints import CHASSIS, DEEP, RADIX_128, catalogue, documents
from tests.fabrics import load

SEEDS = int(os.environ.get("RAILWRIGHT_SEEDS", "1")) * 60
RATIOS = [Ratio(), Ratio(), Ratio(2, 1), Ratio(3, 1), Ratio(3, 2), Ratio(1, 2)]


def random_request(seed):
    pick = random.Random(seed).choice
    per_node, sites = pick([1, 2, 4, 8]), pick([1, 1, 1, 2, 3])
    gpus = per_node * sites * pick(range(1, 1 + 160 // per_node // sites))
    options = {
        "hwsku": pick([RADIX_128, RADIX_128, "Dell-Z9864f-O64", "ACS-SN5600", DEEP, CHASSIS]),
        "gpus_per_node": per_node,
        "rails": pick([None, None, 1, 3]),
        "layout": pick([None, "clos", "rail"]),
        "tiers": pick([None, None, 2, 3]),
        "planes": pick([None, None, 1, 2, 4]),
        "radix": pick([None, 8, 12, 16, 21, 32]),
        "oversubscription": tuple(pick(RATIOS) for _ in range(pick([1, 1, 2]))),
        "grow_to": pick([None, None, gpus * 2]),
        "frontend": pick([False, False, True]),
        "storage_ports": pick([0, 0, 1, 9]),
    }
    options |= pick([{}, {}, {"domain_gpus": 3 * per_node, "scale_up_links": pick([0, 2])}])
    if sites > 1:
        options |= {"sites": sites, "site_km": pick([0.4, 40.0, 400.0])}
        options["site_oversubscription"] = pick([Ratio(), Ratio(3, 1), Ratio(7, 1)])
    return Request(gpus, **options)


def possible(request):
    """Whatever is offered in place of an impossible request must be possible."""
    try:
        return design(request, catalogue())
    except Refusal as refusal:
        offers = refusal.nearest
    assert offers, request.command
    first, *_ = (design(offer, catalogue()) for offer in offers)
    return first


def box_of(name, spec):
    return spec.get("chassis", {}).get("name", name)


def assert_links_have_two_ends(switches):
    ports = {
        (name, port["name"]): port for name, spec in switches.items() for port in spec["ports"]
    }
    assert len(ports) == sum(len(spec["ports"]) for spec in switches.values())
    for (name, _), port in ports.items():
        if "switch" in (peer := port["peer"]):
            far = ports[peer["switch"], peer["port"]]
            assert far["peer"] == {"switch": name, "port": port["name"]}
            assert far["cableMeters"] == port["cableMeters"]
            ours, theirs = (IPv4Interface(end["addresses"][0]) for end in (port, far))
            assert ours.network == theirs.network


def assert_nothing_is_used_twice(switches, block):
    ports = [port for spec in switches.values() for port in spec["ports"]]
    addresses = [IPv4Interface(a).ip for spec in switches.values() for a in spec["loopbacks"]]
    for port in ports:
        [own] = (IPv4Interface(address).ip for address in port["addresses"])
        addresses += [own] if "switch" in port["peer"] else [own, own + 1]
    assert len(set(addresses)) == len(addresses)
    assert all(address in block for address in addresses)
    nics = [(port["peer"]["node"], port["peer"]["nic"]) for port in ports if "node" in port["peer"]]
    assert len(set(nics)) == len(nics)
    leaves = {
        box_of(n, spec): spec["asn"] for n, spec in switches.items() if spec["role"] == "Leaf"
    }
    assert len(set(leaves.values())) == len(leaves)


def links_of(switches):
    """For each box: its role, its count of links down, and its links up by neighbour."""
    roles, down, up = {}, Counter(), defaultdict(Counter)
    for name, spec in switches.items():
        box = box_of(name, spec)
        roles[box] = spec["role"]
        for port in spec["ports"]:
            far = switches.get(port["peer"].get("switch"))
            if far and TIERS.index(far["role"]) >= TIERS.index(spec["role"]):
                up[box][box_of(port["peer"]["switch"], far)] += 1
            else:
                down[box] += 1
    return roles, down, up


def asked_ratio(request, fabric, role, has_border_above):
    if role == "Border":
        return Ratio()
    if has_border_above:
        return request.site_oversubscription
    ratios = (
        (request.frontend_oversubscription,) if fabric == "frontend" else request.oversubscription
    )
    return (*ratios, Ratio())[TIERS.index(role)]


def assert_shape_is_as_asked(request, solution, switches):
    network, (roles, down, up) = solution.network, links_of(switches)
    for box, above in up.items():
        is_top = roles[next(iter(above))] == "Border"
        ratio = asked_ratio(request, network.name, roles[box], is_top)
        assert Fraction(down[box], above.total()) <= Fraction(*ratio), box
        assert len(set(above.values())) == 1, f"{box} has unequal paths"
    for role in {roles[box] for box in up}:  # No uplink is spare, but for evening them out.
        fullest = max((box for box in up if roles[box] == role), key=down.get)
        ratio = asked_ratio(request, network.name, role, roles[next(iter(up[fullest]))] == "Border")
        if not request.grow_to:
            spare = up[fullest].total() - math.ceil(down[fullest] / Fraction(*ratio))
            assert spare < len(up[fullest]), fullest
    for box in (box for box, role in roles.items() if role != "Border"):
        assert down[box] + up[box].total() <= network.radix
    hosts = [p["peer"] for spec in switches.values() for p in spec["ports"] if "node" in p["peer"]]
    per_node = Counter(peer["node"] for peer in hosts)
    assert len(per_node) == request.gpus // request.gpus_per_node
    assert set(per_node.values()) == {network.nics * network.planes}
    bill = bill_of(solution.shape)
    assert {tier.role: tier.switches for tier in bill.tiers} == Counter(roles.values())
    between_sites = sum(up[box].total() for box, role in roles.items() if role == "Border") // 2
    assert sum(run.links for run in bill.runs) == down.total() + between_sites


def assert_storage_is_a_service(topology):
    storage = [a for port in topology.ports.values() if port.peer.external for a in port.addresses]
    reached = topology.services_of("any-tenant")
    assert bool(reached) == bool(storage)
    assert all(subnet(address) in reached for address in storage)


def assert_it_holds_what_it_says(network):
    most = most_nodes(network)
    if network.purpose != "ScaleUp" and most < 10_000:
        shape_of(replace(network, final_nodes=most))
        with pytest.raises(TooLarge):
            shape_of(replace(network, final_nodes=most + 1))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_design_is_whole_and_as_asked(seed):
    chosen = possible(random_request(seed))
    written = documents(chosen)
    switches = {d["metadata"]["name"]: d["spec"] for d in written if d["kind"] == "Switch"}
    assert len(switches) == sum(d["kind"] == "Switch" for d in written)
    assert_links_have_two_ends(switches)
    assert_nothing_is_used_twice(switches, IPv4Network(chosen.request.addresses))
    for solution in chosen.solutions:
        own = {name: s for name, s in switches.items() if s["fabric"] == solution.network.name}
        assert_shape_is_as_asked(chosen.request, solution, own)
        assert_it_holds_what_it_says(solution.network)
    topologies = load(written).topologies
    assert len(topologies) == len(chosen.solutions)
    for topology in topologies.values():
        assert_storage_is_a_service(topology)
