import pytest

from railwright.api.reasons import Reason
from railwright.configdb.config import Key
from railwright.configdb.vrfs import marked_vrfs
from railwright.planner.approval import Risk
from railwright.planner.rollout.partners import available_paths
from railwright.planner.static.compiled import Goal
from railwright.planner.static.reversal import Undo
from railwright.planner.status import health
from tests.compiler.vrf_lite.fabrics import (
    LEAF,
    SPINE,
    STORE,
    in_vrf,
    with_port_channels,
    with_vrfs,
)
from tests.fabrics import rendered, spec_of
from tests.planner.rig import Rig

RED, BOTH = {"red": 100}, {"red": 100, "blue": 200}
ROUTING = ("VRF", "VLAN_SUB", "BGP_", "STATIC_ROUTE", "ROUTE_", "AS_PATH_SET")


def fabric(vlans, **settings):
    return with_vrfs(vlans, **{"services": [STORE], **settings})


def started(vlans, how="render", **settings):
    rig = Rig(fabric(vlans if how == "render" else {}, **settings))
    rig.converge()
    change(rig, fabric(vlans, **settings))
    rig.sent.clear()
    return rig


def change(rig, documents):
    rig.update_topology(documents)
    return rig.converge()


def routing(configs):
    return {n: {t: c[t] for t in c if t.startswith(ROUTING)} for n, c in configs.items()}


def has(rig, documents):
    return routing(rig.configs) == routing(rendered(documents))


def condition(rig, switch=SPINE):
    return health.of_switch(rig.planner.context(switch))


@pytest.mark.parametrize("version", ["202505", "202605"])
def test_adding_a_tenant_interrupts_nothing_and_needs_no_approval(version):
    rig = started(RED, version=version)
    assert {stage for _, stage in change(rig, fabric(BOTH, version=version))} == {"vrfs"}
    assert has(rig, fabric(BOTH, version=version))
    assert not any(sent.interrupts or sent.disruptive or sent.caution for sent in rig.sent)
    assert all(before is None for sent in rig.sent for before, _ in sent.steps.values())
    assert rig.converge() == []


@pytest.mark.parametrize("how", ["render", "rollout"])
def test_removing_a_tenant_needs_approval_and_nothing_brings_it_back(how):
    rig = started(BOTH, how)
    assert change(rig, fabric(RED)) == []
    assert condition(rig).reason == Reason.UNUSED_VRF
    assert "no valid Tenant has VrfBlue" in condition(rig).message
    rig.accept(Risk.DISRUPTION)
    assert {stage for _, stage in rig.converge()} == {"vrfs"}
    assert has(rig, fabric(RED))
    assert not any(sent.interrupts for sent in rig.sent)


def test_a_removal_that_waits_for_approval_holds_up_no_new_tenant():
    rig = started(RED)
    change(rig, fabric({"blue": 200}))
    assert has(rig, fabric(BOTH))


@pytest.mark.parametrize("version", ["202505", "202605"])
def test_two_tenants_swap_tags_with_no_edit_that_sonic_would_ignore(version):
    rig = started(BOTH, version=version)
    swapped = fabric({"red": 200, "blue": 100}, version=version)
    assert change(rig, swapped) == []
    assert "would interrupt" in condition(rig).message
    rig.accept(Risk.DISRUPTION)
    rig.converge()
    assert has(rig, swapped)
    on_leaf = [sent for sent in rig.sent if sent.switch == LEAF]
    assert all(None in step for sent in on_leaf for step in sent.steps.values())
    sessions, interfaces = on_leaf[0].tables, on_leaf[1].tables
    assert (sessions, interfaces) == ({"BGP_NEIGHBOR", "BGP_NEIGHBOR_AF"}, {"VLAN_SUB_INTERFACE"})


def test_a_new_tenant_takes_the_tag_of_one_that_has_gone():
    rig = started(RED)
    rig.accept(Risk.DISRUPTION)
    change(rig, fabric({"blue": 100}))
    assert has(rig, fabric({"blue": 100}))


def test_a_new_as_number_replaces_each_vrfs_instance():
    rig, documents = started(RED), fabric(RED)
    spec_of(documents, LEAF)["asn"] = 64999
    rig.accept(Risk.DISRUPTION)
    change(rig, documents)
    assert has(rig, documents)
    instance = Key("BGP_GLOBALS", "VrfRed")
    assert all(None in sent.steps[instance] for sent in rig.sent if instance in sent.edits)


def test_a_link_loses_its_sub_interfaces_before_it_joins_a_port_channel_and_can_leave_again():
    rig = started(RED)
    rig.accept(Risk.DISRUPTION)
    change(rig, with_port_channels(fabric(RED)))
    assert has(rig, with_port_channels(fabric(RED)))
    joining = [sent.before for sent in rig.sent if "PORTCHANNEL_MEMBER" in sent.tables]
    assert {name[:3] for config in joining for name in config.get("VLAN_SUB_INTERFACE", ())} <= {
        "Po1"
    }
    assert len(joining) == len(rig.twins)
    change(rig, fabric(RED))
    assert has(rig, fabric(RED))
    assert "PORTCHANNEL" not in rig.configs[LEAF]


def test_a_widened_service_has_a_route_at_every_step():
    rig = started(RED)
    change(rig, fabric(RED, services=[STORE | {"prefixes": ["10.8.0.0/15"]}]))
    steps = [sent.edits for sent in rig.sent if (sent.switch, sent.stage) == (LEAF, "vrfs")]
    assert [[(key.name, entry is None) for key, entry in edits.items()] for edits in steps] == [
        [("VrfRed|10.8.0.0/15", False)],
        [("VrfRed|10.9.0.0/16", True)],
    ]


def test_drift_is_repaired():
    rig = started(RED)
    rig.twins[SPINE].load("BGP_NEIGHBOR_AF", "VrfRed|10.64.0.0|ipv4_unicast", None)
    assert rig.converge() == [(SPINE, "vrfs")]
    assert has(rig, fabric(RED))


@pytest.mark.parametrize("after", [BOTH, {"blue": 100}, {"red": 300}], ids=str)
def test_a_change_is_undone(after):
    rig = started(RED)
    rig.accept(Risk.DISRUPTION)
    change(rig, fabric(after))
    steps = {name: {} for name in rig.twins}
    for sent in rig.sent:
        for key, step in sent.steps.items():
            steps[sent.switch][key] = steps[sent.switch].get(key, step)[0], step[1]
    rig.restart(goal=Goal(undo=Undo("r", steps)))
    rig.accept(Risk.DISRUPTION)
    rig.converge()
    assert has(rig, fabric(RED))


def test_unmanage_removes_every_vrf_that_a_rollout_added():
    rig = started(BOTH, "rollout")
    rig.unmanage()
    rig.accept(Risk.DISRUPTION)
    rig.converge()
    assert has(rig, fabric({}))


def test_an_external_underlay_inherits_the_vrfs():
    rig = started(BOTH, "rollout")
    rig.accept(Risk.DISRUPTION)
    change(rig, fabric(BOTH, underlay="External"))
    assert has(rig, fabric(BOTH))


def test_templates_keep_their_own_entries_in_the_same_tables():
    template = "{VRF: {VrfSite: {}}, STATIC_ROUTE: {'VrfRed|10.7.0.0/24': {blackhole: 'true'}}}"
    rig = started(RED, "rollout", overlays=[{"name": "site", "template": template}])
    assert rig.configs[LEAF]["VRF"].keys() == {"VrfRed", "VrfSite"}
    rig = started(RED, "rollout")
    change(rig, fabric(RED, overlays=[{"name": "site", "template": template}]))
    assert "VrfRed|10.7.0.0/24" in rig.configs[LEAF]["STATIC_ROUTE"]
    assert {stage for _, stage in change(rig, fabric(RED))} == {"overlays"}
    assert has(rig, fabric(RED))


def test_a_vrf_that_the_site_also_uses_is_left_to_it():
    rig = started(RED, "rollout")
    rig.twins[LEAF].load("INTERFACE", "Ethernet64", {"vrf_name": "VrfRed"})
    rig.accept(Risk.DISRUPTION)
    change(rig, fabric({}))
    assert {name.partition("|")[0] for name in in_vrf(rig.configs[LEAF], "VrfRed")} == {
        *("VRF", "INTERFACE", "BGP_GLOBALS", "BGP_GLOBALS_AF", "ROUTE_REDISTRIBUTE")
    }
    assert marked_vrfs(rig.configs[LEAF]) == set()


def test_a_tenant_that_clashes_with_the_site_holds_up_no_other():
    rig = started({})
    rig.twins[SPINE].load("VLAN_SUB_INTERFACE", "Ethernet0.100", {"admin_status": "up"})
    rig.read(SPINE)
    change(rig, fabric(BOTH))
    assert marked_vrfs(rig.configs[SPINE]) == {"VrfBlue"}
    assert "Ethernet0.100 is the site's own, and has VrfRed's tag" in condition(rig).message


def drained(config):
    return {vrf for vrf, router in config["BGP_GLOBALS"].items() if "graceful_shutdown" in router}


def in_maintenance(documents):
    spec_of(documents, SPINE)["state"] = "Maintenance"
    return documents


@pytest.mark.parametrize("how", ["render", "rollout"])
def test_a_drain_covers_every_vrf_even_one_added_before_it_is_lifted(how):
    rig = started(RED, how)
    change(rig, in_maintenance(fabric(RED)))
    assert drained(rig.configs[SPINE]) == {"default", "VrfRed"}
    change(rig, fabric(BOTH))
    first = next(sent for sent in rig.sent if sent.stage == "undrain")
    assert drained(first.before) == {"default", "VrfRed", "VrfBlue"}
    assert has(rig, fabric(BOTH))


def test_a_vrf_that_the_site_had_drained_stays_so():
    rig = started(RED)
    rig.twins[SPINE].load("VRF", "VrfSite", {})
    rig.twins[SPINE].load("BGP_GLOBALS", "VrfSite", {"local_asn": "1", "graceful_shutdown": "true"})
    rig.read(SPINE)
    change(rig, in_maintenance(fabric(RED)))
    assert drained(rig.configs[SPINE]) == {"default", "VrfRed", "VrfSite"}
    change(rig, fabric(RED))
    assert drained(rig.configs[SPINE]) == {"VrfSite"}


@pytest.mark.parametrize("underlay", ["Managed", "External"])
def test_a_drain_leaves_alone_a_vrf_that_is_no_tenants(underlay):
    rig = started(RED)
    rig.twins[SPINE].load("VRF", "VrfSite", {})
    rig.twins[SPINE].load("BGP_GLOBALS", "VrfSite", {"local_asn": "1"})
    if underlay == "External":
        rig.twins[SPINE].load("AS_PATH_SET", "RW_VRF_VrfRed", None)
    rig.read(SPINE)
    change(rig, in_maintenance(fabric(RED, underlay=underlay)))
    assert drained(rig.configs[SPINE]) == {"default", "VrfRed"}
    assert condition(rig).reason == Reason.MAINTENANCE
    change(rig, fabric(RED, underlay=underlay))
    assert drained(rig.configs[SPINE]) == set()


def test_a_drain_by_hand_that_misses_a_vrf_is_named():
    rig = started(RED)
    router = rig.configs[SPINE]["BGP_GLOBALS"]["default"] | {"graceful_shutdown": "true"}
    assert available_paths(rig.planner.views[SPINE])
    rig.twins[SPINE].load("BGP_GLOBALS", "default", router)
    rig.read(SPINE)
    assert not available_paths(rig.planner.views[SPINE])
    assert change(rig, in_maintenance(fabric(RED))) == []
    assert "drained by hand, but not in BGP_GLOBALS|VrfRed" in condition(rig).message
