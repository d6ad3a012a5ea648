"""Programming the nodes of a topology-aware Workload before its pods exist."""

import asyncio

from railwright.k8s import kinds
from railwright.k8s.transport import KubeError
from railwright.operator.kueue import admission, check_states
from railwright.operator.kueue.requests import read_request
from railwright.operator.sources.kueue import WORKLOAD, Reservation
from railwright.operator.sources.pods import Owner
from railwright.operator.sources.workloads import Workloads
from railwright.workloads.kueue import HOSTNAME_LABEL
from tests.fabrics import clos
from tests.operator.kueue.queue import reference
from tests.operator.makers import Maker
from tests.operator.shards.split import Split
from tests.operator.site import eventually, gpu_pod
from tests.operator.test_vrfs import running, vrf_of
from tests.planner.vrfs.site import external
from tests.shared import needs_shared
from tests.workloads import manifests

pytestmark = needs_shared


async def expect_members(site, tenant, expected):
    """Waits for the tenant's members to be {node: whether it is only reserved}."""

    async def probe():
        members = (m for intent in await site.intents(tenant) for m in intent["spec"]["members"])
        return {int(member["node"][1:]): member.get("reserved", False) for member in members}

    await eventually(probe, expected)


async def programmed(queue, tenant, name, nodes, **options):
    queued = await (await queue.submit(tenant, name, len(nodes), **options)).reserve(nodes)
    await queued.expect("Ready", "Isolated")
    return queued


async def summarised(site, tenant):
    events = await site.kube.list(
        kinds.EVENT, site.namespace(tenant), fields="reason=FabricSummary"
    )
    return [event["involvedObject"]["name"] for event in events]


async def test_pods_join_what_was_programmed_with_no_further_set_even_after_a_restart(site, queue):
    await site.running()
    slow = site.server.faults["leaf-1-0"].hold_next()
    train = await (await queue.submit("green", "train", 2)).reserve([0, 3])
    await train.expect("Pending", "Programming")
    slow.release()
    await train.expect("Ready", "Isolated")
    (before,) = await site.expect_intents("green", {"train": ([0, 3], "Isolated")})
    assert site.owners("leaf-0-0") == site.owners("leaf-1-0") == {before["status"]["owner"]}
    dropped = await programmed(queue, "blue", "dropped", [1])

    await site.stop()
    await dropped.evict()
    site.start()
    await site.expect_intents("blue", {})
    await site.two_reads_of_each_switch()
    assert (await site.intents("green"))[0]["metadata"]["generation"] == 1
    sets = site.sets()
    await train.admit()
    await site.expect_running_pods("green", 2)
    await expect_members(site, "green", {0: False, 3: False})
    (after,) = await site.expect_intents("green", {"train": ([0, 3], "Isolated")})
    await site.two_reads_of_each_switch()
    assert site.sets() == sets
    assert after["metadata"]["uid"] == before["metadata"]["uid"]
    assert after["status"]["owner"] == before["status"]["owner"]

    await site.nodes.finish(site.namespace("green"))
    await site.expect_intents("green", {})  # Although Kueue has yet to see that it has finished.
    assert (await summarised(site, "green"), await summarised(site, "blue")) == (["train"], [])


async def test_ports_are_in_the_tenants_vrf_before_its_pods_exist(site, queue):
    await running(site, external())
    await (await (await queue.submit("green", "none", 1)).reserve([1])).expect("Retry", "NoVrf")
    train = await programmed(queue, "red", "train", [0, 3])
    assert vrf_of(site, "leaf-0-0") == vrf_of(site, "leaf-1-0") == "VrfRed"
    sets = site.sets()
    await train.admit()
    await site.expect_running_pods("red", 2)
    assert site.sets() == sets


async def test_jobs_start_while_kueues_api_is_down(site, queue, monkeypatch):
    await site.running()
    await programmed(queue, "red", "train", [0])
    await site.stop()
    pages = site.account.pages

    def without_workloads(kind, *args, **options):
        if kind.plural == WORKLOAD.plural:
            raise KubeError("its conversion webhook does not answer", 500)
        return pages(kind, *args, **options)

    monkeypatch.setattr(site.account, "pages", without_workloads)
    site.start()
    await site.expect_gate("blue")
    await site.submit("blue", "plain", [1])
    await site.expect_running_pods("blue", 1)
    await expect_members(site, "red", {0: True})

    await site.stop()
    monkeypatch.setattr(admission, "PATIENCE_SECONDS", 0.1)
    site.start()
    await site.expect_intents("red", {})


async def test_nodes_are_given_up_with_the_quota_or_when_no_pod_comes(site, queue):
    await site.running(gate=False)
    await site.kube.patch(kinds.NODE, "n4", {"metadata": {"labels": {HOSTNAME_LABEL: "n44"}}})
    names = ("evicted", "deactivated", "deleted", "finished", "late")
    made = [
        await (await queue.submit("red", name, 1)).reserve([n])
        for n, name in zip((0, 1, 2, 3, 44), names, strict=True)
    ]
    for queued in made:
        await queued.expect("Ready", "Isolated")
    evicted, deactivated, deleted, finished, late = made
    await late.change(Admitted=True)
    await evicted.evict(frees_quota=False)
    inactive = {"spec": {"active": False}}
    await site.kube.patch(WORKLOAD, deactivated.name, inactive, deactivated.namespace)
    await site.kube.delete(WORKLOAD, deleted.name, deleted.namespace)
    await finished.change(Finished=True)
    await site.expect_intents("red", {"late": ([4], "Isolated")})
    assert site.owners("leaf-0-0") == set()
    assert await evicted.state() == ("Pending", "Reset to Pending after eviction. Previously")

    await site.patch("Fabric", "f", {"gate": {"timeoutSeconds": 1}})
    await site.expect_intents("red", {})
    assert await late.state() == ("Ready", "Isolated")


async def test_a_preemptor_keeps_its_quota_while_its_victims_pods_end(site, queue, monkeypatch):
    monkeypatch.setattr(check_states, "FAULT_SECONDS", 0)
    await site.running()
    victim = await programmed(queue, "blue", "victim", [0, 1])
    await victim.admit()
    await site.expect_running_pods("blue", 2)
    early = await (await queue.submit("red", "early", 2)).reserve([1, 2])
    messages = (await early.expect("Retry", "PortConflict"))["message"]

    site.nodes.silent.update(("n0", "n1"))
    await victim.evict()

    async def terminating():
        return ["deletionTimestamp" in pod["metadata"] for pod in await site.pods("blue")]

    await eventually(terminating, [True, True])
    urgent = await (await queue.submit("red", "urgent", 2)).reserve([1, 2])
    messages += (await urgent.expect("Pending", "Handover"))["message"]
    assert "blue" not in messages
    assert "victim" not in messages
    assert (await site.intents("red"), site.owners("leaf-0-0")) == ([], {"blue"})
    await site.nodes.finish(site.namespace("blue"), phase="Failed")
    await urgent.expect("Ready", "Isolated")
    assert site.owners("leaf-0-0") == {"red"}


async def test_the_intent_follows_pods_that_land_elsewhere_and_a_replaced_node(site, queue):
    await site.running()
    train = await programmed(queue, "red", "train", [0, 1], profile="brisk")
    assert (await site.intents("red"))[0]["spec"]["profile"] == "brisk"
    await train.admit([0, 2])
    await site.expect_running_pods("red", 2)
    await expect_members(site, "red", {0: False, 2: False})

    serve = await programmed(queue, "blue", "serve", [3, 4])
    await serve.admit()
    await site.expect_running_pods("blue", 2)
    site.nodes.silent.add("n4")
    (lost,) = (pod for pod in await site.pods("blue") if pod["spec"].get("nodeName") == "n4")
    await site.kube.delete(kinds.POD, lost["metadata"]["name"], serve.namespace)
    await serve.reserve([3, 5])
    await expect_members(site, "blue", {3: False, 4: False, 5: True})
    assert await serve.state() == ("Ready", "Isolated")


async def test_a_workload_that_adds_to_a_running_job_is_never_evicted(site, queue):
    await site.running()
    await site.patch("Switch", "leaf-1-0", {"state": "Maintenance"})
    job = await site.submit("red", "grow", [0])
    await site.expect_running_pods("red", 1)
    (pod,) = await site.pods("red")
    more = await queue.workload("red", "more", 1, [reference(job), reference(pod)])
    await more.reserve([3])
    await more.expect("Pending", "Maintenance")
    await site.patch("Switch", "leaf-1-0", {"state": "Active"})
    await more.expect("Ready", "Isolated")


async def test_a_workload_cannot_name_another_namespaces_job_or_pod(site, queue):
    await site.build()
    job = await site.submit("blue", "theirs", [0])
    await site.expect_running_pods("blue", 1)
    (pod,) = await site.pods("blue")
    workloads = Workloads(site.account)
    reading = asyncio.create_task(workloads.run())
    await workloads.synced()
    reading.cancel()
    # The garbage collector would delete such a Workload, but only after a moment.
    for owner in (Owner(*reference(item).values()) for item in (job, pod)):
        for tenant, is_its_own in (("red", False), ("blue", True)):
            reservation = Reservation(site.namespace(tenant), "w", "u", (owner,), (), (), False)
            request = await read_request(site.account, workloads, reservation)
            assert request.is_job_known == is_its_own
            assert (request.job.id.uid == job["metadata"]["uid"]) == is_its_own


async def test_a_workload_gets_no_port_that_another_owner_may_want(site, queue):
    await site.running(clos(rails=2, workloads={"rdmaDeviceClasses": ["rails"]}))
    ownerless = await (await queue.workload("red", "ownerless", 1, [])).reserve([1])
    await ownerless.expect("Ready", "Valid")
    claim = manifests.claim_template("t", manifests.request("rails"))
    await Maker(site.kube, site.namespace("red"), []).run(claim)
    pod = gpu_pod(resourceClaims=manifests.claiming("t"))
    one_nic = await (await queue.submit("red", "one-nic", 1, pod=pod)).reserve([1])
    await one_nic.expect("Ready", "Valid")
    assert await site.intents("red") == []

    await programmed(queue, "red", "unused", [3, 4])
    await site.submit("blue", "real", [3])
    await site.expect_running_pods("blue", 1)
    await expect_members(site, "red", {4: True})

    rivals = [await queue.submit("green", name, 1) for name in ("a", "b")]
    await asyncio.gather(*(rival.reserve([5]) for rival in rivals))

    async def states():
        return sorted([await rival.state() for rival in rivals])

    await eventually(states, [("Pending", "PortConflict"), ("Ready", "Isolated")])


async def test_a_workload_waits_for_every_plane(site, queue):
    split = Split(site)
    site.defer(split.stop_all)
    await split.running()
    slow = site.server.faults["leaf-0-1"].hold_next()
    train = await (await queue.submit("green", "train", 2)).reserve([0, 1])

    async def is_first_plane_done():
        return bool(site.owners("leaf-0-0"))

    await eventually(is_first_plane_done)
    await train.expect("Pending", "Programming")
    slow.release()
    await train.expect("Ready", "Isolated")
    assert site.owners("leaf-0-1") == site.owners("leaf-0-0")
    sets = site.sets()
    await train.admit()
    await site.expect_running_pods("green", 2)
    assert site.sets() == sets

    await site.patch("Switch", "leaf-1-1", {"state": "Maintenance"})
    await site.expect("Switch", "leaf-1-1", "Maintenance")
    await (await (await queue.submit("red", "held", 1)).reserve([2])).expect("Retry", "Maintenance")
    await site.expect_intents("red", {})
