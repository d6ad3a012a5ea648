"""The agent and its index, on a real API server and with the chart's own accounts."""

import json
from dataclasses import dataclass

import pytest
import typer
import yaml
from typer.testing import CliRunner

from railwright.agents import host_index
from railwright.agents.host_agent import Agent
from railwright.agents.host_index import SHARDS, Index, cables_of, shard_of
from railwright.agents.host_nics import Finding, Machine, Report
from railwright.api.crds import crds_yaml
from railwright.cli.main import app
from railwright.hosts.nics import Cable
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import CONFIG_MAP, EVENT, NODE
from railwright.k8s.store import API_KINDS
from railwright.k8s.transport import KubeError
from tests.fabrics import clos, spec_of
from tests.k8s.support import running, until
from tests.operator.chart import CHART, Release

NAMESPACE = "host-agents"
FABRIC, SWITCH = API_KINDS["Fabric"], API_KINDS["Switch"]


def rendered(release, **values):
    values = {
        "crds": {"install": False},
        "webhook": {"certificates": {"source": "Secret"}},
        "hostAgent": values,
    }
    text = release.helm("template", "railwright", CHART, values=values)
    found = yaml.load_all(text.replace("railwright-system", NAMESPACE), yaml.CSafeLoader)
    return [d for d in found if d and d["metadata"]["name"].startswith("railwright-host-")]


@pytest.fixture(scope="module")
def accounts(control_plane, tmp_path_factory):
    """The folder that holds `agent` and `index`, a kubeconfig each."""
    folder, kubectl = tmp_path_factory.mktemp("accounts"), control_plane.kubectl
    objects = rendered(Release(control_plane, folder), enabled=True)
    everything = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    had_crds = "fabrics.railwright.dev" in kubectl("get", "crd", "-o=name")
    if not had_crds:
        kubectl("create", "-f-", input=crds_yaml())
        control_plane.wait_for_crds()
    kubectl("create", "namespace", NAMESPACE)
    kubectl("create", "--validate=strict", "-f-", input=everything)
    for name in ("agent", "index"):
        control_plane.write_kubeconfig(folder / name, NAMESPACE, f"railwright-host-{name}")
    yield folder
    kubectl("delete", "--wait=false", "-f-", input=everything)
    if not had_crds:  # Helm would not install over them.
        kubectl("delete", "-f-", input=crds_yaml())


@pytest.fixture
async def cluster(accounts, kube, monkeypatch):
    """Fabric `f` with one leaf, and the index running."""
    monkeypatch.setattr(host_index, "QUIET_SECONDS", 0)
    fabric, leaf, *_ = clos(nodes=2, rails=1, spines=0)
    await kube.create(FABRIC, fabric)
    await kube.create(SWITCH, leaf)
    await kube.patch(
        SWITCH, "leaf-0-0", {"status": {"observedGeneration": 1}}, subresource="status"
    )
    index = KubeClient.connect(accounts / "index")
    async with index as client, running(Index(client, NAMESPACE).run()):
        yield leaf
    await kube.delete(SWITCH, "leaf-0-0")
    await kube.delete(FABRIC, "f")


async def test_an_agent_follows_the_fabric_and_reports_on_its_node(
    accounts, cluster, kube, machine, tmp_path
):
    async def shards():
        found = await kube.list(CONFIG_MAP, NAMESPACE, labels="railwright.dev/cabling")
        return {shard["metadata"]["name"]: shard["metadata"]["resourceVersion"] for shard in found}

    async def is_indexed():
        return len(await shards()) == SHARDS

    async def seen_by_the_operator(**rollout):
        generation = (await kube.get(FABRIC, "f"))["metadata"]["generation"]
        status = {"observedGeneration": generation, "rollout": rollout or None}
        status["leaves"] = {"observedGeneration": generation}
        await kube.patch(FABRIC, "f", {"status": status}, subresource="status")

    async def round_says():
        await agent.round()
        events = await kube.list(
            EVENT, "default", fields="source=railwright-host-agent,involvedObject.name=n0"
        )
        for event in events:
            await kube.delete(EVENT, event["metadata"]["name"], "default")
        return {event["reason"]: event["message"] for event in events}

    machine.add_nvidia("nic0", "mlx5_0")
    ready = tmp_path / "ready"
    await until(is_indexed)
    async with KubeClient.connect(accounts / "agent") as client:
        agent = Agent(client, Machine("n0"), NAMESPACE, ready)
        assert "operator has not yet seen" in (await round_says())["NicsDisagree"]
        await seen_by_the_operator(plan="abc")
        assert "rollout that is not finished" in (await round_says())["NicsDisagree"]
        assert await round_says() == {}
        assert (machine.take_writes(), ready.exists()) == ([], False)

        await seen_by_the_operator()
        assert (await round_says()).keys() == {"NicsSet", "NicsAgree"}
        assert (machine.paused("nic0"), ready.exists()) == ([3], True)

        machine.change("nic0", "prio-pfc", ["off"] * 8)
        await kube.patch(FABRIC, "f", {"spec": {"suspend": True}})
        await seen_by_the_operator()
        complaint = (await round_says())["NicsDisagree"]
        assert "Fabric f is suspended. (1) nic0: PFC is 0 0 0 0 0 0 0 0, not 0 0 0 1" in complaint
        assert (machine.paused("nic0"), ready.exists()) == ([], False)

        # Recabling rewrites the shards of the nodes concerned, and no others.
        before = await shards()
        cluster["spec"]["ports"][0]["peer"]["node"] = "n9"
        await kube.patch(SWITCH, "leaf-0-0", {"spec": cluster["spec"]})

        async def has_moved():
            unseen = "the operator has not yet seen the last change to Switch leaf-0-0"
            moved = await cables_of(client, NAMESPACE, "n9") == [
                Cable("nic0", "f", "leaf-0-0", False, unseen)
            ]
            stayed = await cables_of(client, NAMESPACE, "n1")
            return moved and stayed[0].held and not await cables_of(client, NAMESPACE, "n0")

        await until(has_moved)
        after = await shards()
        rewritten = {name for name in after if after[name] != before[name]}
        assert rewritten == {shard_of(node) for node in ("n0", "n1", "n9")}
        assert await round_says() == {"NicsUnknown": "No Switch is cabled to n0"}
        assert ready.exists()

        for request in (
            client.list(SWITCH),
            client.patch(FABRIC, "f", {}),
            client.patch(NODE, "n0", {}, subresource="status"),
            client.patch(CONFIG_MAP, shard_of("n0"), {}, NAMESPACE),
            client.get(CONFIG_MAP, "kube-root-ca.crt", NAMESPACE),
        ):
            with pytest.raises(KubeError, match="HTTP 403"):
                await request


async def test_the_index_does_not_wait_for_a_repair_to_retry_a_write(accounts, kube, monkeypatch):
    monkeypatch.setattr(host_index, "REPAIR_SECONDS", 3600)
    monkeypatch.setattr(host_index, "QUIET_SECONDS", 0)
    attempts = []

    async def publish():
        attempts.append(None)
        raise KubeError("HTTP 429")

    index = Index(kube, NAMESPACE)
    monkeypatch.setattr(index, "_publish", publish)
    async with running(index.run()):
        await until(lambda: len(attempts) == 2)


def test_pools_from_the_cluster_have_its_nodes_names(accounts, control_plane):
    documents = [d for d in clos(nodes=1, rails=1, spines=0) if d["metadata"]["name"] != "blue"]
    spec_of(documents, "red")["fabrics"] = [{"name": "f", "prefixes": ["10.200.0.0/16"]}]
    node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n0.example.com"}}
    items = json.dumps({"apiVersion": "v1", "kind": "List", "items": [*documents, node]})
    control_plane.kubectl("create", "-f-", input=items)
    try:
        line = f"host networks --from-cluster --kubeconfig {control_plane.kubeconfig}"
        assert "nodeName: n0.example.com" in CliRunner().invoke(app, line).output
    finally:
        control_plane.kubectl("delete", "--wait=false", "-f-", input=items)


@pytest.mark.parametrize(("image", "root"), [("", "/host"), ("example.com/with-tools:1", None)])
def test_the_chart_gives_the_commands_what_they_take(control_plane, tmp_path, image, root):
    objects = rendered(
        Release(control_plane, tmp_path), enabled=True, image=image, intervalSeconds=5
    )
    pods = {d["kind"]: d["spec"]["template"]["spec"] for d in objects if "spec" in d}
    commands, options = typer.main.get_command(app).commands["host"].commands, {}
    for pod in pods.values():
        _, name, *args = pod["containers"][0]["args"]
        options[name] = commands[name].make_context(name, args).params
    agent, (container,) = options["agent"], pods["DaemonSet"]["containers"]
    assert agent["namespace"] == options["index"]["namespace"] == NAMESPACE
    assert (agent["interval"], agent["root"] and str(agent["root"])) == (5, root)
    assert container["readinessProbe"]["exec"]["command"][-1] == str(agent["ready_file"])
    assert f"{root or ''}/sys" in [mount["mountPath"] for mount in container["volumeMounts"]]
    (readable,) = (d["rules"][0]["resourceNames"] for d in objects if "resourceNames" in str(d))
    assert set(readable) == {shard_of(f"n{n}") for n in range(16 * SHARDS)}


def test_the_agent_is_off_by_default(control_plane, tmp_path):
    assert rendered(Release(control_plane, tmp_path)) == []


@dataclass
class Forgetful:
    """A cluster, and a node whose NIC never keeps what it is told."""

    fabric: dict
    node = "n0"
    reachable = True
    writes = 0

    async def get(self, kind, name, namespace=None):
        if not self.reachable:
            raise KubeError("no answer")
        return self.fabric if kind == FABRIC else {"data": {"n0": '[["nic0","f","leaf",false]]'}}

    async def create(self, kind, body):
        pass

    async def apply(self, nics):
        self.writes += not nics[0].held
        return Report([Finding("differs" if nics[0].held else "written", "nic0", "PFC", "1", "0")])


async def test_a_write_that_does_not_last_is_tried_ever_less_often(tmp_path):
    fake = Forgetful(clos()[0])
    agent, written = Agent(fake, fake, NAMESPACE, None), []
    for number in range(1, 200):
        await agent.round()
        written += [number] * (fake.writes - len(written))
    assert written == [1, 2, 4, 8, 16, 32, 64, 128, 192]
    fake.fabric["spec"]["classes"][0]["dscp"] = 24
    await agent.round()
    assert fake.writes == len(written) + 1


async def test_without_the_api_server_nothing_is_written_and_the_condition_stays(tmp_path):
    fake, ready = Forgetful(clos()[0]), tmp_path / "ready"
    agent = Agent(fake, fake, NAMESPACE, ready)
    await agent.round()
    fake.reachable = False
    await agent.round()
    assert (fake.writes, ready.exists()) == (1, True)


async def test_nothing_is_written_behind_a_leaf_that_has_not_been_read():
    fake = Forgetful(clos()[0])
    for unread, writes in (("leaf", 0), ("another", 1)):
        fake.fabric["status"] = {"leaves": {"unconfirmedCount": 1, "unconfirmed": [unread]}}
        await Agent(fake, fake, NAMESPACE, None).round()
        assert fake.writes == writes


async def test_nics_that_follow_the_classes_are_wrong_if_their_leaf_does_not(monkeypatch, tmp_path):
    async def agrees(self, verb, nics):
        return [Finding("agrees", nic.name, "PFC", "1", "1") for nic in nics]

    monkeypatch.setattr(Machine, "_run", agrees)
    fake, ready = Forgetful(clos()[0]), tmp_path / "ready"
    agent = Agent(fake, Machine("n0"), NAMESPACE, ready)
    await agent.round()
    assert ready.exists()
    differing = [{"name": "leaf", "problem": "is lossy"}]
    fake.fabric["status"] = {"leaves": {"differingCount": 1, "differing": differing}}
    await agent.round()
    assert not ready.exists()


def test_an_invalid_switch_keeps_its_nics_in_the_index():
    leaf = clos(nodes=1, rails=1)[1]
    leaf["spec"]["ports"][0]["addresses"] = ["10.0.0.999/31"]
    held = Cable("nic0", "f", "leaf-0-0", False, "Switch leaf-0-0 is invalid")
    assert host_index._cables(leaf) == {"n0": [held]}


@pytest.mark.parametrize("command", ["agent --node n0", "index"])
def test_the_context_is_chosen(command, monkeypatch):
    def connect(kubeconfig, context):
        raise KubeError(f"asked for {context} in {kubeconfig}")

    monkeypatch.setattr(KubeClient, "connect", connect)
    monkeypatch.setattr("railwright.cli.host.agent.log_to_stderr", lambda _: None)
    result = CliRunner().invoke(app, f"host {command} --kubeconfig k --context east")
    assert "asked for east in k" in result.output
