"""Jobs on a fabric whose planes have different leaders."""

import asyncio

import pytest

from railwright.k8s import kinds
from railwright.k8s.store import API_KINDS, INTENT
from railwright.operator.shards.shard import Shard
from railwright.operator.sources.pods import WAITING_PREFIX
from tests.operator.shards.split import in_planes
from tests.operator.site import condition, eventually


def owners(site):
    return {name: site.owners(name) for name in site.twins if site.owners(name)}


async def leaves_with_rules(site):
    return {*owners(site)}


async def startable(site):
    found = (intent.get("status", {}).get("planes", ()) for intent in await site.intents("red"))
    return [report.get("startable") for reports in found for report in reports]


async def messages(site, tenant="red"):
    annotations = (pod["metadata"]["annotations"] for pod in await site.pods(tenant))
    return {found.get(f"{WAITING_PREFIX}f", "") for found in annotations}


async def why_held(site, tenant):
    return {message.partition(":")[0] for message in await messages(site, tenant)}


async def test_a_pod_waits_for_every_plane_and_each_leader_writes_only_its_own(split):
    site = (await split.running(in_planes(3), others="bc")).site
    leaders = await split.leaders()
    split.forget_events()
    slow = site.server.faults["leaf-0-2"].hold_next()
    await site.submit("red", "train", [0, 1])
    await site.expect_held("red", {0: True, 1: True})
    await eventually(
        lambda: messages(site), {"Programming: leaf-0-2: its rules are not yet Active"}
    )
    await eventually(lambda: leaves_with_rules(site), {"leaf-0-0", "leaf-0-1"})
    await site.expect_held("red", {0: True, 1: True})
    slow.release()
    await site.expect_running_pods("red", 2)
    assert owners(site).keys() == {"leaf-0-0", "leaf-0-1", "leaf-0-2"}
    assert {plane: split.written_by(name) for plane, name in leaders.items()} == {
        plane: {f"leaf-0-{plane}"} for plane in range(3)
    }

    (intent,) = await site.expect_intents("red", {"train": ([0, 1], "Isolated")})
    intent = await site.expect("FabricIntent", intent["metadata"]["name"], "Tuned", "red", "Tuned")
    status = intent["status"]
    assert [held["switch"] for held in status["holdings"]] == [*owners(site)]
    assert (status["owner"], status["ports"]) == ("red", 6)
    assert condition(intent)["message"].startswith("planes 0, 1, 2: 2 ports on 1 switch, read back")

    await site.nodes.finish(site.namespace("red"), "train")
    await site.expect_intents("red", {})
    assert owners(site) == {}
    assert len(await site.expect_events("red", "FabricSummary")) == 1


async def test_a_node_changes_owner_only_once_every_plane_has_revoked_it(split):
    site = (await split.running()).site
    await site.submit("red", "first", [0, 2])
    await site.expect_running_pods("red", 2)
    (intent,) = await site.intents("red")
    await site.expect("FabricIntent", intent["metadata"]["name"], "Tuned", "red", "Tuned")
    slow = site.server.faults["leaf-1-1"].hold_next()
    await site.nodes.finish(site.namespace("red"), "first")
    await site.submit("blue", "next", [0])
    await eventually(lambda: why_held(site, "blue"), {"Handover"})
    await site.expect_intents("red", {"first": ([], "Revoking")})
    assert "blue" not in site.owners("leaf-0-1")
    slow.release()
    await site.expect_running_pods("blue", 1)
    await site.expect_intents("red", {})


async def test_one_members_conflict_in_a_plane_holds_up_no_other_member(split):
    site = (await split.running()).site
    await site.author("blue", "theirs", [], members=[{"node": "n0", "nics": ["nic1"]}])
    await site.expect("FabricIntent", "theirs", "Isolated", "blue")
    await site.submit("red", "train", [0, 2])
    await site.expect_intents("red", {"train": ([0, 2], "PortConflict")})
    await site.expect_held("red", {0: True, 2: False})
    assert "blue" not in str(await site.intents("red"))
    assert "blue" not in str(await site.pods("red"))


async def test_planes_that_learn_of_two_jobs_in_another_order_give_a_node_to_the_same_one(split):
    site = (await split.running(in_planes(gate={"keepApart": False}))).site
    if await split.plane_of("b") == 0:
        await split.stop("b")
        await split.expect_leaders("aa")
        split.start("b")
        await split.expect_leaders("ab")
        await split.expect_converged()
    split.deaf_to["b"].add("FabricIntent")
    # If made in the same second, the later job has the name that wins.
    await site.submit("red", "first", [0], gpus=4)
    await site.expect_intents("red", {"first": ([0], "Programming")})
    await site.submit("blue", "second", [0], gpus=4)
    await site.expect_intents("blue", {"second": ([0], "PortConflict")})
    split.deaf_to["b"].clear()
    await site.expect_running_pods("red", 1)
    assert owners(site) == {"leaf-0-0": {"red"}, "leaf-0-1": {"red"}}
    await site.nodes.finish(site.namespace("red"), "first")
    await site.expect_running_pods("blue", 1)


async def test_a_plane_takes_its_agreement_back_when_a_leaf_cannot_be_read(split):
    site = (await split.running()).site
    slow = site.server.faults["leaf-0-0"].hold_next()
    await site.submit("red", "train", [0])
    await eventually(lambda: startable(site), ["0"])
    await site.server.shut_down("leaf-0-1")
    await eventually(lambda: startable(site), [None])
    slow.release()
    await eventually(lambda: why_held(site, "red"), {"SwitchUnread"})
    await site.server.boot("leaf-0-1")
    await site.expect_running_pods("red", 1)


async def test_a_running_pods_release_is_withdrawn_for_an_exposure_in_another_plane(split):
    site = (await split.running()).site
    await site.submit("red", "train", [0, 2])
    await site.expect_running_pods("red", 2)
    await site.server.shut_down("leaf-1-1")
    await site.expect_held("red", {0: False, 2: True})
    await site.server.boot("leaf-1-1")
    await site.expect_held("red", {0: False, 2: False})


async def test_a_job_that_shrinks_stays_ready(split):
    site = (await split.running()).site
    await site.submit("red", "train", [0, 2])
    await site.expect_running_pods("red", 2)
    (intent,) = await site.expect_intents("red", {"train": ([0, 2], "Isolated")})
    await asyncio.sleep(1)  # A transition's time is kept to the second.
    pod = next(pod for pod in await site.pods("red") if pod["spec"]["nodeName"] == "n2")
    done, name = {"status": {"phase": "Succeeded"}}, pod["metadata"]["name"]
    await site.kube.patch(kinds.POD, name, done, site.namespace("red"), subresource="status")
    (smaller,) = await site.expect_intents("red", {"train": ([0], "Isolated")})
    assert condition(smaller)["lastTransitionTime"] == condition(intent)["lastTransitionTime"]


async def leaders_are(split, first, second):
    """Starts them in this order, so that the first leads the fabric."""
    site = await split.site.build(in_planes())
    split.start(first)
    await site.expect("Fabric", "f", "Converged")
    split.start(second)
    await split.expect_leaders(first + second)
    await split.expect_converged()
    split.start_first(sharding=False)  # It only serves the webhook.
    await site.expect_gate()
    return site, await split.leaders()


@pytest.mark.parametrize("stalled", [0, 1])
async def test_a_stalled_watch_of_intents_keeps_no_exposed_node_listed(split, stalled):
    site, leaders = await leaders_are(split, "b", "c")
    slow = site.server.faults["leaf-0-0"].hold_next()
    await site.submit("red", "train", [0])
    await eventually(lambda: startable(site), ["0"])
    await site.expect_intents("red", {"train": ([0], "Programming")})
    await asyncio.wait_for(slow.reached.wait(), 45)
    split.deaf_to[leaders[stalled]].add("FabricIntent")
    await site.kube.patch(INTENT, *await name_and_label(site))  # Later writes now conflict.
    await site.server.shut_down("leaf-0-1")
    await site.expect("Switch", "leaf-0-1", "SwitchUnread")
    slow.release()
    await eventually(lambda: messages(site), {"Programming: plane 1 has yet to confirm its rules"})
    split.deaf_to.clear()
    await site.server.boot("leaf-0-1")
    await site.expect_running_pods("red", 1)


async def name_and_label(site):
    (intent,) = await site.intents("red")
    return intent["metadata"]["name"], {"metadata": {"labels": {"a": "b"}}}, site.namespace("red")


async def test_an_ended_job_stays_while_a_lost_leaf_of_another_plane_may_have_its_rules(split):
    site = (await split.running()).site
    await site.author("red", "job", [0])
    await site.expect("FabricIntent", "job", "Isolated", "red")
    switch = await site.get("Switch", "leaf-0-1")
    await site.server.shut_down("leaf-0-1")
    await site.kube.delete(API_KINDS["Switch"], "leaf-0-1")
    await site.kube.patch(API_KINDS["Switch"], "leaf-0-1", {"metadata": {"finalizers": None}})
    await site.expect("Switch", "spine-0-1", "OneSidedLink")
    await site.kube.delete(INTENT, "job", site.namespace("red"))

    async def holdings():
        (intent,) = await site.intents("red")
        return [held["switch"] for held in intent["status"]["holdings"]], condition(intent)[
            "reason"
        ]

    await eventually(holdings, (["leaf-0-1"], "Revoking"))
    fenced = {"metadata": {"name": "leaf-0-1"}, "spec": switch["spec"] | {"state": "Fenced"}}
    await site.kube.create(API_KINDS["Switch"], fenced)
    await site.expect_intents("red", {})


@pytest.mark.parametrize("is_deleted", [True, False])
async def test_a_plane_that_is_behind_gives_no_job_to_its_former_tenant(
    is_deleted, site, split, monkeypatch
):
    await split.running()

    async def recorded_owners():
        statuses = (intent.get("status", {}) for intent in await site.intents("blue"))
        return [status["owner"] for status in statuses if status.get("holdings")]

    with monkeypatch.context() as behind:
        behind.setattr(Shard, "is_led_with", lambda *_: False)  # So it takes no edit.
        if is_deleted:
            await site.kube.delete(API_KINDS["Tenant"], "blue")
        else:
            await site.patch("Tenant", "blue", {"namespaces": ["elsewhere"]})
            await site.expect("Tenant", "blue", "Valid")
            await split.two_reads_of_each_switch()
        await site.submit("blue", "late", [0, 3])
        await eventually(recorded_owners, ["_none"])
        await split.two_reads_of_each_switch()
        assert await recorded_owners() == ["_none"]
    await site.expect_running_pods("blue", 2)
