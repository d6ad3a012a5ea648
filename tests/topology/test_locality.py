import random
import re
from collections import Counter, defaultdict

import pytest

from railwright.api.base import NAME_PATTERN
from railwright.api.fabric import Fabric
from railwright.api.switch import Switch
from railwright.topology.cabling import Cabling
from railwright.topology.locality import Locality, Place
from railwright.topology.schedulers import hyper_nodes, volcano_discovery
from tests.design import blueprints
from tests.fabrics import clos, spec_of

LABEL = r"[a-z0-9]([-a-z0-9.]{0,61}[a-z0-9])?"


def locality_of(documents, fabric=None):
    """Unchecked, since the operator places the nodes of a fabric that has faults too."""
    fabrics = (Fabric.model_validate(d) for d in documents if d["kind"] == "Fabric")
    chosen = next(f for f in fabrics if fabric in (None, f.name))
    switches = (Switch.model_validate(d) for d in documents if d["kind"] == "Switch")
    return Locality(Cabling(chosen, (s for s in switches if s.spec.fabric == chosen.name), {}))


def places(documents):
    return locality_of(documents).places


def design(gpus, **options):
    return blueprints.documents(blueprints.designed(gpus, **options))


def switches(documents):
    return [document["spec"] for document in documents if document["kind"] == "Switch"]


def peers(documents):
    return [port["peer"] for spec in switches(documents) for port in spec["ports"]]


def sizes(locality):
    return {
        level: sorted(Counter(getattr(place, level) for place in locality.places.values()).values())
        for level in locality.levels
    }


def assert_is_a_tree_of_labels(locality):
    """Volcano knows a place by its label's value alone, so that must have one parent."""
    parents = defaultdict(set)
    for node in locality.places:
        labels = [*locality.labels(node).items()]
        assert tuple(key for key, _ in labels) == locality.keys
        for depth, (key, value) in enumerate(labels):
            assert re.fullmatch(LABEL, value)
            assert re.fullmatch(rf"[a-z]+\.topology\.railwright\.dev/{LABEL}", key)
            parents[key, value].add(tuple(labels[:depth]))
    assert {len(found) for found in parents.values()} == {1}
    names = [hyper["metadata"]["name"] for hyper in hyper_nodes(locality)]
    assert len(set(names)) == len(parents)
    assert all(len(name) <= 253 and re.fullmatch(NAME_PATTERN, name) for name in names)


THREE_TIERS = {"tiers": 3, "radix": 8, "gpus_per_node": 2}


def test_the_nodes_of_a_rail_group_share_a_place_although_each_has_eight_leaves():
    locality = locality_of(clos(nodes=7, rails=8, per_leaf=3, spines=2))
    assert locality.labels("n4") == {
        "site.topology.railwright.dev/f": "default",
        "block.topology.railwright.dev/f": "spine-0",
        "leaves.topology.railwright.dev/f": "leaf-1-0",
    }
    assert sizes(locality) == {"site": [7], "block": [7], "leaves": [1, 3, 3]}
    assert locality.labels("stranger") == {}


@pytest.mark.parametrize(
    ("gpus", "options", "expected"),
    [
        (64, THREE_TIERS, {"site": [32], "block": [8] * 4, "leaves": [4] * 8}),
        (
            32,
            {"planes": 2, "radix": 8, "gpus_per_node": 2},
            {"site": [16], "block": [16], "leaves": [4] * 4},
        ),
        (
            32,
            {"domain_gpus": 4, "radix": 16, "gpus_per_node": 2},
            {"site": [16], "block": [16], "leaves": [8, 8], "domain": [2] * 8},
        ),
    ],
)
def test_each_level_follows_the_design(gpus, options, expected):
    locality = locality_of(design(gpus, **options))
    assert sizes(locality) == expected
    assert_is_a_tree_of_labels(locality)


def test_the_asics_of_a_chassis_are_one_leaf():
    documents = clos(nodes=4, rails=1, per_leaf=2, spines=0)
    assert {place.block for place in places(documents).values()} == {"leaf-0-0", "leaf-1-0"}
    for slot, spec in enumerate(switches(documents), 1):
        spec["chassis"] = {"name": "big", "slot": slot}
    assert {place[1:3] for place in places(documents).values()} == {("big", "big")}


def test_growth_moves_no_node():
    assert places(design(24, **THREE_TIERS)).items() < places(design(64, **THREE_TIERS)).items()
    assert places(clos(20, 2, 2, spines=3)).items() > places(clos(5, 1, 2, spines=1)).items()


@pytest.mark.parametrize("state", ["Maintenance", "Fenced", "Planned"])
def test_a_switchs_state_moves_no_node(state):
    documents = clos()
    before = places(documents)
    spec_of(documents, "leaf-0-0")["state"] = spec_of(documents, "spine-0")["state"] = state
    assert places(documents) == before


def test_no_single_missing_cable_moves_a_node():
    documents = design(24, **THREE_TIERS)
    before = places(documents)
    for ports in (spec["ports"] for spec in switches(documents) if spec["role"] == "Leaf"):
        for index in range(len(ports)):
            missing = ports.pop(index)
            assert places(documents) == before, missing
            ports.insert(index, missing)


def test_a_nic_on_another_groups_leaf_joins_no_groups():
    documents = clos(nodes=7, rails=4, per_leaf=3)
    before = places(documents)
    for leaf in ("leaf-1-2", "leaf-2-3"):
        stray = spec_of(documents, leaf)["ports"].pop(0)
        spec_of(documents, "leaf-0-0")["ports"].append(stray | {"name": f"Ethernet40{leaf[5]}"})
    assert places(documents) == before


def test_a_domain_is_never_split_and_a_node_without_one_is_its_own():
    documents = clos(nodes=6, rails=1, per_leaf=2)
    for peer in peers(documents):
        if peer.get("node") in ("n0", "n1", "n2", "n3"):
            peer["domain"] = "n5"
    locality = locality_of(documents)
    assert sizes(locality) == {"site": [6], "block": [6], "leaves": [2, 4], "domain": [1, 1, 4]}
    assert locality.places["n3"] == Place("default", "spine-0", "leaf-0-0", "n5")
    assert locality.places["n4"].domain == "n4"


def test_two_sites_stay_apart_though_they_share_a_spine_and_a_racks_name():
    documents = clos(nodes=2, rails=1, per_leaf=1)
    for leaf, site in (("leaf-0-0", "east"), ("leaf-1-0", "west")):
        spec_of(documents, leaf)["site"] = site
        spec_of(documents, leaf)["ports"][0]["peer"]["domain"] = "rack"
    locality = locality_of(documents)
    assert [locality.places[node].site for node in ("n0", "n1")] == ["east", "west"]
    assert_is_a_tree_of_labels(locality)


@pytest.mark.parametrize("seed", range(20))
def test_any_cabling_gives_a_tree_whatever_its_order(seed):
    chance, documents = random.Random(seed), clos(nodes=12, rails=3, per_leaf=3, spines=3)
    for spec in switches(documents):
        spec["site"] = chance.choice([None, "a", "b"])
        spec["ports"] = [port for port in spec["ports"] if chance.random() < 0.7]
    for peer in peers(documents):
        if "node" in peer and chance.random() < 0.3:
            peer |= {"node": f"n{chance.randrange(12)}", "domain": chance.choice([None, "r", "n1"])}
    locality = locality_of(documents)
    assert locality.places.keys() == {peer["node"] for peer in peers(documents) if "node" in peer}
    assert_is_a_tree_of_labels(locality)
    chance.shuffle(documents)
    assert places(documents) == locality.places


def test_the_longest_names_give_labels_that_are_legal_and_differ():
    def named(fabric):
        documents, long = clos(nodes=2, rails=1, per_leaf=1, spines=0), "a." * 120
        for document in documents:
            document["metadata"]["name"] = long + document["metadata"]["name"]
        documents[0]["metadata"]["name"] = fabric
        for spec in switches(documents):
            spec["fabric"] = fabric
        return locality_of(documents)

    one, other = (named("f-" * 125 + end) for end in "ab")
    dotted, dashed = named("x.y"), named("x-y")
    for locality in (one, other, dotted):
        assert_is_a_tree_of_labels(locality)
    assert one.labels("n0") != one.labels("n1")
    assert set(one.keys).isdisjoint(other.keys)
    assert hyper_nodes(dotted)[0]["metadata"]["name"] != hyper_nodes(dashed)[0]["metadata"]["name"]
    (source,) = volcano_discovery(one)["networkTopologyDiscovery"]
    assert [*source["config"]["networkTopologyTypes"]] == ["f-" * 9 + "f"]
