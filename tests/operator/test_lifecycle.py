import base64
import json

import pytest

from railwright.common.errors import UserError
from railwright.k8s import kinds
from railwright.k8s.store import API_KINDS
from railwright.k8s.transport import KubeError
from railwright.lab.twin_fabric.boot import SECRET
from railwright.operator.controller import Settings
from railwright.operator.manager import Operator
from railwright.operator.webhook.registration import CONFIGURATION, WEBHOOKS
from tests.fabrics import clos, host_rules
from tests.operator.site import condition, eventually


async def with_a_job(site):
    await site.running()
    await site.author("red", "a", [0, 3])
    await site.expect("FabricIntent", "a", "Tuned", "red", of="Tuned")

    async def is_predicted():  # It is the last thing to be written.
        return "prediction" in (await site.get("FabricIntent", "a", "red"))["status"]

    await eventually(is_predicted)
    return await site.expect("FabricIntent", "a", "Isolated", "red")


async def test_a_clean_restart_writes_nothing_and_disturbs_no_status(site):
    intent = await with_a_job(site)
    await site.stop()
    before = site.sets()
    site.start()
    await site.two_reads_of_each_switch()
    assert site.sets() == before
    assert await site.get("FabricIntent", "a", "red") == intent


async def test_a_set_from_the_last_operator_cannot_land_after_the_next_has_handed_the_port_on(site):
    await site.running(gate=False)
    hold = site.server.faults["leaf-0-0"].hold_next()
    await site.submit("red", "first", [0])
    await hold.reached.wait()
    await site.stop()
    await site.expect_running_pods("red", 1)
    await site.nodes.finish(site.namespace("red"), "first")
    await site.submit("blue", "second", [0])
    site.start()
    await site.expect_intents("blue", {"second": ([0], "Isolated")})
    await site.expect_intents("red", {})
    seen = set()
    site.twins["leaf-0-0"].on_move = lambda _: seen.update(site.owners("leaf-0-0"))
    hold.release()
    await hold.finished.wait()
    assert seen | site.owners("leaf-0-0") == {"blue"}


async def test_observe_mode_never_writes_and_enforce_then_does(site):
    await site.build(clos(rails=1, mode="Observe"))
    site.start()
    await site.submit("red", "a", [0])
    await site.expect_intents("red", {"a": ([0], "Observing")})
    await site.expect("Fabric", "f", "Observing")
    assert set(site.sets().values()) == {0}
    await site.patch("Fabric", "f", {"mode": "Enforce"})
    await site.expect_intents("red", {"a": ([0], "Isolated")})


async def test_an_invalid_switch_stalls_alone_while_jobs_are_served(site):
    await site.running()
    spec = (await site.get("Switch", "leaf-1-0"))["spec"]
    spec["ports"][-1]["peer"]["switch"] = "spine-9"
    await site.patch("Switch", "leaf-1-0", spec)
    switch = await site.expect("Switch", "leaf-1-0", "OneSidedLink", of="Stalled")
    assert "did you mean spine-0?" in condition(switch)["message"]
    await site.patch("Tenant", "blue", {"profiles": ["absent"]})
    await site.expect("Tenant", "blue", "UnknownProfile")
    await site.author("red", "a", [0, 3])
    (intent,) = await site.expect_intents("red", {"a": ([0, 3], "Isolated")})
    assert intent["status"]["owner"] == "red"
    await site.expect("Switch", "leaf-0-0", "Converged")
    await site.expect("Fabric", "f", "SwitchesStalled")


async def test_the_operator_flaps_no_port_and_keeps_a_ledger_of_what_is_not_its_own(site):
    await site.running()
    twin = site.twins["leaf-0-0"]
    twin.load("FLEX_COUNTER_TABLE", "PORT", {"FLEX_COUNTER_STATUS": "disable"})
    twin.load("QUEUE", "Ethernet0|3", {"scheduler": "RW_DEFAULT"})
    await site.expect("Switch", "leaf-0-0", "Drifted")

    async def counting():
        return twin.config["FLEX_COUNTER_TABLE"]["PORT"]["FLEX_COUNTER_STATUS"]

    await eventually(counting, "enable")
    secret = await site.kube.get(kinds.SECRET, "railwright-ledger-leaf-0-0", SECRET["namespace"])
    originals = json.loads(base64.b64decode(secret["data"]["ledger.json"]))
    assert originals["originals"] == {"FLEX_COUNTER_TABLE|PORT": {"FLEX_COUNTER_STATUS": "disable"}}
    assert twin.flaps == []


async def test_deleting_what_is_in_use_waits_for_the_job_and_wipes_nothing(site):
    await with_a_job(site)
    doomed = [("Fabric", "f"), ("Switch", "leaf-0-0"), ("Tenant", "red")]
    for kind, name in [*doomed, ("Tenant", "blue")]:
        await site.kube.delete(API_KINDS[kind], name)

    async def remaining():
        return [item for item in [*doomed, ("Tenant", "blue")] if await site.get(*item)]

    await eventually(remaining, doomed)
    await site.two_reads_of_each_switch()
    assert (await remaining(), site.owners("leaf-0-0")) == (doomed, {"red"})
    await site.kube.delete(API_KINDS["FabricIntent"], "a", site.namespace("red"))
    await eventually(remaining, [])
    await site.expect_intents("red", {})
    assert [
        rule["PACKET_ACTION"] for rule in host_rules(site.twins["leaf-0-0"].config).values()
    ] == ["DROP"]


async def test_a_missing_secret_is_named_on_each_switch(site):
    await site.build()
    await site.kube.delete(kinds.SECRET, SECRET["name"], SECRET["namespace"])
    site.start()
    switch = await site.expect("Switch", "spine-0", "SwitchUnread")
    assert condition(switch)["message"].startswith(
        "there is no Secret railwright-system/twin-credentials"
    )


async def test_a_missing_namespace_stops_the_operator_with_a_hint(site):
    with pytest.raises(UserError, match="There is no namespace absent; create it"):
        await Operator(site.kube, Settings("absent")).run()


async def test_a_running_job_stays_ready_through_a_takeover(site):
    intent = await with_a_job(site)
    await site.stop()
    lease = {"metadata": {"annotations": {"railwright.dev/released-cleanly": None}}}
    await site.kube.patch(kinds.LEASE, "railwright-f", lease, SECRET["namespace"])
    hold = site.server.faults["leaf-0-0"].hold_next()
    site.start()
    await hold.reached.wait()
    await site.expect("Switch", "leaf-0-0", "Progressing")
    assert await site.get("FabricIntent", "a", "red") == intent
    hold.release()
    await site.expect("Switch", "leaf-0-0", "Converged")


async def test_a_switch_that_is_being_deleted_takes_no_new_job(site):
    await with_a_job(site)
    await site.kube.delete(API_KINDS["Switch"], "leaf-0-0")
    await site.author("blue", "late", [1, 4])
    late = await site.expect("FabricIntent", "late", "SwitchDeleted", "blue")
    assert [holding["switch"] for holding in late["status"]["holdings"]] == ["leaf-1-0"]
    for tenant, name in (("red", "a"), ("blue", "late")):
        await site.kube.delete(API_KINDS["FabricIntent"], name, site.namespace(tenant))
        await site.expect_intents(tenant, {})


async def test_a_copy_of_a_derived_intent_is_an_engineers_and_can_be_deleted(site):
    await site.running()
    await site.author("red", "copy", [0], workload={"kind": "Job", "name": "x", "uid": "1"})
    await site.expect("FabricIntent", "copy", "Isolated", "red")
    with pytest.raises(KubeError, match="workload cannot be changed"):
        await site.kube.patch(
            API_KINDS["FabricIntent"], "copy", {"spec": {"workload": None}}, site.namespace("red")
        )
    await site.kube.delete(API_KINDS["FabricIntent"], "copy", site.namespace("red"))
    await site.expect_intents("red", {})


async def test_a_profile_edit_retunes_a_running_job(site):
    await with_a_job(site)
    await site.patch("TrafficProfile", "bulk", {"pfc": {"alphaLog2": -2}})

    async def alpha():
        return site.twins["leaf-0-0"].config["BUFFER_PROFILE"]["RW_PG3_445770_18796"]["dynamic_th"]

    await eventually(alpha, "-2")


async def test_an_operator_in_another_namespace_stays_out(site, caplog):
    await site.running()
    await site.stop()
    site.sent.clear()
    webhooks = await site.kube.get(WEBHOOKS, CONFIGURATION)
    site.account = site.kube  # The chart's account could not get even that far.
    site.webhook_port = 0
    site.start(namespace="default")

    async def has_declined():
        return "not serving it; run with --namespace railwright-system" in caplog.text

    await eventually(has_declined)
    assert (site.sent, await site.kube.find(kinds.LEASE, "railwright-f", "default")) == ([], None)
    assert await site.kube.get(WEBHOOKS, CONFIGURATION) == webhooks
