"""An inconsistent object stalls alone."""

import pytest

from railwright.api.kinds import Resources
from railwright.manifests.parse import parse
from railwright.topology.cabling import PortId
from railwright.topology.inventory import Inventory
from railwright.topology.platforms import built_in
from tests.fabrics import HWSKU, clos, intent, resource, spec_of


def inventory(documents):
    return Inventory(Resources.of(parse(document)[0] for document in documents))


def resolve(documents, data, **status):
    return inventory(documents).resolve(parse(data | {"status": status})[0])


def test_a_newcomer_with_a_taken_subnet_loses_only_that_port():
    documents = clos()
    spec_of(documents, "leaf-1-1")["ports"][0]["addresses"] = ["10.128.0.0/31"]
    topology = inventory(documents).topologies["f"]
    assert list(topology.stalled) == ["leaf-1-1"]
    assert len(topology.hosts) == 11
    assert PortId("leaf-1-1", "Ethernet0") not in topology.hosts


def test_a_missing_spine_stalls_the_static_configuration_of_its_leaves_and_no_job():
    documents = [d for d in clos() if d["metadata"]["name"] != "spine-0"]
    assert len(inventory(documents).topologies["f"].stalled) == 4
    resolution = resolve(documents, intent("red/a", [0]))
    assert (resolution.errors, len(resolution.claim.ports)) == ([], 2)


def test_a_running_job_keeps_its_owner_and_ports_when_its_tenant_or_switch_goes():
    holdings = [{"switch": f"leaf-0-{rail}", "ports": ["Ethernet0"]} for rail in (0, 1)]
    for gone in ("red", "leaf-0-1"):
        documents = [d for d in clos() if d["metadata"]["name"] != gone]
        claim = resolve(documents, intent("red/a", [0]), owner="red", holdings=holdings).claim
        assert (claim.owner, len(claim.ports)) == ("red", 2)


def test_a_forbidden_profile_is_not_used_and_does_not_hold_the_job():
    resolution = resolve(clos(), intent("blue/a", [0], profile="bulk"))
    assert (resolution.errors, resolution.claim.profile) == ([], None)
    assert resolution.profile_error.reason == "ProfileNotAllowed"


def test_scope_decides_whether_two_jobs_share_an_owner():
    def owners(namespace):
        return {resolve(clos(), intent(f"{namespace}/{job}", [0])).claim.owner for job in "ab"}

    assert (owners("red"), len(owners("green"))) == ({"red"}, 2)


@pytest.mark.parametrize("state", ["Planned", "Fenced"])
def test_ports_of_a_switch_that_does_not_forward_are_left_out_by_name(state):
    documents = clos()
    spec_of(documents, "leaf-0-1")["state"] = state
    resolution = resolve(documents, intent("red/a", [0]))
    assert (resolution.claim.ports, resolution.left_out) == (
        {PortId("leaf-0-0", "Ethernet0")},
        [PortId("leaf-0-1", "Ethernet0")],
    )


def test_a_users_platform_replaces_the_built_in_one():
    spec = built_in()[HWSKU].model_dump(by_alias=True) | {"ruleBudget": 7}
    topology = inventory([*clos(), resource("Platform", "mine", spec)]).topologies["f"]
    assert topology.rule_budget("leaf-0-0") == 7


def test_a_namespace_that_two_tenants_list_gets_no_new_ports():
    documents = clos()
    spec_of(documents, "red")["namespaces"].append("blue")
    resolution = resolve(documents, intent("blue/a", [0]))
    assert (resolution.claim.ports, resolution.errors[0].reason) == (frozenset(), "NamespaceTaken")


def test_a_planned_switch_is_blamed_for_an_overlap_however_old_it_is():
    documents = clos()
    spec_of(documents, "leaf-0-0")["state"] = "Planned"
    spec_of(documents, "leaf-0-0")["ports"][0]["addresses"] = ["10.128.0.2/31"]
    assert list(inventory(documents).topologies["f"].stalled) == ["leaf-0-0"]
