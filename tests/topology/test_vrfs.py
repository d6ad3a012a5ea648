import pytest

from railwright.api.kinds import Resources
from railwright.api.reasons import Reason
from railwright.manifests.parse import parse
from railwright.topology import platforms
from railwright.topology.cabling import PortId
from railwright.topology.inventory import Inventory
from tests.chassis.systems import chassis
from tests.compiler.vrf_lite.fabrics import LEAF, SPINE, links_of, with_vrfs
from tests.fabrics import HWSKU, resource, spec_of


def checked(documents):
    inventory = Inventory(Resources.of(parse(document)[0] for document in documents))
    errors = {(error.ref.name, error.path[-1], error.reason) for error in inventory.errors}
    return inventory.topologies["f"], errors


def with_budget(documents, budget):
    spec = platforms.built_in()[HWSKU].model_dump(by_alias=True, exclude_defaults=True)
    return [*documents, resource("Platform", "own", spec | {"subInterfaceBudget": budget})]


def test_past_the_limit_only_the_newest_tenant_is_invalid():
    documents = with_vrfs(nodes=3)
    red = next(document for document in documents if document["metadata"]["name"] == "red")
    red["metadata"]["creationTimestamp"] = "2027-01-01T00:00:00Z"
    assert checked(with_budget(documents, 6))[1] == set()
    topology, errors = checked(with_budget(documents, 5))
    assert errors == {("red", "vrf", Reason.TOO_MANY_VRFS)}
    assert ([*topology.vrfs], topology.stalled) == (["blue"], {})


def test_a_port_channel_counts_once_and_an_external_underlay_has_no_limit():
    documents = with_vrfs(nodes=1, spines=1)
    for name, far, port in ((LEAF, SPINE, "Ethernet8"), (SPINE, LEAF, "Ethernet8")):
        ports = spec_of(documents, name)["ports"]
        ports[-1]["portChannel"] = "PortChannel1"
        ports.append(ports[-1] | {"name": port, "peer": {"switch": far, "port": port}})
    assert checked(with_budget(documents, 2))[1] == set()
    assert checked(with_budget(with_vrfs(underlay="External"), 1))[1] == set()


@pytest.mark.parametrize(
    ("fields", "named"),
    [({"unnumbered": True, "addresses": []}, "unnumbered"), ({"interface": "Vlan9"}, "interface")],
)
def test_a_link_that_cannot_have_numbered_sub_interfaces_is_refused(fields, named):
    for underlay, switches in (("Managed", {LEAF, SPINE}), ("External", set())):
        documents = with_vrfs(nodes=1, spines=1, underlay=underlay)
        for port in links_of(documents):
            port.update(fields)
        topology, errors = checked(documents)
        refused = {error for error in errors if error[2] == Reason.NEEDS_ACL_BACKEND}
        assert refused == {(name, named, Reason.NEEDS_ACL_BACKEND) for name in switches}
        assert switches <= topology.stalled.keys()


@pytest.mark.parametrize("underlay", ["Managed", "External"])
def test_a_host_that_speaks_bgp_is_refused_and_never_granted(underlay):
    documents = with_vrfs(underlay=underlay)
    spec_of(documents, LEAF)["ports"][0]["bgp"] = True
    topology, errors = checked(documents)
    assert errors == {(LEAF, "bgp", Reason.NEEDS_ACL_BACKEND)}
    assert [*topology.hosts] == [PortId("leaf-1-0", "Ethernet0")]


def test_a_scale_up_fabric_is_refused():
    topology, errors = checked(with_vrfs(spines=0, layout={"purpose": "ScaleUp"}))
    assert (errors, topology.vrfs) == ({("f", "backend", Reason.NEEDS_ACL_BACKEND)}, {})


def test_a_chassis_is_refused():
    documents = chassis(1)
    spec_of(documents, "f")["isolation"]["backend"] = "Vrf"
    assert ("c-1-0", "chassis", Reason.NEEDS_ACL_BACKEND) in checked(documents)[1]
