"""Resources that are deleted while in use, and applied again, through the real kubectl."""

import asyncio
import json

import pytest

from railwright.api.kinds import KINDS
from railwright.k8s import kinds, store
from railwright.k8s.store import API_KINDS, INTENT
from railwright.operator.controller import Settings
from railwright.operator.manager import Operator
from railwright.operator.reconcilers import deletions
from railwright.operator.reconcilers.recreation import COPY_LABEL, Recreation
from tests.fabrics import clos, intent, resource
from tests.operator.chart import NAMESPACE
from tests.operator.site import TIMING, condition, eventually

CLIENT_SIDE, SERVER_SIDE = ("apply",), ("apply", "--server-side", "--field-manager=flux")
IN_USE = [("Fabric", "f"), ("Switch", "leaf-0-0"), ("Tenant", "red"), ("TrafficProfile", "bulk")]


async def kubectl(site, words, *manifests):
    text = json.dumps({"apiVersion": "v1", "kind": "List", "items": manifests})
    return await asyncio.to_thread(site.release.control_plane.kubectl, *words, "-f-", input=text)


async def made_by(site, verb, documents=None):
    """Builds the site. Returns the manifests of what a job will use, made anew by that verb."""
    await site.build(documents)
    manifests = []
    for kind, name in IN_USE:
        spec = KINDS[kind].model_validate(await site.get(kind, name)).spec
        manifests.append(
            resource(kind, name, spec.model_dump(by_alias=True, exclude_defaults=True))
        )
    await kubectl(site, ["delete"], *manifests)
    await kubectl(site, verb, *manifests)
    return manifests


async def with_a_job(site, *, gate=False):
    site.start(gate=gate)
    await site.expect("Fabric", "f", "Converged")
    await site.author("red", "job", [0, 3])
    await site.expect("FabricIntent", "job", "Tuned", "red", of="Tuned")
    await site.expect("FabricIntent", "job", "Isolated", "red")
    await site.expect("Fabric", "f", "Converged")


async def delete(site, *manifests):
    await kubectl(site, ["delete", "--wait=false"], *manifests)
    for manifest in manifests:
        await site.expect(manifest["kind"], manifest["metadata"]["name"], "InUse", of="Deleting")


async def expect_back(site, *manifests, tenant=None):
    async def are_back():
        found = [await site.get(m["kind"], m["metadata"]["name"], tenant) for m in manifests]
        copies = await site.kube.list(kinds.CONFIG_MAP, NAMESPACE, labels=COPY_LABEL)
        return not copies and all(f and "deletionTimestamp" not in f["metadata"] for f in found)

    await eventually(are_back)


async def end_the_job(site):
    await site.kube.delete(INTENT, "job", site.namespace("red"))
    await eventually(lambda: site.intents("red"), [])


@pytest.mark.parametrize(
    ("first", "again"),
    [
        (CLIENT_SIDE,) * 2,
        (SERVER_SIDE,) * 2,
        (("create",), CLIENT_SIDE),
        (("create",), SERVER_SIDE),
    ],
    ids=lambda verb: " ".join(verb[:2]),
)
async def test_applying_it_again_takes_the_deletion_back_and_writes_to_no_switch(
    site, first, again
):
    manifests = await made_by(site, first)
    await with_a_job(site)
    sets = site.sets()
    await delete(site, *manifests)
    waiting = condition(await site.get("Tenant", "red"), "Deleting")["message"]
    assert (
        waiting == f"its deletion waits for {site.namespace('red')}/job; to keep it, apply it again"
    )
    await kubectl(site, again, *manifests)
    await expect_back(site, *manifests)
    fabric = await site.expect("Fabric", "f", "Converged")
    assert condition(fabric, "Deleting") == {"reason": None}
    assert not any("railwright" in name for name in fabric["metadata"].get("annotations", ()))
    await site.two_reads_of_each_switch()
    assert site.sets() == sets

    await end_the_job(site)
    await site.two_reads_of_each_switch()
    await expect_back(site, *manifests)
    if first == again:  # The fields are still the applier's to change and to remove.
        manifests[2]["spec"].pop("profiles")
        manifests[3]["spec"]["precedence"] = 3
        await kubectl(site, again, *manifests)
        assert (await site.get("Tenant", "red"))["spec"]["profiles"] == []


async def test_a_gitops_tool_sees_drift_and_an_edit_does_not_take_the_deletion_back(site):
    *_, tenant, _ = await made_by(site, SERVER_SIDE)
    await with_a_job(site)
    await delete(site, tenant)
    tried = json.loads(await kubectl(site, [*SERVER_SIDE, "--dry-run=server", "-ojson"], tenant))
    live = await site.get("Tenant", "red")
    assert tried["metadata"]["annotations"] != live["metadata"]["annotations"]
    await site.patch("Tenant", "red", {"profiles": ["bulk"]})
    await end_the_job(site)
    await eventually(lambda: site.get("Tenant", "red"), None)


async def paused_fabric_deleted(site):
    """Returns its manifest, and the status that it must not lose."""
    fabric, *_ = await made_by(site, CLIENT_SIDE, clos(rails=2))
    await with_a_job(site, gate=True)
    await site.expect_gate()
    fabric["spec"]["isolation"]["rails"] = "Same"
    await kubectl(site, CLIENT_SIDE, fabric)
    await site.expect("Fabric", "f", "RevocationPaused")
    await site.expect("Switch", "leaf-0-0", "RevocationPaused")
    spent = {"status": {"rollout": {"spent": "plan-1"}}}
    await site.kube.patch(API_KINDS["Fabric"], "f", spent, subresource="status")
    await delete(site, fabric)
    return fabric, lasting_status(await site.get("Fabric", "f"))


def lasting_status(fabric):
    status = fabric["status"]
    return status["operatorNamespace"], status["rollout"]["spent"], status["revocation"]["claims"]


@pytest.mark.parametrize("step", ["_create", "_restore"])
async def test_no_gate_drops_while_it_is_gone_and_the_next_operator_finishes(
    site, monkeypatch, step
):
    fabric, status = await paused_fabric_deleted(site)
    owners, stuck = site.owners("leaf-0-0"), asyncio.Event()

    async def hang(*_, dry_run=False):
        if dry_run:
            return
        stuck.set()
        await asyncio.Event().wait()

    with monkeypatch.context() as crash:
        crash.setattr(Recreation, step, hang)
        await kubectl(site, CLIENT_SIDE, fabric)
        await asyncio.wait_for(stuck.wait(), 45)
        await site.two_reads_of_each_switch()
        assert "status" not in (await site.get("Fabric", "f") or {})
        assert "initContainers" in (await site.admitted("red"))["spec"]
        await site.stop()
    site.start()
    await expect_back(site, fabric)
    assert lasting_status(await site.expect("Fabric", "f", "RevocationPaused")) == status
    await site.expect("Switch", "leaf-0-0", "RevocationPaused")
    assert site.owners("leaf-0-0") == owners


async def test_two_replicas_bring_it_back_once(site):
    fabric, status = await paused_fabric_deleted(site)
    other = Operator(site.account, Settings(lease_seconds=6, timing=TIMING))
    running = asyncio.create_task(other.run())

    async def is_ready():
        return other.is_ready()

    try:
        await eventually(is_ready)
        for _ in range(3):
            await kubectl(site, CLIENT_SIDE, fabric)
            await expect_back(site, fabric)
            assert lasting_status(await site.expect("Fabric", "f", "RevocationPaused")) == status
            await delete(site, fabric)
        assert not running.done()
    finally:
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)


async def test_one_that_is_removed_by_force_after_all_is_let_go(site, monkeypatch):
    monkeypatch.setattr(deletions, "SWEEP_SECONDS", 0.3)
    *_, tenant, _ = await made_by(site, CLIENT_SIDE)
    await with_a_job(site)
    finalizers = {"metadata": {"finalizers": ["railwright.dev/in-use", "example.com/other"]}}
    await site.kube.patch(API_KINDS["Tenant"], "red", finalizers)
    await delete(site, tenant)
    await kubectl(site, CLIENT_SIDE, tenant)
    await site.kube.patch(API_KINDS["Tenant"], "red", {"metadata": {"finalizers": None}})
    await site.expect("FabricIntent", "job", "UnknownTenant", "red")


@pytest.mark.parametrize(
    ("labels", "reason"), [({}, "Revoking"), ({"app.kubernetes.io/instance": "a"}, "DeletionHeld")]
)
async def test_an_intent_that_is_applied_again_before_it_has_gone_stays(site, labels, reason):
    await site.running(gate=False)
    job = intent(f"{site.namespace('red')}/job", [0, 3])
    job["metadata"]["labels"] = labels
    await kubectl(site, CLIENT_SIDE, job)
    await site.expect("FabricIntent", "job", "Isolated", "red")
    site.server.faults["leaf-1-0"].unreachable = True
    await kubectl(site, ["delete", "--wait=false"], job)
    await site.expect("FabricIntent", "job", reason, "red")

    async def is_marked():
        return len((await site.get("FabricIntent", "job", "red"))["metadata"]["annotations"]) > 1

    await eventually(is_marked)
    await kubectl(site, CLIENT_SIDE, job)
    await expect_back(site, job, tenant="red")
    site.server.faults["leaf-1-0"].unreachable = False
    await site.expect("FabricIntent", "job", "Isolated", "red")
    assert site.owners("leaf-0-0") == site.owners("leaf-1-0") == {"red"}


async def test_a_job_that_follows_its_tenants_deletion_at_once_gets_no_port_of_it(
    site, monkeypatch
):
    await site.running()
    monkeypatch.setattr(store, "QUIET_SECONDS", 3)
    await site.kube.delete(API_KINDS["Tenant"], "blue")
    await site.submit("blue", "late", [0, 3])
    (intent,) = await site.expect_intents("blue", {"late": ([0, 3], "NoTenant")})
    await site.expect_running_pods("blue", 2)
    assert (intent["status"]["owner"], site.owners("leaf-0-0")) == ("_none", set())


async def test_a_job_that_came_too_late_does_not_keep_its_tenant_from_going(site, monkeypatch):
    await site.running()
    await site.submit("blue", "first", [0], gpus=4)
    await site.expect_running_pods("blue", 1)
    monkeypatch.setattr(store, "QUIET_SECONDS", 3)
    await site.kube.delete(API_KINDS["Tenant"], "blue")
    await site.submit("blue", "late", [0], gpus=4)
    await site.expect_intents("blue", {"first": ([0], "Isolated"), "late": ([0], "TenantDeleted")})
    await site.nodes.finish(site.namespace("blue"), "first")
    await site.expect_intents("blue", {"late": ([0], "NoTenant")})
    await site.expect_running_pods("blue", 1)
    assert site.owners("leaf-0-0") == set()


async def test_a_job_that_came_too_late_does_not_keep_its_switch_from_going(site):
    await site.running()
    await site.submit("blue", "first", [0], gpus=4)
    await site.expect_running_pods("blue", 1)
    await site.kube.delete(API_KINDS["Switch"], "leaf-0-0")
    await site.two_reads_of_each_switch()
    await site.submit("blue", "late", [0], gpus=4)
    await site.expect_intents("blue", {"first": ([0], "Isolated"), "late": ([0], "SwitchDeleted")})
    await site.expect_running_pods("blue", 1)
    await site.nodes.finish(site.namespace("blue"), "first")
    await eventually(lambda: site.get("Switch", "leaf-0-0"), None)
    assert site.owners("leaf-0-0") == set()
