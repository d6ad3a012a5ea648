"""Reads and writes one Slurm cluster's FabricIntents."""

import asyncio
from collections.abc import Callable, Collection, Iterable
from contextlib import aclosing, suppress
from dataclasses import dataclass

from railwright.api.base import is_name
from railwright.api.fabric import OPEN_LABEL
from railwright.api.slurm import CLUSTER_LABEL, JOB_LABEL
from railwright.common.errors import UserError
from railwright.common.text import listed, suggest
from railwright.configdb.config import natural
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import Json
from railwright.k8s.store import API_KINDS, INTENT
from railwright.k8s.transport import Conflict, NotFound
from railwright.slurm.jobs import Job, Unclaimable
from railwright.topology.locality import shortened


@dataclass(frozen=True)
class Intents:
    client: KubeClient
    cluster: str
    only_fabrics: Collection[str] = ()
    off_fabric: str = ""

    async def fabrics(self) -> dict[str, bool]:
        """Returns the Fabrics to claim on, and whether each has a start gate."""
        found = {
            fabric["metadata"]["name"]: fabric["spec"]["mode"] != "Observe"
            and OPEN_LABEL not in fabric["metadata"].get("labels", {})
            for fabric in await self.client.list(API_KINDS["Fabric"])
        }
        for name in sorted({*self.only_fabrics} - found.keys()):
            raise UserError(
                f"There is no Fabric {name}; {suggest(name, found, 'correct --fabric')}"
            )
        if not found:
            raise UserError(f"The cluster at {self.client.server} has no Fabric; apply one")
        return {name: found[name] for name in self.only_fabrics or found}

    async def namespaces(self) -> dict[str, list[str]]:
        """Returns, for each account, the first namespace of each Tenant that lists it."""
        found: dict[str, list[str]] = {}
        for spec in (tenant["spec"] for tenant in await self.client.list(API_KINDS["Tenant"])):
            for own in (own for own in spec.get("slurm", ()) if own["cluster"] == self.cluster):
                for account in {*own["accounts"]}:
                    found.setdefault(account, []).append(spec["namespaces"][0])
        return found

    async def read(self, job: int | None = None) -> list[Json]:
        """Returns the intents of every run of one job, or of all jobs."""
        found = await self.client.list(INTENT, labels=self._selector(job))
        return [intent for intent in found if "slurm" in intent["spec"]]

    async def next_change(self, job: int, known: Iterable[Json], seconds: int) -> None:
        """Returns when one of a job's intents differs from those `known`, or after `seconds`."""
        versions = {intent["metadata"]["resourceVersion"] for intent in known}
        # A watch from no version begins with the present objects, so no change is missed.
        events = self.client.events(
            INTENT.metadata, "", seconds=4 * seconds, labels=self._selector(job)
        )
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds), aclosing(events):
                async for event in events:
                    version = event["object"]["metadata"]["resourceVersion"]
                    if event["type"] != "BOOKMARK" and version not in versions:
                        return

    async def create(
        self, job: Job, fabric: str, namespaces: dict[str, list[str]], prolog: str = ""
    ) -> None:
        namespace = self._namespace_of(job.account, namespaces)
        cluster = self.cluster.replace("_", "-")
        metadata = {
            "name": f"slurm-{cluster}-{job.id}.{job.restarts}.{shortened(fabric)}",
            "namespace": namespace,
            "labels": {CLUSTER_LABEL: self.cluster, JOB_LABEL: str(job.id)},
        }
        slurm = {"cluster": self.cluster, **_identity(job), "prolog": prolog}
        slurm["offFabric"] = self.off_fabric.lower()
        spec = {"fabric": fabric, "profile": job.profile, "members": _members(job), "slurm": slurm}
        try:
            await self.client.create(INTENT.metadata, {"metadata": metadata, "spec": spec})
        except NotFound:
            problem = f"There is no namespace {namespace} for the jobs of account {job.account}"
            raise Unclaimable(f"{problem}; create it") from None

    async def renew(self, intent: Json, job: Job, prolog: str = "") -> bool:
        """Adds the job's nodes, and sets its prolog. Others stay until they are seen to be free."""
        others = [m for m in intent["spec"]["members"] if m["node"] not in job.nodes]
        spec = {"members": _members(job) + others, "slurm": {"prolog": prolog}}
        return await self.patch(intent, spec)

    async def patch(
        self, intent: Json, spec: Json, provided: Callable[[Json], bool] = lambda _: True
    ) -> bool:
        """Returns False, and changes nothing, if its spec has changed since it was read."""

        def patch_for(now: Json) -> Json | None:
            is_same = now["metadata"]["generation"] == intent["metadata"]["generation"]
            return {"spec": spec} if is_same and provided(now) else None

        return await self.client.amend(INTENT, intent, patch_for)

    async def delete(self, intent: Json) -> None:
        name, namespace, uid = (intent["metadata"][key] for key in ("name", "namespace", "uid"))
        with suppress(NotFound, Conflict):
            await self.client.delete(INTENT, name, namespace, uid=uid)

    def _selector(self, job: int | None) -> str:
        return f"{CLUSTER_LABEL}={self.cluster}" + f",{JOB_LABEL}={job}" * bool(job)

    def _namespace_of(self, account: str, namespaces: dict[str, list[str]]) -> str:
        found, subject = namespaces.get(account, []), f"account {account} of cluster {self.cluster}"
        if len(found) > 1:
            raise Unclaimable(f"Two Tenants list {subject}; remove it from one of them")
        if not found:
            raise Unclaimable(f"No Tenant lists {subject}; add it to a Tenant's spec.slurm")
        return found[0]


def of_run(intents: Iterable[Json], job: Job) -> dict[str, Json]:
    """Returns the intents of this very run, by fabric. IDs recur after Slurm loses its state."""
    own = (i for i in intents if _identity(job).items() <= i["spec"]["slurm"].items())
    return {intent["spec"]["fabric"]: intent for intent in own}


def claims_all(intent: Json, job: Job) -> bool:
    return job.nodes <= {m["node"] for m in intent["spec"]["members"] if "quarantine" not in m}


def prolog_of(intent: Json) -> str:
    return str(intent["spec"]["slurm"]["prolog"])


def _identity(job: Job) -> Json:
    return {"account": job.account, "job": job.id, "restarts": job.restarts, "leader": job.leader}


def _members(job: Job) -> list[Json]:
    if invalid := sorted(node for node in job.nodes if not is_name(node)):
        problem = f"No Switch can name {listed(invalid)}, which is not a valid host name"
        raise Unclaimable(f"{problem}; rename it in slurm.conf, or list it in --off-fabric")
    return [{"node": node} for node in sorted(job.nodes, key=natural)]
