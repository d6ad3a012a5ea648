"""What someone else changes on a switch."""

import pytest

from railwright.planner.approval import Risk
from tests.fabrics import clos, isolation_rules, spec_of
from tests.planner.rig import Rig

LEAF = "leaf-0-0"


def running(**settings):
    rig = Rig(clos(rails=1, **settings), operator=True)
    rig.claim("a", "red", [0, 3])
    rig.converge()
    return rig, rig.twins["leaf-0-0"]


def change_a_weight(twin):
    twin.load("SCHEDULER", "RW_Q3", {"type": "DWRR", "weight": "7"})


def remove_the_drop(twin):
    for name in [name for name in twin.config["ACL_RULE"] if name.startswith("RW_ISOLATE|RW_DROP")]:
        twin.load("ACL_RULE", name, None)


def unbind_a_port(twin):
    table = twin.config["ACL_TABLE"]["RW_ISOLATE"]
    twin.load("ACL_TABLE", "RW_ISOLATE", table | {"ports": table["ports"][1:]})


def remove_the_table(twin):
    twin.load("ACL_TABLE", "RW_ISOLATE", None)


def move_the_table(twin):
    twin.load(
        "ACL_TABLE", "RW_ISOLATE", twin.config["ACL_TABLE"]["RW_ISOLATE"] | {"stage": "egress"}
    )


def add_a_permit(twin):
    rule = {"PRIORITY": "2000", "PACKET_ACTION": "FORWARD", "DST_IP": "10.128.0.0/9"}
    twin.load("ACL_RULE", "RW_ISOLATE|DEBUG", rule)


def widen_a_permit(twin):
    name, rule = next((n, r) for n, r in twin.config["ACL_RULE"].items() if "_red_" in n)
    twin.load("ACL_RULE", name, rule | {"DST_IP": "10.128.0.0/9"})


def test_it_is_repaired_and_the_cause_names_the_entry():
    rig, twin = running()
    converged = twin.config
    change_a_weight(twin)
    assert (rig.converge(), twin.config) == ([("leaf-0-0", "qos")], converged)
    assert rig.sent[-1].why.message == "repairing SCHEDULER|RW_Q3, which someone changed"


@pytest.mark.parametrize("restarted", [False, True])
def test_under_report_it_is_left_until_someone_approves(restarted):
    rig, twin = running(drift="Report")
    converged = twin.config
    change_a_weight(twin)
    if restarted:
        rig.restart(operator=True)
    assert rig.converge() == []
    condition = rig.planner.switch_status(LEAF)
    assert condition.reason == "Drifted"
    assert condition.message.startswith("someone changed SCHEDULER|RW_Q3; to repair it")
    rig.batches.approve(rig.batches.proposal(""))
    rig.converge()
    assert twin.config == converged


def test_under_report_a_change_to_the_resources_still_goes_ahead():
    rig, twin = running(drift="Report")
    documents = clos(rails=1, drift="Report")
    spec_of(documents, "f")["classes"][0]["weight"] = 60
    rig.update_topology(documents)
    rig.converge()
    assert twin.config["SCHEDULER"]["RW_Q3"]["weight"] == "60"


def test_a_repair_that_would_take_a_port_down_is_only_reported():
    rig, twin = running()
    twin.load("QUEUE", "Ethernet0|3", {"scheduler": "RW_DEFAULT"})
    assert (rig.converge(), rig.planner.switch_status(LEAF).reason) == ([], "Drifted")


@pytest.mark.parametrize("breach", [remove_the_drop, unbind_a_port, add_a_permit, widen_a_permit])
@pytest.mark.parametrize(("policy", "restarted"), [("Repair", False), ("Report", True)])
def test_broken_isolation_is_urgent_and_repaired_first_under_any_policy(breach, policy, restarted):
    rig, twin = running(drift=policy)
    breach(twin)
    change_a_weight(twin)
    if restarted:
        rig.restart(operator=True)
    rig.read_all()
    assert twin.send("Ethernet0", "10.128.0.3")
    condition = rig.planner.switch_status(LEAF)
    assert (condition.reason, condition.message[:6]) == ("IsolationBroken", "URGENT")
    rig.claim("b", "blue", [1, 2])
    # A permit that a job relies on is replaced before it is removed.
    for _ in range(2 if breach is widen_a_permit else 1):
        start = len(rig.sent)
        rig.round()
        assert (rig.sent[start].switch, rig.sent[start].why.reason) == (LEAF, "IsolationBroken")
        assert twin.send("Ethernet0", "10.128.0.7")
    assert not twin.send("Ethernet0", "10.128.0.3")
    rig.converge()
    assert (rig.reason("a"), rig.reason("b")) == ("Isolated", "Isolated")


@pytest.mark.parametrize(
    ("priority", "stage", "said"),
    [("2000", "guards", "the guard against protocol 4 in IPv4"), ("20", "enforce", "0.0.0.0/0")],
)
def test_a_guard_or_the_default_deny_that_goes_is_a_breach(priority, stage, said):
    rig, twin = running(drift="Report")
    whole = twin.config
    for name, rule in whole["ACL_RULE"].items():
        if rule["PRIORITY"] == priority:
            twin.load("ACL_RULE", name, None)
    rig.restart(operator=True)
    rig.read_all()
    condition = rig.planner.switch_status(LEAF)
    assert (condition.reason, said in condition.message) == ("IsolationBroken", True)
    assert (rig.converge(), twin.config) == ([("leaf-0-0", stage)], whole)


def test_a_switch_that_boots_an_old_configuration_gets_its_rules_back():
    rig, twin = running()
    old = twin.saved
    rig.planner.set_claims({"a": None})
    rig.claim("b", "blue", [0, 3])
    rig.converge()
    rules = twin.config["ACL_RULE"]
    twin.saved = old
    twin.restart()
    rig.converge()
    assert (twin.config["ACL_RULE"], rig.reason("b")) == (rules, "Isolated")


@pytest.mark.parametrize("version", ["202505", "202605"])
@pytest.mark.parametrize(
    "gone",
    [
        [("ACL_TABLE", "RW_ISOLATE"), ("ACL_TABLE", "RW_ISOLATE6")],
        [("ACL_TABLE", "RW_ISOLATE"), ("ACL_TABLE_TYPE", "RW_V4_3")],
    ],
)
def test_rules_whose_tables_no_one_move_puts_back_are_repaired_with_approval(version, gone):
    rig, twin = running(version=version)
    whole = twin.config
    for table, name in gone:
        twin.load(table, name, None)
    takes_one_move = version == "202605" and gone[1][0] == "ACL_TABLE"
    assert bool(rig.converge()) == takes_one_move
    condition = rig.planner.switch_status(LEAF)
    assert condition.reason == ("Converged" if takes_one_move else "IsolationBroken")
    assert takes_one_move or "repaired over SSH" in condition.message
    rig.accept(Risk.REPAIR)
    rig.converge()
    assert rig.planner.switch_status(LEAF).reason == "Converged"
    assert twin.config["ACL_TABLE"] == whole["ACL_TABLE"]
    assert (twin.send("Ethernet0", "10.128.0.7"), twin.send("Ethernet0", "10.128.0.3")) == (
        True,
        False,
    )


@pytest.mark.parametrize("breach", [remove_the_table, move_the_table])
@pytest.mark.parametrize("restarted", [False, True])
def test_rules_that_went_with_their_table_are_written_again(breach, restarted):
    rig, twin = running()
    assert rig.reason("a") == "Isolated"
    breach(twin)
    rig.read_all()
    rig.round()
    assert rig.sent[-1].stage == "bind"
    assert not any(name.startswith("RW_ISOLATE|") for name in twin.programmed()["ACL_RULE"])
    if restarted:
        rig.restart(operator=True)
        rig.read_all()
    assert rig.planner.switch_status(LEAF).reason == "IsolationBroken"

    def check(twin):
        assert twin.send("Ethernet0", "10.128.0.7"), "the running job was cut"

    twin.on_move = check
    rig.converge()
    assert twin.programmed()["ACL_RULE"] == isolation_rules(twin.config)
    assert not twin.send("Ethernet0", "10.128.0.3")
    assert rig.planner.switch_status(LEAF).reason == "Converged"


def break_an_address(twin):
    name, rule = next((n, r) for n, r in twin.config["ACL_RULE"].items() if "_red_" in n)
    twin.load("ACL_RULE", name, rule | {"DST_IP": "x"})


@pytest.mark.parametrize("breach", [remove_the_table, break_an_address])
def test_a_new_writer_can_fence_a_switch_on_which_a_rule_of_ours_is_invalid(breach):
    rig, twin = running()
    breach(twin)
    rig.restart(operator=True)
    if breach is break_an_address:
        rig.accept(Risk.REPAIR)
    rig.read_all(in_flight=True)
    rig.converge()
    assert (rig.planner.switch_status(LEAF).reason, rig.reason("a")) == ("Converged", "Isolated")


def test_what_was_reported_stays_so_when_the_resources_change():
    rig, twin = running(drift="Report")
    change_a_weight(twin)
    rig.converge()
    rig.update_topology(clos(rails=1, drift="Report", isolation={"ruleBudget": 400}))
    assert (rig.converge(), rig.planner.switch_status(LEAF).reason) == ([], "Drifted")


def test_a_leaf_in_maintenance_is_repaired_while_it_has_jobs_and_then_only_reported():
    rig, twin = running()
    documents = clos(rails=1)
    spec_of(documents, "leaf-0-0")["state"] = "Maintenance"
    rig.update_topology(documents)
    remove_the_drop(twin)
    assert rig.converge() == [("leaf-0-0", "enforce")]
    rig.planner.set_claims({"a": None})
    rig.converge()
    remove_the_drop(twin)
    assert (rig.converge(), rig.planner.switch_status(LEAF).reason) == ([], "IsolationBroken")
