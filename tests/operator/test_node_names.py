"""Nodes whose names differ from the Switches' by a domain."""

from railwright.k8s import kinds
from railwright.lab.cluster import SimulatedNodes
from tests.fabrics import clos, spec_of
from tests.operator.site import eventually, gpu_pod
from tests.operator.test_gate import expect_told
from tests.witness import pairs, passing


async def pod_on(site, tenant, node):
    metadata = {"name": f"on-{node}", "namespace": site.namespace(tenant)}
    await site.kube.create(kinds.POD, {"metadata": metadata, "spec": gpu_pod(nodeName=node)})


async def test_a_node_with_a_domain_is_the_host_that_the_switch_names_without(site):
    documents = clos(rails=1)
    spec_of(documents, "red")["fabrics"] = [{"name": "f", "nodes": ["n2"]}]
    await site.running(documents)
    for name in ("n1", "n2"):
        await site.kube.delete(kinds.NODE, name)
    async with SimulatedNodes(site.kube, ["n1.example.net", "n2.example.net"]):
        await pod_on(site, "blue", "n0")
        await pod_on(site, "blue", "n1.example.net")
        await site.expect_running_pods("blue", 2)
        assert passing(site.twins["leaf-0-0"], site.topology) == pairs([0, 1])

        async def marks():
            labels = (await site.kube.get(kinds.NODE, "n2.example.net"))["metadata"]["labels"]
            return {
                "dedicated.railwright.dev/f",
                "leaves.topology.railwright.dev/f",
            } - labels.keys()

        await eventually(marks, set())


async def test_a_name_that_two_nodes_could_mean_is_not_guessed(site):
    await site.running()
    await site.kube.delete(kinds.NODE, "n1")
    async with SimulatedNodes(site.kube, ["n1.east.example"]):
        async with SimulatedNodes(site.kube, ["n1.west.example"]):
            await site.two_reads_of_each_switch()
            await pod_on(site, "red", "n1.east.example")
            await expect_told(site, "red", "AmbiguousNode")
            assert site.owners("leaf-0-0") == set()
        await site.expect_running_pods("red", 1)
        assert site.owners("leaf-0-0") == {"red"}


async def test_a_node_that_no_switch_names_gets_no_port_and_its_pod_is_told(site):
    await site.running()
    await site.kube.delete(kinds.NODE, "n4")
    async with SimulatedNodes(site.kube, ["n1.elsewhere.example", "ip-10-0-0-4"]):
        await site.two_reads_of_each_switch()
        await pod_on(site, "red", "n1.elsewhere.example")  # Not n1, which has a Node of its own.
        await pod_on(site, "blue", "ip-10-0-0-4")
        (event,) = await site.expect_events("blue", "UnknownNode")
        assert event["message"].endswith("if it is one of n4, correct the Switches")
        await site.expect_running_pods("red", 1)
        assert site.owners("leaf-0-0") == site.owners("leaf-1-0") == set()
