"""Works out what a Workload's pods will ask of a fabric. A tenant may have written the Workload."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from railwright.api.workloads import Workloads as FabricUse
from railwright.k8s.client import KubeClient
from railwright.operator.sources.devices import Devices, devices_wanted
from railwright.operator.sources.kueue import WORKLOAD, Reservation
from railwright.operator.sources.owners import Workload, WorkloadId
from railwright.operator.sources.pods import Owner
from railwright.operator.sources.workloads import Workloads
from railwright.workloads.kinds import POD, job_kind
from railwright.workloads.kueue import PodSet


class Use(NamedTuple):
    pod_set: PodSet
    devices: Devices


@dataclass(frozen=True)
class Request:
    job: Workload
    """The job that the pods will belong to, or else a stand-in with the Workload's own name."""
    is_job_known: bool
    uses: tuple[Use, ...]

    def on(self, fabric: FabricUse, *, is_tenants: bool) -> "Request":
        """Leaves out the pod sets that do not use a fabric."""

        def counts(use: Use) -> bool:
            namespace, has_only_gpus = self.job.id.namespace, use.pod_set.template.has_only_gpus
            return use.devices.may_use(fabric, is_tenants=is_tenants) and not fabric.exempts(
                namespace, is_tenants=is_tenants, has_only_gpus=has_only_gpus
            )

        return replace(self, uses=tuple(filter(counts, self.uses)))

    @property
    def hostnames(self) -> set[str]:
        return {name for use in self.uses for name in use.pod_set.hostnames}

    @property
    def is_placed(self) -> bool:
        return all(use.pod_set.hostnames for use in self.uses)

    def takes_whole_nodes(self, fabric: FabricUse) -> bool:
        """DRA chooses a pod's own NICs only when the pod is scheduled."""
        devices = (use.devices for use in self.uses)
        return all(one.is_complete and not one.has_only_its_own_nics(fabric) for one in devices)


async def read_request(
    client: KubeClient, workloads: Workloads, reservation: Reservation
) -> Request:
    """Raises `KubeError` only if a retry may help."""
    namespace, pod_sets = reservation.namespace, reservation.pod_sets
    uses = [Use(one, await devices_wanted(client, namespace, one.template)) for one in pod_sets]
    found = [await _job_of(workloads, namespace, owner) for owner in reservation.owners]
    jobs = {job.id: job for job in found if job}
    job = Workload(WorkloadId(namespace, reservation.uid), WORKLOAD.kind, reservation.name)
    if is_known := len(jobs) == 1:
        (job,) = jobs.values()
    asked = (job.profile, *(pod_set.template.profile for pod_set in pod_sets))
    return Request(replace(job, profile=next(filter(None, asked), None)), is_known, tuple(uses))


async def _job_of(workloads: Workloads, namespace: str, owner: Owner) -> Workload | None:
    """Returns an owner's job, if the Workload's own namespace has an owner with that UID."""
    if job_kind(owner.api_version, owner.kind) is POD:
        pod = workloads.pods.get(owner.uid)
        is_ours = pod and pod.namespace == namespace
        return await workloads.owners.workload_of(pod) if pod and is_ours else None
    job = await workloads.owners.workload_above(namespace, owner)
    return job if job.is_read else None
