"""Each kind of job on the real API server, from its first pod to its last."""

import asyncio
import gzip
import itertools
import json
from contextlib import suppress

import yaml

from railwright.cli.inspect import InspectCommand
from railwright.cli.shared.options import Format
from railwright.executor.shared import Timing
from railwright.k8s import kinds
from railwright.k8s.transport import NotFound
from railwright.operator.sources.devices import SLICE
from railwright.operator.sources.pods import GATED_LABEL
from railwright.workloads.templates import PROFILE_ANNOTATION
from tests.fabrics import clos, spec_of, write
from tests.operator.makers import Maker, kind_of
from tests.operator.site import condition, eventually
from tests.shared import SHARED, needs_shared
from tests.workloads import manifests

DATA = SHARED / "data/kubernetes"
CRD = kinds.Kind(
    "apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", False
)
DEVICE_CLASS = kinds.Kind(SLICE.api_version, "DeviceClass", "deviceclasses", namespaced=False)
PLURALS = "jobs jobsets trainjobs pytorchjobs tfjobs jaxjobs xgboostjobs rayjobs rayclusters leaderworkersets"
EXTRAS = {"amd.com/gpu": 8, "amd.com/nic": 8, "vpc.amazonaws.com/efa": 32, "hugepages-2Mi": "1Ti", "ephemeral-storage": "9Ti"}  # fmt: skip


def stand_in_crd(api_version, kind):
    (group, version), plural = api_version.split("/"), f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": plural},
        "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
    }
    return {"metadata": {"name": f"{plural}.{group}"}, "spec": spec}


OLD_MPI_CRD = stand_in_crd("kubeflow.org/v1", "MPIJob")
STAND_INS = [
    ("kubeflow.org/v1", "PaddleJob"),
    ("batch.volcano.sh/v1alpha1", "CronJob"),
    ("workload.codeflare.dev/v1beta2", "AppWrapper"),
    *(
        ("grove.io/v1alpha1", f"Pod{kind}")
        for kind in ("CliqueSet", "GangSet", "CliqueScalingGroup", "Clique")
    ),
]


def upstream(name):
    return next(yaml.safe_load_all((DATA / f"jobs/{name}.yaml").read_text()))


def upstream_crd(plural):
    (path,) = DATA.glob(f"crds/*_{plural}.yaml*")
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    # Descriptions are most of a CRD's bulk, and of the time that it takes to install.
    return without_descriptions(yaml.load(text, yaml.CSafeLoader))


def without_descriptions(data):
    if isinstance(data, list):
        return [*map(without_descriptions, data)]
    if not isinstance(data, dict):
        return data
    return {
        k: without_descriptions(v)
        for k, v in data.items()
        if k != "description" or not isinstance(v, str)
    }


async def in_the_end(probe, expected):
    """Asks seldom, since these answers are large."""

    async def unhurried():
        await asyncio.sleep(0.3)
        return await probe()

    await eventually(unhurried, expected)


async def install(kube, crd):
    spec = crd["spec"]
    names, version = spec["names"], spec["versions"][0]["name"]
    kind = kinds.Kind(f"{spec['group']}/{version}", names["kind"], names["plural"], namespaced=True)

    async def served():
        with suppress(NotFound):
            return await kube.list(kind)

    await kube.apply(CRD, crd)
    await in_the_end(served, [])


def named(name, job):
    return job | {"metadata": {"name": name}}


def all_kinds():
    """Each job, and how many of its pods have GPUs."""
    template, kubeflow = manifests.template, manifests.kubeflow
    labelled = template() | {"metadata": {"labels": {"app": "other"}}}
    ray = manifests.ray_spec({"replicas": 2, "minReplicas": 0, "maxReplicas": 2})
    wrapped = (
        named("torch", kubeflow("PyTorchJob", "pytorchReplicaSpecs", Master=(1, 8))),
        manifests.batch(1, template(restartPolicy="Never"), name="eval"),
        manifests.manifest("v1", "Pod", template()["spec"], "serve"),
    )
    cliques = [manifests.clique("alone", 1), manifests.clique("grouped", 1)]
    group = manifests.scaling_group("g", "grouped", replicas=2)
    nightly = manifests.volcano_cron_job(2, name="nightly")
    nightly["spec"]["jobTemplate"]["metadata"] = {"annotations": {PROFILE_ANNOTATION: "brisk"}}
    return [
        (manifests.app_wrapper(*wrapped, name="wrapper"), 3),
        (named("cliques", manifests.clique_set(1, cliques, group)), 3),
        (named("gangs", manifests.clique_set(2, cliques[:1], kind="PodGangSet")), 2),
        (nightly, 2),
        (named("paddle", kubeflow("PaddleJob", "paddleReplicaSpecs", Worker=(1, 8))), 1),
        (upstream("job-gke-tcpxo"), 2),
        (upstream("jobset-gke-nccl"), 4),
        (upstream("trainjob-lammps"), 2),
        (upstream("pytorchjob-nccl"), 2),
        (upstream("tfjob-multi-worker"), 2),
        (named("jax", kubeflow("JAXJob", "jaxReplicaSpecs", Worker=(2, 8))), 2),
        (named("xgb", kubeflow("XGBoostJob", "xgbReplicaSpecs", Master=(1, 8), Worker=(1, 8))), 2),
        (upstream("mpijob-aws-nccl"), 2),
        (named("mpi", kubeflow("MPIJob", "mpiReplicaSpecs", "v2beta1", Launcher=(1, 8), Worker=(1, 8))), 2),
        (upstream("volcano-mindspore"), 2),
        (upstream("rayjob-classifier"), 4),
        (manifests.manifest("ray.io/v1", "RayCluster", ray, "ray"), 2),
        (upstream("lws-vllm"), 4),
        (upstream("deployment-amd-multus"), 2),
        (manifests.manifest("v1", "ReplicationController", {"replicas": 2, "template": labelled}, "other"), 2),
        (manifests.manifest("v1", "Pod", template()["spec"], "bare"), 1),
    ]  # fmt: skip


async def expect_released(site, tenant, count):
    async def probe():
        gated = (
            p for p in await site.pods(tenant) if GATED_LABEL in p["metadata"].get("labels", {})
        )
        return [pod["status"]["phase"] for pod in gated]

    await in_the_end(probe, ["Running"] * count)


async def expect_nothing_left(site, *tenants):
    async def probe():
        left = [
            await listing(tenant) for tenant in tenants for listing in (site.pods, site.intents)
        ]
        owners = [owner for switch in site.twins for owner in site.owners(switch)]
        return [item["metadata"]["name"] for items in left for item in items] + owners

    await in_the_end(probe, [])


async def run_side_by_side(site, jobs):
    """As tenant green's, each of which is an owner: a job that was split would be cut in two."""
    nodes = (f"n{number}" for number in itertools.count())
    runtime = upstream("trainjob-lammps.support")
    makers = [
        Maker(site.kube, site.namespace("green"), [*itertools.islice(nodes, pods)], runtime)
        for _, pods in jobs
    ]
    for job, _ in jobs:
        job["metadata"] |= {"annotations": {PROFILE_ANNOTATION: "brisk"}}
        job["metadata"].pop("namespace", None)
    made = await asyncio.gather(
        *(maker.run(job) for maker, (job, _) in zip(makers, jobs, strict=True))
    )

    async def intents():
        return sorted(
            (
                *(i["spec"]["workload"][field] for field in ("kind", "name", "uid")),
                sum(len(member["pods"]) for member in i["spec"]["members"]),
                i["spec"].get("profile"),
                condition(i)["reason"],
            )
            for i in await site.intents("green")
        )

    expected = (
        # The operator does not read an unknown kind, so it misses its annotation.
        (job["kind"], job["metadata"]["name"], job["metadata"]["uid"], pods,
         None if job["kind"] == "ReplicationController" else "brisk", "Isolated")
        for job, (_, pods) in zip(made, jobs, strict=True)
    )  # fmt: skip
    await in_the_end(intents, sorted(expected))
    await expect_released(site, "green", sum(pods for _, pods in jobs))
    assert len({owner for switch in site.twins for owner in site.owners(switch)}) == len(jobs)
    for job in (job for job in made if job["kind"] not in ("Pod", "Job")):
        assert (
            await site.kube.get(kind_of(job), job["metadata"]["name"], site.namespace("green"))
            == job
        )
    await asyncio.gather(*(maker.delete() for maker in makers))
    await expect_nothing_left(site, "green")


@needs_shared
async def test_each_kind_is_one_job(site, monkeypatch):
    """It is one test so that the CRDs, which are slow to install, are installed once."""
    jobs, kube = all_kinds(), site.kube
    documents = clos(sum(pods for _, pods in jobs), rails=1, per_leaf=20)
    spec_of(documents, "green")["profiles"] = ["bulk", "brisk"]
    crds = (*map(upstream_crd, PLURALS.split()), *itertools.starmap(stand_in_crd, STAND_INS))
    await asyncio.gather(*(install(kube, crd) for crd in crds))
    new_mpi_crd = upstream_crd("mpijobs")
    # The API server is slow while it digests CRDs, which a short Lease would take for an outage.
    await site.running(documents, lease_seconds=60, timing=Timing())
    for node in await kube.list(kinds.NODE):
        status = {"status": {"capacity": EXTRAS, "allocatable": EXTRAS}}
        await kube.patch(kinds.NODE, node["metadata"]["name"], status, subresource="status")

    # MPIJob's two CRDs have the same name, so each comes in turn, under the running operator.
    await install(kube, OLD_MPI_CRD)
    old = manifests.kubeflow("MPIJob", "mpiReplicaSpecs", Launcher=(1, 0), Worker=(2, 8))
    await run_side_by_side(site, [(old, 2)])
    await kube.delete(CRD, OLD_MPI_CRD["metadata"]["name"])

    async def old_crd():
        with suppress(NotFound):
            return await kube.get(CRD, OLD_MPI_CRD["metadata"]["name"])

    await eventually(old_crd, None)
    await install(kube, new_mpi_crd)
    await run_side_by_side(site, jobs)


async def test_a_queued_job_claims_only_while_kueue_lets_it_run(site):
    await site.running()
    namespace, queue = site.namespace("red"), {"kueue.x-k8s.io/queue-name": "night"}
    job = manifests.batch(pod=manifests.template(restartPolicy="Never"), labels=queue)
    job["spec"]["suspend"] = True
    await Maker(site.kube, namespace, ["n0", "n1"]).run(job)
    await site.two_reads_of_each_switch()
    assert await site.intents("red") == []

    await site.kube.patch(kinds.JOB, "j", {"spec": {"suspend": False}}, namespace)
    await site.expect_intents("red", {"j": ([0, 1], "Isolated")})
    await expect_released(site, "red", 2)
    await site.kube.patch(kinds.JOB, "j", {"spec": {"suspend": True}}, namespace)
    await expect_nothing_left(site, "red")
    job = await site.kube.get(kinds.JOB, "j", namespace)
    assert (job["spec"]["suspend"], job["metadata"]["generation"]) == (True, 3)


async def test_two_tenants_share_a_node_where_dra_names_their_nics(
    site, control_plane, capsys, tmp_path
):
    kube = site.kube
    await site.running(clos(1, rails=2, workloads={"rdmaDeviceClasses": ["rails"]}))
    devices = [
        {"name": f"d{n}", "attributes": {"dra.net/ifName": {"string": f"nic{n}"}}} for n in (0, 1)
    ]
    pool = {"name": "n0", "generation": 1, "resourceSliceCount": 1}
    published = {"driver": "dra.net", "nodeName": "n0", "pool": pool, "devices": devices}
    await kube.apply(DEVICE_CLASS, {"metadata": {"name": "rails"}, "spec": {}})
    await kube.apply(SLICE, {"metadata": {"name": "n0-rails"}, "spec": published})
    job = manifests.batch(
        1, manifests.template(0, resourceClaims=manifests.claiming("t"), restartPolicy="Never")
    )
    makers = {tenant: Maker(kube, site.namespace(tenant), ["n0"]) for tenant in ("red", "blue")}
    for rail, (tenant, maker) in enumerate(makers.items()):
        selector = {"cel": {"expression": f'device.attributes["dra.net"].ifName == "nic{rail}"'}}
        await maker.run(
            manifests.claim_template("t", manifests.request("rails", selectors=[selector]))
        )
        await maker.run(job)
        (intent,) = await site.expect_intents(tenant, {"j": ([0], "Isolated")})
        assert intent["spec"]["members"][0]["nics"] == [f"nic{rail}"]
        assert [held["switch"] for held in intent["status"]["holdings"]] == [f"leaf-0-{rail}"]
        await expect_released(site, tenant, 1)

    async def inspected(*files):
        await InspectCommand(
            files=[*files],
            from_cluster=True,
            kubeconfig=str(control_plane.kubeconfig),
            namespace=site.namespace("red"),
            output=Format.json,
        ).run()
        jobs = (job for job in json.loads(capsys.readouterr().out)["jobs"] if job["tenant"])
        return [(j["kind"], j["tenant"], j["fabrics"][0]["claims"][0]["nicsPerPod"]) for j in jobs]

    assert await inspected() == [("Job", "blue", 1), ("Job", "red", 1)]
    assert await inspected(write(tmp_path / "job.yaml", [job])) == [("Job", "red", 1)]
    await asyncio.gather(*(maker.delete() for maker in makers.values()))
    await expect_nothing_left(site, *makers)
    await kube.delete(SLICE, "n0-rails")
