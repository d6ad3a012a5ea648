"""What the API server refuses for its length, its age or its UID."""

import asyncio
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from railwright.api.base import Metadata, Ref
from railwright.cli.uninstall.switches import ledger_namespaces
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import CONFIG_MAP, EVENT, NODE, SECRET
from railwright.k8s.lease import Leadership
from railwright.k8s.names import lease_name
from railwright.k8s.secrets import SecretStateStore
from railwright.k8s.transport import Conflict
from railwright.operator.status import record_event
from railwright.planner.model import Refused
from tests.k8s.support import config_map, edited_kubeconfig


async def test_switches_with_the_longest_names_each_have_their_documents(kube, namespace):
    state_store, names = (
        SecretStateStore(kube, namespace),
        ["s" * 235, "s" * 252 + "a", "s" * 252 + "b"],
    )
    documents = [(name, document) for name in names for document in ("ledger", "history")]
    for place in documents:
        await state_store.write(*place, str(place).encode())
    assert [await state_store.read(*place) for place in documents] == [
        str(p).encode() for p in documents
    ]
    assert state_store.place(names[0], "ledger").endswith(f"/railwright-ledger-{names[0]}")
    assert (await ledger_namespaces(kube)).keys() >= {*names}
    for place in documents:
        await state_store.write(*place, None)
    assert not await kube.list(SECRET, namespace)


async def test_fabrics_with_the_longest_names_each_have_a_lease(kube, namespace):
    assert lease_name("f" * 242) == "railwright-" + "f" * 242
    async with asyncio.timeout(20):
        for fabric in ("f" * 243, "f" * 253):
            assert await Leadership(kube, namespace, lease_name(fabric), "me").acquire()


async def test_an_events_message_is_limited_in_bytes(kube, namespace):
    store = SimpleNamespace(client=kube, inventory=SimpleNamespace(tenants={"default": None}))
    stored = SimpleNamespace(ref=Ref("Switch", namespace), metadata=Metadata(name=namespace))
    await record_event(store, stored, Refused("Long", "…" * 1000))
    (event,) = await kube.list(EVENT, "kube-system", fields=f"involvedObject.name={namespace}")
    assert set(event["message"]) == {"…"}


async def test_a_patch_that_meets_a_namesake_is_a_conflict(kube, namespace):
    await kube.create(CONFIG_MAP, config_map(namespace, "a"))
    with pytest.raises(Conflict):
        await kube.patch(CONFIG_MAP, "a", {"metadata": {"uid": "a-namesake"}}, namespace)


async def test_a_list_whose_token_expires_is_read_again_whole(control_plane, tmp_path):
    async def answer(request):
        if "continue" in request.query:
            return web.json_response({"reason": "Expired", "message": "too old"}, status=410)
        names, rest = (["gone"], {"continue": "t"}) if "limit" in request.query else ("abc", {})
        items = [{"metadata": {"name": name}} for name in names]
        return web.json_response({"metadata": rest, "items": items})

    async with RawTestServer(answer, host="127.0.0.1") as server:
        url = f"http://127.0.0.1:{server.port}"
        kubeconfig = edited_kubeconfig(control_plane.kubeconfig, tmp_path / "c", server=url)
        async with KubeClient.connect(kubeconfig) as kube:
            assert [node["metadata"]["name"] for node in await kube.list(NODE)] == [*"abc"]
            kept = await kube.list(NODE, keep=lambda node: node["metadata"]["name"] != "b")
            assert [node["metadata"]["name"] for node in kept] == [*"ac"]
