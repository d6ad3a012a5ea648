"""Reads the roles of each kind of job, with the defaults that its operator would fill in."""

from collections.abc import Callable, Iterator

from railwright.workloads import templates
from railwright.workloads.fields import Field
from railwright.workloads.templates import Role, Template, read_template

_TRAINER_STEP = "trainer.kubeflow.org/trainjob-ancestor-step"


def pod(job: Field) -> Iterator[Role]:
    yield Role("pod", 1, read_template(job))


def replicas(job: Field) -> Iterator[Role]:
    spec = job.need("spec")
    yield Role("pod", spec["replicas"].count(1), read_template(spec.need("template")))


def daemons(job: Field) -> Iterator[Role]:
    yield Role("pod", None, read_template(job.need("spec").need("template")))


def batch(job: Field) -> Iterator[Role]:
    spec = job.need("spec")
    yield Role("pod", _parallel(spec), read_template(spec.need("template")))


def cron(run: Callable[[Field], Iterator[Role]]) -> Callable[[Field], Iterator[Role]]:
    return lambda job: run(job.need("spec").need("jobTemplate"))


def job_set(job: Field) -> Iterator[Role]:
    for replicated in job.need("spec").need("replicatedJobs"):
        spec = replicated.need("template").need("spec")
        pods = replicated["replicas"].count(1) * _parallel(spec)
        yield Role(replicated["name"].text(), pods, read_template(spec.need("template")))


def kubeflow(key: str, *, workers: int = 1) -> Callable[[Field], Iterator[Role]]:
    def roles(job: Field) -> Iterator[Role]:
        for name, role in job.need("spec").need(key).entries().items():
            pods = role["replicas"].count(workers if name == "Worker" else 1)
            yield Role(name, pods, read_template(role.need("template")))

    return roles


def volcano(job: Field) -> Iterator[Role]:
    for index, task in enumerate(job.need("spec").need("tasks")):
        template = read_template(task.need("template"))
        yield Role(task["name"].text() or f"default{index}", task["replicas"].count(0), template)


def ray_cluster(job: Field) -> Iterator[Role]:
    return _ray(job.need("spec"))


def ray_service(service: Field) -> Iterator[Role]:
    return _ray(service.need("spec").need("rayClusterConfig"))


def ray_job(job: Field) -> Iterator[Role]:
    spec = job.need("spec")
    if not spec["clusterSelector"].entries():
        yield from _ray(spec.need("rayClusterSpec"))
    if submitter := spec["submitterPodTemplate"]:
        yield Role("submitter", 1, read_template(submitter))


def leader_worker_set(job: Field) -> Iterator[Role]:
    spec = job.need("spec")
    group, groups = spec.need("leaderWorkerTemplate"), spec["replicas"].count(1)
    worker = group.need("workerTemplate")
    yield Role("leader", groups, read_template(group["leaderTemplate"] or worker))
    yield Role("worker", groups * max(group["size"].count(1) - 1, 0), read_template(worker))


def train_job_alone(job: Field) -> Iterator[Role]:
    """Reads a TrainJob whose runtime is not available."""
    trainer = job.need("spec")["trainer"]
    resources = dict(templates.extended_resources(trainer["resourcesPerNode"]))
    annotations = (patch["metadata"]["annotations"] for patch in _pod_patches(job, "node"))
    template = Template(resources | templates.fraction(*annotations))
    yield Role("node", trainer["numNodes"].count(1), template)


def train_job(job: Field, runtime: Field) -> Iterator[Role]:
    trainer, policy = job.need("spec")["trainer"], runtime.need("spec")["mlPolicy"]
    launcher_is_node = policy["mpi"]["runLauncherAsNode"].flag()
    for replicated in runtime["spec"].need("template").need("spec").need("replicatedJobs"):
        name, spec = replicated["name"].text(), replicated.need("template").need("spec")
        step = replicated["template"]["metadata"]["labels"][_TRAINER_STEP].text()
        trains = step == "trainer"
        pods = policy["numNodes"].count(1) if trains and policy else _parallel(spec)
        if name == "node" if policy["mpi"] else trains:
            pods = trainer["numNodes"].count(pods)
            if launcher_is_node and trainer["numNodes"]:
                pods = max(pods - 1, 1)
        pods *= 1 if step else replicated["replicas"].count(1)
        is_node = trains or (launcher_is_node and name == "node")
        overrides = {"node": trainer["resourcesPerNode"]} if is_node else {}
        template = read_template(spec.need("template"), overrides, _pod_patches(job, name))
        yield Role(name, pods, template)


def _pod_patches(job: Field, name: str) -> Iterator[Field]:
    """Yields a TrainJob's patches to one replicated job's pods, in Trainer 2.1's form and later."""
    for override in job["spec"]["podTemplateOverrides"]:
        if any(target["name"].text() == name for target in override["targetJobs"]):
            yield override
    for patch in job["spec"]["runtimePatches"]:
        for replicated in patch["trainingRuntimeSpec"]["template"]["spec"]["replicatedJobs"]:
            if replicated["name"].text() == name:
                yield replicated["template"]["spec"]["template"]


def _parallel(spec: Field) -> int:
    parallelism = spec["parallelism"].count(1)
    return min(parallelism, spec["completions"].count(parallelism))


def _ray(cluster: Field) -> Iterator[Role]:
    yield Role("head", 1, read_template(cluster.need("headGroupSpec").need("template")))
    for group in cluster["workerGroupSpecs"]:
        wanted = max(group["replicas"].count(0), group["minReplicas"].count(0))
        pods = min(wanted, group["maxReplicas"].count(wanted)) * group["numOfHosts"].count(1)
        template = read_template(group.need("template"))
        yield Role(group["groupName"].text(), 0 if group["suspend"].flag() else pods, template)
