"""A Topology of some planes compiles each of its switches as the whole fabric does."""

import pytest

from railwright.api.kinds import Resources
from railwright.common.errors import UserError
from railwright.compiler.factory import factory_config
from railwright.compiler.registry import compile_static, inputs_digest
from railwright.manifests.loading import Loaded
from railwright.manifests.parse import parse
from railwright.planner.render import render
from railwright.topology.identity import check_identity
from railwright.topology.inventory import Inventory
from railwright.topology.platforms import INTENTS


@pytest.fixture
def documents():
    resources = Loaded([INTENTS / "planes/fabric"]).resources.items.values()
    return [item.model_dump(by_alias=True, exclude_unset=True) for item in resources]


def fabric_of(documents):
    [whole] = Inventory(Resources.of(parse(d)[0] for d in documents)).topologies.values()
    return whole


def leaf_in(topology, plane):
    return min(name for name in topology.host_leaves if topology.switches[name].spec.plane == plane)


def test_the_planes_divide_the_switches_and_the_hosts_between_them(documents):
    whole = fabric_of(documents)
    parts = [whole.of_planes({plane}) for plane in whole.planes]
    assert len(parts) > 1
    assert sorted(name for part in parts for name in part.switches) == sorted(whole.switches)
    assert sorted(port for part in parts for port in part.hosts) == sorted(whole.hosts)
    assert whole.of_planes(whole.planes) is whole


def test_each_switch_renders_as_it_does_in_the_whole_fabric(documents):
    whole = fabric_of(documents)
    parts = [whole.of_planes({plane}) for plane in whole.planes]
    assert {n: c for part in parts for n, c in render(part, {})} == dict(render(whole, {}))
    for part in parts:
        assert all(inputs_digest(part, n) == inputs_digest(whole, n) for n in part.switches)


def test_logins_stay_refused_from_the_hosts_of_other_planes(documents):
    whole = fabric_of(documents)
    leaf, other = leaf_in(whole, 0), leaf_in(whole, 1)
    address = whole.ports[whole.host_ports(other)[0]].addresses[0]
    found = factory_config(whole, leaf) | {"MGMT_INTERFACE": {f"eth0|{address}": {}}}
    static = compile_static(whole.of_planes({0}), leaf, found)
    assert static.features["logins"] == compile_static(whole, leaf, found).features["logins"]


def test_a_link_between_planes_stalls_both_ends_with_the_same_digest(documents):
    leaf = leaf_in(fabric_of(documents), 0)
    next(d for d in documents if d["metadata"]["name"] == leaf)["spec"]["plane"] = 1
    whole = fabric_of(documents)
    part = whole.of_planes({1})
    assert part.stalled[leaf] == whole.stalled[leaf]
    assert inputs_digest(part, leaf) == inputs_digest(whole, leaf)


def test_a_switch_that_answers_as_one_of_another_plane_is_refused(documents):
    whole = fabric_of(documents)
    theirs = factory_config(whole, leaf_in(whole, 1))
    with pytest.raises(UserError, match="it calls itself"):
        check_identity(whole.of_planes({0}), leaf_in(whole, 0), theirs)
