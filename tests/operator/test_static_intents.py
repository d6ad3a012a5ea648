"""Dedicated nodes and the idle owner, under the operator."""

from railwright.k8s import kinds
from railwright.k8s.store import API_KINDS
from tests.fabrics import clos, spec_of
from tests.operator.site import eventually


async def tainted(site):
    nodes = await site.kube.list(kinds.NODE)
    return {node["metadata"]["name"] for node in nodes if node["spec"].get("taints")}


async def test_a_queued_pod_may_use_nodes_that_become_its_tenants_and_no_taint_is_left(site):
    await site.running()
    await site.submit("red", "first", [0])
    await site.expect_running_pods("red", 1)
    await site.submit("red", "queued", [0])
    await site.expect_events("red", "FailedScheduling")
    await site.patch("Tenant", "red", {"fabrics": [{"name": "f", "nodes": ["n0"]}]})
    await eventually(lambda: tainted(site), {"n0"})
    await site.nodes.finish(site.namespace("red"), "first")
    await site.expect_running_pods("red", 1)
    await site.kube.patch(
        API_KINDS["Fabric"], "f", {"spec": {"gate": {"taintDedicatedNodes": False}}}
    )
    await eventually(lambda: tainted(site), set())
    await site.kube.patch(
        API_KINDS["Fabric"], "f", {"spec": {"gate": {"taintDedicatedNodes": True}}}
    )
    await eventually(lambda: tainted(site), {"n0"})
    await site.nodes.finish(site.namespace("red"))
    await site.kube.delete(API_KINDS["Fabric"], "f")
    await eventually(lambda: tainted(site), set())


async def test_a_job_on_dedicated_nodes_starts_and_ends_with_no_write(site):
    documents = clos(rails=1, tuning="Disabled")
    spec_of(documents, "red")["fabrics"] = [{"name": "f", "nodes": ["n0", "n1", "n3"]}]
    await site.running(documents)
    standing = {"red": ([0, 1, 3], "Isolated")}
    await site.expect_intents("red", standing)
    await eventually(lambda: tainted(site), {"n0", "n1", "n3"})
    before = site.sets()
    await site.submit("red", "train", [0, 3])
    await site.submit("blue", "intruder", [1])
    await site.expect_running_pods("red", 2)
    await site.nodes.finish(site.namespace("red"))
    await site.expect_intents("red", standing)
    await site.expect_events("blue", "FailedScheduling")
    await site.expect_held("blue", {})
    await site.author("green", "by-hand", [1])
    await site.expect_intents("green", {"by-hand": ([1], "PortConflict")})
    await site.kube.delete(API_KINDS["FabricIntent"], "by-hand", site.namespace("green"))
    assert site.sets() == before

    await site.kube.delete(API_KINDS["Tenant"], "red")
    await site.expect_held("blue", {1: False})
    await eventually(lambda: site.get("Tenant", "red"), None)


async def test_the_idle_owner_yields_a_node_to_a_job_and_gets_it_back(site):
    await site.running(clos(nodes=3, rails=1, isolation={"idleOwner": "blue"}))

    async def idle_ports():
        intents = await site.expect_intents("blue", {"blue": ([0, 1, 2], "Isolated")})
        ports = [port for held in intents[0]["status"]["holdings"] for port in held["ports"]]
        return len(ports) == intents[0]["status"]["ports"] and ports

    await eventually(idle_ports, ["Ethernet0", "Ethernet4", "Ethernet8"])
    await site.submit("red", "train", [1])
    await site.expect_running_pods("red", 1)
    await eventually(idle_ports, ["Ethernet0", "Ethernet8"])
    await site.nodes.finish(site.namespace("red"))
    await eventually(idle_ports, ["Ethernet0", "Ethernet4", "Ethernet8"])
    await site.patch("Fabric", "f", {"isolation": {"idleOwner": None}})
    await site.expect_intents("blue", {})
    assert site.owners("leaf-0-0") == set()
