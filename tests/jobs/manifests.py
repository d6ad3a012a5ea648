"""Small manifests of each kind, as data that a test may edit."""

PROFILE = "railwright.dev/profile"


def template(gpus=8, profile=None, **spec):
    limits = {"nvidia.com/gpu": gpus} if gpus else {"cpu": "500m"}
    container = {"name": "node", "image": "none", "resources": {"limits": limits}}
    metadata = {"annotations": {PROFILE: profile}} if profile else {}
    return {"metadata": metadata, "spec": {"containers": [container], **spec}}


def manifest(api_version, kind, spec, name="j", profile=None, **metadata):
    metadata |= {"name": name, **({"annotations": {PROFILE: profile}} if profile else {})}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}


def batch(pods=2, pod=None, **metadata):
    return manifest(
        "batch/v1", "Job", {"parallelism": pods, "template": pod or template()}, **metadata
    )


def replicated(name, pods, pod=None, step=None, **fields):
    labels = {"trainer.kubeflow.org/trainjob-ancestor-step": step} if step else {}
    spec = {"parallelism": pods, "completions": pods, "template": pod or template()}
    return {"name": name, "template": {"metadata": {"labels": labels}, "spec": spec}, **fields}


def job_set(*jobs, **metadata):
    return manifest("jobset.x-k8s.io/v1alpha2", "JobSet", {"replicatedJobs": [*jobs]}, **metadata)


def train_job(runtime=None, **trainer):
    spec = {"runtimeRef": runtime or {"name": "r"}, "trainer": trainer}
    return manifest("trainer.kubeflow.org/v1alpha1", "TrainJob", spec)


def runtime(policy, *jobs, kind="ClusterTrainingRuntime", **metadata):
    spec = {"mlPolicy": policy, "template": {"spec": {"replicatedJobs": [*jobs]}}}
    return manifest("trainer.kubeflow.org/v1alpha1", kind, spec, "r", **metadata)


def kubeflow(kind, key, version="v1", **roles):
    """Each role is (replicas, GPUs)."""
    specs = {role: {"replicas": n, "template": template(gpus)} for role, (n, gpus) in roles.items()}
    return manifest(f"kubeflow.org/{version}", kind, {key: specs})


def ray_spec(*groups, head=0):
    workers = [{"groupName": f"g{i}", "template": template(), **g} for i, g in enumerate(groups)]
    return {"headGroupSpec": {"template": template(head)}, "workerGroupSpecs": workers}


def leader_worker_set(replicas, size, **templates):
    group = {"size": size, "workerTemplate": template(), **templates}
    spec = {"replicas": replicas, "leaderWorkerTemplate": group}
    return manifest("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", spec)


def claim_template(name, *requests, **metadata):
    spec = {"spec": {"devices": {"requests": [*requests]}}}
    return manifest("resource.k8s.io/v1", "ResourceClaimTemplate", spec, name, **metadata)


def request(device_class, name="r", **fields):
    return {"name": name, "exactly": {"deviceClassName": device_class, **fields}}


def claiming(*templates):
    return [{"name": name, "resourceClaimTemplateName": name} for name in templates]
