"""Which Workloads the admission check holds, and what it writes."""

import json
import logging
from dataclasses import replace

import pytest
import yaml

from railwright.api.reasons import Reason
from railwright.k8s import kinds
from railwright.k8s.store import INTENT
from railwright.k8s.transport import KubeError
from railwright.lab.cluster import ClusterError
from railwright.operator.kueue import check_states
from railwright.operator.sources.kueue import ADMISSION_CHECK, WORKLOAD, reduce_workload
from railwright.planner.model import Refused
from railwright.topology.cabling import PortId
from tests.fabrics import FIXED_RULES, clos
from tests.lab.cables import swap_cables
from tests.operator.kueue.queue import CHECK
from tests.operator.site import eventually, gpu_pod
from tests.operator.test_gate import break_isolation
from tests.operator.test_mistakes import UNREADABLE
from tests.shared import ROOT, needs_shared

pytestmark = needs_shared


async def test_kueue_is_noticed_later_and_a_check_is_active_while_it_names_a_fabric(
    site, queue, caplog
):
    await queue.uninstall()
    await site.running(gate=False)
    assert not [r for r in caplog.records if r.levelno >= logging.WARNING and "ueue" in r.message]
    await queue.ready()
    await queue.add_check("theirs", controller="example.com/other")
    await queue.add_check("bare", fabric=None)
    how_to = (ROOT / "docs/how-to/hold-jobs-in-kueue.md").read_text()
    documented = yaml.safe_load(how_to.split('title="check.yaml"')[1].split("```")[0])
    await site.kube.create(ADMISSION_CHECK, documented | {"metadata": {"name": "astray"}})
    await eventually(queue.active, [("Active", "True", "Valid")])
    await eventually(lambda: queue.active("bare"), [("Active", "False", "Invalid")])
    await eventually(lambda: queue.active("astray"), [("Active", "False", "UnknownFabric")])
    assert await queue.active("theirs") == []

    train = await queue.submit("red", "train", 2, checks=("astray", CHECK, "theirs"))
    others = [await train.entry("astray"), await train.entry("theirs")]
    await train.reserve()
    await train.expect("Ready", "Valid")
    assert [await train.entry("astray"), await train.entry("theirs")] == others
    assert await site.intents("red") == []

    await site.patch("Fabric", "f", UNREADABLE)
    await eventually(queue.active, [("Active", "False", "FabricInvalid")])


async def test_a_workload_goes_back_to_its_queue_for_what_would_hold_it_on_any_node(site, queue):
    await site.running(gate=False)
    await site.kube.create(kinds.NAMESPACE, {"metadata": {"name": site.namespace("nobody")}})
    stray = await (await queue.submit("nobody", "stray", 2)).reserve([0, 1])
    await stray.expect("Retry", "UnknownTenant")
    greedy = await (await queue.submit("blue", "greedy", 1, profile="bulk")).reserve([2])
    await greedy.expect("Retry", "ProfileNotAllowed")
    untuned = await (await queue.submit("blue", "untuned", 1, profile="missing")).reserve()
    await untuned.expect("Ready", "Valid")

    await site.patch("Tenant", "red", {"suspend": True})
    await site.expect("Tenant", "red", "Valid")
    train = await (await queue.submit("red", "train", 2)).reserve([0, 1])
    assert (await train.expect("Retry", "TenantSuspended"))["requeueAfterSeconds"] == 15
    await site.patch("Tenant", "red", {"suspend": False})
    await site.patch("Fabric", "f", {"suspend": True})
    await train.evict()
    await train.reserve()
    assert (await train.expect("Retry", "Suspended"))["requeueAfterSeconds"] == 30
    assert await site.kube.list(INTENT) == []

    cpus_only = gpu_pod(containers=[{"name": "c", "image": "none"}])
    await (await (await queue.submit("red", "cpus", 1, pod=cpus_only)).reserve([0])).expect(
        "Ready", "Valid"
    )
    uncabled = {"metadata": {"name": "n99", "labels": {"kubernetes.io/hostname": "n99"}}}
    await site.kube.create(kinds.NODE, uncabled)
    site.defer(lambda: site.kube.delete(kinds.NODE, "n99"))
    await (await (await queue.submit("red", "away", 1)).reserve([99])).expect("Ready", "Valid")
    admitted = await queue.submit("red", "admitted", 1)
    await admitted.change(lambda _: admitted.admission([3]), QuotaReserved=True, Admitted=True)
    await admitted.expect("Ready", "Valid")

    await site.patch("Fabric", "f", {"suspend": False})
    await site.expect("Fabric", "f", "Converged")
    await train.evict()
    await train.reserve()
    assert "requeueAfterSeconds" not in await train.expect("Ready", "Valid")

    await site.patch("Fabric", "f", {"mode": "Observe"})
    await stray.evict()
    await stray.reserve([0, 1])
    await stray.expect("Ready", "Valid")
    assert await site.intents("nobody") == []


async def test_a_workload_goes_back_to_its_queue_for_what_is_wrong_with_its_nodes(
    site, queue, monkeypatch
):
    budget = {"ruleBudget": FIXED_RULES + 2, "reservePercent": 0}
    await site.running(clos(12, rails=1, isolation=budget), gate=False)
    await site.patch("Switch", "leaf-1-0", {"state": "Maintenance"})
    ports = PortId("leaf-2-0", "Ethernet0"), PortId("leaf-2-0", "Ethernet4")
    swap_cables(site.topology, site.twins, *ports)
    await site.expect("Switch", "leaf-2-0", "Miscabled", of="Cabled")
    for nodes, reason in (
        ([3], "Maintenance"),
        ([6], "Miscabled"),
        ([0, 2, 9], "RuleBudgetExceeded"),
    ):
        held = await (await queue.submit("red", reason.lower(), len(nodes))).reserve(nodes)
        await held.expect("Retry", reason)
        await site.expect_intents("red", {})

    repair = break_isolation(site, "leaf-3-0")
    await repair.reached.wait()
    for name, nodes in (("placed", [0]), ("unplaced", [])):
        exposed = await (await queue.submit("red", name, 1)).reserve(nodes)
        await exposed.expect("Retry", "IsolationBroken")
    repair.release()
    await site.expect_intents("red", {})
    await site.expect("Switch", "leaf-3-0", "Converged")

    site.server.faults["leaf-0-0"].unreachable = True
    await site.expect("Switch", "leaf-0-0", "SwitchUnread")
    train = await (await queue.submit("red", "train", 1)).reserve([0])
    await train.expect("Pending", "SwitchUnread")
    monkeypatch.setattr(check_states, "FAULT_SECONDS", 0)
    await train.expect("Retry", "SwitchUnread")

    await (await (await queue.submit("red", "anywhere", 1)).reserve()).expect("Ready", "Valid")
    for name in site.topology.host_leaves:
        site.server.faults[name].unreachable = True
    for name in site.topology.host_leaves:
        await site.expect("Switch", name, "SwitchUnread")
    await (await (await queue.submit("red", "nowhere", 1)).reserve()).expect(
        "Retry", "SwitchUnread"
    )


async def test_nothing_is_written_to_a_workload_that_has_changed_since_it_was_judged(site, queue):
    await site.build()
    train = await (await queue.submit("red", "train", 1)).reserve([0])
    judged, refusal = reduce_workload(await train.get()), Refused(Reason.MISCABLED, "it is")
    patch = site.account.patch

    async def admitted_first(*args, **options):
        site.account.patch = patch
        await train.change(Admitted=True)
        return await patch(*args, **options)

    site.account.patch = admitted_first
    await check_states.write_state(site.account, judged, judged.checks, "Retry", refusal)
    assert await train.state() == ("Pending", "")

    await train.evict(frees_quota=False)
    for stale in (judged, replace(judged, is_admitted=True)):
        await check_states.write_state(site.account, stale, stale.checks, "Ready", refusal)
    assert await train.state() == ("Pending", "")


async def test_only_kueue_gives_a_workload_nodes(site, queue, control_plane):
    await site.build()
    namespace = site.namespace("red")
    owner = ("rolebinding", "owner", "--clusterrole=cluster-admin", "--user=tenant")
    control_plane.kubectl("-n", namespace, "create", *owner)
    train = await (await queue.submit("red", "train", 1)).reserve([0])

    def as_tenant(status):
        flags = ("--subresource=status", "--type=merge", "--dry-run=server", "--as=tenant")
        patch = f"-p={json.dumps({'status': status})}"
        control_plane.kubectl("-n", namespace, "patch", WORKLOAD.plural, "train", patch, *flags)

    as_tenant({"accumulatedPastExecutionTimeSeconds": 1})
    with pytest.raises(ClusterError, match="permission to write workloads/status, cluster-wide"):
        as_tenant(train.admission([1]))
    for status in (train.admission([1]), {"conditions": [], "admissionChecks": None}):
        patch = {"status": status}
        with pytest.raises(KubeError, match="Railwright may not change a Workload's admission"):
            await site.account.patch(WORKLOAD, "train", patch, namespace, subresource="status")

    entries = {"admissionChecks": [await train.entry()]}
    await train.change(lambda _: {"admissionChecks": None})
    with pytest.raises(ClusterError, match="permission to write workloads/status, cluster-wide"):
        as_tenant(entries)
