"""Slurm's hooks in this process, with the chart's account. tests/lab/slurm has the real Slurm."""

import asyncio
from contextlib import asynccontextmanager

from railwright.k8s.client import KubeClient
from railwright.slurm.intents import Intents
from railwright.slurm.jobs import Job
from railwright.slurm.prolog import Prolog
from tests.fabrics import clos, spec_of
from tests.operator.chart import NAMESPACE
from tests.operator.site import eventually

ACCOUNTS = {"red": "vision", "blue": "speech", "green": "robots"}


def with_accounts(documents=None, accounts=ACCOUNTS):
    documents = documents or clos(rails=1)
    for tenant, account in accounts.items():
        spec_of(documents, tenant)["slurm"] = [{"cluster": "hpc", "accounts": [account]}]
    return documents


def write_kubeconfig(control_plane, path, cluster="hpc"):
    control_plane.write_kubeconfig(path, NAMESPACE, f"railwright-slurm-{cluster}")
    return path


def job(number, account, nodes, *, state="CONFIGURING", restarts=0, **more):
    names = frozenset(node if isinstance(node, str) else f"n{node}" for node in nodes)
    return Job(number, restarts, more.pop("leader", number), account, state, names, **more)


async def verdicts(site, tenant):
    """By job, the reason that holds it on each fabric, for the intents' present generations."""
    found = {}
    for intent in await site.intents(tenant):
        status = intent.get("status", {})
        if "slurm" in status and status["observedGeneration"] == intent["metadata"]["generation"]:
            reason = status["slurm"]["whyHeld"].partition(":")[0]
            found.setdefault(intent["spec"]["slurm"]["job"], set()).add(reason)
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
