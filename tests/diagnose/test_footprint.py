from railwright.diagnose.footprint import footprint
from tests.fabrics import clos, spec_of, topology_of


def crossed(topology, *nodes):
    return footprint(topology, [port for node in nodes for port in topology.nodes[node]])


def test_a_job_crosses_its_leaves_and_the_spines_between_them():
    topology = topology_of(clos(nodes=6, rails=1, per_leaf=2, spines=2))
    assert crossed(topology, "n0", "n1") == ["leaf-0-0"]
    assert crossed(topology, "n0", "n5") == ["leaf-0-0", "leaf-2-0", "spine-0", "spine-1"]


def test_rails_that_may_not_talk_need_no_spine():
    any_rail, same_rail = (
        topology_of(clos(nodes=2, isolation={"rails": rails})) for rails in ("Any", "Same")
    )
    assert crossed(any_rail, "n0", "n1") == ["leaf-0-0", "leaf-0-1", "spine-0"]
    assert crossed(same_rail, "n0", "n1") == ["leaf-0-0", "leaf-0-1"]


def test_a_switch_that_does_not_forward_is_not_crossed():
    fabric = clos(nodes=2, rails=1, per_leaf=1, spines=2)
    spec_of(fabric, "spine-1")["state"] = "Fenced"
    assert crossed(topology_of(fabric), "n0", "n1") == ["leaf-0-0", "leaf-1-0", "spine-0"]
