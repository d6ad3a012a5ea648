"""`explain` on twins under load, whose granted ports are in their tenants' VRFs."""

import pytest

from railwright.configdb.config import Key, edited
from railwright.configdb.facts import Interfaces
from tests.diagnose.bench import Bench
from tests.diagnose.cases import Case, named
from tests.fabrics import clos, intent, spec_of
from tests.planner.samples import with_vrfs
from tests.predict.asking import predicted

LEAF, PORT = "leaf-1-0", "Ethernet4"
INTERFACE = Key("INTERFACE", PORT)
SHARED_PREFIX = "10.200.0.0/24"


def documents_of(underlay="Managed", **prefixes):
    documents = with_vrfs(clos(8, rails=1, per_leaf=4, spines=2, underlay=underlay), **prefixes)
    spec_of(documents, "bulk")["nic"] = spec_of(documents, "brisk")["nic"] = {"queuePairs": 16}
    return [*documents, intent("red/job", [0, 1, 4, 5]), intent("blue/other", [2, 3, 6, 7])]


def reloaded(fabric, switch, edits):
    twin = fabric.twins[switch]
    twin.saved = edited(twin.config, edits)
    twin.restart()


def explained(fabric, key="red/job"):
    return fabric.explain(jobs=fabric.jobs(gbps=80), key=key)


def isolation(diagnosis):
    return {str(p): hop.in_force.isolation for hop in diagnosis.hops for p in hop.ports}


@pytest.mark.parametrize("prefixes", [{}, {"red": SHARED_PREFIX, "blue": SHARED_PREFIX}])
def test_a_job_in_its_vrf_is_healthy_and_the_wide_permit_counts_as_isolation(prefixes):
    fabric = Bench(documents_of(**prefixes))
    diagnosis = explained(fabric)
    assert (named(diagnosis), diagnosis.gaps) == ([], [])
    assert isolation(diagnosis)[f"{LEAF} {PORT}"] == "Enforced"
    assert fabric.traffic.paces == pytest.approx({"red/job": 1, "blue/other": 1}, rel=1e-3)


@pytest.mark.parametrize(
    ("entry", "vrf"), [({"vrf_name": "VrfBlue"}, "VrfBlue"), ({}, "the default VRF")]
)
def test_a_port_in_another_vrf_is_named_although_its_permit_passes_everything(entry, vrf):
    fabric = Bench(documents_of())
    reloaded(fabric, LEAF, {INTERFACE: entry})
    diagnosis = explained(fabric)
    assert named(diagnosis) == [("WrongVrf", f"{LEAF} {PORT}")]
    assert diagnosis.findings[0].evidence == f"it is in {vrf}, and its tenant's is VrfRed"
    assert isolation(diagnosis)[f"{LEAF} {PORT}"] == "WrongVrf"
    assert fabric.traffic.paces["red/job"] < 0.5
    assert named(explained(fabric, "blue/other")) == []


def test_an_edit_of_vrf_name_that_sonic_ignored_is_found():
    fabric = Bench(documents_of())
    reloaded(fabric, LEAF, {INTERFACE: {"vrf_name": "VrfBlue"}})
    fabric.twins[LEAF].load(*INTERFACE, {"vrf_name": "VrfRed"})
    (finding,) = explained(fabric).findings
    assert finding.evidence == "CONFIG_DB has it in VrfRed, but it forwards in VrfBlue"


@pytest.mark.parametrize(("router", "vrf"), [("default", "the default VRF"), (None, "VrfBlue")])
def test_the_asic_is_believed_over_state_db(router, vrf):
    case = Case(documents_of())
    for leaf in case.job.leaves:
        case.read(leaf, interfaces=Interfaces.at_rest(case.evidence.readings[leaf].config))
    assert case.named == []
    case.evidence.readings[LEAF].interfaces.routers[PORT] = router or vrf
    (finding,) = case.diagnosis.findings
    assert (finding.port.name, finding.evidence.endswith(f"forwards in {vrf}")) == (PORT, True)
    assert "does not show which VRF" in str(case.read(LEAF, interfaces=None).diagnosis.gaps)


def test_a_job_that_is_still_isolated_by_address_is_not_misplaced():
    case, by_address = Case(documents_of()), documents_of()
    spec_of(by_address, "f")["isolation"]["backend"] = "Acl"
    case.evidence = Case(by_address).evidence
    assert case.named == []


def test_an_uplink_without_the_tenants_sub_interface_is_unrouted_for_that_tenant_only():
    fabric = Bench(documents_of())
    found = fabric.twins[LEAF].config["VLAN_SUB_INTERFACE"]
    own = [Key("VLAN_SUB_INTERFACE", name) for name in found if "16.101" in name]
    reloaded(fabric, LEAF, dict.fromkeys(own))
    diagnosis = explained(fabric)
    assert named(diagnosis) == [("UplinkUnrouted", f"{LEAF} Ethernet16")]
    assert "does not carry VrfRed" in diagnosis.findings[0].evidence
    assert "UplinkUnrouted" not in dict(named(explained(fabric, "blue/other")))


def test_a_site_that_carries_its_vrfs_otherwise_needs_no_sub_interface():
    case = Case(documents_of("External"))
    assert "VLAN_SUB_INTERFACE" not in case.evidence.readings[LEAF].config
    assert "does not carry" not in str(case.diagnosis.findings)


def test_the_back_end_does_not_change_a_prediction():
    by_address = documents_of()
    spec_of(by_address, "f")["isolation"]["backend"] = "Acl"
    assert predicted(documents_of(), "AllToAll") == predicted(by_address, "AllToAll")
