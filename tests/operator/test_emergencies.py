"""`isolation open` and `close`, `status` and `quarantine release`, in a cluster."""

import asyncio
import json
import os
import subprocess
from dataclasses import replace
from unittest.mock import AsyncMock

import pytest
import yaml

from railwright.api.errors import InvalidInput
from railwright.api.fabric import OPEN_LABEL
from railwright.api.intent import derived_suffix
from railwright.common.errors import UserError
from railwright.executor.history import History
from railwright.executor.ledger import Ledgers
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import POD
from railwright.k8s.lease import Leadership
from railwright.k8s.secrets import SecretStateStore
from railwright.k8s.store import API_KINDS
from railwright.k8s.transport import KubeError
from railwright.lab.cluster.programs import programs_directory
from railwright.manifests.loading import Loaded
from railwright.operator import quarantine
from railwright.topology.inputs import ClusterObjects, checked
from tests.cli.conftest import RAILWRIGHT
from tests.fabrics import clos, intent, resource, spec_of, topology_of
from tests.operator.commands import (
    ENGINEER,
    RESPONDER,
    everything_passing,
    problems,
    quick_commands,
    watch_moves,
)
from tests.operator.site import TIMING, eventually
from tests.witness import pairs

commands = pytest.fixture(quick_commands, name="commands")

ALL = pairs(range(6))


async def test_with_the_operator_dead_a_fabric_opens_and_closes(site, commands, monkeypatch):
    commands = await commands.bound_to(site, RESPONDER)
    await site.running()
    await site.submit("red", "old", [0, 3])
    await site.expect_intents("red", {"old": ([0, 3], "Isolated")})
    await site.submit("blue", "held", [1, 4])
    site.server.faults["leaf-1-0"].unreachable = True
    await site.expect_held("blue", {1: True, 4: True})
    with monkeypatch.context() as crash:
        crash.setattr(Leadership, "release", AsyncMock())
        await site.stop()
    faulty = resource("Tenant", "faulty", {"namespaces": [site.namespace("green")]})
    await site.kube.create(API_KINDS["Tenant"], faulty)
    await site.patch("Fabric", "f", {"suspend": True})
    before = await commands.status()
    assert sum(len(group["names"]) for group in before["held"]) == 2

    assert problems(await commands.open()) == [("Switch leaf-1-0", "SwitchUnread")]
    assert "new pods are not held, and are cut off on leaf-1-0 if" in commands.warnings
    await site.expect_held("blue", {1: False, 4: False})
    await site.expect_gate(present=False)
    assert everything_passing(site) >= {(a, b) for a, b in ALL if a < "n3"}
    site.server.faults["leaf-1-0"].unreachable = False
    assert {sent["switch"] for sent in (await commands.open())["sets"]} == {"leaf-1-0"}
    assert everything_passing(site) == ALL
    state_store = SecretStateStore(site.kube, "railwright-system")
    assert not (await Ledgers(state_store).load("leaf-1-0"))[1].enforced
    assert (await History(state_store, "leaf-1-0").records("history"))[-1].why == "isolation open"
    assert "isolation close f" in (await commands.status())["next"][0]

    await site.submit("red", "new", [2, 5])
    await site.expect_running_pods("red", 4)
    kept = pairs([0, 2, 3, 5], [1, 4])
    cuts = watch_moves(site, kept)
    suspended = await commands.close()
    assert problems(suspended) == [(f"Switch leaf-{n}-0", "NotEnforcing") for n in (0, 1)]
    await site.patch("Fabric", "f", {"suspend": False})
    assert (await commands.close())["ok"]
    assert everything_passing(site) == kept
    assert cuts
    assert not any(cuts)


async def test_a_live_operator_stands_back_and_then_enforces_again(site, commands, monkeypatch):
    monkeypatch.setattr("tests.operator.site.TIMING", replace(TIMING, reread=600))
    await site.running()
    await site.submit("red", "old", [0, 3])
    await site.expect_intents("red", {"old": ([0, 3], "Isolated")})
    assert (await commands.open())["ok"]
    await site.expect("Fabric", "f", "IsolationOpen")
    await site.expect_gate(present=False)
    await site.expect_intents("red", {"old": ([0, 3], "IsolationOpen")})
    sets = site.sets()
    await site.submit("blue", "new", [1, 4])
    await site.expect_running_pods("blue", 2)
    await site.author("green", "rival", [1])
    await site.expect("FabricIntent", "rival", "PortConflict", "green")
    assert (site.sets(), everything_passing(site)) == (sets, ALL)

    cuts = watch_moves(site, pairs([0, 3], [1, 4]))
    (blocked,) = (await commands.close(seconds=3))["problems"][:1]
    assert blocked["subject"] == "Switch leaf-0-0"
    assert "rival" in blocked["message"]
    await site.kube.delete(API_KINDS["FabricIntent"], "rival", site.namespace("green"))
    assert (await commands.close())["sets"] == []
    assert everything_passing(site) == pairs([0, 3], [1, 4])
    assert not any(cuts)
    await site.expect_gate()


@pytest.mark.parametrize("dies", ["before the opening", "while it is open"])
async def test_closed_with_no_operator_it_admits_no_pod_until_one_is_back(site, commands, dies):
    commands = await commands.bound_to(site, RESPONDER)
    await site.running()
    if dies == "before the opening":
        await site.stop()
    assert (await commands.open())["ok"]
    if dies == "while it is open":
        await site.expect("Fabric", "f", "IsolationOpen")
        await site.stop()
    await site.expect_gate(present=False)
    assert (await commands.close())["ok"]

    async def is_refused():
        try:
            await site.admitted("red")
        except KubeError as error:
            return "failed calling webhook" in str(error)
        return False

    await eventually(is_refused)
    assert await site.admitted("red", {"containers": [{"name": "web", "image": "web"}]})
    site.start()
    await site.expect_gate()


async def test_a_quarantine_ends_on_a_persons_word(site, commands):
    commands = await commands.bound_to(site, ENGINEER)
    await site.running()
    await site.submit("red", "job", [0, 3])
    await site.expect_running_pods("red", 2)
    (lost,) = (pod for pod in await site.pods("red") if pod["spec"]["nodeName"] == "n3")
    collected = {"type": "DisruptionTarget", "status": "True", "reason": "DeletionByPodGC"}
    failed = {"status": {"phase": "Failed", "conditions": [collected]}}
    namespace = site.namespace("red")
    await site.kube.patch(POD, lost["metadata"]["name"], failed, namespace, subresource="status")

    async def quarantined():
        return [*(await commands.status())["quarantined"]]

    await eventually(quarantined, ["n3"])
    with pytest.raises(UserError, match="Node n33 is not in quarantine; did you mean n3"):
        await commands.release("n33")
    (shown,) = await quarantine.intents_holding(site.kube, "n3")
    shown["metadata"]["resourceVersion"] = "1"
    quarantine.quarantined(shown)[0]["quarantine"]["bootId"] = "an-earlier-loss"
    with pytest.raises(UserError, match="has changed meanwhile"):
        await quarantine.release(site.kube, shown, "n3")

    assert (await commands.release("n3"))["steps"]
    await site.expect_intents("red", {"job": ([0], "Isolated")})
    summary = await commands.status()
    assert (summary["quarantined"], summary["unread"]) == ({}, {})
    assert summary["leader"]


async def test_a_held_pod_stops_no_command_and_an_open_that_fails_frees_none(site, commands):
    engineer = await commands.bound_to(site, ENGINEER)
    await site.running()
    await site.author("red", "old", [0, 3])
    await site.expect_intents("red", {"old": ([0, 3], "Isolated")})
    await site.submit("blue", "late", [0])
    await site.expect_intents("blue", {"late": ([0], "PortConflict")})
    await site.expect_held("blue", {0: True})
    await site.stop()

    assert (await commands.verify())["findings"] == []
    assert "Continuing despite FabricIntent blue-" in commands.warnings
    plan = await commands.plan()
    assert (plan["stages"], plan["problems"]) == ([], [])
    with pytest.raises(InvalidInput, match=r"^FabricIntent blue-.* unless you move its pod$"):
        await commands.validate()

    unread = r"(?s)Secret railwright-system/twin-\w+, .* forbidden.* set RAILWRIGHT_CA_FILE"
    for command in (engineer.verify, engineer.open):
        with pytest.raises(UserError, match=unread):
            await command()
    leaves = [site.server.faults[f"leaf-{n}-0"] for n in (0, 1)]
    for leaf in leaves:
        leaf.unreachable = True
    with pytest.raises(UserError, match=r"(?s)leaf-0-0: .*leaf-1-0: .*nothing was changed"):
        await commands.open()
    for leaf in leaves:
        leaf.unreachable, leaf.read_only = False, True
    assert not (await commands.open())["ok"]
    assert "Nothing is open" in commands.warnings
    assert not (await commands.uninstall(keep_base=True))["ok"]
    assert "Nothing is open" in commands.warnings
    summary = await engineer.status()
    assert not summary["open"]
    assert len(summary["held"]) == 1
    assert everything_passing(site) == pairs([0, 3])

    kubectl = site.release.control_plane.kubectl
    await site.kube.patch(API_KINDS["Fabric"], "f", {"metadata": {"labels": {OPEN_LABEL: "true"}}})
    assert not (await commands.open())["ok"]
    assert "keeps its earlier label" in commands.warnings
    command = (await engineer.close())["problems"][-1]["message"].split("`")[1]
    kubectl(*command.removeprefix("kubectl ").split())
    assert not (await engineer.status())["open"]


@pytest.mark.parametrize(
    ("holder", "dedicated", "winner"),
    [(None, False, "red"), ("blue", False, "blue"), (None, True, "green"), ("blue", True, "blue")],
)
def test_a_contested_port_goes_to_its_holder_and_else_to_the_older(holder, dedicated, winner):
    documents = clos(rails=1)
    if dedicated:
        own = {"scope": "Tenant", "fabrics": [{"name": "f", "nodes": ["n0"]}]}
        spec_of(documents, "green").update(own)
    port = topology_of(documents).nodes["n0"][0]
    for day, tenant in enumerate(("red", "blue"), 1):
        job = {"kind": "Job", "name": "job", "uid": tenant}
        derived = intent(f"{tenant}/job{derived_suffix('f', tenant)}", [0, day], workload=job)
        derived["metadata"]["creationTimestamp"] = f"2026-01-0{day}T00:00:00Z"
        if tenant == holder:
            holdings = [{"switch": port.switch, "ports": [port.name]}]
            derived["status"] = {"owner": tenant, "holdings": holdings}
        documents.append(derived)
    cluster, files = ClusterObjects(), Loaded()
    for document in documents:
        cluster.add(document)
        files.add(document)

    inputs = checked(cluster)
    claims = inputs.claims["f"].values()
    assert [claim.owner for claim in claims if port in claim.ports] == [winner]
    assert {claim.owner for claim in claims} == {"red", "blue", winner}
    losers = {"red", "blue", *["green"] * dedicated} - {winner}
    assert {fault.ref.namespace for fault in inputs.tolerated} == losers
    with pytest.raises(InvalidInput, match="remove the node from one of them"):
        checked(files)
    cluster.add(intent("red/authored", [99]))
    with pytest.raises(InvalidInput, match="n99"):
        checked(cluster)


async def test_the_plugin_takes_kubectls_options(site, control_plane, tmp_path):
    await site.build()
    config = yaml.safe_load(control_plane.kubeconfig.read_text())
    context, config["current-context"] = config["current-context"], "elsewhere"
    (kubeconfig := tmp_path / "config").write_text(yaml.safe_dump(config))
    environment = os.environ | {"PATH": str(RAILWRIGHT.parent), "KUBECONFIG": "absent"}

    def kubectl(line):
        program = programs_directory() / "kubectl"
        command = [program, "railwright", *line.split(), f"--kubeconfig={kubeconfig}"]
        return asyncio.to_thread(
            subprocess.run, command, env=environment, input="n\n", capture_output=True, text=True
        )

    valid, declined = await asyncio.gather(
        kubectl(f"--context {context} validate -o json"),
        kubectl(f"isolation open f --context={context}"),
    )
    assert json.loads(valid.stdout)["ok"]
    assert (declined.returncode, declined.stdout) == (1, "")
    assert "every host of Fabric f at https://127.0.0.1:" in declined.stderr
    assert "labels" not in (await site.get("Fabric", "f"))["metadata"]
    assert not any(site.sets().values())
    with pytest.raises(UserError, match=r"Cannot use the kubeconfig .* mistyped"):
        async with KubeClient.connect(kubeconfig, "mistyped"):
            pass
