"""Rollouts, revocations and emergencies on a fabric whose planes have different leaders."""

import asyncio

import pytest

from railwright.executor.events import BatchEnded, BatchStarted
from railwright.k8s.names import REPLICA_PREFIX
from railwright.k8s.store import Store
from railwright.operator.reconcilers.switches import Switches
from tests.cli.conftest import command
from tests.fabrics import isolation_rules
from tests.operator.commands import quick_commands
from tests.operator.shards.split import in_planes
from tests.operator.site import eventually
from tests.operator.test_job_costs import spy
from tests.operator.test_rollout import approve, flaps, set_classes, weights
from tests.operator.test_uninstall import leftovers

STORAGE = {"name": "storage", "prefixes": ["10.9.0.0/24"]}

commands = pytest.fixture(quick_commands, name="commands")


async def rollout_of(site):
    return (await site.get("Fabric", "f"))["status"]["rollout"]


async def offered(site, message):
    async def shown():
        rollout = await rollout_of(site)
        return rollout["plan"] and rollout["message"]

    await eventually(shown, message)
    return (await rollout_of(site))["plan"]


async def test_one_approval_rolls_out_the_planes_one_after_another(split, control_plane, tmp_path):
    site = (await split.running()).site
    split.forget_events()
    await set_classes(site, cnp=5)
    digest = await offered(site, "planes 0, 1: qos on 3 switches waits for approval")
    cluster = f"--from-cluster --kubeconfig {control_plane.kubeconfig} --state {tmp_path}"
    assert ((await command(f"plan {cluster} -o json"))["approve"], flaps(site)) == (
        {"f": digest},
        0,
    )
    await approve(site, digest)
    await site.expect("Fabric", "f", "Converged")
    batches = [e for e in split.in_order if isinstance(e, BatchStarted | BatchEnded)]
    planes = [next(iter(event.batch))[-1] for event in batches]
    assert planes in (sorted(planes), sorted(planes, reverse=True))
    assert ({*planes}, (await rollout_of(site))["spent"]) == ({"0", "1"}, digest)

    flapped = flaps(site)
    await set_classes(site, cnp=6)
    assert await offered(site, "planes 0, 1: qos on 3 switches waits for approval") != digest
    assert flaps(site) == flapped > 0


async def test_a_pause_in_one_plane_stops_the_other_and_outlasts_its_leader(split):
    site = (await split.running()).site
    for plane in "01":
        site.server.faults[f"spine-0-{plane}"].fail_next_after = 0
    await set_classes(site, weight=60)
    await site.expect("Fabric", "f", "RolloutPaused")
    await split.stop("b")
    await split.expect_leaders("aa")
    await site.two_reads_of_each_switch()
    await site.expect("Fabric", "f", "RolloutPaused")
    changed = (
        n for n, twin in site.twins.items() if twin.config["SCHEDULER"]["RW_Q3"]["weight"] == "60"
    )
    assert len({name[-1] for name in changed}) == 1

    for faults in site.server.faults.values():
        faults.fail_next_after = None
    await approve(site, (await rollout_of(site))["plan"])
    await site.expect("Fabric", "f", "Converged")
    assert weights(site) == {"60"}


def rules_of(site):
    return {(n, rule) for n, twin in site.twins.items() for rule in isolation_rules(twin.config)}


async def test_no_plane_cuts_a_job_off_before_the_revocation_is_approved(split):
    site = (await split.running(in_planes(isolation={"services": [STORAGE]}))).site
    await site.author("red", "job", [0, 2])
    await site.expect("FabricIntent", "job", "Isolated", "red")
    before = rules_of(site)
    await site.patch("Fabric", "f", {"isolation": {"services": []}})
    fabric = await site.expect("Fabric", "f", "RevocationPaused")
    for name in site.twins:
        if name.startswith("leaf"):
            await site.expect("Switch", name, "RevocationPaused")
    await split.two_reads_of_each_switch()
    assert rules_of(site) >= before

    async def losers():
        return {switch for switch, _ in before - rules_of(site)}

    plan = fabric["status"]["revocation"]["plan"]
    await site.patch("Fabric", "f", {"revocation": {"approve": plan}})
    await eventually(losers, {name for name in site.twins if name.startswith("leaf")})


async def test_a_plane_stops_writing_when_suspended_though_the_leader_has_not_heard(split):
    site = await split.site.build(in_planes())
    split.start("b")
    await site.expect("Fabric", "f", "Converged")
    split.start("c")
    await split.expect_leaders("bc")
    await split.expect_converged()
    leaders = await split.leaders()
    split.deaf_to[leaders[0]].add("Fabric")
    await site.patch("Fabric", "f", {"suspend": True})

    async def writable():
        return {c.shard.plane: c.planner.topology.writable for c in split.controllers()}

    await eventually(writable, {None: True, 1: False})


async def test_isolation_is_opened_closed_and_uninstalled_in_every_plane(split, commands):
    site = (await split.running()).site
    await site.author("red", "job", [0, 2])
    await site.expect("FabricIntent", "job", "Isolated", "red")
    closed = rules_of(site)
    assert (await commands.open())["ok"]
    await site.expect("Fabric", "f", "IsolationOpen")
    await split.two_reads_of_each_switch()
    opened = {switch for switch, _ in closed - rules_of(site)}
    assert opened == {name for name in site.twins if name.startswith("leaf")}
    assert (await commands.close())["ok"]
    assert rules_of(site) == closed

    assert (await commands.uninstall())["ok"]
    assert {name for name in await leftovers(site) if not name.startswith(REPLICA_PREFIX)} == set()


async def test_a_leaf_is_not_interrupted_while_its_hosts_other_plane_is_down(split):
    site = (await split.running()).site
    site.twins["leaf-0-1"].dead_links.add("Ethernet0")
    await set_classes(site, cnp=5)
    await site.expect("Switch", "leaf-0-0", "PartnerUnavailable")
    await site.expect("Switch", "leaf-1-0", "NeedsConsent")
    site.twins["leaf-0-1"].dead_links.clear()
    await site.expect("Switch", "leaf-0-0", "NeedsConsent")


async def test_a_failed_check_stays_due_until_its_pause_is_in_the_status(split, monkeypatch):
    site = (await split.running(in_planes(rollout={"healthTimeoutSeconds": 0}))).site
    patch, has_failed = Store.patch, asyncio.Event()

    async def never_stores_a_pause(store, stored, body, **options):
        if "did not come back" in str(body):
            has_failed.set()
            await asyncio.Future()
        await patch(store, stored, body, **options)

    monkeypatch.setattr(Store, "patch", never_stores_a_pause)
    for plane in "01":
        site.twins[f"leaf-0-{plane}"].on_move = lambda twin: twin.dead_links.add("Ethernet8")
    await set_classes(site, weight=60)
    await asyncio.wait_for(has_failed.wait(), 45)
    await split.two_reads_of_each_switch()
    await split.stop("b")
    await site.stop()
    monkeypatch.setattr(Store, "patch", patch)
    split.start_first()
    split.start("b")
    await site.expect("Fabric", "f", "RolloutPaused")
    await split.two_reads_of_each_switch()
    changed = (t for t in site.twins.values() if t.config["SCHEDULER"]["RW_Q3"]["weight"] == "60")
    assert len([*changed]) == 1


async def test_each_leader_takes_an_edit_once_and_knows_what_it_changed(site, split, monkeypatch):
    await split.running()

    def is_local(inventory, part, edit):
        return part.planes[0], edit.is_local

    edits = spy(monkeypatch, Switches, "topology_changed", is_local)
    await site.patch("Switch", "leaf-0-0", {"mode": "Enforce"})
    await site.expect("Switch", "leaf-0-0", "Converged")
    await split.expect_converged()
    await split.two_reads_of_each_switch()
    assert sorted(edits) == [(0, True), (1, True)]
