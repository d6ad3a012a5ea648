"""Which pods get the gate, and that each fabric's release is its own. No API server is needed."""

from functools import partial

import pytest

from railwright.api.base import Ref
from railwright.api.kinds import Resources
from railwright.executor.priority import NEVER_DEFER
from railwright.k8s.client import KubeClient
from railwright.k8s.lease import Leadership
from railwright.k8s.leases import Leases
from railwright.k8s.store import Store
from railwright.manifests.parse import parse
from railwright.operator.reconcilers.pod_keeper import PodKeeper
from railwright.operator.shards.replicas import Replicas
from railwright.operator.sources.pods import FABRICS_ANNOTATION, GATED_LABEL, reduce_pod
from railwright.operator.sources.workloads import Workloads
from railwright.operator.webhook.admission import Admission
from railwright.topology.inventory import Inventory
from tests.fabrics import clos, spec_of
from tests.workloads.test_owners import Api

RESERVATIONS = "kai-resource-reservation"
ATTACHED = {"k8s.v1.cni.cncf.io/networks": "f-eth0"}
LIKE_F = "f" + "-" * 62 + "x"
"""Its annotations' keys are those of Fabric f."""


def pod(*resources, annotations=(), labels=(), **spec):
    requests = dict.fromkeys(("cpu", "nvidia.com/gpu", *resources), "1")
    metadata = {"annotations": dict(annotations), "labels": dict(labels)}
    containers = [{"name": "c", "resources": {"requests": requests}}]
    return {"metadata": metadata, "spec": {"containers": containers, **spec}}


def naming(*fabrics):
    return pod(annotations={FABRICS_ANNOTATION: ",".join(fabrics)}, labels={GATED_LABEL: "true"})


def store_of(documents, client=None):
    store = Store(client)
    store.inventory = Inventory(Resources.of(parse(document)[0] for document in documents))
    return store


async def review(documents, namespace, body, fabric="f"):
    admission = Admission(store_of(documents), Workloads(Api()), "image")
    return await admission.review(fabric, namespace, body)


def with_fabrics(*names):
    documents = clos(1, rails=1)
    return documents + [documents[0] | {"metadata": {"name": name}} for name in names]


async def test_fabrics_whose_keys_are_alike_are_refused_and_share_no_pod():
    first, second = "g" * 63 + "a", "g" * 63 + "b"
    documents = with_fabrics(first, second, "g" * 62)
    (error,) = store_of(documents).inventory.errors
    assert (error.ref, error.reason) == (Ref("Fabric", second), "NameTaken")
    assert first in error.problem
    await review(documents, "red", body := pod(), first)
    decision = await review(documents, "red", body, second)
    assert (first in decision.refusal, second in decision.refusal) == (True, True)


async def test_a_pod_cannot_name_a_fabric_that_would_release_it_from_another():
    assert LIKE_F in (await review(with_fabrics(), "red", naming(LIKE_F))).refusal


@pytest.mark.parametrize(("gone", "is_released"), [(LIKE_F, False), ("other", True)])
async def test_a_fabric_that_is_gone_releases_no_pod_from_one_that_is_there(gone, is_released):
    patches, api, body = [], Api(), naming("f", gone)

    async def get(kind, name, _namespace):
        return {} if name == "f" else await Api.get(api, kind, name, "a")

    async def patch(*arguments):
        patches.append(arguments)

    api.get, api.patch, api.find = get, patch, partial(KubeClient.find, api)
    body["metadata"] |= {"namespace": "red", "name": "p", "uid": "1"}
    workloads = Workloads(api)
    workloads.watch.items["1"] = reduce_pod(body)
    alone = Replicas(Leases(api, "ns", 1), Leadership(api, "ns", "a", "a"), lambda: True)
    keeper = PodKeeper(store_of(with_fabrics(), api), workloads, NEVER_DEFER, alone, adopts=False)
    await keeper._reconcile("1")
    assert len(patches) == is_released


@pytest.mark.parametrize("name", ["uid", "nccl.conf"])
async def test_no_fabrics_folder_is_a_file_of_the_gates_volume(name):
    await review(with_fabrics(name), "red", body := pod(), name)
    paths = {item["path"] for item in body["spec"]["volumes"][0]["downwardAPI"]["items"]}
    folders = body["spec"]["initContainers"][0]["command"][1:]
    assert len(folders) == 2
    assert paths >= {"uid", "f/released", *(f"{folder}/released" for folder in folders)}
    assert paths.isdisjoint(folders)


@pytest.mark.parametrize(
    ("body", "is_tenants", "is_gated"),
    [
        (pod(), False, False),
        (pod(), True, True),
        (pod(hostNetwork=True), False, True),
        (pod(annotations=ATTACHED), False, True),
        (pod("rdma/unlisted"), False, True),
        (pod(resourceClaims=[{"name": "c", "resourceClaimName": "c"}]), False, True),
    ],
)
async def test_only_a_reservation_that_has_no_way_to_a_nic_is_exempt(body, is_tenants, is_gated):
    documents = with_fabrics()
    spec_of(documents, "red")["namespaces"] += [RESERVATIONS] * is_tenants
    assert bool((await review(documents, RESERVATIONS, body)).patch) == is_gated


async def test_a_mirror_pod_gets_no_gate_and_has_none_whatever_it_shows():
    mirror = {"kubernetes.io/config.mirror": "hash"}
    decision = await review(with_fabrics(), "red", pod(annotations=mirror, nodeName="n0"))
    assert (decision.patch, decision.refusal) == ([], "")
    shown = naming("f")
    shown["metadata"]["namespace"] = "red"
    shown["metadata"]["annotations"] |= mirror
    assert not reduce_pod(shown).gated_by


@pytest.mark.parametrize(
    ("prefixes", "body", "family"),
    [
        (["fd99::/32"], pod(annotations=ATTACHED), "AF_INET6"),
        (["fd99::/32", "10.200.0.0/16"], pod(annotations=ATTACHED), None),
        ([], pod(annotations=ATTACHED), None),
        # The node's own IPv4 subnet is permitted, and its IPv6 one is not.
        (["fd99::/32"], pod(hostNetwork=True), None),
    ],
)
async def test_nccl_is_told_that_a_pods_attachments_have_only_ipv6(prefixes, body, family):
    documents = clos(1, rails=1, ipv6=True)
    spec_of(documents, "red")["fabrics"] = [{"name": "f", "prefixes": prefixes}]
    await review(documents, "red", body)
    env = {variable["name"]: variable["value"] for variable in body["spec"]["containers"][0]["env"]}
    assert env.get("NCCL_IB_ADDR_FAMILY") == family
