import asyncio
import logging
import socket
import time
from contextlib import nullcontext
from dataclasses import replace

import pytest
import yaml
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from railwright.k8s import client
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import CONFIG_MAP, JOB, NAMESPACE, NODE, Kind
from railwright.k8s.transport import Conflict, KubeError, NotFound
from tests.k8s.support import config_map, edited_kubeconfig, until

FLOW_CONTROL = "flowcontrol.apiserver.k8s.io/v1"
FLOW_SCHEMA = Kind(FLOW_CONTROL, "FlowSchema", "flowschemas", namespaced=False)
PRIORITY_LEVEL = Kind(
    FLOW_CONTROL, "PriorityLevelConfiguration", "prioritylevelconfigurations", namespaced=False
)


def test_paths():
    assert JOB.path("team", "train") == "/apis/batch/v1/namespaces/team/jobs/train"
    assert JOB.path() == "/apis/batch/v1/jobs"
    assert NODE.path("ignored", "a/b") == "/api/v1/nodes/a%2Fb"
    with pytest.raises(ValueError, match="needs a namespace"):
        JOB.path(name="train")
    with pytest.raises(ValueError, match="cannot be empty"):
        JOB.path("team", "")


async def test_an_objects_life(kube, namespace):
    created = await kube.create(CONFIG_MAP, config_map(namespace, "a", x="1", y="2"))
    with pytest.raises(Conflict, match="already exists"):
        await kube.create(CONFIG_MAP, config_map(namespace, "a"))

    patched = await kube.patch(CONFIG_MAP, "a", {"data": {"x": None, "z": "3"}}, namespace)
    assert patched["data"] == {"y": "2", "z": "3"}
    with pytest.raises(Conflict, match="has been modified"):
        await kube.replace(CONFIG_MAP, created)
    await kube.replace(CONFIG_MAP, {**patched, "data": {"w": "4"}})
    assert (await kube.get(CONFIG_MAP, "a", namespace))["data"] == {"w": "4"}

    with pytest.raises(Conflict):
        await kube.delete(CONFIG_MAP, "a", namespace, uid="a-namesake")
    await kube.delete(CONFIG_MAP, "a", namespace, uid=created["metadata"]["uid"])
    with pytest.raises(NotFound, match='configmaps "a" not found') as missing:
        await kube.get(CONFIG_MAP, "a", namespace)
    assert missing.value.status == 404


async def test_an_amendment_is_worked_out_again_after_a_conflict(kube, namespace):
    def appended(item):
        return {"data": {"x": item["data"]["x"] + "!"}}

    stale = await kube.create(CONFIG_MAP, config_map(namespace, "a", x="old"))
    await kube.patch(CONFIG_MAP, "a", {"data": {"x": "new"}}, namespace)
    assert await kube.amend(CONFIG_MAP, stale, appended)
    assert (await kube.get(CONFIG_MAP, "a", namespace))["data"] == {"x": "new!"}

    await kube.delete(CONFIG_MAP, "a", namespace)
    assert not await kube.amend(CONFIG_MAP, stale, appended)
    await kube.create(CONFIG_MAP, config_map(namespace, "a", x="namesake"))
    assert not await kube.amend(CONFIG_MAP, stale, appended)


async def test_apply_takes_over_its_own_fields_only(control_plane, kube, namespace):
    control_plane.kubectl(
        "create", "configmap", "a", "-n", namespace, "--from-literal=x=1", "--from-literal=y=2"
    )
    applied = await kube.apply(CONFIG_MAP, config_map(namespace, "a", x="ours"))
    assert applied["data"] == {"x": "ours", "y": "2"}
    managers = {entry["manager"] for entry in applied["metadata"]["managedFields"]}
    assert managers == {"railwright", "kubectl-create"}


async def test_lists_are_paged_selected_and_typed(kube, namespace):
    paged = replace(CONFIG_MAP, page_size=2)
    for name in "abcde":
        await kube.create(CONFIG_MAP, config_map(namespace, name))
    assert [len(page["items"]) async for page in kube.pages(paged, namespace)] == [2, 2, 1]

    items = await kube.list(paged, labels=f"test={namespace}", fields="metadata.name!=c")
    assert [item["metadata"]["name"] for item in items] == ["a", "b", "d", "e"]
    assert {(item["apiVersion"], item["kind"]) for item in items} == {("v1", "ConfigMap")}


async def test_an_unknown_kind_is_not_found(kube):
    with pytest.raises(NotFound, match="404 page not found"):
        await kube.list(Kind("example.com/v1", "Widget", "widgets", namespaced=True))


async def test_an_unreachable_server_is_named(remote, network):
    network.go_down()
    with pytest.raises(KubeError, match="cannot reach the Kubernetes API at https://127") as error:
        await remote.list(NODE)
    assert error.value.status == 0


async def test_a_request_has_a_deadline(remote, network, monkeypatch):
    await remote.list(NAMESPACE)
    network.fall_silent()
    monkeypatch.setattr(client, "REQUEST_SECONDS", 0.2)
    with pytest.raises(KubeError, match="did not answer in time"):
        await remote.list(NAMESPACE)


async def test_a_rotated_token_is_picked_up(control_plane, tmp_path):
    token_file = tmp_path / "token"
    token_file.write_text("expired\n")
    kubeconfig = edited_kubeconfig(
        control_plane.kubeconfig, tmp_path / "config", user={"tokenFile": str(token_file)}
    )
    async with KubeClient.connect(kubeconfig) as kube:
        with pytest.raises(KubeError, match="Unauthorized"):
            await kube.get(NAMESPACE, "default")
        admin = yaml.safe_load(control_plane.kubeconfig.read_text())["users"][0]["user"]
        token_file.write_text(admin["token"] + "\n")
        assert (await kube.get(NAMESPACE, "default"))["status"] == {"phase": "Active"}


async def test_a_pod_uses_its_service_account(control_plane, namespace, tmp_path, monkeypatch):
    cluster = yaml.safe_load(control_plane.kubeconfig.read_text())["clusters"][0]["cluster"]
    token_file = tmp_path / "token"
    token_file.write_text("expired")
    mounted = "kubernetes.aio.config.incluster_config"
    monkeypatch.setattr(f"{mounted}.SERVICE_TOKEN_FILENAME", token_file)
    monkeypatch.setattr(
        f"{mounted}.SERVICE_CERT_FILENAME", control_plane.kubeconfig.with_name("server.crt")
    )
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "absent"))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", cluster["server"].rpartition(":")[2])

    async with KubeClient.connect() as kube:
        token_file.write_text(control_plane.kubectl("create", "token", "default", "-n", namespace))
        with pytest.raises(KubeError, match=f'"system:serviceaccount:{namespace}:default" cannot'):
            await kube.list(NODE)


async def test_throttled_requests_wait_their_turn(control_plane, kube, namespace, tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "railwright.k8s")
    one_at_a_time = {"nominalConcurrencyShares": 0, "limitResponse": {"type": "Reject"}}
    level = {"type": "Limited", "limited": {**one_at_a_time, "borrowingLimitPercent": 0}}
    rule = {
        "subjects": [{"kind": "Group", "group": {"name": f"system:serviceaccounts:{namespace}"}}],
        "resourceRules": [
            {"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"], "clusterScope": True}
        ],
    }
    schema = {"priorityLevelConfiguration": {"name": namespace}, "rules": [rule]}
    await kube.create(PRIORITY_LEVEL, {"metadata": {"name": namespace}, "spec": level})
    await kube.create(FLOW_SCHEMA, {"metadata": {"name": namespace}, "spec": schema})
    token = control_plane.kubectl("create", "token", "default", "-n", namespace)
    kubeconfig = edited_kubeconfig(control_plane.kubeconfig, tmp_path / "c", user={"token": token})
    review = Kind("authentication.k8s.io/v1", "SelfSubjectReview", "selfsubjectreviews", False)

    async with KubeClient.connect(kubeconfig) as limited:

        async def a_burst_is_throttled():
            burst = [limited.create(review, {"metadata": {}}) for _ in range(4)]
            users = {r["status"]["userInfo"]["username"] for r in await asyncio.gather(*burst)}
            assert users == {f"system:serviceaccount:{namespace}:default"}
            return "Throttled" in caplog.text

        await until(a_burst_is_throttled)


async def test_a_kubeconfig_that_acts_as_another_has_only_the_others_rights(
    control_plane, tmp_path
):
    admin = yaml.safe_load(control_plane.kubeconfig.read_text())["users"][0]["user"]
    extra = {"example.com/ticket": ["1", "2"]}
    other = {"as": "on-call", "as-uid": "7", "as-groups": ["a", "b"], "as-user-extra": extra}
    kubeconfig = edited_kubeconfig(control_plane.kubeconfig, tmp_path / "c", user=admin | other)
    review = Kind("authentication.k8s.io/v1", "SelfSubjectReview", "selfsubjectreviews", False)
    async with KubeClient.connect(kubeconfig) as kube:
        assert (await kube.create(review, {"metadata": {}}))["status"]["userInfo"] == {
            "username": "on-call",
            "uid": "7",
            "groups": ["a", "b", "system:authenticated"],
            "extra": extra,
        }
        with pytest.raises(KubeError, match="HTTP 403"):
            await kube.list(NAMESPACE)
    edited_kubeconfig(control_plane.kubeconfig, kubeconfig, user=admin | {"as-groups": "ops"})
    with pytest.raises(KubeError, match="must be a list"):
        async with KubeClient.connect(kubeconfig):
            pass


async def test_kubeconfig_comes_from_the_environment_and_loopback_needs_no_proxy(
    control_plane, monkeypatch
):
    with socket.socket() as dead_proxy:
        dead_proxy.bind(("127.0.0.1", 0))
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{dead_proxy.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setenv("KUBECONFIG", str(control_plane.kubeconfig))
        async with KubeClient.connect() as kube:
            assert (await kube.get(NAMESPACE, "default"))["kind"] == "Namespace"


async def test_no_cluster_comes_with_a_hint(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("KUBECONFIG", raising=False)
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    with pytest.raises(KubeError, match="Set KUBECONFIG"):
        async with KubeClient.connect():
            pass


@pytest.mark.parametrize("text", ["", "{", "words", "clusters: []"])
async def test_a_broken_kubeconfig_is_named(tmp_path, text):
    (tmp_path / "broken").write_text(text)
    with pytest.raises(KubeError, match=r"Cannot use the kubeconfig .*broken"):
        async with KubeClient.connect(tmp_path / "broken"):
            pass


@pytest.mark.parametrize(
    ("status", "retry_after", "requests"),
    [(503, "1", 2), (504, "0", 2), (429, None, 2), (503, None, 1), (503, "60", 1), (403, "1", 1)],
)
async def test_a_request_is_repeated_when_the_server_asks_and_there_is_time(
    control_plane, tmp_path, status, retry_after, requests
):
    seen = []

    async def answer(request):
        seen.append(await request.json())
        headers = {"Retry-After": retry_after} if retry_after else {}
        return web.json_response({}, status=200 if seen[1:] else status, headers=headers)

    async with RawTestServer(answer, host="127.0.0.1") as server:
        url = f"http://127.0.0.1:{server.port}"
        kubeconfig = edited_kubeconfig(control_plane.kubeconfig, tmp_path / "c", server=url)
        async with KubeClient.connect(kubeconfig) as kube:
            with pytest.raises(KubeError, match=str(status)) if requests == 1 else nullcontext():
                await kube.patch(NODE, "n", {"spec": {}})
    assert seen == [{"spec": {}}] * requests


async def test_a_cancellation_that_meets_the_deadline_is_not_swallowed(
    remote, network, monkeypatch
):
    await remote.list(NAMESPACE)
    network.fall_silent()
    monkeypatch.setattr(client, "REQUEST_SECONDS", 0.2)
    request = asyncio.create_task(remote.list(NAMESPACE))
    await asyncio.sleep(0.05)
    asyncio.get_running_loop().call_later(0.2, request.cancel)
    time.sleep(0.3)  # As in a pause, both come due in one turn.
    await asyncio.wait([request])
    assert request.cancelled()
