"""From Observe through Audit to Enforce on switches that someone else configured, and back."""

from random import Random

import pytest

from railwright.configdb.config import Key, edited
from railwright.configdb.facts import Facts
from railwright.planner.status import tuned
from tests.fabrics import (
    ADOPTED,
    FIXED_RULES,
    clos,
    isolation_rules,
    rendered,
    resource,
    spec_of,
    stock,
)
from tests.planner.rig import Rig
from tests.planner.simulation import release_if_ready
from tests.witness import pairs, passing

LEAF = "leaf-0-0"
RED, BLUE = [0, 3], [1, 2, 4]


def adopting(mode="Enforce", version="202605", **fabric):
    return clos(rails=1, version=version, mode=mode, **ADOPTED | fabric)


def with_jobs(documents, configs=None, **options):
    rig = Rig(documents, configs or stock(clos(rails=1)), **options)
    rig.claim("red/a", "red", RED, "brisk")
    rig.claim("blue/b", "blue", BLUE)
    return rig


def everything_passing(rig):
    return set().union(*(passing(twin, rig.topology) for twin in rig.twins.values()))


@pytest.mark.parametrize("version", ["202505", "202511", "202605"])
@pytest.mark.parametrize("operator", [False, True])
def test_no_move_of_adoption_or_unmanage_cuts_a_running_job(version, operator):
    rig = with_jobs(adopting("Audit", version), operator=operator, twin={"shuffle": Random(1)})
    originals, checked = rig.configs, []

    def check(twin):
        checked.append(twin.name)
        assert everything_passing(rig) >= pairs(RED, BLUE)

    for twin in rig.twins.values():
        twin.on_move = check
    rig.converge()
    assert everything_passing(rig) == pairs(range(6))
    rig.update_topology(adopting("Enforce", version, tuning="Always"))
    rig.converge()
    assert everything_passing(rig) == pairs(RED, BLUE)
    rig.unmanage()
    assert (rig.configs, rig.flaps) == (originals, [])
    assert len(checked) > 50


def test_observe_writes_nothing_and_says_whether_the_rules_would_fit():
    rig = with_jobs(adopting("Observe"))
    assert rig.converge() == []
    estimate = rig.planner.switch_status(LEAF).message
    enforcing = with_jobs(adopting())
    enforcing.converge()
    held = len(isolation_rules(enforcing.twins["leaf-0-0"].config))
    assert estimate.endswith(f"it would hold {held} rules, of 1,000 allowed")
    rig.update_topology(
        adopting("Observe", isolation={"ruleBudget": FIXED_RULES + 4, "reservePercent": 0})
    )
    assert (rig.reason("red/a"), rig.reason("blue/b")) == ("Observing", "RuleBudgetExceeded")


def test_one_switch_can_enforce_while_the_others_audit():
    documents = adopting("Audit")
    spec_of(documents, "leaf-0-0")["mode"] = "Enforce"
    rig = with_jobs(documents)
    rig.converge()
    assert not rig.twins["leaf-0-0"].send("Ethernet0", "10.128.0.9")
    assert rig.twins["leaf-1-0"].send("Ethernet0", "10.128.0.3")
    assert rig.reason("red/a") == "Auditing"
    assert "nothing is dropped on leaf-1-0" in release_if_ready(rig.planner, "red/a").message


def test_going_back_to_audit_lifts_the_deny_rules():
    rig = with_jobs(adopting())
    rig.converge()
    rig.update_topology(adopting("Audit"))
    rig.converge()
    assert everything_passing(rig) == pairs(range(6))
    assert rig.planner.switch_status(LEAF).reason == "Auditing"


def test_a_host_port_in_a_vlan_is_refused_by_name_and_no_drop_cuts_its_job():
    configs = stock(clos(rails=1))
    configs["leaf-0-0"] = edited(
        configs["leaf-0-0"],
        {
            Key("INTERFACE", "Ethernet0"): None,
            Key("INTERFACE", "Ethernet0|10.128.0.0/31"): None,
            Key("VLAN", "Vlan10"): {"vlanid": "10"},
            Key("VLAN_MEMBER", "Vlan10|Ethernet0"): {"tagging_mode": "untagged"},
        },
    )
    rig = with_jobs(adopting(), configs)
    rig.converge()
    condition = rig.planner.switch_status(LEAF)
    assert (condition.reason, rig.reason("red/a")) == ("PortUnusable", "PortUnusable")
    assert condition.message.startswith("Ethernet0: it is in Vlan10, which its Switch does not")
    assert everything_passing(rig) >= pairs(RED, BLUE)


@pytest.mark.parametrize(("version", "red"), [("202505", "2000000"), ("202605", "300000")])
def test_tuning_edits_the_switch_s_own_wred_profile_and_puts_it_back(version, red):
    rig = with_jobs(adopting(version=version, tuning="Always"))
    original = rig.twins["leaf-0-0"].config
    rig.converge()
    config = rig.twins["leaf-0-0"].config
    marks = config["WRED_PROFILE"]["AZURE_LOSSLESS"]
    assert (marks["green_max_threshold"], marks["red_max_threshold"]) == ("300000", red)
    assert (config["QUEUE"], rig.flaps) == (original["QUEUE"], [])
    rig.restart()
    rig.planner.set_claims({"red/a": None})
    rig.converge()
    assert rig.twins["leaf-0-0"].config["WRED_PROFILE"] == original["WRED_PROFILE"]


def test_classes_that_share_a_wred_profile_are_tuned_as_one():
    documents = adopting(tuning="Always")
    storage = {"name": "storage", "dscp": 32, "pfcPriority": 4, "lossless": True}
    spec_of(documents, "f")["classes"].append(storage)
    deep = {"class": "storage", "precedence": 9, "ecn": {"min": 500_000, "max": 900_000}}
    rig = with_jobs([*documents, resource("TrafficProfile", "deep", deep)])
    rig.claim("blue/b", "blue", BLUE, "deep")
    rig.converge()
    marks = rig.twins["leaf-0-0"].config["WRED_PROFILE"]["AZURE_LOSSLESS"]
    assert marks["green_max_threshold"] == "900000"
    assert tuned.of_tuning(rig.planner, "red/a").reason == "Outranked"


def test_the_release_that_the_switch_reports_overrides_the_declared_one():
    documents = adopting(version="202605", tuning="Always")
    rig = with_jobs(adopting(version="202505"))
    rig.facts["leaf-0-0"] = rig.facts["leaf-1-0"] = Facts("202505.1234-abc")
    rig.update_topology(documents)
    rig.converge()
    marks = rig.twins["leaf-0-0"].config["WRED_PROFILE"]["AZURE_LOSSLESS"]
    assert (marks["green_max_threshold"], marks["red_max_threshold"]) == ("300000", "2000000")
    assert rig.planner.switch_status(LEAF).reason == "LoginsOpen"


def test_a_switch_older_than_any_known_release_is_never_written():
    rig = with_jobs(adopting())
    rig.facts["leaf-0-0"] = Facts("20241110.3")
    assert "leaf-0-0" not in {switch for switch, _ in rig.converge()}
    condition = rig.planner.switch_status(LEAF)
    assert condition.reason == "UnsupportedVersion"
    assert condition.message.endswith("upgrade it to 202505 or later")


def test_the_switch_s_own_rule_capacity_lowers_the_budget():
    rig = Rig(clos(rails=1, isolation={"reservePercent": 0}))
    rig.facts["leaf-0-0"] = Facts(rule_capacity=FIXED_RULES + 2)
    rig.converge()
    rig.claim("red/a", "red", RED)
    assert rig.converge() == []
    assert (
        "leaf-0-0 would need 20 rules, and jobs may use 19"
        in release_if_ready(rig.planner, "red/a").message
    )


def test_unmanaging_one_switch_leaves_the_others_enforcing():
    rig = with_jobs(adopting())
    originals = rig.configs
    rig.converge()
    adopted = rig.configs
    rig.unmanage("leaf-0-0")
    assert rig.configs == adopted | {"leaf-0-0": originals["leaf-0-0"]}


def test_a_managed_static_configuration_goes_back_too_but_only_with_approval():
    rig = with_jobs(adopting(qos="Managed"), allow_disruption=True)
    originals = rig.configs
    rig.converge()
    assert rig.twins["leaf-0-0"].config["QUEUE"]["Ethernet0|3"]["wred_profile"] == "RW_Q3_400G"
    flaps = rig.flaps
    rig.unmanage()
    assert (rig.planner.switch_status(LEAF).reason, rig.flaps) == ("NeedsConsent", flaps)
    rig.unmanage(allow_disruption=True)
    assert rig.configs == originals


def test_what_an_engineer_changed_beside_our_fields_is_theirs_for_good():
    rig = with_jobs(adopting(tuning="Always"))
    twin = rig.twins["leaf-0-0"]
    wanted = twin.config["WRED_PROFILE"]["AZURE_LOSSLESS"]

    def engineer_sets(**fields):
        twin.load(
            "WRED_PROFILE", "AZURE_LOSSLESS", twin.config["WRED_PROFILE"]["AZURE_LOSSLESS"] | fields
        )
        return wanted | fields

    rig.converge()
    wanted = engineer_sets(ecn="ecn_green_yellow")
    rig.planner.set_claims({"red/a": None})
    rig.converge()
    wanted = engineer_sets(green_max_threshold="3000000")
    assert rig.converge() == []
    rig.unmanage()
    assert twin.config["WRED_PROFILE"]["AZURE_LOSSLESS"] == wanted


def test_unmanage_does_not_bring_up_a_port_that_an_engineer_shut():
    configs = rendered(clos(rails=1))
    port = configs["leaf-0-0"]["PORT"]["Ethernet0"]
    port["mtu"] = "1500"
    rig = Rig(adopting(underlay="Managed"), configs, allow_disruption=True)
    rig.converge()
    twin = rig.twins["leaf-0-0"]
    twin.load("PORT", "Ethernet0", port | {"mtu": "9100", "admin_status": "down"})
    rig.unmanage("leaf-0-0")
    assert twin.config["PORT"]["Ethernet0"] == port | {"admin_status": "down"}
    assert rig.planner.switch_status(LEAF).reason == "ProfilesKept"
