"""A node's agent, going by what the real operator reports."""

from railwright.agents import host_index
from railwright.agents.host_agent import Agent
from railwright.agents.host_index import Index, cables_of
from railwright.agents.host_nics import Machine
from railwright.hosts.nics import Cable
from railwright.k8s.kinds import CONFIG_MAP
from tests.fabrics import ADOPTED, clos, stock
from tests.hosts.conftest import machine  # noqa: F401
from tests.k8s.support import running
from tests.operator.site import eventually


async def test_nics_wait_for_an_adopted_leaf(site, machine, monkeypatch, tmp_path, caplog):  # noqa: F811
    monkeypatch.setattr(host_index, "SHARDS", 1)
    monkeypatch.setattr(host_index, "QUIET_SECONDS", 0)
    shape = {"nodes": 1, "rails": 1, "spines": 0}
    documents, namespace, ready = clos(**shape, **ADOPTED), site.namespace("red"), tmp_path / "r"
    await site.build(documents, stock(clos(**shape)))
    site.start(gate=False)
    machine.add_nvidia("nic0", "mlx5_0")
    agent = Agent(site.kube, Machine("n0"), namespace, ready)

    async def is_indexed():
        is_written = bool(await site.kube.list(CONFIG_MAP, namespace, labels=host_index._LABEL))
        cables = is_written and await cables_of(site.kube, namespace, "n0")
        return cables == [Cable("nic0", "f", "leaf-0-0", False)]

    async def round_once_leaves_differ(count):
        async def probe():
            fabric = await site.get("Fabric", "f")
            found = fabric.get("status", {}).get("leaves", {})
            is_current = found.get("observedGeneration") == fabric["metadata"]["generation"]
            return is_current and (found["unconfirmedCount"], found["differingCount"])

        await eventually(probe, (0, count))
        await agent.round()
        return machine.paused("nic0"), ready.exists()

    async with running(Index(site.kube, namespace).run()):
        await eventually(is_indexed)
    assert await round_once_leaves_differ(0) == ([3], True)

    classes = documents[0]["spec"]["classes"]
    classes[0]["pfcPriority"] = 4
    await site.patch("Fabric", "f", {"classes": classes})
    assert await round_once_leaves_differ(1) == ([3], False)
    assert "leaf-0-0 Ethernet0: class rdma is lossy, since DSCP 26 goes to" in caplog.text

    site.twins["leaf-0-0"].config["DSCP_TO_TC_MAP"]["AZURE"]["26"] = "4"
    assert await round_once_leaves_differ(0) == ([4], True)
