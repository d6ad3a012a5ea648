"""Following owners and claims, against an API that a test fills in and can break."""

import asyncio
from collections import Counter

import pytest

from railwright.api.workloads import Workloads
from railwright.k8s import ttl_cache
from railwright.k8s.transport import KubeError, NotFound
from railwright.operator.sources import owners as module
from railwright.operator.sources.devices import devices_of
from railwright.operator.sources.owners import Owners
from railwright.operator.sources.pods import reduce_pod
from tests.workloads.manifests import (
    PROFILE,
    app_wrapper,
    batch,
    claim_template,
    claiming,
    job_set,
    manifest,
    replicated,
    request,
    template,
    train_job,
)

FABRIC = Workloads.model_validate({"rdmaDeviceClasses": ["nic"], "rdmaResources": ["rdma/ib"]})


class Api:
    """It can only read, so a write fails the test."""

    def __init__(self):
        self.objects, self.slices, self.reads, self.failing = {}, [], Counter(), {}

    def add(self, item, owner=None):
        metadata = item["metadata"]
        metadata |= {"namespace": "a", "uid": f"{item['kind']}-{metadata['name']}"}
        if owner:
            cited = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True}
            metadata["ownerReferences"] = [
                cited | {k: owner["metadata"][k] for k in ("name", "uid")}
            ]
        self.objects[item["kind"], metadata["name"]] = item
        return item

    def pod(self, owner=None, status=(), gpus=8, labels=(), **spec):
        pod = manifest("v1", "Pod", template(gpus, **spec)["spec"], "p") | {"status": dict(status)}
        pod["metadata"]["labels"] = dict(labels)
        resources = pod["spec"]["containers"][0]["resources"]
        resources["requests"] = resources["limits"]
        return reduce_pod(self.add(pod, owner))

    async def get(self, kind, name, namespace):
        self.reads[kind.kind] += 1
        await asyncio.sleep(0)
        if status := self.failing.get(kind.kind):
            raise KubeError("refused", status)
        if (kind.kind, name) not in self.objects or namespace != "a":
            raise NotFound("absent", 404)
        return self.objects[kind.kind, name]

    async def list(self, kind, fields):
        assert fields == "spec.nodeName=n0"
        if status := self.failing.get(kind.kind):
            raise KubeError("refused", status)
        return self.slices


@pytest.fixture
def api():
    return Api()


def trained(api):
    top = api.add(train_job())
    jobs = replicated("a", 3), replicated("b", 1, template(0))
    return top, api.pod(api.add(batch(1, profile="low"), api.add(job_set(*jobs), top)))


async def test_a_thousand_pods_cost_one_read_of_each_owner(api):
    _, pod = trained(api)
    owners = Owners(api)
    (job,) = set(await asyncio.gather(*(owners.workload_of(pod) for _ in range(1000))))
    assert (job.kind, job.id, job.is_read) == ("TrainJob", ("a", "TrainJob-j"), True)
    assert (job.pods_using(FABRIC), job.profile) == (3, "low")
    assert api.reads == {"Job": 1, "JobSet": 1, "TrainJob": 1}


async def test_a_change_is_seen_once_the_reading_is_old(api, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(ttl_cache, "monotonic", lambda: now[0])
    top, pod = trained(api)
    owners = Owners(api)
    first = await owners.workload_of(pod)
    top["metadata"]["annotations"] = {PROFILE: "high"}
    api.objects["JobSet", "j"]["spec"]["replicatedJobs"][0]["replicas"] = 2
    assert await owners.workload_of(pod) == first
    now[0] = module.FRESH_SECONDS
    job = await owners.workload_of(pod)
    assert (job.profile, job.pods_using(FABRIC)) == ("high", 6)


async def test_memory_is_bounded(api, monkeypatch):
    monkeypatch.setattr(module, "MOST_CACHED", 5)
    owners = Owners(api)
    for number in range(20):
        await owners.workload_of(api.pod(api.add(batch(name=f"j{number}"))))
    assert len(owners._records._entries) <= 5


@pytest.mark.parametrize(
    ("version", "kind"), [("batch/v1", "CronJob"), ("x.io/v1", "Flow"), ("v1", "Pod")]
)
async def test_a_run_or_a_step_is_a_job_of_its_own(api, version, kind):
    pod = api.pod(api.add(batch(), api.add(manifest(version, kind, {}, profile="theirs"))))
    job = await Owners(api).workload_of(pod)
    assert (job.kind, job.profile, api.reads) == ("Job", None, {"Job": 1})


async def test_any_other_owner_or_none(api):
    owners = Owners(api)
    other = await owners.workload_of(api.pod(api.add(manifest("x.io/v1", "Job", {}))))
    assert (other.id.uid, other.is_read, other.pods_using(FABRIC)) == ("Job-j", False, 0)
    assert (await owners.workload_of(api.pod())).id.uid == "Pod-p"
    assert not api.reads


async def test_an_app_wrapper_is_one_job_whatever_it_wraps(api):
    flock = manifest("x.io/v1", "Flock", {"pod": template()})
    pod_sets = [{"path": "template.spec.pod", "replicas": 3}]
    wrapper = api.add(app_wrapper((flock, pod_sets), batch(2), name="w"))
    api.add(flock, wrapper)
    owners, label = Owners(api), "workload.codeflare.dev/appwrapper"
    parents = flock, api.add(batch(name="of-the-flock"), flock), api.add(batch(2), wrapper)
    (job,) = {await owners.workload_of(api.pod(p, labels={label: "w"})) for p in parents}
    assert (job.kind, job.id.uid, job.pods_using(FABRIC)) == ("AppWrapper", "AppWrapper-w", 5)
    assert (await owners.workload_of(api.pod(flock, labels={label: "gone"}))).kind == "Flock"


@pytest.mark.parametrize("fate", ["gone", "forbidden", "replaced"])
async def test_a_job_keeps_its_identity_without_its_object(api, fate):
    top, pod = trained(api)
    if fate == "gone":
        del api.objects["TrainJob", "j"]
    api.failing["TrainJob"] = 403 if fate == "forbidden" else 0
    top["metadata"] |= {"uid": "another", "annotations": {PROFILE: "theirs"}}
    job = await Owners(api).workload_of(pod)
    assert (job.id.uid, job.is_read, job.profile) == ("TrainJob-j", False, "low")


@pytest.mark.parametrize("status", [401, 429, 503])
async def test_a_passing_failure_is_raised_and_not_remembered(api, status):
    _, pod = trained(api)
    owners, api.failing = Owners(api), {"JobSet": status}
    with pytest.raises(KubeError):
        await owners.workload_of(pod)
    api.failing = {}
    assert (await owners.workload_of(pod)).kind == "TrainJob"


async def test_one_caller_giving_up_spares_the_others(api):
    owners, pod = Owners(api), api.pod(api.add(batch()))
    first, second = (asyncio.create_task(owners.workload_of(pod)) for _ in range(2))
    await asyncio.sleep(0)
    first.cancel()
    assert (await second).is_read


async def test_odd_owners_raise_nothing(api):
    owners = Owners(api)
    one = api.add(manifest("v1", "Pod", {}, "one"))
    api.add(one, api.add(manifest("apps/v1", "StatefulSet", {"replicas": "x"}), one))
    circular = await owners.workload_of(api.pod(one))
    assert (circular.kind, circular.pods_using(FABRIC)) == ("StatefulSet", 0)
    api.reads.clear()
    for odd in (batch(name=".."), batch(name=""), batch() | {"apiVersion": "batch/v1?x"}):
        assert not (await owners.workload_of(api.pod(api.add(odd)))).is_read
    assert not api.reads


async def test_pods_that_only_claim_devices_are_counted(api):
    api.add(claim_template("gpu", request("gpu.nvidia.com")))
    api.add(claim_template("disk", request("nvme")))
    roles = (replicated(n, 2, template(0, resourceClaims=claiming(n))) for n in ("gpu", "disk"))
    job = await Owners(api).workload_of(api.pod(api.add(job_set(*roles))))
    assert job.pods_using(FABRIC) == 2


def allocated(api, *nics, **spec):
    """A bound pod whose claim has a GPU and these NICs."""
    choices = [{"name": name, "deviceClassName": name} for name in ("efa", "nic")]
    requests = request("gpu.nvidia.com", "gpu"), {"name": "net", "firstAvailable": choices}
    claim = api.add(claim_template("t", *requests))["spec"]["spec"]
    given = [("gpu", "g0"), *(("net/nic", nic) for nic in nics)]
    results = [{"request": r, "driver": "dra.net", "pool": "n0", "device": d} for r, d in given]
    status = {"allocation": {"devices": {"results": results}}}
    api.add(manifest("resource.k8s.io/v1", "ResourceClaim", claim, "c") | {"status": status})
    for generation, prefix in ((2, "eth"), (1, "old")):
        devices = [
            {"name": "d0", "attributes": {"dra.net/ifName": {"string": f"{prefix}0"}}},
            {"name": "d1", "attributes": {"ifName": {"string": f"{prefix}1"}}},
            {"name": "vf", "attributes": {"x.io/pf": {"string": "eth7"}, "mtu": {"int": 9}}},
        ]
        pool = {"name": "n0", "generation": generation}
        api.slices.append({"spec": {"driver": "dra.net", "pool": pool, "devices": devices}})
    made = {"resourceClaimStatuses": [{"name": "t", "resourceClaimName": "c"}]}
    return api.pod(None, made, nodeName="n0", resourceClaims=claiming("t"), **spec)


async def test_dra_names_a_pods_nics(api):
    devices = await devices_of(api, allocated(api, "d0", "d1"))
    assert (devices.classes, devices.nics(FABRIC)) == ({"gpu.nvidia.com", "nic"}, {"eth0", "eth1"})
    assert devices.nics(Workloads()) is None


async def test_only_a_pools_newest_generation_names_a_nic(api):
    pod = allocated(api, "d0")
    del api.slices[0]["spec"]["devices"][0]
    assert (await devices_of(api, pod)).nics(FABRIC) is None


async def test_a_fabric_says_which_attribute_is_the_name(api):
    devices = await devices_of(api, allocated(api, "d0", "vf"))
    assert devices.nics(FABRIC) is None
    fabric = FABRIC.model_copy(update={"nic_name_attributes": ["x.io/pf", "dra.net/ifName"]})
    assert devices.nics(fabric) == {"eth0", "eth7"}


@pytest.mark.parametrize("doubt", ["host", "resource", "multus", "slices", "claim"])
async def test_any_doubt_claims_the_node(api, doubt):
    init = [{"resources": {"requests": {"rdma/ib": "1"}}}] if doubt == "resource" else []
    pod = allocated(api, "d0", hostNetwork=doubt == "host", initContainers=init)
    if doubt == "multus":
        api.objects["Pod", "p"]["metadata"]["annotations"] = {"k8s.v1.cni.cncf.io/networks": "n"}
        pod = reduce_pod(api.objects["Pod", "p"])
    api.failing = {"slices": {"ResourceSlice": 403}, "claim": {"ResourceClaim": 404}}.get(doubt, {})
    devices = await devices_of(api, pod)
    assert ("nic" in devices.classes, devices.nics(FABRIC)) == (True, None)


async def test_at_admission_there_is_only_a_template(api):
    pod = api.pod(gpus=0, resourceClaims=claiming("t"))
    before = await devices_of(api, pod)
    assert (before.classes, before.is_complete) == (set(), False)
    api.add(claim_template("t", request("nic")))
    devices = await devices_of(api, pod)
    assert (devices.classes, devices.is_complete, devices.nics(FABRIC)) == ({"nic"}, True, None)
