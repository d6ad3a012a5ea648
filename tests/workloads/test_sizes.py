"""How many GPU pods each kind runs, and how many GPUs each has."""

import copy
import re

import pytest
import yaml

from railwright.workloads.fields import Field, Malformed
from railwright.workloads.kinds import kind_in
from railwright.workloads.sizing import sized
from tests.shared import SHARED, needs_shared
from tests.workloads.manifests import (
    NOT_GPUS,
    SHARES,
    app_wrapper,
    batch,
    claim_template,
    claiming,
    clique,
    clique_set,
    job_set,
    kubeflow,
    leader_worker_set,
    manifest,
    ray_spec,
    replicated,
    request,
    runtime,
    scaling_group,
    sharing,
    template,
    train_job,
    volcano_cron_job,
)

DATA = SHARED / "data/kubernetes"
CPU = template(0)
FOUR = {"limits": {"nvidia.com/gpu": 4}}


def asking(amount, **container):
    return {"name": "c", "resources": {"limits": {"nvidia.com/gpu": amount}}, **container}


def pod(*containers, **spec):
    return manifest("v1", "Pod", {"containers": [*containers], **spec})


def ray(*groups, **head):
    return manifest("ray.io/v1", "RayCluster", ray_spec(*groups, **head))


def mpi_runtime(**mpi):
    jobs = replicated("launcher", 1, CPU, "trainer"), replicated("node", 1, CPU)
    return runtime({"numNodes": 1, "mpi": mpi}, *jobs)


def shared_gpus(name, scope, **fields):
    return [{"name": name, "scope": scope, **fields}]


def patched(**spec):
    job = train_job(numNodes=3)
    job["spec"] |= spec
    return job


HALF = {"metadata": {"annotations": {"gpu-fraction": "0.5"}}}
TWO_GPUS = claim_template("t", request("gpu.nvidia.com", count=2))
UNKNOWN = manifest("example.com/v1", "Flock", {"groups": [{"pod": CPU}, {"pod": template(2)}]})

SIZES = {
    "Paddle": ([kubeflow("PaddleJob", "paddleReplicaSpecs", Worker=(3, 4))], 3, 4, 12),
    "a Volcano CronJob's run": ([volcano_cron_job(1, 4)], 5, 8, 40),
    "several components": (
        [app_wrapper(manifest("v1", "Service", {}), batch(2), pod(asking(1)), leader_worker_set(2, 2))],
        7, 8, 49,
    ),
    "podSets beside a known kind": (
        [app_wrapper((batch(3), [{"path": "template.spec.template", "replicas": 3}]))], 3, 8, 24,
    ),
    "podSets of an unknown kind": (
        [app_wrapper((UNKNOWN, [
            {"path": "template.spec.groups[0].pod"}, {"path": "template.spec.groups[1].pod", "replicas": 5},
        ]))],
        5, 2, 10,
    ),
    "a wrapped TrainJob": (
        [app_wrapper(train_job()), runtime({"numNodes": 3}, replicated("node", 1, step="trainer"))], 3, 8, 24,
    ),
    "a wrapped claim template": (
        [app_wrapper(TWO_GPUS, batch(2, template(0, resourceClaims=claiming("t"))))], 2, 2, 4,
    ),
    "cliques in groups and alone": (
        [clique_set(
            2, [clique("a", 3, 1), clique("b", 1), clique("c", 2), clique("d", 1, 4), clique("e", 9, 0)],
            scaling_group("g", "b", "c", replicas=3), scaling_group("h", "d"),
        )],
        26, 8, 158,
    ),
    "a PodGangSet's defaults": ([clique_set(1, [clique("a", None), clique("b", 0)], kind="PodGangSet")], 2, 8, 16),
    "a set with no replicas": ([clique_set(None, [clique("a", 2)])], 0, 0, 0),
    "a clique's fraction": ([clique_set(2, [clique("a", 2, 0, **HALF["metadata"])])], 4, 1, 4),
    "a PodClique": ([manifest("grove.io/v1alpha1", "PodClique", clique("a", 3)["spec"])], 3, 8, 24),
    "a claim for each replica of a group": (
        [
            clique_set(2, [clique("a", 1, 0), clique("b", 3, 0), clique("c", 1, 0)],
                       scaling_group("g", "a", "b", replicas=3, resourceSharing=shared_gpus("t", "PerReplica"))),
            TWO_GPUS,
        ],
        24, 2, 12,
    ),
    "a set's own claim, for some cliques": (
        [clique_set(
            2, [clique("a", 2, 0), clique("b", 3, 0)],
            resourceClaimTemplates=[{"name": "t", "templateSpec": TWO_GPUS["spec"]}],
            resourceSharing=shared_gpus("t", "AllReplicas", filter={"childCliqueNames": ["b"]}),
        )],
        6, 2, 2,
    ),
    "a claim as Kubernetes 1.30 has it": (
        [batch(2, template(0, resourceClaims=[{"name": "c", "source": {"resourceClaimTemplateName": "t"}}])), TWO_GPUS],
        2, 2, 4,
    ),
    "MIG slices as claims": (
        [batch(2, template(0, resourceClaims=claiming("t"))), claim_template("t", request("mig.nvidia.com"))],
        2, 1, 2,
    ),
    "HAMi's memory on each GPU": ([batch(2, sharing({"nvidia.com/gpu": 2, "nvidia.com/gpumem": 3000}))], 2, 2, 4),
    "a TrainJob's fraction": (
        [patched(podTemplateOverrides=[{"targetJobs": [{"name": "node"}], **HALF}])], 3, 1, 3,
    ),
    "a fraction patched into a runtime": (
        [
            patched(runtimePatches=[{"trainingRuntimeSpec": {"template": {"spec": {"replicatedJobs": [
                {"name": "node", "template": {"spec": {"template": HALF}}},
            ]}}}}]),
            runtime({}, replicated("data", 1, CPU), replicated("node", 1, CPU, "trainer")),
        ],
        3, 1, 3,
    ),
    "a Job's defaults": ([manifest("batch/v1", "Job", {"template": template()})], 1, 8, 8),
    "fewer completions": (
        [manifest("batch/v1", "Job", {"parallelism": 9, "completions": 2, "template": template()})],
        2, 8, 16,
    ),
    "a Job scaled to nothing": ([batch(0)], 0, 0, 0),
    "a CronJob's run": ([manifest("batch/v1", "CronJob", {"jobTemplate": batch(3)})], 3, 8, 24),
    "mixed roles": (
        [job_set(replicated("a", 2, replicas=3), replicated("b", 1, template(1)), replicated("c", 5, CPU))],
        7, 8, 49,
    ),
    "JAX": ([kubeflow("JAXJob", "jaxReplicaSpecs", Worker=(3, 4))], 3, 4, 12),
    "XGBoost": ([kubeflow("XGBoostJob", "xgbReplicaSpecs", Master=(None, 1), Worker=(None, 1))], 2, 1, 2),
    "MPI v1": ([kubeflow("MPIJob", "mpiReplicaSpecs", Launcher=(1, 0), Worker=(4, 8))], 4, 8, 32),
    "MPI's defaults": (
        [kubeflow("MPIJob", "mpiReplicaSpecs", "v2beta1", Launcher=(None, 2), Worker=(None, 8))],
        1, 2, 2,
    ),
    "Ray's minimum": ([ray({"minReplicas": 2})], 2, 8, 16),
    "Ray's maximum and hosts": ([ray({"replicas": 9, "maxReplicas": 3, "numOfHosts": 2})], 6, 8, 48),
    "a suspended Ray group": ([ray({"replicas": 2, "suspend": True}, head=1)], 1, 1, 1),
    "a borrowed RayCluster": (
        [manifest("ray.io/v1", "RayJob", {"clusterSelector": {"ray.io/cluster": "c"}})], 0, 0, 0,
    ),
    "a leader like its workers": ([leader_worker_set(2, 3)], 6, 8, 48),
    "a leader of its own": ([leader_worker_set(None, 3, leaderTemplate=CPU)], 2, 8, 16),
    "a runtime's size": (
        [train_job(), runtime({"numNodes": 3}, replicated("data", 1, CPU), replicated("node", 1, step="trainer"))],
        3, 8, 24,
    ),
    "a TrainJob over its runtime": (
        [train_job(numNodes=2, resourcesPerNode=FOUR), runtime({"numNodes": 3}, replicated("node", 1, step="trainer"))],
        2, 4, 8,
    ),
    "CPUs merged over GPUs": (
        [train_job(resourcesPerNode={"limits": {"cpu": 1}}), runtime({"numNodes": 3}, replicated("node", 1, step="trainer"))],
        3, 8, 24,
    ),
    "a launcher among the nodes": (
        [train_job(numNodes=4, resourcesPerNode=FOUR), mpi_runtime(runLauncherAsNode=True)], 4, 4, 16,
    ),
    "a runtime's other jobs": (
        [train_job(), runtime({}, replicated("node", 1, step="trainer", replicas=5), replicated("judge", 2, replicas=3))],
        7, 8, 56,
    ),
    "no runtime": ([train_job(numNodes=5, resourcesPerNode=FOUR)], 5, 4, 20),
    "containers add up": ([pod(asking(1), asking("2"), asking("3000m"), asking(1.0), asking("0"))], 1, 7, 7),
    "an init container does not": ([pod(asking(2), initContainers=[asking(4), asking(1)])], 1, 4, 4),
    "a sidecar does": ([pod(asking(2), initContainers=[asking(1, restartPolicy="Always")])], 1, 3, 3),
    "requests alone": ([pod({"resources": {"requests": {"amd.com/gpu": "1e1"}}})], 1, 10, 10),
    "GPUs as claims": (
        [batch(2, template(0, resourceClaims=claiming("t"))), claim_template("t", request("gpu.nvidia.com", count=4))],
        2, 4, 8,
    ),
    "GPUs by their class's resource": (
        [pod({"resources": {"limits": {"deviceclass.resource.kubernetes.io/gpu.amd.com": 2}}})], 1, 2, 2,
    ),
    "a claim that all pods share": (
        [
            job_set(*(replicated(name, 2, template(1, resourceClaims=[{"name": "c", "resourceClaimName": "j"}])) for name in "ab")),
            manifest("resource.k8s.io/v1", "ResourceClaim", {"devices": {"requests": [request("gpu.nvidia.com")]}}),
        ],
        4, 2, 5,
    ),
    "the first of two choices": (
        [
            batch(2, template(0, resourceClaims=claiming("t"))),
            claim_template("t", {"name": "r", "firstAvailable": [
                {"name": "a", "deviceClassName": "gpu.nvidia.com"},
                {"name": "b", "deviceClassName": "gpu.amd.com", "count": 2},
            ]}),
        ],
        2, 1, 2,
    ),
    "one on each node": ([manifest("apps/v1", "DaemonSet", {"template": template(1)})], None, 1, None),
}  # fmt: skip


@pytest.mark.parametrize(("documents", "pods", "each", "total"), SIZES.values(), ids=SIZES)
def test_size(inspect, documents, pods, each, total):
    (job,) = inspect(*documents)
    assert (job["gpuPods"], job["gpusPerPod"], job["gpus"]) == (pods, each, total)


def test_a_part_of_a_gpu_counts_as_one(inspect):
    cases = SHARES + [(asked, 0) for asked in NOT_GPUS]
    jobs = inspect(*(batch(3, sharing(asked)) for asked, _ in cases))
    for (asked, each), job in zip(cases, jobs, strict=True):
        sizes = job["gpuPods"], job["gpusPerPod"], job["gpus"]
        assert sizes == (3 * bool(each), each, 3 * each), asked


@needs_shared
def test_upstream_jobs_have_their_published_sizes(inspect):
    row = r"^\| `(jobs/[\w-]+)\.yaml` .*\| (\d+)(?: x (\d+))?[^|]*\|$"
    rows = re.findall(row, (DATA / "README.md").read_text(), re.MULTILINE)
    assert len(rows) == len([*DATA.glob("jobs/*.yaml")]) - len([*DATA.glob("jobs/*.support.*")])
    for name, pods, each in rows:
        alone = [*yaml.safe_load_all((DATA / f"{name}.yaml").read_text())]
        support = [
            d for f in DATA.glob(f"{name}.support.*") for d in yaml.safe_load_all(f.read_text())
        ]
        for documents in (alone, alone + support):
            (job,) = inspect(*documents)
            assert (name, job["gpuPods"], job["gpusPerPod"]) == (name, int(pods), int(each or 0))
        assert job["notes"] == []


def spoiled(data):
    """Copies of it, each with one value of a wrong type."""
    for key in data if isinstance(data, dict) else range(len(data)):
        inner = spoiled(data[key]) if isinstance(data[key], dict | list) else ()
        for value in (None, "x", -1, True, [[]], {1: 2}, *inner):
            changed = copy.copy(data)
            changed[key] = value
            yield changed


def test_any_wrong_value_is_read_or_named():
    named = set()
    for (job, *_), *_ in SIZES.values():
        kind = kind_in(Field(job))
        for data in spoiled(job):
            try:
                assert all(
                    (role.pods or 0) >= 0 for role in sized(kind, Field(data), "n", {}).roles
                )
            except Malformed as error:
                named.add(error.error.field)
    assert {"spec.parallelism", "spec.workerGroupSpecs[0].numOfHosts", "spec.runtimeRef"} <= named
