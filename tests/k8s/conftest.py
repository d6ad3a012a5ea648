import asyncio
from urllib.parse import urlsplit

import pytest
import yaml

from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import NAMESPACE, Kind
from tests.k8s.network import Network
from tests.k8s.support import edited_kubeconfig

SERVICE_ACCOUNT = Kind("v1", "ServiceAccount", "serviceaccounts", namespaced=True)


@pytest.fixture
async def namespace(kube):
    created = await kube.create(NAMESPACE, {"metadata": {"generateName": "test-"}})
    name = created["metadata"]["name"]
    await kube.apply(SERVICE_ACCOUNT, {"metadata": {"name": "default", "namespace": name}})
    yield name
    await kube.delete(NAMESPACE, name)


@pytest.fixture
def network(control_plane):
    cluster = yaml.safe_load(control_plane.kubeconfig.read_text())["clusters"][0]["cluster"]
    return Network(urlsplit(cluster["server"]).port)


@pytest.fixture
async def remote(control_plane, network, tmp_path):
    """A client on the far side of `network`."""
    async with await asyncio.start_server(network.relay, "127.0.0.1", 0) as relay:
        server = f"https://127.0.0.1:{relay.sockets[0].getsockname()[1]}"
        kubeconfig = edited_kubeconfig(control_plane.kubeconfig, tmp_path / "far", server=server)
        async with KubeClient.connect(kubeconfig) as client:
            yield client
            network.go_down()
