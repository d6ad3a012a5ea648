"""A session whose AS changes goes in one Set and comes back in another, with all that it had."""

import pytest

from railwright.planner.static.compiled import Goal
from railwright.planner.static.reversal import Undo
from tests.fabrics import clos, rendered, spec_of
from tests.planner.rig import Rig

LEAF = "leaf-0-0"
PEER = "default|10.64.0.1"
FAMILY = f"{PEER}|ipv4_unicast"
BGP = ("BGP_NEIGHBOR", "BGP_NEIGHBOR_AF")


def fabric(version, asn=64000):
    documents = clos(1, rails=1, spines=2, version=version)
    spec_of(documents, "spine-0")["asn"] = asn
    return documents


def renumbering(version, **options):
    """The site has added a password and a limit to the session."""
    found = rendered(fabric(version))
    found[LEAF]["BGP_NEIGHBOR"][PEER]["auth_password"] = "hunter2"
    found[LEAF]["BGP_NEIGHBOR_AF"][FAMILY]["max_prefix_limit"] = "900"
    rig = Rig(fabric(version), found, **options)
    rig.update_topology(fabric(version, 65100))
    return rig, {table: found[LEAF][table] for table in BGP}


def sessions(rig):
    return {table: rig.configs[LEAF][table] for table in BGP}


def renumbered(found):
    neighbours = found["BGP_NEIGHBOR"]
    return found | {"BGP_NEIGHBOR": neighbours | {PEER: neighbours[PEER] | {"asn": "65100"}}}


@pytest.mark.parametrize("version", ["202505", "202605"])
def test_one_approval_replaces_it_and_keeps_the_sites_fields(version):
    rig, found = renumbering(version, operator=True)
    rig.converge()
    rig.batches.approve(rig.batches.proposal(""))
    start = len(rig.sent)
    rig.converge()
    gone, back = (change for change in rig.sent[start:] if change.switch == LEAF)
    assert [*gone.edits.values()] == [None, None]
    assert (gone.stage, back.stage, back.edits.keys()) == ("underlay", "underlay", {*gone.edits})
    assert sessions(rig) == renumbered(found)


def test_after_a_crash_between_the_two_it_comes_back_without_approval():
    rig, found = renumbering("202605", allow_disruption=True)
    rig.read_all()
    rig.batches.open(rig.batches.choose())
    rig.round()
    assert PEER not in rig.configs[LEAF]["BGP_NEIGHBOR"]
    rig.restart()
    rig.converge()
    assert sessions(rig) == renumbered(found)


@pytest.mark.parametrize("way", ["undo", "an undo of the session alone", "unmanage"])
def test_going_back_replaces_it_again(way):
    rig, found = renumbering("202505", allow_disruption=True)
    rig.converge()
    steps = {}
    for change in (change for change in rig.sent if change.switch == LEAF):
        for key, (before, after) in change.steps.items():
            if way == "undo" or key.table == "BGP_NEIGHBOR":
                steps[key] = steps.get(key, [before])[0], after
    goal = Goal(to_unmanage={LEAF}) if way == "unmanage" else Goal(undo=Undo("r", {LEAF: steps}))
    rig.restart(goal=goal, allow_disruption=True)
    rig.converge()
    assert sessions(rig) == found
