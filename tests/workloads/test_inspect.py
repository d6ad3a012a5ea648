"""What `inspect` reads, and what it says a fabric would give."""

import pytest

from railwright.api.fabric import OPEN_LABEL
from tests.fabrics import clos
from tests.workloads.manifests import (
    app_wrapper,
    batch,
    claim_template,
    claiming,
    clique,
    clique_set,
    job_set,
    manifest,
    ray_spec,
    replicated,
    request,
    runtime,
    scaling_group,
    sharing,
    template,
    train_job,
)

NICS = {"rdmaDeviceClasses": ["nic"], "rdmaResources": ["rdma/ib"], "systemNamespaces": ["green"]}


def on_fabric(inspect, *documents, namespace="red", **fabric):
    (job,) = inspect(*clos(2, 1, **fabric), *documents, options=f"-o json -n {namespace}")
    return job


def test_only_workloads_are_shown(inspect):
    nameless = batch(1) | {"metadata": {"generateName": "run-"}}
    volcano = manifest(
        "batch.volcano.sh/v1alpha1", "Job", {"tasks": [{"replicas": 3, "template": template()}]}
    )
    others = [manifest("v1", "Service", {}), manifest("example.com/v1", "Job", {"template": 1})]
    listing = {"apiVersion": "v1", "kind": "List", "items": [batch(), volcano, *others]}
    jobs = inspect(nameless, None, nameless, listing)
    assert [(job["name"], job["namespace"], job["gpuPods"]) for job in jobs] == [
        ("run-", "default", 1),
        ("run-", "default", 1),
        ("j", "default", 2),
        ("j", "default", 3),
    ]
    assert inspect(*others) == []
    assert "Skipped 2 other objects: Service, Job." in inspect(listing, options="")


def test_a_part_is_not_counted_beside_its_whole(inspect):
    whole = job_set(replicated("a", 2), uid="1")
    owner = {"apiVersion": whole["apiVersion"], "kind": "JobSet", "uid": "1", "controller": True}
    part = batch(ownerReferences=[owner])
    assert [job["kind"] for job in inspect(part, whole)] == ["JobSet"]
    assert [job["kind"] for job in inspect(part)] == ["Job"]


def test_a_ray_service_has_the_size_of_its_cluster(inspect):
    spec = {"rayClusterConfig": ray_spec(head=4), "suspend": True}
    (job,) = inspect(manifest("ray.io/v1", "RayService", spec, profile="p"))
    assert (job["gpus"], job["suspended"], job["requestedProfile"]) == (4, True, "p")


@pytest.mark.parametrize("is_on_the_host", [False, True])
def test_a_reservation_is_held_only_if_it_can_reach_a_nic(inspect, is_on_the_host):
    job = batch(1, template(1, hostNetwork=is_on_the_host))
    (fabric,) = on_fabric(inspect, job, namespace="runai-reservation")["fabrics"]
    assert fabric["held"] == is_on_the_host


def test_a_queued_job_keeps_its_size(inspect):
    job = batch(labels={"kueue.x-k8s.io/queue-name": "night"})
    job["spec"]["suspend"] = True
    (found,) = inspect(job)
    assert (found["suspended"], found["queue"], found["gpuPods"]) == (True, "night", 2)


def test_what_is_missing_is_named(inspect):
    trainer = replicated("node", 1, template(resourceClaims=claiming("t")), "trainer")
    job = train_job({"kind": "TrainingRuntime", "name": "r"})
    documents = job, runtime({}, trainer, kind="TrainingRuntime", namespace="red")
    assert "TrainingRuntime default/r is not in the input" in inspect(*documents, options="")
    assert "ResourceClaimTemplate red/t is not in the input" in inspect(
        *documents, options="-n red"
    )


@pytest.mark.parametrize(
    ("job", "namespace", "profile", "note"),
    [
        (batch(), "red", "bulk", ""),
        (batch(profile="brisk"), "red", "brisk", ""),
        (batch(pod=template(profile="brisk")), "red", "brisk", ""),
        (batch(pod=template(profile="brisk"), profile="bulk"), "red", "bulk", ""),
        (app_wrapper(batch(), batch(profile="brisk")), "red", "brisk", ""),
        (app_wrapper(batch(profile="brisk"), profile="bulk"), "red", "bulk", ""),
        (
            clique_set(1, [clique("a", 1, annotations={"railwright.dev/profile": "brisk"})]),
            "red",
            "brisk",
            "",
        ),
        (batch(profile="Brisk"), "red", "brisk", ""),
        (batch(profile="No [such]"), "red", None, "may not use no-such"),
        (batch(), "green", None, ""),
    ],
)
def test_profile(inspect, job, namespace, profile, note):
    found = on_fabric(inspect, job, namespace=namespace)
    (fabric,) = found["fabrics"]
    assert (found["tenant"], fabric["profile"], fabric["held"]) == (namespace, profile, True)
    assert note in "".join(fabric["notes"]) if note else not fabric["notes"]


def test_another_tenants_profile_is_refused(inspect):
    printed = inspect(*clos(2, 1), batch(profile="bulk"), options="-n blue")
    assert "its pods would be refused\n    Tenant blue may not use bulk; use brisk" in printed


def test_who_is_not_held(inspect):
    (observed,) = on_fabric(inspect, batch(), mode="Observe")["fabrics"]
    assert (observed["held"], len(observed["claims"])) == (False, 1)
    assert "mode is Observe" in observed["notes"][0]
    (system,) = on_fabric(inspect, batch(), namespace="green", workloads=NICS)["fabrics"]
    assert (system["held"], system["claims"]) == (False, [])
    stranger = on_fabric(inspect, batch(), namespace="grey")
    assert [(fabric["held"], fabric["profile"]) for fabric in stranger["fabrics"]] == [(True, None)]
    assert "No Tenant has namespace grey" in stranger["notes"][0]
    elsewhere = on_fabric(inspect, batch(), workloads={"resources": ["amd.com/gpu"]})
    assert (elsewhere["fabrics"], elsewhere["gpuPods"]) == ([], 2)
    documents = clos(2, 1)
    documents[0]["metadata"]["labels"] = {OPEN_LABEL: "true"}
    assert "not held\n    Isolation is open." in inspect(*documents, batch(), options="-n red")


def test_a_missing_claim_uses_the_fabric_unless_it_ignores_dra(inspect):
    job = batch(pod=template(0, resourceClaims=claiming("absent")))
    (fabric,) = on_fabric(inspect, job)["fabrics"]
    assert (fabric["held"], fabric["claims"]) == (True, [{"role": "pod", "nicsPerPod": None}])
    assert on_fabric(inspect, job, workloads={"deviceClasses": []})["fabrics"] == []


def test_a_fabric_says_what_a_gpu_is(inspect):
    job = batch()
    job["spec"]["template"]["spec"]["containers"][0]["resources"] = {"limits": {"x.io/npu": 4}}
    assert inspect(job)[0]["gpusPerPod"] == 0
    assert on_fabric(inspect, job, workloads={"resources": ["x.io/npu"]})["gpusPerPod"] == 4


@pytest.mark.parametrize(
    ("edit", "nics"),
    [
        (lambda _: None, 2),
        (lambda pod: pod["spec"].update(hostNetwork=True), None),
        (lambda pod: pod["spec"].update(resourceClaims=claiming("t", "absent")), None),
        (
            lambda pod: pod["metadata"].update(annotations={"k8s.v1.cni.cncf.io/networks": "a"}),
            None,
        ),
        (
            lambda pod: pod["metadata"].update(
                annotations={"v1.multus-cni.io/default-network": "a"}
            ),
            None,
        ),
        (
            lambda pod: pod["spec"]["containers"][0]["resources"]["limits"].update({"rdma/ib": 1}),
            None,
        ),
        (
            lambda pod: pod["spec"]["containers"][0]["resources"]["limits"].update(
                {"deviceclass.resource.kubernetes.io/nic": 1}
            ),
            None,
        ),
    ],
)
def test_named_nics_or_whole_nodes(inspect, edit, nics):
    pod = template(resourceClaims=claiming("t"))
    edit(pod)
    job = on_fabric(
        inspect, batch(pod=pod), claim_template("t", request("nic", count=2)), workloads=NICS
    )
    assert job["fabrics"][0]["claims"] == [{"role": "pod", "nicsPerPod": nics}]


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (
            batch("2"),
            "in.yaml:6: Job default/j: spec.parallelism: '2' is not a whole number; write",
        ),
        (batch(pod=template(0.5)), "limits.nvidia.com/gpu: 0.5 is not a whole number of devices"),
        (batch(pod=template("eight")), "'eight' is not a whole number of devices"),
        (
            batch() | {"spec": {"tempalte": {}}},
            "spec.template: is missing; add it, or rename tempalte",
        ),
        (batch() | {"metadata": {"namespace": "a"}}, "metadata.name: is missing"),
        (batch() | {"apiVersion": "v1"}, "apiVersion: has no kind Job; write batch/v1 or"),
        (batch(pod=sharing({"gpu-fraction": 0.5})), "gpu-fraction: 0.5 is not text; put it in"),
        (app_wrapper(batch("2")), "spec.components[0].template.spec.parallelism: '2' is not"),
        (app_wrapper(app_wrapper(batch())), "template.kind: cannot be nested"),
        (app_wrapper(({"kind": "X"}, [{"path": "spec.pod"}])), "podSets[0].path: is not a path"),
        (app_wrapper(({"kind": "X"}, [{"path": "template.a[1]"}])), "path: leads to nothing"),
        (clique_set(1, [clique("a", 1)], scaling_group("g", "b")), "there is no clique b; use a"),
        (
            clique_set(1, [clique("a", 1)], scaling_group("g", "a", "a")),
            "in a scaling group already",
        ),
        (batch() | {"kind": "Job."}, "no kind Job.; write Job"),
        (batch() | {"kind": "\uff2aob"}, "; write Job"),
        (batch() | {"apiVersion": None}, "apiVersion: is missing"),
        (manifest("kubeflow.org/v1", "PytorchJob", {}), "no kind PytorchJob; write PyTorchJob"),
    ],
)
def test_a_malformed_job_is_explained(inspect, job, message):
    assert message in inspect(job, options="", status=1)


def test_an_error_names_the_object_that_has_it(inspect):
    job = batch(pod=template(resourceClaims=claiming("t")))
    printed = inspect(
        claim_template("t", request("nic", count="2")), job, job, options="", status=1
    )
    assert printed.count("in.yaml:12: ResourceClaimTemplate default/t: spec.spec.devices") == 1
    assert "there is no TrafficProfile bulk" in inspect(clos()[-3], job, options="", status=1)
