import logging
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest
import yaml

from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import CONFIG_MAP
from railwright.k8s.watch import Watch
from railwright.lab.cluster import ControlPlane
from tests.k8s.support import config_map, edited_kubeconfig, running, until


def value_of(item):
    return item.get("data", {}).get("value")


@asynccontextmanager
async def watching(kube, namespace, **options):
    """A synced watch on the config maps' values, and the changes that it has reported."""
    changes = []
    watch = Watch(
        kube,
        CONFIG_MAP,
        value_of,
        lambda old, new: changes.append((old, new)),
        labels=f"test={namespace}",
        **options,
    )
    async with running(watch.run()):
        await until(watch.synced.is_set)
        yield watch, changes


async def put(kube, namespace, name, **data):
    return await kube.apply(CONFIG_MAP, config_map(namespace, name, **data))


async def test_only_changed_records_are_reported(kube, namespace):
    first = await put(kube, namespace, "a", value="1")
    await put(kube, namespace, "of-no-interest")
    async with watching(kube, namespace) as (watch, changes):
        assert watch.items == {first["metadata"]["uid"]: "1"}
        await put(kube, namespace, "a", value="1", other="ignored")
        await put(kube, namespace, "a", value="2")
        await put(kube, namespace, "a")
        await put(kube, namespace, "b", value="3")
        await kube.delete(CONFIG_MAP, "b", namespace)
        await until(lambda: ("3", None) in changes)
    assert changes == [(None, "1"), ("1", "2"), ("2", None), (None, "3"), ("3", None)]
    assert watch.items == {}


async def test_nothing_is_missed_during_an_outage(kube, remote, network, namespace, caplog):
    async with watching(remote, namespace) as (_, changes):
        network.go_down()
        await put(kube, namespace, "a", value="1")
        await put(kube, namespace, "a", value="2")
        await until(lambda: "Will retry watching configmaps" in caplog.text)
        network.come_up()
        await until(lambda: len(changes) == 2)
    assert changes == [(None, "1"), ("1", "2")]


async def test_a_silent_stream_is_replaced(kube, remote, network, namespace, caplog):
    async with watching(remote, namespace, stream_seconds=1) as (_, changes):
        await put(kube, namespace, "a", value="1")
        await until(lambda: changes)
        network.fall_silent()
        await put(kube, namespace, "a", value="2")
        await until(lambda: len(changes) == 2)
    assert changes == [(None, "1"), ("1", "2")]
    assert "did not answer in time" in caplog.text


async def test_age_grows_only_while_the_server_is_silent(
    kube, remote, network, namespace, monkeypatch, caplog
):
    clock = [0]
    monkeypatch.setattr("railwright.k8s.watch.monotonic", lambda: clock[0])
    async with watching(remote, namespace, stream_seconds=1) as (watch, changes):
        clock[0] = 100
        await until(lambda: watch.age == 0)  # Nothing happens, and a stream ends.
        network.go_down()
        await until(lambda: "Will retry" in caplog.text)
        clock[0] = 300
        await put(kube, namespace, "a", value="1")
        assert watch.age == 200
        network.come_up()
        await until(lambda: changes)
        assert watch.age == 0


async def test_a_big_event_cut_in_mid_line_arrives_whole(kube, remote, network, namespace):
    big = "<" * 1_000_000  # Escaped, it takes 6 MB.
    async with watching(remote, namespace) as (_, changes):
        network.cut_after(500_000)
        await kube.create(CONFIG_MAP, config_map(namespace, "a", value=big))
        await until(lambda: changes)
    assert network.cuts == 1
    assert changes == [(None, big)]


async def test_a_watch_outlives_its_token(control_plane, kube, namespace, tmp_path, caplog):
    token = yaml.safe_load(control_plane.kubeconfig.read_text())["users"][0]["user"]["token"]
    (file := tmp_path / "token").write_text(token)
    user = {"tokenFile": str(file)}
    kubeconfig = edited_kubeconfig(control_plane.kubeconfig, tmp_path / "config", user=user)
    async with (
        KubeClient.connect(kubeconfig) as rotating,
        watching(rotating, namespace, stream_seconds=1) as (_, changes),
    ):
        # The server issues no token for under ten minutes, so this one is spoilt instead.
        file.write_text("expired")
        await rotating._reauthenticate(rejected=(f"Bearer {token}", rotating._api))
        await until(lambda: "Unauthorized" in caplog.text)
        await put(kube, namespace, "a", value="1")
        file.write_text(token)
        await until(lambda: changes)
    assert changes == [(None, "1")]


async def test_half_a_list_reports_nothing(kube, remote, network, namespace, caplog):
    paged = replace(CONFIG_MAP, page_size=1)
    for name in "ab":
        await put(kube, namespace, name, value=name)

    def fail_after_the_first_page(item):
        network.go_down()
        return value_of(item)

    watch = Watch(remote, paged, fail_after_the_first_page, print, labels=f"test={namespace}")
    async with running(watch.run()):
        await until(lambda: "Will retry" in caplog.text)
    assert not watch.synced.is_set()
    assert watch.items == {}


async def test_a_failing_callback_is_not_swallowed(kube, namespace):
    await put(kube, namespace, "a", value="1")
    watch = Watch(kube, CONFIG_MAP, value_of, lambda old, new: 1 / 0, labels=f"test={namespace}")
    with pytest.raises(ZeroDivisionError):
        await watch.run()


async def test_a_restarted_server_is_listed_again(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    with ControlPlane(tmp_path) as cluster:
        async with KubeClient.connect(cluster.kubeconfig) as kube:
            for name in ("kept", "replaced"):
                await put(kube, "default", name, value=name)
            async with watching(kube, "default") as (watch, changes):
                changes.clear()
                # With the loop blocked, one restart ends the stream and one forgets the events.
                cluster.restart_api_server()
                cluster.kubectl("delete", "configmap", "replaced")
                cluster.kubectl("create", "configmap", "replaced", "--from-literal=value=namesake")
                cluster.kubectl("label", "configmap", "replaced", "test=default")
                cluster.restart_api_server()
                await until(lambda: len(changes) == 2)
    assert "Listing configmaps again" in caplog.text
    assert changes == [("replaced", None), (None, "namesake")]
    assert sorted(watch.items.values()) == ["kept", "namesake"]


async def test_an_event_that_never_came_is_made_up_for(kube, namespace, monkeypatch):
    monkeypatch.setattr("railwright.k8s.watch.COMPARE_SECONDS", 0)
    monkeypatch.setattr("railwright.k8s.watch.LAG_SECONDS", 0.1)
    events = kube.events

    async def without_deletions(*args, **options):
        async for event in events(*args, **options):
            if event["type"] != "DELETED":
                yield event

    kube.events = without_deletions
    await put(kube, namespace, "a", value="1")
    async with watching(kube, namespace, stream_seconds=1) as (_, changes):
        await kube.delete(CONFIG_MAP, "a", namespace)
        await put(kube, namespace, "b", value="2")
        await until(lambda: ("1", None) in changes)


async def test_a_busy_cache_that_is_right_is_not_listed_again(kube, namespace, caplog):
    caplog.set_level(logging.INFO)

    async def churn():
        while True:
            await put(kube, namespace, "a", value="1")
            await put(kube, namespace, "a", value="2")
            await kube.delete(CONFIG_MAP, "a", namespace)

    await put(kube, namespace, "of-no-interest")
    async with watching(kube, namespace) as (watch, changes), running(churn()):
        while len(changes) < 60:
            await watch.catch_up()
    assert "Listing" not in caplog.text
