"""Stands in for each kind's operator: makes a job's parts, with their owners and labels.

Jobs and StatefulSets get their pods from Kubernetes' own controllers.
"""

import copy
from contextlib import suppress

from railwright.k8s.kinds import POD, Kind
from railwright.k8s.transport import NotFound
from tests.operator.site import eventually


def kind_of(item):
    name = item["kind"]
    return Kind(item["apiVersion"], name, f"{name.lower()}s", not name.startswith("Cluster"))


def _owned_by(owner):
    name, uid = owner["metadata"]["name"], owner["metadata"]["uid"]
    cited = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name, "uid": uid}
    return {"ownerReferences": [cited | {"controller": True, "blockOwnerDeletion": True}]}


class Maker:
    """Runs one job, on the nodes given."""

    def __init__(self, kube, namespace, nodes, runtime=None):
        self.kube, self.namespace, self.nodes, self.runtime = kube, namespace, nodes, runtime
        self.made = []

    async def run(self, job):
        job = copy.deepcopy(job)
        if job["apiVersion"] == "batch/v1":
            job["spec"]["template"] = self._placed(job["spec"]["template"], {})
        elif job["kind"] == "Pod":
            job |= self._placed(job, {})
        job = await self._create(job)
        group = job["apiVersion"].rpartition("/")[0]
        if job["kind"] == "CronJob":
            run = job["spec"]["jobTemplate"]
            job = await self._part(
                job, job["apiVersion"], "Job", "-29000000", run["spec"], run["metadata"]
            )
        if make := _MAKERS.get(job["kind"]) or _MAKERS.get(group):
            await make(self, job)
        return job

    async def delete(self):
        """From the top down, as the garbage collector would once it had noticed a new CRD."""
        for item in self.made:
            with suppress(NotFound):
                await self.kube.delete(kind_of(item), item["metadata"]["name"], self.namespace)

    async def _create(self, item):
        item["metadata"]["namespace"] = self.namespace
        self.made.append(await self.kube.create(kind_of(item), item))
        return self.made[-1]

    async def _part(self, owner, api_version, kind, suffix, spec, metadata=()):
        metadata = {
            **dict(metadata),
            "name": owner["metadata"]["name"] + suffix,
            **_owned_by(owner),
        }
        part = {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}
        return await self._create(part)

    def _placed(self, template, labels, prefix=""):
        """Without what only its author's cluster has, such as node pools and volumes."""
        metadata, spec = copy.deepcopy((template.get("metadata", {}), template["spec"]))
        metadata["labels"] = metadata.get("labels", {}) | {
            prefix + k: str(v) for k, v in labels.items()
        }
        for field in ("nodeSelector", "serviceAccountName", "volumes"):
            spec.pop(field, None)
        for container in (*spec["containers"], *spec.get("initContainers", ())):
            container.pop("volumeMounts", None)
        among = {"key": "kubernetes.io/hostname", "operator": "In", "values": self.nodes}
        terms = {"nodeSelectorTerms": [{"matchExpressions": [among]}]}
        spec["affinity"] = {
            "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}
        }
        return {"metadata": metadata, "spec": spec}

    async def _pod(self, owner, suffix, template, labels, prefix=""):
        pod = self._placed(template, labels, prefix)
        await self._part(owner, "v1", "Pod", suffix, pod["spec"], pod["metadata"])

    async def _job(self, owner, suffix, spec, labels, prefix):
        template = self._placed(spec["template"], labels, prefix)
        template["spec"].setdefault("restartPolicy", "Never")
        await self._part(owner, "batch/v1", "Job", suffix, spec | {"template": template})

    async def job_set(self, job):
        for replicated in job["spec"]["replicatedJobs"]:
            for index in range(replicated["replicas"]):
                labels = {
                    "jobset-name": job["metadata"]["name"],
                    "jobset-uid": job["metadata"]["uid"],
                    "replicatedjob-name": replicated["name"],
                    "job-index": index,
                }
                spec = replicated["template"]["spec"] | {"completionMode": "Indexed"}
                await self._job(
                    job, f"-{replicated['name']}-{index}", spec, labels, "jobset.sigs.k8s.io/"
                )

    async def train_job(self, job):
        spec, trainer = (
            copy.deepcopy(self.runtime["spec"]["template"]["spec"]),
            job["spec"]["trainer"],
        )
        node = spec["replicatedJobs"][0]["template"]["spec"]
        node["parallelism"] = node["completions"] = trainer["numNodes"]
        node["template"]["spec"]["containers"][0]["resources"] = trainer["resourcesPerNode"]
        await self.job_set(await self._part(job, "jobset.x-k8s.io/v1alpha2", "JobSet", "", spec))

    async def kubeflow(self, job):
        (roles,) = (value for key, value in job["spec"].items() if key.endswith("ReplicaSpecs"))
        role_label = "job-role" if job["kind"] == "MPIJob" else "replica-type"
        for name, role in roles.items():
            name, prefix = name.lower(), "training.kubeflow.org/"
            labels = {"job-name": job["metadata"]["name"], role_label: name}
            if name == "launcher" and job["apiVersion"].endswith("v2beta1"):
                await self._job(job, "-launcher", {"template": role["template"]}, labels, prefix)
                continue
            for index in range(role["replicas"]):
                labels["replica-index"] = index
                await self._pod(job, f"-{name}-{index}", role["template"], labels, prefix)

    async def volcano(self, job):
        for task in job["spec"]["tasks"]:
            for index in range(task["replicas"]):
                labels = {
                    "job-name": job["metadata"]["name"],
                    "task-spec": task["name"],
                    "task-index": index,
                }
                await self._pod(
                    job, f"-{task['name']}-{index}", task["template"], labels, "volcano.sh/"
                )

    async def ray_cluster(self, job):
        labels = {"cluster": job["metadata"]["name"], "node-type": "head", "group": "headgroup"}
        await self._pod(job, "-head", job["spec"]["headGroupSpec"]["template"], labels, "ray.io/")
        for group in job["spec"]["workerGroupSpecs"]:
            labels |= {"node-type": "worker", "group": group["groupName"]}
            for index in range(group["replicas"]):
                await self._pod(
                    job, f"-{group['groupName']}-{index}", group["template"], labels, "ray.io/"
                )

    async def ray_job(self, job):
        spec = job["spec"]["rayClusterSpec"]
        await self.ray_cluster(await self._part(job, "ray.io/v1", "RayCluster", "-c", spec))
        submitter = {"spec": {"containers": [{"name": "submitter", "image": "none"}]}}
        await self._job(job, "", {"template": submitter}, {}, "")

    async def leader_worker_set(self, job):
        name, group = job["metadata"]["name"], job["spec"]["leaderWorkerTemplate"]

        async def stateful_set(owner, template, labels, **spec):
            template = self._placed(
                template, labels | {"name": name}, "leaderworkerset.sigs.k8s.io/"
            )
            selector = {"matchLabels": template["metadata"]["labels"]}
            spec |= {"template": template, "selector": selector, "podManagementPolicy": "Parallel"}
            await self._part(owner, "apps/v1", "StatefulSet", "", spec)

        async def leaders():
            labels = f"leaderworkerset.sigs.k8s.io/name={name}"
            return await self.kube.list(POD, self.namespace, labels=labels)

        async def leader_count():
            return len(await leaders())

        await stateful_set(
            job, group["leaderTemplate"], {"worker-index": 0}, replicas=job["spec"]["replicas"]
        )
        await eventually(leader_count, job["spec"]["replicas"])
        for index, leader in enumerate(await leaders()):
            size = {"replicas": group["size"] - 1, "ordinals": {"start": 1}}
            await stateful_set(leader, group["workerTemplate"], {"group-index": index}, **size)

    async def app_wrapper(self, job):
        label = {"workload.codeflare.dev/appwrapper": job["metadata"]["name"]}
        for part in (component["template"] for component in job["spec"]["components"]):
            await self.run(
                part | {"metadata": part["metadata"] | _owned_by(job) | {"labels": label}}
            )

    async def clique_set(self, job):
        template, version = job["spec"]["template"], job["apiVersion"]
        cliques = {clique["name"]: clique for clique in template["cliques"]}
        groups = template["podCliqueScalingGroups"]

        async def make_cliques(owner, replica, names):
            for name in names:
                spec = cliques[name]["spec"]
                clique = await self._part(owner, version, "PodClique", f"-{replica}-{name}", spec)
                labels = {"podclique": clique["metadata"]["name"]}
                for index in range(spec["replicas"]):
                    await self._pod(
                        clique, f"-{index}", {"spec": spec["podSpec"]}, labels, "grove.io/"
                    )

        for replica in range(job["spec"]["replicas"]):
            grouped = {name for group in groups for name in group["cliqueNames"]}
            await make_cliques(job, replica, cliques.keys() - grouped)
            for group in groups:
                spec = {key: group[key] for key in ("replicas", "cliqueNames")}
                suffix = f"-{replica}-{group['name']}"
                made = await self._part(job, version, "PodCliqueScalingGroup", suffix, spec)
                for index in range(group["replicas"]):
                    await make_cliques(made, index, group["cliqueNames"])

    async def deployment(self, job):
        spec = {key: job["spec"][key] for key in ("replicas", "selector", "template")}
        await self.any_other(await self._part(job, "apps/v1", "ReplicaSet", "-1", spec))

    async def any_other(self, job):
        for index in range(job["spec"]["replicas"]):
            await self._pod(job, f"-{index}", job["spec"]["template"], {})


_MAKERS = {
    "JobSet": Maker.job_set,
    "TrainJob": Maker.train_job,
    "kubeflow.org": Maker.kubeflow,
    "batch.volcano.sh": Maker.volcano,
    "RayCluster": Maker.ray_cluster,
    "RayJob": Maker.ray_job,
    "LeaderWorkerSet": Maker.leader_worker_set,
    "AppWrapper": Maker.app_wrapper,
    "PodCliqueSet": Maker.clique_set,
    "PodGangSet": Maker.clique_set,
    "Deployment": Maker.deployment,
    "ReplicationController": Maker.any_other,
}
