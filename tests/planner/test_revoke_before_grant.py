from functools import partial

import pytest

from railwright.planner.approval import Risk
from railwright.planner.model import Record, Unknown
from railwright.planner.planner import Planner
from railwright.planner.ports.records import to_record
from railwright.topology.addresses import subnet
from railwright.topology.cabling import PortId
from tests.fabrics import FIXED_RULES, claim, clos, isolation_rules, spec_of
from tests.planner.rig import Rig
from tests.planner.simulation import release_if_ready, set_ops

LEAF, OTHER = "leaf-0-0", "leaf-1-0"
DROP = (None, "10.128.0.0/9")


def one_rail(**options):
    return clos(rails=1, spines=0, **options)


def running(documents=None, **options):
    """Red runs on n0, which is on leaf-0-0, and on n3, which is on leaf-1-0."""
    rig = Rig(documents or one_rail(), **options)
    rig.claim("a", "red", [0, 3])
    rig.converge()
    assert rig.reason("a") == "Isolated"
    return rig


def restart(rig, **outcome):
    old = rig.planner
    rig.planner = Planner(rig.topology, operator=old.operator, first_token=500)
    for key, record in old.allocator.references.records.items():
        rig.planner.set_record(key, record)
    rig.planner.set_claims(old.allocator.claims)
    rig.read_all(**outcome)


def test_a_shrinking_job_gets_its_new_rule_before_it_loses_the_old():
    rig = Rig(one_rail())
    rig.claim("a", "red", [0, 1])
    rig.converge()
    rig.claim("a", "red", [0])
    rig.converge()
    added, removed = ([op.op for op in change.patch[1:]] for change in rig.sent[-2:])
    assert (added, removed) == (["add"], ["remove"])
    assert rig.rules("leaf-0-0") == {DROP, ("Ethernet0", "10.128.0.0/31")}


def test_a_port_is_granted_only_once_the_old_rule_has_left_state_db():
    rig = running()
    rig.twins["leaf-1-0"].auto_program = False
    rig.planner.set_claims({"a": None})
    rig.claim("b", "blue", [0])
    assert rig.converge() == [("leaf-0-0", "permits"), ("leaf-1-0", "permits")]
    assert (
        release_if_ready(rig.planner, "b").message
        == "leaf-0-0 Ethernet0 (n0 nic0): still in the rules of red on leaf-1-0"
    )
    rig.twins["leaf-1-0"].catch_up()
    assert rig.converge() == [("leaf-0-0", "permits")]
    assert rig.reason("b") == "Isolated"


def test_a_rule_known_only_from_state_db_holds_every_new_grant():
    rig = running()
    rig.twins["leaf-1-0"].auto_program = False
    rig.planner.set_claims({"a": None})
    rig.converge()
    restart(rig)
    rig.claim("b", "blue", [1])
    assert (rig.converge(), rig.reason("b")) == ([], "Handover")


def test_a_job_is_not_released_on_config_db_alone():
    rig = Rig(one_rail(), twin={"auto_program": False})
    rig.claim("a", "red", [0], "bulk")
    assert rig.converge() == [("leaf-0-0", "permits")]
    assert rig.reason("a") == "Programming"


def test_a_full_asic_is_named():
    rig = Rig(one_rail(), twin={"acl_capacity": FIXED_RULES + 2})
    rig.claim("a", "red", [0, 2])
    rig.converge()
    assert "is Pending creation; the ASIC may be full" in release_if_ready(rig.planner, "a").message


def test_a_running_job_stays_ready_while_its_tenant_starts_another():
    rig = running()
    rig.claim("second", "red", [1])
    assert (rig.reason("a"), rig.reason("second")) == ("Isolated", "Programming")


def test_the_holder_of_a_port_keeps_it_against_an_older_claim():
    rig = Rig(one_rail())
    rig.claim("older", "blue", [5])
    rig.claim("holder", "red", [0])
    rig.converge()
    older = rig.planner.allocator.claims["older"]
    rig.planner.set_claims(
        {"older": type(older)("blue", older.ports | {PortId("leaf-0-0", "Ethernet0")})}
    )
    assert rig.converge() == []
    assert (rig.reason("holder"), rig.reason("older")) == ("Isolated", "PortConflict")
    assert "also claimed by holder" in release_if_ready(rig.planner, "older").message


def test_without_records_one_unread_switch_holds_every_grant():
    rig = Rig(one_rail())
    rig.unreachable = {"leaf-1-0"}
    rig.claim("a", "red", [0])
    assert (rig.converge(), rig.reason("a")) == ([], "SwitchUnread")
    fenced = one_rail()
    spec_of(fenced, "leaf-1-0")["state"] = "Fenced"
    rig.update_topology(fenced)
    assert (rig.converge(), rig.reason("a")) == ([("leaf-0-0", "permits")], "Isolated")


def test_with_records_an_unread_switch_holds_only_the_recorded_ports():
    rig = running(operator=True)
    rig.planner.set_claims({"a": None})
    rig.unreachable = {"leaf-1-0"}
    restart(rig)
    rig.planner.observe(OTHER, Unknown("no route", rig.kept[OTHER][1]))
    rig.claim("heir", "blue", [0])
    rig.claim("bystander", "green", [1])
    rig.converge()
    assert (rig.reason("heir"), rig.reason("bystander")) == ("SwitchUnread", "Isolated")
    assert "leaf-1-0 may still hold rules of red" in release_if_ready(rig.planner, "heir").message
    assert len(to_record("a", rig.planner.allocator).ports) == 2
    rig.unreachable = set()
    rig.converge()
    assert (rig.reason("heir"), to_record("a", rig.planner.allocator)) == ("Isolated", None)


def revive(rig, leaf, older):
    """As when the leaf boots into a configuration that it once saved."""
    for name in isolation_rules(rig.twins[leaf].config).keys() | older.keys():
        rig.twins[leaf].load("ACL_RULE", name, older.get(name))
    rig.read_all()


def submit(rig, key, owner, nodes):
    """A job whose pods all wait at the gate."""
    rig.planner.set_unstarted(key, claim(rig.topology, owner, nodes).ports)
    rig.claim(key, owner, nodes)


def test_of_two_claims_made_in_one_second_the_one_whose_pod_runs_gets_the_port():
    rig = Rig(one_rail(), operator=True)
    runs, waits = (claim(rig.topology, owner, [0]) for owner in ("red", "blue"))
    rig.planner.set_unstarted("a", waits.ports)
    rig.planner.set_claims({"a": waits, "b": runs})
    rig.converge()
    assert (rig.reason("a"), rig.reason("b")) == ("PortConflict", "Isolated")


@pytest.mark.parametrize("has_started", [False, True])
def test_a_revived_rule_passes_revoke_before_grant_only_for_a_pod_that_may_be_running(has_started):
    rig = running(operator=True)
    older = isolation_rules(rig.twins["leaf-1-0"].config)
    rig.planner.set_claims({"a": None})
    rig.claim("b", "blue", [1, 3])
    rig.converge()
    rig.planner.set_claims({"b": None})
    revive(rig, "leaf-1-0", older)
    (rig.claim if has_started else partial(submit, rig))("c", "red", [2, 3])
    rig.planner.set_record("c", to_record("c", rig.planner.allocator))
    added = [entry["DST_IP"] for entry in rig.planner.next_change(LEAF).edits.values() if entry]
    n3 = rig.topology.hosts[PortId("leaf-1-0", "Ethernet0")].subnets[0]
    assert any(subnet(prefix).overlaps(n3) for prefix in added) == has_started
    rig.converge()
    assert rig.reason("c") == "Isolated"


def test_a_revived_rule_takes_no_port_from_a_pod_that_started_before_its_job_was_ready():
    rig = running(operator=True)
    older = isolation_rules(rig.twins["leaf-1-0"].config)
    rig.planner.set_claims({"a": None})
    rig.claim("b", "blue", [1, 3])
    rig.converge()
    submit(rig, "rival", "red", [3])
    revive(rig, "leaf-1-0", older)
    rig.converge()
    assert (rig.reason("b"), rig.reason("rival")) == ("Isolated", "PortConflict")


def test_two_owners_whose_revived_rules_block_each_other_are_both_served():
    rig = Rig(one_rail(), operator=True)
    older = {}
    for leaf, owner in (("leaf-0-0", "red"), ("leaf-1-0", "blue")):
        rig.claim("earlier", owner, [0, 1, 3, 4])
        rig.converge()
        older[leaf] = isolation_rules(rig.twins[leaf].config)
        rig.planner.set_claims({"earlier": None})
        rig.converge()
    for leaf, rules in older.items():
        revive(rig, leaf, rules)
    submit(rig, "a", "red", [0, 3])
    submit(rig, "b", "blue", [1, 4])
    rig.converge()
    assert (rig.reason("a"), rig.reason("b")) == ("Isolated", "Isolated")


def test_nothing_is_written_for_a_port_until_it_is_recorded():
    rig = running(operator=True)
    rig.claim("b", "blue", [1])
    assert (rig.planner.next_change(LEAF), rig.reason("b")) == (None, "Recording")
    assert rig.planner.set_record(
        "b", Record("blue", frozenset({PortId("leaf-0-0", "Ethernet4")}))
    ) == {LEAF}
    assert rig.planner.next_change(LEAF).stage == "permits"


@pytest.mark.parametrize("operator", [False, True])
def test_a_clean_restart_writes_nothing_and_a_takeover_only_rotates_the_tokens(operator):
    rig = running(operator=operator)
    restart(rig)
    assert (rig.converge(), rig.reason("a")) == ([], "Isolated")
    restart(rig, in_flight=True)
    assert rig.reason("a") != "Isolated"
    assert rig.converge() == [("leaf-0-0", "fence"), ("leaf-1-0", "fence")]
    assert rig.reason("a") == "Isolated"


def test_a_set_that_timed_out_is_refused_when_it_lands():
    rig = Rig(one_rail())
    rig.read_all()
    rig.claim("a", "red", [0])
    late = rig.planner.begin(LEAF)
    rig.read(LEAF, in_flight=True, error="no answer")
    rig.planner.set_claims({"a": None})
    rig.claim("b", "blue", [0])
    assert rig.reason("b") == "Handover"
    rig.planner.retry(LEAF)
    assert rig.converge() == [("leaf-0-0", "fence"), ("leaf-0-0", "permits")]
    before = rig.twins["leaf-0-0"].config
    with pytest.raises(Exception, match="Invalid entry"):
        rig.twins["leaf-0-0"].set(set_ops(late))
    assert rig.twins["leaf-0-0"].config == before


def test_a_revocation_that_was_written_but_not_saved_does_not_free_the_port():
    rig = Rig(one_rail())
    rig.claim("a", "red", [0])
    rig.converge()
    rig.planner.set_claims({"a": None})
    rig.claim("b", "blue", [0])
    twin = rig.twins["leaf-0-0"]
    twin.submit(set_ops(rig.planner.begin(LEAF)), fail_after=9)
    while twin.step():
        pass
    rig.read(LEAF, error="failed after the last move")
    assert (rig.rules("leaf-0-0"), rig.reason("b")) == ({DROP}, "Handover")
    assert rig.converge() == [("leaf-0-0", "fence"), ("leaf-0-0", "permits")]


def test_on_first_installation_permits_are_active_before_any_drop():
    rig = Rig(one_rail())
    for twin in rig.twins.values():
        for table in ("ACL_RULE", "ACL_TABLE", "ACL_TABLE_TYPE"):
            for key in list(twin.config[table]):
                twin.load(table, key, None)
    rig.claim("a", "red", [0, 3])
    stages = [stage for switch, stage in rig.converge() if switch == "leaf-0-0"]
    assert (stages, rig.reason("a")) == (["bind", "guards", "permits", "enforce"], "Isolated")


def test_first_deny_rules_wait_for_a_job_that_they_would_cut_but_lost_drops_return_at_once():
    tight = one_rail(isolation={"ruleBudget": FIXED_RULES + 2, "reservePercent": 0})
    for was_enforcing, expected in ((False, set()), (True, {DROP})):
        rig = Rig(tight)
        if was_enforcing:
            rig.read_all()
        twin = rig.twins["leaf-0-0"]
        for name in [name for name in twin.config["ACL_RULE"] if "|RW_DROP_" in name]:
            twin.load("ACL_RULE", name, None)
        rig.claim("too scattered", "red", [0, 2])
        rig.converge()
        assert rig.rules("leaf-0-0") == expected


@pytest.mark.parametrize(
    "tampering",
    [
        {"DST_IP": "10.128.0.0/9"},
        {"IN_PORTS": "Ethernet0,Ethernet4"},
        {"PRIORITY": "5"},
        {"DST_IP": "x"},
    ],
)
def test_a_tampered_rule_is_replaced_under_a_new_name_and_never_edited(tampering):
    rig = running()
    twin, wanted = rig.twins["leaf-0-0"], rig.rules("leaf-0-0")
    name, rule = next((n, r) for n, r in twin.config["ACL_RULE"].items() if "IN_PORTS" in r)
    twin.load("ACL_RULE", name, rule | tampering)
    if tampering == {"DST_IP": "x"}:
        # The GCU refuses every patch then, even one that removes it.
        assert (rig.converge(), rig.reason("a")) == ([], "IsolationBroken")
        assert "--allow-repair" in release_if_ready(rig.planner, "a").message
        rig.accept(Risk.REPAIR)
        assert rig.converge() == [("leaf-0-0", "repair"), ("leaf-0-0", "permits")]
        assert name not in rig.sent[-1].before["ACL_RULE"]
    else:
        assert rig.converge() == [("leaf-0-0", "permits")] * 2
        assert name not in twin.config["ACL_RULE"]
    assert (rig.rules("leaf-0-0"), rig.reason("a")) == (wanted, "Isolated")


def test_a_stray_permit_is_removed_and_meanwhile_no_job_counts_as_isolated():
    rig = running()
    wanted = rig.rules("leaf-1-0")
    rig.twins["leaf-1-0"].load(
        "ACL_RULE", "RW_ISOLATE|OPEN", {"PRIORITY": "999", "PACKET_ACTION": "FORWARD"}
    )
    rig.read_all()
    assert rig.reason("a") == "Handover"
    assert rig.converge() == [("leaf-1-0", "permits")]
    assert (rig.rules("leaf-1-0"), rig.reason("a")) == (wanted, "Isolated")


def test_a_port_whose_address_is_not_on_the_switch_is_refused_by_name():
    rig = Rig(one_rail(underlay="Managed"))
    swapped = one_rail(underlay="External")
    first, second = spec_of(swapped, "leaf-0-0")["ports"][:2]
    first["addresses"], second["addresses"] = second["addresses"], first["addresses"]
    rig.update_topology(swapped)
    rig.read_all()
    rig.claim("a", "red", [0])
    assert rig.converge() == []
    assert (
        "the switch does not route 10.128.0.2/31 on it"
        in release_if_ready(rig.planner, "a").message
    )


@pytest.mark.parametrize("mistake", ["renumbered", "removed"])
def test_a_mistaken_edit_of_a_port_in_use_cuts_no_job(mistake):
    rig = running(operator=True)
    before = {name: rig.rules(name) for name in rig.twins}
    documents = one_rail()
    ports = spec_of(documents, "leaf-0-0")["ports"]
    ports[0]["addresses"] = ["10.129.0.0/31"]
    if mistake == "removed":
        del ports[0]
    rig.update_topology(documents)
    rig.converge()
    assert all(rules <= rig.rules(name) for name, rules in before.items())
    assert (rig.reason("a"), rig.flaps) == ("PortUnusable", [])
    assert "Ethernet0" in rig.twins["leaf-0-0"].config["ACL_TABLE"]["RW_ISOLATE"]["ports"]


@pytest.mark.parametrize(
    ("policy", "reason"), [({"mode": "Observe"}, "Observing"), ({"suspend": True}, "Suspended")]
)
@pytest.mark.parametrize("operator", [False, True])
def test_a_fabric_that_allows_no_writes_gets_none(policy, reason, operator):
    rig = Rig(one_rail(**policy), operator=operator)
    rig.claim("a", "red", [0], "bulk")
    assert (rig.converge(), rig.reason("a")) == ([], reason)


def test_a_switch_that_is_only_observed_is_left_alone_and_still_holds_its_ports():
    rig = running()
    documents = one_rail()
    spec_of(documents, "leaf-1-0")["mode"] = "Observe"
    rig.update_topology(documents)
    rig.planner.set_claims({"a": None})
    rig.claim("b", "blue", [0])
    assert (rig.converge(), rig.reason("b")) == ([("leaf-0-0", "permits")], "Handover")


def test_a_job_is_not_released_while_its_tenant_may_be_running_on_an_unread_leaf():
    rig = running(operator=True)
    rig.planner.set_record("past", Record("blue", frozenset({PortId("leaf-1-0", "Ethernet0")})))
    rig.unreachable = {"leaf-1-0"}
    restart(rig)
    rig.claim("second", "red", [1])
    rig.converge()
    assert release_if_ready(rig.planner, "second").message == "leaf-1-0: it has not been read yet"
