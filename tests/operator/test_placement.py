"""Topology labels, and what the schedulers are given, on the real API server."""

import asyncio
from contextlib import suppress
from itertools import pairwise

import pytest

from railwright.k8s import kinds
from railwright.k8s.client import KubeClient
from railwright.k8s.store import API_KINDS
from railwright.k8s.transport import KubeError, NotFound
from railwright.lab.cluster import SimulatedNodes
from railwright.operator.reconcilers import node_labels
from railwright.topology.locality import LABEL_DOMAIN, Locality
from railwright.topology.schedulers import hyper_nodes, kueue_topology
from tests.fabrics import clos, spec_of, topology_of
from tests.operator.site import eventually
from tests.operator.test_kinds import CRD, upstream_crd
from tests.shared import needs_shared

LEAVES = "leaves.topology.railwright.dev/f"


async def labels_of(site, node):
    return (await site.kube.get(kinds.NODE, node))["metadata"]["labels"]


async def expect_leaves(site, expected):
    async def probe():
        nodes = (node["metadata"] for node in await site.kube.list(kinds.NODE))
        labelled = (node for node in nodes if LABEL_DOMAIN in str(node.get("labels")))
        return {node["name"]: node["labels"].get(LEAVES) for node in labelled}

    await eventually(probe, expected)


def record_node_patches(site, monkeypatch):
    times, patch = [], site.account.patch

    async def recording(kind, *args, **options):
        if kind.kind == "Node":
            times.append(asyncio.get_running_loop().time())
        return await patch(kind, *args, **options)

    monkeypatch.setattr(site.account, "patch", recording)
    return times


async def test_labels_follow_the_setting_the_nodes_and_the_cabling(site, monkeypatch):
    documents = clos(nodes=3, rails=1, per_leaf=2, mode="Observe")
    await site.build(documents)
    patches = record_node_patches(site, monkeypatch)
    await site.kube.patch(kinds.NODE, "n0", {"metadata": {"labels": {"rack": "7"}}})
    await site.kube.delete(kinds.NODE, "n1")
    site.start(gate=False)
    await site.expect("Fabric", "f", "Observing")
    assert patches == []

    await site.patch("Fabric", "f", {"placement": {"nodeLabels": "Always"}})
    await expect_leaves(site, {"n0": "leaf-0-0", "n2": "leaf-1-0"})
    theirs = {"kubernetes.io/hostname": "n0", "rack": "7"}
    assert await labels_of(site, "n0") == theirs | Locality(topology_of(documents)).labels("n0")
    everywhere = {"n0": "leaf-0-0", "n1": "leaf-0-0", "n2": "leaf-1-0"}
    await site.kube.create(kinds.NODE, {"metadata": {"name": "n1"}})
    await site.kube.patch(kinds.NODE, "n2", {"metadata": {"labels": {LEAVES: "elsewhere"}}})
    await expect_leaves(site, everywhere)
    assert len(patches) == 4
    assert min(b - a for a, b in pairwise(patches)) >= 1 / node_labels.PATCHES_PER_SECOND

    await site.stop()
    site.start(gate=False)
    ports = [p for p in spec_of(documents, "leaf-0-0")["ports"] if p["peer"].get("node") != "n0"]
    await site.two_reads_of_each_switch("spine-0")
    await site.patch("Switch", "leaf-0-0", {"ports": ports})
    await expect_leaves(site, {"n1": "leaf-0-0", "n2": "leaf-1-0"})
    assert (await labels_of(site, "n0"), len(patches)) == (theirs, 5)

    await site.patch("Fabric", "f", {"placement": {"nodeLabels": "Never"}})
    await expect_leaves(site, {})
    await site.patch("Fabric", "f", {"placement": {"nodeLabels": "Always"}})
    await expect_leaves(site, {"n1": "leaf-0-0", "n2": "leaf-1-0"})
    await site.kube.delete(API_KINDS["Fabric"], "f")
    await expect_leaves(site, {})


async def test_the_operator_may_change_only_its_own_part_of_a_node(release, kube):
    def taint(key):
        return {"spec": {"taints": [{"key": key, "effect": "NoSchedule"}]}}

    async with (
        KubeClient.connect(release.kubeconfig) as account,
        SimulatedNodes(kube, ["policed"]),
    ):

        async def is_allowed(patch):
            try:
                await account.patch(kinds.NODE, "policed", patch)
            except KubeError as error:
                if "nothing of a Node but its own labels and taints" in str(error):
                    return False
                raise
            return True

        names = (f"a{n}" for n in range(10**6))
        await eventually(lambda: is_allowed({"metadata": {"labels": {next(names): "x"}}}), False)
        assert await is_allowed({"metadata": {"labels": {LEAVES: "x"}}})
        assert await is_allowed(taint("quarantined.railwright.dev/f"))
        for patch in (
            {"metadata": {"labels": {"kubernetes.io/hostname": None}}},
            {"metadata": {"annotations": {"a": "b"}}},
            {"metadata": {"finalizers": ["example.com/a"]}},
            {"spec": {"unschedulable": True}},
            {"spec": {"providerID": "a"}},
            taint("example.com/a"),
        ):
            assert not await is_allowed(patch), patch


@needs_shared
async def test_the_schedulers_own_definitions_accept_what_is_printed_for_them(kube):
    documents = clos(nodes=2, rails=1, per_leaf=1)
    spec_of(documents, "leaf-0-0")["ports"][0]["peer"]["domain"] = "rack"
    locality = Locality(topology_of(documents))
    manifests = {"topologies": [kueue_topology(locality)], "hypernodes": hyper_nodes(locality)}

    async def try_them(plural):
        crd, first = upstream_crd(plural), manifests[plural][0]
        kind = kinds.Kind(first["apiVersion"], first["kind"], plural, namespaced=False)
        query = {"dryRun": "All", "fieldValidation": "Strict"}

        async def stored():
            with suppress(NotFound):
                posts = (kube._request("POST", kind.path(), query, m) for m in manifests[plural])
                return [answer["spec"] for answer in await asyncio.gather(*posts)]

        await kube.apply(CRD, crd)
        try:
            await eventually(stored, [manifest["spec"] for manifest in manifests[plural]])
            with pytest.raises(KubeError, match="is invalid"):
                await kube._request("POST", kind.path(), query, first | {"spec": {}})
        finally:
            await kube.delete(CRD, crd["metadata"]["name"])

    await asyncio.gather(*map(try_them, manifests))
