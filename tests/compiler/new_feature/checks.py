"""What a feature gets from its line in the registry. These fail on the package as it is."""

import pytest

from railwright.common.errors import UserError
from railwright.planner.stages import STAGED
from railwright.planner.static.compiled import Goal
from railwright.planner.static.reversal import Undo
from railwright.planner.switches.to_save import to_save
from tests.fabrics import clos, rendered
from tests.planner.rig import Rig

LEAF = "leaf-0-0"
ORIGINAL = {"LOCATION": {"Location": "set by hand"}}


def at(site, **fabric):
    documents = clos(**fabric)
    for document in documents:
        if document["kind"] == "Switch":
            document["spec"]["site"] = site
    return documents


def locations(rig):
    return {config["SNMP"]["LOCATION"]["Location"] for config in rig.configs.values()}


@pytest.fixture
def rig():
    """A fabric whose switches had a location of their own, after a rollout of site `east`."""
    rig = Rig(clos(), {name: c | {"SNMP": ORIGINAL} for name, c in rendered(clos()).items()})
    assert rig.converge() == []
    rig.update_topology(at("east"))
    rig.converge()
    return rig


def test_it_is_rendered():
    assert "SNMP" not in rendered(clos())[LEAF]
    assert rendered(at("east"))[LEAF]["SNMP"] == {"LOCATION": {"Location": "east"}}


def test_its_check_stops_the_switch_from_compiling():
    with pytest.raises(UserError, match="its site is a placeholder"):
        rendered(at("todo"))


def test_it_is_applied_as_its_own_stage_in_batches(rig):
    assert "snmp" in STAGED
    assert sorted((c.switch, c.stage) for c in rig.sent) == [(n, "snmp") for n in sorted(rig.twins)]
    assert len(rig.opened) > 1
    assert locations(rig) == {"east"}
    assert rig.converge() == []


def test_an_edit_of_its_field_is_not_taken_for_drift(rig):
    before = to_save(rig.planner, LEAF)[1]
    rig.update_topology(at("west"))
    rig.converge()
    assert locations(rig) == {"west"}
    assert to_save(rig.planner, LEAF)[1].converged["snmp"] != before.converged["snmp"]


def test_no_template_may_write_its_table():
    template = {"name": "mine", "template": "SNMP: {CONTACT: {noc: noc@example.com}}"}
    with pytest.raises(UserError, match=r"is kept for a Switch's spec\.site"):
        rendered(clos(overlays=[template]))


def test_removing_the_setting_restores_the_original(rig):
    rig.update_topology(clos())
    assert {stage for _, stage in rig.converge()} == {"snmp"}
    assert locations(rig) == {"set by hand"}


def test_its_rollout_is_undone(rig):
    rig.restart(goal=Goal(undo=Undo("r", {change.switch: change.steps for change in rig.sent})))
    assert "undo" in {stage for _, stage in rig.converge()}
    assert locations(rig) == {"set by hand"}


def test_unmanage_restores_the_original(rig):
    rig.unmanage()
    assert locations(rig) == {"set by hand"}
