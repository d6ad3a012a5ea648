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


def sharing(asked):
    """A pod's template. Each name is a resource's or an annotation's."""
    limits = {k: amount for k, amount in asked.items() if "/" in k and "/container." not in k}
    container = {"name": "node", "image": "none", "resources": {"limits": limits}}
    annotations = {name: value for name, value in asked.items() if name not in limits}
    return {"metadata": {"annotations": annotations}, "spec": {"containers": [container]}}


SHARES = [
    ({"nvidia.com/mig-1g.10gb": 2}, 2),
    ({"nvidia.com/mig-1g.5gb.me": 1, "nvidia.com/mig-1c.3g.20gb": 2}, 3),
    ({"nvidia.com/mig-2g.20gb.shared": 1}, 1),
    ({"nvidia.com/gpu.shared": 1}, 1),
    ({"amd.com/cpx_nps4": 3}, 3),
    ({"amd.com/gpumem": 4000}, 1),
    ({"nvidia.com/gpumem": "3k", "nvidia.com/gpucores": 30}, 1),
    ({"nvidia.com/gpumem-percentage": 50}, 1),
    ({"volcano.sh/vgpu-number": 2, "volcano.sh/vgpu-memory": 3000, "volcano.sh/vgpu-cores": 50}, 2),
    ({"volcano.sh/gpu-memory": 1024}, 1),
    ({"volcano.sh/gpu-number": 4}, 4),
    ({"koordinator.sh/gpu": 200}, 2),
    ({"koordinator.sh/gpu-core": 60, "koordinator.sh/gpu-memory": "4Gi"}, 1),
    ({"koordinator.sh/gpu.shared": 3, "koordinator.sh/gpu-memory-ratio": 150}, 3),
    ({"aliyun.com/gpu-mem": 3}, 1),
    ({"tencent.com/vcuda-core": 50, "tencent.com/vcuda-memory": 30}, 1),
    ({"gpu-fraction": "0.25"}, 1),
    ({"gpu-memory": "2000"}, 1),
    ({"nvidia.com/container.node.gpu-memory.request": "40G", "gpu-fraction-num-devices": "4"}, 4),
    ({"gpu-memory": "4000", "nvidia.com/container.node.gpu-memory.limit": "80G"}, 1),
    ({"gpu-fraction": "0.5", "gpu-fraction-num-devices": "2"}, 2),
    ({"deviceclass.resource.kubernetes.io/mig.nvidia.com": 1}, 1),
]
"""What a pod asks for, and how many GPUs or parts of one that gives it."""
NOT_GPUS = [
    {"nvidia.com/hostdev": 1},
    {"nvidia.com/mig-1g.10gb": 0},
    {"nvidia.com/priority": 1},
    {"not-nvidia.com/mig-1g.10gb": 1},
    {"nvidia-com/gpumem": 1},
    {"koordinator.sh/rdma": 100},
    {"gpu-fraction-num-devices": "2"},
]


def app_wrapper(*components, **metadata):
    """Each is a manifest, or one with its podSets."""
    pairs = (c if isinstance(c, tuple) else (c, None) for c in components)
    parts = [{"template": part, **({"podSets": sets} if sets else {})} for part, sets in pairs]
    spec = {"components": parts}
    return manifest("workload.codeflare.dev/v1beta2", "AppWrapper", spec, **metadata)


def clique(name, replicas, gpus=8, **fields):
    spec = {"roleName": name, "replicas": replicas, "podSpec": template(gpus)["spec"]}
    return {"name": name, "spec": spec, **fields}


def clique_set(replicas, cliques, *groups, kind="PodCliqueSet", **fields):
    template = {"cliques": cliques, "podCliqueScalingGroups": [*groups], **fields}
    return manifest("grove.io/v1alpha1", kind, {"replicas": replicas, "template": template})


def scaling_group(name, *cliques, **fields):
    return {"name": name, "cliqueNames": [*cliques], **fields}


def volcano_cron_job(*replicas, **metadata):
    tasks = [
        {"name": f"t{i}", "replicas": n, "template": template()} for i, n in enumerate(replicas)
    ]
    spec = {"schedule": "0 1 * * *", "jobTemplate": {"spec": {"tasks": tasks}}}
    return manifest("batch.volcano.sh/v1alpha1", "CronJob", spec, **metadata)
