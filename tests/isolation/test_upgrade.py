"""From the tables of the last release to today's, live."""

import os
from collections import Counter
from random import Random

import pytest

from railwright.compiler.features import route_maps
from railwright.configdb.config import edited
from railwright.executor.ledger import Ledgers
from railwright.isolation.acl import steps
from railwright.operator.dashboard import diffs
from railwright.planner.approval import Approval, Risk
from railwright.planner.model import Ready, Record, SavedState
from railwright.planner.ports.records import to_record
from railwright.planner.rollout.batching import Batches
from railwright.planner.status import health
from railwright.planner.switches.to_save import to_save
from tests import released
from tests.configdb.oracle import RELEASES, verdicts
from tests.executor.lab import MemoryStateStore
from tests.fabrics import FIXED_RULES, isolation_rules, load, rendered, spec_of
from tests.planner.invariants import Broken, InvariantChecker
from tests.planner.rig import Rig
from tests.planner.samples import ALLOW, SERVICES, STORAGE
from tests.planner.simulation import Simulation, release_if_ready, set_ops
from tests.shared import needs_shared

LEAF = "leaf-0-0"
ENFORCING = [case for case in released.CASES if case != "audit"]
SEEDS = range(int(os.environ.get("RAILWRIGHT_SEEDS", "6")))
TUNNEL, GATEWAY = {"IP_PROTOCOL": 4}, "10.128.0.0"


def documents_of(case="ipv4", **isolation):
    documents = released.documents(case)
    spec_of(documents, "f")["isolation"] |= isolation
    return documents


def patchable(case):
    """202505 takes no Set until its route maps are repaired, which test_route_maps.py covers."""
    configs, topology = released.configs(case), load(documents_of(case)).topologies["f"]
    for name, config in configs.items() if "202505" in case else ():
        configs[name] = edited(config, route_maps.unbound(topology, name, config))
    return configs


def running(case="ipv4", *, twin=(), **isolation):
    documents = documents_of(case, **isolation)
    rig = Rig(documents, patchable(case), twin=twin, operator=True)
    rig.planner.set_claims(claims := load(documents).claims["f"])
    for key, claim in claims.items():
        rig.planner.mark_released(key, claim)
    return rig


def approve_all(rig):
    rig.batches.approve(rig.batches.proposal(""))
    return rig.converge()


def status(rig, switch=LEAF):
    return rig.planner.switch_status(switch)


def types(rig):
    tables = rig.configs[LEAF]["ACL_TABLE"].values()
    bound = {table["type"] for table in tables} - {"CTRLPLANE"}
    assert bound == rig.configs[LEAF]["ACL_TABLE_TYPE"].keys()
    return bound


def test_guards_go_in_at_once_and_the_default_deny_only_counts():
    rig = running()
    twin = rig.twins[LEAF]
    assert twin.send("Ethernet0", GATEWAY, header=TUNNEL)
    rig.read_all()
    while twin.send("Ethernet0", GATEWAY, header=TUNNEL):
        assert rig.round()
    assert [c.stage for c in rig.sent if c.switch == LEAF] == ["fence", "bind", "guards"]
    rig.converge()
    assert (types(rig), rig.flaps) == ({"RW_V4_3", "RW_V6_3"}, [])
    assert twin.send("Ethernet0", STORAGE[0])
    assert (status(rig).reason, status(rig, "spine-0").reason) == ("NoDefaultDeny", "LoginsOpen")
    assert "declare isolation.services" in status(rig).message
    rig.restart(operator=True)
    assert rig.converge() == []


def test_with_approval_only_the_declared_services_stay_and_a_canary_goes_first():
    rig = running(services=SERVICES)
    rig.converge()
    approve_all(rig)
    assert len(rig.opened[0]) == 1
    twin = rig.twins[LEAF]
    assert (twin.send("Ethernet0", STORAGE[0]), twin.send("Ethernet0", "192.0.3.9")) == (
        True,
        False,
    )
    assert {status(rig, name).reason for name in rig.twins} == {"Converged"}


@pytest.mark.parametrize("case", ENFORCING)
def test_no_status_alarms_while_it_goes_on(case):
    rig = running(case, services=SERVICES)
    rig.read_all()
    for switch in rig.topology.forwarding_switches:
        rig.kept[switch] = to_save(rig.planner, switch)
    reasons, read = set(), rig.read

    def reading(switch, **outcome):
        read(switch, **outcome)
        assert all(
            isinstance(release_if_ready(rig.planner, key), Ready)
            for key in rig.planner.allocator.claims
        )
        reasons.add(rig.planner.switch_status(switch).reason)

    rig.read = reading
    rig.converge()
    approve_all(rig)
    assert reasons <= {"Progressing", "NotEnforcing", "NoDefaultDeny", "LoginsOpen", "Converged"}


def test_an_audit_stays_one_and_enforcing_it_still_takes_approval_of_the_default_deny():
    rig = running("audit")
    twin = rig.twins[LEAF]
    twin.on_move = lambda _: twin.send("Ethernet0", "10.128.0.3") or pytest.fail("it dropped")
    rig.converge()
    assert (status(rig).reason, types(rig)) == ("Auditing", {"RW_V4_3", "RW_V6_3"})
    twin.on_move, documents = None, released.documents("audit")
    spec_of(documents, "f")["mode"] = "Enforce"
    rig.update_topology(documents)
    rig.converge()
    assert (twin.send("Ethernet0", "10.128.0.3"), twin.send("Ethernet0", STORAGE[0])) == (
        False,
        True,
    )
    assert (LEAF, "deny") in rig.batches.proposal("").features


@pytest.mark.parametrize("is_replaced", [False, True])
@pytest.mark.parametrize("was_upgraded", [False, True])
async def test_a_leaf_that_loses_all_its_acls_goes_on_counting(was_upgraded, is_replaced):
    rig, state_store, switch = running(), MemoryStateStore(), LEAF
    state_store.documents, twin = released.stored("ipv4"), rig.twins[LEAF]
    metadata = twin.config["DEVICE_METADATA"]["localhost"]
    rig.kept[switch] = await Ledgers(state_store).load(LEAF)
    if was_upgraded:
        twin.load("DEVICE_METADATA", "localhost", metadata | {"mac": "02:00:00:00:00:01"})
        rig.converge()
        await Ledgers(state_store).keep(LEAF, *rig.kept[switch])
        rig.kept[switch] = await Ledgers(state_store).load(LEAF)
    blank = {t: e for t, e in released.configs("ipv4")[LEAF].items() if not t.startswith("ACL_")}
    mac = {"mac": f"02:00:00:00:00:0{1 + is_replaced}"}
    twin.saved = blank | {"DEVICE_METADATA": {"localhost": metadata | mac}}
    twin.restart()
    rig.restart(operator=True)
    rig.converge()
    assert (status(rig).reason, twin.send("Ethernet0", STORAGE[0])) == ("NoDefaultDeny", True)


def test_the_default_deny_takes_the_place_of_the_count_where_there_is_no_room_for_both():
    rig = running()
    rig.converge()
    rig.update_topology(
        documents_of(ruleBudget=len(isolation_rules(rig.configs[LEAF])), reservePercent=0)
    )
    approve_all(rig)
    assert (status(rig).reason, rig.twins[LEAF].send("Ethernet0", STORAGE[0])) == (
        "Converged",
        False,
    )


@pytest.mark.parametrize("lost", ["its drops", "its table"])
def test_a_released_leaf_that_is_open_still_needs_approval_of_the_default_deny(lost):
    rig = running()
    twin = rig.twins[LEAF]
    if lost == "its table":
        twin.load("ACL_TABLE", "RW_ISOLATE", None)
    for name in [name for name in twin.config["ACL_RULE"] if "_DROP_" in name]:
        twin.load("ACL_RULE", name, None)
    rig.converge()
    assert (twin.send("Ethernet0", "10.128.0.3"), twin.send("Ethernet0", STORAGE[0])) == (
        False,
        True,
    )
    assert status(rig).reason == "NoDefaultDeny"


def test_a_leaf_that_boots_into_the_old_tables_needs_no_second_approval():
    rig = running(services=SERVICES)
    twin, old = rig.twins[LEAF], released.configs("ipv4")[LEAF]
    rig.converge()
    approve_all(rig)
    twin.saved = old
    twin.restart()
    rig.read_all()
    assert status(rig).reason == "IsolationBroken"
    twin.on_move = lambda _: twin.send("Ethernet0", STORAGE[0]) or pytest.fail("storage was cut")
    rig.converge()
    assert (status(rig).reason, twin.send("Ethernet0", "192.0.3.9")) == ("Converged", False)


def test_without_room_for_both_the_old_table_goes_on_under_the_guards():
    old = len(isolation_rules(released.configs("ipv4")[LEAF]))
    tight = {"ruleBudget": FIXED_RULES + old + 2, "reservePercent": 0}
    rig = running(twin={"record": True}, **tight)
    twin = rig.twins[LEAF]
    rig.converge()
    assert status(rig).reason == "RuleBudgetExceeded"
    assert status(rig).message.startswith("its new tables do not fit beside the old")
    assert not twin.send("Ethernet0", GATEWAY, header=TUNNEL)
    assert {rig.reason(key) for key in rig.planner.allocator.claims} == {"Isolated"}
    rig.planner.set_claims({"blue/serve": None})
    rig.converge()
    assert status(rig).reason == "NoDefaultDeny"
    assert max(len(isolation_rules(config)) for config in twin.history) <= tight["ruleBudget"]


@pytest.mark.parametrize("case", ["ipv4", "allow", "audit"])
def test_a_reload_replaces_the_tables_at_once_and_still_only_counts(case):
    documents = documents_of(case)
    rig = Rig(documents, rendered(documents, released.configs(case)))
    assert types(rig) == {"RW_V4_3", "RW_V6_3"}
    assert "RW_COUNTING" in rig.configs[LEAF]["SCHEDULER"]
    rig.planner.set_claims(load(documents).claims["f"])
    assert {stage for _, stage in rig.converge()} <= {"tune"}
    assert rig.twins[LEAF].send("Ethernet0", STORAGE[0])


@needs_shared
@pytest.mark.parametrize("release", RELEASES)
def test_sonics_models_accept_the_acls_after_every_set(release):
    rig = running("prefixes", services=SERVICES, allow=ALLOW)
    rig.converge()
    approve_all(rig)
    rig.unmanage(allow_disruption=True)
    tables = ("PORT", "ACL_TABLE_TYPE", "ACL_TABLE", "ACL_RULE")
    states = (change.before for change in rig.sent if change.switch == LEAF)
    acls = [{table: state[table] for table in tables if table in state} for state in states]
    assert len(acls) > 20
    assert not any(verdicts(acls, release))


def test_the_dashboard_says_what_waits_for_approval_and_calls_none_of_it_drift():
    rig, switch = running(), LEAF
    rig.read_all()
    inputs = rig.planner.context(switch).compiled.inputs
    rig.kept[switch] = {}, SavedState(converged={"bind": inputs})
    rig.read_all()
    assert not diffs.has_drifted(rig.planner.context(switch))
    rig.converge()
    notes = {
        diff.stage: diff.note for diff in diffs.diffs(rig.planner, rig.planner.context(switch))
    }
    assert notes["deny"].startswith("the deny change would drop whatever hosts send")
    assert notes["logins"].startswith("the logins change would add the switch's first")


def test_a_drained_leaf_says_that_it_is_not_upgraded():
    documents = [d for d in documents_of() if d["kind"] != "FabricIntent"]
    rig = Rig(documents, released.configs("ipv4"))
    spec_of(documents, LEAF)["state"] = "Maintenance"
    rig.update_topology(documents)
    rig.converge()
    assert status(rig).reason == "NoDefaultDeny"


@pytest.mark.parametrize("sets", range(1, 10, 2))
def test_a_switch_can_be_unmanaged_at_any_point(sets):
    rig = running("allow")
    rig.read_all()
    for _ in range(sets):
        rig.round()
    rig.unmanage()
    assert not any(table.startswith("ACL_") for table in rig.configs[LEAF])
    assert "RW_COUNTING" not in rig.configs[LEAF]["SCHEDULER"]


def refereed(case):
    rig = running(case, twin={"shuffle": Random(case)}, services=SERVICES)
    checker, claims = (
        InvariantChecker(rig.topology, rig.twins, STORAGE),
        rig.planner.allocator.claims,
    )
    checker.on_claims(claims.values())
    addresses = Simulation([documents_of(case)], 0)
    for claim in claims.values():
        checker.on_release(claim.owner, addresses.pods(claim.owner, claim.ports))
    return rig


@pytest.mark.parametrize("case", ["ipv4-202505", "dual"])
def test_a_crash_after_any_move_leaves_no_gap_and_cuts_no_job(case):
    """Every Set is cut short after its first move, and a new operator goes on from there."""
    rig, crashes = refereed(case), 0
    rig.restart(operator=True, allow_disruption=True)
    rig.read_all()
    while {status(rig, name).reason for name in rig.twins} != {"Converged"}:
        planner = rig.planner
        for key in planner.allocator.claims:
            planner.set_record(key, to_record(key, planner.allocator))
        rig.batches.open(rig.batches.choose())
        changes = [change for t in rig.topology.forwarding_switches if (change := planner.begin(t))]
        assert changes
        assert crashes < 300, "it does not converge"
        for change in changes:
            rig.sent.append(change)
            rig.kept[change.switch] = to_save(planner, change.switch)
            twin, moves = rig.twins[change.switch], 2 if change.stage == "fence" else 1
            pending = twin.submit(set_ops(change), fail_after=moves)
            while not pending.done:
                twin.step()
        crashes += 1
        rig.restart(operator=True, allow_disruption=True)
        rig.read_all()
    assert crashes > 20
    assert not any(twin.control_plane.has_crashed for twin in rig.twins.values())


class Upgrade(Simulation):
    """Without approval the storage is not declared, and must stay in reach all the same."""

    def __init__(self, case, seed, *, is_approved):
        self.is_approved = is_approved
        documents = documents_of(case, services=SERVICES * is_approved)
        super().__init__([documents], seed, configs=patchable(case), services=STORAGE)
        for key, claim in load(documents).claims["f"].items():
            self.records[key] = Record(claim.owner, claim.ports)
            self.set_claim(key, claim)
        for claim in self.claims.values():
            self.checker.on_release(claim.owner, self.pods(claim.owner, claim.ports))
        self.start_planner(inherited=False)

    def start_planner(self, *, inherited):
        super().start_planner(inherited=inherited)
        self.batches = Batches(self.planner)

    def set_claim(self, key, new):
        views = self.planner.views.values()
        self.counts["jobs meanwhile"] += any(view.isolation.tables.replaced for view in views)
        super().set_claim(key, new)

    def roll_out(self):
        self.asked.clear()
        if not self.batches.is_sending:
            self.dirty |= self.batches.close()
            state = self.planner.rollout_state
            risks = state.approval.without(Risk.DISRUPTION).risks
            state.approve(Approval(risks | {Risk.DISRUPTION} if self.is_approved else risks))
            self.dirty |= self.batches.open(self.batches.choose())

    def is_final(self, verdict):
        return super().is_final(verdict) or (
            verdict.reason in health.LEFT_OPEN and not self.is_approved
        )


def upgrade(case, seed, *, is_approved):
    simulation = Upgrade(case, f"{case} {seed}", is_approved=is_approved)
    simulation.run(6000, more={simulation.roll_out: 10}, crashes=0.6)
    return simulation


@pytest.mark.parametrize("is_approved", [False, True])
@pytest.mark.parametrize("case", ["ipv4-202505", "allow", "prefixes"])
def test_the_invariants_hold_with_jobs_coming_and_going_and_with_crashes(case, is_approved):
    seen = Counter()
    for seed in SEEDS[::2]:
        simulation = upgrade(case, seed, is_approved=is_approved)
        seen += simulation.counts
        kinds = {finding.kind for finding in simulation.findings()}
        assert kinds == (set() if is_approved else {"LoginsOpen", "NoDefaultDeny"})
        assert "RW_ISOLATE" not in simulation.twins[LEAF].config["ACL_TABLE"]
    for event in ("jobs meanwhile", "partial Sets", "late Sets", "planners"):
        assert seen[event] > len(SEEDS[::2]), event


def test_they_fail_if_the_old_deny_rules_go_before_the_new_are_in_force(monkeypatch):
    monkeypatch.setattr(steps.StepPlanner, "_add_denies", steps.StepPlanner._remove_denies)
    with pytest.raises(Broken, match="invariant 1"):
        upgrade("ipv4", 0, is_approved=False)
