"""An Inventory that is built from the last one equals one that is built from nothing."""

import pytest

from railwright.manifests.parse import parse
from railwright.topology import checks
from railwright.topology.edit import Edit
from railwright.topology.inventory import Inventory
from railwright.topology.job_footprint import Footprint
from railwright.topology.locality import Locality
from tests.chassis.systems import chassis
from tests.fabrics import clos, host_vlans, intent, spec_of, uplink_channels
from tests.topology.edits import Editor


def two_sites():
    documents = clos(nodes=4, per_leaf=2, spines=2, ipv6=True)
    for document in (d for d in documents if d["kind"] == "Switch"):
        document["spec"]["site"] = "west" if document["metadata"]["name"] == "spine-1" else "east"
    return documents


FABRICS = {
    "clos": lambda: clos(spines=2),
    "two sites": two_sites,
    "chassis": chassis,
    "groups": lambda: host_vlans(uplink_channels(clos(rails=1))),
}


def described(topology):
    """Everything that a Topology answers, in its order."""
    redundancy, names = topology.redundancy, [*topology.switches]
    served = [[*redundancy.served_by[name].items()] for name in names]
    return {
        "switches": [*topology.switches.items()],
        "ports": [(p, spec, topology.far_end(p)) for p, spec in topology.ports.items()],
        "links": ([*topology.long_links.items()], topology.lossy_ports),
        "nodes": [*topology.nodes.items()],
        "hosts": [*topology.hosts.items()],
        "by switch": [topology.host_ports(name) for name in names],
        "by address": [topology.hosts_in(span) for span in topology.protected.spans],
        "addresses": (topology.in_use, topology.exposed, topology.prefixes),
        "invalid": ([*topology.stalled.items()], topology.unsound, topology.unaddressable),
        "names": (topology.roster, topology.renamed, topology.node_names.related("n0")),
        "redundancy": (served, [*map(redundancy.partners, names)], redundancy.gateways),
    }


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("fabric", FABRICS)
def test_after_any_edits_it_equals_a_fresh_one(fabric, seed):
    editor = Editor(FABRICS[fabric](), seed)
    inventory = Inventory(editor.resources())
    for _ in range(100):
        for _ in range(editor.die.choice([1, 1, 3])):
            editor.edit()
        inventory, fresh = Inventory(editor.resources(), inventory), Inventory(editor.resources())
        assert inventory.errors == fresh.errors
        ours, theirs = inventory.topologies["f"], fresh.topologies["f"]
        assert described(ours) == described(theirs)
        assert described(ours.of_planes({0})) == described(theirs.of_planes({0}))


def test_the_last_inventory_is_not_changed():
    editor = Editor(clos(spines=2), 0)
    first = inventory = Inventory(editor.resources())
    expected = described(Inventory(editor.resources()).topologies["f"])
    for _ in range(30):
        editor.edit()
        inventory = Inventory(editor.resources(), inventory)
        described(inventory.topologies["f"])
    assert described(first.topologies["f"]) == expected


@pytest.fixture
def checked(monkeypatch):
    ports, check = [], checks.CablingCheck._check_port

    def counting(self, port, declared):
        ports.append(port)
        check(self, port, declared)

    monkeypatch.setattr(checks.CablingCheck, "_check_port", counting)
    return ports


@pytest.mark.parametrize("nodes", [6, 60])
def test_an_edit_checks_its_ports_and_their_far_ends(nodes, checked):
    editor = Editor(clos(nodes, spines=2), 0)
    inventory = Inventory(editor.resources())
    checked.clear()
    spec_of(editor.documents, "leaf-0-0")["ports"][0]["cableMeters"] = 7
    inventory = Inventory(editor.resources(), inventory)
    assert len(checked) == 5 + 2
    checked.clear()
    spec_of(editor.documents, "red")["namespaces"].append("pink")
    assert "pink" in Inventory(editor.resources(), inventory).tenants
    assert not checked


def footprint(inventory, job):
    claim = inventory.resolve(job).claim
    return claim and Footprint.of(inventory.topologies["f"], claim.ports)


@pytest.mark.parametrize("seed", range(3))
def test_an_intent_that_an_edit_does_not_affect_resolves_as_before(seed):
    editor, spared = Editor(clos(nodes=12, spines=2), seed), 0
    jobs = [parse(intent("red/job", [node]))[0] for node in (0, 4, 7, 11)]
    inventory = Inventory(editor.resources())
    for _ in range(100):
        editor.edit()
        last, inventory = inventory, Inventory(editor.resources(), inventory)
        edit = Edit(last, inventory).of("f")
        for job in jobs:
            if not (edit.affects_intent(job) or last.resolve(job).errors):
                assert inventory.resolve(job) == last.resolve(job)
                assert footprint(inventory, job) == footprint(last, job)
                spared += 1
        if not edit.alters_cabling:
            assert (
                Locality(inventory.topologies["f"]).places == Locality(last.topologies["f"]).places
            )
    assert spared > 50
