"""etcd keeps no object above 1.5 MiB."""

from random import Random
from uuid import uuid4

import pytest

from railwright.api.port_ranges import as_ranges, expanded
from railwright.k8s.store import INTENT, without_server_metadata
from railwright.k8s.transport import KubeError
from railwright.manifests.parse import parse
from railwright.topology import claims
from railwright.topology.cabling import PortId
from tests.fabrics import resource

NODES, NICS, PLANES, PER_LEAF = 2048, 8, 8, 64


def test_any_ports_come_back_from_their_ranges():
    assert as_ranges(f"Ethernet{n}" for n in (64, *range(0, 32, 4))) == ["Ethernet[0-28:4,64]"]
    random = Random(0)
    for _ in range(500):
        names = {
            f"Ethernet{n}" for n in range(0, 64, random.choice([1, 4])) if random.random() < 0.7
        }
        names |= set(random.sample(["Ethernet-BP0", "Ethernet007", "Ethernet1/1"], 2))
        assert sorted(expanded(as_ranges(names))) == sorted(names)


async def test_a_scattered_job_of_16384_pods_on_eight_planes_is_stored(release, kube, monkeypatch):
    nodes = sorted(Random(0).sample(range(2 * NODES), NODES))
    members = [{"node": f"gpu-{n:05}", "pods": [str(uuid4()) for _ in range(8)]} for n in nodes]
    ports = {
        PortId(f"leaf-{plane}-{node // PER_LEAF}-{rail}", f"Ethernet{4 * (node % PER_LEAF)}")
        for node in nodes
        for rail in range(NICS)
        for plane in range(PLANES)
    }
    spec = {"fabric": "large", "members": members}
    await kube.create(INTENT, resource("FabricIntent", "large", spec, namespace="default"))

    async def record():
        status = {"status": {"owner": "red", "holdings": claims.as_holdings(ports)}}
        return await kube.patch(INTENT, "large", status, "default", subresource="status")

    try:
        intent, _ = parse(without_server_metadata(await record()))
        assert claims.held_ports(intent) == ports
        monkeypatch.setattr(claims, "MOST_PORTS_BY_NAME", len(ports))
        with pytest.raises(KubeError, match=r"too large|larger than max"):
            await record()
    finally:
        await kube.delete(INTENT, "large", "default")
