"""A minimal JobSet controller, which only creates each replicated Job once."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from typing import NoReturn

from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import JOB, Json, Kind
from railwright.k8s.transport import Conflict
from railwright.k8s.watch import Watch

JOB_SET = Kind("jobset.x-k8s.io/v1alpha2", "JobSet", "jobsets", namespaced=True)
_ANYTHING = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
JOB_SET_CRD = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "jobsets.jobset.x-k8s.io"},
    "spec": {
        "group": "jobset.x-k8s.io",
        "scope": "Namespaced",
        "names": {"kind": JOB_SET.kind, "plural": JOB_SET.plural},
        "versions": [{"name": "v1alpha2", "served": True, "storage": True, "schema": _ANYTHING}],
    },
}


async def run_job_sets(client: KubeClient) -> NoReturn:
    created: asyncio.Queue[Json] = asyncio.Queue()

    def on_change(old: Json | None, new: Json | None) -> None:
        if new and not old:
            created.put_nowait(new)

    async with asyncio.TaskGroup() as group:
        group.create_task(Watch(client, JOB_SET, lambda found: found, on_change).run())
        while True:
            for job in _jobs(await created.get()):
                with suppress(Conflict):
                    await client.create(JOB, job)


def _jobs(job_set: Json) -> Iterator[Json]:
    name, namespace, uid = (job_set["metadata"][key] for key in ("name", "namespace", "uid"))
    owner = JOB_SET.typed({"name": name, "uid": uid, "controller": True})
    for replicated in job_set["spec"]["replicatedJobs"]:
        for index in range(replicated.get("replicas", 1)):
            metadata = {"name": f"{name}-{replicated['name']}-{index}", "namespace": namespace}
            yield {
                "metadata": metadata | {"ownerReferences": [owner]},
                "spec": replicated["template"]["spec"],
            }
