"""etcd put back to an older copy of its data, under a running cache."""

import logging
import shutil
import signal
from contextlib import contextmanager

import pytest
import yaml

from railwright.api.crds import crds_yaml
from railwright.api.tenant import Tenant
from railwright.k8s import watch
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import CONFIG_MAP
from railwright.k8s.store import API_KINDS, Store
from railwright.lab.cluster import ControlPlane
from railwright.lab.cluster.control_plane import ETCD_SOCKET
from tests.k8s.support import running, until
from tests.k8s.test_watch import put, watching

TENANT = API_KINDS["Tenant"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("restored")) as cluster:
        cluster.kubectl("create", "-f", "-", input=crds_yaml())
        cluster.wait_for_crds()
        yield cluster


@pytest.fixture
async def kube(cluster, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    monkeypatch.setattr(watch, "LAG_SECONDS", 0.3)
    monkeypatch.setattr(watch, "LONGEST_PAUSE", 0.3)
    async with KubeClient.connect(cluster.kubeconfig) as kube:
        yield kube


@contextmanager
def backup(cluster):
    """Restores, as the block ends, what etcd had as it began. The event loop is blocked meanwhile."""
    data, copy = cluster._directory / "etcd", cluster._directory / "backup"
    etcd = cluster._processes._running["etcd"]
    etcd.send_signal(signal.SIGSTOP)
    shutil.copytree(data, copy)
    etcd.send_signal(signal.SIGCONT)
    yield
    cluster._processes.kill("kube-apiserver")
    cluster._processes.kill("etcd")
    shutil.rmtree(data)
    copy.rename(data)
    (cluster._directory / ETCD_SOCKET).unlink()
    cluster._start_etcd()
    cluster._start_api_server()


def tenant(name, namespace):
    return {"metadata": {"name": name}, "spec": {"namespaces": [namespace]}}


async def test_a_restore_to_a_lower_version_is_followed(cluster, kube, caplog):
    for name in ("edited", "deleted"):
        await put(kube, "default", name, value=name)
    await kube.apply(TENANT, tenant("red", "first"))
    store = Store(kube)

    def tenants():
        found = store.inventory.resources.items.values()
        return {t.metadata.name: t.spec.namespaces for t in found if isinstance(t, Tenant)}

    async with watching(kube, "default") as (maps, _), running(store.run()):
        with backup(cluster):
            await kube.delete(CONFIG_MAP, "deleted", "default")
            for count in range(100):
                await put(kube, "default", "edited", value=str(count))
            await put(kube, "default", "vanishes", value="vanishes")
            await kube.apply(TENANT, tenant("red", "vanishes"))
            await kube.apply(TENANT, tenant("blue", "blue"))
            await store.catch_up()
            assert tenants() == {"red": ["vanishes"], "blue": ["blue"]}
            await until(lambda: sorted(maps.items.values()) == ["99", "vanishes"])
        # Its second generation, for the second time.
        cluster.kubectl("patch", "tenant/red", "--type=merge", '-p={"spec":{"namespaces":["b"]}}')
        await store.catch_up()
        assert tenants() == {"red": ["b"]}
        await until(lambda: sorted(maps.items.values()) == ["deleted", "edited"])
    assert "Listing configmaps again: the server has gone back" in caplog.text


async def test_a_restore_that_the_versions_have_overtaken_is_followed(cluster, kube, caplog):
    async with watching(kube, "kube-public") as (maps, _):
        with backup(cluster):
            await put(kube, "kube-public", "vanishes", value="vanishes")
            await until(lambda: maps.items)
        busy = [{"metadata": {"name": f"busy-{count}"}} for count in range(50)]
        cluster.kubectl("create", "-f", "-", input=yaml.safe_dump_all(map(CONFIG_MAP.typed, busy)))
        await until(lambda: not maps.items)
    assert "Listing configmaps again: 1 differ" in caplog.text
