"""Slurm's hooks in this process, with the chart's account. tests/lab/slurm has the real Slurm."""

import asyncio
import json
import time
from contextlib import asynccontextmanager

from railwright.api.slurm import CLUSTER_LABEL
from railwright.k8s.client import KubeClient
from railwright.lab.cluster import ClusterError
from railwright.slurm.intents import Intents
from railwright.slurm.jobs import Job
from railwright.slurm.prolog import Prolog
from tests.fabrics import clos, intent, spec_of
from tests.operator.chart import NAMESPACE
from tests.operator.site import eventually

ACCOUNTS = {"red": "vision", "blue": "speech", "green": "robots"}


def with_accounts(documents=None, accounts=ACCOUNTS):
    documents = documents or clos(rails=1)
    for tenant, account in accounts.items():
        spec_of(documents, tenant)["slurm"] = [{"cluster": "hpc", "accounts": [account]}]
    return documents


def write_kubeconfig(control_plane, path):
    """Also waits for the API server, which takes up to 30 s to find a policy's new parameter kind."""
    control_plane.write_kubeconfig(path, NAMESPACE, "railwright-slurm-hpc")
    trial = intent("default/trial", [0])
    trial["metadata"]["labels"] = {CLUSTER_LABEL: "hpc"}
    for _ in range(60):
        try:
            control_plane.kubectl("create", "--dry-run=server", "-f-", input=json.dumps(trial))
            break
        except ClusterError as error:
            if "paramKind" not in str(error):
                break
        time.sleep(1)
    return path


def job(number, account, nodes, *, state="CONFIGURING", restarts=0, **more):
    names = frozenset(node if isinstance(node, str) else f"n{node}" for node in nodes)
    return Job(number, restarts, more.pop("leader", number), account, state, names, **more)


async def verdicts(site, tenant):
    """By job, the reason that holds it on each fabric, for the intents' present generations."""
    found = {}
    for one in await site.intents(tenant):
        status = one.get("status", {})
        if "slurm" in status and status["observedGeneration"] == one["metadata"]["generation"]:
            reason = status["slurm"]["whyHeld"].partition(":")[0]
            found.setdefault(one["spec"]["slurm"]["job"], set()).add(reason)
    return found


class Hooks:
    def __init__(self, site, client):
        self.site, self.client, self.intents = site, client, Intents(client, "hpc")
        self.tasks = []

    def prolog(self, job, seconds=45):
        self.tasks.append(asyncio.create_task(Prolog(self.intents, job).run(seconds)))
        return self.tasks[-1]

    async def expect_held(self, tenant, number, *reasons):
        async def probe():
            return (await verdicts(self.site, tenant)).get(number)

        await eventually(probe, {*reasons})


@asynccontextmanager
async def running_hooks(site, kubeconfig):
    async with KubeClient.connect(kubeconfig) as client:
        hooks = Hooks(site, client)
        yield hooks
        for task in hooks.tasks:
            task.cancel()
        await asyncio.gather(*hooks.tasks, return_exceptions=True)
