"""What the operator and the API server do with the intents of Slurm's hooks."""

import asyncio
import copy

import pytest

from railwright.api.fabric import OPEN_LABEL
from railwright.common.errors import UserError
from railwright.k8s import kinds
from railwright.k8s.store import API_KINDS, INTENT
from railwright.k8s.transport import KubeError
from railwright.operator.reconcilers import slurm_gate
from railwright.slurm import controller, prolog
from railwright.slurm.intents import Intents
from railwright.slurm.jobs import Unclaimable
from railwright.slurm.reconcile import Reconciler
from railwright.slurm.releases import release_nodes
from railwright.slurm.task_files import TaskFiles
from tests.fabrics import clos, intent, spec_of
from tests.operator.chart import NAMESPACE
from tests.operator.shards.conftest import split  # noqa: F401
from tests.operator.shards.split import in_planes
from tests.operator.site import eventually
from tests.operator.slurm_hooks import job, running_hooks, with_accounts, write_kubeconfig
from tests.operator.test_gate import FAR, NEAR, break_isolation
from tests.operator.test_vrfs import vrf_of
from tests.planner.samples import RED, with_vrfs


@pytest.fixture(scope="module")
def kubeconfig(release, control_plane, tmp_path_factory):
    return write_kubeconfig(control_plane, tmp_path_factory.mktemp("slurm") / "kubeconfig")


@pytest.fixture
async def hooks(site, kubeconfig, monkeypatch):
    async def config():
        return controller.Config("hpc", 0, checks_accounts=True)

    async def nodes():
        return {f"n{n}": controller.NodeState.IDLE for n in range(6)}

    monkeypatch.setattr(controller, "config", config)
    monkeypatch.setattr(controller, "nodes", nodes)
    monkeypatch.setattr(prolog, "REREAD_SECONDS", 1)
    async with running_hooks(site, kubeconfig) as hooks:
        yield hooks


async def end(hooks, number):
    await release_nodes(hooks.intents, await hooks.intents.read(number), {})


async def is_pending(task):
    _, pending = await asyncio.wait([task], timeout=0.5)
    return bool(pending)


async def test_a_prolog_waits_for_whatever_would_hold_a_pod(site, hooks):
    await site.running(with_accounts())
    repair = break_isolation(site, FAR)
    await repair.reached.wait()
    first = hooks.prolog(job(1, "vision", [0, 1], profile="brisk"))
    await hooks.expect_held("red", 1, "IsolationBroken")
    assert await is_pending(first)
    repair.release()
    assert await first == ["NCCL_IB_TC=106"]
    (made,) = await site.expect_intents("red", {"slurm-hpc-1.0.f": ([0, 1], "Isolated")})
    assert (made["status"]["profile"], made["spec"]["slurm"]["prolog"]) == ("brisk", "")

    # Its intent stays Ready, which is not enough for a rerun.
    site.server.faults[NEAR].unreachable = True
    await site.expect("Switch", NEAR, "SwitchUnread")
    rerun = hooks.prolog(job(1, "vision", [0, 1]))
    await hooks.expect_held("red", 1, "SwitchUnread")
    later = hooks.prolog(job(1, "vision", [0, 1]))
    with pytest.raises(UserError, match="a later prolog has taken it over"):
        await rerun
    site.server.faults[NEAR].unreachable = False
    await later

    await site.patch("Tenant", "blue", {"suspend": True})
    await site.expect("Tenant", "blue", "Valid")
    with pytest.raises(UserError, match="not isolated within 2 s"):
        await hooks.prolog(job(2, "speech", [2]), seconds=2)
    await hooks.expect_held("blue", 2, "TenantSuspended")

    await site.expect("FabricIntent", "slurm-hpc-1.0.f", "Isolated", "red")
    await site.stop()
    with pytest.raises(UserError, match="Fabric f: the operator has not answered"):
        await hooks.prolog(job(1, "vision", [0, 1]), seconds=1)

    # An emergency needs no operator, and leaves each job its claim for afterwards.
    waiting = hooks.prolog(job(3, "vision", [4]))
    assert await is_pending(waiting)
    await site.kube.patch(API_KINDS["Fabric"], "f", {"metadata": {"labels": {OPEN_LABEL: "x"}}})
    assert await waiting == []
    assert [found["spec"]["slurm"]["prolog"] for found in await hooks.intents.read(3)] == [""]
    assert await hooks.prolog(job(4, "unlisted", [5])) == []


async def test_pods_and_slurm_share_a_fabric_and_a_node_has_one_owner(site, hooks):
    await site.running(with_accounts())
    await site.submit("blue", "pods", [0, 3])
    await site.expect_running_pods("blue", 2)
    await hooks.prolog(job(1, "vision", [1, 4]))
    assert site.owners(NEAR) == site.owners(FAR) == {"red", "blue"}

    waiting = hooks.prolog(job(2, "vision", [2, 3]))
    await hooks.expect_held("red", 2, "PortConflict")
    assert "blue" not in (await hooks.intents.read(2))[0]["status"]["slurm"]["whyHeld"]
    await site.submit("green", "late", [1])
    await site.expect_intents("green", {"late": ([1], "PortConflict")})
    await site.expect_held("green", {1: True})
    assert not waiting.done()

    # Neither a deleted intent nor a renamed node takes a running job's ports.
    await site.kube.delete(INTENT, "slurm-hpc-1.0.f", site.namespace("red"))
    await site.kube.delete(kinds.JOB, "pods", site.namespace("blue"))
    await waiting
    await site.expect("FabricIntent", "slurm-hpc-1.0.f", "Isolated", "red")
    await site.expect_held("green", {1: True})
    await end(hooks, 1)
    await site.expect_running_pods("green", 1)
    await site.expect_intents("red", {"slurm-hpc-2.0.f": ([2, 3], "Isolated")})
    ports = (await site.get("Switch", FAR))["spec"]["ports"]
    ports[0]["peer"]["node"] = "n33"
    await site.patch("Switch", FAR, {"ports": ports})
    await site.expect("Fabric", "f", "RevocationPaused")
    await site.two_reads_of_each_switch()
    assert site.owners(FAR) == {"red"}


async def test_the_next_job_waits_for_the_epilog_and_then_for_its_vrf(site, hooks, monkeypatch):
    await site.running(with_accounts(with_vrfs(clos(rails=1), red=RED, blue=RED)), gate=False)
    await hooks.prolog(job(1, "vision", [0, 3]))
    assert vrf_of(site, NEAR) == vrf_of(site, FAR) == "VrfRed"

    following = hooks.prolog(job(2, "speech", [0, 4]))
    await hooks.expect_held("blue", 2, "Handover")
    assert await is_pending(following)
    assert vrf_of(site, NEAR) == "VrfRed"
    await end(hooks, 1)
    await following
    assert vrf_of(site, NEAR) == vrf_of(site, FAR, "Ethernet4") == "VrfBlue"
    events = await site.kube.list(kinds.EVENT, site.namespace("blue"))
    assert {event["type"] for event in events} == {"Normal"}
    await site.expect_intents("red", {})
    assert vrf_of(site, FAR) == ""

    monkeypatch.setattr(slurm_gate, "HANDOVER_SECONDS", 0)
    hooks.prolog(job(3, "vision", [0]))
    await hooks.expect_held("red", 3, "PortConflict")


def with_storage_fabric(documents):
    """Fabric `g` has only n0 and n1."""
    other = [d for d in clos(nodes=2, rails=1, spines=0) if d["kind"] in ("Fabric", "Switch")]
    fabric, leaf = other
    fabric["metadata"]["name"], leaf["metadata"]["name"] = "g", "store"
    leaf["spec"] |= {"fabric": "g", "management": {"address": "store.invalid"}}
    for port in leaf["spec"]["ports"]:
        port["peer"]["nic"] = "eth9"
    return documents + other


async def test_a_job_waits_for_each_fabric_that_it_is_on_and_no_other(site, hooks):
    await site.running(with_storage_fabric(with_accounts()), gate=False)
    await site.expect("Fabric", "g", "Converged")
    slow = site.server.faults["store"].hold_next()
    both = hooks.prolog(job(1, "vision", [0, 4]))
    await hooks.expect_held("red", 1, "", "Programming")
    await hooks.prolog(job(2, "speech", [2, 5]))
    expected = {"slurm-hpc-2.0.f": ([2, 5], "Isolated"), "slurm-hpc-2.0.g": ([2, 5], "NoPorts")}
    await site.expect_intents("blue", expected)
    assert not both.done()
    slow.release()
    await both
    assert site.owners("store") == {"red"}

    with pytest.raises(Unclaimable, match=r"No Switch is cabled to gpu\[1-2\]; name it"):
        await hooks.prolog(job(3, "robots", [3, "gpu1", "gpu2"]))
    with pytest.raises(Unclaimable, match="No Tenant lists account physics of cluster hpc"):
        await hooks.prolog(job(4, "physics", [3]))
    with pytest.raises(UserError, match="There is no Fabric h"):
        await Intents(hooks.client, "hpc", ["h"]).fabrics()
    await end(hooks, 2)
    await site.expect_intents("blue", {})


@pytest.mark.parametrize("mode", ["Observe", "Audit"])
async def test_a_fabric_that_does_not_enforce_holds_no_job_and_sets_nothing(site, hooks, mode):
    await site.build(with_accounts(clos(rails=1, mode=mode)))
    for faults in site.server.faults.values():
        faults.read_only = True
    if mode == "Audit":
        site.start(gate=False)
    assert await hooks.prolog(job(1, "vision", [0, 4])) == []
    assert len(await site.intents("red")) == 1


async def test_a_prolog_waits_for_every_planes_leader(split, hooks):  # noqa: F811
    site = (await split.running(with_accounts(in_planes()))).site
    slow = site.server.faults["leaf-0-1"].hold_next()
    waiting = hooks.prolog(job(1, "vision", [0, 1]))
    await slow.reached.wait()
    await hooks.expect_held("red", 1, "Programming")
    assert await is_pending(waiting)
    slow.release()
    assert await waiting == ["NCCL_IB_TC=106", "NCCL_CROSS_NIC=0"]
    assert site.owners("leaf-0-0") == site.owners("leaf-0-1") == {"red"}
    await site.expect_intents("red", {"slurm-hpc-1.0.f": ([0, 1], "Isolated")})
    await end(hooks, 1)
    await site.expect_intents("red", {})
    assert site.owners("leaf-0-1") == set()


async def test_the_reconciler_reports_a_cabled_node_that_is_listed_as_off_fabric(
    site, hooks, monkeypatch, tmp_path
):
    async def jobs():
        return {1: job(1, "vision", [0], state="RUNNING")}

    def reconcile(off_fabric):
        return Reconciler(hooks.client, TaskFiles(tmp_path), [], off_fabric).run()

    monkeypatch.setattr(controller, "jobs", jobs)
    await site.running(with_accounts(), gate=False)
    await reconcile("cpu[1-9],N[4-7]")
    await hooks.expect_held("red", 1, "")
    (problem,) = await reconcile("cpu[1-9],N[4-7]")
    assert problem.startswith("Fabric f is cabled to n[4-5], where jobs run with no claim; run")
    assert await reconcile("cpu[1-9],n[6-7]") == []


async def refusal(request):
    try:
        await request
    except KubeError as error:
        return error.status
    return None


async def test_the_hooks_account_can_only_claim_for_its_own_clusters_accounts(site, hooks):
    documents = with_accounts(accounts={"red": "vision"})
    spec_of(documents, "green")["slurm"] = [{"cluster": "other", "accounts": ["vision"]}]
    await site.running(documents)
    client, red, blue = hooks.client, site.namespace("red"), site.namespace("blue")
    await site.submit("red", "pods", [3])
    (pods,) = await site.expect_intents("red", {"pods": ([3], "Isolated")})
    await site.author("red", "written", [4])
    await Intents(site.kube, "other").create(job(1, "vision", [5]), "f", {"vision": [site.namespace("green")]})  # fmt: skip
    await hooks.prolog(job(1, "vision", [0]))
    await site.expect("FabricIntent", "slurm-hpc-1.0.f", "Isolated", "red")
    (own,) = await hooks.intents.read()

    def new(namespace=red, metadata=(), slurm=(), **spec):
        body = {"metadata": {"labels": own["metadata"]["labels"]}, "spec": copy.deepcopy(own["spec"])}  # fmt: skip
        body["metadata"] |= {"name": "slurm-hpc-9", "namespace": namespace, **dict(metadata)}
        body["spec"] |= spec
        body["spec"]["slurm"] |= dict(slurm)
        return client.create(INTENT, body, dry_run=True)

    def edit(kind, name, body, namespace=None, **options):
        return client.patch(API_KINDS[kind], name, body, namespace, **options)

    assert await refusal(new()) is None
    empty, name = {"spec": {"members": []}}, own["metadata"]["name"]
    others = [(pods["metadata"]["name"], red), ("written", red)]
    others.append(("slurm-other-1.0.f", site.namespace("green")))
    requests = {
        "list Secrets": client.list(kinds.SECRET, NAMESPACE),
        "get a Secret": client.get(kinds.SECRET, "railwright-webhook", NAMESPACE),
        "list pods": client.list(kinds.POD),
        "list Switches": client.list(API_KINDS["Switch"]),
        "edit a Fabric": edit("Fabric", "f", {"spec": {"mode": "Audit"}}),
        "edit a Tenant": edit("Tenant", "blue", {"spec": {"suspend": True}}),
        "edit a Switch": edit("Switch", NEAR, {"spec": {"state": "Fenced"}}),
        "edit a status": edit("FabricIntent", name, {"status": {"ports": 9}}, red, subresource="status"),
        "remove the finalizer": edit("FabricIntent", name, {"metadata": {"finalizers": None}}, red),
        "remove the label": edit("FabricIntent", name, {"metadata": {"labels": None}}, red),
        **{f"edit {n}": edit("FabricIntent", n, empty, where) for n, where in others},
        **{f"delete {n}": client.delete(INTENT, n, where) for n, where in others},
        "claim without a job": client.create(INTENT, intent(f"{red}/slurm-hpc-9", [1])),
        "claim as a tenant with no account": new(blue),
        "claim with another cluster's account": new(site.namespace("green")),
        "claim with an unlisted account": new(slurm={"account": "speech"}),
        "claim where no Tenant is": new("default"),
        "claim as another cluster": new(
            site.namespace("green"),
            {"name": "slurm-other-9", "labels": {"railwright.dev/slurm-cluster": "other"}},
            {"cluster": "other"},
        ),
        "claim without the label": new(blue, {"labels": {}}),
        "take another name": new(metadata={"name": "train-0123abcd"}),
        "add a finalizer": new(metadata={"finalizers": ["example.com/keep"]}),
        "claim for pods": new(workload={"kind": "Job", "name": "a", "uid": "b"}),
        "list a pod": new(members=[{"node": "n1", "pods": ["a"]}]),
        "claim the idle nodes": new(standing="Idle"),
    }  # fmt: skip
    assert {what: await refusal(r) for what, r in requests.items()} == dict.fromkeys(requests, 403)
    change = {"spec": {"slurm": {"account": "speech"}}}
    assert await refusal(edit("FabricIntent", name, change, red)) == 422

    # An account that two Tenants list gets no new port, and its running job keeps what it has.
    await site.patch("Tenant", "blue", {"slurm": [{"cluster": "hpc", "accounts": ["vision"]}]})
    await site.expect("FabricIntent", name, "AccountTaken", "red")
    await eventually(lambda: refusal(new()), 403)
    with pytest.raises(Unclaimable, match="Two Tenants list account vision"):
        await hooks.prolog(job(2, "vision", [1]))
    await site.two_reads_of_each_switch()
    assert site.owners(NEAR) == {"red"}
