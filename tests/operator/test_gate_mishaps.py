"""The gate, where an edit, a restart or a slow replica comes at the wrong moment."""

import asyncio

import pytest

from railwright.k8s import kinds
from railwright.k8s.store import API_KINDS
from railwright.operator.reconcilers import gate
from railwright.operator.sources.pods import FABRICS_ANNOTATION, GATE
from railwright.operator.webhook import registration
from railwright.sonic.gnmi import GnmiClient
from tests.fabrics import ADOPTED, clos, isolation_rules, resource, stock
from tests.operator.site import condition, eventually, gpu_pod
from tests.operator.test_gate import FAR, NEAR, expect_told, new_namespace
from tests.witness import passing


async def make_tenant(site, name):
    spec = {"namespaces": [site.namespace(name)]}
    await site.kube.create(API_KINDS["Tenant"], resource("Tenant", name, spec))


async def expect_told_of_an_old_rule(site, tenant):
    async def told():
        marks = [pod["metadata"]["annotations"] for pod in await site.pods(tenant)]
        return any("an old rule has come back" in str(mark) for mark in marks)

    await eventually(told)


async def test_a_mistyped_protected_prefix_leaves_the_gate_in_place(site):
    await site.running()
    await site.submit("blue", "owner", [0], gpus=4)
    await site.expect_running_pods("blue", 1)
    await site.patch("Fabric", "f", {"isolation": {"protectedPrefixes": ["172.128.0.0/9"]}})
    await site.expect_intents("blue", {"owner": ([0], "PortUnusable")})
    await site.expect("Fabric", "f", "AllGated", of="Gated")
    await site.submit("red", "rival", [0], gpus=4)
    await expect_told(site, "red", "PortConflict")


async def test_a_restart_remembers_a_leaf_that_was_open_when_it_went_silent(site):
    await site.running()
    await site.patch("Switch", FAR, {"state": "Maintenance"})
    await site.expect("Switch", FAR, "Maintenance")
    for name in isolation_rules(site.twins[FAR].config):
        site.twins[FAR].load("ACL_RULE", name, None)
    await site.expect("Switch", FAR, "IsolationBroken")
    await site.two_reads_of_each_switch()
    await site.stop()
    site.server.faults[FAR].unreachable = True
    site.start()
    await site.expect_gate()
    await site.submit("red", "new", [0])
    await expect_told(site, "red", "SwitchUnread")


async def test_a_leaf_that_hangs_a_new_leaders_first_read_holds_no_job_elsewhere(site, monkeypatch):
    await site.running()
    await site.two_reads_of_each_switch()
    await site.stop()
    port, read_config = (
        (await site.get("Switch", FAR))["spec"]["management"]["port"],
        GnmiClient.read_config,
    )

    async def hanging(client):
        if client.management.port == port:
            await asyncio.Event().wait()
        return await read_config(client)

    monkeypatch.setattr(GnmiClient, "read_config", hanging)
    site.start()
    await site.expect_gate()
    await site.submit("red", "new", [0])
    await site.expect_running_pods("red", 1)


@pytest.mark.parametrize("has_ended", [False, True])
async def test_no_pod_starts_while_its_owners_old_permit_leads_to_anothers_node(site, has_ended):
    await site.running()
    await site.submit("red", "before", [0, 3])
    await site.expect_running_pods("red", 2)
    older = isolation_rules(site.twins[FAR].config)
    await site.nodes.finish(site.namespace("red"))
    await site.expect_intents("red", {})
    await site.submit("blue", "victim", [0])
    await site.submit("red", "running", [1])
    await site.expect_running_pods("blue", 1)
    await site.expect_running_pods("red", 1)
    if has_ended:
        await site.nodes.finish(site.namespace("blue"))
        await site.expect_intents("blue", {})
    await site.two_reads_of_each_switch()
    hold = site.server.faults[FAR].hold_next()
    for name, rule in older.items():
        site.twins[FAR].load("ACL_RULE", name, rule)
    await hold.reached.wait()
    await site.submit("red", "next", [2])
    await expect_told_of_an_old_rule(site, "red")
    await site.expect_intents("red", {"running": ([1], "Isolated"), "next": ([2], "Handover")})
    hold.release()
    await site.expect_running_pods("red", 2)
    await site.expect_intents("red", {"running": ([1], "Isolated"), "next": ([2], "Isolated")})


async def test_no_pod_starts_while_an_old_rule_cuts_off_one_that_its_owner_runs(site, monkeypatch):
    monkeypatch.setattr(gate, "WITHDRAW_SECONDS", 3600)
    await site.running()
    await site.submit("red", "before", [3])
    await site.expect_running_pods("red", 1)
    older = isolation_rules(site.twins[FAR].config)
    await site.nodes.finish(site.namespace("red"))
    await site.submit("blue", "running", [3])
    await site.expect_running_pods("blue", 1)
    await site.two_reads_of_each_switch()
    hold = site.server.faults[FAR].hold_next()
    for name in isolation_rules(site.twins[FAR].config).keys() | older.keys():
        site.twins[FAR].load("ACL_RULE", name, older.get(name))
    await hold.reached.wait()
    await site.submit("blue", "next", [0])
    await expect_told_of_an_old_rule(site, "blue")
    permits = site.server.faults[FAR].hold_next()  # The first Set only removes the old rule.
    hold.release()
    await permits.reached.wait()
    await site.two_reads_of_each_switch(NEAR)
    assert {p["spec"]["nodeName"]: p["status"]["phase"] for p in await site.pods("blue")} == {
        "n0": "Pending",
        "n3": "Running",
    }
    permits.release()
    await site.expect_running_pods("blue", 2)


async def test_the_entry_of_a_fabric_that_is_not_known_takes_no_gate_away(site, monkeypatch):
    async def paused(_):
        pass

    await site.running()
    monkeypatch.setattr(registration.Registration, "register", paused)
    (entry,) = (await site.kube.get(registration.WEBHOOKS, "railwright"))["webhooks"]
    place = entry["clientConfig"] | {"url": entry["clientConfig"]["url"][:-1] + "g"}
    other = entry | {"name": registration.entry_name("g"), "clientConfig": place}

    async def fabrics():
        marks = {"labels": {"railwright.dev/gated": ""}, "annotations": {FABRICS_ANNOTATION: "--x"}}
        return (await site.admitted("red", **marks))["metadata"]["annotations"][FABRICS_ANNOTATION]

    for entries, expected in (([entry, other], "f,g"), ([entry], "f"), ([other, entry], "f,g")):
        await site.kube.patch(registration.WEBHOOKS, "railwright", {"webhooks": entries})
        await eventually(fabrics, expected)


async def test_pods_that_share_a_node_get_no_reach_from_being_given_two_tenants(site):
    await site.running()
    for name in ("teal", "ochre"):
        await new_namespace(site, name)
        await site.submit(name, "job", [0], gpus=2)
        await site.expect_running_pods(name, 1)
    for name in ("teal", "ochre"):
        await make_tenant(site, name)
    for name in ("teal", "ochre"):
        await site.expect("Tenant", name, "Valid")
        await site.expect_intents(name, {"job": ([0], "PortConflict")})
    await site.two_reads_of_each_switch()
    assert site.owners(NEAR) == set()
    await site.nodes.finish(site.namespace("teal"))
    await site.expect_intents("ochre", {"job": ([0], "Isolated")})


async def test_a_pod_on_the_hosts_network_that_came_before_its_tenant_is_named(site):
    await site.running()
    await new_namespace(site, "teal")
    metadata = {"name": "early", "namespace": site.namespace("teal")}
    spec = gpu_pod(0, hostNetwork=True, nodeName="n0")
    await site.kube.create(kinds.POD, {"metadata": metadata, "spec": spec})
    await make_tenant(site, "teal")
    fabric = await site.expect("Fabric", "f", "UngatedPods", of="Gated")
    assert f"{metadata['namespace']}/early" in condition(fabric, "Gated")["message"]


async def test_a_suspended_tenants_running_job_survives_the_first_deny_rules(site):
    await site.build(clos(rails=1, mode="Observe", **ADOPTED), stock(clos(rails=1)))
    site.start()
    await site.submit("red", "old", [0, 3])
    await site.expect_intents("red", {"old": ([0, 3], "Observing")})
    await site.patch("Tenant", "red", {"suspend": True})
    await site.patch("Fabric", "f", {"mode": "Enforce"})
    await site.expect_intents("red", {"old": ([0, 3], "Isolated")})
    assert passing(site.twins[NEAR], site.topology) == {("n0", "n3")}


async def test_a_suspended_tenant_starts_nothing_under_audit(site):
    await site.build(clos(rails=1, mode="Audit"))
    await site.patch("Tenant", "red", {"suspend": True})
    site.start()
    await site.expect_gate()
    await site.submit("red", "new", [0])
    await expect_told(site, "red", "TenantSuspended")
    await site.patch("Tenant", "red", {"suspend": False})
    await site.expect_running_pods("red", 1)


async def test_a_gate_that_runs_again_is_not_timed_from_the_pods_binding(site):
    async def gate_seconds():
        return [i.get("status", {}).get("gateSeconds") for i in await site.intents("red")]

    async def is_timed():
        return await gate_seconds() not in ([], [None])

    await site.running()
    metadata = {"name": "server", "namespace": site.namespace("red")}
    await site.kube.create(
        kinds.POD, {"metadata": metadata, "spec": gpu_pod(restartPolicy="Always")}
    )
    await eventually(is_timed)
    first, ((passed,),) = (
        await gate_seconds(),
        [p["status"]["initContainerStatuses"] for p in await site.pods("red")],
    )
    assert passed["name"] == GATE
    for state in ({"running": {}}, {"terminated": {"exitCode": 0}}):
        status = {"status": {"initContainerStatuses": [passed | {"state": state}]}}
        await site.kube.patch(
            kinds.POD, "server", status, metadata["namespace"], subresource="status"
        )
        for _ in range(2):
            await site.two_reads_of_each_switch()
    assert await gate_seconds() == first


async def test_a_pod_of_no_tenant_pauses_no_edit(site):
    services = [{"name": "storage", "prefixes": ["192.0.2.0/24"]}]
    await site.running(clos(rails=1, isolation={"services": services}))
    await new_namespace(site, "nobody")
    await site.submit("nobody", "stray", [0])
    await site.expect_intents("nobody", {"stray": ([0], "NoTenant")})
    await site.patch("Fabric", "f", {"isolation": {"services": []}})
    await site.expect("Fabric", "f", "Converged")
