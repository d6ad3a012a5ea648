"""DNX marks by the red thresholds, and the GCU of 202505 edits only the green."""

import pytest

from railwright.api.base import API_VERSION
from railwright.planner.status import tuned
from tests.fabrics import clos, spec_of, topology_of
from tests.planner.rig import Rig


def jericho(version):
    """As a hwsku that the GCU lists, so that it would take the green thresholds."""
    documents = clos(1, rails=1, spines=0, version=version, underlay="External")
    leaf = spec_of(documents, "leaf-0-0")
    leaf["hwsku"] = "Arista-7800R3A-36D2-D36"
    platform = topology_of(documents).platform("leaf-0-0")
    spec = platform.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    leaf["hwsku"] = "Nokia-IXR7250E-36x400G"
    spec |= {"hwsku": leaf["hwsku"], "knownToUpdaterSince": "202505"}
    head = {"apiVersion": API_VERSION, "kind": "Platform", "metadata": {"name": "p"}}
    return [*documents, head | {"spec": spec}]


def rig_of(documents):
    rig = Rig(documents)
    for name in ("Ethernet0", "Ethernet0|10.128.0.0/31"):
        rig.twins["leaf-0-0"].load("INTERFACE", name, {})
    return rig


@pytest.mark.parametrize(
    ("version", "reason", "threshold"),
    [("202505", "Unsupported", "1048576"), ("202605", "Tuned", "100000")],
)
def test_a_job_is_tuned_only_where_the_red_thresholds_follow(version, reason, threshold):
    rig = rig_of(jericho(version))
    rig.claim("a", "red", [0], "brisk")
    rig.converge()
    profile = rig.configs["leaf-0-0"]["WRED_PROFILE"]["RW_Q3_400G"]
    assert (
        rig.reason("a"),
        tuned.of_tuning(rig.planner, "a").reason,
    ) == ("Isolated", reason)
    assert profile["red_min_threshold"] == profile["green_min_threshold"] == threshold


def test_new_thresholds_for_the_class_need_a_reload_on_202505():
    rig, documents = rig_of(jericho("202505")), jericho("202505")
    spec_of(documents, "f")["classes"][0]["ecn"] = {"min": "100k", "max": "200k"}
    rig.update_topology(documents)
    rig.converge()
    condition = rig.planner.switch_status("leaf-0-0")
    assert condition.reason == "NeedsReload"
    assert "can have only its green thresholds edited on 202505" in condition.message
